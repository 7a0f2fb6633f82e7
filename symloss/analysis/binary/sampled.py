"""Compares sets of minimisers, the minimal risk and a regret bound with the sampled risk."""

from __future__ import annotations

from collections.abc import Iterator

from symloss.kernel.binary.findings import Case, Minimisers
from symloss.kernel.terms import Term
from symloss.numeric.evaluation import DIGITS, Real, evaluate, mp
from symloss.numeric.observations import NEAR, exceeds
from symloss.numeric.risk import Landscape

_TAIL = 6  # outputs at each end of the grid, where different risks may round to one value


def digits_of(found: Real, claimed: Real) -> int:
    """To how many digits two numbers agree. Either may be infinite."""
    if found == claimed:
        return DIGITS
    if mp.isinf(found) or mp.isinf(claimed):
        return 0
    error = abs(found - claimed) / max(1, abs(claimed))
    return max(0, min(DIGITS, int(-mp.log10(error))))


def _at(landscape: Landscape, p: Real) -> dict[str, Real]:
    return {**landscape.setting, "p": p}


def set_digits(finding: Minimisers, landscape: Landscape) -> Iterator[tuple[Real, int]]:
    """The agreement at some posteriors, and at 1/2, which is where most losses tie."""
    for p in (*landscape.posteriors, mp.mpf(0.5)):
        for case in finding.cases:
            if not landscape.allows(p) or not evaluate(case.when.condition, _at(landscape, p)):
                continue
            found = landscape.minimiser(p)
            if case.is_unique and found is not None:
                yield p, digits_of(found, evaluate(case.intervals[0].low.term, _at(landscape, p)))
            elif case.intervals and not landscape.slopes:
                yield p, _tie_digits(case, p, landscape)


def _tie_digits(case: Case, p: Real, landscape: Landscape) -> int:
    """How closely each claimed output has the least risk. 0 if another output has it too."""
    point, least = _at(landscape, p), landscape.valleys(p)[0][0]
    spans = [(evaluate(x.low.term, point), evaluate(x.high.term, point)) for x in case.intervals]
    claimed = []
    for interval, span in zip(case.intervals, spans, strict=True):
        closed = (x for x, end in zip(span, interval.brackets, strict=True) if end in "[]")
        claimed += [landscape.risk(x, p) for x in closed if x not in landscape.ends]
    for index, (x, risk) in enumerate(zip(landscape.grid, landscape.risks(p), strict=True)):
        if any(low < x < high for low, high in spans):
            claimed.append(risk)
        is_apart = not any(low - NEAR < x < high + NEAR for low, high in spans)
        if is_apart and _TAIL <= index < len(landscape.grid) - _TAIL and not exceeds(risk, least):
            return 0
    if not claimed:  # just ends, at which the risk is a limit
        ends = [end for span in spans for end in span]
        return DIGITS if landscape.valleys(p)[0][1] in ends else 0
    return min(digits_of(least, risk) for risk in claimed)


def risk_digits(least: Term, landscape: Landscape) -> Iterator[tuple[Real, int]]:
    """The agreement of the minimal risk. Toward an end, the samples can only bound it."""
    for p in landscape.posteriors:
        claimed, (found, output) = evaluate(least, _at(landscape, p)), landscape.valleys(p)[0]
        if output not in landscape.ends:
            yield p, digits_of(found, claimed)
        elif not mp.isinf(claimed) and exceeds(claimed, found):
            yield p, 0


def regret_holds(psi: Term, landscape: Landscape) -> bool:
    """Whether no sampled output on the wrong side costs less than the bound says."""
    centre = mp.mpf(0.5 if landscape.output == "q" else 0)
    for p in landscape.posteriors:
        least, output = landscape.valleys(p)[0]
        if output in landscape.ends:  # where the minimal risk is not reached
            continue
        bound = evaluate(psi, {**landscape.setting, "regret": abs(2 * p - 1)})
        risks = zip(landscape.grid, landscape.risks(p), strict=True)
        wrong = [risk for x, risk in risks if (x - centre) * (2 * p - 1) <= 0]
        if bound > min(landscape.risk(centre, p), *wrong) - least + NEAR:
            return False
    return True
