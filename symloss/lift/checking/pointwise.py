"""Tests a lifted formula against the original, and its gradient against its value."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from symloss.kernel.terms import Term
from symloss.lift.calling.subject import Path, Subject
from symloss.lift.checking.coupling import Batches
from symloss.lift.checking.sampling import Line
from symloss.lift.errors import LiftError
from symloss.numeric import bigfloat

_TOLERANCE = 2e-4  # leaves room for code that casts to float32 on the way
_SAME_SLOPE = 1e-6


@dataclass(frozen=True)
class Check:
    """The formula and the original agree at ``points`` inputs, to this relative ``error``.

    They also agree on whole batches, of up to ``largest_batch`` examples.
    """

    points: int
    error: float
    dtype: str
    largest_batch: int = 1


@dataclass(frozen=True)
class Mismatch:
    """An input at which the gradient that autograd computes is not the value's derivative.

    ``derivative`` is infinite at a jump. ``agrees_between`` is a range of outputs around the
    middle on which the two are equal, if there is one.
    """

    label: float
    name: str
    output: str
    gradient: float
    derivative: float
    agrees_between: tuple[str, str] | None


def _compare(subject: Subject, what: str, rows: list[tuple[float, float, str]]) -> float:
    """The worst relative error among (original, formula, place), which must be small."""
    sizes = [abs(lifted) for _, lifted, _ in rows if math.isfinite(lifted)]
    floor = float(np.mean(sizes)) if sizes else 0.0
    worst = 0.0
    for original, lifted, place in rows:
        if math.isnan(original) and (math.isfinite(lifted) or what == "gradient"):
            raise LiftError(
                f"the {what} of {subject.name} is NaN at the ordinary input {place}. Look for "
                "zero times an undefined term, as in a branch of where that is not chosen, and "
                "check that --output names what the code takes."
            )
        if not bigfloat.close(original, lifted, _TOLERANCE, floor):
            raise LiftError(
                f"the formula read from {subject.name} does not match it: at {place} its {what} "
                f"is {original:.8g} and the formula's is {lifted:.8g}. A step was out of the "
                "framework's sight, or the code loses most of its digits there."
            )
        if math.isfinite(lifted) and original != lifted:
            worst = max(worst, abs(original - lifted) / (max(abs(lifted), abs(original)) + floor))
    return worst


def _with_label(point: Mapping[str, float], label: int) -> Iterable[tuple[str, float]]:
    return {**point, "y": point.get("y", label)}.items()


def against_original(
    subject: Subject, paths: Mapping[int, Path], points: Sequence[Mapping[str, float]], dtype: str
) -> Check:
    values, slopes = [], []
    for label, path in paths.items():
        for point in points:
            place = ", ".join(f"{name} = {x:.6g}" for name, x in _with_label(point, label))
            total, gradient = subject.run_one(point, label, dtype)
            values.append((total, bigfloat.value(path.value, point), place))
            if gradient is not None and path.gradient is not None and math.isfinite(total):
                for original, lifted in zip(gradient, path.gradient, strict=True):
                    slopes.append((float(original), bigfloat.value(lifted, point), place))
    error = max(_compare(subject, "value", values), _compare(subject, "gradient", slopes))
    return Check(len(values), error, dtype)


def is_proportional(actual: Sequence[float], expected: Sequence[float]) -> bool:
    """Whether one positive factor turns the expected numbers into the actual ones."""
    defined = np.isfinite(actual) & np.isfinite(expected)
    a, b = np.array(actual)[defined], np.array(expected)[defined]
    factor = float(a @ b / (b @ b)) if b.any() else 1.0
    return bool(factor > 0 and np.abs(a - factor * b).sum() <= 5 * _TOLERANCE * np.abs(a).sum())


def in_batches(batches: Batches, paths: Mapping[int, Path]) -> None:
    """In a batch, each example must count as its formula does, times one positive number."""
    subject = batches.subject

    def at(term: Term, row: Sequence[float]) -> float:
        point = {**dict(zip(subject.names, row, strict=True)), **batches.parameters}
        return bigfloat.value(term, point)

    for size in (subject.batch_size, 64):
        (outputs, labels), (moved, _) = batches.draw(size), batches.draw(size)
        actual: list[float] = []
        expected: list[float] = []
        for row in sorted({*range(min(size, 8)), size - 1}):
            path = paths[labels[row]]
            actual.extend(batches.effect(outputs, labels, row, moved[row])[0])
            if path.gradient is None:
                expected.append(at(path.value, moved[row]) - at(path.value, outputs[row]))
            else:
                expected.extend(at(slope, outputs[row]) for slope in path.gradient)
        if not is_proportional(actual, expected):
            raise LiftError(
                f"{subject.name} treats an example in a batch of {size} differently from one on "
                "its own: the loss depends on the size of the batch or on the place in it."
            )


def _slopes(path: Path, line: Line, t: float) -> tuple[float, float]:
    point = line.at(t)
    gradient = bigfloat.value((path.gradient or ())[line.index], point)
    return gradient, bigfloat.slope(path.value, point, line.name)


def _agrees(path: Path, line: Line, t: float) -> bool:
    gradient, derivative = _slopes(path, line, t)
    return math.isnan(derivative) or bigfloat.close(gradient, derivative, _SAME_SLOPE, 1e-140)


def _jumps(value: Term, line: Line) -> list[float]:
    def gap(t: float, width: float) -> float:
        left, right = (bigfloat.precise(value, line.at(t + s * width)) for s in (-1, 1))
        return abs(float(right - left))

    found = []
    for t in line.crossings([value]):
        width = 1e-10 * max(1.0, abs(t))
        # Across a jump, the gap does not shrink with the step. Nor does that across a symmetric
        # kink, whose place is rounded, so each side is measured on its own to set the scale.
        sides = [size for size in (gap(t - 0.5, 0.5), gap(t + 0.5, 0.5)) if not math.isnan(size)]
        if gap(t, width) > max(0.9 * gap(t, 100 * width), 1e-7 * max(sides, default=0.0)):
            found.append(t)
    return found


def mismatch(
    paths: Mapping[int, Path], along: Mapping[int, Sequence[Line]], off: Sequence[bigfloat.Point]
) -> Mismatch | None:
    """The plainest input at which the lifted gradient is not the lifted value's derivative.

    It is sought on the lines, and then at the points ``off`` them.
    """
    witnesses: list[tuple[int, float, int, float, tuple[float, float], Line]] = []
    low, high = -math.inf, math.inf
    for label, path in paths.items():
        if path.gradient is None:
            return None
        for line in along[label]:
            points = [t for t in line.cover([path.value, *path.gradient]) if abs(t) < 260]
            points += [
                t + s for t in line.crossings(path.gradient) if abs(t) > 260 for s in (-1, 1)
            ]
            wrong = [t for t in points if not _agrees(path, line, t)]
            edges = _jumps(path.value, line)
            for t in edges:
                witnesses.append((0, abs(t), label, t, (_slopes(path, line, t)[0], math.inf), line))
            for t in wrong:
                pair = _slopes(path, line, t)
                faint = bigfloat.close(*pair, 0.05) + bigfloat.close(*pair, 0.05, 1.0)
                witnesses.append((faint, abs(t), label, t, pair, line))
            for side in (-1, 1):
                if beyond := [t for t in wrong if t * side > 0]:
                    edges.append(_edge(path, line, min(beyond, key=abs)))
            low = max([low, *(t for t in edges if t <= 0)])
            high = min([high, *(t for t in edges if t >= 0)])
    if not witnesses:
        return next(off_the_lines(paths, along[0][0].names, off), None)
    _, _, label, t, (gradient, derivative), line = min(witnesses, key=lambda item: item[:3])
    between = (line.describe(low), line.describe(high)) if low < -2 and high > 2 else None
    return Mismatch(label, line.name, line.describe(t), gradient, derivative, between)


def off_the_lines(
    paths: Mapping[int, Path], names: Sequence[str], points: Sequence[bigfloat.Point]
) -> Iterator[Mismatch]:
    for (label, path), point in product(paths.items(), points):
        for name, entry in zip(names, path.gradient or (), strict=True):
            pair = bigfloat.value(entry, point), bigfloat.slope(path.value, point, name)
            if not (math.isnan(pair[1]) or bigfloat.close(*pair, _SAME_SLOPE, 1e-140)):
                yield Mismatch(label, name, f"{float(point[name]):.4g}", *pair, None)


def _edge(path: Path, line: Line, wrong: float) -> float:
    return bigfloat.boundary(0.0, wrong, lambda t: _agrees(path, line, t), 24)


def has_potential(path: Path, names: Sequence[str], points: Sequence[bigfloat.Point]) -> bool:
    """Whether the gradient in several outputs has a symmetric Jacobian, as a true one does."""
    gradient = path.gradient or ()
    return all(
        bigfloat.close(
            bigfloat.slope(gradient[i], point, names[j]),
            bigfloat.slope(gradient[j], point, names[i]),
            _SAME_SLOPE,
            1e-100,
        )
        for point in points
        for i in range(min(len(names), 4))
        for j in range(i)
    )
