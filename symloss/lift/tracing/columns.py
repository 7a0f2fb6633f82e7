"""Takes a traced row of labels apart, and finds one formula that each label's term fits."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import count

from flint import fmpq

from symloss.kernel.terms import NIL, ONE, Term, num, rebuild, var
from symloss.lift.tracing import building as al

_MOST_PARTS = 8


class Unlike(Exception):
    """The terms are not those of one formula, or are not one for each output."""


def separated(total: Term, names: Collection[str]) -> dict[str | None, Term]:
    """The term for each of the names whose sum is the total. What has none of them is under None.

    >>> a, b = var("a"), var("b")
    >>> separated(al.mul(var("k"), al.add(a, b, 1)), {"a", "b"})["b"].names == {"k", "b"}
    True
    """
    own = [name for name in total.names if name in names]
    if len(own) < 2:
        return {own[0] if own else None: total}
    if total.op == "add":
        parts = defaultdict(list)
        for arg in total.args:
            for name, term in separated(arg, names).items():
                parts[name].append(term)
        return {name: al.add(*terms) for name, terms in parts.items()}
    varying = [arg for arg in total.args if not arg.names.isdisjoint(names)]
    is_linear = total.op == "mul" or (total.op == "div" and varying[0] is total.args[0])
    if len(varying) > 1 or not is_linear:
        raise Unlike
    factor = al.replace(total, {varying[0]: ONE})
    return {name: al.mul(factor, term) for name, term in separated(varying[0], names).items()}


class Template:
    """Finds formulas whose parameters take each label's own numbers, which ``values`` lists.

    >>> template = Template(taken=())
    >>> template.of([al.mul(k, var("z")) for k in (1, 3, 2)]).names == {"w", "z"}, template.values
    (True, {'w': [1, 3, 2]})
    """

    def __init__(self, taken: Collection[str]) -> None:
        self.taken = taken
        self.values: dict[str, list[fmpq]] = {}

    def of(self, terms: Sequence[Term]) -> Term:
        first = terms[0]
        if all(term is first for term in terms):
            return first
        sums = [al.parts(term) for term in terms]
        every = list(dict.fromkeys(part for parts in sums for part in parts))
        if len(every) <= max(map(len, sums)):
            # One set of parts, in amounts that differ and may be 0.
            rows = [[(part, parts.get(part, fmpq(0))) for part in every] for parts in sums]
        elif len({len(parts) for parts in sums}) == 1:
            rows = [list(parts.items()) for parts in sums]
        elif len(every) <= _MOST_PARTS:
            rows = [[(part, parts.get(part, fmpq(0))) for part in every] for parts in sums]
        else:
            raise Unlike
        total = NIL
        for column in zip(*rows, strict=True):
            parts, amounts = zip(*column, strict=True)
            total = al.add(total, al.mul(self._number(amounts), self._alike(parts)))
        return total

    def _alike(self, parts: Sequence[Term]) -> Term:
        """For terms that apply one operation to arguments that differ."""
        first = parts[0]
        if all(part is first for part in parts):
            return first
        if powers := self._powers(parts):
            return powers
        if len({(part.op, part.data, len(part.args)) for part in parts}) > 1:
            raise Unlike
        columns = zip(*(part.args for part in parts), strict=True)
        return rebuild(first, tuple(map(self.of, columns)))

    def _powers(self, parts: Sequence[Term]) -> Term | None:
        """For powers of one base, which are spelt in several ways."""
        bases, exponents = zip(*map(_as_power, parts), strict=True)
        if len(set(bases)) > 1 or any(exponent.op != "num" for exponent in exponents):
            return None
        return al.power(bases[0], self._number([exponent.data for exponent in exponents]))

    def _number(self, numbers: Sequence[fmpq]) -> Term:
        if len(set(numbers)) == 1:
            return num(numbers[0])
        for name, known in self.values.items():
            # It may be a multiple of a known parameter plus a constant, as 1 - w is.
            other = next(k for k, x in enumerate(known) if x != known[0])
            slope = (numbers[other] - numbers[0]) / (known[other] - known[0])
            offset = numbers[0] - slope * known[0]
            if all(x == slope * y + offset for x, y in zip(numbers, known, strict=True)):
                return al.add(al.mul(slope, var(name)), offset)
        names = (f"w{k}" if k > 1 else "w" for k in count(1))
        name = next(name for name in names if name not in self.values and name not in self.taken)
        sign = -1 if all(x <= 0 for x in numbers) else 1
        self.values[name] = [sign * x for x in numbers]
        return al.mul(sign, var(name))


def _as_power(term: Term) -> tuple[Term, Term]:
    match term.op:
        case "ipow":
            return term.args[0], num(term.data)
        case "pow":
            return term.args[0], term.args[1]
        case "sqrt":
            return term.args[0], num(fmpq(1, 2))
    return term, ONE
