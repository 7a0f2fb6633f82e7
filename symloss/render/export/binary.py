"""The proved posterior map of a binary loss, as a small function that does not need symloss."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from symloss.formulas.derivatives import partial_slopes
from symloss.kernel.terms import Term
from symloss.kernel.text.parser import parse_formula
from symloss.lift.checking.sampling import Line
from symloss.lift.tracing import building as al
from symloss.numeric import bigfloat
from symloss.render.export.source import (
    DIALECTS,
    GOOD,
    MARGIN,
    Writer,
    accuracy,
    argument,
    compiled,
    intake,
    kept_inside,
    literal,
    module,
    quietly,
)
from symloss.results.binary import Analysis, terms_of

_REACHES = (1e30, 1e9, 1e4, 700.0, 87.0, 60.0, 40.0, 28.0, 20.0, 16.0, 12.0, 8.0, 5.0, 3.0)
_SATURATED = 1e-200
_VISIBLE = 1e-3  # a range of posteriors that is worth a warning
_KINDS = {
    "probability": "output q in [0, 1]",
    "log-probability": "log-probability log(q)",
    "logit": "raw score z",
}
_FLOAT32 = (2.0**-126, 1 - 2.0**-24)  # its normal numbers that are next to 0 and 1
_NAN = 'float("nan")'


class _Clip(NamedTuple):
    """Where outputs are clipped on one side, and whether q = 0 or 1 is then answered apart."""

    limit: float
    apart: bool = False


@dataclass(frozen=True)
class _Plan:
    """Evaluate ``term`` on the output within ``clips``, and clip that to ``posteriors``.

    Those are the map's values at the least and the greatest output, so a falling map's fall.

    ``argument`` is what the function takes. ``reached`` says, for each end, whether the map gets
    to its value short of the end of the output's range.
    Each of ``unproved`` is a test for outputs that are optimal where the map was not proved.
    """

    argument: str
    name: str
    term: Term
    clips: tuple[_Clip, _Clip]
    posteriors: tuple[float, float]
    reached: tuple[bool, bool]
    unproved: tuple[str, ...] = ()

    def bounds(self) -> list[str | None]:
        """The least and the greatest result, or None where that depends on its type."""
        found: list[str | None] = []
        for end, reached in sorted(zip(self.posteriors, self.reached, strict=True)):
            if 0 < end < 1:
                found.append(literal(min(max(end, _FLOAT32[0]), _FLOAT32[1])))
            elif reached:
                found.append(literal(MARGIN if end == 0 else 1 - MARGIN))
            else:
                found.append(None)
        return found

    def body(self, to: str) -> list[str]:
        x, writer = self.name, Writer(DIALECTS[to], self.term)
        given = "output" if self.unproved or any(clip.apart for clip in self.clips) else x
        lines = [intake(self.argument, given, to)]
        limits = [literal(clip.limit) for clip in self.clips]
        lines.append(f"{x} = {writer.call('clip', given, *limits)}")
        steps = quietly([*writer.statements, f"p = {writer.result}"], to)
        for clip, test, end in zip(self.clips, ("<= 0", ">= 1"), self.posteriors, strict=True):
            if clip.apart:
                steps.append(f"p = {writer.call('where', f'output {test}', literal(end), 'p')}")
        for test in self.unproved:
            steps.append(f"p = {writer.call('where', f'output {test}', _NAN, 'p')}")
        low, high = self.bounds()
        return [*lines, *steps, *kept_inside(low, high, to), "return p"]


def binary_source(analysis: Analysis, centre: float, to: str) -> str:
    """Python source for ``to_probability``. ``centre`` is an output that the map holds for."""
    loss, record, terms = analysis.loss, analysis.to_dict(), terms_of(analysis)
    name, posterior = loss.output, terms["posterior"]
    low, high = (bigfloat.value(terms[end], {}) for end in ("low", "high"))
    line = Line([name], 0, {})
    start = centre if name == "z" else math.log(centre / (1 - centre))
    falls = bigfloat.slope(posterior, line.at(start), name) < 0  # as with swapped labels
    limits = (high, low) if falls else (low, high)
    first, last = _outermost(analysis, posterior, line, start, (low, high))
    ends = _end(posterior, line, first, -1, limits[0]), _end(posterior, line, last, 1, limits[1])
    forms = [al.replace(posterior, {}), *_from_slopes(analysis)]
    plan, error = _most_accurate(argument(loss), posterior, forms, line, ends, limits)
    beyond = analysis.posterior_function()(
        [_output(line, t + s) for t, s in zip(ends, (-1, 1), strict=True)]
    )
    lost = [math.isfinite(t) and math.isnan(p) for t, p in zip(ends, beyond, strict=True)]
    tests = (f"{s} {_output(line, t):.12g}" for s, t in zip(("<=", ">="), ends, strict=True))
    plan = replace(plan, unproved=tuple(compress(tests, lost)))
    kind = _KINDS[loss.problem.output]
    summary = f"Turn the model's {kind} into the posterior P(y = {loss.problem.labels[0]} | x)."
    sentences = _sentences(record, line, ends, lost[::-1] if falls else lost)
    if line.is_probability and ends[1] > 17:
        last = bigfloat.value(posterior, {name: 1 - 2.0**-24})
        if abs(last - limits[1]) > _VISIBLE:
            sentences.append(f"In float32, though, q rounds to 1 for a posterior past {last:.3g}.")
    results = f"Results are strictly inside (0, 1), in float32 or wider. {accuracy(error)}"
    return module(to, loss, plan.argument, [summary, " ".join(sentences), results], plan.body(to))


def _outermost(
    analysis: Analysis, posterior: Term, line: Line, start: float, span: tuple[float, float]
) -> tuple[float, float]:
    """The least and the greatest logit that is seen to be optimal for a posterior in the span.

    The optimum of a loss that is not convex can jump over outputs at which the map's formula
    leaves the span, so the first place where it does so need not be the map's end.
    """
    low, high = span
    posteriors = low + (high - low) / (1 + np.exp(-np.linspace(-12, 12, 49)))
    found = [start]
    for p, best in zip(posteriors, analysis.optimum_function()(posteriors).tolist(), strict=True):
        if not (0 < best < 1 if line.is_probability else abs(best) < 100):
            continue
        logit = math.log(best / (1 - best)) if line.is_probability else best
        if abs(bigfloat.value(posterior, line.at(logit)) - p) < min(p - low, high - p) / 2:
            found.append(logit)
    return min(found), max(found)


def _from_slopes(analysis: Analysis) -> Iterator[Term]:
    """The same map as b/(a + b), whose parts do not cancel where the expanded formula's may."""
    one, zero = (al.replace(slope, {}) for slope in partial_slopes(analysis.loss.reading))
    yield al.div(zero, al.sub(zero, one))


