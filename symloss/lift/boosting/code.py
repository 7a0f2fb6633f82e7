"""Lifts an objective's code, and tests the formulas against the calls that the libraries make."""

from __future__ import annotations

import inspect
import io
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from symloss.kernel.terms import TRUE, Term, all_of, compare, substitute, var
from symloss.lift.boosting.conversions import without_conversions
from symloss.lift.boosting.libraries import NATIVE, pair_in
from symloss.lift.boosting.rehearsal import Crash, Rehearsal, agree, bind, survey
from symloss.lift.boosting.scores import SCORES, Curve
from symloss.lift.calling.code import Code, name_of
from symloss.lift.calling.options import Arguments, sort_arguments
from symloss.lift.calling.roles import Roles
from symloss.lift.calling.state import preserved
from symloss.lift.calling.threads import printing_to
from symloss.lift.errors import BatchCoupled, LiftError
from symloss.lift.lifted import provenance
from symloss.lift.reading import Reading, read
from symloss.losses.problem import USUAL_LABELS, Labels
from symloss.numeric import bigfloat
from symloss.results.boosting import LIBRARIES, Objective

_POSITIVE_LABELS = (2.5, 0.375, 12.5)
_NEGATIVE_LABELS = (-1.75, -12.5)


@dataclass(frozen=True)
class _Entry:
    """Picks g or h for one score."""

    rehearsal: Rehearsal
    part: int
    score: int | None

    def __call__(self, result: Any, output: Any) -> Any:
        values = pair_in(result)[self.part]
        if not hasattr(values, "shape"):
            values = np.asarray(values)
        if isinstance(values, np.ndarray) and hasattr(output, "new_tensor"):
            values = output.new_tensor(values)
        values = self.rehearsal.caller.arranged(values, tuple(output.shape))
        return values if self.score is None else values[:, self.score]


@dataclass(frozen=True)
class _ObjectiveCode(Code):
    """Called by position, with one library's arguments, on the arrays of a lift.

    Where there is a parameter named y, it stands in for every label.
    """

    def evaluate_batch(
        self, output: Any, target: Any, parameters: Mapping[str, Any], array: Callable[[Any], Any]
    ) -> Any:
        assert isinstance(self.select, _Entry)
        rehearsal = self.select.rehearsal
        if target.ndim != 1 or output.ndim != (1 if rehearsal.classes is None else 2):
            raise TypeError("neither library passes arrays of this shape")
        given = {k: array(x) if isinstance(x, list) else x for k, x in self.fixed.items()}
        given |= {name: parameters[symbol] for name, symbol in self.symbolic.items()}
        function, rest = bind(self.function, given)
        if function is not self.function:  # the search for state needs the instance
            self.seen.bound = replace(
                self,
                function=function,
                fixed={name: x for name, x in self.fixed.items() if name in rest},
                symbolic={name: x for name, x in self.symbolic.items() if name in rest},
                given=frozenset(given.keys() - rest.keys()),
            )
        if not isinstance(output, np.ndarray):
            function = without_conversions(function)
        labels = 0.0 * target + parameters["y"] if "y" in parameters else 1.0 * target
        weights = 0.0 * target + 1 if rehearsal.weighted else None
        data = rehearsal.caller.training_set(labels, weights)
        with printing_to(io.StringIO()):
            return self.select(rehearsal.caller.call(function, rest, output, data), output)


def _with_free_label(given: Arguments, labels: Sequence[float]) -> Arguments:
    samples = [{**given.samples[i % len(given.samples)], "y": y} for i, y in enumerate(labels)]
    bound = TRUE if min(labels) < 0 else compare(var("y"), ">=")
    return replace(given, samples=samples, domain=all_of(given.domain, bound))


