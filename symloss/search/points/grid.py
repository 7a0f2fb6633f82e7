"""Looks for the simplest exact point at which a condition holds."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice, pairwise, product
from random import Random

from flint import arb, arb_series, fmpq

from symloss.formulas.printing import show
from symloss.kernel import algebra
from symloss.kernel.balls import Unsure, enclose
from symloss.kernel.calculus import derivative
from symloss.kernel.context import Context, context
from symloss.kernel.errors import Rejected
from symloss.kernel.functions import DEFINITIONS, PRIMITIVES
from symloss.kernel.proofs import suppose
from symloss.kernel.rules import defined
from symloss.kernel.spans import Span
from symloss.kernel.terms import PI, TRUE, Term, all_of, num, substitute, subterms, var
from symloss.search.budget import Budget
from symloss.search.points.descent import stationary_point
from symloss.search.points.numbers import (
    LADDER,
    Function,
    Point,
    approximations,
    complexity,
    nudged,
    point_at,
    precision,
    rational,
    recognise,
    sign_changes,
    simplest,
    spread,
)
from symloss.search.points.roots import hopeful, roots
from symloss.search.points.sampling import samples

Values = dict[str, Term]
_PLAIN = "0 1 -1 2 1/2 3 -2 1/3 2/3 3/2 -1/2 1/4 3/4 4 5 -3 1/5 4/5 10 1/10 9/10 -10"
_SIMPLE = [fmpq(text) for text in _PLAIN.split()]
_FAR = (*LADDER, 150, 300)
BITS = 2200  # enough to tell 1 - 10**-300 from 1, and its square from 0


def confirmed(condition: Term, values: Values) -> bool:
    """Whether the kernel finds the condition true at the point."""
    try:
        return context().truth(substitute(condition, values))
    except Rejected:
        return False


def box_of(domain: Term) -> Context:
    """A context that holds the domain, and bounds its variables where that is easy."""
    try:
        return suppose(context(), domain, TRUE).context
    except Rejected:
        return context()


def simple_values(region: Context, name: str) -> list[fmpq]:
    """Values in the variable's span, the simplest first."""
    return list(simple_in(region.span(var(name))))


@lru_cache(maxsize=256)
def simple_in(span: Span) -> list[fmpq]:
    low, high, low_closed, high_closed = span
    inner = [x for x in _SIMPLE if (low is None or low < x) and (high is None or x < high)]
    if (low is None or high is None or low < high) and len(inner) < 8:
        for _ in range(3):
            edges = [low, *sorted(inner), high]
            inner += [simplest(a, b) for a, b in pairwise(edges)]
    closed = [
        end for end, shut in ((low, low_closed), (high, high_closed)) if shut and end is not None
    ]
    return sorted(dict.fromkeys(inner + closed), key=complexity)


def _diagonal(rows: list[list[fmpq]]) -> Iterator[tuple[fmpq, ...]]:
    """The product of the rows, with early entries first."""
    if not rows:
        yield ()
    for last in range(max(map(len, rows), default=0)):
        for places in product(*(range(min(last + 1, len(row))) for row in rows)):
            if last in places:
                yield tuple(row[place] for row, place in zip(rows, places, strict=True))


def simple_points(domain: Term) -> Iterator[Values]:
    """Points within the variables' bounds, the simplest first. They need not be in the domain."""
    names, region = sorted(domain.names), box_of(domain)
    for point in _diagonal([simple_values(region, name) for name in names]):
        yield dict(zip(names, map(num, point), strict=True))


def has_simple_point(domain: Term) -> bool:
    """Whether one of the first few points that come to mind is seen to be in the domain."""
    names, region = sorted(domain.names), box_of(domain)
    points = islice(_diagonal([simple_values(region, name) for name in names]), 8)
    return any(Point(dict(zip(names, point, strict=True))).truth(domain) for point in points)