def _end(posterior: Term, line: Line, start: float, side: int, limit: float) -> float:
    """The logit at which the map reaches the end of its range, which may be infinite."""

    below = bigfloat.precise(posterior, line.at(start)) < limit

    def inside(t: float) -> bool:
        value = bigfloat.precise(posterior, line.at(t))
        return bool(value < limit if below else value > limit)

    previous = start
    for t in sorted(
        (t for t in line.grid() if side * (t - start) > 0 and abs(t) < 100), key=lambda t: side * t
    ):
        if 0 < abs(bigfloat.precise(posterior, line.at(t)) - limit) < _SATURATED:
            break  # it only tends to the limit, and further out would round to it
        if not inside(t):
            return round(bigfloat.boundary(previous, t, inside, 60), 14) + 0.0
        previous = t
    return side * math.inf


def _output(line: Line, t: float) -> float:
    if line.is_probability and math.isinf(t):
        return float(t > 0)
    return float(line.at(t)[line.name])


def _test_points(line: Line) -> Any:
    tails = [
        side * t for side in (-1, 1) for t in (*np.geomspace(20, 1e38, 120), *range(20, 105, 3))
    ]
    logits = [*np.linspace(-20, 20, 401), *tails]
    if line.is_probability:
        logits = [-math.inf, *(t for t in logits if -87 < t < 17), math.inf]
    return np.unique(np.array([_output(line, t) for t in logits], dtype=np.float32))


