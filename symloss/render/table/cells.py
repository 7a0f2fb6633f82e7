"""What the cells of a table hold, whatever its format."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from symloss.losses.properties import PROPERTIES
from symloss.render.text.prose import Chain, Math, Text

FORMULAS = {
    "formula": "Formula",
    "condition": "f' condition",
    "optimum": "Optimum",
    "posterior": "Posterior map",
    "threshold": "Threshold",
    "hessian": "Hessian",
}
HEADINGS = FORMULAS | {name: entry.heading for name, entry in PROPERTIES.items()}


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


class TableLine(NamedTuple):
    label: str
    assumptions: Text
    cells: Mapping[str, Cell]


def legend(
    columns: Sequence[str],
    lines: Sequence[TableLine],
    sign: Callable[[Mark], str],
    escape: Callable[[str], str],
) -> str:
    """The meaning of the marks and the headings that a table uses."""
    used = {line.cells[name].mark for line in lines for name in columns}
    marks = [f"{sign(x)}: {x.meaning}" for key, x in MARKS.items() if key in used and x.meaning]
    shown = [PROPERTIES[name] for name in columns if name in PROPERTIES]
    headings = [escape(f"{entry.heading}: {entry.legend}") for entry in shown if entry.legend]
    return " ".join("; ".join(parts) + "." for parts in (marks, headings) if parts)
