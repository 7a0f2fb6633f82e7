"""From a lift of three groups of classes to one of all N."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from itertools import chain
from typing import TypeVar

import numpy as np

from symloss.kernel.terms import TRUE, Term, num, substitute, var
from symloss.lift.calling.options import Arguments, Request
from symloss.lift.calling.subject import Path, Subject
from symloss.lift.errors import LiftError, NotAlike
from symloss.lift.frameworks.frontend import Floats
from symloss.lift.lifted import Lifted
from symloss.lift.reading import Reading
from symloss.lift.tracing import building as al
from symloss.lift.tracing.branches import ordinary_points
from symloss.lift.tracing.writing import as_vector, in_common
from symloss.lift.vectors.checking import LabelTests
from symloss.lift.vectors.generalising import vectors_in
from symloss.lift.vectors.groups import GROUPS, REST, Groups
from symloss.lift.vectors.writing import listed, text
from symloss.losses.sharing import names_in
from symloss.numeric import bigfloat

_MOST_SUSPECTS = 6
MAX_NUMBERED = 20  # classes of code that tells them apart
_Read = TypeVar("_Read")


def by_groups(lift: Callable[[Request], _Read], request: Request, name: str) -> _Read:
    """Lift with the classes in three groups, or failing that with each on its own."""
    size = request.classes
    if size is None or size <= GROUPS:
        return lift(request)
    taken = {*map(str, request.arguments.values()), *chain(*map(names_in, request.where))}
    try:
        return lift(replace(request, classes=GROUPS, groups=Groups(size, taken)))
    except NotAlike as error:
        if size > MAX_NUMBERED:
            raise NotAlike(
                f"{name} is not one formula for all of its {size} classes: {error}. Code that "
                "tells its classes apart by more than a constant for each is read for up to "
                f"{MAX_NUMBERED} classes."
            ) from None
    except LiftError:
        if size > MAX_NUMBERED:
            raise
    return lift(request)


def with_lists(given: Arguments, subject: Subject) -> Arguments:
    """The arguments, with a parameter for each group's entry of each list that the code holds."""
    groups = subject.groups
    if groups is None:
        return given
    alone = subject.for_one_example(given.samples[0])
    point, elsewhere = ordinary_points(alone, given.samples[:1], 2)
    try:
        first, _ = (alone.trace(point, label) for label in alone.labels)
    except NotAlike:
        raise
    except LiftError:
        return given  # reading it names the cause, or finds a layout in which it can be traced
    if first.condition is TRUE:
        as_vector(alone, first.value, 0)  # so that code which numbers its classes is found early
    entries = groups.entries()
    rests = {f"{name}[{REST}]": name for name in groups.lists}
    for entry in sorted(rests.keys() & first.value.names):
        entries[entry] = _stand_in(alone, first, {**point, **entries}, rests[entry])
    if first.condition is TRUE and not first.value.names.isdisjoint(rests):
        elsewhere |= entries
        original = alone.run_one(elsewhere, 0, alone.finest_dtype(elsewhere))[0]
        if not bigfloat.close(original, bigfloat.value(first.value, elsewhere), 1e-4):
            raise NotAlike(
                "it sums terms in which a constant for each class is more than a factor, as in "
                "softplus(z + b)"
            )
    return replace(given, samples=[{**sample, **entries} for sample in given.samples])


def _stand_in(subject: Subject, path: Path, point: Mapping[str, float], name: str) -> float:
    """The one entry that, given to all the rest, makes a sum over them what their own entries do.

    It is the same at every output if each term is a function of the entry times one of the
    outputs, as with class weights and with priors that are added to the scores.
    """
    assert subject.groups is not None
    rest = subject.groups.rest_of(subject.groups.lists[name])
    low, high = float(rest.min()), float(rest.max())
    original = subject.run_one(point, 0, subject.finest_dtype(point))[0]

    def is_above(entry: float) -> bool:
        return bigfloat.value(path.value, {**point, f"{name}[{REST}]": entry}) > original

    at_low = is_above(low)
    return bigfloat.boundary(low, high, lambda entry: is_above(entry) == at_low, 60)


def widened(
    lifted: Lifted,
    reading: Reading,
    parameters: Mapping[str, float],
    paths: Mapping[int, Path],
    potentials: Mapping[int, Term] | None,
) -> Lifted:
    """The lift for all the classes, once it has been tested on them.

    ``paths`` are those of the reading, perhaps without their clamps. ``potentials`` are the losses
    that have the code's gradient, if its value does not.
    """
    subject, groups = reading.subject, reading.subject.groups
    assert groups is not None
    traced = {label: path.value for label, path in reading.paths.items()}
    term, scale = in_common(subject, potentials or traced)
    common, own_scale = in_common(subject, {label: path.value for label, path in paths.items()})
    gradient = paths[0].gradient
    if is_mean := lifted.problem.large_batch is not None:
        term, common, gradient = _undivided(term), _undivided(common), None
    follows_gradient = lifted.mismatch is None or lifted.potential is not None
    by_gradient = paths[0].gradient is not None and follows_gradient
    tests = LabelTests(subject, groups, term, parameters, by_gradient)
    measured = tests.weights()
    _trace_suspects(subject, parameters, [k for k in tests.mentioned() if measured[k] > 0])
    if is_mean:
        lifted = _in_batches(lifted, subject, tests, measured)
    weights = _rounded(measured * float(scale), tests.dtype)
    lists, factor = dict(groups.lists), num(scale)
    if np.ptp(weights) > 0:
        lists[name := groups.unused_name()] = weights
        factor = var(f"{name}[y]")
    value = al.mul(factor, own_scale / scale, common)
    potential = al.mul(factor, term) if potentials else None
    used = {name.removesuffix("[y]") for name in value.names | (potential or value).names}
    return replace(
        _renumbered(lifted, groups),
        classes=groups.size,
        problem=replace(lifted.problem, classes=groups.size),
        where=(*lifted.where, *(listed(name, lists[name]) for name in lists if name in used)),
        notes=(*lifted.notes, *_notes(groups, len(tests.factors), weights)),
        value=text(value),
        gradient=_gradient(subject, gradient, al.div(factor, scale)) if gradient else None,
        potential=text(potential) if potential else None,
    )


