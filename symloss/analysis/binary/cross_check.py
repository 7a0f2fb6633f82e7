"""Compares the theorems with a numerical minimisation that shares no step with their proofs.

A disagreement is inconclusive, since floating point proves nothing, unless Arb confirms it at an
exact point. Then a proof is wrong, and that is an error.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from flint import fmpq

from symloss.analysis.binary.sampled import digits_of, regret_holds, risk_digits, set_digits
from symloss.formulas.printing import show
from symloss.kernel.balls import decide, enclose
from symloss.kernel.binary.findings import MinimalRisk, Minimisers, RegretAtLeast, RegretBound
from symloss.kernel.errors import Rejected
from symloss.kernel.findings import Fails, Finding, Holds, Optimum, OptimumAt, PosteriorMap
from symloss.kernel.precision import precision
from symloss.kernel.terms import HALF, NIL, Term, call, compare, num, substitute, var
from symloss.kernel.text.parser import parse_formula
from symloss.kernel.text.reading import PartialLosses
from symloss.losses.properties import ALL_PROPERTIES
from symloss.numeric.evaluation import Real, decimal, evaluate, tied
from symloss.numeric.observations import Failure
from symloss.numeric.risk import Landscape
from symloss.results.errors import Contradiction
from symloss.results.verdict import CrossCheck
from symloss.search.budget import Budget

Setting = Mapping[str, Term]

_SETTINGS = 2  # of the parameters
_AGREEMENT = 7  # digits; a valley as flat as x**10 leaves no more
_NOTHING = "there is no optimum to compare"
_BITS = 1024
_CLAIMED = var("claimed optimum")


class BinaryChecker:
    """The numerical side of one analysis."""

    def __init__(self, losses: PartialLosses, settings: Sequence[Setting], budget: Budget) -> None:
        self.losses, self.budget = losses, budget
        self.settings = _spread(settings) if losses.parameters else [{}]
        self._landscapes: dict[int, Landscape] = {}

    def _sampled(self) -> Iterator[tuple[Setting, Landscape]]:
        for index, setting in enumerate(self.settings):
            if index not in self._landscapes:
                self._keep_time()
                self._landscapes[index] = Landscape(self.losses, _numbers(setting))
            yield setting, self._landscapes[index]

    def _keep_time(self) -> None:
        remaining = self.budget.remaining()
        if remaining is not None and remaining <= 0:
            raise TimeoutError

    def evidence(self, name: str) -> str | None:
        """What the samples suggest about a property that is not decided."""
        try:
            for setting, landscape in self._sampled():
                for failure in ALL_PROPERTIES[name].observe(landscape):
                    return f"it seems to fail near {_place(setting, failure)}"
        except (ArithmeticError, TimeoutError):
            return None
        return "no failure was seen at a few sampled points" if self.settings else None

    def check(self, findings: Sequence[Finding]) -> CrossCheck:
        """Raises Contradiction if a finding is certainly false."""
        digits: list[int] = []
        doubts: list[str] = []
        try:
            for setting, landscape in self._sampled():
                for finding in findings:
                    self._keep_time()
                    doubts += self._doubts(finding, setting, landscape)
                    for p, agreement in self._agreements(finding, setting, landscape):
                        digits.append(agreement)
                        if agreement < _AGREEMENT:
                            doubts.append(f"the optimum at p = {decimal(p, 6)} was not resolved")
        except TimeoutError:
            doubts.append("the time ran out")
        except ArithmeticError:
            doubts.append("the loss could not be evaluated at every sampled output")
        if doubts or not digits:
            reason = doubts[0] if doubts else _NOTHING
            return CrossCheck("inconclusive", 0, reason)
        return CrossCheck("agrees", min(digits))

    def check_further(self, earlier: CrossCheck, findings: Sequence[Finding]) -> CrossCheck:
        """An earlier check and that of some more findings, as one."""
        checks = [x for x in (earlier, self.check(findings)) if x.reason != _NOTHING]
        return min(checks, key=lambda check: check.digits, default=earlier)

    def _agreements(
        self, finding: Finding, setting: Setting, landscape: Landscape
    ) -> Iterator[tuple[Real, int]]:
        """The digits to which the finding and the search agree, at each posterior tried."""
        if isinstance(finding, Minimisers):
            yield from set_digits(finding, landscape)
        if isinstance(finding, MinimalRisk):
            yield from risk_digits(finding.formula.term, landscape)
        for p, low, high in _optima(finding, setting, landscape):
            found, claimed = landscape.minimiser(evaluate(p)), evaluate(low)
            if found is None:
                continue
            # At an end the risk is only a limit, which Arb cannot compare.
            if digits_of(found, claimed) < _AGREEMENT and claimed not in landscape.ends:
                place = _place(setting, {"p": evaluate(p), landscape.output: found})
                beaten = self._beats(_exact(found, landscape), _CLAIMED, p, setting)
                _confirm(beaten, finding, place, low, high)
            yield evaluate(p), digits_of(found, claimed)
        if isinstance(finding, PosteriorMap) and finding.on is not None:
            start, stop = (evaluate(end.term, landscape.setting) for end in finding.on)
            for posterior in (p for p in landscape.posteriors if start < p < stop):
                found = landscape.minimiser(posterior)
                if found is not None and found not in landscape.ends:
                    point = {**landscape.setting, landscape.output: found}
                    yield posterior, digits_of(evaluate(finding.formula.term, point), posterior)

    def _doubts(self, finding: Finding, setting: Setting, landscape: Landscape) -> list[str]:
        if isinstance(finding, RegretBound | RegretAtLeast):
            holds = regret_holds(finding.formula.term, landscape)
            return [] if holds else ["the regret bound seems to fail"]
        if not isinstance(finding, Holds | Fails) or (name := finding.name) is None:
            return []
        if isinstance(finding, Holds):
            for failure in ALL_PROPERTIES[name].observe(landscape):
                exact = {
                    key: num(int(value)) if key == "y" else _exact(value, landscape)
                    for key, value in failure.items()
                }
                _confirm(self._shows(name, {**setting, **exact}), finding, _place(setting, failure))
                return [f"{name} seems to fail near {_place(setting, failure)}"]
        elif setting is self.settings[0]:
            witness = {key: value.term for key, value in finding.counterexample.items()}
            shown = self._shows(name, {key: x for key, x in witness.items() if x.op != "oo"})
            if shown is not None and name != "sigmoid_is_posterior":  # which a tie refutes too
                left, right = (evaluate(side) for side in shown.args)
                if tied(left, right) or not evaluate(shown):
                    return [f"the margin of the counterexample to {name} is too small to see"]
        return []

    def _loss(self, x: Term, y: Term, setting: Setting) -> Term:
        """The loss for y = 1 or 0, and the risk for a y between them."""
        at = {name: setting[name] for name in self.losses.parameters} | {self.losses.output: x}
        return y * substitute(self.losses.one, at) + (1 - y) * substitute(self.losses.zero, at)

    def _beats(self, rival: Term, claimed: Term, p: Term, setting: Setting) -> Term | None:
        if self.losses.slopes:
            return None
        return compare(self._loss(rival, p, setting), "<", self._loss(claimed, p, setting))

    def _shows(self, name: str, x: Setting) -> Term | None:
        """The comparison that makes the point a counterexample, if one comparison can."""
        output = self.losses.output
        if self.losses.slopes:
            return None
        if name in ("proper", "sigmoid_is_posterior") and {"p", output} <= x.keys():
            claimed = x["p"] if name == "proper" else call("logit", x["p"])
            return self._beats(x[output], claimed, x["p"], x)
        if name == "symmetric":
            mirror = 1 - x[output] if output == "q" else -x[output]
            return compare(self._loss(x[output], num(1), x), "!=", self._loss(mirror, num(0), x))
        if name == "noise_tolerant":
            first, second = (self._loss(x[key], HALF, x) for key in (output, f"{output}_other"))
            return compare(first, "!=", second)
        if name == "convex":
            a, b, c = x["left"], x["middle"], x["right"]
            fa, fb, fc = (self._loss(place, x["y"], x) for place in (a, b, c))
            return compare(fb * (c - a), ">", fa * (c - b) + fc * (b - a))
        return None


def _confirm(
    failure: Term | None, finding: Finding, place: str, low: Term = NIL, high: Term = NIL
) -> None:
    """Raise if Arb confirms the failure, wherever the claimed optimum is from low to high."""
    try:
        with precision(_BITS):
            known = {_CLAIMED: enclose(low, {}).union(enclose(high, {}))}
            confirmed = failure is not None and decide(failure, known)
    except Rejected:
        return
    if confirmed:
        raise Contradiction(
            f"the kernel accepted {finding.stored()}, but it fails at {place}: mpmath found the "
            "point and Arb confirms it. This is a bug in symloss: do not use this result."
        )


def _optima(
    finding: Finding, setting: Setting, landscape: Landscape
) -> Iterator[tuple[Term, Term, Term]]:
    """Posteriors, each with the bounds that the finding puts on its minimiser."""
    if isinstance(finding, OptimumAt):
        yield finding.p.term, finding.low.term, finding.high.term
    if isinstance(finding, Optimum):
        for p in (parse_formula(decimal(posterior)) for posterior in landscape.posteriors):
            optimum = substitute(finding.formula.term, {**setting, "p": p})
            yield p, optimum, optimum


def _spread(settings: Sequence[Setting]) -> list[Setting]:
    """A few of the settings, of ordinary size if there are such."""
    ordinary = [s for s in settings if all(abs(value) < 10 for value in _numbers(s).values())]
    chosen = ordinary or list(settings)
    return chosen[:: max(1, len(chosen) // _SETTINGS)][:_SETTINGS]


def _numbers(setting: Setting) -> dict[str, Real]:
    return {name: evaluate(value) for name, value in setting.items()}


def _exact(value: Real, landscape: Landscape) -> Term:
    """The float as a rational, with the nearest sampled output standing in for an end."""
    if value in landscape.ends:
        value = landscape.grid[0 if value == landscape.ends[0] else -1]
    sign, mantissa, exponent, _ = value._mpf_
    return num((-1) ** sign * int(mantissa) * fmpq(2) ** exponent)


def _place(setting: Setting, failure: Failure) -> str:
    parts = [f"{name} = {show(value)}" for name, value in setting.items()]
    return ", ".join(parts + [f"{name} = {decimal(value, 6)}" for name, value in failure.items()])
