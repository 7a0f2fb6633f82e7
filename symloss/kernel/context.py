"""Regions cut out by the signs of polynomials, and the signs that are evident there."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise, product
from math import prod

from flint import fmpq, fmpq_mpoly, fmpq_poly

from symloss.kernel import algebra, balls, signs
from symloss.kernel.errors import Rejected
from symloss.kernel.functions import FUNCTIONS, PRIMITIVES
from symloss.kernel.meter import tick
from symloss.kernel.normal import Region
from symloss.kernel.spans import Span
from symloss.kernel.terms import ANY, HALF, MAX_BITS, NEG, NIL, PI, POS, ZERO, Term

MAX_COEFFICIENTS = 20_000  # of a polynomial mapped to its box
MAX_STURM = 3_000_000  # cubed degree times digits
MAX_ISOLATED = 20_000  # degree times bits, of a polynomial whose roots are isolated

Fact = tuple[Term, int]  # a polynomial form is defined and has one of these signs


class Context(Region):
    """The points at which every fact holds."""

    def __init__(self, facts: tuple[Fact, ...]) -> None:
        super().__init__()
        tick(10 * len(facts))
        self.facts, self._hash = facts, hash(facts)
        self.names: frozenset[str] = frozenset().union(*(factor.names for factor, _ in facts))
        self._known: dict[Term, int] = {}
        self._spans: dict[Term, Span] = {}
        for factor, allowed in facts:
            if factor.op == "div":
                raise Rejected("a fact is about a quotient")
            self._known[factor] = self._known.get(factor, ANY) & allowed

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Context) and self.facts == other.facts

    def __reduce__(self) -> tuple[object, ...]:
        return context, (self.facts,)  # without what was worked out, which no rule has checked

    def given(self, factor: Term, allowed: int) -> Context:
        tick(2 * len(self.facts))
        return context((*self.facts, (factor, allowed)))

    def without(self, name: str) -> Context:
        return context(tuple(fact for fact in self.facts if name not in fact[0].names))

    def span(self, generator: Term) -> Span:
        """An interval that holds every value of a generator."""
        if generator not in self._spans:
            tick(10 * len(self.facts))
            span = self._natural_span(generator)
            for factor, allowed in self.facts:
                if (line := _line(factor)) and line[0] is generator:
                    span = span.meet(line[1], signs.product(allowed, line[2]))
            self._spans[generator] = span
        return self._spans[generator]

    def _natural_span(self, generator: Term) -> Span:
        """What the function's own facts say of an atom, given the signs of its argument."""
        if generator.op == "expk":
            side = signs.product(signs.of(generator.data), self._rough(generator.args[0]))
            return FUNCTIONS["exp"].range.meet(fmpq(1), side)
        if generator.op not in PRIMITIVES:
            return Span()
        function, x = PRIMITIVES[generator.op], generator.args[0]
        if function.root is not None:
            return function.range.meet(fmpq(0), self._rough(algebra.minus(x, function.root)))
        if generator.op in ("sin", "cos"):  # the sine is positive between 0 and pi
            quarter = algebra.times(HALF if generator.op == "cos" else NIL, PI)
            angle = algebra.plus(x, quarter)
            if self._rough(angle) == self._rough(algebra.minus(PI, angle)) == POS:
                return function.range.meet(fmpq(0), POS)
        return function.range

    def _rough(self, form: Term) -> int:
        return self.signs(form) or ANY

    def _factor_signs(self, factor: Term) -> int:
        known = self._known.get(factor, ANY)
        if signs.is_single(known):
            return known
        if not factor.names:
            return known & balls.constant_signs(factor)
        return known & _box_signs(
            factor, tuple(_key(self.span(g)) for g in algebra.generators(factor))
        )


@lru_cache(maxsize=1024)
def context(facts: tuple[Fact, ...] = ()) -> Context:
    """The context of these facts, with whatever has already been worked out in it."""
    return Context(facts)


@lru_cache(maxsize=8192)
def _line(factor: Term) -> tuple[Term, fmpq, int] | None:
    """For a polynomial of degree one in one generator: that, its root and its slope's sign."""
    members = algebra.generators(factor)
    if len(members) != 1 or algebra.expanded(factor).total_degree() != 1:
        return None
    offset, slope = algebra.coefficients(factor, members[0])
    return members[0], -offset.data / slope.data, signs.of(slope.data)


_SpanKey = tuple[tuple[int, int] | None, tuple[int, int] | None, bool, bool]


def _key(span: Span) -> _SpanKey:
    """The span in Python's integers, since hashing an fmpq is slow."""
    low, high = (None if end is None else (int(end.p), int(end.q)) for end in span[:2])
    return low, high, span.low_closed, span.high_closed


def _from_key(key: _SpanKey) -> Span:
    low, high = (None if end is None else fmpq(*end) for end in key[:2])
    return Span(low, high, key[2], key[3])


