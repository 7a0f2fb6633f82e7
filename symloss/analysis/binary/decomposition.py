"""Splits a proper loss's risk into a floor and an excess, and relates it to the likelihood."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

from symloss.analysis.binary.construction import integrated, range_of, rewritten, time_left
from symloss.analysis.claims import prove, start_budget
from symloss.analysis.domains import study_of
from symloss.analysis.theory.driver import Theory
from symloss.formulas.derivatives import differentiate, has_kinks
from symloss.formulas.printing import show
from symloss.formulas.simplify import neat, setting
from symloss.kernel import certificate
from symloss.kernel.errors import InputError
from symloss.kernel.terms import HALF, Term, call, substitute, var
from symloss.losses.loss import Loss, LossLike, as_loss
from symloss.losses.problem import Problem
from symloss.losses.text import Formula, Where, in_own_symbols
from symloss.results.verdict import Verdict, symbolic
from symloss.search.budget import Budget, Unknown
from symloss.search.claims import NO_EXAMPLE

if TYPE_CHECKING:
    import sympy

P, Q = var("p"), var("q")
_INPUTS = (
    "rho(x)",
    "p(x)",
    "q(x)",
    "mean_floor = integral(x, inputs, floor(p(x))*rho(x))",
)
_INSIDE = "forall(x, 0 < p(x) < 1 and 0 < q(x) < 1)"


@dataclass(frozen=True)
class Decomposition:
    """The risk is ``floor`` + ``excess``. The verdicts are described in docs/theory.md.

    >>> decompose("(q - y)**2").strictly_proper
    <proved>
    """

    floor: sympy.Expr
    excess: sympy.Expr
    weight: sympy.Expr | None
    scale: sympy.Expr | None
    proper: Verdict
    strictly_proper: Verdict
    identity: Verdict
    information: Verdict
    likelihood: Verdict
    description_length: Verdict
    problem: Problem

    def __repr__(self) -> str:
        rows = ((x.name, getattr(self, x.name)) for x in fields(self) if x.name != "problem")
        lines = (f"{name:19}{value}" for name, value in rows if value is not None)
        return "\n".join([self.problem.sentence, *lines])


def decompose(
    loss: LossLike,
    where: Where = (),
    *,
    example: Mapping[str, Formula] | None = None,
    timeout: float | None = None,
) -> Decomposition:
    """The risk that no model can remove, and the excess that an output q adds to it.

    A loss in z is read at q = sigmoid(z). A loss that is proved improper is an ``InputError``.
    ``example`` is a point of the parameters' range, for when the search finds none.

    >>> parts = decompose("(q - y)**2")
    >>> parts.floor, parts.excess, parts.identity
    (p*(1 - p), (p - q)**2, <proved>)
    """
    budget = start_budget(timeout)
    posed = as_loss(loss, where).given(example=example)
    loss = _in_probabilities(posed, timeout)
    losses, (proper, strictly_proper) = loss.reading, _properness(loss, budget)
    region, one, zero = setting(losses.domain), losses.one, losses.zero

    def tidy(term: Term) -> str:
        return show(neat(term, region, cancel=True))

    def risk(q: Term) -> Term:
        return substitute(P * one + (1 - P) * zero, {"q": q})

    gains = [neat(part - substitute(part, {"q": P}), region, cancel=True) for part in (one, zero)]
    floor, excess = tidy(risk(P)), tidy(P * gains[0] + (1 - P) * gains[1])
    weight = differentiate(zero, "q") - differentiate(one, "q")
    scale = tidy(substitute(weight, {"q": HALF}) / 4)

    def in_sympy(text: str) -> Any:
        return in_own_symbols(symbolic(text), posed.symbols)

    formulas = (
        in_sympy(floor),
        in_sympy(excess),
        None if has_kinks(one, zero) else in_sympy(tidy(weight)),
    )
    if proper.reason == NO_EXAMPLE.reason:
        return Decomposition(
            *formulas, None, proper, proper, proper, proper, proper, proper, posed.problem
        )
    theory = Theory(
        f"loss(q, y) = y*({show(one)}) + (1 - y)*({show(zero)})",
        f"floor(p) = {floor}",
        f"excess(q, p) = {excess}",
        given=range_of(losses),
        example=proper.to_dict()["example"] or loss.example,
    )
    likelihood = _likelihood(loss, scale, time_left(budget))
    logarithmic = likelihood.verdict == "proved"
    return Decomposition(
        *formulas,
        in_sympy(scale) if logarithmic else None,
        proper,
        strictly_proper,
        _identity(theory, time_left(budget)),
        _information(theory, time_left(budget)),
        likelihood,
        _description_length(theory, scale, time_left(budget)) if logarithmic else likelihood,
        posed.problem,
    )


def _in_probabilities(loss: Loss, timeout: float | None) -> Loss:
    """The loss by its values, in q."""
    losses = loss.reading
    if losses.slopes:
        built = integrated(loss, timeout) if loss.output == "q" else None
        if built is None or built.verdict.theorem is None:
            raise InputError("this loss is known only by its slope, so its floor has no formula")
        return built.loss
    if loss.output == "q":
        return loss
    region = setting(losses.domain)
    moved = (substitute(part, {"z": call("logit", Q)}) for part in (losses.one, losses.zero))
    one, zero = (show(neat(part, region, cancel=True)) for part in moved)
    return rewritten(loss, one, zero)


def _properness(loss: Loss, budget: Budget) -> list[Verdict]:
    study, verdicts = study_of(loss, budget), []
    for name in ("proper", "strictly_proper"):
        if isinstance(found := study.verdict(name), Unknown):
            verdicts.append(Verdict(reason=found.reason))
        else:
            verdicts.append(Verdict(found, certificate=certificate.write(found.statement, [found])))
    if verdicts[0].verdict == "refuted":
        raise InputError(
            f"only a proper loss has its floor at q = p, and 'proper' is {verdicts[0]}\n"
            "analyze() gives this loss's optimum, and any parameters for which it is proper."
        )
    return verdicts


def _identity(theory: Theory, timeout: float | None) -> Verdict:
    """Over any inputs, the mean risk is the mean floor plus the mean excess."""
    excess = "integral(x, inputs, excess(q(x), p(x))*rho(x))"
    return theory.extend(*_INPUTS).prove(
        f"integral(x, inputs, loss(q(x), p(x))*rho(x)) == mean_floor + {excess}",
        [_INSIDE, f"defined(mean_floor + {excess})"],
        steps="forall(q, p, 0 < q < 1 and 0 < p < 1, loss(q, p) == floor(p) + excess(q, p))",
        timeout=timeout,
    )


def _information(theory: Theory, timeout: float | None) -> Verdict:
    """Knowing x lowers the floor by the mean excess of the prior."""
    mass, ones = "integral(x, inputs, rho(x))", "integral(x, inputs, p(x)*rho(x))"
    excess = "integral(x, inputs, excess(prior, p(x))*rho(x))"
    slope = "(loss(prior, 1) - loss(prior, 0))"
    return theory.extend(*_INPUTS).prove(
        f"{excess} == floor(prior) - mean_floor",
        [_INSIDE, "0 < prior < 1", f"{mass} == 1", f"{ones} == prior", "defined(mean_floor)"],
        steps=f"{excess} == loss(prior, 0)*{mass} + {slope}*{ones} - mean_floor",
        timeout=timeout,
    )


def _likelihood(loss: Loss, scale: str, timeout: float | None) -> Verdict:
    """Each partial loss is a multiple of the negative log-likelihood, plus a constant."""
    parts = ((loss.reading.one, "q"), (loss.reading.zero, "(1 - q)"))
    claims = (
        f"{show(part - substitute(part, {'q': HALF}))} == -({scale})*log(2*{chance})"
        for part, chance in parts
    )
    ranges = ["0 < q < 1", *range_of(loss.reading)]
    example = {k: x for k, x in loss.example.items() if k in loss.reading.domain.names}
    claim = f"{' and '.join(claims)} and {scale} > 0"
    return prove(claim, ranges, example=example, timeout=timeout)


def _description_length(theory: Theory, scale: str, timeout: float | None) -> Verdict:
    """Up to a constant, a sample's total loss is a multiple of its labels' code length in bits."""
    bits = "-y(t)*log2(q(t)) - (1 - y(t))*log2(1 - q(t))"
    return theory.extend("q(t)", "y(t)").prove(
        "sum(t, samples, loss(q(t), y(t)) - loss(1/2, y(t)))"
        f" == ({scale})*log(2)*sum(t, samples, {bits} - 1)",
        "forall(t, 0 < q(t) < 1)",
        timeout=timeout,
    )
