"""Small exact rewritings that ``neat`` makes: of kinks, and of products of exponentials."""

from __future__ import annotations

from collections.abc import Callable

from symloss.formulas.derivatives import branches, choose
from symloss.formulas.readability import size
from symloss.formulas.transform import transform
from symloss.kernel.terms import NIL, NONNEG, NONPOS, Term, add, call, mul

_MAX_GAP = 40  # the size of a comparison that is worth deciding


def settled(kink: Term, signs_of: Callable[[Term], int | None]) -> Term:
    """A ``max``, ``min`` or ``where`` without the branches that are never taken."""
    if kink.op != "where" and len(kink.args) != 2:
        return kink
    test, then, otherwise = branches(kink)
    if test.op == "compare" and size(test) < _MAX_GAP:
        found = signs_of(test.args[0] - test.args[1])
        refusing = {"max": NONPOS, "min": NONNEG}.get(kink.op, ~test.data)
        if found and not found & ~test.data:
            return then
        if found and not found & ~refusing:
            return otherwise
    if kink.op != "where":
        return kink
    then, otherwise = (
        x.args[side] if x.op == "where" and x.args[0] is test else x
        for side, x in ((1, then), (2, otherwise))
    )
    return choose(test, then, otherwise)


def joined_exponentials(term: Term, rewrite: Callable[[Term], Term]) -> Term:
    """With exp(a)*exp(b) as exp(a + b)."""

    def join(part: Term) -> Term:
        exponents = [x.args[0] for x in part.args if x.op == "exp"]
        if part.op != "mul" or len(exponents) < 2:
            return part
        others = [x for x in part.args if x.op != "exp"]
        return mul(*others, call("exp", rewrite(add(*exponents))))

    return transform(term, join)


def gather_sigmoids(powers: dict[Term, Term]) -> None:
    """In a product, write exp(x)**j/(exp(x) + 1)**k as sigmoid(x)**j*sigmoid(-x)**(k - j)."""
    for growth in [base for base in powers if base.op == "exp" and base + 1 in powers]:
        above, below = powers[growth], -powers[growth + 1]
        if above.op == below.op == "num" and 0 < above.data <= below.data:
            del powers[growth], powers[growth + 1]
            for side, power in ((1, above), (-1, below - above)):
                sigmoid = call("sigmoid", side * growth.args[0])
                powers[sigmoid] = powers.get(sigmoid, NIL) + power
