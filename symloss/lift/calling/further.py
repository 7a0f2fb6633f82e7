"""Further inputs that code takes for each example: masks, sample weights, a teacher's scores.

An input that acts as leaving examples out, or as repeating them, changes no optimum as long as it
does not depend on the label. The code is read with it switched off. Any other becomes a parameter.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from symloss.kernel.errors import InputError
from symloss.kernel.terms import all_of, compare, var
from symloss.kernel.text.reading import read_where
from symloss.lift.calling.code import Code, Seen
from symloss.lift.calling.feeds import PerExample
from symloss.lift.calling.options import Arguments, Request
from symloss.lift.calling.roles import (
    is_by_label,
    is_mask,
    is_of_examples,
    is_probability,
    is_scores,
    is_weight,
)
from symloss.lift.calling.subject import CodeFailed, Subject
from symloss.lift.checking.effects import are_proportional, effects
from symloss.lift.errors import LiftError
from symloss.lift.frameworks.frontend import Floats
from symloss.losses.notes import Caveat
from symloss.losses.problem import Ambiguous

Bind = Callable[[Code, Mapping[str, float]], Subject]

_EXAMPLES = 22  # a number that is rare as one of classes, and that 3 does not divide


def with_further_inputs(given: Arguments, request: Request, bind: Bind) -> Arguments:
    """The code with a feed for each input that the user named, or whose name says what it is."""
    names = request.further_inputs(given.code)
    if not names:
        return given
    weights = [name for name in names if is_weight(name) and name not in given.code.settings]
    while True:
        try:
            return _fed(given, request, bind, names, weights)
        except _NoWeight as error:
            if error.name not in request.per_example:
                raise _what_is(error.name, given.code.title) from None
            weights.remove(error.name)


class _NoWeight(Exception):
    def __init__(self, name: str) -> None:
        self.name = name


def _what_is(name: str, title: str) -> Ambiguous:
    return Ambiguous(
        f"{name} may do more than leave out or weight the examples of {title}: what is it?",
        [
            ("If it is one setting, such as a weight for each class, add", f"--arg {name}=VALUE"),
            ("If it has a value for each example, add", f"--per-example {name}"),
        ],
    )


def _refuse_if_by_label(name: str) -> None:
    if is_by_label(name):
        raise Ambiguous(
            f"by its name, {name} depends on the label, and would then move the optimum.",
            [
                ("If it is made from the labels,", "compute it inside the loss"),
                ("If it is one setting, add", f"--arg {name}=VALUE"),
                ("If it does not depend on the label, add", f"--per-example {name}"),
            ],
        )


def _fed(
    given: Arguments, request: Request, bind: Bind, names: Sequence[str], weights: Sequence[str]
) -> Arguments:
    """Tries the usual shapes and dtypes, until the inputs reach their own examples."""
    for name in names:
        if name not in weights:
            given = _as_parameter(given, name, request)
    parameters, failures = given.samples[0], []
    unmatched = None
    for feeds in product(*(_forms(name, name in weights, request) for name in names)):
        code = replace(given.fed(*feeds).code, seen=Seen())
        try:
            subject = bind(code, parameters)
        except LiftError as error:
            failures.append(error)
            continue
        wrong = [feed.name for feed in feeds if not _is_matched(subject, feed, given)]
        if not wrong:
            for feed in feeds:
                if _may_weigh_classes(code, feed, request, bind, parameters):
                    raise _what_is(feed.name, code.title)
                if feed.name in weights and feed.name not in request.per_example:
                    _refuse_if_by_label(feed.name)
            notes = (_assumption(feed) for feed in feeds)
            return replace(given, code=code, notes=(*given.notes, *notes))
        unmatched = unmatched or wrong[0]
    if unmatched is None:
        raise failures[0]
    if unmatched in weights:
        raise _NoWeight(unmatched)
    raise LiftError(
        f"{given.code.title} couples the examples of a batch through {unmatched}: what one "
        "example contributes depends on the others' values of it. No per-example formula "
        "describes it."
    )


def _may_weigh_classes(
    code: Code, feed: PerExample, request: Request, bind: Bind, parameters: Mapping[str, float]
) -> bool:
    """Whether a weight could as well be one for each class, which moves the optimum."""
    name = feed.name
    is_told = name in request.per_example or is_mask(name) or is_of_examples(name)
    if request.classes is None or feed.neutral is None or is_told:
        return False
    size = request.classes if request.groups is None else request.groups.size
    others = tuple(other for other in code.feeds if other is not feed)
    listed = replace(code, feeds=others, fixed={**code.fixed, name: [1.0] * size}, seen=Seen())
    try:
        subject = bind(listed, parameters)
    except LiftError:
        return False
    # Against an image, or against one example's loss, any list runs by broadcasting.
    is_plain = subject.layout.rank == 2 and not subject.frontend.code.one_by_one
    return is_plain or feed.like == "output"


def _as_parameter(given: Arguments, name: str, request: Request) -> Arguments:
    if _is_per_class(name, request):
        if name in given.code.settings:
            raise InputError(f"{name} has an entry for each class, so it takes no value or range")
        symbols = _entries(name, request)
        if not is_probability(name):
            return given.with_parameters(symbols)
        positive = all_of(*(compare(var(symbol), ">") for symbol in symbols))
        return given.with_parameters(symbols, positive, [f"{name}>0"])
    if name in given.code.settings:
        return given
    bounds = [f"0<{name}<1"] if is_probability(name) else [f"{name}>0"] if is_weight(name) else []
    code = replace(given.code, symbolic={**given.code.symbolic, name: name})
    _, domain = read_where(bounds, {name})
    return replace(given, code=code).with_parameters([name], domain, bounds)


def _is_per_class(name: str, request: Request) -> bool:
    """Whether the input is a row with an entry for each class, as a teacher's scores are."""
    return request.classes is not None and is_scores(name)


