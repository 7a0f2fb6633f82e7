"""Which labels a boosting objective is written for, and a verdict that is true of them.

Samples here only choose the questions. Every answer is the kernel's.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Protocol

import numpy as np

from symloss.analysis.boosting.claims import Checker, Y
from symloss.analysis.boosting.links import Target, needs_probability, sampled, with_fitting_link
from symloss.analysis.boosting.regression import statistic_of
from symloss.analysis.boosting.verdicts import check_pair, what_it_learns
from symloss.kernel.errors import InputError
from symloss.kernel.terms import TRUE, Term, all_of, compare
from symloss.lift.boosting.scores import SCORES, Curve, loss_with
from symloss.losses import evidence
from symloss.losses.catalog import look_up
from symloss.losses.loss import Loss
from symloss.losses.problem import BINARY, REGRESSION, SIGNED, Ambiguous
from symloss.losses.ranges import Ranges
from symloss.results.boosting import FAULTS, Objective, ObjectiveCheck
from symloss.results.verdict import Verdict, assignment
from symloss.search.budget import Budget

_MIDDLE = SCORES.index(0)
_TEST = "a test of the label"
# The catalog's losses that regression uses too. Its other names declare a classification.
_DISTANCES = ("mse", "mae", "minkowski", "huber", "log-cosh", "poisson", "itakura-saito")


class Given(Protocol):
    """An objective as the user gave it, which can be read with other labels too."""

    def objective(self) -> Objective:
        """With the declared labels, or 1 and 0, or the classes."""

    def with_real_labels(self) -> Objective:
        """With y free. Raises ``InputError`` if it cannot be read so."""

    def curve(self, label: float, scores: Sequence[float] = SCORES) -> Curve:
        """g for this label."""


def _is_distance(loss: Loss) -> bool:
    entry = look_up(loss.name) if loss.name in _DISTANCES else None
    return entry is not None and entry.formula == loss.formula


def _signs(curve: Curve) -> set[int]:
    """The signs that a gradient takes, rounding aside."""
    noise = 1e-6 * np.nanmax([0, *np.abs(curve[_MIDDLE - 2 : _MIDDLE + 3])])
    return {sign for sign in (1, -1) if (sign * curve > noise).any()}


def _turns(curve: Curve) -> bool:
    """Whether some score fits the label."""
    return len(_signs(curve)) == 2


def _same(first: Curve, second: Curve) -> bool:
    return bool(np.allclose(first, second, rtol=1e-5, atol=1e-9, equal_nan=True))


def _opposed(one: Curve, zero: Curve) -> bool:
    """Whether 1 and 0 pull opposite ways at every score. A regression stops at its label."""
    return (_signs(one), _signs(zero)) in [({-1}, {1}), ({1}, {-1})]


def _evidence(one: Curve, zero: Curve, curve: Callable[[float], Curve]) -> str | None:
    """What shows that a gradient is written for two classes."""
    if _opposed(one, zero):
        return "labels that pull opposite ways at every score"
    if all(np.isnan(curve(y)).all() for y in (2.5, 40)):
        return "a failure on other labels"
    if _turns(curve(0.5)) and not _turns(curve(1.5)) and not _turns(curve(-0.5)):
        return "a prediction between 0 and 1"
    return None


def _tests_the_label(curve: Callable[[float], Curve]) -> bool:
    """An equality test makes 1 differ from both its neighbours, and a threshold makes all alike."""
    middle = slice(_MIDDLE - 4, _MIDDLE + 5)
    below, at, above = (curve(y)[middle] for y in (1 - 2**-12, 1, 1 + 2**-12))
    singled_out = np.abs(below - at).sum() > 100 * np.abs(below - above).sum() + 1e-3
    return bool(singled_out) or all(_same(curve(y), curve(1)) for y in (0.75, 2.5, 40))


def _refuse_signed(name: str, value: evidence.Value) -> None:
    if evidence.is_constant(value, 0, "logit"):
        doubt = "the label 0 gives no gradient at all"
    elif evidence.best_output(value, 1) is None and evidence.wants_signed_labels(value):
        doubt = "the label 1 pulls its score up without end, -1 pulls it down, and 0 does neither"
    else:
        return
    raise Ambiguous(
        f"{name} does not look written for the labels 1 and 0: {doubt}.",
        [SIGNED, BINARY, REGRESSION],
    )


class Judge:
    """Checks an objective under each natural reading of its labels."""

    def __init__(
        self,
        given: Given,
        loss: Loss | None,
        link: str | None,
        example: Mapping[str, str],
        budget: Budget,
        progress: Callable[[str], object],
    ) -> None:
        self.given, self.loss, self.example = given, loss, example
        self.budget, self.progress = budget, progress
        self.objective = self._within_range(given.objective())
        self.lack = Checker(self.objective, budget).lack_of_example()
        self.target = None if loss is None else self._target(loss, link)
        self.link = link if self.target is None else self.target.link
        self.learns = cache(partial(what_it_learns, self.objective, budget, progress))

    def _within_range(self, objective: Objective) -> Objective:
        domain = objective.domain
        if self.loss is not None:
            domain = all_of(domain, self.loss.reading.domain)
        return replace(objective, domain=domain, example=self.example)

    def _target(self, loss: Loss, link: str | None) -> Target:
        target = Target.of(loss)
        if link is not None or loss.output == "z":
            return replace(target, link=link or "identity")
        if self._loss_declares() or needs_probability(target, self.objective):
            return replace(target, link="sigmoid")
        return with_fitting_link(target, self.objective)

    def _loss_declares(self) -> str | None:
        """What shows that the loss is for two classes, apart from its labels."""
        loss = self.loss
        if loss is None or _is_distance(loss):
            return None
        if loss.is_lifted:
            return None if loss.evidence.rival == "regression" else "the code of the loss"
        if loss.targets is not None or loss.form not in (None, "gradient"):
            return "the form of the loss"
        return None if loss.origin is None else loss.origin.settled_by

    def _real_target(self) -> Target | None:
        if self.loss is None or self.target is None:
            return None
        return self.target.with_real_labels(self.loss)

    def _curve(self, term: Term, label: float = 0.0) -> Curve:
        return sampled(term, self.objective, SCORES, label)

    def _loss_curve(self, label: float) -> Curve:
        target = self._real_target()
        assert target is not None
        return self._curve(target.gradient()[0][0], label)

    def _loss_fits_real_labels(self) -> bool:
        if self.loss is None or self.target is None:
            return False
        if self.loss.is_lifted:
            return self.loss.evidence.rival == "regression"
        return _turns(self._loss_curve(2.5)) and not _same(*map(self._loss_curve, (2.5, 40)))

    def _settled_by(self) -> str | None:
        """What shows that the task is binary."""
        value = loss_with(self.given.curve)
        _refuse_signed(self.objective.name or "this objective", value)
        if found := self.objective.settled_by or self._loss_declares():
            return found
        if evidence.weighs_by_the_label(value, "logit"):
            return None
        if self.link == "sigmoid" and not (self.target and self.target.open_link):
            return "the sigmoid link"
        one, zero = (self._curve(self.objective.gradient[y][0]) for y in (1, 0))
        if found := _evidence(one, zero, self.given.curve):
            return found
        if _tests_the_label(self.given.curve):
            # Beside a loss for real labels, the test may be the bug.
            return None if self._loss_fits_real_labels() else _TEST
        return None if self.target is None else self._settled_by_the_loss(self.target)

    def _settled_by_the_loss(self, target: Target) -> str | None:
        one, zero = (self._curve(target.gradient()[y][0]) for y in (1, 0))
        if _opposed(one, zero):
            return "a loss whose labels pull opposite ways at every score"
        if self.loss is None or self.loss.origin is not None:
            return None
        if found := _evidence(one, zero, self._loss_curve):
            return found
        return _TEST if _tests_the_label(self._loss_curve) else None

    def _check(self, objective: Objective, target: Target | None) -> ObjectiveCheck:
        objective = replace(objective, link=self.link)
        return check_pair(objective, target, self.budget, self.progress, self.learns)

    def _check_real(self, labels: Term) -> ObjectiveCheck:
        objective = self._within_range(self.given.with_real_labels())
        return self._check(replace(objective, ranges=Ranges(labels)), self._real_target())

    def verdict(self) -> ObjectiveCheck:
        objective = self.objective
        if self.lack is not None:
            return ObjectiveCheck(objective, {"defined": Verdict(reason=self.lack.reason)})
        if objective.task == "classes":
            return self._check(objective, None)
        settled_by = "--labels" if objective.settled_by == "--labels" else self._settled_by()
        if settled_by is None:
            result = self._under_each_reading()
        else:
            result = self._check(replace(objective, settled_by=settled_by), self.target)
        if result.verdicts["defined"].verdict == "refuted":
            return result
        if result.objective.is_real:
            learned = statistic_of(result.objective, self.budget, self.progress)
            result = replace(result, regression=learned)
        return replace(result, analysis=self.learns())

    def _fits_negative_labels(self) -> bool:
        if self.loss is not None and self.loss.evidence.label_range:
            return False  # the code of the loss does not
        if _turns(self.given.curve(-2.5)):
            return True
        return self.loss is not None and _turns(self._loss_curve(-2.5))

    def _under_each_reading(self) -> ObjectiveCheck:
        """The labels may be 1 and 0, positive, or any that the objective or the loss can fit."""
        name = self.objective.name or "this objective"
        try:
            self.given.with_real_labels()
            self._real_target()
        except InputError as error:
            doubt = f"nothing shows that {name} is for two classes, and with real labels {error}"
            raise Ambiguous(doubt, [BINARY, REGRESSION]) from error
        widest = self._check_real(TRUE if self._fits_negative_labels() else compare(Y, ">="))
        if widest.status == "proved":
            return widest  # its claims include those of the other readings
        binary = self._check(self.objective, self.target)
        if binary.status != "refuted":
            if widest.status == "unknown":
                return widest
            raise _ask(name, widest, binary)
        positive = self._check_real(compare(Y, ">"))
        if positive.status != "refuted":
            raise _ask(name, binary, positive)
        return widest if widest.status == "refuted" else binary


def _ask(name: str, refuted: ObjectiveCheck, other: ObjectiveCheck) -> Ambiguous:
    point = refuted.verdicts[refuted.faults[0]].failing_values()
    place = f" (at {assignment(point)})" if point else ""
    outcome = "it passes" if other.status == "proved" else "no fault was found"
    return Ambiguous(
        f"the verdict on {name} depends on its labels.\n"
        f"If they are {other.problem.label_text}, {outcome}.\n"
        f"If they are {refuted.problem.label_text}, it is refuted: "
        f"{FAULTS[refuted.faults[0]]}{place}.",
        [BINARY, REGRESSION],
    )
