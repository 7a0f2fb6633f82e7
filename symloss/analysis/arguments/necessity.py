"""Shows which values of the parameters are forced if some formulas have to be zero."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from symloss.analysis.arguments.rewriting import factored, taylor
from symloss.analysis.arguments.scope import NoArgument, Scope
from symloss.analysis.arguments.signs import show_sign
from symloss.formulas.simplify import neat
from symloss.kernel.proofs import conjuncts
from symloss.kernel.terms import (
    FALSE,
    NEG,
    NIL,
    NONZERO,
    ONE,
    POS,
    ZERO,
    Term,
    compare,
    substitute,
    var,
)
from symloss.render.text.prose import Text, joined, say

Values = dict[str, Term]


def values_in(region: Term) -> Values:
    """The values that a condition such as "a = 1 and b = 2" gives. FALSE gives none."""
    values: Values = {}
    for part in () if region is FALSE else conjuncts(region):
        if part.op != "compare" or part.data != ZERO or part.args[0].op != "var":
            raise NoArgument
        values[part.args[0].data] = part.args[1]
    return values


def show_forced(scope: Scope, zeros: Iterable[tuple[Text, Term, Term]], region: Term) -> Text:
    """Why the parameters are in the region, if all the formulas are zero.

    Each comes after the words that say where it is taken, and after its name.
    """
    wanted, forced, sentences = values_in(region), Values(), []
    for place, name, term in zeros:
        here = scope.at(forced)
        try:
            why, found = scope.draft.first(
                [partial(_consequence, here, name, substitute(term, forced), wanted)]
            )
        except NoArgument:
            continue
        sentences += [place, why]
        if found is None:
            if region is not FALSE:
                raise NoArgument
            return joined(filter(None, [*sentences, say("So this is not zero.")]))
        forced = {key: substitute(value, found) for key, value in forced.items()} | found
        if region is not FALSE and all(forced.get(key) is x for key, x in wanted.items()):
            return joined(filter(None, sentences))
        sentences.append(say("Suppose so."))
    raise NoArgument


def _consequence(
    scope: Scope, name: Term, term: Term, wanted: Values
) -> tuple[Text, Values | None]:
    """The one value that makes the term zero, or None if nothing does."""
    term = scope.tidy(term)
    seen = scope.seen(term)
    if seen in (POS, NEG) and scope.shows(term, seen, NIL):
        return show_sign(scope, term, seen, name), None
    if seen == ZERO:
        raise NoArgument
    guesses = [(key, value) for key, value in wanted.items() if key in term.names]
    guesses += [(key, value) for key in sorted(term.names) for value in _roots(scope, term, key)]
    return scope.draft.first(partial(_only_zero, scope, name, term, *guess) for guess in guesses)


def _roots(scope: Scope, term: Term, key: str) -> list[Term]:
    line = taylor(scope, term, key, NIL)
    if line is not None and len(line) == 2:
        return [neat(-line[0] / line[1], scope.region, cancel=True)]
    return [ONE, NIL]


def _only_zero(scope: Scope, name: Term, term: Term, key: str, value: Term) -> tuple[Text, Values]:
    x = var(key)
    if scope.at({key: value}).seen(substitute(term, {key: value})) != ZERO:
        raise NoArgument
    text = "We have {}, which is zero only if {}."

    def by_factor() -> Text:
        ratio = factored(scope.given(compare(x, NONZERO, value)), term / (x - value))
        if (sign := scope.seen(ratio)) not in (POS, NEG):
            raise NoArgument
        show_sign(scope, ratio, sign, depth=0)
        form = neat(ratio * (x - value), scope.region)
        scope.equal(term, form)
        return say(text, (name, "=", form), (x, "=", value))

    def by_sides() -> Text:
        whys = []
        for relation in "<>":
            if scope.shows(x, (POS if relation == "<" else NEG) | ZERO, value):
                continue
            side = scope.given(compare(x, relation, value))
            if (sign := side.seen(term)) not in (POS, NEG):
                raise NoArgument
            whys.append(
                say("Let {}. {}", (x, relation, value), show_sign(side, term, sign, name, 1))
            )
        return say("{} So it is zero only if {}.", joined(whys), (x, "=", value))

    return scope.draft.first([by_factor, by_sides]), {key: value}
