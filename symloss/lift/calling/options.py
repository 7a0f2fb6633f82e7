"""Checks the options of a lift, and sorts the code's extra arguments into fixed and symbolic."""

from __future__ import annotations

import math
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import cycle, islice
from typing import Any

from symloss.formulas.printing import show
from symloss.kernel.classes.model import MAX_CLASSES
from symloss.kernel.errors import InputError
from symloss.kernel.terms import TRUE, Term, all_of
from symloss.kernel.text.parser import CONSTANTS
from symloss.kernel.text.reading import empty_range, read_where
from symloss.lift.calling.code import Code, Entry, name_of
from symloss.lift.calling.feeds import Feed, OnlyShapes
from symloss.lift.calling.roles import (
    Roles,
    argument_names,
    is_teacher,
    is_weight,
    likeliest,
    required,
)
from symloss.lift.calling.subject import Subject, bindings
from symloss.lift.checking.sampling import parameter_samples
from symloss.lift.vectors.groups import Groups
from symloss.losses.problem import OUTPUTS, USUAL_LABELS, Labels, read_labels
from symloss.losses.sharing import names_in
from symloss.numeric import bigfloat

DTYPES = ("float16", "float32", "float64")
_RESERVED = frozenset({"p", "q", "y", "z", *CONSTANTS})


@dataclass(frozen=True)
class Arguments:
    """The code with its arguments; the conditions on the symbolic ones, and values to try."""

    code: Code
    where: tuple[str, ...]
    domain: Term
    samples: Sequence[Mapping[str, float]]
    notes: tuple[str, ...] = ()  # on how the further inputs were read

    def fed(self, *feeds: Feed) -> Arguments:
        return replace(self, code=replace(self.code, feeds=(*self.code.feeds, *feeds)))

    def with_parameters(
        self, names: Sequence[str], domain: Term = TRUE, bounds: Sequence[str] = ()
    ) -> Arguments:
        """With further parameters in a ``domain``, which ``bounds`` spell out."""
        for name in _RESERVED.intersection(names):
            raise _reserved(name, name)
        values = cycle(parameter_samples(names, domain, 3))
        samples = [{**sample, **next(values)} for sample in islice(cycle(self.samples), 3)]
        where = (*self.where, *bounds)
        return replace(self, where=where, domain=all_of(self.domain, domain), samples=samples)


