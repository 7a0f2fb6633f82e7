"""What a binary loss's values suggest about the labels that it is meant for.

Nothing here is a proof. It only decides whether the user has to be asked.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

from symloss.losses.labels import REAL_LABEL, Rival

# The loss at an output and a label. It is NaN where the loss is undefined or the code fails.
Value = Callable[[float, float], float]

# Outputs in pairs that mirror each other about the decision's threshold.
_MIRRORED = {
    "logit": [(z, -z) for z in (0.40625, 1.3125, 2.71875)],
    "probability": [(q, 1 - q) for q in (0.59375, 0.78125, 0.9375)],
}
_SIZES = (0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.7, 1, 1.4, 2, 3, 4.5, 7, 11, 17, 26, 40, 100, 1e3, 1e5)
_REAL_LABELS = ((2, 5, 20), (300, 50_000, 900_000))  # whole numbers, since they may be counts
_ROUNDING = 1e-6


def _mirrored(kind: str) -> list[tuple[float, float]]:
    return _MIRRORED["logit" if kind == "logit" else "probability"]


def _all_equal(numbers: Sequence[float], scale: float) -> bool:
    if not all(map(math.isfinite, numbers)):
        return False
    return max(numbers) - min(numbers) <= _ROUNDING * scale


def _values(value: Value, label: float, kind: str) -> list[float]:
    return [value(output, label) for pair in _mirrored(kind) for output in pair]


def _spread(value: Value, kind: str) -> float:
    """How much the loss changes with the output, against which rounding is judged."""
    spreads = [max(row) - min(row) for row in (_values(value, y, kind) for y in (1, 0))]
    return max((x for x in spreads if math.isfinite(x)), default=0.0)


def _is_same(value: Value, first: Sequence[float], second: Sequence[float], kind: str) -> bool:
    """Whether two rows of values differ by a constant."""
    return _all_equal([a - b for a, b in zip(first, second, strict=True)], _spread(value, kind))


def is_constant(value: Value, label: float, kind: str) -> bool:
    """Whether the output has no effect on this label's loss, even far from the threshold."""
    far = (-1e3, -30.0, 30.0, 1e3) if kind == "logit" else (2**-20, 1 - 2**-20)
    values = [*_values(value, label, kind), *(value(output, label) for output in far)]
    return _all_equal(values, abs(values[0]))


def treats_alike(value: Value, first: float, second: float, kind: str) -> bool:
    """Whether two labels give the same loss, up to a constant."""
    return _is_same(value, _values(value, first, kind), _values(value, second, kind), kind)


def is_mirror_image(value: Value, first: float, second: float, kind: str) -> bool:
    """Whether one label's loss is the other's, reflected in the decision's threshold."""
    reflected = [value(output, second) for pair in _mirrored(kind) for output in pair[::-1]]
    return _is_same(value, _values(value, first, kind), reflected, kind)


def _pulls_down(value: Value, label: float, kind: str) -> bool:
    """Whether the label prefers outputs below the threshold, and its loss has a floor there."""
    if not all(value(low, label) < value(high, label) for high, low in _mirrored(kind)[:2]):
        return False
    tail = (-1e2, -1e3, -1e4) if kind == "logit" else (2**-8, 2**-14, 2**-20)
    near, far, farther = (value(output, label) for output in tail)
    if -math.inf in (near, far, farther):
        return False
    # A loss without a floor goes on falling at least as fast as it did.
    return not (far < near and far - farther > 0.9 * (near - far))


def wants_signed_labels(value: Value, kind: str = "logit") -> bool:
    """Whether the negative class seems to be the label -1, and 0 to belong to neither class.

    >>> wants_signed_labels(lambda z, y: max(0, 1 - y * z))
    True
    >>> wants_signed_labels(lambda z, y: max(0, 1 - (2 * y - 1) * z))
    False
    """
    if is_mirror_image(value, 1, 0, kind) or treats_alike(value, 0, -1, kind):
        return False
    if not _pulls_down(value, -1, kind):
        return False
    if is_mirror_image(value, 0, 0, kind):
        return True
    if kind != "logit":
        return False
    # Class weights spoil that symmetry. The label 0 may still lie halfway between the two classes,
    # with a best score of its own, while the label -1 drives the score down for ever.
    ones, zeros, signed = (_values(value, label, kind) for label in (1, 0, -1))
    halfway = [(a + b) / 2 for a, b in zip(ones, signed, strict=True)]
    if not _is_same(value, zeros, halfway, kind):
        return False
    return best_output(value, 0) is not None and best_output(value, -1) is None


