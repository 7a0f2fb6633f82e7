"""Runs an objective as each library would, on training sets of real sizes."""

from __future__ import annotations

import copy
import inspect
import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from symloss.lift.boosting.libraries import NATIVE, SCIKIT, Caller, TrainingSet, pair_in
from symloss.lift.calling.code import name_of
from symloss.lift.calling.threads import printing_to, without_warnings
from symloss.lift.errors import BatchCoupled, LiftError, describe
from symloss.lift.frameworks.frontend import Floats
from symloss.losses.problem import Ambiguous
from symloss.results.boosting import LIBRARIES, Use

_EXAMPLES = 60
_ROWS = (5003, 1009, 211)  # primes, so that no mix-up of rows and classes can come out even
_MOST_NUMBERS = 2**18  # of scores in one call, unless there are thousands of classes
_TOLERANCE = 1e-3  # XGBoost's scores are float32, and so is most arithmetic on them
_HUGE = 1e4  # times the usual size of g or h


class Crash(LiftError):
    """The objective raises, or the library rejects its result."""


def bind(
    function: Callable[..., Any], arguments: Mapping[str, Any]
) -> tuple[Callable[..., Any], dict[str, Any]]:
    """What the library is given, and the arguments that remain to be passed at each call.

    A class is instantiated, and an instance is copied before it takes new settings.
    """
    rest = dict(arguments)
    if inspect.isclass(function):
        later = list(inspect.signature(function.__call__).parameters)[3:]
        build: Callable[..., Any] = function
        return build(**{name: rest.pop(name) for name in arguments if name not in later}), rest
    if not inspect.isroutine(function) and not isinstance(function, partial):
        settings = [name for name in arguments if hasattr(function, name)]
        if settings:
            function = copy.deepcopy(function)
        for name in settings:
            setattr(function, name, rest.pop(name))
    return function, rest


def agree(first: Floats, second: Floats) -> bool:
    """Whether two arrays of values of g, or of h, are equal but for rounding."""
    finite = np.abs(second[np.isfinite(second)])
    usual = float(np.median(finite)) if finite.size else 0.0
    # Beside a pole, float32 rounds the guard itself: 1 + (-1 + 1e-6) is off by 1%.
    tolerance = np.where(np.abs(second) > _HUGE * max(usual, 1), 0.1, _TOLERANCE)
    floor = _TOLERANCE * usual / 10 + 1e-12
    return bool(np.isclose(first, second, tolerance, floor, equal_nan=True).all())


def _both_agree(first: Floats, second: Floats) -> bool:
    return all(map(agree, first, second))