@dataclass(frozen=True)
class Request:
    """The options of ``from_code``, which suit each other."""

    output: str
    where: tuple[str, ...] = ()
    classes: int | None = None
    multilabel: bool = False
    regression: bool = False
    outputs: tuple[str, ...] = ()
    pairs: tuple[tuple[str, str], ...] = ()
    per_example: tuple[str, ...] = ()
    shapes: tuple[tuple[int | None, ...], ...] = ()
    arguments: Mapping[str, Any] = field(default_factory=dict)
    labels: Labels | None = None
    output_arg: str | None = None
    target_arg: str | None = None
    entry: Entry | None = None
    dtype: str | None = None
    target_dtype: str | None = None
    ignore_clamps: bool = False
    groups: Groups | None = None  # of the classes that the code is given, which ``classes`` counts

    def __post_init__(self) -> None:
        check_options(None if self.multilabel else self.classes, self.targets, self.dtype)
        tasks = {
            "--regression": self.regression,
            "--pair": self.pairs,
            "--multilabel" if self.multilabel else "--classes": self.multilabel or self.classes,
        }
        if len(named := [flag for flag, is_given in tasks.items() if is_given]) > 1:
            raise InputError(f"{' and '.join(named)} are different tasks: keep one")
        if self.regression and self.labels:
            raise InputError("--labels is for classes, and a regression loss has real labels")

    @property
    def targets(self) -> tuple[float, float]:
        """The numbers that the code gets for the labels 1 and 0."""
        positive, negative = self.labels or USUAL_LABELS
        return float(positive), float(negative)

    @property
    def traced_dtype(self) -> str | None:
        return None if self.dtype == "float16" else self.dtype

    def unfilled(self, function: Callable[..., Any]) -> list[str]:
        """The arguments that a call needs, and that no option gives a value or a range."""
        filled = set(self.arguments).union(*map(names_in, self.where)) - {"y", *self.outputs}
        return [name for name in required(Code(function).call_parameters) if name not in filled]

    def arguments_of(
        self, function: Callable[..., Any], roles: Roles | None = None, free: Sequence[str] = ()
    ) -> Arguments:
        """Those in ``free`` are parameters, unless they are given a value."""
        parameters = Code(function).call_parameters
        for name in self.per_example:
            if name not in (known := argument_names(parameters)):
                raise InputError(
                    f"--per-example {name} is not among the code's arguments: {', '.join(known)}"
                )
            if name in (self.output_arg, self.target_arg):
                raise InputError(f"--per-example is for further inputs, and {name} is not one")
        is_told = self.output_arg is not None or self.target_arg is not None
        further = [n for n in likeliest(parameters) if n in self.per_example or is_teacher(n)]
        if roles is None and (is_told or further):
            roles = likeliest(parameters, self.output_arg, self.target_arg, self.per_example)
            if roles.output in further and not is_told:  # there is no label but the teacher
                roles = roles.swapped()
        arguments = {**self._label_list(function), **self.arguments}
        given = sort_arguments(function, arguments, self.where, roles, free)
        given = replace(given, code=replace(given.code, entry=self.entry, groups=self.groups))
        return given.fed(OnlyShapes(self.shapes)) if self.shapes else given

    def is_further(self, name: str) -> bool:
        """Whether the argument, if it is no output and no label, has a value for each example."""
        return name in self.per_example or is_weight(name) or is_teacher(name)

    def further_inputs(self, code: Code) -> list[str]:
        """The arguments that the user named, and those that are needed and named as such."""
        taken = {*code.roles, *self.outputs, *(name for pair in self.pairs for name in pair)}
        needed = [name for name in self.unfilled(code.function) if name not in taken]
        named = [name for name in self.per_example if name != code.roles.target]
        return list(dict.fromkeys([*named, *filter(self.is_further, needed)]))

    def _label_list(self, function: Callable[..., Any]) -> dict[str, Any]:
        """A metric of scikit-learn has to be told the labels, as a small batch may lack some."""
        is_metric = str(getattr(function, "__module__", "")).startswith("sklearn.metrics.")
        if not is_metric or not Code(function).accepts("labels"):
            return {}
        size = self.classes if self.groups is None else self.groups.size
        return {"labels": tuple(sorted(self.targets) if size is None else range(size))}

    def bind(self, code: Code, parameters: Mapping[str, float]) -> Subject:
        """The code in the first layout in which it runs."""
        task = self.output, self.classes, self.targets
        return next(bindings(code, *task, self.traced_dtype, parameters, self.target_dtype))


def output_kind(output: str | None, *, regression: bool = False, pairs: bool = False) -> str:
    if output is None and (regression or pairs):
        return "value" if regression else "logit"
    if output is None or output not in OUTPUTS:
        problem = "say what the code takes" if output is None else f"{output!r} is not an output"
        raise InputError(
            f"{problem}: --output probability for a number in [0, 1], --output logit for a score, "
            "or --output log-probability\n"
            "For real labels add --regression, and for two items that are compared, --pair A B."
        )
    return output


def read_pairs(pairs: Sequence[Sequence[str]]) -> tuple[tuple[str, str], ...]:
    """Pairs of different names. One pair may be given on its own.

    >>> read_pairs(["chosen", "rejected"])
    (('chosen', 'rejected'),)
    """
    listed: Sequence[Any] = [pairs] if pairs and isinstance(pairs[0], str) else pairs
    if any(isinstance(pair, str) or len(pair) != 2 for pair in listed):
        raise InputError("a pair is two names: the preferred item's argument, then the other's")
    names = [str(name) for pair in listed for name in pair]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"--pair names {name} twice")
    return tuple(zip(names[::2], names[1::2], strict=True))


def read_shapes(
    shapes: Sequence[Sequence[int] | str], columns: int | None
) -> tuple[tuple[int | None, ...], ...]:
    """Of the outputs, and perhaps of the targets. Only a 1 and the axis of the ``columns`` keep
    their size, since the code is tested at several sizes of the others.

    >>> read_shapes(["B,T,C", (8, 1, 64)], 10)
    ((None, None, 10), (None, 1, None))
    """
    listed: Sequence[Any] = shapes
    if isinstance(shapes, str) or not all(isinstance(x, str | Sequence) for x in shapes):
        listed = [shapes]
    axes = [
        re.findall(r"[^\s,()\[\]]+", x if isinstance(x, str) else str(tuple(x))) for x in listed
    ]
    if len(axes) > 2 or not all(1 <= len(x) <= 5 and all(map(str.isalnum, x)) for x in axes):
        raise InputError("--shape takes the outputs' axes, as in B,C,H,W; a second is the targets'")
    sizes = {"1": 1, "C": columns or 1, str(columns): columns}
    return tuple((None, *map(sizes.get, shape[1:])) for shape in axes)


