"""What the cells of a table hold, whatever its format and its kinds of problem."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from symloss.formulas.readability import size
from symloss.kernel.terms import FALSE, Term
from symloss.render.table.columns import COLUMNS
from symloss.render.text.naming import Named
from symloss.render.text.notation import LOSS
from symloss.render.text.prose import Chain, Math, Text, in_words, is_too_long, joined, say
from symloss.results.verdict import Verdict, condition_of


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
    "none": Mark("none", "none", "none", "proved not to exist"),
    "noted": Mark("see", "see", "", ""),
    "missing": Mark("not found", "not found", "not found", ""),
    "long": Mark("too long", "too long", "too long", ""),
}


class Cell(NamedTuple):
    """A formula or else a mark; then what the names in it stand for, its ``parts``; then text.

    ``plain`` stands in CSV for the formula and its parts. A ``note`` goes under a LaTeX table.
    """

    mark: str = ""
    math: Chain | None = None
    text: Text = Text()
    plain: Math | None = None
    note: Text = Text()
    parts: Text = Text()


_LARGEST_PART = 80  # the size of a named part that fits a few lines of a cell
NOT_APPLICABLE, MISSING = Cell("not_applicable"), Cell("missing")


class TableLine(NamedTuple):
    """``tex`` is the user's own TeX for the label."""

    label: str
    assumptions: Text
    cells: Mapping[str, Cell]
    tex: str | None = None


def equation_cell(left: Term, short: Named, plain: Term) -> Cell:
    """``left`` = a formula, with what the names in it stand for. CSV has the ``plain`` formula."""
    formulas = (short.term, *(part for _, part in short.definitions))
    if any(map(is_too_long, formulas)) or any(size(part) > _LARGEST_PART for part in formulas[1:]):
        return Cell("long", plain=plain)
    parts = joined((say(", {}", (name, "=", part)) for name, part in short.definitions), "")
    return Cell(math=(left, "=", short.term), plain=plain, parts=parts)


def verdict_cell(verdict: Verdict, *, has_parameters: bool) -> Cell:
    written = condition_of(verdict)
    if written is not None and written.condition is not FALSE:
        return Cell("conditional", text=in_words(written.condition))
    if verdict.verdict == "refuted" and written is None and has_parameters:
        return Cell("somewhere")
    return Cell(verdict.verdict)


def with_headings(
    columns: Sequence[str], lines: Sequence[TableLine]
) -> tuple[dict[str, Term], list[TableLine]]:
    """The left side that all of a column's formulas share, as its heading; and the lines without.

    A left side of p, or of 0, would not say what the column is.
    """
    headings: dict[str, Term] = {}
    for name in (name for name in columns if name not in ("posterior", "threshold", "condition")):
        chains = [chain for line in lines if (chain := line.cells[name].math) is not None]
        match list({(*chain[:2], len(chain)) for chain in chains}):
            case [(Term() as left, "=", 3)]:
                headings[name] = left
    shorter = []
    for line in lines:
        cells = dict(line.cells)
        for name in columns:
            match cells[name].math:
                case (_, "=", right) if name in headings:
                    cells[name] = cells[name]._replace(math=(right,))
                case (Term(op="apply", data=head), "=", right) if head == (LOSS, 0):
                    cells[name] = cells[name]._replace(math=(right,))  # the column is the loss
                case (Term(op="at", args=(best, _)), relation, right):
                    cells[name] = cells[name]._replace(math=(best, relation, right))
        shorter.append(line._replace(cells=cells))
    return headings, shorter


def legend(
    columns: Sequence[str],
    lines: Sequence[TableLine],
    sign: Callable[[Mark], str],
    escape: Callable[[str], str],
) -> str:
    """The meaning of the marks and the headings that a table uses."""
    used = {line.cells[name].mark for line in lines for name in columns}
    marks = [f"{sign(x)}: {x.meaning}" for key, x in MARKS.items() if key in used and x.meaning]
    shown = [COLUMNS[name] for name in columns]
    headings = [escape(f"{column.heading}: {column.legend}") for column in shown if column.legend]
    return " ".join("; ".join(parts) + "." for parts in (marks, headings) if parts)
