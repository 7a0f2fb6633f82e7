"""Every minimiser and the theory of a loss, as the fuzzer of losses asks for and checks them."""

from fractions import Fraction

from symloss.kernel.binary.properties import OF_POSTERIORS
from symloss.kernel.findings import Fails, PosteriorMap
from symloss.search.binary.clamps import holds_on
from symloss.search.binary.minimisers import every_minimiser, posterior_by_cases
from symloss.search.binary.study import BinaryStudy
from symloss.search.binary.theory import TheoryStudy
from symloss.search.budget import Budget
from tests.fuzz import oracle
from tests.fuzz.oracle import exact, mp, real
from tests.fuzz.risks import HALF, MARGIN, POSTERIORS, TIE

SECONDS = 0.6  # for each question
_INFINITY = Fraction(10**40)  # which no output on the grid reaches
_ROUNDING = Fraction(1, 10**50)
KEYS = {
    *("minimisers", "holds_on", "minimal_risk", "minimal_risk_by_output"),
    *("regret_bound", "regret_at_least", "weight"),
}


def theorems(statement, outcomes):
    """What the search adds to some outcomes."""

    def study():
        return BinaryStudy(statement, Budget(SECONDS))

    found = [every_minimiser(study())]
    found += [TheoryStudy(study()).minimal_risk(), TheoryStudy(study()).regret_bound()]
    if statement.names:
        found.append(posterior_by_cases(study()))
    for finding in (getattr(outcome, "found", None) for outcome in outcomes):
        if isinstance(finding, Fails) and finding.name in OF_POSTERIORS:
            found.append(holds_on(study(), finding))
        if isinstance(finding, PosteriorMap):
            found += [TheoryStudy(study()).weight(), TheoryStudy(study()).strongly_proper()]
            found.append(TheoryStudy(study()).minimal_risk_by_output(finding))
            found.append(TheoryStudy(study()).regret_at_least())
    return found


def _value(text, **point):
    return exact(oracle.value(text, oo=_INFINITY, **point), 110)


def _is_inner(risk, p):
    """Whether the least risk was reached, and not just approached toward an end."""
    return risk.grid[2] < risk.best(p)[1] < risk.grid[-3]


def agrees(risk, finding):
    """Whether a finding is seen to hold at one setting, or None."""
    setting = risk.setting
    match finding:
        case {"minimisers": cases}:
            return all(_minimisers_agree(risk, p, cases) for p in (*POSTERIORS, HALF))
        case {"property": name, "holds_on": ends}:
            return not risk.fails(name, _among(ends, setting))
        case {"minimal_risk": text}:
            return all(_least_agrees(risk, p, _value(text, p=p, **setting)) for p in POSTERIORS)
        case {"minimal_risk_by_output": text, "on": ends}:
            found = (risk.best(p) for p in _among(ends, setting))
            claimed = ((least, _value(text, **{risk.output: x}, **setting)) for least, x in found)
            return all(abs(least - real(value)) < 1e-4 for least, value in claimed)
        case {"regret_bound": text} | {"regret_at_least": text}:
            return _regret_agrees(risk, text, tight="risks" in finding and "chord" not in finding)
        case {"strongly_proper": text, "weight": weight}:
            least = _value(text, **setting)
            return all(
                least <= _value(weight, p=p, **setting) + Fraction(1, 10**9) for p in POSTERIORS
            )
    return _weight_agrees(risk, finding["weight"])


def _among(ends, setting):
    low, high = (min(max(_value(end, **setting), 0), 1) for end in ends)
    return [low + (high - low) * p for p in POSTERIORS[1:-1] if low < high]


def _minimisers_agree(risk, p, cases):
    """Each claimed output has the least risk, and no other output on the grid has."""
    point, least = {**risk.setting, "p": p}, risk.best(p)[0]
    for when, intervals in cases:
        if not oracle.holds(when, point):
            continue
        spans = [(_value(a, **point), _value(b, **point), ends) for a, b, ends in intervals]
        claimed = [x for x in risk.plain if any(a < x < b for a, b, _ in spans)]
        claimed += [
            x for a, b, ends in spans for x, end in ((a, ends[0]), (b, ends[1])) if end in "[]"
        ]
        inner = (x for x in claimed if risk.grid[0] < x < risk.grid[-1])
        if any(risk.at(p, x) > least + MARGIN for x in inner):
            return False
        others = [
            x
            for x in risk.plain
            if not any(a - _ROUNDING <= x <= b + _ROUNDING for a, b, _ in spans)
        ]
        # An unattained limit or a far tail may be lower than all that the oracle sees.
        reached = [risk.at(p, x) for x in claimed if risk.grid[0] < x < risk.grid[-1]]
        if any(risk.at(p, x) <= min([least, *reached]) + TIE for x in others):
            return False
        if not spans and risk.best(p)[1] in (risk.grid[0], risk.grid[-1]):
            return False
    return True


def _least_agrees(risk, p, claimed):
    if claimed == -_INFINITY and not risk.sees_everywhere():
        raise oracle.Unclear  # the risk may fall without bound where it cannot be evaluated
    gap = risk.best(p)[0] - real(claimed)
    return gap > -MARGIN and (gap < 100 * MARGIN or not _is_inner(risk, p))


def _regret_agrees(risk, text, *, tight):
    for p in (p for p in POSTERIORS if p > HALF and _is_inner(risk, p) and _is_inner(risk, 1 - p)):
        gaps = (risk.best(r, side)[0] - risk.best(r)[0] for r, side in ((p, -1), (1 - p, 1)))
        slack = min(gaps) - real(_value(text, regret=2 * p - 1, **risk.setting))
        if slack < -100 * MARGIN or (tight and slack > 1e-4):
            return False
    return True


def _weight_agrees(risk, text):
    """Against second differences of the least risk, unless a kink makes them unsteady."""
    for p in (p for p in POSTERIORS[1:-1] if _is_inner(risk, p)):
        coarse, fine = (
            (2 * risk.best(p)[0] - risk.best(p - h)[0] - risk.best(p + h)[0]) / real(h) ** 2
            for h in (Fraction(1, 10**4), Fraction(1, 10**5))
        )
        claimed = real(_value(text, p=p, **risk.setting))
        if mp.almosteq(coarse, fine, 1e-4, 1e-4) and not mp.almosteq(fine, claimed, 1e-2, 1e-2):
            return False
    return True
