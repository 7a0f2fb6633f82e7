"""Runs the original in its own dtype at tails and kinks, where floats and real numbers part."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Literal

import numpy as np

from symloss.kernel.terms import Term
from symloss.lift.calling.subject import CodeFailed, Path, Subject
from symloss.lift.checking.sampling import Line
from symloss.numeric import bigfloat

_TAIL = (4.0, 6.0, 8.0, 10.0, 13.0, 15.0, 17.0, 20.0, 25.0, 30.0, 40.0, 60.0, 80.0, 100.0)
_FAR = (120.0, 200.0, 800.0)
_OFF = 0.1  # the relative error from which a number counts as wrong
_SMALL = 1e-3  # beside the loss's size in the middle, an error below this changes nothing

Kind = Literal["nan", "infinite", "dead", "wrong", "error"]


@dataclass(frozen=True)
class Hazard:
    """An input at which the code misbehaves in floating point. It is observed, not proved.

    ``name`` is the output that equals ``output``. Other classes have logit 0, or equal shares.
    ``expected`` is the exact formula's, and ``place`` says whether the input is a kink, an end of
    the range, or the first one found on the way down ("below") or up ("above") a tail.
    """

    kind: Kind
    quantity: Literal["value", "gradient"]
    label: float
    name: str
    output: float
    actual: float
    expected: float
    place: Literal["kink", "end", "below", "above"]


class _Probe:
    def __init__(
        self, subject: Subject, label: int, path: Path, line: Line, dtype: str, by_value: bool
    ) -> None:
        self.subject, self.label, self.path, self.line = subject, label, path, line
        self.dtype, self.by_value = dtype, by_value
        self.largest = float(np.finfo(dtype).max)
        middle = [line.at(t) for t in (-2.0137, -0.5137, 0.5137, 2.0137)]
        self.sizes = {
            "value": max(abs(bigfloat.value(path.value, point)) for point in middle),
            "gradient": max(
                abs(self._slope(point, 1, index))
                for point in middle
                for index in {line.index, (line.index + 1) % len(line.names)}
            ),
        }

    def _slope(self, point: bigfloat.Point, side: int, index: int) -> float:
        name = self.line.names[index]
        if self.by_value or self.path.gradient is None:
            slope = bigfloat.slope(self.path.value, point, name, side)
        else:
            slope = bigfloat.beside(self.path.gradient[index], point, name, side)
        return self._in_own_input(slope, point, name)

    def _in_own_input(self, slope: float, point: bigfloat.Point, name: str) -> float:
        """The slope in what the code takes, which for log-probabilities is log(q)."""
        return slope * float(point[name]) if self.subject.takes_logarithms else slope

    def point(self, t: float) -> dict[str, float]:
        return self.subject.representable(self.line.at(t), self.dtype)

    def _kind(self, quantity: str, actual: float, allowed: Sequence[float]) -> Kind | None:
        """What is wrong with the number, which should lie between the allowed ones."""
        known = [x for x in allowed if abs(x) < self.largest / 1e3]
        if math.isnan(actual):
            return "nan"
        if len(known) < len(allowed):
            return None
        if math.isinf(actual):
            return "infinite"
        size = max(map(abs, known))
        slack = _OFF * size + _SMALL * self.sizes[quantity]
        if min(known) - slack <= actual <= max(known) + slack:
            return None
        return "dead" if quantity == "gradient" and abs(actual) < 1e-6 * size else "wrong"

    def hazards(
        self, point: Mapping[str, float], near: Sequence[bigfloat.Point] = ()
    ) -> list[Hazard]:
        """The code may answer as the formula does at the point, or at those ``near`` it."""
        name, output = self.line.name, point[self.line.name]
        try:
            value, gradient = self.subject.run_one(point, self.label, self.dtype)
        except CodeFailed:
            return [Hazard("error", "value", self.label, name, output, math.nan, math.nan, "kink")]
        sides = [1, -1]
        if self.line.is_probability and output in (0, 1):
            sides = [1 if output == 0 else -1]
        places = list(product([point, *near], sides))
        values = [bigfloat.beside(self.path.value, at, name, side) for at, side in places]
        found = []
        if len(sides) == 1 and not math.isfinite(bigfloat.value(self.path.value, point)):
            values.append(math.inf)  # the loss may be infinite at an end, but not NaN
        if kind := self._kind("value", value, values):
            found.append(Hazard(kind, "value", self.label, name, output, value, values[0], "kink"))
        if gradient is not None and math.isfinite(values[-1]):
            perfect = len(sides) == 1 and self.subject.classes is None and output == self.label
            actual = math.nan if np.isnan(gradient).any() else float(gradient[self.line.index])
            actual = self._in_own_input(actual, point, name)
            slopes = [self._slope(*place, self.line.index) for place in places]
            if perfect:
                slopes.append(0.0)  # an output that equals its label needs no gradient
            if kind := self._kind("gradient", actual, slopes):
                found.append(
                    Hazard(kind, "gradient", self.label, name, output, actual, slopes[0], "kink")
                )
        # At an end, the formula is evaluated a tiny step inside.
        return [replace(h, expected=0.0) if abs(h.expected) < 1e-80 else h for h in found]

    def kinks(self) -> Iterator[Hazard]:
        terms: list[Term] = [self.path.value, *(self.path.gradient or ())]
        for t in sorted({0.0, *self.line.crossings(terms)}):
            if abs(t) < 9:
                # Rounding decides on which side of a kink its nearest float falls.
                step = 32 * float(np.finfo(self.dtype).eps) * max(1, abs(t))
                near = [self.line.at(t + side * step) for side in (-1, 1)]
                yield from self.hazards(self.point(t), near)

    def tail(self, side: int) -> Iterator[Hazard]:
        """The first hazard of each kind on the way out, bisected towards where it starts."""
        seen: set[tuple[str, str]] = set()
        previous = 2.0137 * side
        for t in (side * (size + 0.0137) for size in _TAIL + _FAR):
            if self.subject.takes_logarithms and 0 in map(self.point(t).get, self.line.names):
                return  # q has underflowed, which the code's own input would not
            at_end = self.line.is_probability and self.point(t)[self.line.name] in (0, 1)
            for hazard in self.hazards(self.point(t)):
                if (hazard.kind, hazard.quantity) not in seen:
                    seen.add((hazard.kind, hazard.quantity))
                    yield (
                        replace(hazard, place="end") if at_end else self._onset(hazard, t, previous)
                    )
            if at_end:
                return
            previous = t

    def _onset(self, hazard: Hazard, failing: float, before: float) -> Hazard:
        def alike(t: float) -> list[Hazard]:
            found = self.hazards(self.point(t))
            return [h for h in found if (h.kind, h.quantity) == (hazard.kind, hazard.quantity)]

        start = bigfloat.boundary(failing, before, lambda t: bool(alike(t)), 11)
        rounded = math.copysign(math.ceil(abs(start) * 100) / 100, start)
        first = (alike(rounded) or [hazard])[0]
        return replace(first, place="above" if failing > 0 else "below")


def probe(
    subject: Subject,
    paths: Mapping[int, Path],
    along: Mapping[int, Sequence[Line]],
    dtype: str,
    by_value: bool,
) -> tuple[Hazard, ...]:
    """``by_value`` says that the exact gradient is the derivative of the value."""
    found: list[Hazard] = []
    for label, path in list(paths.items())[:2]:
        for line in along[label]:
            run = _Probe(subject, label, path, line, dtype, by_value)
            found += run.kinks()
            for side in (-1, 1):
                found += _most_telling(list(run.tail(side)))
    if subject.classes is not None:  # the second label repeats the first, unless classes differ
        alike: dict[object, Hazard] = {}
        for h in found:
            own = h.name == subject.names[int(h.label)]
            alike.setdefault((h.kind, h.quantity, h.place, h.output, own), h)
        return tuple(alike.values())
    return tuple(found)


def _most_telling(hazards: list[Hazard]) -> list[Hazard]:
    """Lost digits just before a number dies or overflows are the same fault."""
    worse = {hazard.quantity for hazard in hazards if hazard.kind != "wrong"}
    return [hazard for hazard in hazards if hazard.kind != "wrong" or hazard.quantity not in worse]


def dead_zones(paths: Mapping[int, Path], line: Line) -> list[tuple[int, str]]:
    """Each label whose most confident mistakes get no gradient even in exact arithmetic."""
    found = []
    for label, path in paths.items():
        side = -1 if label else 1
        terms = [path.value, *(path.gradient or ())]
        cuts = sorted(line.crossings(terms), key=lambda t: side * t)

        def flat(t: float, path: Path = path) -> bool:
            if path.gradient is None:
                return bigfloat.slope(path.value, line.at(t), line.name) == 0
            return bigfloat.value(path.gradient[0], line.at(t)) == 0

        start = None
        while cuts and flat(cuts[-1] + side * 1e-3):
            start = cuts.pop()
        if start is not None:
            found.append((label, f"{line.name} {'<' if label else '>'} {line.describe(start)}"))
    return found