def _entries(name: str, request: Request) -> tuple[str, ...]:
    return tuple(f"{name}[{k}]" for k in range(request.classes or 0))


def with_indices(formula: str, code: Code) -> str:
    """The formula with an index on its vectors, if only that shows an input to be one."""
    rows = [feed.name for feed in code.feeds if isinstance(feed, PerExample) and feed.entries]
    if not rows:
        return formula
    if re.search(r"\[\d+\]", formula):  # it numbers its classes, so each entry is a parameter
        return re.sub(rf"\b({'|'.join(rows)})\[(\d+)\]", r"\1\2", formula)
    vectors = ["z", "q", "y", *rows, *(code.groups.lists if code.groups else ())]
    return re.sub(rf"(?<!\[)\b({'|'.join(vectors)})\b(?!\[)", r"\1[i]", formula)


def _forms(name: str, as_weight: bool, request: Request) -> Iterator[PerExample]:
    if not as_weight and _is_per_class(name, request):
        entries = _entries(name, request)
        yield PerExample(
            name, "output", entries=entries, groups=request.groups, as_shares=is_probability(name)
        )
        return
    shapes = ["target", "output", "row", "column"]
    if not as_weight:
        yield from (PerExample(name, shape) for shape in shapes)
        return
    if not is_mask(name):
        yield from (PerExample(name, shape, neutral=1) for shape in shapes)
        return
    # A padding mask is true where an example is left out.
    for shape, dtype, neutral in product(shapes, ("boolean", "float", "integer"), (1, 0)):
        yield PerExample(name, shape, dtype, neutral)


def _assumption(feed: PerExample) -> Caveat:
    name = feed.name
    if feed.neutral is not None:
        verb = "leaves examples out" if is_mask(name) else "weights the examples"
        return Caveat(
            f"`{name}` only {verb}. The results hold whatever it is, as long as it does not depend "
            "on the label, given the model's input."
        )
    symbols = "a parameter"
    if feed.entries:
        symbols = "a parameter for each class"
    if feed.as_shares:
        symbols += ", divided by their sum"
    return Caveat(
        f"Each example's `{name}` is read as {symbols}. This assumes that the model's input "
        "determines it, so that it tells nothing more about the label."
    )


def _is_matched(subject: Subject, feed: PerExample, given: Arguments) -> bool:
    """Whether, where the input varies within a batch, each example is scored with its own."""
    parameters, generator = given.samples[0], np.random.default_rng(6)
    outputs = subject.random_outputs(generator, _EXAMPLES)
    labels = generator.permutation(np.resize(subject.labels, _EXAMPLES))

    def varied(values: Sequence[object]) -> Floats:
        code = subject.frontend.code
        feeds = tuple(replace(feed, values=tuple(values)) if f is feed else f for f in code.feeds)
        view = subject.with_code(replace(code, feeds=feeds, seen=Seen()))
        return effects(view, outputs, labels, parameters)

    try:
        if feed.neutral is not None:
            # It has to act as so many copies of each example would.
            counts = np.resize((1, 0, 1) if is_mask(feed.name) else (1, 3, 2), _EXAMPLES)
            actual = varied((counts if feed.neutral else 1 - counts).tolist())
            copies = np.repeat(np.arange(_EXAMPLES), counts)
            expected = np.zeros_like(actual)
            np.add.at(
                expected, copies, effects(subject, outputs[copies], labels[copies], parameters)
            )
        elif symbols := feed.entries or _symbol_of(feed, given):
            samples = [{**parameters, **{s: x[s] for s in symbols}} for x in given.samples]
            chosen = np.arange(_EXAMPLES) % len(samples)
            actual = varied([[samples[k][s] for s in symbols] for k in chosen])
            each = np.array([effects(subject, outputs, labels, sample) for sample in samples])
            expected = each[chosen, np.arange(_EXAMPLES)]
        else:
            return True  # it was given one value
    except CodeFailed:
        return False
    return are_proportional(actual, expected)


def _symbol_of(feed: PerExample, given: Arguments) -> tuple[str, ...]:
    symbol = given.code.symbolic.get(feed.name)
    return () if symbol is None else (symbol,)
