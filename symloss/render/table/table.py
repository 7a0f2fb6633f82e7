"""``table``: a row for each loss, with its formulas and verdicts."""

from __future__ import annotations

import csv
import io
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from symloss.analysis import pool
from symloss.analysis.binary.driver import analyze
from symloss.analysis.claims import start_budget
from symloss.analysis.rows import Row, problem_phrases
from symloss.kernel.binary.properties import P
from symloss.kernel.errors import InputError
from symloss.kernel.terms import FALSE, NIL, ONE, Term, var
from symloss.kernel.text.parser import parse_condition
from symloss.losses.loss import Loss
from symloss.losses.properties import QUESTIONS
from symloss.render.derive.piecewise import derivatives_by_cases
from symloss.render.table.cells import FORMULAS, MARKS, PROPERTIES, Cell, Line, legend
from symloss.render.table.tabular import latex_table
from symloss.render.text.escaping import csv_text, markdown_text, one_line
from symloss.render.text.latex import starred
from symloss.render.text.notation import Notation, Symbols, notation_for
from symloss.render.text.prose import (
    Writer,
    in_words,
    is_too_long,
    joined,
    plain_math,
    say,
    terms_in,
)
from symloss.render.text.statement import definition, hypotheses, refuse_classes, risk_of
from symloss.results.binary import Analysis, terms_of

COLUMNS = (*FORMULAS, *PROPERTIES)
_DEFAULT: tuple[str, ...] = ("formula", "optimum", "posterior", "proper", "sigmoid_is_posterior")
_DEFAULT += ("rank_preserving", "calibrated", "convex")
_OUTPUTS = {"proper": "q", "sigmoid_is_posterior": "z"}  # that a default column is shown for


@dataclass(frozen=True, repr=False, eq=False)
class Table:
    """Losses with their formulas and verdicts. The same losses give the same text each time."""

    columns: tuple[str, ...]
    _lines: Sequence[Line]
    _notation: Notation

    def to_latex(self, *, standalone: bool = False, width: float | None = None) -> str:
        r"""A booktabs ``tabular`` for ``\input``, laid out for a line ``width`` points wide."""
        return latex_table(self.columns, self._lines, self._notation, standalone, width)

    def to_markdown(self) -> str:
        """A pipe table, with TeX between dollars."""
        writer = Writer("markdown", self._notation)

        def cell(content: Cell) -> str:
            if content.math is None:
                return " ".join(
                    filter(None, [MARKS[content.mark].sign, writer.inline(content.text)])
                )
            return writer.cell(content.math, 34) + writer.inline(content.text)

        rows = [["Loss", "Assumptions", *((FORMULAS | PROPERTIES)[x] for x in self.columns)]]
        rows.append(["---"] * len(rows[0]))
        for line in self._lines:
            cells = (cell(line.cells[name]) for name in self.columns)
            rows.append([markdown_text(line.label), writer.inline(line.assumptions), *cells])
        key = legend(self.columns, self._lines, lambda mark: mark.sign, markdown_text)
        return "".join(f"| {' | '.join(row)} |\n" for row in rows) + (key and f"\n{key}\n")

    def to_csv(self) -> str:
        """Formulas are in the formula language, and verdicts are words."""
        writer, out = Writer("text", self._notation), io.StringIO()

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


class _Findings(NamedTuple):
    """What a table needs of an analysis. Unlike that, it can pass between processes."""

    terms: dict[str, Term]
    derivatives: tuple[Term, Term]
    verdicts: dict[str, tuple[str, str | None]]  # each with its condition


def _findings(analysis: Analysis) -> _Findings:
    records = {name: verdict.to_dict() for name, verdict in analysis.properties.items()}
    verdicts = {name: (x["verdict"], x["holds_iff"]) for name, x in records.items()}
    return _Findings(terms_of(analysis), derivatives_by_cases(analysis), verdicts)


def _analysed(task: tuple[Loss, float | None]) -> _Findings:
    loss, deadline = task
    timeout = None if deadline is None else max(deadline - time.time(), 1e-3)
    try:
        return _findings(analyze(loss, timeout=timeout))
    except InputError as error:
        raise InputError(f"{loss.name or loss.formula}: {error}") from None


def tabulate(
    rows: Sequence[Row],
    columns: str | Iterable[str] | None = None,
    symbols: Symbols = None,
    timeout: float | None = None,
    progress: Callable[[str], object] = lambda step: None,
) -> Table:
    start_budget(timeout)
    deadline = None if timeout is None else time.time() + timeout
    for row in rows:
        refuse_classes(row.loss, "table")
    chosen = _columns(columns, {row.loss.output for row in rows})
    names = {name for row in rows for name in (*row.loss.parameters, *row.loss.reading.fixed)}
    notation = notation_for(symbols, names)
    losses = list(dict.fromkeys(row.loss for row in rows if row.analysis is None))
    results = pool.each(
        _analysed,
        [(loss, deadline) for loss in losses],
        lambda count: progress(f"{count} of {len(losses)} losses done"),
    )
    found = dict(zip(losses, results, strict=True))
    lines = []
    for number, (label, loss, analysis) in enumerate(rows, 1):
        findings = found[loss] if analysis is None else _findings(analysis)
        unnamed = f"({number})" if "formula" in chosen else loss.formula
        label = one_line((loss.name or unnamed) if label is None else label)
        cells = dict(_formulas(loss, findings, chosen)) | _verdicts(loss, findings.verdicts)
        assumptions = [*hypotheses(loss), *problem_phrases(loss)]
        lines.append(Line(label, joined(assumptions, ", "), cells))
    return Table(chosen, lines, notation)


def _columns(columns: str | Iterable[str] | None, outputs: set[str]) -> tuple[str, ...]:
    if columns is None:
        return tuple(x for x in _DEFAULT if x not in _OUTPUTS or _OUTPUTS[x] in outputs)
    texts = [columns] if isinstance(columns, str) else columns
    names: list[str] = []
    for word in (word for text in texts for word in text.replace(",", " ").split()):
        name = word.lower().replace("-", "_")
        if name not in (*COLUMNS, "properties", "all"):
            choices = ", ".join(COLUMNS)
            raise InputError(
                f"there is no column {word!r}\nChoose from {choices}; or properties, or all."
            )
        every = [
            x for x in QUESTIONS if _OUTPUTS.get(x.removeprefix("strictly_"), "") in {"", *outputs}
        ]
        names += {"all": [*FORMULAS, *every], "properties": every}.get(name, [name])
    if not names:
        raise InputError("choose at least one column")
    return tuple(dict.fromkeys(names))


def _formulas(
    loss: Loss, findings: _Findings, columns: Sequence[str]
) -> Iterator[tuple[str, Cell]]:
    terms, (slope, hessian), x = findings.terms, findings.derivatives, var(loss.output)
    ranks = findings.verdicts["rank_preserving"][0] == "proved"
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


def _verdicts(loss: Loss, verdicts: Mapping[str, tuple[str, str | None]]) -> dict[str, Cell]:
    cells = {}
    for name in PROPERTIES:
        verdict, text = verdicts.get(name, ("not_applicable", None))
        region = None if text is None else parse_condition(text)
        if region not in (None, FALSE):
            cells[name] = Cell("conditional", text=in_words(region))
        else:
            somewhere = verdict == "refuted" and region is None and loss.parameters
            cells[name] = Cell("somewhere" if somewhere else verdict)
    return cells
