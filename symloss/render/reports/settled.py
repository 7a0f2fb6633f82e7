"""The lines of a report that can be shown while the search goes on."""

from __future__ import annotations

from collections.abc import Iterable

from symloss.kernel.certificate import Theorem
from symloss.kernel.findings import Fails, Holds, HoldsIff, Optimum, OptimumAt, PosteriorMap
from symloss.losses.properties import ALL_PROPERTIES


def settled_lines(theorems: Iterable[Theorem]) -> list[str]:
    """A question and its answer on each line. A later theorem refines an earlier one's answer.

    >>> import symloss
    >>> proper = symloss.analyze("minkowski").proper
    >>> settled_lines([proper.theorem, proper.region])
    ['...  only if R == 2']
    """
    answers = dict(filter(None, map(_row, theorems)))
    width = max(map(len, answers), default=0)
    return [f"{question:{width}}  {answer}" for question, answer in answers.items()]


def _row(theorem: Theorem) -> tuple[str, str] | None:
    match theorem.found:
        case Holds(name):
            return _question(name), "proved"
        case Fails(_, name):
            return _question(name), "refuted"
        case HoldsIff(name, region):
            return _question(
                name
            ), "never, refuted" if region.text == "False" else f"only if {region}"
        case Optimum(formula):
            return "Optimum", formula.text
        case OptimumAt(p, low, _):
            return f"Optimum at p = {p}", low.text
        case PosteriorMap(formula):
            return "Posterior", formula.text
    return None


def _question(name: str | None) -> str:
    if name in ALL_PROPERTIES:
        return ALL_PROPERTIES[name].question
    return (name or "claim").replace("_", " ").capitalize()
