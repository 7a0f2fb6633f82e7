"""A loss, as the top of a report has it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from symloss.losses.loss import Loss
from symloss.render.reports.report import Definition, Report, Section

_FORMS = {"f": "f(u) = ", "f-prime": "f'(u) = ", "h-prime": "h'(u) = ", "gradient": "gradient "}


def report(loss: Loss) -> Report:
    return Report([Section(lines=[definition_of(loss)])])


def definition_of(loss: Loss) -> Definition:
    return Definition(heading(loss.spec, loss.name), loss)


def heading(spec: Mapping[str, Any], name: str | None = None) -> str:
    """The name, the formula and the range, on one line."""
    text = _FORMS.get(spec.get("form", ""), "") + spec["loss"]
    if spec["where"]:
        text += f", where {', '.join(spec['where'])}"
    return " ".join((f"{name}: {text}" if name else text).split())
