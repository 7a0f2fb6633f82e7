"""Data sets and models of every kind, on which a batch's loss and its constants are evaluated."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from symloss.kernel.terms import Term
from symloss.lift.batches.sums import LOGSUMEXP, SIZE, Sums, count
from symloss.lift.frameworks.frontend import Floats
from symloss.numeric.arrays import _FLOAT, sigmoid
from symloss.numeric.evaluator import Evaluator

Point = dict[str, Any]  # an array, with an entry for each data set, or a number
_RANDOM = 200
FARTHEST = 600.0  # the largest reach at which floats hold a probability


def on_floats(terms: Sequence[Term], point: Point) -> list[Any]:
    evaluator = Evaluator(_FLOAT, point, {})
    with np.errstate(all="ignore"):
        return [evaluator.value(term) for term in terms]


def outputs_of(scores: Floats) -> Point:
    """The variables of a summand, from logits on the last axis. A binary loss has one."""
    if scores.shape[-1] == 1:
        return {"z": scores[..., 0], "q": sigmoid(scores[..., 0])}
    total = np.logaddexp.reduce(scores, axis=-1)
    point = {LOGSUMEXP.data: total}
    for k in range(scores.shape[-1]):
        point |= {f"z[{k}]": scores[..., k], f"q[{k}]": np.exp(scores[..., k] - total)}
    return point


def totals(sums: Sums, outputs: Point, weights: Floats, parameters: Mapping[str, Any]) -> Point:
    """The counts and sums, if ``weights[..., i, k]`` examples have the output i and label k."""
    counts = weights.sum(-2)
    point = {count(k).data: counts[..., k] for k in range(sums.labels)}
    summands = list(dict.fromkeys(summand for _, summand in sums.terms.values()))
    values = on_floats(summands, {**outputs, **parameters})
    summed = {
        summand: np.einsum("...i,...ik->...k", value, weights)
        for summand, value in zip(summands, values, strict=True)
    }
    point |= {name: summed[summand][..., k] for name, (k, summand) in sums.terms.items()}
    return point | {SIZE.data: counts.sum(-1), **parameters}


@dataclass(frozen=True)
class Datasets:
    """In data set d, the share ``joint[d, i, k]`` has the logits ``scores[d, i]`` and label k."""

    scores: Floats
    joint: Floats

    def point(self, sums: Sums, parameters: Mapping[str, float], size: float = 1.0) -> Point:
        """The counts and sums of ``size`` examples. For 1, they are shares and means."""
        return totals(sums, outputs_of(self.scores), size * self.joint, parameters)

    def values(self, term: Term, point: Point) -> Floats:
        return np.broadcast_to(on_floats([term], point)[0], len(self.joint))


def _favouring(classes: Any, margins: Any, labels: int, binary: bool) -> Floats:
    """Logits in which each of these classes is ahead by its margin."""
    classes, margins = np.asarray(classes), np.asarray(margins, dtype=float)
    if binary:
        return np.asarray(((2 * classes - 1) * margins)[..., None])
    return np.asarray((2 * np.eye(labels)[classes] - 1) * margins[..., None] / 2)


def _with_shares(scores: Floats, shares: Floats) -> Datasets:
    """Each label has one output."""
    shares = shares / shares.sum(-1, keepdims=True)
    return Datasets(scores, shares[..., None] * np.eye(shares.shape[-1]))


def ordinary(labels: int, binary: bool) -> Datasets:
    """From balanced labels to one in a thousand, and from bad models to nearly perfect ones."""
    generator = np.random.default_rng(6)
    shares = 10 ** -(generator.random((_RANDOM, 1)) * generator.uniform(0, 3, (_RANDOM, labels)))
    margins = generator.uniform(-3, 9, (_RANDOM, 1)) + generator.uniform(-1, 1, (_RANDOM, labels))
    scores = _favouring(np.tile(np.arange(labels), (_RANDOM, 1)), margins, labels, binary)
    return _with_shares(scores + generator.uniform(-1, 1, scores.shape), shares)


def extreme(labels: int, binary: bool, reach: float) -> Datasets:
    """Those at which a mean, or a ratio of means, is within about exp(-reach) of its bounds.

    One label has nearly all the examples, or all have as many. The outputs go out to ``reach``.
    """
    own = np.arange(labels)
    scores, shares = [], []
    for common, favoured, margin in product(range(labels), range(labels), (0, 1, 3, reach)):
        if labels > 4 and favoured not in (common, (common + 1) % labels):
            continue
        is_common = own == common
        for others, rare in product((own, (own + 1) % labels), (np.exp(-reach), 1.0)):
            margins = np.where(is_common, margin, reach)
            scores.append(
                _favouring(np.where(is_common, favoured, others), margins, labels, binary)
            )
            shares.append(np.where(is_common, 1.0, rare))
    return _with_shares(np.array(scores), np.array(shares))


def changes_sign(usual: Floats, far: Floats) -> bool:
    """Whether a quantity takes both signs in ordinary data sets, or clearly so in extreme ones.

    A guard such as max(score, 1e-7) changes sides too, but only by a hair.
    """
    side = np.sign(usual.flat[0])
    hair = 1e-3 * np.median(np.abs(usual))
    return bool((np.sign(usual) != side).any() or (side * far < -hair).any())


def decided(labels: int, binary: bool) -> Datasets:
    """Models that are sure: ``joint`` is then the table of decisions against labels."""
    generator = np.random.default_rng(7)
    joint = generator.dirichlet(np.ones(labels**2), 8).reshape(8, labels, labels)
    scores = _favouring(
        np.tile(np.arange(labels), (8, 1)), np.full((8, labels), 30), labels, binary
    )
    return Datasets(scores, joint)


def calibrated(labels: int, binary: bool) -> Datasets:
    """Models whose output is the true posterior."""
    generator = np.random.default_rng(8)
    posteriors = generator.dirichlet(np.full(labels, 2.0), (8, 3))
    scores = np.log(posteriors)
    if binary:
        scores = scores[..., 1:] - scores[..., :1]
    return Datasets(scores, posteriors * generator.dirichlet(np.full(3, 2.0), 8)[..., None])


class Evaluated:
    """Some data sets at each sample of the code's own parameters, ready to evaluate terms on."""

    def __init__(
        self, data: Datasets, sums: Sums, samples: Sequence[Mapping[str, float]], size: float = 1.0
    ) -> None:
        self.data = data
        self.points = [data.point(sums, parameters, size) for parameters in samples]

    def __call__(self, term: Term) -> Floats:
        """A row for each sample of the parameters, and a column for each data set."""
        return np.array([self.data.values(term, point) for point in self.points])