@dataclass(frozen=True)
class Rehearsal:
    """An objective with its arguments, and one way to call it.

    The raw scores lie in the ``span``. With ``weighted``, every training set has weights, as some
    objectives require. Results are arrays with g at index 0 and h at index 1.
    """

    function: Callable[..., Any]
    arguments: Mapping[str, Any]
    classes: int | None
    caller: Caller
    span: tuple[float, float] = (-4, 4)
    weighted: bool = False

    def examples(self, labels: Sequence[float]) -> tuple[Floats, Floats]:
        """The raw scores and labels of which all training sets are made."""
        shape = (_EXAMPLES,) if self.classes is None else (_EXAMPLES, self.classes)
        raw = np.random.default_rng(0).uniform(*self.span, shape).astype(np.float32)
        return raw.astype(float), np.resize(np.array(labels, float), _EXAMPLES)

    def training_set(self, labels: Floats, weights: Floats | None = None) -> TrainingSet:
        if weights is None and self.weighted:
            weights = np.ones(len(labels))
        narrow = None if weights is None else weights.astype(np.float32)
        return self.caller.training_set(labels.astype(np.float32), narrow)

    def _returned(self, raw: Floats, data: TrainingSet) -> tuple[Any, Any]:
        with without_warnings(), printing_to(io.StringIO()):
            function, rest = bind(self.function, self.arguments)
            return pair_in(self.caller.call(function, rest, self.caller.scores(raw), data))

    def round(self, raw: Floats, data: TrainingSet) -> Floats:
        """g and h for one round of boosting."""
        accepted = self.caller.accepted
        try:
            g, h = self._returned(raw, data)
            with np.errstate(all="ignore"):
                return np.array([accepted(g, raw.shape, "g"), accepted(h, raw.shape, "h")])
        except (Exception, SystemExit) as error:
            raise Crash(describe(error)) from error

    def table(self, labels: Sequence[float]) -> Floats:
        """g and h for each of the examples."""
        raw, targets = self.examples(labels)
        return self.round(raw, self.training_set(targets))

    def require_rows_apart(self, labels: Sequence[float]) -> None:
        """Each example must get the same g and h in every round, and among any other rows."""
        name, (raw, targets) = name_of(self.function), self.examples(labels)
        data = self.training_set(targets)
        table = self.round(raw, data)
        if not _both_agree(self.round(raw, data), table):
            raise LiftError(
                f"{name} gives another result in the second round, for the same scores: it is "
                "random, keeps state, or changes the labels in place (LightGBM does not copy them)."
            )
        size = next((n for n in _ROWS if n * (self.classes or 1) <= _MOST_NUMBERS), _ROWS[-1])
        for rows in _training_sets(targets, size):
            result = self.round(raw[rows], self.training_set(targets[rows]))
            for part, actual, expected in zip("gh", result, table[:, rows], strict=True):
                if not agree(actual, expected):
                    raise self.coupled(part)

    def coupled(self, part: str) -> BatchCoupled:
        name, (raw, targets) = name_of(self.function), self.examples([0, 1])
        if self.classes is not None:
            values = self._returned(raw, self.training_set(targets))["gh".index(part)]
            if values.shape != raw.shape:
                order = "row by row" if self.caller.library == "xgboost" else "class by class"
                return BatchCoupled(
                    f"{name} returns a flat {part}, which is read {order}, and so one row's {part} "
                    "depends on the others. Both libraries take the shape (rows, classes)."
                )
        return BatchCoupled(
            f"{name} couples the rows: one row's {part} depends on the others, as when a class "
            "weight, a mean or the number of rows is taken from the data. No per-example formula "
            "describes it. Pass that number in as an argument."
        )

    def weights(self, labels: Sequence[float]) -> str:
        """What becomes of sample weights: "applied", "ignored", "rejected" or "misapplied"."""
        raw, targets = self.examples(labels)
        weights = np.random.default_rng(1).integers(1, 17, _EXAMPLES) / 4
        try:
            result = self.round(raw, self.training_set(targets, weights))
            table = self.table(labels)
        except Crash:
            return "rejected"
        if _both_agree(result, table):
            return "ignored"
        scaled = table * (weights if self.classes is None else weights[:, None])
        # Weights that are normalised differ by one factor, which g and h must share.
        finite = np.isfinite(result[0]) & np.isfinite(scaled[0])
        scaled *= np.abs(result[0][finite]).sum() / max(np.abs(scaled[0][finite]).sum(), 1e-300)
        # A small floor under h may come after the weights.
        floor = table[1].min()
        if floor < table[1].max() / 10:
            floored = (table[1] == floor) | (result[1] == floor)
            scaled[1][floored] = result[1][floored]
        return "applied" if _both_agree(result, scaled) else "misapplied"


def _training_sets(labels: Floats, size: int) -> Iterator[Any]:
    """Indices of examples: a few, thousands, one label alone or nearly so, and one repeated."""
    generator = np.random.default_rng(2)
    everything = np.arange(_EXAMPLES)
    yield everything[3:10]
    yield generator.choice(everything, size)
    for common in dict.fromkeys([labels.min(), labels.max()]):
        yield everything[labels == common]
        rows = generator.choice(everything[labels == common], size)
        rows[generator.choice(size, 12, replace=False)] = everything[:12]
        yield rows
    yield np.array([*everything[:12], *[12] * 500])


def _interface(native: Sequence[Rehearsal], labels: Sequence[float]) -> str:
    """An objective is native if it treats its second argument as a dataset."""
    for rehearsal in native:
        raw, targets = rehearsal.examples(labels)
        data = rehearsal.training_set(targets)
        with suppress(Crash):  # what it asked for before it failed still shows the interface
            rehearsal.round(raw, data)
        if data.used:
            return NATIVE
    return SCIKIT