def _most_accurate(
    given: str,
    posterior: Term,
    forms: list[Term],
    line: Line,
    ends: tuple[float, float],
    posteriors: tuple[float, float],
) -> tuple[_Plan, float]:
    """The form and the clipping with the least error in float32, and that error."""
    points, bounds = _test_points(line), [_output(line, end) for end in ends]
    inputs = points
    if given == "log_q":
        with np.errstate(divide="ignore"):
            inputs = np.log(points)
        points = np.exp(inputs.astype(float))
    reached = math.isfinite(ends[0]), math.isfinite(ends[1])

    def exact(x: float) -> float:
        if not bounds[0] < x < bounds[1]:
            return posteriors[1] if x >= bounds[1] else posteriors[0]
        return bigfloat.value(posterior, {line.name: x})

    truth = np.clip([exact(float(x)) for x in points], min(posteriors), max(posteriors))
    towards = (truth - np.mean(posteriors)) * (posteriors[1] - posteriors[0])
    known = np.isfinite(truth)  # far out, even 1600 bits cancel to 0/0
    best: tuple[_Plan, float] | None = None
    for form in forms:
        plainest = next(_clips(line, ends[0], -1)), next(_clips(line, ends[1], 1))
        plan = _Plan(given, line.name, form, plainest, posteriors, reached)
        worst = 0.0
        for index, side in enumerate((-1, 1)):
            half = np.where(known, side * towards >= 0, side * points > 0)
            trials = []
            for clip in _clips(line, ends[index], side):
                trial = replace(
                    plan, clips=(plan.clips[0], clip) if index else (clip, plan.clips[1])
                )
                got = compiled(given, trial.body("numpy"))(inputs)
                errors = np.abs(got - np.where(known, truth, posteriors[index]))[half]
                trials.append((float(np.nan_to_num(errors, nan=1).max(initial=0)), trial))
            least = min(error for error, _ in trials)
            error, plan = next(t for t in trials if t[0] <= max(2 * least, GOOD))
            worst = max(worst, error)
        if best is None or (best[1] > GOOD and worst < best[1] / 2):
            best = plan, worst
    assert best is not None
    return best


def _clips(line: Line, end: float, side: int) -> Iterator[_Clip]:
    """Ways to clip one side, the plainest first."""
    edge = float(f"{_output(line, end):.12g}")
    if math.isfinite(edge):
        yield _Clip(edge)
    if math.isfinite(end):
        yield from (_Clip(edge - side * 2.0**-bits * max(abs(edge), 0.1)) for bits in (22, 18))
    for reach in (reach for reach in _REACHES if reach < side * end):
        if not line.is_probability:
            yield _Clip(side * reach)
        elif reach < 88:
            gap = float(f"{math.exp(-reach):.0e}")
            yield _Clip(gap if side < 0 else 1 - max(gap, 2.0**-24), apart=True)


def _short(posterior: str) -> str:
    """A fraction of many digits that is close to 0 or 1, as 3e-21 or 1 - 1e-07 if that is exact."""
    term = parse_formula(posterior)
    if term.op != "num" or len(posterior) < 10:
        return posterior
    for prefix, gap in (("", term), ("1 - ", 1 - term)):
        if gap.data * 1000 < 1 and parse_formula(text := f"{float(gap.data):.4g}") is gap:
            return prefix + text
    return posterior


def _sentences(
    record: dict[str, Any], line: Line, ends: tuple[float, float], lost: list[bool]
) -> list[str]:
    name, (low, high) = line.name, map(_short, record["posterior_range"])
    text = [
        "symloss proved that this map undoes the loss's optimum for "
        f"{low} < p < {high}. It assumes that training reached that optimum."
    ]
    if (low, high) == ("0", "1"):
        text.append("Every posterior can be recovered.")
    for end, whole, word, nan in zip((low, high), "01", ("below", "above"), lost, strict=True):
        if nan:
            text.append(f"No map was proved for a posterior {word} {end}: its output gives NaN.")
        elif end != whole:
            text.append(f"A posterior {word} {end} cannot be recovered, and is returned as {end}.")
    if any(map(math.isfinite, ends)):
        first, last = (f"{_output(line, t):.6g}".replace("inf", "oo") for t in ends)
        text.append(f"The map holds for {name} between {first} and {last}.")
    return text
