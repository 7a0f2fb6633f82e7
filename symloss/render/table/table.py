"""A row for each loss, with its formulas and verdicts."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from symloss.kernel.binary.properties import P
from symloss.kernel.errors import InputError
from symloss.kernel.findings import Written
from symloss.kernel.terms import FALSE, NIL, ONE, Term, var
from symloss.losses.loss import Loss
from symloss.losses.properties import PROPERTIES
from symloss.render.derive.piecewise import derivatives_by_cases
from symloss.render.table.cells import FORMULAS, HEADINGS, MARKS, Cell, TableLine, legend
from symloss.render.table.tabular import latex_table
from symloss.render.text.escaping import csv_text, markdown_text, one_line
from symloss.render.text.latex import starred
from symloss.render.text.notation import Notation
from symloss.render.text.prose import (
    ProseWriter,
    Text,
    in_words,
    is_too_long,
    joined,
    plain_math,
    say,
    terms_in,
)
from symloss.render.text.statement import definition, hypotheses, risk_of
from symloss.results.binary import Analysis, terms_of
from symloss.results.verdict import condition_of

COLUMNS = (*FORMULAS, *PROPERTIES)
_DEFAULT: tuple[str, ...] = ("formula", "optimum", "posterior", "proper", "sigmoid_is_posterior")
_DEFAULT += ("rank_preserving", "calibrated", "convex")


@dataclass(frozen=True, repr=False, eq=False)
class Table:
    """Losses with their formulas and verdicts. The same losses give the same text each time.

    >>> from symloss import table
    >>> print(table(["mse"], columns="convex").to_csv())
    loss,assumptions,convex
    mse,,proved
    """

    columns: tuple[str, ...]
    _lines: Sequence[TableLine]
    _notation: Notation

    def to_latex(self, *, standalone: bool = False, width: float | None = None) -> str:
        r"""A booktabs ``tabular`` for ``\input``, laid out for a line ``width`` points wide."""
        return latex_table(self.columns, self._lines, self._notation, standalone, width)

    def to_markdown(self) -> str:
        """A pipe table, with TeX between dollars."""
        writer = ProseWriter("markdown", self._notation)

        def cell(content: Cell) -> str:
            if content.math is None:
                parts = (MARKS[content.mark].sign, writer.inline(content.text))
                return " ".join(part for part in parts if part)
            return writer.cell(content.math, 34) + writer.inline(content.text)

        rows = [["Loss", "Assumptions", *(HEADINGS[x] for x in self.columns)]]
        rows.append(["---"] * len(rows[0]))
        for line in self._lines:
            cells = (cell(line.cells[name]) for name in self.columns)
            rows.append([markdown_text(line.label), writer.inline(line.assumptions), *cells])
        key = legend(self.columns, self._lines, lambda mark: mark.sign, markdown_text)
        table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
        return f"{table}\n{key}\n" if key else table

    def to_csv(self) -> str:
        """Formulas are in the formula language, and verdicts are words."""
        writer, out = ProseWriter("text", self._notation), io.StringIO()

        def cell(content: Cell) -> str:
            if content.math is None:
                return f"{MARKS[content.mark].word} {writer.inline(content.text)}".strip()
            return plain_math(content.plain or content.math, self._notation) + writer.inline(
                content.text
            )

        table = csv.writer(out, lineterminator="\n")
        table.writerow(["loss", "assumptions", *self.columns])
        for line in self._lines:
            cells = (cell(line.cells[name]) for name in self.columns)
            table.writerow(map(csv_text, [line.label, writer.inline(line.assumptions), *cells]))
        return out.getvalue()

    def __repr__(self) -> str:
        return self.to_csv().rstrip()

    def _repr_markdown_(self) -> str:
        return self.to_markdown()


class Summary(NamedTuple):
    """What a table needs of an analysis. Without proofs, it is cheap to send."""

    terms: dict[str, Term]
    derivatives: tuple[Term, Term]
    verdicts: Mapping[str, tuple[str, Written | None]]  # each with its condition


class TableRow(NamedTuple):
    """One loss of a table. ``problem`` has what must be said of its labels and its output."""

    label: str | None
    loss: Loss
    problem: list[Text]
    summary: Summary


def summary_of(analysis: Analysis) -> Summary:
    verdicts = {name: (x.verdict, condition_of(x)) for name, x in analysis.properties.items()}
    return Summary(terms_of(analysis), derivatives_by_cases(analysis), verdicts)


def table_of(entries: Sequence[TableRow], columns: tuple[str, ...], notation: Notation) -> Table:
    lines = []
    for number, (label, loss, problem, summary) in enumerate(entries, 1):
        if label is None:
            label = loss.name or (f"({number})" if "formula" in columns else loss.formula)
        cells = dict(_formulas(loss, summary, columns)) | _verdicts(loss, summary.verdicts)
        lines.append(TableLine(one_line(label), joined([*hypotheses(loss), *problem], ", "), cells))
    return Table(columns, lines, notation)


def columns_named(columns: str | Iterable[str] | None, outputs: set[str]) -> tuple[str, ...]:
    """The columns that were asked for, or the usual ones for losses with these outputs."""
    every = [name for name, entry in PROPERTIES.items() if any(map(entry.applies_to, outputs))]
    if columns is None:
        return tuple(name for name in _DEFAULT if name in FORMULAS or name in every)
    texts = [columns] if isinstance(columns, str) else columns
    names: list[str] = []
    for word in (word for text in texts for word in text.replace(",", " ").split()):
        name = word.lower().replace("-", "_")
        if name not in (*COLUMNS, "properties", "all"):
            choices = ", ".join(COLUMNS)
            raise InputError(
                f"there is no column {word!r}\nChoose from {choices}; or properties, or all."
            )
        names += {"all": [*FORMULAS, *every], "properties": every}.get(name, [name])
    if not names:
        raise InputError("choose at least one column")
    return tuple(dict.fromkeys(names))


def _formulas(loss: Loss, summary: Summary, columns: Sequence[str]) -> Iterator[tuple[str, Cell]]:
    terms, (slope, hessian), x = summary.terms, summary.derivatives, var(loss.output)
    ranks = summary.verdicts["rank_preserving"][0] == "proved"
    for name in (name for name in columns if name in FORMULAS):
        term = terms.get("slope" if name == "condition" else name)
        if name == "formula":
            chain = definition(loss)
            cell = Cell(math=chain, plain=None if loss.form else terms_in(chain)[-1])
        elif term is None:
            implicit = name == "optimum" and ranks and "posterior" in terms
            cell = Cell("implicit" if implicit else "missing")
        elif name == "condition":
            equation = (NIL, "=", slope) if slope.op == "cases" else (slope, "=", NIL)
            cell = Cell(math=equation, plain=(term, "==", NIL))
        elif name == "hessian":
            cell = Cell(math=(risk_of(x, 2), "=", hessian), plain=term)
        else:
            subject = starred(loss.output) if name == "optimum" else P
            cell = Cell(math=(subject, "=", term), plain=term)
            if name == "posterior" and (terms["low"], terms["high"]) != (NIL, ONE):
                cell = cell._replace(
                    text=say(" for {}", (terms["low"], "<", P, "<", terms["high"]))
                )
        yield name, Cell("long") if cell.math and is_too_long(cell.math) else cell


def _verdicts(loss: Loss, verdicts: Mapping[str, tuple[str, Written | None]]) -> dict[str, Cell]:
    cells = {}
    for name in PROPERTIES:
        verdict, written = verdicts.get(name, ("not_applicable", None))
        region = None if written is None else written.condition
        if region not in (None, FALSE):
            cells[name] = Cell("conditional", text=in_words(region))
        else:
            somewhere = verdict == "refuted" and region is None and loss.parameters
            cells[name] = Cell("somewhere" if somewhere else verdict)
    return cells
