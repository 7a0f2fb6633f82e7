"""Rewrites a term as an author would, by exact steps that keep its value where it is defined."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from flint import fmpq

from symloss.analysis.slopes import without_zeros
from symloss.kernel import algebra
from symloss.kernel.context import Context, context
from symloss.kernel.errors import Rejected
from symloss.kernel.printing import plain
from symloss.kernel.proofs import suppose
from symloss.kernel.properties import P, is_posterior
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
_MAX_MONOMIALS = 40
_QUOTIENTS = {("sin", "cos"): "tan", ("sinh", "cosh"): "tanh"}
_OUTPUTS = frozenset({"q", "z", "u"})
_COMPLEMENTS = {1 - var(name) for name in "pquy"}


def setting(domain: Term) -> Context:
    """The signs that hold for a posterior, a probability and parameters in their range."""
    region = suppose(context(), all_of(is_posterior(P), is_posterior(var("q"))), TRUE).context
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


@lru_cache(maxsize=8192)
def size(term: Term) -> float:
    """How much there is to read."""
    if term in _COMPLEMENTS:
        return 1.2
    if term.op == "num":
        return 0.1 if term.data == -1 else 1 + (term.data.q != 1)
    own = {"mul": 0, "add": 0.3 * len(term.args), "ipow": 0.6, "pow": 0}.get(term.op, 1)
    return own + sum(map(size, term.args))


def is_negative(term: Term) -> bool:
    """Whether the term is written with a minus sign in front."""
    if term.op in ("mul", "div"):
        return is_negative(term.args[0])
    return term.op in ("num", "oo") and bool(term.data < 0)


def negated(term: Term) -> Term:
    if term.op == "add":
        return add(*map(negated, term.args))
    if term.op == "oo":
        return Term("oo", (), -term.data)
    return negated(term.args[0]) / term.args[1] if term.op == "div" else -term


def summands(term: Term) -> list[Term]:
    return [x for arg in term.args for x in summands(arg)] if term.op == "add" else [term]


def neat(term: Term, region: Context | None = None, *, cancel: bool = False) -> Term:
    """``region`` says which factors are positive. With ``cancel``, try one common fraction too.

    >>> from symloss.kernel.parser import parse_formula
    >>> from symloss.kernel.printing import show
    >>> show(neat(parse_formula("-(log(1 - p) - log(p))/2")))
    'log(p/(1 - p))/2'
    >>> show(neat(parse_formula("q/(w - w*q + q)")))
    'q/(q + w*(1 - q))'
    """
    writer = _Writer(region or setting(TRUE))
    term = without_zeros(plain(term))
    best = writer.term(term)
    if cancel and size(term) < 4 * _MAX_SIZE:
        with suppress(Rejected):
            constant, parts = algebra.factors(writer.region.normal(term))
            if sum(size(plain(factor)) for factor, _ in parts) < 2 * _MAX_SIZE:
                powers = [(writer.term(plain(factor)), num(n)) for factor, n in parts]
                best = min(best, writer.product(constant, powers), key=size)
    return best


class _Writer:
    def __init__(self, region: Context) -> None:
        self.region = region
        self._done: dict[Term, Term] = {}

    def term(self, term: Term) -> Term:
        for node in subterms(term):
            if node not in self._done:
                new = rebuild(node, tuple(self._done[a] for a in node.args)) if node.args else node
                if new.op == "add":
                    new = self._sum(new)
                elif new.op in ("mul", "div", "ipow", "pow"):
                    new = self.product(fmpq(1), [(new, ONE)])
                self._done[node] = new
        return self._done[term]

    def _sum(self, total: Term) -> Term:
        parts = []
        for part in summands(total):
            opened = part.op == "mul" and len(part.args) == 2 and part.args[0] is -ONE
            parts += summands(negated(part.args[1])) if opened else [part]
        best = _ordered(self._joined_logs(parts))
        if best.op == "add" and size(best) < _MAX_SIZE:
            atoms = list(dict.fromkeys(_atoms(best)))
            polynomial = _polynomial(best, atoms) if 0 < len(atoms) <= 10 else None
            if polynomial is not None:
                best = min(best, self._grouped(polynomial, atoms, 2), key=size)
        return best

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
        constant, factors = polynomial.factor()
        powers = [
            (min(self._groupings(factor, atoms, depth), key=size), num(int(count)))
            for factor, count in factors
        ]
        return self.product(constant, powers)

    def _groupings(self, polynomial: Any, atoms: list[Term], depth: int) -> Iterator[Term]:
        rows = [
            self.product(c, [(atom, num(int(n))) for atom, n in zip(atoms, row, strict=True)])
            for row, c in polynomial.terms()
        ]
        yield _ordered(rows)
        ring = polynomial.context()
        for index, atom in enumerate(atoms if depth and len(rows) > 2 else ()):
            split: dict[int, Any] = {}
            for row, c in polynomial.terms():
                rest = ring.from_dict({(*row[:index], 0, *row[index + 1 :]): c})
                split[int(row[index])] = split.get(int(row[index]), 0) + rest
            bases = [[(ipow(atom, n) if n else ONE, part) for n, part in split.items()]]
            if set(split) == {0, 1} and 1 - atom in _COMPLEMENTS:
                bases.append([(atom, split[0] + split[1]), (1 - atom, split[0])])
            for basis in bases if len(split) > 1 else ():
                parts = ((x, self._grouped(part, atoms, depth - 1)) for x, part in basis)
                yield _ordered([self.product(fmpq(1), [(x, ONE), (c, ONE)]) for x, c in parts])

    def product(self, constant: fmpq, powers: list[tuple[Term, Term]]) -> Term:
        """The product, with like bases merged and each sum the right way round."""
        merged: dict[Term, Term] = {}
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
        for base, power in merged.items():
            merged[base] = self.term(power) if base in dict(powers) or power.args else power
        return self._fraction(constant, merged) if constant else NIL

    def _is_backwards(self, total: Term) -> bool:
        if all(map(is_negative, total.args)):
            return True
        return size(total) < 12 and known_signs(total, self.region) in (NEG, NONPOS)

    def _fraction(self, constant: fmpq, powers: dict[Term, Term]) -> Term:
        for (above, below), name in _QUOTIENTS.items():
            for base in [x for x in powers if x.op == above]:
                if powers.get(call(below, *base.args)) is -powers[base]:
                    del powers[call(below, *base.args)]
                    powers[call(name, *base.args)] = powers.pop(base)
        for base in list(powers) if constant < 0 else ():
            mixed = base.op == "add" and any(map(is_negative, base.args))
            if mixed and powers[base] is ONE and not self._is_forwards(base):
                turned = _ordered(summands(negated(base)))
                if turned not in powers:
                    powers[turned], constant = powers.pop(base), -constant
                    break
        sides: tuple[list[Term], list[Term]] = [], []
        for base, power in powers.items():
            under = is_negative(power) and base.op != "exp"
            if power is not NIL:
                sides[under].append(self._power(base, negated(power) if under else power))
        top, bottom = (sorted(side, key=_rank) for side in sides)
        if not bottom:
            return mul(constant, *top)
        return mul(constant.p, *top) / mul(constant.q, *bottom)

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

    def place(part: Term) -> tuple[bool, bool]:
        inner = set(subterms(part))
        return is_negative(part), 1 - P in inner

    return add(*sorted((x for part in parts for x in summands(part)), key=place))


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
    result = ring.constant(int(term.op != "add"))
    for arg in term.args * (term.data if term.op == "ipow" else 1):
        part = _polynomial(arg, atoms)
        if part is None:
            return None
        result = result + part if term.op == "add" else result * part
        if len(result) > _MAX_MONOMIALS:
            return None
    return result
