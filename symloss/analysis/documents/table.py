"""``table``: analyses the losses, on every core."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Sequence

from symloss.analysis.cfm.merit import Merit
from symloss.analysis.claims import start_budget
from symloss.analysis.documents.pool import parallel_map
from symloss.analysis.documents.rows import LossRow, Posed, notation_of, problem_phrases, result_of
from symloss.kernel.errors import InputError
from symloss.render.table.cells import Cell, TableLine
from symloss.render.table.columns import COLUMNS, columns_named
from symloss.render.table.table import Table, cells_of
from symloss.render.text.escaping import one_line
from symloss.render.text.merit import merit_hypotheses
from symloss.render.text.notation import Symbols
from symloss.render.text.prose import joined
from symloss.render.text.statement import hypotheses


def tabulate(
    rows: Sequence[LossRow],
    columns: str | Iterable[str] | None,
    symbols: Symbols,
    timeout: float | None,
    progress: Callable[[str], object],
) -> Table:
    start_budget(timeout)  # which refuses a bad timeout
    deadline = None if timeout is None else time.time() + timeout
    chosen = columns_named(columns, {_kind(row.loss) for row in rows})
    notation = notation_of(rows, symbols)
    losses = list(dict.fromkeys(row.loss for row in rows if row.analysis is None))
    summaries = parallel_map(
        _cells,
        [(LossRow(None, loss), chosen, deadline) for loss in losses],
        lambda count: progress(f"{count} of {len(losses)} losses done"),
    )
    found = dict(zip(losses, summaries, strict=True))
    lines = []
    for number, row in enumerate(rows, 1):
        loss, label = row.loss, row.label
        if label is None:
            has_formula = "formula" in chosen or "margin" in chosen
            label = loss.name or (f"({number})" if has_formula else loss.formula)
        given = merit_hypotheses(loss.statement) if isinstance(loss, Merit) else hypotheses(loss)
        assumptions = joined([*given, *problem_phrases(loss)], ", ")
        cells = found[loss] if row.analysis is None else _cells((row, chosen, deadline))
        lines.append(TableLine(one_line(label), assumptions, cells, row.label_tex))
    return Table(chosen, lines, notation)


def _kind(loss: Posed) -> str:
    """As the table's columns name it. Through softmax, a loss's verdicts are those of q."""
    if isinstance(loss, Merit):
        return "cfm"
    if loss.regression:
        return "regression"
    if loss.is_binary:
        return f"binary {loss.output}"
    return f"classes {loss.output if loss.independent else 'q'}"


def _cells(task: tuple[LossRow, tuple[str, ...], float | None]) -> dict[str, Cell]:
    row, columns, deadline = task
    timeout = None if deadline is None else max(deadline - time.time(), 1e-3)
    kind = _kind(row.loss)
    theory = any(COLUMNS[name].is_theory and kind in COLUMNS[name].kinds for name in columns)
    try:
        return cells_of(result_of(row, theory=theory, timeout=timeout), columns)
    except InputError as error:
        raise InputError(f"{row.loss.name or row.loss.formula}: {error}") from None
