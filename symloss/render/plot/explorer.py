"""``explore``: sliders over a finished analysis. Moving one proves no verdict anew."""

from __future__ import annotations

import html
import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, TypeAlias

import ipywidgets
from matplotlib.axes import Axes

from symloss.formulas.printing import show
from symloss.formulas.simplify import within
from symloss.kernel.classes.reading import ClassLosses
from symloss.kernel.errors import InputError
from symloss.kernel.regression.reading import RegressionLoss
from symloss.kernel.terms import FALSE, Term, var
from symloss.kernel.text.reading import PartialLosses
from symloss.losses.regression import REGRESSION_PROPERTIES
from symloss.numeric.evaluation import evaluate
from symloss.render.plot.figure import image, new_figure
from symloss.render.reports.analysis import question
from symloss.render.text.escaping import GREEK
from symloss.render.text.notation import USUAL
from symloss.render.text.prose import ProseWriter, in_words
from symloss.results.analysis import LossResult
from symloss.results.cfm import FigureOfMerit
from symloss.results.regression import RegressionAnalysis
from symloss.results.verdict import Verdict, assignment, condition_of

_REACH = 5.0  # of a slider along a range that has no end
_COLOURS = {"yes": "#1b7f3b", "no": "#c0392b"}
Values: TypeAlias = tuple[tuple[str, str], ...]  # of the parameters, by name
Drawing: TypeAlias = Callable[[Axes, Axes, Values, float], None]
_CFM_QUESTIONS = {
    "non_decreasing": "Is sigma non-decreasing?",
    "strictly_increasing": "Is sigma strictly increasing?",
    "calibrated": "Is its top class right?",
}


class Control(NamedTuple):
    """The slider that is no parameter: the posterior, or the skew of the labels."""

    name: str
    start: float
    low: float
    high: float


class Explorer(ipywidgets.VBox):  # type: ignore[misc]
    """``sliders`` maps each free parameter, and the ``control``, to its slider.

    ``draw`` fills two axes, given the parameters' values and the control's.
    """

    def __init__(
        self,
        analysis: LossResult | RegressionAnalysis | FigureOfMerit,
        title: str,
        reading: PartialLosses | ClassLosses | RegressionLoss,
        control: Control,
        draw: Drawing,
    ) -> None:
        self.analysis, self._domain, self._draw = analysis, reading.domain, draw
        example = analysis.to_dict()["example"] or {}
        self._parameters = {
            name: _slider(name, reading.domain, example.get(name)) for name in reading.parameters
        }
        self._control = ipywidgets.FloatSlider(
            control.start, min=control.low, max=control.high, step=0.01, description=control.name
        )
        self.sliders = {control.name: self._control} | self._parameters
        self.picture = ipywidgets.Image(
            format="png", layout={"max_width": "760px", "width": "100%"}
        )
        self.verdicts = ipywidgets.HTML()
        sentence = html.escape(analysis.problem.sentence)
        top = ipywidgets.HTML(f"<code>{html.escape(title)}</code><br>{sentence}")
        sliders = [*self._parameters.values(), self._control]
        super().__init__([top, *sliders, self.picture, self.verdicts])
        for slider in sliders:
            slider.continuous_update = False  # a drag would queue a drawing for every step
            slider.observe(self._update, "value")
        self._update()

    def _update(self, change: object = None) -> None:
        values = {name: f"{slider.value:.10g}" for name, slider in self._parameters.items()}
        figure, (left, right) = new_figure(2, 3.8, 3.1)
        try:
            if not evaluate(self._domain, {name: evaluate(x) for name, x in values.items()}):
                raise InputError(f"{assignment(values)} is outside the range, {show(self._domain)}")
            self._draw(left, right, tuple(values.items()), self._control.value)
        except InputError as error:
            self.picture.layout.visibility = "hidden"
            self.verdicts.value = html.escape(f"{error}, so nothing is claimed here.")
            return
        self.picture.value, self.picture.layout.visibility = image(figure, "png", dpi=100), None
        self.verdicts.value = f"<table>{''.join(self._rows(values))}</table>"

    def _question(self, name: str) -> str:
        if isinstance(self.analysis, FigureOfMerit):
            return _CFM_QUESTIONS[name]
        if isinstance(self.analysis, RegressionAnalysis):
            return REGRESSION_PROPERTIES[name].question
        return question(self.analysis.loss, name)

    def _rows(self, values: Mapping[str, str]) -> Iterator[str]:
        point = {name: evaluate(value) for name, value in values.items()}
        for name, verdict in self.analysis.properties.items():
            if verdict.verdict != "not_applicable":
                answer, why = _answer(verdict, point)
                shown = f'<b style="color: {_COLOURS.get(answer, "gray")}">{answer}</b>'
                cells = (html.escape(self._question(name)), shown, html.escape(why))
                style = "padding-right: 1.5em; line-height: 1.5"
                yield f"<tr>{''.join(f'<td style={style!r}>{cell}</td>' for cell in cells)}</tr>"

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        """With the picture, for a viewer that runs no widgets."""
        bundle = super()._repr_mimebundle_(**options)
        return {**bundle, "text/plain": "<symloss.explore>", "image/png": bytes(self.picture.value)}


def _answer(verdict: Verdict, point: Mapping[str, Any]) -> tuple[str, str]:
    """What the theorems about the whole range say of one point of it."""
    if verdict.verdict != "refuted":
        return ("yes", "proved") if verdict.verdict == "proved" else ("unknown", "not decided")
    written = condition_of(verdict)
    region = None if written is None else written.condition
    if not point or region is FALSE:
        return "no", "refuted"
    if region is None:
        return "unknown", "refuted for some values, and not decided for these"
    condition = ProseWriter("text", USUAL).inline(in_words(region))
    return "yes" if evaluate(region, point) else "no", f"proved to hold exactly when {condition}"


def _slider(name: str, domain: Term, start: str | None) -> Any:
    """It keeps a step inside an open end of the range."""
    span, value = within(domain).span(var(name)), float(evaluate(start)) if start else 1.0
    low = min(value, 0) - _REACH / 2 if span.low is None else float(span.low)
    high = max(low + _REACH, 2 * value - low) if span.high is None else float(span.high)
    low = min(low, high - _REACH) if span.low is None else low
    step = 10.0 ** math.floor(math.log10(max(high - low, 1e-300) / 25))
    if span.low is not None and not span.low_closed:
        low += step
    if span.high is not None and not span.high_closed:
        high -= step
    label = GREEK.get(name, name)
    return ipywidgets.FloatSlider(
        value,
        min=low,
        max=high,
        step=step,
        description=label,
        readout_format=f".{max(0, -math.floor(math.log10(step)))}f",
    )
