"""The statistic that a regression model learns, as an equation."""

from __future__ import annotations

from symloss.formulas.polish import with_signs
from symloss.formulas.simplify import neat
from symloss.formulas.transform import replace
from symloss.kernel.context import context
from symloss.kernel.terms import HALF, NIL, ONE, Term, var
from symloss.kernel.text.parser import parse_formula
from symloss.render.text.latex import applied, starred
from symloss.render.text.prose import Chain, Text, say
from symloss.results.regression import Statistic


def expectation(term: Term) -> Term:
    """The mean over the labels. It is for display only."""
    return Term("expect", (term,))


def statistic_equation(statistic: Statistic, output: str) -> tuple[Chain, Text]:
    """The equation that the optimal output meets, and any words that have to follow it.

    >>> from symloss.render.text.prose import plain_math
    >>> plain_math(statistic_equation(Statistic("mean", "exp(z)", "y", "1/y"), "z")[0])
    'exp(z*) = 1/E[1/y]'
    """
    if statistic.clipped is not None:
        chain, words = statistic_equation(statistic.clipped, output)
        return chain, say("{}, as far as the range allows", words)
    best = {var(output): starred(output)}
    if statistic.kind == "implicit":
        slope = with_signs(parse_formula(str(statistic.equation)))
        return (expectation(replace(slope, best)), "=", NIL), Text()
    link = replace(parse_formula(str(statistic.link)), best)
    of, weight = (parse_formula(str(text)) for text in (statistic.of, statistic.weight))
    if statistic.kind == "mean":
        return (link, "=", weighted_mean(of, weight)), Text()
    level = parse_formula(str(statistic.level))
    if statistic.kind == "quantile" and level is HALF:
        value = applied("median", of)
    else:
        value = applied(statistic.kind, of, level)
    return (link, "=", value), Text() if weight is ONE else say(", weighted by {}", weight)


def weighted_mean(term: Term, weight: Term) -> Term:
    if weight is ONE:
        return expectation(term)
    product = neat(weight * term, context(), cancel=True)
    return (expectation(product) if "y" in product.names else product) / expectation(weight)
