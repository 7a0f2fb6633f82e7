"""Tests a lift far outside the ordinary outputs, where a clip that the trace missed would act.

Honest code also leaves its formula there, when floats run out. That is a hazard, which hazards.py
reports. The two are told apart at the place where the difference begins.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from symloss.lift.calling.subject import CodeFailed, Path, Subject
from symloss.lift.checking.sampling import Line, lines
from symloss.lift.errors import LiftError
from symloss.lift.tracing.undefined import outside_domain
from symloss.numeric import bigfloat

_LOGITS = (3, 4.5, 6, 8, 11, 15, 20, 27, 35, 50, 80, 130, 250, 450, 700)
_FAR = (1e3, 3e3, 1e4, 1e5, 1e6, 1e7, 1e9, 1e12)
_TOLERANCE = 1e-3
_NOISE = 2e-5
_SATURATED = 8.0  # the logit from which tanh, and later the sigmoid, round to 1 in float32
_EXACT = 25.0  # up to this logit, the formula is never undefined just for want of digits


@dataclass(frozen=True)
class _Comparison:
    """The original's number and the formula's, and their difference relative to the loss's size."""

    what: str
    original: float
    formula: float
    error: float


class _Walk:
    """Goes outward along one line, for one label."""

    def __init__(self, subject: Subject, label: int, path: Path, line: Line, dtype: str) -> None:
        self.subject, self.label, self.line, self.dtype = subject, label, line, dtype
        self.terms = [path.value]
        if path.gradient is not None:
            self.terms.append(path.gradient[line.index])
        middle = [bigfloat.values(self.terms, line.at(t)) for t in (-2.0137, 0.5137, 2.0137)]
        self.sizes = np.nan_to_num(np.abs(middle), posinf=0).max(axis=0).tolist()

    def _point(self, t: float, dtype: str) -> dict[str, float]:
        return self.subject.representable(self.line.at(t), dtype)

    def _is_undefined(self, t: float, point: bigfloat.Point) -> bool:
        """Whether a NaN from the formula is its own, and not for want of digits."""
        return abs(t) < _EXACT or bigfloat.is_true(outside_domain(self.terms[0]), point)

    def compare(self, t: float, dtype: str | None = None) -> list[_Comparison] | None:
        """None where floats have plainly run out, or the code raises."""
        dtype = dtype or self.dtype
        point = self._point(t, dtype)
        if self.line.is_probability and not all(0 < point[name] < 1 for name in self.line.names):
            return None
        try:
            value, gradient = self.subject.run_one(point, self.label, dtype)
        except CodeFailed:
            return None
        originals = [value] if gradient is None else [value, float(gradient[self.line.index])]
        formulas = bigfloat.values(self.terms, point)
        if math.isfinite(value) and math.isnan(formulas[0]) and self._is_undefined(t, point):
            return [_Comparison("value", value, math.nan, math.inf)]
        if not np.isfinite([originals, formulas]).all():
            return None
        found = []
        for what, a, b, size in zip(
            ("value", "gradient"), originals, formulas, self.sizes, strict=False
        ):
            error = 0.0 if a == b else (a - b) / (max(abs(a), abs(b)) + size)
            found.append(_Comparison(what, a, b, error))
        return found

    def error(self, t: float, dtype: str | None = None) -> float:
        """NaN if there is nothing to compare."""
        found = self.compare(t, dtype)
        return math.nan if found is None else max(abs(each.error) for each in found)

    def _is_rounding(self, inside: float, outside: float, narrow: bool) -> bool:
        """Whether floats explain a difference that begins between two points close together."""
        beyond = self.error(outside)
        if math.isnan(beyond):
            return True
        # Lost digits err to both sides on the way here. A missed step errs to one, or not at all.
        before = (self.compare(inside * (1 - 0.3 * (k / 24) ** 2)) or () for k in range(24))
        signs = {(c.what, c.error > 0) for row in before for c in row if abs(c.error) > _NOISE}
        if any((what, not sign) in signs for what, sign in signs):
            return True
        if beyond < 2 * _TOLERANCE:
            return False
        # A jump. An overflow would come sooner in float32, and a real jump at the same place.
        if narrow:
            return abs(inside) > _SATURATED
        if not self.subject.accepts(self.line.parameters, self.subject.batch_size, "float32"):
            return abs(inside) > 2 * _SATURATED
        return not self.error(0.99 * inside, "float32") <= _TOLERANCE

    def difference(self, side: int, narrow: bool) -> LiftError | None:
        """``narrow`` says that some of the code computes in float32, whatever it is given."""
        agreeing = None
        for size in (0.5, *_LOGITS, *_FAR):
            t = side * 1.0137 * size
            error = self.error(t)
            if error <= _TOLERANCE:
                agreeing = t
            elif agreeing is not None:
                inside = bigfloat.boundary(agreeing, t, lambda t: self.error(t) <= _TOLERANCE, 24)
                outside = inside + (t - agreeing) / 2**24
                if self._is_rounding(inside, outside, narrow):
                    return None
                return self._refusal(outside if math.isnan(error) else t, inside)
        return None

    def _refusal(self, t: float, start: float) -> LiftError:
        worst = max(self.compare(t) or (), key=lambda each: abs(each.error))
        name, describe = self.line.name, self.line.describe
        label = "" if name == "y" else f", y = {self.line.parameters.get('y', self.label):g}"
        return LiftError(
            f"the formula read from {self.subject.name} does not match it from about {name} = "
            f"{describe(start)} outward: at {name} = {describe(t)}{label} its "
            f"{worst.what} is {worst.original:.8g} and the formula's is {worst.formula:.8g}. "
            "A step was out of the framework's sight."
        )


def difference(
    subject: Subject,
    paths: Mapping[int, Path],
    parameters: Mapping[str, float],
    dtype: str,
    error: float,
) -> LiftError | None:
    """The refusal, if the original really leaves the formula in a tail.

    ``error`` is the relative error that the formula showed at ordinary outputs.
    """
    labels = list(paths)
    for label in dict.fromkeys([*labels[:2], labels[-1]]):
        for line in lines(subject.names, label, parameters):
            if (found := along(subject, label, paths[label], line, dtype, error)) is not None:
                return found
    return None


def along(
    subject: Subject, label: int, path: Path, line: Line, dtype: str, error: float
) -> LiftError | None:
    """The same, for the two tails of one line."""
    narrow = dtype != "float64" or error > 1e-10
    walk = _Walk(subject, label, path, line, dtype)
    return walk.difference(-1, narrow) or walk.difference(1, narrow)