@lru_cache(maxsize=16384)
def _box_signs(factor: Term, keys: tuple[_SpanKey, ...]) -> int:
    """The signs of a polynomial whose generators range independently over their spans."""
    spans = [_from_key(key) for key in keys]
    value = algebra.expanded(factor)
    degrees, own_bits = [int(degree) for degree in value.degrees()], algebra.height(value)
    fixed = {k: g for k, g in enumerate(algebra.generators(factor)) if not g.names}
    count = prod(degree + 1 for k, degree in enumerate(degrees) if k not in fixed)
    bits = own_bits + sum(n * _bits(span) for n, span in zip(degrees, spans, strict=True))
    if count > MAX_COEFFICIENTS or bits > MAX_BITS or count * bits > algebra.MAX_SIZE:
        spans = [_half_line(span) for span in spans]
    tick(50 * min(count * (1 + bits // 200), 10 * MAX_COEFFICIENTS))
    result = _coefficient_signs(value, spans, fixed)
    isolable = len(spans) == 1 and 1 < degrees[0] <= 100 and degrees[0] * own_bits <= MAX_ISOLATED
    return _rootless_sign(value, spans[0]) if result == ANY and isolable else result


def _bits(span: Span) -> int:
    return sum(end.height_bits() for end in span[:2] if end is not None)


def _half_line(span: Span) -> Span:
    if span.low is not None and span.low >= 0:
        return Span(fmpq(0), None, span.low_closed and span.low == 0)
    if span.high is not None and span.high <= 0:
        return Span(None, fmpq(0), False, span.high_closed and span.high == 0)
    return Span()


def _coefficient_signs(value: fmpq_mpoly, spans: list[Span], fixed: dict[int, Term]) -> int:
    """Map each span onto t > 0, and see whether the coefficients then share a sign.

    The generators in ``fixed`` are constants, and count as part of the coefficients.
    """
    ring, degrees = value.context(), [int(degree) for degree in value.degrees()]
    images, bounded, faces = [], [], []  # faces: the powers of t that survive at a closed end
    for index, (t, span) in enumerate(zip(ring.gens(), spans, strict=True)):
        ends: list[int | None] = []
        if index in fixed:
            images.append(t)
        elif span.low is not None and span.high is not None:
            images.append(span.low + (span.high - span.low) * t)
            bounded.append(index)
            if span.low_closed:  # once t is mapped again below, the low end is at t = oo
                ends.append(degrees[index])
            if span.high_closed:
                ends.append(0)
        elif span.low is not None:
            images.append(span.low + t)
            if span.low_closed:
                ends.append(0)
        elif span.high is not None:
            images.append(span.high - t)
            if span.high_closed:
                ends.append(0)
        elif any(powers[index] % 2 for powers in value.monoms()):
            return ANY
        else:
            images.append(t)
            ends = [0]
        faces.append(ends or [None])
    value = value.compose(*images)
    if bounded:  # t becomes 1/(1 + t), and the denominators are cleared
        mirrored = {
            tuple(degrees[i] - n if i in bounded else n for i, n in enumerate(powers)): c
            for powers, c in value.terms()
        }
        value = ring.from_dict(mirrored).compose(
            *(t + 1 if i in bounded else t for i, t in enumerate(ring.gens()))
        )
    found = balls.coefficient_signs(value, fixed) if fixed else set(map(signs.of, value.coeffs()))
    if found not in ({POS}, {NEG}):
        return ANY if found else ZERO
    strict = prod(map(len, faces)) <= 256 and all(
        _survives(value.monoms(), face) for face in product(*faces)
    )
    return found.pop() | (0 if strict else ZERO)


def _survives(monomials: Iterable[tuple[int, ...]], face: tuple[int | None, ...]) -> bool:
    return any(
        all(end is None or end == n for end, n in zip(face, powers, strict=True))
        for powers in monomials
    )


def _rootless_sign(value: fmpq_mpoly, span: Span) -> int:
    """The sign of a polynomial in one variable, if by Sturm it has no root in the closed span."""
    rows = {int(powers[0]): c for powers, c in value.terms()}
    line = fmpq_poly([rows.get(n, 0) for n in range(max(rows) + 1)])
    work = line.degree() ** 3 * (1 + algebra.height(value) // 10)
    if work > MAX_STURM or any(end is not None and line(end) == 0 for end in span[:2]):
        return ANY
    tick(work)
    chain = [line, line.derivative()]
    while not (rest := chain[-2] % chain[-1]).is_zero():
        chain.append(-rest / abs(rest.leading_coefficient()))
    low, high = (
        [f.leading_coefficient() * side ** f.degree() if end is None else f(end) for f in chain]
        for end, side in ((span.low, -1), (span.high, 1))
    )
    return signs.of(low[0]) if _sign_changes(low) == _sign_changes(high) else ANY


def _sign_changes(values: list[fmpq]) -> int:
    return sum(a != b for a, b in pairwise(value > 0 for value in values if value != 0))
