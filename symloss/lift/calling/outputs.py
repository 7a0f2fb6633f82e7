"""How regression code takes the outputs: as one array, its columns, or several arguments."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from symloss.kernel.errors import InputError
from symloss.kernel.regression.reading import MAX_OUTPUTS
from symloss.lift.calling.code import Code, Seen
from symloss.lift.calling.feeds import AmongConstants, Columns, Feed, PerExample
from symloss.lift.calling.layouts import COLUMNS, REALS, Layout
from symloss.lift.calling.options import Request
from symloss.lift.calling.reals import LABEL, Interval, RealSubject
from symloss.lift.calling.roles import Roles, argument_names, leaning, likeliest, required
from symloss.lift.calling.subject import CodeFailed, NoLayout, Subject, runnable
from symloss.lift.checking.coupling import Batches, ignores_labels
from symloss.lift.checking.ranges import Ranges, refuse_undefined, safest
from symloss.lift.errors import LiftError

_ROWS, _WIDE = 29, 23  # sizes that no code is written for
_MOST_COLUMNS = 1000
_SUPPORT = (
    "Labels are tried as real numbers. Bound them with --where, and for a distribution of counts, "
    "build it with validate_args=False."
)


def with_outputs(
    function: Callable[..., Any], request: Request
) -> tuple[Roles, tuple[str, ...], tuple[Feed, ...]]:
    """The roles; the argument for each output, if each has its own; and the feed for those."""
    parameters, outputs = Code(function).call_parameters, request.outputs
    if "q" in outputs:
        raise InputError("q stands for a probability in formulas: give that output another name")
    roles = likeliest(parameters, request.output_arg, request.target_arg)
    if len(outputs) < 2 or request.output_arg is not None:
        return roles, (), ()
    named = [name for name in outputs if name in argument_names(parameters)]
    rest = [n for n in request.unfilled(function) if n not in named and not request.is_further(n)]
    target = request.target_arg or max(rest, key=leaning, default=None)
    rest = [name for name in rest if name != target]
    if target is None or len(named) + len(rest) != len(outputs):
        return roles, (), ()
    if rest and request.target_arg is None and leaning(target) <= 0:
        raise InputError(
            f"say which of {', '.join([target, *rest])} is the label: --target-arg NAME"
        )
    arguments = tuple(name if name in named else rest.pop(0) for name in outputs)
    return Roles(arguments[0], target), arguments, (Columns(arguments),)


def _bindings(
    code: Code,
    intervals: Mapping[str, Interval],
    dtype: str | None,
    parameters: Mapping[str, float],
) -> Iterator[Subject]:
    outputs = {name: x for name, x in intervals.items() if name != LABEL}
    labels = tuple(map(intervals[LABEL].ordinary, (0.375, -0.5, 0.75, -0.125)))
    build = partial(RealSubject, output_kind="value", classes=None, targets=labels, ranges=outputs)
    layouts = REALS if len(outputs) == 1 else COLUMNS
    if any(isinstance(feed, Columns) for feed in code.feeds):
        layouts = [[x for x in group if x.class_axis == x.rank - 1] for group in layouts]
    return runnable(code, build, layouts, dtype, parameters)


def _candidates(
    code: Code, ranges: Ranges, dtype: str | None, parameters: Mapping[str, float]
) -> Iterator[RealSubject]:
    """Each layout in which the code runs. Code that checks its inputs is given harmless ones."""
    variants = [code]
    if len(ranges.outputs) > 1 and not any(isinstance(feed, Columns) for feed in code.feeds):
        variants.append(replace(code, feeds=(*code.feeds, Columns())))
    failures = []
    for variant in variants:
        for intervals in safest(ranges):
            try:
                yield from _bindings(variant, intervals, dtype, parameters)  # type: ignore[misc]
            except NoLayout as error:
                failures.append(error)
            else:
                return
    if "within the support" in str(failures[0].failure):
        raise LiftError(f"{failures[0].failure}\n{_SUPPORT}")
    raise LiftError(f"{failures[0].failure}\n{_advice(code, ranges, dtype, parameters)}")


def _advice(code: Code, ranges: Ranges, dtype: str | None, parameters: Mapping[str, float]) -> str:
    given = {code.roles.target, *code.fixed, *code.symbolic}
    given |= {feed.name for feed in code.feeds if isinstance(feed, PerExample)}
    names = [name for name in required(code.call_parameters) if name not in given]
    if len(names) > len(ranges.outputs):
        return (
            f"If the model predicts {' and '.join(names)}, add --outputs {','.join(names)}. "
            "Give a setting with --arg NAME=VALUE, and an input with --per-example NAME."
        )
    safe = next(safest(ranges))
    each = safe[next(iter(ranges.outputs))]
    for count in (*range(2, 10), MAX_OUTPUTS):
        intervals = {LABEL: safe[LABEL], **dict.fromkeys(_example_names(count), each)}
        if not code.feeds and count != len(ranges.outputs):
            try:
                next(_bindings(code, intervals, dtype, parameters))
            except NoLayout:
                continue
            return f"It runs with {count} columns of outputs. {_name_them(count)}"
    if code.symbolic:
        name = min(code.symbolic)
        return f"A free argument is an array. If {name} has to be a number, use --arg {name}=VALUE."
    return (
        "No usual shape worked. Give its other arguments with --arg NAME=VALUE. If the targets "
        "have a column for each of several quantities, analyse each column's loss on its own."
    )


def _example_names(count: int) -> Sequence[str]:
    return [f"z{k + 1}" for k in range(count)]


def _name_them(count: int) -> str:
    if count > MAX_OUTPUTS:
        return f"The limit is {MAX_OUTPUTS}, so give it the setting of a few of them."
    return f"Name them in order, as in --outputs {','.join(_example_names(count))}."


def bind_reals(ranges: Ranges, dtype: str | None) -> Callable[[Code, Mapping[str, float]], Subject]:
    """The function that finds the first layout in which code runs."""
    return lambda code, parameters: next(_candidates(code, ranges, dtype, parameters))


def best_layout(
    code: Code, ranges: Ranges, dtype: str | None, parameters: Mapping[str, float]
) -> tuple[RealSubject, list[str]]:
    """The first layout in which examples stay apart, since a wrong one can couple by broadcasting.

    Failing that it is the first of all, with what an example depends on: "outputs" or "labels".
    """
    first = None
    for safe in _candidates(code, ranges, dtype, parameters):
        if first is None:
            _refuse_other_width(safe, parameters)
            refuse_undefined(among_constants(safe), ranges, parameters)
        elif safe.layout.rank > 2 + (len(safe.names) > 1 or safe.layout.extra < 0):
            continue
        special = ranges.special_labels
        labels = (*ranges.ordinary_labels[: 8 - len(special)], *special)
        subject = replace(safe, ranges=ranges.outputs, targets=labels)
        batches = Batches(subject, parameters)
        batches.refuse_if_random()
        causes = batches.causes()
        # Where every output meets every label, a sum over the labels can hide the coupling.
        if not causes and not (first and ignores_labels(subject, parameters, 64, batches.dtype)):
            return subject, []
        first = first or (subject, causes)
    assert first is not None
    return first


def among_constants(subject: RealSubject) -> RealSubject:
    """The code on one example and two fixed ones, so that no mean over the batch is degenerate."""
    rows = subject.random_outputs(np.random.default_rng(7), 3).tolist()
    outputs = tuple(tuple(map(Interval.rounded, subject.ranges.values(), row)) for row in rows)
    feed = AmongConstants(outputs, subject.targets[:3])
    code = subject.frontend.code
    fed = subject.with_code(replace(code, feeds=(feed, *code.feeds), seen=Seen()))
    return replace(fed, copies=3)


def _refuse_other_width(subject: RealSubject, parameters: Mapping[str, float]) -> None:
    """Code with a level or a weight for each column also runs on one, by broadcasting it."""
    if len(subject.names) > 1:
        return
    (interval,) = subject.ranges.values()
    own = subject.with_code(replace(subject.frontend.code, seen=Seen()))

    def failure(count: int, extra: int | None) -> CodeFailed | None:
        if extra is None:  # each column has its own target
            view, rows = replace(own, layout=Layout(2, False, spread=(1,), sizes=(count,))), count
        else:
            names = dict.fromkeys(_example_names(count), interval)
            view, rows = replace(own, layout=Layout(2, False, extra), ranges=names), 1
        try:
            view.try_batch(parameters, _ROWS * rows, subject.dtype)
        except CodeFailed as error:
            return error
        return None

    for extra in (-1, 0, None):
        if (error := failure(_WIDE, extra)) is None:
            continue
        # A shape error names the size that was wanted.
        sizes = set(map(int, re.findall(r"\b\d+\b", str(error.__cause__)))) - {0, 1, _ROWS}
        for count in sorted(size for size in sizes if size <= _MOST_COLUMNS):
            if failure(count, extra) is None:
                raise LiftError(
                    f"{subject.name} is written for {count} outputs an example, each with a "
                    f"setting of its own. {_name_them(count)}"
                )
