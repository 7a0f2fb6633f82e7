"""Reads a custom objective for XGBoost or LightGBM, as code or as two formulas, and checks it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from symloss.analysis.boosting.labels import Given, Judge
from symloss.analysis.boosting.links import LINKS, sampled
from symloss.analysis.boosting.regression import check_regression
from symloss.analysis.claims import start_budget
from symloss.analysis.compare.tasks import declared_task
from symloss.analysis.operands import Operand, is_code, resolve
from symloss.analysis.regression.labels import lists_in
from symloss.analysis.tasks import question, rival_of
from symloss.formulas.derivatives import without_zeros
from symloss.kernel.errors import InputError
from symloss.kernel.terms import TRUE, Term, call, var
from symloss.kernel.text.parser import Parser, parse_formula
from symloss.kernel.text.reading import read_where
from symloss.kernel.text.source import Source
from symloss.lift.boosting.code import CodeObjective
from symloss.lift.boosting.scores import SCORES, Curve
from symloss.lift.calling.code import name_of
from symloss.lift.calling.options import overwritten, own_conditions
from symloss.lift.lifted import Lifted
from symloss.lift.lifting import as_callable, from_code
from symloss.losses.catalog import look_up
from symloss.losses.loss import Loss
from symloss.losses.names import refuse_ambiguous_loss, refuse_ambiguous_names
from symloss.losses.problem import USUAL_LABELS, Labels, read_labels
from symloss.losses.ranges import Ranges
from symloss.losses.sharing import names_in
from symloss.losses.text import Formula, as_text, values_as_text
from symloss.results.boosting import LIBRARIES, Objective, ObjectiveCheck

_MAX_CLASSES = 10_000  # each label is tested with every score
_RESERVED = {"y": "the label", "z": "the raw score", "q": "sigmoid(z)", "p": "the true posterior"}


class _Formulas:
    """An objective in the label y and the raw score z, where q is short for sigmoid(z)."""

    def __init__(self, texts: Sequence[str], where: Sequence[str], labels: Labels | None) -> None:
        self.sources, self.labels = [Source(text) for text in texts], labels
        gradient, hessian = self.sources
        names = gradient.names | hessian.names
        if "p" in names:
            raise InputError("p is the true posterior, which an objective cannot see: write q")
        if "y" not in gradient.names or gradient.names.isdisjoint("zq"):
            raise InputError(
                "write the gradient in the label y and the raw score z, as in 2*(z - y)"
            )
        fixed, self.domain = read_where(list(where), names - _RESERVED.keys(), _RESERVED)
        refuse_ambiguous_names(texts, where)
        self.known = {**fixed, "q": call("sigmoid", var("z"))}

    def _read(self, labels: Mapping[int, Term]) -> Objective:
        def term(source: Source, y: Term) -> Term:
            return without_zeros(Parser(source, {**self.known, "y": y}, "y").read_formula())

        g, h = ({key: [term(source, y)] for key, y in labels.items()} for source in self.sources)
        return Objective(("z",), g, h, self.domain)

    def objective(self) -> Objective:
        labels = self.labels or USUAL_LABELS
        objective = self._read({1: parse_formula(labels[0]), 0: parse_formula(labels[1])})
        settled_by = "q = sigmoid(z)" if "q" in self.sources[0].names else None
        return replace(
            objective, labels=labels, settled_by="--labels" if self.labels else settled_by
        )

    def with_real_labels(self) -> Objective:
        return replace(self._read({0: var("y")}), is_real=True)

    def curve(self, label: float, scores: Sequence[float] = SCORES) -> Curve:
        objective = self.with_real_labels()
        return sampled(objective.real_gradient, objective, scores, label)


def _read_regression_loss(
    operand: Operand, ranges: Ranges, link: str | None
) -> tuple[Loss, str | None]:
    """The loss, and its link unless any may be meant. Its own output is the prediction."""
    where = Ranges(ranges.labels).texts
    if isinstance(operand, str) and not is_code(operand) and not look_up(operand, regression=True):
        source = Source(operand)
        if "q" in source.names and "z" not in source.names:
            operand = " ".join("z" if word == "q" else word for word in source.spelled.split())
        else:
            link = link or "identity"
    elif is_code(operand):
        where += {"exp": ["z > 0"], "sigmoid": ["0 < z < 1"]}.get(link or "", [])
        if link in (None, "identity"):
            where, link = ranges.texts, "identity"
    loss = resolve(operand, where, regression=True)
    if loss.outputs:
        raise InputError(f"--loss is for one score, and this loss has {len(loss.outputs)} outputs")
    return loss, link


def _read_loss(operand: Operand, labels: Labels | None) -> Loss:
    """The loss to compare with. Unlike an analysis, a comparison can serve a regression loss."""
    if is_code(operand):
        targets = None if labels is None else [float(y) for y in labels]
        loss = from_code(operand, output="logit", labels=targets).loss
    else:
        known = operand.loss if isinstance(operand, Lifted) else operand
        loss = known.given(labels=labels) if isinstance(known, Loss) else Loss(known, labels=labels)
    if not loss.is_binary:
        raise InputError("--loss is for one score, and this is a loss of several classes")
    if loss.reading.posteriors is not TRUE:
        raise InputError("an objective is checked for every posterior, so p cannot be bounded")
    if (rival := rival_of(loss)) not in (None, "regression"):
        raise question(loss, rival)
    return loss


def _refuse_mixed_tasks(regression: bool, options: Mapping[str, object], has_ranges: bool) -> None:
    given = [flag for flag, value in options.items() if value]
    if regression and (flags := [flag for flag in given if flag != "--at"]):
        raise InputError(f"{flags[0]} is for classes, and --regression is for real labels")
    if not regression and has_ranges:
        raise InputError("to bound the label y or the raw score z, add --regression")
    if not regression and "--at" in given:
        raise InputError("--at takes real labels: add --regression")


def _conditions_on_code(
    function: Callable[..., Any],
    arguments: Mapping[str, Any],
    where: Sequence[str],
    shared: Sequence[str],
) -> list[str]:
    """The conditions that concern the objective. None may change a setting that it holds."""
    own, kept = own_conditions(function, arguments, where), []
    for text in where:
        held = overwritten(function, text) if text in own else {}
        if held and text not in shared:
            settings = ", ".join(f"{name} = {value}" for name, value in held.items())
            raise InputError(
                f"{name_of(function)} has {settings}, which does not meet {text}\n"
                "To check another setting, pass it with --arg."
            )
        if not held and (text in own or text not in shared):
            kept.append(text)
    return kept


def _check_classes(classes: int | None, labels: Labels | None) -> None:
    if classes is None:
        return
    if type(classes) is not int or not 2 <= classes <= _MAX_CLASSES:
        raise InputError(f"an objective has from 2 to {_MAX_CLASSES} classes, not {classes}")
    if labels not in (None, USUAL_LABELS):
        raise InputError("with --classes, an objective gets class indices, and takes no --labels")


def _require_choice(value: str | None, choices: Mapping[str, object], what: str) -> None:
    if value is not None and value not in list(choices):
        raise InputError(f"the {what} is one of {', '.join(choices)}, not {value!r}")


def check(
    objective: Callable[..., Any] | str | Sequence[Formula],
    where: Sequence[str],
    *,
    loss: Operand | None,
    link: str | None = None,
    labels: Sequence[Formula] | None = None,
    regression: bool = False,
    at: Any = (),
    library: str | None = None,
    classes: int | None,
    arguments: Mapping[str, Any] | None,
    example: Mapping[str, Formula] | None = None,
    timeout: float | None,
    progress: Callable[[str], object],
) -> ObjectiveCheck:
    """Read an objective, given as code or as two formulas, and check it."""
    _require_choice(link, LINKS, "link")
    _require_choice(library, LIBRARIES, "library")
    if classes is not None and (loss is not None or link is not None):
        raise InputError("--loss and --link are for an objective of one score")
    declared = None if labels is None else read_labels(labels)
    ranges, where = Ranges.split(where)
    settled_by = "--regression" if regression else "a regression loss"
    regression = regression or declared_task(loss) == "regression"
    options = {"--labels": declared, "--classes": classes, "--at": lists_in(at)}
    _refuse_mixed_tasks(regression, options, bool(ranges.texts))
    reference, shared = None, []
    if loss is not None:
        if regression:
            reference, link = _read_regression_loss(loss, ranges, link)
        else:
            reference = _read_loss(loss, declared)
        if reference.problem.large_batch is not None:
            raise InputError("--loss couples the examples of a batch, and g is for one example")
        shared = [text for text in where if names_in(text) <= set(reference.parameters)]
        reference = reference.given(shared)
        refuse_ambiguous_loss(reference)
        declared = declared or reference.labels
    given: Given
    if is_code(objective):
        _check_classes(classes, declared)
        function, arguments = as_callable(objective), arguments or {}
        conditions = _conditions_on_code(function, arguments, where, shared)
        real = ranges if regression else None
        libraries = [library] if library else list(LIBRARIES)
        given = CodeObjective(function, conditions, arguments, classes, declared, libraries, real)
    elif isinstance(objective, Sequence) and not isinstance(objective, str) and len(objective) == 2:
        if classes is not None or arguments:
            raise InputError("--classes and --arg are for an objective that is given as code")
        texts = [as_text(formula) for formula in objective]
        names = names_in(texts[0]) | names_in(texts[1])
        conditions = [text for text in where if names_in(text) <= names or text not in shared]
        given = _Formulas(texts, conditions, declared)
    else:
        raise InputError("an objective is code, or two formulas: the gradient and the Hessian")
    point, budget = values_as_text(example or {}), start_budget(timeout)
    if not regression:
        return Judge(given, reference, link, point, budget, progress).verdict()
    read = replace(given.with_real_labels(), ranges=ranges, example=point, settled_by=settled_by)
    return check_regression(read, reference, link, at, budget, progress)
