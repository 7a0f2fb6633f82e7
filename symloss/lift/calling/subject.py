"""Code bound to a framework and to the array shapes that it accepts."""

from __future__ import annotations

import importlib
import importlib.util
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any, Self

import numpy as np

from symloss.kernel.terms import Term, call, var
from symloss.lift.calling.code import Code, frameworks_of, name_of
from symloss.lift.calling.layouts import BINARY, CLASSES, TARGET_DTYPES, Layout
from symloss.lift.calling.threads import one_at_a_time, without_warnings
from symloss.lift.errors import LiftError, describe
from symloss.lift.frameworks.frontend import Batch, Floats, Frontend
from symloss.lift.tracing import building as al
from symloss.lift.tracing.interpreter import Terms, Tracer, fold
from symloss.lift.vectors.groups import REST, Groups
from symloss.losses.problem import OUTPUTS
from symloss.numeric.bigfloat import Point

_FRONTENDS = {"torch": "TorchFrontend", "jax": "JaxFrontend", "numpy": "NumpyFrontend"}


@dataclass(frozen=True)
class Path:
    """The loss of one example and its gradient, wherever ``condition`` holds."""

    condition: Term
    value: Term
    gradient: tuple[Term, ...] | None
    roundings: tuple[str, ...]

    def mapped(self, change: Callable[[Term], Term]) -> Path:
        """The path with the same change made to the value and to each slope."""
        gradient = self.gradient and tuple(map(change, self.gradient))
        return replace(self, value=change(self.value), gradient=gradient)