def _rehearse(rehearsal: Rehearsal, labels: Sequence[float]) -> tuple[Rehearsal, Use]:
    """One library's way to call the objective, and what a verdict would cover there."""
    try:
        rehearsal.table(labels)
    except Crash as crash:
        rehearsal = replace(rehearsal, weighted=True)
        weights = rehearsal.weights(labels)
        if weights == "misapplied":
            raise Crash(
                f"{crash}. With sample weights it runs, but does not multiply both g and h by them"
            ) from crash
        if weights != "applied":
            raise
    rehearsal.require_rows_apart(labels)
    weights = "required" if rehearsal.weighted else rehearsal.weights(labels)
    if weights == "misapplied":
        raise LiftError(
            f"on weighted data, {name_of(rehearsal.function)} does not multiply each row's g and "
            "h by its weight. Multiply both, or neither."
        )
    interfaces = [rehearsal.caller.interface]
    if interfaces == [NATIVE] and _serves_scikit_learn_too(rehearsal, labels):
        interfaces.append(SCIKIT)
    return rehearsal, Use(tuple(interfaces), weights)


def _serves_scikit_learn_too(native: Rehearsal, labels: Sequence[float]) -> bool:
    other = replace(native, caller=Caller(native.caller.library, SCIKIT))
    try:
        same = _both_agree(other.table(labels), native.table(labels))
    except Crash:
        return False
    return same and other.weights(labels) == native.weights(labels)


def survey(
    plain: Sequence[Rehearsal], labels: Sequence[float]
) -> tuple[list[Rehearsal], dict[str, Use]]:
    """The calls that one verdict can cover, and what happens in each library.

    ``plain`` holds the native call of each library.
    A library in which the objective crashes is left out, since a crash misleads nobody. If it
    runs in both but not alike, no verdict would be true of both, and the user has to choose.
    """
    function, classes = plain[0].function, plain[0].classes
    libraries = [native.caller.library for native in plain]
    interface = _interface(plain, labels)
    working: list[Rehearsal] = []
    uses: dict[str, Use] = {}
    faults: dict[str, LiftError] = {}
    for library, native in zip(libraries, plain, strict=True):
        try:
            rehearsal, uses[library] = _rehearse(
                replace(native, caller=Caller(library, interface)), labels
            )
        except Crash as crash:
            uses[library] = Use(error=str(crash))
        except LiftError as fault:
            faults[library] = fault
        else:
            working.append(rehearsal)
    if faults and not working:
        raise next(iter(faults.values()))
    if not working:
        raise _crashes(function, uses, interface, classes)
    name = name_of(function)
    choices = [(f"If you train with {LIBRARIES[x]}, add", f"--library {x}") for x in libraries]
    if faults:
        library, error = next(iter(faults.items()))
        doubt = f"{name} runs in both libraries, but not alike. In {LIBRARIES[library]}, {error}"
        raise Ambiguous(doubt, choices)
    if not _both_agree(working[0].table(labels), working[-1].table(labels)):
        raise Ambiguous(
            f"{name} gives other values in XGBoost than in LightGBM. They pass other arguments, "
            "and XGBoost's scores are float32, in which a finite difference loses its digits.",
            choices,
        )
    return working, uses


def _crashes(
    function: Callable[..., Any], uses: Mapping[str, Use], interface: str, classes: int | None
) -> LiftError:
    lines = [f"{name_of(function)} failed when it was called as in training:"]
    lines += [f"  {LIBRARIES[library]}: {use.error}" for library, use in uses.items()]
    if interface == NATIVE:
        lines.append("It is called as f(raw_scores, dataset). The labels are float32.")
    else:
        lines.append(
            "It uses no dataset, so it is called as f(y_true, raw_scores), with float32 labels. "
            "LightGBM fills a third and a fourth parameter with the weights and the groups, "
            "or with None."
        )
    lines.append("Give its other arguments with --arg NAME=VALUE.")
    if classes is None:
        lines[-1] += " If it takes a row of scores for each example, add --classes N."
    return LiftError("\n".join(lines))
