"""What a user has to be told about a loss's range and its reading."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from symloss.analysis.examples import check_range
from symloss.formulas.printing import show
from symloss.kernel.binary.statement import LossStatement
from symloss.kernel.errors import InputError
from symloss.kernel.rules import defined
from symloss.kernel.terms import Term, holds, negate, num
from symloss.losses.catalog import REGRESSION_CATALOG
from symloss.losses.loss import Loss
from symloss.losses.names import refuse_ambiguous_loss
from symloss.results.verdict import assignment
from symloss.search.binary.study import BinaryStudy
from symloss.search.budget import Budget
from symloss.search.cells import LossStudy
from symloss.search.claims import find_point, lack_of_example
from symloss.search.points.grid import confirmed

_USUAL_RANGES = ("{}>=0", "{}>0", "0<{}<1", "{}>1", "{}<1", "0<={}<1/2")
_READINGS = {
    "substitute": "each stands in for the label, as in Hampshire and Pearlmutter's f(|q - target|)",
    "mixture": "each mixes the two labels' losses, as in Goodman, Miller and Smyth",
}


def study_of(loss: Loss, budget: Budget) -> LossStudy:
    """The search for a binary loss or one of N classes, once its range is seen to make sense."""
    study = _study(loss, budget)
    check_study(loss, study)
    return study


def check_study(loss: Loss, study: LossStudy) -> None:
    """Refuse an empty range or an undefined loss, and look for an example of the range."""
    check_range(study.statement, loss.example, study.budget)
    refuse_undefined(loss, study, study.budget)
    lack_of_example(study.statement, study.budget)  # found now, it serves the studies of parts too


def _study(loss: Loss, budget: Budget) -> LossStudy:
    if loss.classes is None:
        return BinaryStudy(LossStatement(loss.spec), budget)
    from symloss.analysis.classes.scores import study_of_classes

    return study_of_classes(loss.spec, budget)


def refuse_undefined(loss: Loss, study: LossStudy, budget: Budget) -> None:
    """Raise an error that gives a point at which the loss is undefined, and a way out."""
    refuse_ambiguous_loss(loss)  # a misread name often leaves the loss undefined
    point = study.undefined_point()
    if point is None:
        return
    problem = f"the loss is undefined at {assignment({k: show(v) for k, v in point.items()})}"
    for extra in _repairs(loss, point):
        if _is_defined(loss, extra, budget):
            flags = " ".join(f'--where "{condition}"' for condition in extra)
            raise InputError(f"{problem}\nAdd a range, such as: {flags}")
    if label := _label_without_value(loss, point):
        raise InputError(
            f"the loss is undefined at y = {label}\n"
            'If the labels are real numbers, add --regression and a range such as --where "y>0".'
        )
    if loss.output == "q":
        advice = "It must be defined for 0 < q < 1."
    else:
        advice = "It must be defined for every real z. Call the output q if it is a probability."
    if loss.parameters:
        advice += f" Bound or fix {', '.join(loss.parameters)} with --where."
    raise InputError(f"{problem}\n{advice}")


def _label_without_value(loss: Loss, point: Mapping[str, Term]) -> str | None:
    """A label for which a loss of a score is undefined at each of a few outputs, if any."""
    if not loss.is_binary or loss.output != "z" or loss.labels is not None:
        return None
    for label, partial in (("0", loss.reading.zero), ("1", loss.reading.one)):
        places = ({**point, "z": num(z)} for z in (-3, 0, 1, 7))
        if all(confirmed(negate(holds(defined(partial))), place) for place in places):
            return label
    return None


def _repairs(loss: Loss, point: Mapping[str, Term]) -> Iterator[list[str]]:
    names = [name for name in point if name not in (loss.output, "N")][:4]
    for pattern in _USUAL_RANGES:
        yield from ([pattern.format(name)] for name in names)
    if len(names) <= 1:
        return
    for pattern in _USUAL_RANGES:
        yield [pattern.format(name) for name in names]


def _is_defined(loss: Loss, extra: list[str], budget: Budget) -> bool:
    narrower = loss.given(extra)
    return (
        find_point(narrower.meaning.domain, budget) is not None
        and _study(narrower, budget).undefined_point() is None
        and budget.remaining() != 0
    )


def _is_also_for_real_labels(loss: Loss) -> bool:
    """Whether only its name says that it is binary, and a regression loss has that name too."""
    problem = loss.problem
    is_plain = problem.task == "binary" and not (loss.targets or loss.noise)
    return is_plain and problem.settled_by == "a catalog name" and loss.name in REGRESSION_CATALOG


def notes_on(loss: Loss) -> tuple[str, ...]:
    """The assumptions that were made without being typed."""
    notes = list(loss.notes)
    unbounded = [name for name in loss.parameters if name not in loss.meaning.domain.names]
    if unbounded:
        verb = "ranges" if len(unbounded) == 1 else "range"
        notes.append(f"{', '.join(unbounded)} {verb} over all real numbers; --where sets a range.")
    if _is_also_for_real_labels(loss):
        notes.append(f"For real labels, {loss.name} takes --regression.")
    if loss.targets and loss.meaning.soft_targets:
        targets = " and ".join(loss.targets)
        notes.append(f"The targets are {targets}: {_READINGS[loss.meaning.soft_targets]}.")
    return tuple(notes)
