"""Rewrites a term that numbers its classes as a vector term, which holds for any label.

In a vector term, ``z[y]`` is the entry of the label's class, and plain ``z`` that of the class
which the nearest of REDUCTIONS is at. ``y`` is 1 at the label's class and 0 at the others.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache, reduce

from flint import fmpq

from symloss.formulas.transform import transform
from symloss.kernel import terms
from symloss.kernel.terms import NIL, ONE, Term, call, rebuild, subterms, var
from symloss.lift.tracing import building as al

REDUCTIONS = ("sum", "prod", "largest", "smallest")
Y = var("y")
_IS_LABEL = terms.compare(Y, "==", 1)
_ENTRY = re.compile(r"(\w+)\[(\d+)\]")
_OF_EXTREME = {"max": "largest", "min": "smallest"}
_Weights = dict[Term, fmpq]


def generalise(term: Term, counts: Sequence[int], label: int, at: int | None = None) -> Term | None:
    """The vector term, or None if the term does not treat the classes but the label's alike.

    Each ``name[k]`` in the term stands for the entries of ``counts[k]`` classes. With ``at``, the
    term is the entry for that group of some vector, as an entry of the gradient is.

    >>> from symloss.lift.vectors.writing import text
    >>> a, b, c = (var(f"z[{k}]") for k in range(3))
    >>> text(generalise(a**2 + b**2 + 98 * c**2 - a, (1, 1, 98), label=0))
    'sum(z**2) - z[y]'
    >>> generalise(a**2 + b**2 + 97 * c**2, (1, 1, 98), label=0) is None
    True
    """
    return _Generaliser(counts, label, term).visit(term, None if at == label else at)


def vectors_in(term: Term) -> frozenset[str]:
    """The names of which the term has a numbered entry."""
    return frozenset(entry[1] for entry in map(_ENTRY.fullmatch, term.names) if entry)


@lru_cache(maxsize=4096)
def in_order(term: Term) -> Term:
    """The term with the arguments of its sums, products and extremes in one fixed order."""
    return transform(term, _sorted)


def _sorted(term: Term) -> Term:
    if term.op not in ("add", "mul", "max", "min"):
        return term
    return rebuild(term, tuple(sorted(term.args, key=lambda arg: (arg.op == "num", arg.digest))))


def at_label(body: Term, vectors: frozenset[str]) -> Term:
    """The body of a reduction, at the label's class."""

    def visit(node: Term) -> Term:
        if node.op == "var":
            return var(f"{node.data}[y]") if node.data in vectors else node
        if node.op in REDUCTIONS or not node.args:
            return node
        if node not in done:
            done[node] = _sorted(rebuild(node, tuple(map(visit, node.args))))
        return done[node]

    done: dict[Term, Term] = {}
    return visit(body)


def _flattened(term: Term, op: str) -> Iterator[Term]:
    for arg in term.args:
        yield from _flattened(arg, op) if arg.op == op else (arg,)


def _factors(term: Term, exponent: int = 1) -> Iterator[tuple[Term, fmpq]]:
    if term.op == "mul":
        for arg in term.args:
            yield from _factors(arg, exponent)
    elif term.op == "ipow":
        yield from _factors(term.args[0], exponent * term.data)
    else:
        yield term, fmpq(exponent)


