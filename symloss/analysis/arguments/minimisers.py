"""Where a binary loss's risk is least, from the signs of its slope; and what can be read off."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from symloss.analysis.arguments.partials import Partials
from symloss.analysis.arguments.pieces import Piece, as_cases
from symloss.analysis.arguments.scope import NoArgument, Scope
from symloss.analysis.arguments.signs import is_plain, show_sign, with_value
from symloss.formulas.printing import plain
from symloss.kernel.binary.properties import P
from symloss.kernel.proofs import conjuncts
from symloss.kernel.terms import (
    ANY,
    HALF,
    NEG,
    NIL,
    NONNEG,
    NONPOS,
    POS,
    TRUE,
    ZERO,
    Term,
    between,
    compare,
    num,
    substitute,
)
from symloss.render.text.branches import SYMBOLS
from symloss.render.text.cases import Case
from symloss.render.text.latex import starred
from symloss.render.text.prose import Display, Text, in_words, joined, say, series
from symloss.render.text.statement import risk_of

_POSTERIORS = [
    num(n) / d for n, d in ((1, 100), (1, 10), (1, 4), (1, 2), (3, 4), (9, 10), (99, 100))
]


class Best(NamedTuple):
    """Under the condition, the minimisers are the outputs from ``low`` to ``high``."""

    condition: Term
    low: Term
    high: Term


def intervals_in(cases: Iterable[Case]) -> Iterator[Best]:
    for case in cases:
        if len(case.values) != 1 or (
            case.values[0].op == "interval" and case.values[0].data != "[]"
        ):
            raise NoArgument
        (value,) = case.values
        low, high = value.args if value.op == "interval" else (value, value)
        for condition in case.condition.args if case.condition.op == "or" else (case.condition,):
            yield Best(condition, plain(low), plain(high))


def show_minimisers(loss: Partials, cases: Sequence[Case]) -> Text:
    """The risk is continuous, falls before the minimisers, is level on them, and rises after."""
    slopes = loss.risk_slopes()
    table = (risk_of(loss.x, 1), "=", as_cases(slopes, loss.x))
    sentences = [say("The risk is continuous, with {}.", Display(table))]
    for best in intervals_in(cases):
        start = Text() if best.condition is TRUE else say("Let {}.", in_words(best.condition))
        sentences += [start, _signs_around(loss, slopes, best)]
    return joined(filter(None, sentences))


def _signs_around(loss: Partials, slopes: Sequence[Piece], best: Best) -> Text:
    tests = conjuncts(best.condition)
    pins = [t for t in tests if t.op == "compare" and t.data == ZERO and t.args[0].op == "var"]
    values = {pin.args[0].data: pin.args[1] for pin in pins}
    scope = loss.scope.given(*(test for test in tests if test not in pins)).at(values)
    low, high = (substitute(end, values) for end in best[1:])
    if not (scope.shows(loss.low, NONPOS, low) and scope.shows(high, NONPOS, loss.high)):
        raise NoArgument
    whys, signs = [], []
    for start, end, sign in ((loss.low, low, NEG), (low, high, ZERO), (high, loss.high, POS)):
        if start is end:
            continue
        for piece in slopes:
            piece = Piece(*(substitute(part, values) for part in piece))
            if scope.shows(piece.high, NONPOS, start) or scope.shows(piece.low, NONNEG, end):
                continue
            first = start if scope.shows(start, NONNEG, piece.low) else piece.low
            last = end if scope.shows(end, NONPOS, piece.high) else piece.high
            here = scope.given(piece.span(loss.x), between(start, loss.x, end))
            if sign == ZERO or _is_a_line(here, piece.formula):
                here.require(compare(piece.formula, sign))
            else:
                why = show_sign(here, piece.formula, sign, risk_of(loss.x, 1), 1)
                span = between(first, loss.x, last)
                whys.append(why if span is TRUE else say("Take {}. {}", span, why))
        span, slope = between(start, loss.x, end), (risk_of(loss.x, 1), SYMBOLS[sign], NIL)
        signs.append(say("{} throughout", slope) if span is TRUE else say("{} for {}", slope, span))
    kinks = ", except where the formula changes" if len(slopes) > 1 else ""
    return joined([*whys, say(f"{'So' if whys else 'Then'} {{}}{kinks}.", series(signs))])


def _is_a_line(scope: Scope, term: Term) -> bool:
    """Whether it is a plain formula, or a number times one."""
    is_a_multiple = term.op == "mul" and len(term.args) == 2 and term.args[0].op == "num"
    return is_plain(scope, term.args[1] if is_a_multiple else term)


def show_sides(loss: Partials, cases: Sequence[Case], threshold: Term) -> Text:
    """Every minimiser is on the posterior's side of the centre."""
    if not all(case.values for case in cases):
        raise NoArgument
    sentences = []
    for best in intervals_in(case._replace(values=(x,)) for case in cases for x in case.values):
        for sign, end in ((POS, best.low), (NEG, best.high)):
            side = compare(P, sign, threshold)
            scope = loss.scope.given(best.condition, side)
            is_at = compare(P, ZERO, threshold) in conjuncts(best.condition)
            if is_at or loss.scope.given(best.condition).shows(P, ANY & ~sign, threshold):
                continue
            if not scope.shows(end, sign, loss.centre):
                raise NoArgument
            if end.names:
                why = show_sign(scope, scope.tidy(end - loss.centre), sign, None, 0)
                sentences.append(say("Let {}. {}", in_words(side), why))
    return joined([say("This is read off the minimisers above."), *dict.fromkeys(sentences)])


