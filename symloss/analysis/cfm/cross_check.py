"""A figure of merit in floating point: optimal margins for arrays, and the mpmath cross-check."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from random import Random
from typing import Any

from symloss.kernel.binary.shapes import BOUND, at
from symloss.kernel.certificate import Theorem
from symloss.kernel.cfm.findings import AllMargins, OnlyMargin
from symloss.kernel.cfm.statement import CfmStatement
from symloss.kernel.errors import InputError
from symloss.kernel.findings import Finding
from symloss.kernel.terms import Term, var
from symloss.numeric.evaluation import compiled, evaluate, mp
from symloss.results.errors import Contradiction
from symloss.search.budget import Budget, Unknown

_GRID, _ZOOMS, _ROWS = 1024, 6, 2048  # intervals, refinements, posteriors at a time
_ROUNDING = 1e-6  # by which a float32 softmax may pass 1
_POSTERIORS = ("0.13", "0.37", "0.5", "0.61", "0.83", "0.97")


def _formulas(findings: Iterable[Finding]) -> Iterator[tuple[Term, Term]]:
    """Each condition under which the findings name an optimal margin, with that margin."""
    for finding in findings:
        if isinstance(finding, AllMargins):
            yield finding.when.condition, finding.such_as.term
        elif isinstance(finding, OnlyMargin) and finding.margin is not None:
            yield finding.when.condition, finding.margin.term


def margin_function(sigma: Term, findings: Sequence[Finding]) -> Callable[[Any], Any]:
    """The proved formulas where there are any, and a numerical maximum of G elsewhere."""
    import numpy as np

    from symloss.numeric.arrays import in_floats

    value = in_floats(at(sigma, var("d")))
    formulas = [(in_floats(when), in_floats(margin)) for when, margin in _formulas(findings)]

    def searched(p: Any) -> Any:
        best, reach = np.full_like(p, 0.5), 0.5
        for count in (_GRID, *[32] * _ZOOMS):
            d = np.clip(best + np.linspace(reach, -reach, count + 1), 0, 1)
            scores = p * value(d) + (1 - p) * value(-d)
            best = np.take_along_axis(d, scores.argmax(axis=1, keepdims=True), axis=1)
            reach *= 2 / count
        return best[:, 0]

    def optimal_margin(posteriors: Any) -> Any:
        try:
            p = np.asarray(posteriors, dtype=float)
        except (TypeError, ValueError) as error:
            raise InputError(
                f"the largest posteriors are not an array of numbers: {error}"
            ) from None
        if ((p < 0) | (p > 1 + _ROUNDING)).any():
            raise InputError("a largest posterior is outside the range 0 to 1")
        flat = np.minimum(p, 1).ravel()
        margins, pending = np.full_like(flat, np.nan), ~np.isnan(flat)
        with np.errstate(all="ignore"):  # of the branches that are not taken
            for when, formula in formulas:
                chosen = pending & when(flat)
                margins[chosen], pending = formula(flat[chosen]), pending & ~chosen
            rest = np.flatnonzero(pending)
            for start in range(0, len(rest), _ROWS):
                rows = rest[start : start + _ROWS]
                margins[rows] = searched(flat[rows, None])
        return margins.reshape(p.shape)[()]

    return optimal_margin


def cross_check(
    statement: CfmStatement,
    settings: Sequence[Mapping[str, Term]],
    outcomes: Sequence[Theorem | Unknown],
    budget: Budget,
) -> int:
    """How many outputs were found to score no more than a proved optimum, by C's own definition."""
    formulas = list(_formulas(x.found for x in outcomes if isinstance(x, Theorem)))
    count = 0
    for setting in settings[:2]:
        for p in _POSTERIORS:
            if budget.remaining() == 0:
                return count
            point = {name: evaluate(value) for name, value in setting.items()} | {"p": mp.mpf(p)}
            try:
                for when, margin in formulas:
                    if compiled(when)(point):
                        count += _unbeaten(statement, point, evaluate(margin, point))
            except ArithmeticError:
                continue
    return count


def _unbeaten(statement: CfmStatement, point: Mapping[str, Any], margin: Any) -> int:
    p = point["p"]
    others = max(2, int(mp.ceil(1 / p)))
    posteriors = [p, *[(1 - p) / others] * others]

    def merit(outputs: list[Any]) -> Any:
        margins = (q - max(outputs[:i] + outputs[i + 1 :]) for i, q in enumerate(outputs))
        values = [compiled(statement.sigma)({**point, BOUND: d}) for d in margins]
        return mp.fdot(posteriors, values)

    # At a jump of sigma, a margin that is rounded may land on the wrong side.
    nearby = (min(max(margin + step, 0), 1) for step in (0, -mp.mpf(1e-60), mp.mpf(1e-60)))
    best = max(merit([d, *[mp.zero] * others]) for d in nearby)
    rivals = list(_rivals(margin, others))
    for outputs in rivals:
        if merit(outputs) > best + (1 + abs(best)) * 1e-25:
            raise Contradiction(
                f"at p = {mp.nstr(p)} the outputs {[mp.nstr(q, 15) for q in outputs]} score more "
                f"than the proved margin {mp.nstr(margin, 15)}, for {statement.spec}"
            )
    return len(rivals)


def _rivals(margin: Any, others: int) -> Iterator[list[Any]]:
    generator = Random(0)
    leads = [margin + step for step in (-1e-9, 1e-9)] + [mp.mpf(k) / 8 for k in range(9)]
    yield from ([d, *[mp.zero] * others] for d in leads if 0 <= d <= 1)
    yield from ([mp.mpf(generator.random()) for _ in range(others + 1)] for _ in range(5))
