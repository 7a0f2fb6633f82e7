"""``explore``: analyses one loss, and hands its sliders what draws it. It needs ipywidgets."""

from __future__ import annotations

from symloss.analysis.rows import LossRow, result_of, sample_setting
from symloss.render.plot.explorer import Explorer


def explore_row(row: LossRow, timeout: float | None) -> Explorer:
    return Explorer(result_of(row, timeout=timeout), sample_setting(row.loss))