def best_output(value: Value, label: float, *, positive: bool = False) -> float | None:
    """Where this label's loss is least on a coarse grid, if it rises again on both sides."""
    grid = sorted({0.0, label, math.log(abs(label) or 1), *_SIZES, *(-size for size in _SIZES)})
    if positive:
        grid = [output for output in grid if output > 0]
    seen = [(output, loss) for output in grid if math.isfinite(loss := value(output, label))]
    if not seen:
        return None
    least = min(loss for _, loss in seen)
    slack = _ROUNDING * (abs(least) + _ROUNDING)
    ties = [output for output, loss in seen if loss <= least + slack]
    if label in ties and len(ties) < len(seen) / 4:
        ties = [label]  # a periodic loss, of an angle, has other minima
    if ties[0] == seen[0][0] or ties[-1] == seen[-1][0]:
        return None
    return ties[len(ties) // 2]


def follows_the_label(value: Value, *, positive: bool = False) -> bool:
    """Whether real labels each have a best output, which moves one way as the label grows.

    It rises for a mean, and falls for a rate or a hazard. It falls too for a loss of the margin
    y*z, which is no regression loss.
    """
    for labels in _REAL_LABELS:
        best = []
        for label in labels:
            if (output := best_output(value, label, positive=positive)) is None:
                break
            best.append(output)
        if len(best) < len(labels) or best[0] == best[-1]:
            continue
        if best == sorted(best):
            return True
        if best == sorted(best, reverse=True) and not wants_signed_labels(value):
            return True
    return False


def prefers_one_side(value: Value, kind: str) -> bool:
    """Whether both labels prefer the same side of the threshold, so that they are no classes."""
    gaps = [value(high, y) - value(low, y) for high, low in _mirrored(kind) for y in (1, 0)]
    return all(gap > 0 for gap in gaps) or all(gap < 0 for gap in gaps)


def _needs_positive_output(value: Value) -> bool:
    """Whether the loss is undefined at some output up to 0, or is clamped there."""
    values = [value(output, 1) for output in (-2.0, -5.0, -40.0, -1.0, 0.0)]
    return not all(map(math.isfinite, values)) or _all_equal(values[:3], abs(values[0]))


def looks_like_regression(value: Value, kind: str = "logit") -> bool:
    """Whether real labels are a natural reading of the loss.

    A user who calls the output a probability is believed, unless the loss takes only positive
    outputs. Calling it a score would then have been an error, so the word shows nothing.

    >>> looks_like_regression(lambda z, y: abs(z - y))
    True
    >>> looks_like_regression(lambda q, y: abs(q - y), "probability")
    False
    """
    if kind == "log-probability" or is_mirror_image(value, 1, 0, kind):
        return False
    if kind == "probability":
        is_mean = _needs_positive_output(value) and math.isfinite(value(2.0, 1))
        return is_mean and follows_the_label(value, positive=True)
    return not _pull_apart(value) and follows_the_label(value)


def _pull_apart(value: Value) -> bool:
    """Whether the label 1 never stops pulling a score up, nor the label 0 down, as classes do."""
    scores = (-12.0, -5.0, -2.0, -0.5, 0.5, 2.0, 5.0, 12.0)
    ones, zeros = ([value(z, label) for z in scores] for label in (1, 0))
    slack = _ROUNDING * _spread(value, "logit")
    falls = all(after <= before + slack for before, after in pairwise(ones))
    return falls and all(after >= before - slack for before, after in pairwise(zeros))


def weighs_by_the_label(value: Value, kind: str) -> bool:
    """Whether a label above 1 is a positive example with a weight, as a time or a grade may be.

    >>> weighs_by_the_label(lambda z, t: t * math.exp(-z) if t > 0 else math.exp(z), "logit")
    True
    """
    rows = [_values(value, label, kind) for label in (0, 1, 4)]
    zero, one, four = ([x - row[0] for x in row[1:]] for row in rows)
    if not all(map(math.isfinite, [*zero, *one, *four])) or one[0] == 0:
        return False
    weight, scale = four[0] / one[0], 100 * max(map(abs, four))
    # A loss that is linear in y can be a multiple of label 1's loss by accident.
    linear = [d - (4 * b - 3 * a) for a, b, d in zip(zero, one, four, strict=True)]
    if weight <= 0 or abs(weight - 1) < 1e-3 or _all_equal([0, *linear], scale):
        return False
    return _all_equal([0, *(d - weight * b for b, d in zip(one, four, strict=True))], scale)


def rival_reading(value: Value, kind: str) -> Rival | None:
    """A natural reading of the labels other than 1 and 0, if the loss has one."""
    if looks_like_regression(value, kind):
        return "regression"
    if wants_signed_labels(value, kind):
        return "signed labels"
    if is_constant(value, 0, kind) or is_constant(value, 1, kind):
        return "idle label"
    return "idle label" if treats_alike(value, 1, 0, kind) else None


def label_ranges(value: Value) -> list[tuple[str, ...]]:
    """The ranges that a regression loss's labels may naturally have, the widest first."""
    if best_output(value, -3) is not None:
        return [()]
    return [(f"{REAL_LABEL}>=0",), (f"{REAL_LABEL}>0",)]
