"""Checks a (gradient, Hessian) pair as XGBoost and LightGBM take it."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import combinations, groupby

import numpy as np
from flint import fmpq

from symloss.analysis.account import Analysis
from symloss.analysis.binary import analyze
from symloss.analysis.claims import refuse_empty, start_budget
from symloss.analysis.matching import real, real_settings
from symloss.analysis.numerics import compiled, evaluate, mp
from symloss.analysis.objective import ByLabel, Objective, ObjectiveCheck, written
from symloss.analysis.results import Verdict
from symloss.analysis.slopes import KINKS, branches, differentiate, partial_slopes, without_zeros
from symloss.kernel import certificate
from symloss.kernel.classes.model import rewrite
from symloss.kernel.comparison import ComparisonStatement
from symloss.kernel.errors import InputError
from symloss.kernel.printing import show
from symloss.kernel.statements import ClaimStatement
from symloss.kernel.terms import (
    NIL,
    ONE,
    TRUE,
    Term,
    add,
    all_of,
    any_of,
    between,
    call,
    compare,
    num,
    rebuild,
    substitute,
    subterms,
    var,
)
from symloss.losses.loss import Loss
from symloss.search.budget import Budget, OutOfTime, Unknown
from symloss.search.claims import decide
from symloss.search.comparison import PairProver, simplified

Z = var("z")
_GRID = [k / 8 + 0.0137 for k in range(-240, 241)]
_UNCHECKED = "the kernel did not confirm a derivative: the function may jump, or be undefined"
_MISTAKES = {
    "sign": "g is minus the loss's gradient: boosting subtracts g itself, so do not flip the sign",
    "chain": "g is the derivative in q = sigmoid(z): multiply it by q*(1 - q)",
    "raw": "g is the derivative in q, evaluated on the raw score: put q = sigmoid(z), and "
    "multiply by q*(1 - q)",
}


class _Checker:
    def __init__(self, objective: Objective, budget: Budget) -> None:
        self.objective, self.budget, self.domain = objective, budget, objective.domain
        self._confirmed: dict[tuple[Term, str], bool] = {}

    def _where(self) -> list[str]:
        return [] if self.domain is TRUE else [show(self.domain)]

    def _padding(self) -> list[Term]:
        """A statement may bound only names that its formula has."""
        return [0 * var(name) for name in sorted(self.domain.names)]

    def decide(self, claims: Mapping[int, Term]) -> Verdict:
        """Whether each label's claim holds at every score."""
        if len(set(claims.values())) == 1:
            whole = next(iter(claims.values()))
        else:
            whole = all_of(*(any_of(compare(var("y"), "!=", y), c) for y, c in claims.items()))
        mention = [compare(zero, "==") for zero in self._padding() if not zero.names <= whole.names]
        whole = all_of(whole, *mention)
        lifted, slacks = _above_floors(whole)
        if slacks and (verdict := self._decide(lifted, slacks)).verdict == "proved":
            return verdict
        return self._decide(whole, [])

    def _decide(self, claim: Term, where: list[str]) -> Verdict:
        statement = ClaimStatement({"claim": show(claim), "where": self._where() + where})
        outcome = decide(statement, self.budget)
        if isinstance(outcome, Unknown):
            return Verdict(reason=outcome.reason)
        return Verdict(outcome, certificate=certificate.write(statement, [outcome]))

    def relates(self, left: ByLabel, relation: str, right: ByLabel, within: Term = TRUE) -> Verdict:
        """Whether the terms relate so, away from their kinks."""
        claims = {}
        for y in left:
            pairs = list(zip(left[y], right[y], strict=True))
            claim = all_of(*(compare(a, relation, b) for a, b in pairs))
            kinks = _kinks([term for pair in pairs for term in pair], self.objective.scores)
            outside = [] if within is TRUE else [Term("not", (within,))]
            claims[y] = any_of(*outside, *(compare(kink, "==") for kink in kinks), claim)
        return self.decide(claims)

    def slope(self, term: Term, score: str) -> Term | None:
        """The derivative of a continuous term, once the kernel has confirmed it."""
        if term.op == "add":
            term = add(*(part for part in term.args if part.names))
        slope = differentiate(without_zeros(term), score)
        if (term, score) not in self._confirmed:
            value, rate = (
                add(substitute(t, {score: Z}), 0 * Z, 0 * var("y"), *self._padding())
                for t in (term, slope)
            )
            sides = [{"loss": show(t), "where": self._where()} for t in (value, rate)]
            statement = ComparisonStatement(
                {"compare": [sides[0], sides[1] | {"form": "gradient"}]}
            )
            theorem = None
            with suppress(OutOfTime):
                finding = {"relation": "rescaled", "factor": "1"}
                theorem = PairProver(statement, self.budget).establish(finding)
            self._confirmed[term, score] = theorem is not None
        return slope if self._confirmed[term, score] else None

    def unchecked(self) -> Verdict:
        """Why a derivative was not confirmed."""
        late = (remaining := self.budget.remaining()) is not None and remaining <= 0
        return Verdict(reason="the time ran out" if late else _UNCHECKED)

    def jacobians(self) -> dict[int, list[list[Term]]] | None:
        found = {}
        for y, row in self.objective.gradient.items():
            matrix = [[self.slope(g, score) for score in self.objective.scores] for g in row]
            if any(None in line for line in matrix):
                return None
            found[y] = [[entry for entry in line if entry is not None] for line in matrix]
        return found

    def factor(self, left: ByLabel, right: ByLabel) -> Term | None:
        """The constant c with left = c*right, if one is proved."""
        y = next(iter(left))
        middle = dict.fromkeys(self.objective.scores, num(fmpq(1, 3)))
        ratio = simplified(substitute(left[y][0] / right[y][0], middle), self.domain)
        if ratio is None or any(part.op in ("exp", "log") for part in subterms(ratio)):
            return None
        scaled = _mapped(right, lambda term: ratio * term)
        return ratio if self.relates(left, "==", scaled).verdict == "proved" else None


