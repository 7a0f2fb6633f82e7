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
from symloss.lift.boosting import alike
from symloss.lift.boosting.conversions import without_conversions
from symloss.lift.boosting.libraries import NATIVE, Caller, pair_in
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
from symloss.losses.ranges import Ranges
from symloss.numeric import bigfloat
from symloss.results.boosting import LIBRARIES, Objective, swapped

_POSITIVE_LABELS = (2.5, 0.375, 12.5)
_NEGATIVE_LABELS = (-1.75, -12.5)
_MOST_TRACED = 20  # classes, where each has formulas of its own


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
        if rehearsal.classes is not None and output.shape[1] < rehearsal.classes:
            output = output[:, alike.columns_of(rehearsal.classes)]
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


def _with_free_label(given: Arguments, labels: Sequence[float], bound: Term) -> Arguments:
    samples = [{**given.samples[i % len(given.samples)], "y": y} for i, y in enumerate(labels)]
    return replace(given, samples=samples, domain=all_of(given.domain, bound))


def _span(ranges: Ranges | None) -> tuple[float, float]:
    """The raw scores to test on: from -4 to 4, moved or shrunk to lie inside their range."""
    low, high = (
        None if end is None else bigfloat.value(end, {}) for end in (ranges or Ranges()).score_ends
    )
    if low is not None and high is not None:
        return low + (high - low) / 32, high - (high - low) / 32
    if low is not None and low > -4:
        return low + 0.125, low + 8
    if high is not None and high < 4:
        return high - 8, high - 0.125
    return -4, 4


class CodeObjective:
    """An objective that is given as code. It has ``ranges`` if its labels are declared real."""

    def __init__(
        self,
        function: Callable[..., Any],
        where: Sequence[str],
        arguments: Mapping[str, Any],
        classes: int | None,
        labels: Labels | None,
        libraries: Sequence[str],
        ranges: Ranges | None = None,
    ) -> None:
        self.ranges = ranges
        self.function, self.classes, self.labels = function, classes, labels
        self.given = sort_arguments(function, arguments, where, Roles("1", "2"))
        self.parameters = self.given.samples[0]
        code = self.given.code
        values = {k: np.array(x) if isinstance(x, list) else x for k, x in code.fixed.items()}
        values |= {name: self.parameters[symbol] for name, symbol in code.symbolic.items()}
        positive, negative = map(float, labels or USUAL_LABELS)
        self.targets = (positive, negative)
        self.usual: Sequence[float] = self.targets if classes is None else tuple(range(classes))
        if ranges is not None:
            self.usual = tuple(ranges.some_labels(_POSITIVE_LABELS + _NEGATIVE_LABELS))
        plain = [
            Rehearsal(function, values, classes, Caller(library, NATIVE), _span(ranges))
            for library in libraries
        ]
        with preserved(function):
            self.rehearsals, self.uses = survey(plain, self.usual)
        self._real: Objective | None = None

    def objective(self) -> Objective:
        objective = self._lift_alike() or self._lift_each_class()
        rows = {tuple(row) for row in objective.gradient.values()}
        if objective.is_alike:
            own, other = objective.gradient[0]
            rows = {(own,), (swapped(other, "z0", "z1"),)}
        if len(rows) == 1:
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
            labels: Sequence[float] = _POSITIVE_LABELS
            bound = compare(var("y"), ">=")
            if self.ranges is not None:
                labels, bound = self.usual, self.ranges.labels
            elif not np.isnan(self.curve(_NEGATIVE_LABELS[0])).all():
                labels, bound = _POSITIVE_LABELS + _NEGATIVE_LABELS, TRUE
            with preserved(self.function):
                for rehearsal in self.rehearsals:
                    rehearsal.require_rows_apart(labels)
            lifted = self._lift(_with_free_label(self.given, labels, bound), [None])
            g, h = {0: lifted.gradient[1]}, {0: lifted.hessian[1]}
            objective = replace(lifted, gradient=g, hessian=h, is_real=True)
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

    def _lift_alike(self) -> Objective | None:
        """The two entries that describe the objective, if it treats its classes alike."""
        if self.classes is None or self.classes < len(alike.SCORES):
            return None
        with preserved(self.function):
            weights = alike.label_weights(self.rehearsals[-1])
        if weights is None:
            return None
        try:
            lifted = self._lift(self.given, [0, 1], len(alike.SCORES))
        except LiftError:
            if self.classes > _MOST_TRACED:
                raise
            return None  # it may yet be read class by class
        g, h = lifted.gradient[0], lifted.hessian[0]
        for term in (*g, *h):
            if not alike.sees_only_their_total(term, self.classes, self.parameters):
                return None
        return replace(lifted, gradient={0: g}, hessian={0: h}, weights=weights)

    def _lift_each_class(self) -> Objective:
        if self.classes is None:
            return self._lift(self.given, [None])
        if self.classes > _MOST_TRACED:
            raise LiftError(
                f"with more than {_MOST_TRACED} classes, {name_of(self.function)} has to treat "
                "them alike, but for a positive weight on each label's g and h. And one score's g "
                "and h may see the scores of other classes than the label's only through softmax."
            )
        return self._lift(self.given, range(self.classes), self.classes)

    def _read(self, given: Arguments, part: int, score: int | None, width: int | None) -> Reading:
        rehearsal = self.rehearsals[-1]
        entry = _Entry(rehearsal, part, score)
        code = _ObjectiveCode(self.function, given.code.fixed, given.code.symbolic, select=entry)
        try:
            with preserved(self.function):
                return read(replace(given, code=code), "logit", width, self.targets, None)
        except BatchCoupled:
            raise rehearsal.coupled("gh"[part]) from None  # its measurements are of a loss

    def _lift(
        self, given: Arguments, columns: Sequence[int | None], width: int | None = None
    ) -> Objective:
        """The entries in these columns, as formulas in one score or in ``width`` of them."""
        scores = ("z",) if width is None else tuple(f"z{k}" for k in range(width))
        parts: list[dict[int, list[Term]]] = [{}, {}]
        readings = []
        for part, score in product((0, 1), columns):
            readings.append(reading := self._read(given, part, score, width))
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
        columns = []
        for row, y in zip(raw.reshape(len(raw), -1), targets, strict=True):
            if objective.is_alike:
                scores, own = alike.four_scores(row, int(y))
                key, weight = 0, objective.weights[int(y)]
            else:
                scores, own = dict(zip(objective.scores, row, strict=True)), list(range(len(row)))
                key = {"regression": 0, "binary": int(y == labels[0])}.get(objective.task, int(y))
                weight = 1
            columns.append(own)
            point = {**scores, **self.parameters, "y": y}
            for values, terms in zip(
                expected, (objective.gradient, objective.hessian), strict=True
            ):
                values.append([weight * x for x in bigfloat.values(terms[key], point)])
        for rehearsal in self.rehearsals:
            with preserved(self.function):
                table = rehearsal.table(labels)
            for part, whole, values in zip("gh", table, expected, strict=True):
                actual = np.take_along_axis(whole.reshape(len(raw), -1), np.array(columns), axis=1)
                if not agree(np.where(np.isinf(actual), np.nan, actual), np.array(values)):
                    raise LiftError(
                        f"with the arrays that {LIBRARIES[rehearsal.caller.library]} passes, the "
                        f"{part} of {objective.name} is not the formula that was read from it. "
                        "It depends on their dtype, or loses most of its digits in float32."
                    )