class CodeObjective:
    """An objective that is given as code."""

    def __init__(
        self,
        function: Callable[..., Any],
        where: Sequence[str],
        arguments: Mapping[str, Any],
        classes: int | None,
        labels: Labels | None,
        libraries: Sequence[str],
    ) -> None:
        self.function, self.classes, self.labels = function, classes, labels
        self.given = sort_arguments(function, arguments, where, Roles("1", "2"))
        self.parameters = self.given.samples[0]
        code = self.given.code
        values = {k: np.array(x) if isinstance(x, list) else x for k, x in code.fixed.items()}
        values |= {name: self.parameters[symbol] for name, symbol in code.symbolic.items()}
        positive, negative = map(float, labels or USUAL_LABELS)
        self.targets = (positive, negative)
        self.usual = self.targets if classes is None else tuple(range(classes))
        with preserved(function):
            self.rehearsals, self.uses = survey(function, values, classes, self.usual, libraries)
        self._real: Objective | None = None

    def objective(self) -> Objective:
        objective = self._lift(self.given)
        if len({tuple(row) for row in objective.gradient.values()}) == 1:
            raise LiftError(
                f"the gradient of {objective.name} does not depend on the label. An objective "
                "returns (gradient, hessian), in that order. For other labels, add --labels."
            )
        self._test(objective, self.usual)
        declared = None
        if self.classes:
            declared = "--classes"
        elif self.labels:
            declared = "--labels"
        return replace(objective, labels=self.labels or USUAL_LABELS, settled_by=declared)

    def with_real_labels(self) -> Objective:
        if self._real is None:
            labels: tuple[float, ...] = _POSITIVE_LABELS
            if not np.isnan(self.curve(_NEGATIVE_LABELS[0])).all():
                labels += _NEGATIVE_LABELS
            with preserved(self.function):
                for rehearsal in self.rehearsals:
                    rehearsal.require_rows_apart(labels)
            lifted = self._lift(_with_free_label(self.given, labels))
            g, h = {0: lifted.gradient[1]}, {0: lifted.hessian[1]}
            objective = replace(lifted, gradient=g, hessian=h, real_labels="any")
            self._test(objective, labels)
            self._real = objective
        return self._real

    def curve(self, label: float, scores: Sequence[float] = SCORES) -> Curve:
        rehearsal = self.rehearsals[-1]
        data = rehearsal.training_set(np.full(len(scores), label))
        try:
            with preserved(self.function):
                return np.array(rehearsal.round(np.array(scores), data)[0])
        except Crash:
            return np.full(len(scores), np.nan)

    def _read(self, given: Arguments, part: int, score: int | None) -> Reading:
        rehearsal = self.rehearsals[-1]
        entry = _Entry(rehearsal, part, score)
        code = _ObjectiveCode(self.function, given.code.fixed, given.code.symbolic, select=entry)
        try:
            with preserved(self.function):
                return read(replace(given, code=code), "logit", self.classes, self.targets, None)
        except BatchCoupled:
            raise rehearsal.coupled("gh"[part]) from None  # its measurements are of a loss

    def _lift(self, given: Arguments) -> Objective:
        columns: Sequence[int | None] = [None] if self.classes is None else range(self.classes)
        scores = tuple("z" if k is None else f"z{k}" for k in columns)
        parts: list[dict[int, list[Term]]] = [{}, {}]
        readings = []
        for part, score in product((0, 1), columns):
            readings.append(reading := self._read(given, part, score))
            names = dict(zip(reading.subject.names, map(var, scores), strict=True))
            for label, path in reading.paths.items():
                parts[part].setdefault(label, []).append(substitute(path.value, names))
        first = readings[0]
        check = replace(first.check, error=max(r.check.error for r in readings))
        roundings = tuple(dict.fromkeys(note for r in readings for note in r.roundings))
        return Objective(
            scores,
            parts[0],
            parts[1],
            self.given.domain,
            name_of(self.function),
            tuple(provenance(first.subject.frontend.title, check, roundings)),
            roles=self._roles(),
            uses=self.uses,
        )

    def _roles(self) -> tuple[str, str] | tuple[None, None]:
        rehearsal = self.rehearsals[-1]
        names = list(inspect.signature(bind(self.function, rehearsal.arguments)[0]).parameters)
        if len(names) < 2:
            return None, None
        first, second = names[:2]
        return (first, second) if rehearsal.caller.interface == NATIVE else (second, first)

    def _test(self, objective: Objective, labels: Sequence[float]) -> None:
        """The lift ran on other dtypes than the libraries pass, so their calls must confirm it."""
        raw, targets = self.rehearsals[0].examples(labels)
        expected: list[list[list[float]]] = [[], []]
        for row, y in zip(raw.reshape(len(raw), -1), targets, strict=True):
            point = {**dict(zip(objective.scores, row, strict=True)), **self.parameters, "y": y}
            key = {"regression": 0, "binary": int(y == labels[0])}.get(objective.task, int(y))
            for values, terms in zip(
                expected, (objective.gradient, objective.hessian), strict=True
            ):
                values.append([bigfloat.value(term, point) for term in terms[key]])
        for rehearsal in self.rehearsals:
            with preserved(self.function):
                table = rehearsal.table(labels)
            for part, actual, values in zip("gh", table, expected, strict=True):
                formula = np.reshape(values, actual.shape)
                if not agree(np.where(np.isinf(actual), np.nan, actual), formula):
                    raise LiftError(
                        f"with the arrays that {LIBRARIES[rehearsal.caller.library]} passes, the "
                        f"{part} of {objective.name} is not the formula that was read from it. "
                        "It depends on their dtype, or loses most of its digits in float32."
                    )
