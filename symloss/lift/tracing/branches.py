"""Follows every Python branch that the code can take, and joins the paths into one formula."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from symloss.formulas.printing import show
from symloss.kernel.terms import TRUE, Term
from symloss.lift.calling.subject import Path, Subject
from symloss.lift.checking.sampling import lines
from symloss.lift.errors import LiftError
from symloss.lift.tracing import building as al
from symloss.lift.tracing.coverage import uncovered_point
from symloss.numeric import bigfloat

MAX_PATHS = 24
Samples = Sequence[Mapping[str, float]]


def ordinary_points(subject: Subject, samples: Samples, count: int) -> list[dict[str, float]]:
    rows = subject.random_outputs(np.random.default_rng(2), count).tolist()
    return [
        {**dict(zip(subject.names, row, strict=True)), **samples[i % len(samples)]}
        for i, row in enumerate(rows)
    ]


def _candidates(
    subject: Subject, label: int, samples: Samples, condition: Term
) -> Iterator[dict[str, float]]:
    """Points that the code's dtype holds exactly, at which the condition is true."""

    def spread() -> Iterator[bigfloat.Point]:
        yield from ordinary_points(subject, samples, 24)
        for parameters in samples:
            for line in lines(subject.names, label, parameters):
                yield from map(line.at, sorted(line.cover([condition]), key=abs))

    for point in spread():
        rounded = subject.representable(point, subject.dtype)
        inside = subject.output == "z" or all(0 < rounded[name] < 1 for name in subject.names)
        if inside and bigfloat.is_true(condition, rounded):
            yield rounded


def _trace(subject: Subject, label: int, samples: Samples, point: Mapping[str, float]) -> Path:
    """The path through the point, which must not change at another point on it."""
    path = subject.trace(point, label)
    others = (p for p in _candidates(subject, label, samples, path.condition) if p != point)
    if (other := next(others, None)) is not None:
        again = subject.trace(other, label)
        if (again.value, again.gradient) != (path.value, path.gradient):
            raise LiftError(
                f"{subject.name} gave two formulas at two outputs, though it took no branch that "
                "symloss could see. A value leaves the framework and comes back as a constant."
            )
    return path


def explore(subject: Subject, label: int, samples: Samples, domain: Term) -> Path:
    """The loss at the label, on the whole range. The prover shows that no branch was missed."""
    paths: list[Path] = []
    missing = TRUE
    while TRUE not in (path.condition for path in paths):
        point = next(_candidates(subject, label, samples, missing), None)
        if point is None:
            found = uncovered_point(subject, missing, domain)
            if found is None:
                break
            found = {**ordinary_points(subject, samples, 1)[0], **found}
            point = subject.representable(found, subject.dtype)
        path = _trace(subject, label, samples, point)
        if path.condition in (known.condition for known in paths):
            raise LiftError(
                f"a branch of {subject.name} was not covered: no {subject.dtype} input was found "
                f"with {show(missing)[:200]}. Use the framework's where in place of the branch."
            )
        paths.append(path)
        if len(paths) > MAX_PATHS:
            raise LiftError(
                f"the branches of {subject.name} were not covered: it has more than {MAX_PATHS} "
                "paths for one example. Use the framework's where, or fewer classes."
            )
        missing = al.all_of(missing, al.negate(path.condition))
    return _joined(paths)


def _joined(paths: Sequence[Path]) -> Path:
    def join(part: Callable[[Path], Term]) -> Term:
        result = part(paths[-1])
        for path in reversed(paths[:-1]):
            result = al.where(path.condition, part(path), result)
        return result

    def slope(index: int) -> Term:
        return join(lambda path: (path.gradient or ())[index])

    first = paths[0].gradient
    gradient = None if first is None else tuple(map(slope, range(len(first))))
    roundings = dict.fromkeys(rounding for path in paths for rounding in path.roundings)
    return Path(TRUE, join(lambda path: path.value), gradient, tuple(roundings))