def _above_floors(claim: Term) -> tuple[Term, list[str]]:
    """A stronger claim, with a + s for each max(a, constant), and the conditions s >= 0.

    It has no case for the scores at which a Hessian rests on its floor.
    """
    slacks: dict[Term, Term] = {}

    def change(node: Term) -> Term | None:
        moving = [arg for arg in node.args if arg.op != "num"]
        if node.op != "max" or len(moving) != 1:
            return None
        slack = slacks.setdefault(node, var(f"slack{len(slacks)}"))
        return moving[0] + slack

    lifted = rewrite(claim, change)
    if not claim.names.isdisjoint(slack.data for slack in slacks.values()):
        return claim, []
    return lifted, [f"{slack.data} >= 0" for slack in slacks.values()]


def _mapped(terms: ByLabel, change: Callable[[Term], Term]) -> dict[int, list[Term]]:
    return {y: [change(term) for term in row] for y, row in terms.items()}


def _variants(term: Term) -> Iterator[Term]:
    """The term with each kink replaced by one of its branches."""
    kink = next((part for part in subterms(term) if part.op in KINKS), None)
    if kink is None:
        yield term
        return
    for branch in branches(kink)[1:]:
        done = {kink: branch}
        for node in subterms(term):
            done.setdefault(
                node, rebuild(node, tuple(done[a] for a in node.args)) if node.args else node
            )
        yield from _variants(done[term])


def _kinks(terms: Iterable[Term], scores: Sequence[str]) -> list[Term]:
    """Linear functions of a score that are zero at the terms' kinks. Each is zero at one score."""
    tests = (branches(part)[0] for part in subterms(*terms) if part.op in KINKS)
    gaps = (part.args[0] - part.args[1] for part in subterms(*tests) if part.op == "compare")
    found: dict[Term, None] = {}
    for variant in (variant for gap in gaps for variant in _variants(gap)):
        slopes = (differentiate(variant, score) for score in scores)
        if any(slope.op == "num" and slope is not NIL for slope in slopes):
            found[simplified(variant, TRUE) or variant] = None
    return list(found)


