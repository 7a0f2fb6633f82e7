"""Reads code that compares the scores of two items, as a binary loss of their difference."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product
from typing import Any

from symloss.kernel.errors import InputError
from symloss.kernel.terms import NIL, Term, subterms
from symloss.kernel.text.parser import parse_formula
from symloss.lift.calling.code import Code, Seen, name_of
from symloss.lift.calling.feeds import Pairs
from symloss.lift.calling.further import with_further_inputs
from symloss.lift.calling.interface import settle_call
from symloss.lift.calling.options import Arguments, Request
from symloss.lift.calling.roles import Roles, argument_names, is_loser, is_preference
from symloss.lift.checking.rivals import value_of
from symloss.lift.checking.sampling import Line
from symloss.lift.errors import LiftError
from symloss.lift.examining import examined
from symloss.lift.lifted import Lifted
from symloss.lift.reading import read
from symloss.lift.tracing.branches import explore
from symloss.losses import evidence
from symloss.losses.labels import Evidence
from symloss.losses.problem import USUAL_LABELS, Ambiguous, Labels, Problem
from symloss.losses.sharing import names_in
from symloss.numeric import bigfloat

_LEAD = "lead_of_the_first"  # a parameter, while the level of both scores is varied
_LEADS = (0.8125, -1.4375, 3.25, -14.5, 22.5)
_RATIONAL = ("var", "add", "mul", "div", "ipow")
_SCORES = ((0.8125, -2.25, -3.5625), (-14.5, -70.125, -31.75), (3.25, 1.4375, 22.5))
_SIGNED: Labels = ("1", "-1")


def lift_pairs(function: Callable[..., Any], request: Request) -> Lifted:
    """A second pair that is only subtracted from the first becomes part of the margin."""
    own, *others = request.pairs
    if not is_loser(own[0]):  # a further pair changes places in either order
        others = [(b, a) if is_loser(a) and not is_loser(b) else (a, b) for a, b in others]
    request = replace(request, pairs=(own, *others))
    lifted = _lift(function, request)
    settings = set(request.arguments).union(*map(names_in, request.where))
    if not others or not settings.isdisjoint(others[0]):
        return lifted
    formulas = [lifted.value, *((lifted.gradient or ()) if lifted.mismatch else ())]
    terms = [parse_formula(text) for text in formulas]
    is_used = terms[0].names >= set(others[0])
    if not is_used or not all(_subtracts(term, *others[0]) for term in terms):
        return lifted
    zeros = (f"{name}=0" for name in others[0])
    return _lift(function, replace(request, where=(*request.where, *zeros)), relative=True)


def _subtracts(term: Term, first: str, second: str) -> bool:
    """Whether z, ``first`` and ``second`` enter only as z - (first - second).

    Each largest part that is a rational function of them is tested at a few generic points.
    """
    names = {"z", first, second}
    if term.names.isdisjoint(names):
        return True
    parts = (part for part in subterms(term) if not part.names.isdisjoint(names))
    if not all(part.op in _RATIONAL for part in parts):
        return all(_subtracts(arg, first, second) for arg in term.args)
    others = {name: 0.375 + k / 16 for k, name in enumerate(sorted(term.names - names))}
    for z, a, b in _SCORES:
        shifted = bigfloat.value(term, {**others, "z": z + a - b, first: a, second: b})
        alone = bigfloat.value(term, {**others, "z": z, first: 0, second: 0})
        if not bigfloat.close(shifted, alone, 1e-12):
            return False
    return True


def _lift(function: Callable[..., Any], request: Request, *, relative: bool = False) -> Lifted:
    (first, second), *further = request.pairs
    label = _label_argument(function, request)
    request = replace(request, output="logit")
    if label is None:
        request = replace(request, target_dtype="float")  # the code never sees the label
    free = [name for pair in further for name in pair]
    given = request.arguments_of(function, Roles(first, label or second), free)
    given = given.fed(Pairs(request.pairs, swap=label is None))
    given, _ = settle_call(with_further_inputs(given, request, request.bind), request.bind)
    _refuse_level(given, request, 1)
    if label is not None:
        request = replace(request, labels=request.labels or _labels_of(given, request))
        _refuse_level(given, request, 0)
    else:
        _refuse_reversed(given, request)
    given = replace(given, notes=(*_notes(request, label, relative), *given.notes))
    reading = read(given, "logit", None, request.targets, request.dtype, request.target_dtype)
    problem = Problem(
        "preference",
        "logit",
        request.labels or USUAL_LABELS,
        target_arg=label,
        entry=given.code.seen.taken,
        settled_by="--pair",
        pairs=request.pairs,
        relative=relative,
    )
    return examined(given, reading, problem, Evidence(), request)


def _label_argument(function: Callable[..., Any], request: Request) -> str | None:
    """The argument that says which item won, unless the order of the items says it."""
    known = argument_names(Code(function).call_parameters)
    paired = [name for pair in request.pairs for name in pair]
    for name in paired:
        if name not in known:
            raise InputError(f"--pair {name} is not among the code's arguments: {', '.join(known)}")
    settings = set(request.arguments).union(*map(names_in, request.where))
    for name in request.pairs[0]:
        if name in settings:
            raise InputError(f"{name} is a score of the model, so it takes no value and no range")
    if request.output_arg is not None:
        raise InputError("--pair names the outputs, so there is no --output-arg")
    if request.output == "probability":
        raise InputError(
            "--pair is for scores or log-probabilities, whose difference is the margin"
        )
    if request.target_arg is not None:
        if request.target_arg in paired or request.target_arg not in known:
            raise InputError(
                f"--target-arg {request.target_arg} is no further argument of the code"
            )
        return request.target_arg
    rest = [n for n in request.unfilled(function) if n not in paired and not request.is_further(n)]
    label = next(filter(is_preference, rest), None)
    if unknown := [name for name in rest if name != label]:
        name = unknown[0]
        readings = [
            ("If it is a setting, add", f"--arg {name}=VALUE"),
            ("If it has a value for each pair, add", f"--per-example {name}"),
            ("If it says which item is preferred, add", f"--target-arg {name}"),
        ]
        if len(unknown) > 1:
            readings.append(("If two belong to the two items, add", f"--pair {name} {unknown[1]}"))
        raise Ambiguous(f"{name_of(function)} also needs {' and '.join(unknown)}.", readings)
    if label is not None:
        return label
    if request.labels is not None:
        raise InputError("--labels is for code that takes a label: name it with --target-arg")
    return None


def _with_equal_references(given: Arguments, request: Request) -> evidence.Value:
    """The loss at a margin and a label, where the further pairs favour neither item."""
    parameters = dict(given.samples[0])
    for first, second in request.pairs[1:]:
        if first in parameters and second in parameters:
            parameters[second] = parameters[first]
    subject = request.bind(given.code, parameters).for_one_example(parameters)
    return value_of(subject, parameters)


def _refuse_reversed(given: Arguments, request: Request) -> None:
    value = _with_equal_references(given, request)
    if all(value(margin, 1) > value(-margin, 1) for margin in (0.25, 1.5)):
        first, second = request.pairs[0]
        readings = [
            (f"If {second} is preferred, or these are distances, use", f"--pair {second} {first}")
        ]
        if len(request.pairs) > 1:
            readings.append(
                ("If these are a reference model's,", "give the model's own pair first")
            )
        raise Ambiguous(f"{given.code.title} is lower when {first} is below {second}.", readings)


def _labels_of(given: Arguments, request: Request) -> Labels:
    """The labels that exchange with the items: 1 if the first wins, and -1 or 0 if it loses."""
    value = _with_equal_references(given, request)
    if value(1.5, 1) < value(-1.5, 1):
        for labels in (_SIGNED, USUAL_LABELS):
            if evidence.is_mirror_image(value, 1, float(labels[1]), "logit"):
                return labels
    first, second = request.pairs[0]
    raise Ambiguous(
        f"which values of {given.code.roles.target} say that {first} or {second} is preferred?",
        [
            (f"If it is {a} for {first} and {b} for {second}, add", f"--labels {a} {b}")
            for a, b in (_SIGNED, USUAL_LABELS, USUAL_LABELS[::-1])
        ],
    )


def _refuse_level(given: Arguments, request: Request, label: int) -> None:
    """Stop unless raising both scores together changes neither the loss nor its gradient."""
    feeds = [replace(f, lead=_LEAD) if isinstance(f, Pairs) else f for f in given.code.feeds]
    code = replace(given.code, feeds=tuple(feeds), seen=Seen())
    samples = [{**sample, _LEAD: lead} for lead, sample in product(_LEADS, given.samples)]
    subject = request.bind(code, samples[0]).for_one_example(samples[0])
    path = explore(subject, label, samples, given.domain)
    (slope,) = path.gradient or (NIL,)
    if "z" not in path.value.names and slope is NIL:
        return
    first, second = request.pairs[0]
    for sample in samples:
        line, start = Line(["z"], 0, sample), -25.0  # a log-probability is negative
        before = bigfloat.value(path.value, line.at(start))
        size = abs(bigfloat.slope(path.value, line.at(start), _LEAD))
        for level in sorted((t for t in line.cover([path.value, slope]) if abs(t) < 300), key=abs):
            after, pull = bigfloat.values([path.value, slope], line.at(level))
            if math.isfinite(after) and not bigfloat.close(before, after, 1e-6, 1.0):
                seen = f"with a margin of {sample[_LEAD]:g}, the loss is {before:.6g} at "
                seen += f"{second} = {start:g} and {after:.6g} at {second} = {level:.4g}"
            elif math.isfinite(after) and not abs(pull) <= 1e-6 * (1 + size):
                seen = "the gradients of the two scores do not cancel, as after a detach"
            else:
                continue
            raise LiftError(
                f"{subject.name} is not a function of the difference {first} - {second}: {seen}.\n"
                "What it learns then depends on more than the chance of a preference. Analyse it "
                "without the term that looks at one score, such as a likelihood or a penalty."
            )


def _notes(request: Request, label: str | None, relative: bool) -> Iterator[str]:
    first, second = request.pairs[0]
    if relative:
        first, second = (f"({a} - {b})" for a, b in zip(*request.pairs[:2], strict=True))
    if label is not None:
        positive, negative = request.labels or USUAL_LABELS
        yield (
            f"z is {first} - {second}. The label `{label}` is {positive} if the first item is "
            f"preferred, and {negative} if the second is."
        )
    else:
        yield (
            "z is the first item's score minus the second's. When the second is preferred, the "
            "two change places in the call."
        )
    for a, b in request.pairs[2 if relative else 1 :]:
        yield f"In results, {a} belongs to the first item and {b} to the second, whichever wins."