class _Generaliser:
    def __init__(self, counts: Sequence[int], label: int, term: Term) -> None:
        self.counts, self.label = counts, label
        self.others = [k for k in range(len(counts)) if k != label]
        self.vectors = vectors_in(term)
        self.done: dict[tuple[Term, int | None], Term | None] = {}

    def visit(self, term: Term, at: int | None) -> Term | None:
        """The term as a vector's entry for the group ``at``, or for None as one number."""
        if (term, at) not in self.done:
            found = None if at is None else self.visit(term, None)
            found = found or self._rewritten(term, at)
            self.done[term, at] = found and _sorted(found)
        return self.done[term, at]

    def _rewritten(self, term: Term, at: int | None) -> Term | None:
        if term.op == "var" and (entry := _ENTRY.fullmatch(term.data)):
            return {at: var(entry[1]), self.label: var(f"{entry[1]}[y]")}.get(int(entry[2]))
        if not term.args:
            return term
        if term.op == "add":
            return self._sum(term, at)
        if term.op in _OF_EXTREME:
            return self._extreme(term.op, list(_flattened(term, term.op)), at)
        args = [arg for arg in (self.visit(arg, at) for arg in term.args) if arg is not None]
        if len(args) == len(term.args):
            return rebuild(term, tuple(args))
        if term.op == "mul":
            return self._product(term, at)
        if term.op in ("and", "or"):
            flags = [call("where", arg, ONE, NIL) for arg in term.args]
            flag = self._extreme("min" if term.op == "and" else "max", flags, at)
            return flag and terms.compare(flag, "==", 1)
        return None

    def _sort_out(
        self, parts: Sequence[tuple[Term, fmpq]]
    ) -> tuple[_Weights, dict[Term, dict[int, fmpq]]] | None:
        """The weight of each part that is one number, and of each vector's entry for each group."""
        numbers: _Weights = {}
        vectors: dict[Term, dict[int, fmpq]] = {}
        entries: list[tuple[dict[int, Term], fmpq]] = []
        for part, weight in parts:
            if (number := self.visit(part, None)) is not None:
                numbers[number] = numbers.get(number, fmpq(0)) + weight
            elif readings := {k: body for k in self.others if (body := self.visit(part, k))}:
                entries.append((readings, weight))
            else:
                return None
        # One group's entry is also the total less the other's, so a part can have two readings.
        # The one that is meant recurs for the other group, or else it is the shorter.
        recurs = Counter(body for readings, _ in entries for body in readings.values())
        for readings, weight in entries:
            ranks = {k: (-recurs[body], len([*subterms(body)])) for k, body in readings.items()}
            group = min(ranks, key=ranks.__getitem__)
            weights = vectors.setdefault(readings[group], {})
            weights[group] = weights.get(group, fmpq(0)) + weight
        return numbers, vectors

    def _for_each_class(self, weights: Mapping[int, fmpq], at: int | None) -> fmpq | None:
        """The weight of one class, if it is the same in all the groups but ``at``."""
        each = [weights.get(k, fmpq(0)) / self.counts[k] for k in self.others if k != at]
        return each[0] if all(weight == each[0] for weight in each) else None

    def _totals(
        self, kind: str, parts: Sequence[tuple[Term, fmpq]], at: int | None
    ) -> _Weights | None:
        """The parts of a sum with their coefficients, or of a product with their exponents."""
        if (found := self._sort_out(parts)) is None:
            return None
        total, vectors = found
        for body, weights in vectors.items():
            if (each := self._for_each_class(weights, at)) is None:
                return None
            if at is not None:
                total[body] = weights.get(at, fmpq(0)) - each * self.counts[at]
            if each == 0:
                continue
            own = at_label(body, self.vectors)
            if total.get(own, fmpq(0)) / each >= 1:
                total[own] -= each
                total[call(kind, body)] = each
            elif kind == "sum":
                total[call(kind, _sorted((1 - Y) * body))] = each
            else:
                total[call(kind, call("where", _IS_LABEL, ONE, body))] = each
        return {part: weight for part, weight in total.items() if weight != 0}

    def _sum(self, term: Term, at: int | None) -> Term | None:
        total = self._totals("sum", list(al.parts(term).items()), at)
        if total is None:
            return None
        return terms.add(*(_sorted(weight * part) for part, weight in total.items()))

    def _product(self, term: Term, at: int | None) -> Term | None:
        total = self._totals("prod", list(_factors(term)), at)
        if total is None or any(exponent.q != 1 for exponent in total.values()):
            return None
        return terms.mul(*(part ** int(exponent.p) for part, exponent in total.items()))

    def _extreme(self, op: str, args: Sequence[Term], at: int | None) -> Term | None:
        if (found := self._sort_out([(arg, fmpq(1)) for arg in args])) is None:
            return None
        numbers, vectors = list(found[0]), found[1]
        results = []
        for body, groups in vectors.items():
            if set(groups) == {at}:
                results.append(body)
                continue
            if len(groups) < len(self.others):
                return None
            if (own := at_label(body, self.vectors)) in numbers:
                numbers.remove(own)
            elif numbers:
                body = call("where", _IS_LABEL, numbers.pop(), body)
            else:  # the label's class is given an entry that cannot win
                loser = call(_OF_EXTREME["min" if op == "max" else "max"], body)
                body = call("where", _IS_LABEL, loser, body)
            results.append(call(_OF_EXTREME[op], body))
        ordered = sorted([*results, *numbers], key=lambda arg: arg.digest)
        return reduce(lambda left, right: call(op, left, right), ordered)