class PointSearch:
    """``domain`` is the part of the condition that bounds the variables."""

    def __init__(
        self, domain: Term, condition: Term, budget: Budget, names: Iterable[str] = ()
    ) -> None:
        self.domain, self.condition, self.budget = domain, condition, budget
        self.names = sorted(domain.names.union(condition.names, names))
        self.region = box_of(domain)
        self._tried: set[tuple[Term, ...]] = set()

    def _holds(self, values: Values) -> bool:
        key = tuple(values[name] for name in self.names)
        if key in self._tried:
            return False
        self._tried.add(key)
        self.budget.spend(len(self._tried) % 4 == 0)
        point = point_at(values)
        if point.truth(self.domain) is False or point.truth(self.condition) is False:
            return False
        self.budget.spend()
        exists = all_of(*(defined(var(name)) for name in self.names))
        return all(confirmed(part, values) for part in (exists, self.domain, self.condition))

    def _values(self, numbers: Iterable[fmpq]) -> Values:
        return dict(zip(self.names, map(num, numbers), strict=True))

    def grid(self, count: int) -> Iterator[Values]:
        """Those of the simplest points at which the condition holds."""
        rows = [simple_values(self.region, name) for name in self.names]
        return filter(self._holds, map(self._values, islice(_diagonal(rows), count)))

    def plain_point(self, count: int) -> Values | None:
        """The first of the simplest points at which numbers alone show the condition.

        That is quick, since the kernel is not asked about the points at which they are unsure.
        """
        rows = [simple_values(self.region, name) for name in self.names]
        for numbers in islice(_diagonal(rows), count):
            point = Point(dict(zip(self.names, numbers, strict=True)))
            if point.truth(self.condition) and self._holds(values := self._values(numbers)):
                return values
        return None

    def thorough(self) -> Values | None:
        """Try near the ends, then at the kinks, poles and critical points along lines."""
        with precision(BITS):
            found = next(self.grid(400), None) or next(
                filter(self._holds, self._candidates()), None
            )
            return found and self._simplified(found)

    def _candidates(self) -> Iterator[Values]:
        random = Random(0)
        lines = {name: spread(*self.region.span(var(name))[:2], ladder=_FAR) for name in self.names}
        rows = [simple_values(self.region, name) for name in self.names]
        bases = [self._values(point) for point in islice(_diagonal(rows), 200)]
        bases = [base for base in bases if confirmed(self.domain, base)][:6] or bases[:6]
        for point in samples(self.region, self.condition, *map(var, self.names)):
            close = [
                list(approximations(rational(point.known[var(name)]), 40)) for name in self.names
            ]
            yield self._values(row[min(3, len(row) - 1)] for row in close)
            yield (exact := self._values(row[-1] for row in close))
            if len(bases) < 8:
                bases.append(exact)
        if len(self.names) > 1:
            for _ in range(300):
                yield self._values(
                    random.choice(lines[n] + 3 * row)
                    for n, row in zip(self.names, rows, strict=True)
                )
        for term, base in product(switches(self.condition)[:4], bases[:4] + bases[6:]):
            self.budget.spend(30)
            if len(term.names) > 1 and (place := stationary_point(term, base)) is not None:
                rows = [list(approximations(place[name], 100)) for name in self.names]
                for digits in (2, 5, 9, 14, 99):
                    yield self._values(row[min(digits, len(row) - 1)] for row in rows)
        for base in bases[:1] if len(self.names) == 1 else bases:
            for name in self.names:
                yield from self._descend(base, name, lines)

    def _descend(
        self, base: Values, name: str, lines: dict[str, list[fmpq]], turns: int = 2
    ) -> Iterator[Values]:
        special: list[Term] = []
        yield from (base | {name: value} for value in self._along(base, name, lines[name], special))
        if turns <= 1:
            return
        for value in special[:3]:
            for other in self.names:
                if other != name:
                    yield from self._descend(base | {name: value}, other, lines, turns - 1)

    def _along(
        self, base: Values, name: str, line: list[fmpq], special: list[Term]
    ) -> Iterator[Term]:
        """Values of one variable to try. Roots and turning points go in ``special`` too."""
        yield from map(num, sorted(line, key=complexity))
        others = {key: value for key, value in base.items() if key != name}
        for term in switches(self.domain, self.condition):
            if name not in term.names:
                continue
            try:
                term = substitute(term, others)
            except Rejected:
                continue
            value, slope = _functions(term, name)
            self.budget.spend(len(line) // 8)
            turning = sign_changes(slope, line, 480)
            places = sign_changes(value, sorted({*line, *turning}), 480) + turning
            for place in places[:40]:
                close = list(approximations(place, 130))
                special.append(num(min(close[-3:], key=complexity)))
                yield from map(num, close)
                yield from (
                    num(close[-1] + side * fmpq(1, 10**k)) for k in _FAR[:-1] for side in (1, -1)
                )
            if (form := hopeful(self.region, term)) is not None:
                for level in (form, hopeful(self.region, derivative(form, name)) or form):
                    yield from islice(roots(self.region, algebra.split(level)[0], name), 20)
            for place in sorted(places, key=abs)[:40]:
                if turns := recognise(place / arb.pi()):
                    yield turns * PI

    def _simplified(self, values: Values) -> Values:
        """Replace each value by the simplest, or failing that the roundest, that works too."""
        for name in self.names:
            if (ball := Point({}).value(values[name])) is None:
                continue
            is_number = values[name].op == "num"
            exact = values[name].data if is_number else rational(ball)
            options = chain(
                simple_values(self.region, name),
                _round_numbers(exact),
                approximations(exact, 130 if is_number else 6),
            )
            self._tried.clear()
            simpler = (x for x in options if not is_number or len(str(x)) < len(str(exact)) + 3)
            found = (x for x in map(num, simpler) if self._holds(values | {name: x}))
            values[name] = next(found, _plainer(values[name]))
        return values


def _plainer(constant: Term) -> Term:
    return min(hopeful(context(), constant) or constant, constant, key=lambda x: len(show(x)))


def _round_numbers(value: fmpq) -> Iterator[fmpq]:
    """Short numbers that differ from a simple one in the same direction as a long value does."""
    if complexity(value) < 100:
        return
    if complexity(value) < 10**6:
        yield from islice(approximations(value), 2)
    for base, digit, places in nudged(value):
        powers = range(1, places + 2) if places > 0 else range(-1, places - 2, -1)
        short = (k for k in powers if abs(k) < 13 or k % 5 == 0 or abs(k - places) < 2)
        yield from (base + (1 if digit > 0 else -1) / fmpq(10) ** k for k in short)


def switches(*conditions: Term) -> list[Term]:
    """The terms whose signs decide the conditions' values, branches and domains."""
    found = []
    for term in subterms(*conditions):
        match term.op:
            case "compare":
                found.append(term.args[0] - term.args[1])
            case "max" | "min":
                found += [a - b for a, b in pairwise(term.args)]
            case "div":
                found.append(term.args[1])
            case "abs" | "pow" | "sqrt":
                found.append(term.args[0])
            case op if op in PRIMITIVES and (edge := PRIMITIVES[op].above) is not None:
                found.append(term.args[0] - edge)
            case "ipow" if term.data < 0:
                found.append(term.args[0])
            case op if op in DEFINITIONS and op not in ("sigmoid", "softplus", "tanh"):
                found += switches(DEFINITIONS[op](*term.args))
    return list(dict.fromkeys(reversed(found)))


def _functions(term: Term, name: str) -> tuple[Function, Function]:
    def slope(x: arb) -> arb | None:
        try:
            series = enclose(term, {var(name): arb_series([x, 1], prec=2)})
        except Unsure:
            return None
        return None if type(series) is arb else series[1]

    return lambda x: Point({name: x}).value(term), slope
