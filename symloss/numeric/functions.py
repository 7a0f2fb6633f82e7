"""The optimum and the posterior map of a loss as NumPy functions. They are not proofs."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from symloss.formulas.derivatives import partial_slopes, without_zeros
from symloss.formulas.printing import show
from symloss.kernel.caching import cached_property
from symloss.kernel.classes.reading import ClassLosses
from symloss.kernel.errors import InputError
from symloss.kernel.regression.reading import RegressionLoss
from symloss.kernel.terms import TRUE, Term, substitute
from symloss.kernel.text.parser import parse_formula
from symloss.kernel.text.reading import PartialLosses
from symloss.numeric.arrays import BELOW_ONE, CHUNK, TINY, Array, Curve, sigmoid
from symloss.numeric.evaluation import evaluate

Function = Callable[[ArrayLike], Any]

_CORE = 14.0  # the logit within which floats can compare risks
_FAR = np.geomspace(_CORE, 700, 40)[1:]
_REMOTE = np.array([1e4, 1e8, 1e16, 1e32, 1e64, 1e128, 1e256])  # scores past any sigmoid's reach


def setting_of(
    losses: PartialLosses | ClassLosses | RegressionLoss, values: Mapping[str, str]
) -> dict[str, Term]:
    """A value for each free parameter, once they are seen to be in range."""
    if unknown := values.keys() - set(losses.parameters):
        free = ", ".join(losses.parameters) or "none"
        raise InputError(f"{min(unknown)} is not a free parameter of the loss, which has: {free}")
    if missing := [name for name in losses.parameters if name not in values]:
        raise InputError(f"give a value for {', '.join(missing)}")
    setting = {name: parse_formula(value) for name, value in values.items()}
    shown = ", ".join(f"{name} = {value}" for name, value in values.items())
    try:
        point = {name: evaluate(value) for name, value in setting.items()}
        inside = evaluate(losses.domain, point)
    except (ArithmeticError, KeyError):
        raise InputError(f"a parameter's value must be a number, unlike {shown}") from None
    if not inside:
        raise InputError(f"{shown} is outside the loss's range, {show(losses.domain)}")
    return setting


def _vectorised(function: Callable[[Array], Array], name: str, *, on_unit: bool) -> Function:
    def mapped(values: ArrayLike) -> Any:
        given = np.asarray(values)
        flat, result = given.reshape(-1), np.empty(given.size)
        for start in range(0, given.size, CHUNK):
            x = flat[start : start + CHUNK].astype(float)
            if on_unit and (wrong := (x < 0) | (x > 1)).any():
                raise InputError(f"{name} must be between 0 and 1, not {x[wrong][0]}")
            result[start : start + CHUNK] = np.where(np.isnan(x), np.nan, function(x))
        return result.reshape(given.shape)[()]

    return mapped


class Functions:
    """One loss at one setting of its parameters. ``terms`` are its proved formulas."""

    def __init__(
        self, losses: PartialLosses, terms: Mapping[str, Term], values: Mapping[str, str]
    ) -> None:
        self.losses, self.terms, self.setting = losses, terms, setting_of(losses, values)
        self.on_unit = losses.output == "q"
        self.ends = (0.0, 1.0) if self.on_unit else (-np.inf, np.inf)

    def _curve(self, term: Term, *, on_unit: bool | None = None) -> Curve:
        term = without_zeros(substitute(term, self.setting))
        return Curve(term, on_unit=self.on_unit if on_unit is None else on_unit)

    @cached_property
    def optimum(self) -> Function:
        """The proved formula if it is for every p, and otherwise a numerical global minimiser."""
        formula = self.terms.get("optimum") if self.losses.posteriors is TRUE else None
        find = self._minimiser if formula is None else self._curve(formula, on_unit=True)
        return _vectorised(lambda p: np.clip(find(p), *self.ends), "p", on_unit=True)

    @cached_property
    def posterior(self) -> Function:
        """The proved map. Beyond it: constant where no output is optimal, and otherwise NaN."""
        curve = self._curve(self.terms["posterior"])
        low, high = self.span
        inner = self.optimum(
            [max(low * (1 + 1e-15), TINY), high * (1 - 1e-15) if high < 1 else BELOW_ONE]
        )
        whole = np.array([low == 0, high == 1])
        stays = whole | np.isclose(self.optimum([TINY, BELOW_ONE]), inner, 1e-6, 1e-9)
        beyond = np.where(stays, (low, high), np.nan)
        (first, before), (last, after) = sorted(zip(inner.tolist(), beyond.tolist(), strict=True))

        def recovered(x: Array) -> Array:
            p = np.clip(curve(np.clip(x, first, last)), low, high)
            p[x < first], p[x > last] = before, after
            return p

        return _vectorised(recovered, self.losses.output, on_unit=self.on_unit)

    @property
    def span(self) -> tuple[float, float]:
        """The posteriors that the map recovers."""
        low, high = (
            float(evaluate(substitute(self.terms[x], self.setting))) for x in ("low", "high")
        )
        return low, high

    def risk(self, p: float, x: Array) -> Array:
        """For a loss that is known by its slopes, it is measured from the middle of the range."""
        if self.losses.slopes:
            grid, _, _, (one, zero) = self._table
            return np.asarray(np.interp(x, grid, p * one + (1 - p) * zero))
        return p * self._partials[0](x) + (1 - p) * self._partials[1](x)

    @cached_property
    def _partials(self) -> list[Curve]:
        return [self._curve(term) for term in (self.losses.one, self.losses.zero)]

    @cached_property
    def _slopes(self) -> list[Curve]:
        return [self._curve(term) for term in partial_slopes(self.losses)]

    @cached_property
    @np.errstate(all="ignore")
    def _table(self) -> tuple[Array, Array, Array, list[Array]]:
        """A grid of outputs, its core, and each label's slope and loss on it."""
        far = _FAR if self.on_unit else np.r_[_FAR, _REMOTE]
        logits = np.concatenate([-far[::-1], np.linspace(-_CORE, _CORE, 1401), far])
        grid = np.unique(np.minimum(sigmoid(logits), BELOW_ONE)) if self.on_unit else logits
        slopes = np.array([slope(grid) for slope in self._slopes])
        edge = float(sigmoid(np.array(_CORE))) if self.on_unit else _CORE
        core = np.abs(2 * grid - 1) <= 2 * edge - 1 if self.on_unit else np.abs(grid) <= edge
        kept = core | ((slopes != 0).any(axis=0) & ~np.isnan(slopes).any(axis=0))
        grid, core, slopes = grid[kept], core[kept], slopes[:, kept]
        if not self.losses.slopes:
            return grid, core, slopes, [partial(grid) for partial in self._partials]
        middle, values = int(np.searchsorted(grid, 0.5 if self.on_unit else 0)), []
        for slope in self._slopes:
            steps = slope((grid[1:] + grid[:-1]) / 2) * np.diff(grid)
            values.append(
                np.r_[-np.cumsum(steps[:middle][::-1])[::-1], 0, np.cumsum(steps[middle:])]
            )
        return grid, core, slopes, values

    @cached_property
    def _envelope(self) -> tuple[Array, Any]:
        """The posteriors at which the best point of the core changes, and those points."""
        _, core, _, (one, zero) = self._table
        lines = np.flatnonzero(core * np.isfinite(one) * np.isfinite(zero))
        starts, best = list[float](), list[int]()
        for k in sorted(
            lines.tolist(), key=lambda k: (zero[k] - one[k], zero[k], abs(2 * k - len(core)))
        ):
            start = -np.inf
            while best:
                gap = (one[best[-1]] - zero[best[-1]]) - (one[k] - zero[k])
                start = (zero[k] - zero[best[-1]]) / gap if gap > 0 else np.inf
                if start > starts[-1]:
                    break
                del starts[-1], best[-1]
                start = -np.inf
            if start < np.inf:
                starts.append(start)
                best.append(k)
        return np.array(starts[1:]), np.array(best)

    @np.errstate(all="ignore")
    def _minimiser(self, p: Array) -> Array:
        """From the best point of the grid, follow the slope down, and bisect where it turns."""
        grid, core, slopes, (one, zero) = self._table
        inner = np.clip(np.nan_to_num(p), TINY, BELOW_ONE)
        start = self._envelope[1][np.searchsorted(self._envelope[0], inner)]

        def slope(at_one: Array, at_zero: Array) -> Array:
            return p * np.nan_to_num(at_one) + (1 - p) * np.nan_to_num(at_zero)

        way = -np.sign(slope(*slopes[:, start])).astype(int)
        here, moving = start.copy(), way != 0
        while moving.any():
            ahead = np.clip(here + way, 0, len(grid) - 1)
            rise = way * slope(*slopes[:, ahead])  # in a tail, zero is an underflow
            moving &= (ahead != here) & ~((rise > 0) | ((rise == 0) & core[ahead]))
            here += way * moving
        ahead = np.clip(here + way, 0, len(grid) - 1)
        falling, rising = grid[here], grid[ahead]
        for _ in range(62):
            ratio = falling / rising
            wide = (ratio > 0) & (ratio < np.inf) & ((ratio > 4) | (ratio < 1 / 4))
            mean = np.sign(rising) * np.sqrt(np.abs(falling)) * np.sqrt(np.abs(rising))
            middle = np.where(wide, mean, (falling + rising) / 2)
            falls = way * slope(*(curve(middle) for curve in self._slopes)) < 0
            falling, rising = np.where(falls, middle, falling), np.where(falls, rising, middle)
        if not self.losses.slopes:  # the slope does not see a jump
            before = p * one[start] + (1 - p) * zero[start]
            after = p * self._partials[0](rising) + (1 - p) * self._partials[1](rising)
            rising = np.where(after > before + 1e-9 * (1 + np.abs(before)), grid[start], rising)
        at_end = (ahead == here) & (way != 0) & (rising == grid[here])
        return np.where(at_end, np.where(way < 0, *self.ends), rising)