def _not_positive(objective: Objective) -> Iterator[tuple[int, float, float, float]]:
    """The stretches of raw scores on which h <= 0, by sampling and bisection."""
    for y, (term,) in objective.hessian.items():

        def h(z: float, term: Term = term) -> float:
            return float(compiled(term)({"z": mp.mpf(z)}))

        def edge(inside: float, index: int) -> float:
            if not 0 <= index < len(_GRID):
                return math.copysign(math.inf, inside)
            outside = _GRID[index]
            for _ in range(40):
                middle = (inside + outside) / 2
                inside, outside = (middle, outside) if h(middle) <= 0 else (inside, middle)
            return round(inside, 9) + 0.0

        for negative, run in groupby(range(len(_GRID)), lambda i: h(_GRID[i]) <= 0):
            first, *_, last = [*run] * 2
            if negative:
                least = min(h(_GRID[i]) for i in range(first, last + 1))
                yield y, edge(_GRID[first], first - 1), edge(_GRID[last], last + 1), least


def _largest_gap(objective: Objective, derivative: ByLabel) -> str | None:
    """How far h is from the derivative, which tells a finite difference from a mistake."""
    if len(objective.scores) > 1 or objective.parameters:
        return None
    gaps = [compiled(h - derivative[y][0]) for y, (h,) in objective.hessian.items()]
    try:
        largest = max(abs(gap({"z": mp.mpf(z)})) for gap in gaps for z in _GRID[::4])
    except ArithmeticError:
        return None
    if largest < 1e-40:  # the rounding of the evaluation itself
        return "for -30 < z < 30, h was not seen to differ from it"
    return f"for -30 < z < 30, h was seen to differ from it by at most {float(largest):.2g}"


def _against_loss(checker: _Checker, loss: Loss) -> tuple[Verdict, ByLabel, str | None]:
    """Whether g is the loss's gradient in the raw score; that gradient; and what went wrong."""
    reading, g = loss.reading, checker.objective.gradient
    q, spread = call("sigmoid", Z), call("sigmoid", Z) * call("sigmoid", -Z)
    own = {y: [slope] for y, slope in zip((1, 0), partial_slopes(reading), strict=True)}
    if reading.output == "q":
        right = _mapped(own, lambda slope: substitute(slope, {"q": q}) * spread)
        raw = _mapped(own, lambda slope: substitute(slope, {"q": Z}))
    else:
        right = own
        raw = _mapped(own, lambda slope: substitute(slope / spread, {"z": call("logit", Z)}))
    for y, value in ((1, reading.one), (0, reading.zero)) if not reading.slopes else ():
        slope = checker.slope(substitute(value, {"q": q}), "z")
        if slope is None:
            return checker.unchecked(), right, None
        right[y] = [slope]
    verdict = checker.relates(g, "==", right)
    if verdict.verdict != "refuted":
        return verdict, right, None
    for name, wrong, within in (
        ("sign", _mapped(right, lambda slope: -slope), TRUE),
        ("chain", _mapped(right, lambda slope: slope / spread), TRUE),
        ("raw", raw, between(NIL, Z, ONE)),
    ):
        if checker.relates(g, "==", wrong, within).verdict == "proved":
            return verdict, right, _MISTAKES[name]
    factor = checker.factor(g, right)
    return verdict, right, None if factor is None else f"g is ({show(factor)}) times its gradient"


def _dominates(
    checker: _Checker, jacobians: Mapping[int, list[list[Term]]]
) -> tuple[Verdict, float | None]:
    """Whether diag(h) - H is positive semidefinite, and if not a negative eigenvalue of it."""
    objective, size = checker.objective, range(len(checker.objective.scores))
    gaps = {
        y: [
            [(objective.hessian[y][i] if i == j else NIL) - (H[i][j] + H[j][i]) / 2 for j in size]
            for i in size
        ]
        for y, H in jacobians.items()
    }
    dominant = {
        y: all_of(
            *(
                compare(m[i][i], ">=", add(*(call("abs", m[i][j]) for j in size if j != i)))
                for i in size
            )
        )
        for y, m in gaps.items()
    }
    verdict = checker.decide(dominant)
    if verdict.verdict != "refuted":
        return verdict, None
    along = {
        y: all_of(
            *(
                compare(m[i][i] + m[j][j], ">=", 2 * call("abs", m[i][j]))
                for i, j in combinations(size, 2)
            )
        )
        for y, m in gaps.items()
    }
    verdict = checker.decide(along)
    if verdict.verdict != "refuted":
        return Verdict(reason="diag(h) - H is not diagonally dominant"), None
    point = {name: evaluate(text) for name, text in verdict.to_dict()["counterexample"].items()}
    setting = {**dict.fromkeys(objective.scores, real(Fraction(0))), **point}
    setting = {**real_settings(objective.parameters, objective.domain, 1)[0], **setting}
    matrix = [
        [float(evaluate(entry, setting)) for entry in row] for row in gaps[int(point.get("y", 0))]
    ]
    return verdict, float(np.linalg.eigvalsh(matrix)[0])


