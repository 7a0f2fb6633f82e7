"""A row for each loss, with its formulas and verdicts."""

from __future__ import annotations

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from symloss.render.table.cells import (
    MARKS,
    NOT_APPLICABLE,
    Cell,
    TableLine,
    legend,
    verdict_cell,
    with_headings,
)
from symloss.render.table.columns import COLUMNS
from symloss.render.table.tabular import latex_table
from symloss.render.text.escaping import csv_text, markdown_text
from symloss.render.text.notation import Notation
from symloss.render.text.prose import ProseWriter, Text, is_too_long, plain_math, say
from symloss.render.text.statement import has_parameters

if TYPE_CHECKING:
    from symloss.results.analysis import LossResult
    from symloss.results.cfm import FigureOfMerit
    from symloss.results.regression import RegressionAnalysis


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
        symbols, lines = with_headings(self.columns, self._lines)

        def cell(content: Cell) -> str:
            words = writer.inline([*content.parts, *content.text, *_aside(content)])
            if content.math is None:
                return f"{MARKS[content.mark].sign} {words.strip()}".strip()
            return writer.cell(content.math, 34) + words

        headings = (
            writer.inline([symbols[name]]) if name in symbols else COLUMNS[name].heading
            for name in self.columns
        )
        rows = [["Loss", "Assumptions", *headings]]
        rows.append(["---"] * len(rows[0]))
        for line in lines:
            cells = (cell(line.cells[name]) for name in self.columns)
            rows.append([markdown_text(line.label), writer.inline(line.assumptions), *cells])
        key = legend(self.columns, lines, lambda mark: mark.sign, markdown_text)
        table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
        return f"{table}\n{key}\n" if key else table

    def to_csv(self) -> str:
        """Formulas are in the formula language, and verdicts are words."""
        writer, out = ProseWriter("text", self._notation), io.StringIO()

        def cell(content: Cell) -> str:
            words = writer.inline([*content.text, *_aside(content)])
            if (math := content.plain or content.math) is None:
                return f"{MARKS[content.mark].word} {words.strip()}".strip()
            return plain_math(math, self._notation) + words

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


def _aside(cell: Cell) -> Text:
    """The cell's note, for a format that has none under the table."""
    return say(" ({})", cell.note) if cell.note else Text()


def cells_of(
    result: LossResult | RegressionAnalysis | FigureOfMerit, columns: Sequence[str]
) -> dict[str, Cell]:
    """A result's cells. Without its proofs, they are cheap to send to another process.

    Each kind of result has a module here, of the name that its report's module has.
    """
    cells = dict(import_module(f"symloss.render.table.{result._kind}").formulas(result, columns))
    varies = has_parameters(result)
    cells |= {
        name: verdict_cell(verdict, has_parameters=varies)
        for name, verdict in result.properties.items()
    }
    chosen = {name: cells.get(name, NOT_APPLICABLE) for name in columns}
    return {
        name: Cell("long", plain=x.plain) if x.math and is_too_long(x.math) else x
        for name, x in chosen.items()
    }
