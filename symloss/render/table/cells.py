"""What the cells of a table hold, whatever its format."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from symloss.render.text.prose import Chain, Math, Text

FORMULAS = {
    "formula": "Formula",
    "condition": "f' condition",
    "optimum": "Optimum",
    "posterior": "Posterior map",
    "threshold": "Threshold",
    "hessian": "Hessian",
}
PROPERTIES = {
    "proper": "Proper",
    "strictly_proper": "Strict",
    "sigmoid_is_posterior": "Logit",
    "rank_preserving": "Ranks",
    "calibrated": "Bayes",
    "convex": "Convex",
    "symmetric": "Symm.",
    "hessian_positive": "Curved",
}
_GLOSSES = {
    "strictly_proper": "strictly proper",
    "sigmoid_is_posterior": "the optimum is the posterior's logit",
    "rank_preserving": "the optimum rises strictly with the posterior",
    "calibrated": "the decision is Bayes's",
    "hessian_positive": "the Hessian is positive at a unique interior optimum",
}


class Mark(NamedTuple):
    """What stands for a verdict in Markdown, LaTeX and CSV, and what the legend says of it."""

    sign: str
    tex: str
    word: str
    meaning: str


MARKS = {
    "proved": Mark("✓", r"$\checkmark$", "proved", "proved"),
    "conditional": Mark("iff", "iff", "iff", "proved to hold exactly then"),
    "refuted": Mark("✗", r"$\times$", "refuted", "refuted"),
    "somewhere": Mark("(✗)", r"$(\times)$", "refuted for some values", "refuted for some values"),
    "unknown": Mark("?", "?", "unknown", "unknown"),
    "not_applicable": Mark("n/a", "n/a", "not applicable", "not applicable"),
    "implicit": Mark("implicit", "implicit", "implicit", "the inverse of the posterior map"),
    "missing": Mark("not found", "not found", "not found", ""),
    "long": Mark("too long", "too long", "too long", ""),
}


class Cell(NamedTuple):
    """A formula or else a mark, and then some text. ``plain`` stands for the formula in CSV."""

    mark: str = ""
    math: Chain | None = None
    text: Text = Text()
    plain: Math | None = None


class Line(NamedTuple):
    label: str
    assumptions: Text
    cells: Mapping[str, Cell]


def legend(
    columns: Sequence[str],
    lines: Sequence[Line],
    sign: Callable[[Mark], str],
    escape: Callable[[str], str],
) -> str:
    """The meaning of the marks and the headings that a table uses."""
    used = {line.cells[name].mark for line in lines for name in columns}
    marks = [f"{sign(x)}: {x.meaning}" for key, x in MARKS.items() if key in used and x.meaning]
    headings = [escape(f"{PROPERTIES[x]}: {_GLOSSES[x]}") for x in columns if x in _GLOSSES]
    return " ".join("; ".join(parts) + "." for parts in (marks, headings) if parts)
