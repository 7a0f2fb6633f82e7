"""The minimisers of a binary loss's risk as cases, in the order and the form that people read."""

from __future__ import annotations

from collections.abc import Sequence

from symloss.formulas.printing import plain
from symloss.formulas.readability import is_negative, negated
from symloss.formulas.simplify import neat
from symloss.kernel.binary.findings import Interval
from symloss.kernel.binary.properties import P
from symloss.kernel.terms import HALF, INFINITY, TRUE, ZERO, Term, any_of, call, compare, mul
from symloss.render.text.cases import Case, cases_of, in_reading_order, tidied
from symloss.render.text.prose import Chain, Text, in_words, say, series
from symloss.results.binary import Analysis


def minimiser_cases(analysis: Analysis) -> list[Case]:
    """Each case has a value for each part of the set of minimisers: a point, or an interval."""
    found, domain = analysis.minimisers or (), analysis.loss.meaning.domain
    if len(found) == 1 and found[0].is_unique:
        return cases_of([found[0].intervals[0].low.term], domain)
    conditions: dict[tuple[Term, ...], list[Term]] = {}
    for case in found:
        parts = tuple(map(_part, case.intervals))
        conditions.setdefault(parts, []).append(case.when.condition)
    cases = [Case(tidied(any_of(*tests), domain), parts) for parts, tests in conditions.items()]
    return in_reading_order(cases)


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