def _descends(objective: Objective) -> dict[int, Term]:
    """Having the label lowers its own score's gradient, or leaves it alone."""
    g = objective.gradient
    if len(objective.scores) == 1:
        return {0: compare(g[1][0], "<=", g[0][0])}
    return {0: all_of(*(compare(g[k][k], "<=", g[y][k]) for k in g for y in g if y != k))}


def check_objective(
    objective: Objective,
    loss: Loss | None = None,
    *,
    timeout: float | None = None,
    progress: Callable[[str], object] = lambda step: None,
) -> ObjectiveCheck:
    budget, binary = start_budget(timeout), len(objective.scores) == 1
    if loss is not None:
        if not binary:
            raise InputError("--loss is for a binary objective")
        objective = replace(objective, domain=all_of(objective.domain, loss.reading.domain))
    refuse_empty(objective.domain, [show(objective.domain)], budget)
    checker, g, h = _Checker(objective, budget), objective.gradient, objective.hessian
    progress("checking that the objective is defined")
    whole = {y: all_of(*(compare(t, "==", t) for t in (*g[y], *h[y]))) for y in g}
    verdicts = {"defined": checker.decide(whole)}
    result = ObjectiveCheck(objective, verdicts)
    if loss is not None:
        progress("comparing with the loss's gradient")
        verdicts["matches_loss"], right, mistake = _against_loss(checker, loss)
        result = replace(result, loss_gradient=written(right), mistake=mistake)
    if verdicts["defined"].verdict == "refuted":
        return result

    progress("checking the Hessian")
    verdicts["descends"] = checker.decide(_descends(objective))
    jacobians = checker.jacobians()
    if jacobians is None:
        verdicts["exact"] = verdicts["bound"] = checker.unchecked()
    else:
        diagonal = {y: [row[k] for k, row in enumerate(matrix)] for y, matrix in jacobians.items()}
        verdicts["exact"] = verdicts["bound"] = checker.relates(h, "==", diagonal)
        result = replace(result, derivative=written(diagonal))
        if verdicts["exact"].verdict != "proved":
            verdicts["bound"] = checker.relates(h, ">=", diagonal)
            factor = checker.factor(h, diagonal)
            verdicts["exact"] = replace(
                verdicts["exact"], evidence=_largest_gap(objective, diagonal)
            )
            result = replace(result, factor=None if factor is None else show(factor))
        if not binary:
            verdicts["dominates"], eigenvalue = _dominates(checker, jacobians)
            result = replace(result, eigenvalue=eigenvalue)
    verdicts["positive"] = checker.decide({y: all_of(*(compare(t, ">") for t in h[y])) for y in h})
    if binary and verdicts["positive"].verdict != "proved" and not objective.parameters:
        with suppress(ArithmeticError):
            result = replace(result, not_positive=tuple(_not_positive(objective)))

    progress("finding what it learns")
    if not binary:
        weights = [call("exp", var(score)) for score in objective.scores]
        means = (add(*(w * g[y][k] for y, w in enumerate(weights))) for k in range(len(weights)))
        balanced = all_of(*(compare(mean, "==") for mean in means))
        verdicts["softmax_is_stationary"] = checker.decide({0: balanced})
        return result
    return replace(result, analysis=_learns(objective, budget, progress))


def _learns(objective: Objective, budget: Budget, progress: Callable[[str], object]) -> Analysis:
    one, zero = (objective.gradient[y][0] for y in (1, 0))
    missing = {"z", *objective.domain.names} - one.names - zero.names
    text = f"where(y == 1, {show(one)}, {show(zero)})" + "".join(
        f" + 0*{n}" for n in sorted(missing)
    )
    loss = Loss(text, [] if objective.domain is TRUE else [show(objective.domain)], form="gradient")
    remaining = budget.remaining()
    return analyze(
        loss, timeout=None if remaining is None else max(remaining, 1e-3), progress=progress
    )
