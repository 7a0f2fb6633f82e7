"""The table of properties: all that is known of each outside the kernel and the search.

The kernel defines what a property means, and the search proves or refutes it. Every report, table,
derivation, assertion and cross-check reads the rest from here.

A wording has its formulas between dollars, with spaces around their relations. In them ``x`` is the
output, ``best`` a minimiser, and ``centre`` the output at which the decision flips: 1/2 or 0.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from symloss.kernel.classes.reading import ClassLosses
from symloss.kernel.classes.statement import CLASS_PROPERTIES, properties_for
from symloss.losses.loss import Loss
from symloss.numeric.evaluation import mp
from symloss.numeric.observations import NEAR, Failure, exceeds, minimisers
from symloss.numeric.risk import Landscape


@dataclass(frozen=True, kw_only=True)
class Property:
    """One question about a loss, and the words for its answers."""

    name: str
    output: str | None = None  # "q" or "z", if it applies to only one of them
    binary_only: bool = False
    question: str  # in a report
    heading: str  # of a table's column
    legend: str | None = None  # what a table says of a heading that is not plain
    title: str | None  # of its step in a derivation; None if another step tells of it
    has: str  # a clause which says that the loss has it
    lacks: str
    statement: str  # what it says
    up_to_a_constant: bool = False  # is all that it says of a loss that is known by its slopes
    # Where samples of a binary loss seem to fail it. That is evidence, and never a verdict.
    observe: Callable[[Landscape], Iterator[Failure]]

    def applies_to(self, output: str) -> bool:
        return self.output in (None, output)


def _away_from_p(landscape: Landscape) -> Iterator[Failure]:
    for p, q in minimisers(landscape):
        if abs(q - p) > NEAR:
            yield {"p": p, "q": q}


def _away_from_the_logit(landscape: Landscape) -> Iterator[Failure]:
    for p, z in minimisers(landscape):
        if abs(mp.sigmoid(z) - p) > NEAR:
            yield {"p": p, "z": z}


def _not_rising(landscape: Landscape) -> Iterator[Failure]:
    for (p1, low), (p2, high) in pairwise(minimisers(landscape)):
        if not low < high - NEAR**4:
            yield {"p1": p1, "p2": p2}


def _on_the_wrong_side(landscape: Landscape) -> Iterator[Failure]:
    centre = mp.mpf(0.5 if landscape.output == "q" else 0)
    for p, x in minimisers(landscape):
        if (x - centre) * (2 * p - 1) <= 0:
            yield {"p": p, landscape.output: x}


def _above_a_chord(landscape: Landscape) -> Iterator[Failure]:
    xs = landscape.grid
    for y in (0, 1):
        fs = [values[y] for values in landscape.values]
        for a, b, c, fa, fb, fc in zip(xs, xs[1:], xs[2:], fs, fs[1:], fs[2:], strict=False):
            bound = fc if landscape.slopes else (fa * (c - b) + fc * (b - a)) / (c - a)
            if exceeds(fb, bound):
                yield {"y": mp.mpf(y), "left": a, "middle": b, "right": c}


def _unlike_the_mirror_image(landscape: Landscape) -> Iterator[Failure]:
    mirrored = zip(landscape.grid, landscape.values, reversed(landscape.values), strict=True)
    for x, (_, one), (zero, _) in mirrored:
        other = -zero if landscape.slopes else zero
        if exceeds(one, other) or exceeds(other, one):
            yield {landscape.output: x}


def _at_an_end(landscape: Landscape) -> Iterator[Failure]:
    for p, x in minimisers(landscape):
        if x in landscape.ends:
            yield {"p": p}


def _uneven_sum(landscape: Landscape) -> Iterator[Failure]:
    output, middle = landscape.output, len(landscape.grid) // 2
    zero, one = landscape.values[middle]
    total = 0 if landscape.slopes else zero + one
    for x, (zero, one) in zip(landscape.grid, landscape.values, strict=True):
        if exceeds(one, total - zero) or exceeds(total - zero, one):
            yield {output: x, f"{output}_other": landscape.grid[middle]}


_TABLE = (
    Property(
        name="proper",
        output="q",
        question="Is the output a probability?",
        heading="Proper",
        title="Properness",
        has="the loss is proper",
        lacks="the loss is not proper",
        statement="$x = p$ is a minimiser",
        observe=_away_from_p,
    ),
    Property(
        name="strictly_proper",
        output="q",
        question="Is that the only optimum?",
        heading="Strict",
        legend="strictly proper",
        title="Strict properness",
        has="the loss is strictly proper",
        lacks="the loss is not strictly proper",
        statement="$x = p$ is the only minimiser",
        observe=_away_from_p,
    ),
    Property(
        name="sigmoid_is_posterior",
        output="z",
        question="Is sigmoid(z) a probability?",
        heading="Logit",
        legend="the optimum is the posterior's logit",
        title="The sigmoid of the optimum",
        has="$sigmoid(best)$ is the posterior",
        lacks="$sigmoid(best)$ is not always the posterior",
        statement="$x = logit(p)$ is the only minimiser",
        observe=_away_from_the_logit,
    ),
    Property(
        name="rank_preserving",
        binary_only=True,
        question="Does it rank like one?",
        heading="Ranks",
        legend="the optimum rises strictly with the posterior",
        title="Ranking",
        has="the loss is rank preserving",
        lacks="the loss is not rank preserving",
        statement="the minimiser is unique, and increases strictly with $p$",
        observe=_not_rising,
    ),
    Property(
        name="calibrated",
        question="Is the decision Bayes's?",
        heading="Bayes",
        legend="the decision is Bayes's",
        title="The decision",
        has="the loss is classification calibrated",
        lacks="the loss is not classification calibrated",
        statement="$best > centre$ if $p > 1/2$, and $best < centre$ if $p < 1/2$",
        observe=_on_the_wrong_side,
    ),
    Property(
        name="convex",
        question="Is the loss convex?",
        heading="Convex",
        title="Convexity",
        has="the loss is convex",
        lacks="the loss is not convex",
        statement="for either label, its slope in $x$ never decreases",
        observe=_above_a_chord,
    ),
    Property(
        name="symmetric",
        binary_only=True,
        question="Are both classes treated alike?",
        heading="Symm.",
        title="Symmetry",
        has="the loss is symmetric",
        lacks="the loss is not symmetric",
        statement="$loss(x, 1) = loss(2*centre - x, 0)$",
        up_to_a_constant=True,
        observe=_unlike_the_mirror_image,
    ),
    Property(
        name="hessian_positive",
        question="Is the Hessian positive?",
        heading="Curved",
        legend="the Hessian is positive at a unique interior optimum",
        title=None,
        has="the risk has a non-degenerate interior minimum",
        lacks="the risk can lack a non-degenerate interior minimum",
        statement="the minimiser is unique and interior, with $risk''(best) > 0$",
        observe=_at_an_end,
    ),
)
_THEORY = (
    Property(
        name="noise_tolerant",
        question="Does it tolerate label noise?",
        heading="Noise",
        legend="uniform label noise moves no minimiser",
        title="Noise tolerance",
        has="the loss is noise tolerant",
        lacks="the loss is not noise tolerant",
        statement="$loss(x, 1) + loss(x, 0)$ is the same at every output",
        observe=_uneven_sum,
    ),
)
PROPERTIES = {entry.name: entry for entry in _TABLE}  # those that every analysis decides
ALL_PROPERTIES = PROPERTIES | {entry.name: entry for entry in _THEORY}  # with those of --all


def decided_for(loss: Loss) -> list[str]:
    """The properties that apply to a loss."""
    batch = loss.problem.large_batch
    return [name for name in _defined_for(loss) if batch is None or batch.decides(name)]


def _defined_for(loss: Loss) -> list[str]:
    if loss.regression:
        from symloss.kernel.regression.properties import PROPERTIES as OF_REAL_LABELS

        return list(OF_REAL_LABELS) if len(loss.outputs) < 2 else []
    if loss.through_softmax:
        return list(CLASS_PROPERTIES)
    if isinstance(loss.meaning, ClassLosses):
        return list(properties_for(loss.meaning.loss))
    return [entry.name for entry in _TABLE if entry.applies_to(loss.output)]


def properties_of(output: str) -> list[str]:
    """The properties that are reported for a loss in ``q`` or in ``z``.

    Users ask a score's loss for those of a probability too, and are told that they do not apply.
    """
    return [entry.name for entry in _TABLE if output == "z" or entry.applies_to(output)]