def _trace_suspects(subject: Subject, parameters: Mapping[str, float], labels: list[int]) -> None:
    """Labels that the code mentions may differ where no test goes, as by a clamp far out."""
    groups = subject.groups
    assert groups is not None
    point = ordinary_points(subject, [parameters], 1)[0]
    usual = subject.trace(point, 0)
    if groups.lists or usual.condition is not TRUE:
        return  # two traces can then differ in form alone
    for label in labels[-_MOST_SUSPECTS:]:  # small numbers are mostly axes and sizes
        first = min(label, groups.size - 2)
        moved = replace(subject.frontend.code, groups=replace(groups, first=first, lists={}))
        own = subject.with_code(moved).trace(point, label - first).value
        swap = {f"{x}[{k}]": var(f"{x}[{1 - k}]") for x in vectors_in(own) for k in (0, 1)}
        try:
            in_common(subject, {0: usual.value, 1: own if label > first else substitute(own, swap)})
        except NotAlike:
            raise NotAlike(f"it has another formula for the label {label}") from None


def _undivided(term: Term) -> Term:
    """The loss of one example times its label's weight, if a weighted mean divided it by that."""
    parts = al.parts(term)
    divisors = {part.args[1] if part.op == "div" else None for part in parts}
    weight = divisors.pop()
    if divisors or weight is None or weight.op != "var" or weight.data in ("q[y]", "z[y]"):
        return term
    return al.add(*(al.mul(coefficient, part.args[0]) for part, coefficient in parts.items()))


def _in_batches(lifted: Lifted, subject: Subject, tests: LabelTests, weights: Floats) -> Lifted:
    """The lift of a weighted mean, with the batches for which it was seen to hold."""
    check = replace(lifted.check, largest_batch=tests.in_any_company(weights))
    shapes = None if tests.holds_for_images(weights) else subject.shapes
    return replace(lifted, check=check, problem=replace(lifted.problem, shapes=shapes))


def _gradient(subject: Subject, gradient: tuple[Term, ...], factor: Term) -> tuple[str, ...]:
    """A formula for each output, or of many classes one vector; nothing if it is no vector."""
    own, other, _ = gradient
    try:
        entries = as_vector(subject, own, 0), as_vector(subject, other, 0, at=1)
    except NotAlike:  # as where it branches on which output is the largest
        return ()
    vector = al.mul(factor, al.where(al.compare(var("y"), "==", 1), *entries))
    size, written = sum(subject.counts), text(vector)
    if size > MAX_NUMBERED:
        return (written,)
    return tuple(f"({written})[{k}]" if "y" in vector.names else written for k in range(size))


def _rounded(weights: Floats, dtype: str) -> Floats:
    """Measured weights, without the digits that rounding in the code has made up."""
    digits = 5 if dtype == "float32" else 6

    def simplest(weight: float) -> float:
        fraction = float(Fraction(weight).limit_denominator(100))
        if math.isclose(weight, fraction, rel_tol=10.0**-digits):
            return fraction
        return float(f"{weight:.{digits}g}")

    distinct, places = np.unique(weights, return_inverse=True)
    return np.array([simplest(weight) for weight in distinct.tolist()])[places]


def _renumbered(lifted: Lifted, groups: Groups) -> Lifted:
    """With the classes that were run in place of their groups."""

    def name(output: str) -> str:
        return re.sub(r"\d+", lambda number: str(groups.places[int(number[0])]), output)

    hazards = tuple(
        replace(hazard, label=groups.places[int(hazard.label)], name=name(hazard.name))
        for hazard in lifted.hazards
    )
    if (mismatch := lifted.mismatch) is not None:
        mismatch = replace(
            mismatch, label=groups.places[int(mismatch.label)], name=name(mismatch.name)
        )
    return replace(lifted, hazards=hazards, mismatch=mismatch)


def _notes(groups: Groups, tested: int, weights: Floats) -> Iterator[str]:
    if tested < groups.size:
        yield (
            f"It was tested for {tested} of the {groups.size} labels: the first, the last, "
            "those whose numbers the code mentions, and others at random."
        )
    if ignored := np.flatnonzero(weights == 0).tolist():
        shown = ", ".join(map(str, ignored[:5])) + (", ..." if ignored[5:] else "")
        yield f"An example with the label {shown} counts for nothing: its weight is 0."
    elif np.ptp(weights) > 0:
        yield "The weight of each label was measured on the code."
