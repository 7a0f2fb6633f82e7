"""What can be established about a regression loss, besides its verdicts.

A finding about one of several outputs holds with the others at any values in their ranges. So it
holds at each minimiser of them all.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from symloss.kernel.findings import Bounds, Finding, Stored, Written, common_finding, no_finding

KINDS = ("mean", "quantile", "expectile")


@dataclass(frozen=True)
class Learns(Finding):
    """For every distribution, an output is a minimiser just when its ``link`` is a statistic.

    That is the mean, or a quantile or an expectile at ``level``, of the formula ``of`` in y, with
    each label's chance multiplied by its ``weight``. If it is ``clipped``, the link need not reach
    the statistic, and the minimiser is then the end of the range at which it comes closest.
    """

    output: str
    kind: str
    link: Written
    of: Written
    weight: Written
    level: Written | None = None
    clipped: bool = False

    def stored(self) -> dict[str, Any]:
        return {
            "output": self.output,
            "statistic": self.kind,
            "link": self.link.text,
            "of": self.of.text,
            "weight": self.weight.text,
            "level": None if self.level is None else self.level.text,
            "clipped": self.clipped,
        }


@dataclass(frozen=True)
class Leans(Finding):
    """The label at which ``of`` has the weighted statistic is never above the plain statistic of y.

    That is for ``side`` -1. For 1 it is never below. It holds for a mean; and if ``of`` is y, for
    the least and the greatest quantile at each level, and for each expectile.
    """

    of: Written
    weight: Written
    side: int

    def stored(self) -> dict[str, Any]:
        return {"leans": self.side, "of": self.of.text, "weight": self.weight.text}


@dataclass(frozen=True)
class Stationary(Finding):
    """The loss is continuous, and its slope is ``equation`` times a positive factor without y."""

    output: str
    equation: Written

    def stored(self) -> dict[str, Any]:
        return {"output": self.output, "equation": self.equation.text}


@dataclass(frozen=True)
class Place:
    """Closed intervals of one output, in order. If ``exact``, they are the set of minimisers.

    Otherwise there is a minimiser, and each is in one of them.
    """

    output: str
    intervals: tuple[Bounds, ...]
    exact: bool

    def stored(self) -> dict[str, Any]:
        intervals = [[low.text, high.text] for low, high in self.intervals]
        return {"output": self.output, "intervals": intervals, "exact": self.exact}


@dataclass(frozen=True)
class MinimisersAt(Finding):
    """Where the minimisers are, for labels whose chances are in the ratio of their ``weights``.

    Each of several outputs has its place whenever the earlier ones are in theirs, whatever the
    later ones are.
    """

    labels: tuple[Written, ...]
    weights: tuple[Written, ...]
    places: tuple[Place, ...]

    def stored(self) -> dict[str, Any]:
        return {
            "labels": [label.text for label in self.labels],
            "weights": [weight.text for weight in self.weights],
            "minimisers": [place.stored() for place in self.places],
        }


def regression_finding(stored: Stored) -> Finding:
    """The finding that has these keys."""
    match stored:
        case {
            "output": str(output),
            "statistic": str(kind),
            "link": link,
            "of": of,
            "weight": weight,
            "level": level,
            "clipped": bool(clipped),
        }:
            level = None if level is None else Written(level)
            return Learns(output, kind, Written(link), Written(of), Written(weight), level, clipped)
        case {"leans": 1 | -1 as side, "of": of, "weight": weight} if type(side) is int:
            return Leans(Written(of), Written(weight), side)
        case {"output": str(output), "equation": equation}:
            return Stationary(output, Written(equation))
        case {"labels": list(labels), "weights": list(weights), "minimisers": list(places)}:
            return MinimisersAt(
                tuple(map(Written, labels)),
                tuple(map(Written, weights)),
                tuple(map(_place, places)),
            )
    return common_finding(stored)


def _place(stored: object) -> Place:
    match stored:
        case {"output": str(output), "intervals": list(intervals), "exact": bool(exact)}:
            return Place(output, tuple(map(_bounds, intervals)), exact)
    raise no_finding()


def _bounds(stored: object) -> Bounds:
    match stored:
        case [str(low), str(high)]:
            return Written(low), Written(high)
    raise no_finding()
