"""Rewrites a term as an author would, by exact steps that keep its value where it is defined."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, reduce
from typing import Any

from flint import fmpq

from symloss.formulas.derivatives import without_zeros
from symloss.formulas.folding import gather_sigmoids, joined_exponentials, settled
from symloss.formulas.printing import plain
from symloss.formulas.readability import COMPLEMENTS, is_negative, negated, size, summands
from symloss.kernel import algebra
from symloss.kernel.binary.properties import P, is_posterior
from symloss.kernel.context import Context, context
from symloss.kernel.errors import Rejected
from symloss.kernel.functions import FUNCTIONS
from symloss.kernel.proofs import suppose
from symloss.kernel.terms import (
    HALF,
    NEG,
    NIL,
    NONPOS,
    ONE,
    POS,
    TRUE,
    Term,
    add,
    all_of,
    call,
    ipow,
    mul,
    num,
    rebuild,
    subterms,
    var,
)

_MAX_SIZE = 150  # of a term that is worth multiplying out
_MAX_MONOMIALS = 24
_DEPTH = 3  # of the brackets that are tried
_QUOTIENTS = {("sin", "cos"): "tan", ("sinh", "cosh"): "tanh"}
_PARITY = {key: f.parity for key, f in FUNCTIONS.items() if f.parity is not None}
_OUTPUTS = frozenset({"q", "z", "u"})

Powers = dict[Term, Term]  # of each base in a product


def setting(domain: Term) -> Context:
    """The signs that hold for a posterior, a probability and parameters in their range."""
    return within(
        domain, suppose(context(), all_of(is_posterior(P), is_posterior(var("q"))), TRUE).context
    )


def within(domain: Term, region: Context | None = None) -> Context:
    """The signs that hold in a domain, and in a region if one is given."""
    region = region or context()
    for condition in domain.args if domain.op == "and" else (domain,):
        with suppress(Rejected):
            region = suppose(region, condition, TRUE).context
    return region


def known_signs(term: Term, region: Context) -> int | None:
    """The signs that the kernel sees a term to have, with no search."""
    try:
        return region.signs(region.normal(term))
    except Rejected:
        return None


def neat(term: Term, region: Context | None = None, *, cancel: bool = False) -> Term:
    """``region`` says which factors are positive. With ``cancel``, try one common fraction too.

    >>> from symloss.kernel.text.parser import parse_formula
    >>> from symloss.formulas.printing import show
    >>> show(neat(parse_formula("-(log(1 - p) - log(p))/2")))
    'log(p/(1 - p))/2'
    >>> show(neat(parse_formula("q/(w - w*q + q)")))
    'q/(w*(1 - q) + q)'
    """
    writer = _writer(region or setting(TRUE))
    term = without_zeros(plain(term))
    best = writer.shortest(term) if cancel else writer.term(term)
    return min(best, joined_exponentials(best, writer.term), key=size)


def lowest_terms(terms: Sequence[Term], region: Context) -> Iterator[list[Term]]:
    """Ways to write the terms, all times one factor, with no denominator and nothing in common."""
    writer = _writer(region)
    written = [writer.term(without_zeros(plain(term))) for term in terms]

    def reduced(row: list[Term], *, clear: bool = True) -> list[Term]:
        return [
            joined_exponentials(x, writer.term) for x in writer.without_common(row, clear=clear)[1]
        ]

    yield reduced(written, clear=False)
    yield reduced([writer.together(term) for term in written])
    yield reduced([next(writer.cancelled(term), term) for term in written])


def without_shared(terms: Sequence[Term], region: Context) -> list[Term]:
    """The terms, each divided by those of their common factors that are seen to be positive."""
    writer = _writer(region)
    common, _ = writer.without_common(terms, clear=False)
    inverse = [(x, -n) for x, n in common.items() if known_signs(x, region) == POS]
    scale = reduce(fmpq.gcd, (writer.constant(term) for term in terms)) or fmpq(1)
    return [writer.product(1 / scale, [(term, ONE), *inverse]) for term in terms]


@lru_cache(maxsize=64)
def _writer(region: Context) -> _Writer:
    return _Writer(region)


class _Writer:
    def __init__(self, region: Context) -> None:
        self.region = region
        self._done: dict[Term, Term] = {}
        self._groups: dict[tuple[object, ...], Term] = {}
        self._products: dict[tuple[object, ...], Term] = {}

    def term(self, term: Term) -> Term:
        if term in self._done:
            return self._done[term]
        for node in subterms(term):
            if node not in self._done:
                new = rebuild(node, tuple(self._done[a] for a in node.args)) if node.args else node
                self._done[node] = self._node(new)
        return self._done[term]

    def shortest(self, term: Term) -> Term:
        """Over one denominator if that is shorter; or else in each branch, or in a logarithm."""
        if term.op == "where":
            return self.term(call("where", term.args[0], *map(self.shortest, term.args[1:])))
        inside = [self.term(call("log", self.shortest(*term.args)))] if term.op == "log" else []
        return min([self.term(term), *self.cancelled(term), *inside], key=size)

    def constant(self, term: Term) -> fmpq:
        return self._merged(fmpq(1), [(term, ONE)])[0]

    def _node(self, term: Term) -> Term:
        match term.op:
            case "max" | "min" | "where":
                return settled(term, lambda gap: known_signs(gap, self.region))
            case "exp" if term.args[0].op == "log":
                return term.args[0].args[0]
            case "add":
                return self._sum(term)
            case "mul" | "div" | "ipow" | "pow":
                return self.product(fmpq(1), [(term, ONE)])
            case "abs" if self._is_forwards(term.args[0]):
                return term.args[0]
            case op if op in _PARITY and (
                is_negative(term.args[0]) or self._is_backwards(*term.args)
            ):
                turned = _ordered(summands(negated(term.args[0])))
                return _PARITY[op] * (
                    turned if op == "abs" and self._is_forwards(turned) else call(op, turned)
                )
            case "log":
                constant, powers = self._merged(fmpq(1), [(term.args[0], ONE)])
                growth = [x.args[0] * powers.pop(x) for x in list(powers) if x.op == "exp"]
                if growth:
                    rest = self._fraction(constant, powers)
                    return self.term(add(NIL if rest is ONE else call("log", rest), *growth))
        return term

    def cancelled(self, term: Term) -> Iterator[Term]:
        """The kernel's factors of the term; then with its loose powers multiplied into a sum."""
        try:
            if size(term) > 4 * _MAX_SIZE:
                return
            constant, parts = algebra.factors(self.region.normal(term))
        except Rejected:
            return
        if sum(len(algebra.expanded(factor)) for factor, _ in parts) > _MAX_MONOMIALS:
            return
        constant, powers = self._merged(constant, [(self._factor(f), num(n)) for f, n in parts])
        yield self._fraction(constant, dict(powers))
        for total in [base for base, power in powers.items() if base.op == "add" and power is ONE]:
            inner = {x for part in total.args for x in self._merged(fmpq(1), [(part, ONE)])[1]}
            loose = [(x, power) for x, power in powers.items() if x in inner]
            if loose:
                spread = _ordered([self.product(fmpq(1), [(x, ONE), *loose]) for x in total.args])
                rest = [(x, n) for x, n in powers.items() if x not in inner and x is not total]
                yield self.product(constant, [*rest, (spread, ONE)])

    def _factor(self, form: Term) -> Term:
        atoms = [self.term(plain(atom)) for atom in algebra.generators(form)]
        return self._grouped(algebra.expanded(form), atoms, _DEPTH)

    def _sum(self, total: Term) -> Term:
        parts = []
        for part in summands(total):
            opened = part.op == "mul" and len(part.args) == 2 and part.args[0] is -ONE
            parts += summands(negated(part.args[1])) if opened else [part]
        best = self._collected(_ordered(self._joined_logs(parts)))
        if best.op == "add" and size(best) < _MAX_SIZE:
            pulled = (self._pulled(best, clear=clear) for clear in (False, True))
            best = min(best, *pulled, key=size)
        return best

    def _collected(self, total: Term) -> Term:
        if total.op == "add" and size(total) < _MAX_SIZE:
            atoms = list(dict.fromkeys(_atoms(total)))
            polynomial = _polynomial(total, atoms) if 0 < len(atoms) <= 10 else None
            if polynomial is not None:
                whole = all(c.q == 1 for c in polynomial.coeffs())
                unscaled = () if whole else self._groupings(polynomial, atoms, 1)
                return min(total, self._grouped(polynomial, atoms, _DEPTH), *unscaled, key=size)
        return total

    def together(self, term: Term) -> Term:
        """With each sum among its factors over one denominator."""
        constant, powers = self._merged(fmpq(1), [(term, ONE)])
        cleared = [
            (self._pulled(x, clear=True) if x.op == "add" and n.op == "num" else x, n)
            for x, n in powers.items()
        ]
        return self.product(constant, cleared)

    def _pulled(self, total: Term, *, clear: bool) -> Term:
        common, parts = self.without_common(total.args, clear=clear)
        if not common:
            return total
        return self.product(fmpq(1), [*common.items(), (self._collected(_ordered(parts)), ONE)])

    def without_common(self, terms: Sequence[Term], *, clear: bool) -> tuple[Powers, list[Term]]:
        """The least power of each base in the terms, and what is left of them without those."""
        rows = [self._merged(fmpq(1), [(term, ONE)]) for term in terms]
        common: Powers = {}
        for base in dict.fromkeys(base for _, row in rows for base in row):
            powers = [row.get(base, NIL) for _, row in rows]
            gaps = [self.term(power - powers[0]) for power in powers]
            if all(gap.op == "num" for gap in gaps):
                least = powers[gaps.index(min(gaps, key=lambda gap: gap.data))]
            else:
                least = num(min([0, *(power.data for power in powers if power.op == "num")]))
            divisor = least.op == "num" and least.data < 0
            if (clear or len(set(powers)) == 1) if divisor else NIL not in (*powers, least):
                common[base] = least
        inverse = [(base, -power) for base, power in common.items()]
        return common, [self.product(c, [*row.items(), *inverse]) for c, row in rows]

    def _joined_logs(self, parts: list[Term]) -> list[Term]:
        """With c*log(x) - c*log(1 - x) as one logarithm of the odds."""
        for part in parts:
            factors = part.args if part.op == "mul" else (part,)
            for log in (factor for factor in factors if factor.op == "log"):
                weight, rest = mul(*(x for x in factors if x is not log)), 1 - log.args[0]
                mirror = self.product(fmpq(-1), [(weight, ONE), (call("log", rest), ONE)])
                if mirror in parts:
                    odds = (rest, log.args[0]) if is_negative(weight) else (log.args[0], rest)
                    joined = call("log", odds[0] / odds[1])
                    joined *= negated(weight) if is_negative(weight) else weight
                    others = [x for x in parts if x not in (part, mirror)]
                    if len(others) == len(parts) - 2:
                        return self._joined_logs([*others, self.term(joined)])
        return parts

    def _grouped(self, polynomial: Any, atoms: list[Term], depth: int) -> Term:
        """The polynomial in factors, each written in the shortest way that is found."""
        if polynomial.is_constant():
            return num(polynomial.leading_coefficient() if len(polynomial) else 0)
        key = (algebra.Polynomial(polynomial), depth, *atoms)
        if key not in self._groups:
            constant, factors = polynomial.factor()
            powers = [
                (min(self._groupings(factor, atoms, depth), key=size), num(int(count)))
                for factor, count in factors
            ]
            self._groups[key] = self.product(constant, powers)
        return self._groups[key]

    def _groupings(self, polynomial: Any, atoms: list[Term], depth: int) -> Iterator[Term]:
        count, ring = len(polynomial), polynomial.context()
        if count <= 4 or not depth:
            rows = ((c, zip(atoms, row, strict=True)) for row, c in polynomial.terms())
            yield _ordered(
                [self.product(c, [(x, num(int(n))) for x, n in row if n]) for c, row in rows]
            )
        if not depth or count <= 2:
            return
        present = [index for index, degree in enumerate(polynomial.degrees()) if degree]
        present.sort(key=lambda index: (not atoms[index].args, _rank(atoms[index])))
        if count > 4:  # only a function or a parameter, and the posterior
            present = [i for i in present if i == present[0] or (atoms[i] is P and depth == _DEPTH)]
        for index in present:
            atom = atoms[index]
            split: dict[int, Any] = {}
            for row, c in polynomial.terms():
                rest = ring.from_dict({(*row[:index], 0, *row[index + 1 :]): c})
                split[int(row[index])] = split.get(int(row[index]), 0) + rest
            bases = [[(ipow(atom, n) if n else ONE, part) for n, part in split.items()]]
            if set(split) == {0, 1} and 1 - atom in COMPLEMENTS:
                bases.append([(atom, split[0] + split[1]), (1 - atom, split[0])])
            for basis in bases:
                parts = ((x, self._grouped(part, atoms, depth - 1)) for x, part in basis)
                yield _ordered([self.product(fmpq(1), [(x, ONE), (c, ONE)]) for x, c in parts])

    def product(self, constant: fmpq, powers: list[tuple[Term, Term]]) -> Term:
        """The product, with like bases merged and each sum the right way round."""
        key = (int(constant.p), int(constant.q), *powers)
        if key not in self._products:
            self._products[key] = self._fraction(*self._merged(constant, powers))
        return self._products[key]

    def _merged(self, constant: fmpq, powers: list[tuple[Term, Term]]) -> tuple[fmpq, Powers]:
        merged: Powers = {}
        pending = [pair for pair in reversed(powers) if pair[1] is not NIL]
        while pending:
            base, power = pending.pop()
            whole = power.op == "num" and power.data.q == 1
            if whole and base.op == "num" and (base is not NIL or power.data > 0):
                constant *= base.data ** int(power.data)
            elif whole and base.op == "mul":
                pending += [(arg, power) for arg in reversed(base.args)]
            elif whole and base.op == "div":
                pending += [(base.args[1], -power), (base.args[0], power)]
            elif whole and base.op in ("ipow", "pow", "sqrt"):
                inner = num(base.data) if base.op == "ipow" else (*base.args, HALF)[1]
                pending.append((base.args[0], inner * power))
            elif whole and base.op == "add" and self._is_backwards(base):
                constant *= (-1) ** (int(power.data) % 2)
                turned = _ordered(summands(negated(base)))
                merged[turned] = merged.get(turned, NIL) + power
            else:
                merged[base] = merged.get(base, NIL) + power
        return constant, {base: self.term(power) for base, power in merged.items()}

    def _is_backwards(self, total: Term) -> bool:
        if total.op == "add" and all(map(is_negative, total.args)):
            return True
        return size(total) < 12 and known_signs(total, self.region) in (NEG, NONPOS)

    def _fraction(self, constant: fmpq, powers: Powers) -> Term:
        if not constant:
            return NIL
        gather_sigmoids(powers)
        for (above, below), name in _QUOTIENTS.items():
            for base in [x for x in powers if x.op == above]:
                if powers.get(call(below, *base.args)) is -powers[base]:
                    del powers[call(below, *base.args)]
                    powers[call(name, *base.args)] = powers.pop(base)
        if constant < 0 and self._turn_a_factor(powers):
            constant = -constant
        sides: tuple[list[Term], list[Term]] = [], []
        for base, power in powers.items():
            under = is_negative(power) and base.op != "exp"
            if power is not NIL:
                sides[under].append(self._power(base, negated(power) if under else power))
        top, bottom = (sorted(side, key=_rank) for side in sides)
        if not bottom and constant == -1 and len(top) == 1 and top[0] in COMPLEMENTS:
            return negated(top[0])
        if not bottom:
            return mul(constant, *top)
        return mul(int(constant.p), *top) / mul(int(constant.q), *bottom)

    def _turn_a_factor(self, powers: Powers) -> bool:
        """Negate one of the factors in place, if one reads as well that way round."""
        for base, power in list(powers.items()):
            turned = self._opposite(base) if power is ONE else None
            if turned is not None and turned not in powers:
                powers[turned] = powers.pop(base)
                return True
        return False

    def _opposite(self, factor: Term) -> Term | None:
        """Minus the factor, if that reads as well."""
        if factor.op == "log" and factor.args[0].op == "div":
            above, below = factor.args[0].args
            return call("log", below / above) if above is 1 - below else None
        mixed = factor.op == "add" and any(map(is_negative, factor.args))
        return (
            _ordered(summands(negated(factor))) if mixed and not self._is_forwards(factor) else None
        )

    def _is_forwards(self, total: Term) -> bool:
        signs = known_signs(total, self.region) if size(total) < 12 else None
        return signs is not None and not signs & NEG and bool(signs & POS)

    def _power(self, base: Term, power: Term) -> Term:
        if power is ONE:
            return base
        if base.op == "exp":
            return call("exp", self.term(base.args[0] * power))
        if power.op == "num" and power.data.q == 1:
            return ipow(base, int(power.data))
        return call("sqrt", base) if power is HALF else call("pow", base, power)