def check_options(classes: int | None, labels: Sequence[float], dtype: str | None) -> None:
    if classes is not None and not (type(classes) is int and 2 <= classes <= MAX_CLASSES):
        raise InputError(f"code is lifted for a given number of classes, from 2 to {MAX_CLASSES}")
    if read_labels(labels) != USUAL_LABELS and classes is not None:
        raise InputError("with --classes, code gets class indices or one-hot rows of 1 and 0")
    if dtype not in (None, *DTYPES):
        raise InputError(f"the dtype must be one of {', '.join(DTYPES)}, not {dtype!r}")


def _symbol(value: object) -> str | None:
    sympy = sys.modules.get("sympy")
    return str(value) if sympy is not None and isinstance(value, sympy.Symbol) else None


def _reserved(name: str, symbol: str) -> InputError:
    return InputError(
        f"{symbol} cannot name a parameter, since it has a meaning in formulas. "
        f"Give the argument another name, as in --free {name}=a"
    )


def own_conditions(
    function: Callable[..., Any], arguments: Mapping[str, Any], where: Sequence[str]
) -> list[str]:
    """The conditions that speak of this code's arguments alone."""
    symbols = set(map(_symbol, arguments.values())) | CONSTANTS.keys()
    code = Code(function)
    return [t for t in where if all(n in symbols or code.accepts(n) for n in names_in(t))]


def overwritten(function: Callable[..., Any], condition: str) -> dict[str, Any]:
    """The settings of an instance or a partial that do not meet a condition on them."""
    code, names = Code(function), names_in(condition)
    held = {}
    for name in sorted(names):
        with suppress(KeyError):
            held[name] = code.held(name)
    if not held:
        return {}
    try:
        point = {name: float(held[name]) for name in names}
    except (KeyError, TypeError, ValueError, RuntimeError):  # not each of them is one number
        return held
    pinned, domain = read_where([condition], names)
    # A module may keep 0.1 in float32.
    same = (
        math.isclose(point[n], bigfloat.value(x, point), rel_tol=1e-7) for n, x in pinned.items()
    )
    return {} if all(same) and bigfloat.is_true(domain, point) else held


def sort_arguments(
    function: Callable[..., Any],
    arguments: Mapping[str, Any],
    where: Sequence[str],
    roles: Roles | None = None,
    free: Sequence[str] = (),
) -> Arguments:
    """An argument is symbolic if its value is a SymPy symbol, or if a condition bounds it."""
    title, plain = name_of(function), Code(function, given_roles=roles)
    symbolic = {name: symbol for name, value in arguments.items() if (symbol := _symbol(value))}
    fixed = {name: value for name, value in arguments.items() if name not in symbolic}
    mentioned = set().union(*(names_in(text) for text in where)) - CONSTANTS.keys()
    for name in sorted(mentioned - set(symbolic.values())):
        if not plain.accepts(name):
            raise InputError(f"--where names {name}, which is not an argument of {title}")
        if name in arguments:
            raise InputError(f"{name} is given both by --arg and by --where: keep one")
        symbolic[name] = name
    symbolic |= {name: name for name in free if name not in arguments}
    for name in arguments:
        if not plain.accepts(name) and not plain.accepts_any:
            raise InputError(f"{title} has no argument or setting named {name}")
    for name, symbol in symbolic.items():
        if symbol in _RESERVED or not symbol.isidentifier():
            raise _reserved(name, symbol)
    pinned, domain = read_where(list(where), set(symbolic.values()))
    settled = {symbol for symbol, term in pinned.items() if not term.names}
    for name, symbol in list(symbolic.items()):
        if symbol in settled:
            number = bigfloat.value(pinned[symbolic.pop(name)], {})
            fixed[name] = int(number) if number.is_integer() else number
        elif symbol in pinned:
            raise InputError(
                f"an argument of code is a number or free: {symbol} is tied to another"
            )
    names = sorted(set(symbolic.values()))
    samples = parameter_samples(names, domain, 3)
    if not samples:
        raise empty_range(list(where))
    kept = tuple(text for text in where if not names_in(text) <= settled | CONSTANTS.keys())
    if any(names_in(text) & settled for text in kept):
        kept = (show(domain),)
    return Arguments(Code(function, fixed, symbolic, given_roles=roles), kept, domain, samples)
