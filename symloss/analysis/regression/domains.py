"""What a user is told when a regression loss is undefined for some label or output."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from symloss.formulas.printing import show
from symloss.kernel.errors import InputError
from symloss.kernel.regression.reading import RegressionLoss
from symloss.kernel.regression.statement import RegressionStatement
from symloss.kernel.rules import defined
from symloss.kernel.terms import Term
from symloss.kernel.text.source import Source
from symloss.losses.loss import Loss
from symloss.losses.names import refuse_ambiguous_loss
from symloss.results.verdict import assignment
from symloss.search.budget import Budget
from symloss.search.claims import find_point
from symloss.search.points.grid import Values, confirmed
from symloss.search.regression.study import RegressionStudy

# The first that helps is suggested, so each comes before the narrower ones.
_OF_VARIABLES = ("{}>-1", "{}>=0", "{}>0", "{}<=1", "{}<1", "{}>1", "{}<0", "-1<{}<1", "0<{}<1")
_OF_PARAMETERS = ("{}>=0", "{}>0", "0<{}<1", "{}>1", "{}<1", "1<{}<2")
_MAX_ROUNDS = 6


def refuse_undefined(loss: Loss, study: RegressionStudy) -> None:
    """Raise an error that names the part and the variable at fault, and the range to add."""
    refuse_ambiguous_loss(loss)  # a misread name often leaves the loss undefined
    point = study.undefined_point()
    if point is None:
        return
    reading, part = study.reading, _culprit(study.reading.loss, point)
    values = assignment({name: show(point[name]) for name in sorted(part.names)})
    roles = " and ".join(_role(reading, name) for name in sorted(part.names))
    problem = f"the loss is undefined: {show(part)} has no value" + (values and f" at {values}")
    if extra := _repair(loss, study, point):
        flags = " ".join(f'--where "{condition}"' for condition in extra)
        bounded = sorted(set().union(*(Source(condition).names for condition in extra)))
        roles = " and ".join(_role(reading, name) for name in bounded)
        raise InputError(f"{problem}\nGive {roles} a range, such as: {flags}")
    raise InputError(f"{problem}\nBound {roles} with --where." if roles else problem)


def _role(reading: RegressionLoss, name: str) -> str:
    role = "label" if name == "y" else "output" if name in reading.outputs else "parameter"
    return f"the {role} {name}"


def _culprit(term: Term, point: Mapping[str, Term]) -> Term:
    """A smallest part that is evaluated at the point, and has no value there."""
    parts = term.args
    if term.op == "where":
        test, then, otherwise = parts
        parts = (test, then if confirmed(test, dict(point)) else otherwise)
    for part in parts:
        if part.op in ("compare", "and", "or", "not"):
            if (inner := _culprit(part, point)).op not in ("compare", "and", "or", "not"):
                return inner
        elif not confirmed(defined(part), dict(point)):
            return _culprit(part, point)
    return term


def _repair(loss: Loss, study: RegressionStudy, point: Values | None) -> list[str]:
    """Conditions under which no undefined point is found. Each round mends one part."""
    extra: list[str] = []
    for _ in range(_MAX_ROUNDS):
        if point is None:
            return extra if study.budget.remaining() != 0 else []
        part = _culprit(study.reading.loss, point)
        for more in _options(study.reading, part):
            narrower = _narrower(loss, extra + more, study.budget)
            if narrower is not None and narrower.undefined_point(_at_fault(part)) is None:
                extra, study = extra + more, narrower
                break
        else:
            break
        point = study.undefined_point()
    return []


def _at_fault(part: Term) -> Term:
    """Of a quotient, just the division: its numerator may need a range of its own."""
    return 1 / part.args[1] if part.op == "div" else part


def _options(reading: RegressionLoss, part: Term) -> Iterator[list[str]]:
    names = sorted(_at_fault(part).names)
    variables = [name for name in names if name not in reading.parameters]
    for name in names:
        patterns = _OF_VARIABLES if name in variables else _OF_PARAMETERS
        yield from ([pattern.format(name)] for pattern in patterns)
    if len(names) > 1:
        for pattern in ("{}>0", "0<{}<1"):
            yield [pattern.format(name) for name in names]


def _narrower(loss: Loss, extra: list[str], budget: Budget) -> RegressionStudy | None:
    try:
        statement = RegressionStatement(loss.given(extra).spec)
    except InputError:
        return None
    if find_point(statement.conditions, budget) is None:
        return None
    return RegressionStudy(statement, budget)
