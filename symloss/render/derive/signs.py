"""Says why a sign is what it is: at a glance if it can be seen so, or by the proof's methods."""

from __future__ import annotations

from collections.abc import Sequence

from symloss.formulas.readability import size
from symloss.formulas.simplify import known_signs
from symloss.kernel.context import Context
from symloss.kernel.functions import FUNCTIONS
from symloss.kernel.proofs import Proof
from symloss.kernel.terms import NEG, NIL, POS, Term
from symloss.render.derive.narration import steps_of
from symloss.render.text.prose import Text, say, series

METHODS = {
    "monotone": "monotonicity from a known value",
    "intervals": "interval arithmetic",
    "logarithms": "taking logarithms",
    "exponentials": "taking exponentials",
    "angles": "the angle addition formulas",
    "instance": "a general inequality",
    "pick": "an example",
    "near": "a limit",
    "add": "splitting it into parts of known sign",
    "multiply": "splitting it into parts of known sign",
}
_GLANCE = 6  # the size of a formula whose sign a reader sees


def by_method(proof: Proof) -> Text:
    rules = {step.rule for step in steps_of(proof)}
    methods = list(dict.fromkeys(words for rule, words in METHODS.items() if rule in rules))
    return say(", by {}", series(methods or ["exact algebra"]))


def at_a_glance(shown: Sequence[Term], region: Context) -> Text | None:
    """Why formulas that the reader has just seen are positive, if their form shows it."""
    if not any(term.names for term in shown):
        return Text()
    if (needs := _all_evident(shown, region)) is None:
        return None
    words = say(", because each of its terms and factors is positive")
    since = [(term, ">", NIL) for term in dict.fromkeys(needs)]
    return say("{}, given {}", words, series(since)) if since else words


def _all_evident(terms: Sequence[Term], region: Context) -> list[Term] | None:
    needs = [_evident(term, region) for term in terms]
    return None if None in needs else [part for row in needs for part in row or ()]


def _evident(term: Term, region: Context) -> list[Term] | None:
    """If the term is built from positive parts: those that are so by the hypotheses."""
    if term.op in FUNCTIONS and FUNCTIONS[term.op].is_positive:
        return []
    if term.op in ("add", "mul", "div", "pow", "ipow", "sqrt"):
        needs = _all_evident(term.args[:1] if term.op == "pow" else term.args, region)
        if needs is not None:
            return needs
    if term.op == "ipow" and term.data % 2 == 0 and known_signs(term.args[0], region) == NEG:
        return []
    if size(term) > _GLANCE or known_signs(term, region) != POS:
        return None
    return [term] if term.args and term.names - {"p", "q", "z"} else []
