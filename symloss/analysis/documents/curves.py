"""What is drawn of a loss of N classes, of a regression loss and of a figure of merit."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

import numpy as np

from symloss.analysis.cfm.cross_check import margin_function
from symloss.analysis.cfm.merit import Merit
from symloss.analysis.classes.driver import class_study
from symloss.kernel.binary.shapes import at
from symloss.kernel.classes.model import Classes
from symloss.kernel.errors import InputError
from symloss.kernel.findings import OptimumAt
from symloss.kernel.terms import HALF, NIL, TRUE, add, num, substitute, var
from symloss.kernel.text.reading import PartialLosses
from symloss.losses.loss import Loss
from symloss.numeric.arrays import in_floats
from symloss.numeric.evaluation import evaluate
from symloss.numeric.functions import Functions, setting_of
from symloss.render.plot.cfm import Reward
from symloss.render.plot.figure import Trace
from symloss.results.base import found_in
from symloss.search.budget import Budget

_TWENTIETHS = range(1, 20)  # the posteriors at which an optimum of N classes is certified


def check_drawable(loss: Loss) -> None:
    """Refuse a loss of N classes that lacks a number, or entries, which no slider can give."""
    if loss.classes == "any":
        raise InputError("a curve needs the number of classes: add --classes N")
    for name in _model(loss).free:
        raise InputError(f'a curve needs the entries of {name}: add --where "{name}=[1, 2, 3]"')


def _model(loss: Loss) -> Classes:
    model = getattr(loss.meaning, "loss", None)
    assert isinstance(model, Classes)
    return model


def class_trace(label: str, loss: Loss, budget: Budget | None) -> Trace:
    """The first class against the rest, which share what it leaves equally.

    With a budget, the trace has the optima that are certified within it. They are those of the
    whole risk, in which the other classes' outputs need not be equal.
    """
    model = _model(loss)
    if model.slopes:
        raise InputError("a loss of N classes that is given by its derivative cannot be drawn")
    others, output = model.count - 1, "q" if model.softmax else model.output
    x = var(output)
    if model.independent:
        outputs = [x, *[HALF if output == "q" else NIL] * others]
    else:
        outputs = model.reporting([x, *[(1 - x) / others] * others])
    own, *rest = model.partials(outputs)
    mean = add(*(count * part for part, count in Counter(rest).items())) / others
    line = Functions(PartialLosses(output, own, mean, False, TRUE, {}, None), {}, {})
    if budget is None:
        return Trace(label, line, of_classes=True)
    study, points = class_study(loss, budget), []
    for p in (num(k) / 20 for k in _TWENTIETHS):
        found = found_in(study.optimum_in([p, *[(1 - p) / others] * others]), OptimumAt)
        best = np.nan if found is None else float(evaluate(found.low.entries[0].term))
        points.append((float(p.data), best))
    return Trace(label, line, of_classes=True, points=np.array(points))


def reward_of(label: str, merit: Merit, values: Mapping[str, str]) -> Reward:
    """The margin is found numerically, so that it needs no search."""
    sigma = substitute(merit.statement.sigma, setting_of(merit.meaning, values))
    chance = 1 / merit.classes if isinstance(merit.classes, int) else 0.0
    return Reward(label, in_floats(at(sigma, var("d"))), margin_function(sigma, []), chance)