@dataclass(frozen=True)
class Subject:
    """``targets`` are the numbers that the code gets for the labels 1 and 0.

    Outputs and gradients are always in q or z. Code that takes log-probabilities is handed log(q).
    Code that fails on a batch of one sees ``copies`` equal rows, whose total is ``total`` losses.
    """

    name: str
    frontend: Frontend
    output_kind: str
    classes: int | None
    targets: tuple[float, ...]
    layout: Layout
    dtype: str
    copies: int = 1
    total: int = 1

    @property
    def output(self) -> str:
        """The variable of the formulas: q or z."""
        return OUTPUTS[self.output_kind]

    @property
    def takes_logarithms(self) -> bool:
        return self.output_kind == "log-probability"

    @property
    def names(self) -> list[str]:
        if self.classes is None:
            return [self.output]
        return [f"{self.output}[{k}]" for k in range(self.classes)]

    @property
    def groups(self) -> Groups | None:
        """If they are set, each of this subject's three classes is a group of the code's."""
        return self.frontend.code.groups

    @property
    def counts(self) -> tuple[int, ...]:
        """How many of the code's outputs each name stands for."""
        return (1,) * len(self.names) if self.groups is None else self.groups.counts

    @property
    def columns(self) -> int | None:
        """The number of classes that the code is given."""
        return self.classes if self.groups is None else self.groups.size

    @property
    def labels(self) -> Sequence[int]:
        if self.groups is not None:
            return range(REST)
        return (1, 0) if self.classes is None else range(self.classes)

    @property
    def batch_size(self) -> int:
        """A small even size that cannot be mistaken for the number of classes."""
        return (6 if self.columns in (2, 4) else 4) * self.layout.width

    @property
    def shapes(self) -> tuple[str, ...]:
        """Those of the outputs and of the targets, with B for the size of the batch."""
        batch = self._batch(np.zeros((1, len(self.names))), [0], {}, self.dtype)
        arrays = batch.outputs, batch.targets
        return tuple(str(array.shape).replace("1", "B", 1) for array in arrays)

    def shapes_of(self, count: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """Those of the outputs and of the targets, for so many examples."""
        batch = self._batch(np.ones((count, len(self.names))), [0] * count, {}, self.dtype)
        return batch.outputs.shape, batch.targets.shape

    def returns_all_pairs(self, count: int) -> bool:
        """Whether a run on so many examples returned an array with one of their axes twice."""
        outputs, targets = self.shapes_of(count)
        shape = self.frontend.result_shapes.get((outputs, targets), ())
        return any(size > 1 and shape.count(size) > outputs.count(size) > 0 for size in shape)

    def can_hold(self, layout: Layout) -> bool:
        """Whether the layout's dtype can hold the targets."""
        if layout.target_dtype == "boolean":
            return self.targets == (1, 0) if self.classes is None else not layout.integer_targets
        whole = all(float(target).is_integer() for target in self.targets)
        return whole or layout.target_dtype == "float"

    def target_dtypes(self, layout: Layout) -> list[Layout]:
        """The layout, and then the same with each other dtype for its targets."""
        others = (replace(layout, cast=k) for k in TARGET_DTYPES if k != layout.target_dtype)
        return [layout, *filter(self.can_hold, others)]

    def representable(self, point: Point, dtype: str) -> dict[str, float]:
        """The nearest point that the code can be given in the dtype."""
        with np.errstate(all="ignore"):
            rounded = {name: float(np.array(float(x), dtype)) for name, x in point.items()}
        if self.takes_logarithms:  # it is log(q) that has to fit, however small q is
            rounded |= {name: float(point[name]) for name in self.names}
        return rounded

    def with_code(self, code: Code) -> Self:
        same = code is self.frontend.code
        return self if same else replace(self, frontend=type(self.frontend)(code))

    def _batch(
        self, outputs: Floats, labels: Any, parameters: Mapping[str, float], dtype: str
    ) -> Batch:
        layout, labels = self.layout, np.asarray(labels)
        if labels.ndim == 2:
            rows = labels
        elif self.classes is None:
            rows = np.where(labels == 1, *self.targets)[:, None]
        else:
            rows = labels[:, None]
            if not layout.integer_targets:
                rows = rows == np.arange(self.classes)
        if (groups := self.groups) is not None:
            if len(outputs) > groups.largest_batch:
                raise CodeFailed(f"a batch of {len(outputs)} is too large to be tested")
            rows = groups.class_of(rows) if rows.shape[1] == 1 else groups.spread(rows)
            outputs = groups.spread(outputs / self.counts if self.output == "q" else outputs)
        targets = layout.arrange_targets(rows)
        with np.errstate(all="ignore"):
            given = np.log(outputs) if self.takes_logarithms else outputs
            arranged = layout.arrange(given).astype(dtype)
        kind = {"boolean": "bool", "integer": "int64", "float": dtype}[layout.target_dtype]
        return Batch(arranged, targets.astype(kind), parameters)

    @contextmanager
    def _running(self, occasion: str) -> Iterator[None]:
        try:
            with one_at_a_time(), without_warnings():
                yield
        except LiftError:
            raise
        except (Exception, SystemExit) as error:
            raise CodeFailed(f"{self.name} failed {occasion} with {describe(error)}") from error

    def run(
        self, outputs: Floats, labels: Any, parameters: Mapping[str, float], dtype: str
    ) -> tuple[float, Floats | None]:
        """The original's total over a batch, and its gradient with a row for each example.

        ``labels`` has a label for each example, or a row of targets to pass as they are.
        """
        batch = self._batch(outputs, labels, parameters, dtype)
        with self._running(f"on {self.frontend.title} outputs of shape {batch.outputs.shape}"):
            total, gradient = self.frontend.run(batch)
        if gradient is None or self.frontend.code.select:  # an objective's gradient is its value
            return total, None
        rows = self.layout.rows(gradient, len(outputs))
        if self.groups is not None:
            rows = self.groups.gather(rows)
        if self.takes_logarithms:
            with np.errstate(all="ignore"):
                rows = rows / outputs
        elif self.groups is not None and self.output == "q":
            rows = rows / self.counts
        return total, rows

    def _alone(self, point: Point, label: int) -> tuple[Floats, list[int], dict[str, float]]:
        names = self.names
        parameters = {name: float(point[name]) for name in point if name not in names}
        row = [float(point[name]) for name in names]
        return np.array([row] * self.copies), [label] * self.copies, parameters

    def run_one(self, point: Point, label: int, dtype: str) -> tuple[float, Floats | None]:
        total, gradient = self.run(*self._alone(point, label), dtype)
        return total / self.total, None if gradient is None else gradient.sum(0) / self.total

    def trace(self, point: Point, label: int) -> Path:
        tracer = Tracer(point, self.groups)
        batch = self._batch(*self._alone(point, label), self.dtype)
        variables = [var(name) for name in self.names]
        given = variables
        if self.output == "q":  # a group's probability is shared among its classes
            given = [x / count for x, count in zip(variables, self.counts, strict=True)]
        if self.takes_logarithms:
            given = [call("log", x) for x in given]
        symbols = np.array([given] * self.copies, dtype=object)
        if self.groups is not None:
            symbols = self.groups.spread(symbols)
        at = ", ".join(f"{name} = {float(point[name]):.6g}" for name in point)
        at += "" if "y" in point else f", y = {label}"
        with self._running(f"while it was traced at {at},"):
            total, gradient = self.frontend.trace(batch, self.layout.arrange(symbols), tracer)
        slopes = None
        if gradient is not None and not self.frontend.code.select:
            summed: Any = fold("sum", self.layout.rows(gradient, self.copies), 0)
            if self.groups is not None:
                summed = [fold("sum", part, 0).item() for part in self.groups.split(summed)]
            slopes = tuple(al.div(slope, self.total) for slope in summed)
            if self.takes_logarithms:
                slopes = tuple(map(al.div, slopes, variables))
            elif self.groups is not None and self.output == "q":
                slopes = tuple(map(al.div, slopes, self.counts))
        value = al.div(total.item(), self.total)
        tracer.require_known(value, *(slopes or ()))
        return Path(al.all_of(*tracer.path), value, slopes, tuple(tracer.roundings))

    def trace_batch(
        self,
        outputs: Floats,
        labels: Any,
        parameters: Mapping[str, float],
        symbols: Terms,
        tracer: Tracer,
    ) -> Term:
        """The total over a batch, in which a row of ``symbols`` stands for each row of outputs."""
        batch = self._batch(outputs, labels, parameters, self.dtype)
        with self._running(f"while it was traced on outputs of shape {batch.outputs.shape},"):
            total, _ = self.frontend.trace(batch, self.layout.arrange(symbols), tracer)
        return al.number(total.item())

    def random_outputs(self, generator: np.random.Generator, count: int) -> Floats:
        """Outputs in the ordinary range, which every float type holds exactly enough."""
        scores = generator.uniform(-4, 4, (count, len(self.names)))
        if self.output == "q":
            weights = np.exp(scores if self.classes is None else scores / 2)
            scores = weights / (1 + weights if self.classes is None else weights.sum(1)[:, None])
        return scores.astype(np.float32).astype(float)

    def accepts(self, parameters: Mapping[str, float], count: int, dtype: str) -> bool:
        try:
            self.try_batch(parameters, count, dtype)
        except CodeFailed:
            return False
        return True

    def try_batch(self, parameters: Mapping[str, float], count: int, dtype: str) -> float:
        outputs = self.random_outputs(np.random.default_rng(0), count)
        return self.run(outputs, np.resize(self.labels, count), parameters, dtype)[0]

    def finest_dtype(self, parameters: Mapping[str, float]) -> str:
        return "float64" if self.accepts(parameters, self.batch_size, "float64") else self.dtype

    def for_one_example(self, parameters: Mapping[str, float]) -> Self:
        if self.accepts(parameters, 1, self.dtype):
            return self
        row = self.random_outputs(np.random.default_rng(0), 1)
        two, four = (
            self.run(row.repeat(n, 0), [self.labels[0]] * n, parameters, self.dtype)[0]
            for n in (2, 4)
        )
        return replace(self, copies=2, total=2 if abs(four) > 1.5 * abs(two) else 1)


class CodeFailed(LiftError):
    """The user's code raised an exception."""


class NoLayout(LiftError):
    """The code raised an exception in every layout. ``failure`` describes the first."""

    def __init__(self, failure: str, advice: str = "") -> None:
        super().__init__(f"{failure}\n{advice}".strip())
        self.failure = failure


def _frontends(code: Code) -> Iterator[Frontend]:
    names = dict.fromkeys(frameworks_of(code.function) or ["numpy", "torch"])  # for `z.sigmoid()`
    variants = [code]
    if code.select is None:
        variants.append(replace(code, one_by_one=True))
    for variant in variants:
        for name in filter(importlib.util.find_spec, names):
            module = importlib.import_module(f"symloss.lift.frameworks.{name}_front")
            yield getattr(module, _FRONTENDS[name])(variant)


def _with_dtype(layouts: list[Layout], target_dtype: str | None) -> list[Layout]:
    """The layouts with the dtype that the user named, first those in which it is the usual one."""
    if target_dtype is None:
        return layouts
    usual = [layout for layout in layouts if layout.target_dtype == target_dtype]
    return usual + [replace(each, cast=target_dtype) for each in layouts if each not in usual]


def bindings(
    code: Code,
    output: str,
    classes: int | None,
    targets: tuple[float, float],
    dtype: str | None,
    parameters: Mapping[str, float],
    target_dtype: str | None = None,
) -> Iterator[Subject]:
    """Each layout in which the code runs on a small batch, likeliest first. There is one."""
    whole = all(float(target).is_integer() for target in targets)
    if (target_dtype == "boolean" and targets != (1, 0)) or (
        target_dtype == "integer" and not whole
    ):
        raise LiftError(f"{target_dtype} targets cannot hold the labels {targets}")
    build = partial(Subject, output_kind=output, classes=classes, targets=targets)
    groups = [_with_dtype(x, target_dtype) for x in (BINARY if classes is None else CLASSES)]
    try:
        yield from runnable(code, build, groups, dtype, parameters)
    except NoLayout as error:
        call, check = "f(output, target)", "Check --output, and give"
        if code.select is not None:
            call, check = "f(raw_scores, dataset) or f(y_true, raw_scores)", "Give"
        advice = (
            f"It is called as {call}, and no usual shape or dtype worked. "
            f"{check} its other arguments with --arg NAME=VALUE."
        )
        if code.select is None and "missing" in error.failure:
            advice += " If one has a value for each example, add --per-example NAME."
        if not classes:
            advice += " If it takes a row of scores for each example, add --classes N."
        raise NoLayout(error.failure, advice) from error.__cause__


def runnable(
    code: Code,
    build: Callable[..., Subject],
    groups: Sequence[Sequence[Layout]],
    dtype: str | None,
    parameters: Mapping[str, float],
) -> Iterator[Subject]:
    """The code in each layout in which it runs, from the first of the groups that has one."""
    failures: list[CodeFailed] = []
    name = name_of(code.function)
    for frontend in _frontends(code):
        precisions = dict.fromkeys([dtype or frontend.default_dtype, "float32", "float64"])
        for layouts, precision in product(groups, precisions):
            found = False
            for layout in layouts:
                subject = build(name=name, frontend=frontend, layout=layout, dtype=precision)
                if frontend.code.one_by_one and layout.rank != min(len(subject.names), 2):
                    continue
                if not subject.can_hold(layout):
                    continue
                try:
                    subject.try_batch(parameters, subject.batch_size, precision)
                except CodeFailed as error:
                    failures.append(error)
                else:
                    found = True
                    yield subject
            if found:
                return
    if not failures:
        raise LiftError(f"{name} needs a framework that is not installed")
    raise NoLayout(str(failures[0])) from failures[0].__cause__
