"""``explore``: analyses one loss, and gives its sliders what draws it. It needs ipywidgets."""

from __future__ import annotations

from functools import lru_cache, partial

from matplotlib.axes import Axes

from symloss.analysis.cfm.merit import Merit
from symloss.analysis.claims import start_budget
from symloss.analysis.documents.curves import check_drawable, class_trace, reward_of
from symloss.analysis.documents.rows import LossRow, result_of
from symloss.kernel.regression.reading import RegressionLoss
from symloss.losses.loss import Loss
from symloss.numeric.functions import Functions
from symloss.render.plot import cfm, regression
from symloss.render.plot.explorer import Control, Explorer, Values
from symloss.render.plot.figure import Painter, Trace
from symloss.render.reports.loss import heading
from symloss.results.binary import Analysis, terms_of
from symloss.results.regression import RegressionAnalysis

_POSTERIOR = Control("p", 0.3, 0.01, 0.99)
_SECONDS = 10  # for the optima of N classes, at each setting of the sliders


def explore_row(row: LossRow, timeout: float | None) -> Explorer:
    loss = row.loss
    if isinstance(loss, Loss) and loss.classes is not None:
        check_drawable(loss)
    result = result_of(row, timeout=timeout)
    if isinstance(loss, Merit):
        least = 1 / loss.classes if isinstance(loss.classes, int) else 0.01
        title = f"sigma(d) = {heading({'loss': loss.formula, 'where': loss.where})}"
        control = Control("p", 0.7, round(least + 0.005, 2), 1)
        return Explorer(result, title, loss.meaning, control, partial(_merit, loss))
    title = heading(loss.spec, loss.name)
    if isinstance(result, RegressionAnalysis):
        control = Control("skew", regression.SKEW, 0.05, 1.5)
        return Explorer(result, title, loss.meaning, control, partial(_regression, result))

    @lru_cache(maxsize=1)  # so that moving p alone finds nothing anew
    def trace(values: Values) -> Trace:
        if not isinstance(result, Analysis):
            return class_trace(
                "certified optimum", loss.given(dict(values)), start_budget(_SECONDS)
            )
        terms = terms_of(result)
        is_proved = not terms.keys().isdisjoint({"optimum", "posterior", "least"})
        label = "proved optimum" if is_proved else "numerical optimum"
        return Trace(label, Functions(loss.reading, terms, dict(values)))

    def draw(left: Axes, right: Axes, values: Values, p: float) -> None:
        _classification(left, right, trace(values), p)

    return Explorer(result, title, loss.meaning, _POSTERIOR, draw)


def _classification(left: Axes, right: Axes, trace: Trace, p: float) -> None:
    Painter().optimum(left, [trace])
    title = ""
    if trace.of_classes:
        left.axvline(p, color="0.6", linewidth=0.8)
    else:
        best = float(trace.functions.optimum(p))
        left.plot(p, best, "o", color="black", zorder=3)
        title = f"{trace.functions.losses.output}* = {best:.4g}"
    Painter().risk(right, trace._replace(label=title), [f"{p:.10g}"])


def _regression(
    result: RegressionAnalysis, left: Axes, right: Axes, values: Values, skew: float
) -> None:
    meaning = result.loss.meaning
    assert isinstance(meaning, RegressionLoss)
    setting = {name: float(value) for name, value in values}
    fit = regression.Fit("", meaning, setting, result.statistics)
    labels = regression.labels_for([fit], (), skew)
    regression.draw_optimum(Painter(), left, [fit], labels)
    regression.draw_risk(Painter(), right, fit, labels)


def _merit(merit: Merit, left: Axes, right: Axes, values: Values, p: float) -> None:
    reward = reward_of("numerical optimum", merit, dict(values))
    cfm.draw_optimum(Painter(), left, [reward])
    left.axvline(p, color="0.6", linewidth=0.8)
    cfm.draw_reward(Painter(), right, reward._replace(label=""), [f"{p:.10g}"])
