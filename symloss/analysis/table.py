"""``table``: analyses the losses, on every core."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Sequence

from symloss.analysis.binary.driver import analyze
from symloss.analysis.claims import start_budget
from symloss.analysis.pool import parallel_map
from symloss.analysis.rows import LossRow, notation_of, problem_phrases
from symloss.kernel.errors import InputError
from symloss.losses.loss import Loss
from symloss.render.table.table import Summary, Table, TableRow, columns_named, summary_of, table_of
from symloss.render.text.notation import Symbols


def tabulate(
    rows: Sequence[LossRow],
    columns: str | Iterable[str] | None,
    symbols: Symbols,
    timeout: float | None,
    progress: Callable[[str], object],
) -> Table:
    start_budget(timeout)  # which refuses a bad timeout
    deadline = None if timeout is None else time.time() + timeout
    chosen = columns_named(columns, {row.loss.output for row in rows})
    notation = notation_of(rows, symbols)
    losses = list(dict.fromkeys(row.loss for row in rows if row.analysis is None))
    summaries = parallel_map(
        _analysed,
        [(loss, deadline) for loss in losses],
        lambda count: progress(f"{count} of {len(losses)} losses done"),
    )
    found = dict(zip(losses, summaries, strict=True))
    entries = []
    for label, loss, analysis in rows:
        summary = found[loss] if analysis is None else summary_of(analysis)
        entries.append(TableRow(label, loss, problem_phrases(loss), summary))
    return table_of(entries, chosen, notation)


def _analysed(task: tuple[Loss, float | None]) -> Summary:
    loss, deadline = task
    timeout = None if deadline is None else max(deadline - time.time(), 1e-3)
    try:
        return summary_of(analyze(loss, timeout=timeout))
    except InputError as error:
        raise InputError(f"{loss.name or loss.formula}: {error}") from None
