"""A weighted mean of many classes, which is read from single examples, as other such code is.

If the gradients of a batch share one factor that its labels settle, the effective loss is that of
one example on its own, times a weight for its label.
"""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import product as every

import numpy as np

from symloss.kernel.terms import Term, var
from symloss.lift.batches.checking import TOLERANCE, Scope, holding
from symloss.lift.batches.function import pooling_view
from symloss.lift.batches.original import Runnable
from symloss.lift.batches.sums import NotOfMeans, factors, product
from symloss.lift.calling.options import Arguments, Request
from symloss.lift.calling.subject import CodeFailed, Path, Subject
from symloss.lift.checking.batches import Table
from symloss.lift.checking.coupling import Batches
from symloss.lift.errors import LiftError
from symloss.lift.lifted import Lifted
from symloss.lift.reading import read_alone
from symloss.lift.tracing import building as al
from symloss.lift.vectors.widening import widened
from symloss.losses.batches import LargeBatch
from symloss.losses.labels import Evidence
from symloss.losses.problem import Problem

_COMPANY = 16  # labels


def is_moved_by_labels(subject: Subject, parameters: Mapping[str, float]) -> bool:
    """Whether other examples' labels change a gradient, in code that is read in groups.

    The groups show two labels only, so they miss a mean in which a few others weigh less.
    """
    groups = subject.groups
    if groups is None:
        return False
    whole = subject.with_code(replace(subject.frontend.code, groups=None))
    batches = Batches(replace(whole, classes=groups.size), parameters)
    spaced = np.linspace(0, groups.size - 1, min(groups.size, _COMPANY)).astype(int).tolist()
    mentioned = [k for k in sorted(groups.mentioned) if 0 <= k < groups.size][:_COMPANY]
    labels = np.array([groups.places[0], *spaced, *mentioned])
    outputs = batches.subject.random_outputs(batches.generator, len(labels) + 1)
    with suppress(CodeFailed):
        alike = np.full_like(labels, labels[0])
        return batches.differ((outputs[1:], labels), (outputs[1:], alike), outputs[0])
    return False


def weighted_mean(given: Arguments, request: Request, problem: Problem) -> Lifted | None:
    """The lift of code that is read in groups of classes, or None if it is no weighted mean."""
    parameters = given.samples[0]
    bound = request.bind(given.code, parameters)
    try:
        reading = read_alone(bound, given)
    except LiftError:
        return None
    check = reading.check
    table = Table(reading.subject, reading.paths, parameters, check.dtype, check.error)
    try:
        view = pooling_view(bound, parameters)
    except NotOfMeans:
        view = bound  # the labels that are traced have equal weights
    found = _shared_factor(view, table)
    if found is None:
        return None
    scope, ratio, largest = found
    paths = _with_weights(reading.paths, ratio, parameters)
    subject, groups = reading.subject, request.groups
    assert groups is not None
    whole = replace(view.with_code(replace(given.code, groups=None)), classes=groups.size)
    lifted = Lifted(
        name=subject.name,
        framework=subject.frontend.title,
        output=subject.output,
        classes=subject.classes,
        where=given.where,
        value="",  # it is written once it has been tested for every label
        gradient=None,
        mismatch=None,
        potential=None,
        check=replace(check, largest_batch=largest),
        roundings=reading.roundings,
        dtype=check.dtype,
        hazards=(),
        notes=given.notes,
        problem=replace(problem, large_batch=LargeBatch(scope)),
        evidence=Evidence(original=Runnable(whole, parameters)),
    )
    return widened(lifted, replace(reading, paths=paths), parameters, paths, None)


def _shared_factor(view: Subject, table: Table) -> tuple[Scope, float, int] | None:
    """What shares a factor, the weight of the label 1 over that of 0, and the largest batch run."""
    generator = np.random.default_rng(13)
    ratios, scope, largest = [], "batch", 0
    for pixels, share in every((14, 262), (0.5, 0.1, 0.9)):
        labels = (generator.random((3, pixels)) < [[share], [0.5], [0.3]]).astype(int)
        labels[:, :2] = 0, 1
        try:
            first, second = (_factors(holding(view, pixels), table, labels) for _ in range(2))
        except CodeFailed:
            break  # with very many classes, only small batches are run
        if not (np.allclose(first, second, rtol=TOLERANCE, atol=0) and (first > 0).all()):
            return None  # the factor moves with the outputs, or an example has one of its own
        own = np.take_along_axis(first[:, :2], labels, axis=1)
        if not np.allclose(first, own, rtol=TOLERANCE, atol=0):
            return None
        if not np.allclose(first[:, 0], first[0, 0], rtol=TOLERANCE, atol=0):
            scope = "image"
        ratios += (first[:, 1] / first[:, 0]).tolist()
        largest = labels.size
    if not ratios or not np.allclose(ratios, ratios[0], rtol=TOLERANCE, atol=0):
        return None  # the weights depend on the labels' shares
    return "image" if scope == "image" else "batch", ratios[0], largest


def _factors(subject: Subject, table: Table, labels: np.ndarray) -> np.ndarray:
    """Each example's gradient in the batch over that on its own, or NaN if it is no multiple."""
    rows = table.generator.integers(len(table.outputs), size=labels.size)
    actual = subject.run(table.outputs[rows], labels.ravel(), table.parameters, table.dtype)[1]
    if actual is None:
        return np.full(labels.shape, np.nan)
    expected = table.slopes[rows, labels.ravel()]
    with np.errstate(all="ignore"):
        factor = (actual * expected).sum(1) / (expected * expected).sum(1)
    gaps = np.abs(actual - factor[:, None] * expected).max(1)
    return np.where(gaps <= TOLERANCE * np.abs(actual).max(1), factor, np.nan).reshape(labels.shape)


def _with_weights(
    paths: Mapping[int, Path], ratio: float, parameters: Mapping[str, float]
) -> Mapping[int, Path]:
    """Times the code's own list of weights, if it has this ratio. Others are measured later."""
    for name in (key.removesuffix("[0]") for key in parameters if key.endswith("[0]")):
        if np.isclose(parameters[f"{name}[1]"], ratio * parameters[f"{name}[0]"], rtol=TOLERANCE):
            weights = {label: var(f"{name}[{label}]") for label in paths}
            return {k: path.mapped(partial(_times, weights[k])) for k, path in paths.items()}
    return paths


def _times(weight: Term, term: Term) -> Term:
    """The product, in which the weight cancels the division by it."""
    parts = al.parts(term).items()
    return al.add(*(al.mul(n, product(factors(x * weight).items())) for x, n in parts))
