"""A loss, as the top of a report has it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from symloss.losses.loss import Loss
from symloss.render.reports.formulas import too_long
from symloss.render.reports.report import Definition, Report, Section

_FORMS = {"f": "f(u) = ", "f-prime": "f'(u) = ", "h-prime": "h'(u) = ", "gradient": "gradient "}
_FORMS["margin"] = "phi(u) = "
_LONGEST = 240  # characters of a formula at the top of a report


def report(loss: Loss) -> Report:
    return Report([Section(lines=[Definition(heading(loss.spec, loss.name), loss)])])


def definition_of(loss: Loss) -> Definition:
    """A formula that is too long to read is left to the JSON."""
    spec = {**loss.spec, "loss": loss.formula}
    if len(loss.formula) > _LONGEST:
        spec["loss"] = f"a formula of {too_long(loss.formula)}"
    return Definition(heading(spec, loss.name), loss)


def heading(spec: Mapping[str, Any], name: str | None = None) -> str:
    """The name, the formula and the range, on one line."""
    text = _FORMS.get(spec.get("form", ""), "") + spec.get("loss", spec.get("regression"))
    if spec["where"]:
        text += f", where {', '.join(spec['where'])}"
    return " ".join((f"{name}: {text}" if name else text).split())
