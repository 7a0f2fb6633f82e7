"""A binary loss's minimisers and the map back to p, in the order and the form that people read."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from symloss.formulas.forms import Forms
from symloss.formulas.polish import is_equal, polished
from symloss.formulas.printing import plain
from symloss.formulas.readability import is_negative, negated
from symloss.formulas.simplify import neat, setting
from symloss.kernel.binary.findings import Interval, PartialPosteriorMap
from symloss.kernel.binary.properties import P
from symloss.kernel.proofs import conjuncts
from symloss.kernel.terms import (
    HALF,
    INFINITY,
    NIL,
    ONE,
    TRUE,
    ZERO,
    Term,
    all_of,
    any_of,
    call,
    compare,
    mul,
)
from symloss.numeric.evaluation import evaluate
from symloss.render.text.branches import rows
from symloss.render.text.cases import Case, as_cases, cases_of, in_reading_order, tidied
from symloss.render.text.prose import Chain, Text, in_words, say, series
from symloss.results.binary import Analysis, terms_of


def minimiser_cases(analysis: Analysis) -> list[Case]:
    """Each case has a value for each part of the set of minimisers: a point, or an interval."""
    found, domain = analysis.minimisers or (), analysis.loss.meaning.domain
    if len(found) == 1 and found[0].is_unique:
        return [_polished(x, domain) for x in cases_of([found[0].intervals[0].low.term], domain)]
    conditions: dict[tuple[Term, ...], list[Term]] = {}
    for case in found:
        parts = tuple(map(_part, case.intervals))
        conditions.setdefault(parts, []).append(case.when.condition)
    cases = [Case(tidied(any_of(*tests), domain), parts) for parts, tests in conditions.items()]
    return in_reading_order([_polished(case, domain) for case in cases])


def _polished(case: Case, domain: Term) -> Case:
    region = setting(all_of(*conjuncts(domain), *conjuncts(case.condition)))
    return case._replace(values=tuple(polished(value, region) for value in case.values))


def map_back(analysis: Analysis) -> tuple[Term, Text] | None:
    """The map back to p in its plainest form, and the words that say where it holds."""
    terms, domain = terms_of(analysis), analysis.loss.meaning.domain
    if "posterior" in terms:
        low, high = terms["low"], terms["high"]
        scope = Text() if (low, high) == (NIL, ONE) else say("for {}", (low, "<", P, "<", high))
        return as_cases(_in_range(terms["posterior"], low, high), domain), scope
    partial = next(
        (x.found for x in analysis.theorems if isinstance(x.found, PartialPosteriorMap)), None
    )
    if partial is None:
        return None
    when, formula = partial.when.condition, partial.map.formula.term
    forms = Forms(
        replace(analysis.loss.reading, domain=all_of(*conjuncts(domain), *conjuncts(when)))
    )
    ways = (
        x for x in forms.rewritings("posterior", [formula]) if is_equal(x, formula, forms.region)
    )
    scope = say("if {}", in_words(when))
    if partial.map.on is not None and (ends := [x.term for x in partial.map.on]) != [NIL, ONE]:
        scope = say("{}, for {}", scope, (ends[0], "<", P, "<", ends[1]))
    return as_cases(next(ways, formula), forms.losses.domain), scope


def _in_range(formula: Term, low: Term, high: Term) -> Term:
    """A map without its constant branches, if none of them gives a posterior in its range."""
    if formula.op != "where" or low.names or high.names:
        return formula
    used = {x for x, _ in rows(formula) if x.names or evaluate(low) < evaluate(x) < evaluate(high)}
    return used.pop() if len(used) == 1 else formula


def _part(interval: Interval) -> Term:
    low, high = plain(interval.low.term), plain(interval.high.term)
    return low if interval.is_point else Term("interval", (low, high), interval.brackets)


def is_unique(case: Case) -> bool:
    return len(case.values) == 1 and case.values[0].op != "interval"


def is_one_posterior(test: Term) -> bool:
    return test.op == "compare" and test.data == ZERO and test.args[0] is P


def set_in_words(parts: Sequence[Term]) -> Text:
    """As in "1", "0 or 1" or "anything in [-1, 1]"."""
    if not parts:
        return say("none")
    return series((say("anything in {}", x) if x.op == "interval" else x for x in parts), "or")


def case_in_words(case: Case) -> Text:
    """As in "1 if p > 1/2", or "anything in [-1, 1] at p = 1/2"."""
    if case.condition is TRUE:
        return set_in_words(case.values)
    word = "at" if is_one_posterior(case.condition) else "if"
    return say("{} {} {}", set_in_words(case.values), word, in_words(case.condition))


def by_cases(best: Term, cases: Sequence[Case]) -> Chain:
    """One equation for all the cases. It says "in" if some case has several minimisers, or none."""
    if all(map(is_unique, cases)):
        relation, values = "=", [case.values[0] for case in cases]
    else:
        relation, values = "in", [_as_a_set(case.values) for case in cases]
    if len(cases) == 1 and cases[0].condition is TRUE:
        return best, relation, values[0]
    rows = zip(values, (case.condition for case in cases), strict=True)
    return best, relation, Term("cases", tuple(part for row in rows for part in row))


def _as_a_set(parts: Sequence[Term]) -> Term:
    if all(part.op != "interval" for part in parts):
        return Term("set", tuple(parts))
    return Term("union", tuple(x if x.op == "interval" else Term("set", (x,)) for x in parts))


def as_a_sign(cases: Sequence[Case]) -> Term | None:
    """c*sign(2p - 1), for two cases in which the minimiser is c above 1/2 and -c below it.

    >>> from symloss.render.text.prose import plain_math
    >>> cases = [Case(compare(P, ">", HALF), (ONE,)), Case(compare(P, "<", HALF), (-ONE,))]
    >>> plain_math(as_a_sign(cases))
    'sign(2*p - 1)'
    """
    if len(cases) != 2 or not all(map(is_unique, cases)):
        return None
    (above, (high,)), (below, (low,)) = cases
    if (above, below) != (compare(P, ">", HALF), compare(P, "<", HALF)):
        return None
    if "p" in high.names or is_negative(high) or negated(high) is not low:
        return None
    sign = call("sign", 2 * P - 1)
    return Term("mul", (sign, high)) if high is INFINITY else mul(neat(high), sign)
