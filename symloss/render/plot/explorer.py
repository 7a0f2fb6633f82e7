"""``explore``: sliders over a finished analysis. Moving one only evaluates formulas."""

from __future__ import annotations

import html
import math
from collections.abc import Iterator, Mapping
from typing import Any

import ipywidgets

from symloss.formulas.simplify import setting
from symloss.kernel.errors import InputError
from symloss.kernel.terms import FALSE, Term, var
from symloss.losses.properties import ALL_PROPERTIES
from symloss.losses.text import values_as_text
from symloss.numeric.evaluation import evaluate
from symloss.numeric.functions import Functions
from symloss.render.plot.figure import Painter, Trace, image, new_figure
from symloss.render.reports.loss import heading
from symloss.render.text.escaping import GREEK
from symloss.render.text.notation import USUAL
from symloss.render.text.prose import ProseWriter, in_words
from symloss.results.binary import Analysis, terms_of
from symloss.results.verdict import Verdict, condition_of

_REACH = 5.0  # of a slider along a range that has no end
_COLOURS = {"yes": "#1b7f3b", "no": "#c0392b"}


class Explorer(ipywidgets.VBox):  # type: ignore[misc]
    """``sliders`` maps p and each free parameter to its slider. Those begin at ``start``."""

    def __init__(self, analysis: Analysis, start: Mapping[str, Term]) -> None:
        self.analysis, self._terms = analysis, terms_of(analysis)
        loss = analysis.loss
        self.sliders = {
            name: _slider(name, loss.reading.domain, start.get(name)) for name in loss.parameters
        }
        self.sliders["p"] = ipywidgets.FloatSlider(
            0.3, min=0.01, max=0.99, step=0.01, description="p"
        )
        self.picture = ipywidgets.Image(
            format="png", layout={"max_width": "760px", "width": "100%"}
        )
        self.verdicts = ipywidgets.HTML()
        self._cached: tuple[Mapping[str, str], Functions] | None = None
        title = ipywidgets.HTML(
            f"<code>{html.escape(heading(loss.spec, loss.name))}</code>"
            f"<br>{html.escape(loss.problem.sentence)}"
        )
        super().__init__([title, *self.sliders.values(), self.picture, self.verdicts])
        for slider in self.sliders.values():
            slider.continuous_update = False  # a drag would queue a drawing for every step
            slider.observe(self._update, "value")
        self._update()

    def _update(self, change: object = None) -> None:
        values = {name: f"{slider.value:.10g}" for name, slider in self.sliders.items()}
        p = values.pop("p")
        try:
            if self._cached is None or self._cached[0] != values:
                functions = Functions(
                    self.analysis.loss.reading, self._terms, values_as_text(values)
                )
                self._cached = values, functions
        except InputError as error:
            self.picture.layout.visibility = "hidden"
            self.verdicts.value = html.escape(f"{error}, so nothing is claimed here.")
            return
        functions = self._cached[1]
        best, name = float(functions.optimum(float(p))), self.analysis.loss.output
        numerical = self._terms.keys().isdisjoint({"optimum", "posterior"})
        trace = Trace("numerical optimum" if numerical else "proved optimum", functions)
        figure, (left, right) = new_figure(2, 3.8, 3.1)
        Painter().optimum(left, [trace])
        left.plot(float(p), best, "o", color="black", zorder=3)
        Painter().risk(right, trace._replace(label=f"{name}* = {best:.4g}"), [p])
        self.picture.value, self.picture.layout.visibility = image(figure, "png", dpi=100), None
        self.verdicts.value = f"<table>{''.join(self._rows(values))}</table>"

    def _rows(self, values: Mapping[str, str]) -> Iterator[str]:
        point = {name: evaluate(value) for name, value in values.items()}
        for name, verdict in self.analysis.properties.items():
            if verdict.verdict != "not_applicable":
                answer, why = _answer(verdict, point)
                shown = f'<b style="color: {_COLOURS.get(answer, "gray")}">{answer}</b>'
                cells = (html.escape(ALL_PROPERTIES[name].question), shown, html.escape(why))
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


def _slider(name: str, domain: Term, start: Term | None) -> Any:
    """It keeps a step inside an open end of the range."""
    span, value = setting(domain).span(var(name)), float(evaluate(start)) if start else 1.0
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