def _rank(factor: Term) -> tuple[int, bool]:
    """Parameters come first, then the posterior, the output, and functions of it."""
    base = factor.args[0] if factor.op in ("ipow", "pow") else factor
    if base.op not in ("var", "add", "num", "pi") and base.names:
        return 4, base.op == "log"
    if base.names & _OUTPUTS and size(base) > 2.5:
        return 5, False
    kind = 3 if base.names & _OUTPUTS else 1 if base.names & {"p", "y"} else 0
    return kind, base.op == "add"


def _ordered(parts: list[Term]) -> Term:
    """A sum that starts with a positive term, and has p before 1 - p."""
    return add(*sorted((x for part in parts for x in summands(part)), key=_place))


@lru_cache(maxsize=8192)
def _place(part: Term) -> tuple[bool, bool]:
    return is_negative(part), "p" in part.names and 1 - P in subterms(part)


def _atoms(term: Term) -> Iterator[Term]:
    if term.op in ("add", "mul") or (term.op == "ipow" and 0 < term.data < 9):
        for arg in term.args:
            yield from _atoms(arg)
    elif term.op != "num":
        yield term


def _polynomial(term: Term, atoms: list[Term]) -> Any:
    """The term multiplied out, or None if that is long."""
    ring = algebra.flint_ring(len(atoms))
    if term in atoms:
        return ring.gen(atoms.index(term))
    if term.op == "num":
        return ring.constant(term.data)
    result = ring.constant(0 if term.op == "add" else 1)
    for arg in term.args * (term.data if term.op == "ipow" else 1):
        part = _polynomial(arg, atoms)
        if part is None:
            return None
        result = result + part if term.op == "add" else result * part
        if len(result) > _MAX_MONOMIALS:
            return None
    return result