def _at(loss: Partials, cases: Sequence[Case], p: Term) -> Best:
    values = {**loss.values, "p": p}
    scope = loss.scope.at({"p": p})
    if loss.reading.posteriors is not TRUE:
        loss.scope.without("p").require(substitute(loss.reading.posteriors, values))

    def if_it_applies(best: Best) -> Best:
        if best.condition is not TRUE:
            scope.require(substitute(best.condition, values))
        low, high = (x if x.op == "oo" else scope.tidy(substitute(x, values)) for x in best[1:])
        return Best(compare(P, ZERO, p), low, high)

    return scope.draft.first(partial(if_it_applies, best) for best in intervals_in(cases))


def show_fault(loss: Partials, cases: Sequence[Case], name: str, hints: Sequence[Term]) -> Text:
    """Posteriors whose minimisers, which are known, show that a property fails."""
    draft, scope, star = loss.scope.draft, loss.scope, starred(loss.name)

    def said(best: Best) -> Text:
        if best.low is best.high:
            value = (star, "=", best.low) if best.low.op == "oo" else with_value(star, best.low)
            return say("at {} the minimiser is {}", best.condition, value)
        every = Term("interval", (best.low, best.high), "[]")
        return say("at {} every output in {} is a minimiser", best.condition, every)

    def one(p: Term) -> Text:
        best = _at(loss, cases, p)
        if name == "calibrated":
            end, wrong = (best.low, NONPOS) if scope.shows(p, POS, HALF) else (best.high, NONNEG)
            if p is not HALF and scope.shows(end, wrong, loss.centre):
                return said(best)
        elif best.low is not best.high and scope.shows(best.low, NEG, best.high):
            return said(best)
        elif name == "hessian_positive" and best.low is best.high in (loss.low, loss.high):
            return say("{}, an end of the range", said(best))
        raise NoArgument

    def two(*posteriors: Term) -> Text:
        first, second = (_at(loss, cases, p) for p in posteriors)
        if not scope.shows(first.high, NONNEG, second.low):
            raise NoArgument
        return say("{}, and {}", said(first), said(second))

    ways = [partial(one, p) for p in dict.fromkeys([*_POSTERIORS[2:], *_POSTERIORS[:2], *hints])]
    if name == "rank_preserving":
        ways += [partial(two, *pair) for pair in pairwise(_POSTERIORS)]
    return say("By the solution above, {}.", draft.first(ways))
