"""Finds how a loss is a sum over the classes, and proposes its optimum and its posterior map."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from flint import fmpq

from symloss.formulas.printing import show
from symloss.formulas.simplify import neat
from symloss.kernel import algebra
from symloss.kernel.calculus import derivative
from symloss.kernel.classes.kinks import partial
from symloss.kernel.classes.model import Classes, as_own, depends_on_label, rewrite
from symloss.kernel.classes.sums import P, Q, Summed, Sums, opened
from symloss.kernel.classes.variants import has_sum, split, uncentred, with_whole_sums
from symloss.kernel.context import Context
from symloss.kernel.errors import Rejected
from symloss.kernel.normal import SignNeeded
from symloss.kernel.proofs import Goal
from symloss.kernel.terms import (
    NEG,
    NIL,
    ONE,
    POS,
    TRUE,
    Term,
    add,
    call,
    compare,
    num,
    substitute,
    var,
)
from symloss.search.binary.inverses import tidy
from symloss.search.points.numbers import along, sign_changes, spread
from symloss.search.points.roots import hopeful, roots
from symloss.search.points.sampling import seen_signs

_LEVEL = var("_level")


def about(region: Context, loss: Classes) -> Goal:
    """A goal that serves to work with the loss in a region."""
    return Goal(region, loss.says("classes_have"))


@lru_cache(maxsize=256)
def chart(region: Context, loss: Term) -> tuple[Term, Term] | None:
    """A power and a tilt that make the loss a sum. Any sum that couples it suggests a pair."""
    goal = about(region, Classes(loss))
    try:
        plain = Summed(goal, ONE, ONE)
    except SignNeeded:
        raise
    except Rejected:
        return None
    for power, tilt in ((ONE, ONE), *_monomials(plain)):
        try:
            _ = Summed(goal, power, tilt).parts
        except SignNeeded:
            raise
        except Rejected:
            continue
        return power, tilt
    return None


def _monomials(sums: Sums) -> Iterator[tuple[Term, Term]]:
    for body in list(sums.bodies.values()):
        with suppress(Rejected):
            power = sums.form(Q * derivative(body, "q") / body)
            if sums.is_common(power) and seen_signs(sums.goal.context, power) == POS:
                yield power, sums.form(body / call("pow", Q, power))


def truth(power: Term, tilt: Term) -> Term:
    """A multiple of r at q = p."""
    return tilt * (P if power is ONE else call("pow", P, power))


def optima(loss: Summed) -> Iterator[Term]:
    """Multiples of an r at which the terms have equal slopes."""
    yield truth(loss.power, loss.tilt)
    slope = loss.form(loss.term(1, P))
    for sign in (POS, NEG):
        region = loss.region.given(_LEVEL, sign)
        for solution in roots(region, algebra.split(algebra.plus(slope, _LEVEL))[0], "q"):
            form = hopeful(region, solution)
            if form is None:
                continue
            if _LEVEL.data not in (best := varying(loss, form)).names:
                yield best
                continue
            with suppress(Rejected):
                excess = algebra.split(loss.form(loss.summed(form) - 1))[0]
                for level in roots(region, excess, _LEVEL.data):
                    yield varying(loss, loss.form(substitute(form, {_LEVEL.data: level})))


def varying(sums: Sums, form: Term) -> Term:
    """The product of the factors that differ between classes, with a positive sign."""
    parts = algebra.factors(form)[1]
    product = algebra.times(*(algebra.power(f, n) for f, n in parts if not sums.is_common(f)))
    return algebra.negative(product) if seen_signs(sums.region, product) == NEG else product


def is_stationary(loss: Summed, best: Term) -> bool:
    """Whether the terms have one slope where r is a multiple of ``best``."""
    best = substitute(best, {"p": loss.weighted(P)})
    share = loss.form(best / loss.summed(best))
    loss.assume(compare(share, "<", 1))
    return loss.is_common(loss.form(substitute(loss.term(1), {"q": share})))


def last_falling(loss: Summed, low: Term, high: Term) -> Term:
    """A round output up to which a higher one favours the label. That is ``high`` if all do."""
    gap = loss.term(1, ONE) - loss.term(1, NIL)
    if gap.names != {"q"} or not (
        changes := sign_changes(along(gap, "q"), spread(low.data, high.data))
    ):
        return high
    return num(fmpq((changes[0] * 1000).floor(), 1000))


def optimum(loss: Summed, best: Term) -> Term:
    best = substitute(best, {"p": loss.weighted(P)})
    return loss.form(loss.output(loss.form(best / loss.summed(best))))


def centred_optima(sums: Sums) -> Iterator[Term]:
    """Multiples of softmax(z) at which the terms of scores that add up to 0 may have one slope.

    An exponential of the label's score gives a power of the posterior.
    """
    one = partial(opened(split(uncentred(sums.loss))[0]), "z")
    power = sums.form(-one / partial(one, "z"))
    if sums.is_common(power):
        yield call("pow", P, power)


def posterior_of_free_scores(loss: Classes) -> Term:
    """The p at which the risk is stationary, if the label has a term of its own."""
    if not (loss.independent and loss.output == "z" and loss.symmetric):
        raise Rejected("the outputs are not free scores of classes that are treated alike")
    summands: dict[str, Term] = {}

    def change(node: Term) -> Term | None:
        if node.op != "over":
            return None
        if node.data != ("sum", True) or has_sum(node.args[0]) or depends_on_label(node):
            raise Rejected("a reduction is no sum of a function of one score")
        body = opened(as_own(node.args[0]))
        name = next((k for k, known in summands.items() if known is body), f"_sum{len(summands)}")
        summands[name] = body
        return var(name)

    whole = opened(rewrite(with_whole_sums(loss.bodies[0]), change))
    base = add(*(partial(whole, name) * partial(body, "z") for name, body in summands.items()))
    gap = neat(-partial(whole, "z"))
    parts = [neat(part / gap) for part in (base.args if base.op == "add" else (base,))]
    return substitute(add(*parts), {k: Term("sum", (body,)) for k, body in summands.items()})


def solved_posterior(sums: Sums, gap: Term, base: Term) -> Term:
    """The p with sum 1 at which p*gap + base is the same for every class."""
    for factor, _ in algebra.factors(sums.form(gap))[1]:
        if (sign := seen_signs(sums.region, factor)) in (POS, NEG):
            sums.assume(compare(factor, sign))
    level = (1 + sums.summed(base / gap)) / sums.summed(1 / gap)
    return (level - base) / gap


def posterior(loss: Summed, within: Term = TRUE) -> tuple[Sums, Term]:
    """The p at which r is stationary, in the outputs, with the sums that it mentions."""
    gap, base = loss.form(loss.term(1, ONE) - loss.term(1, NIL)), loss.term(1, NIL)
    plain = Sums(loss.goal)
    if within is not TRUE:
        plain.assume(within)
    unit = loss.tilt * (Q if loss.power is ONE else call("pow", Q, loss.power))
    r = {"q": plain.form(unit / plain.summed(unit))}
    gap, base = (substitute(part, r) for part in (gap, base))
    size = plain.form(solved_posterior(plain, gap, base) / loss.parts[2])
    return plain, size if loss.parts[2] is ONE else plain.form(size / plain.summed(size))


class Notation(NamedTuple):
    """``names`` stand for the listed vectors, and ``style`` tidies a formula that has no sums."""

    names: Mapping[str, Term]
    style: Callable[[Term, Context], Term]

    def term(self, sums: Sums, form: Term) -> Term:
        used = form.names & sums.bodies.keys()
        inner = {name: Term("sum", (self.term(sums, sums.bodies[name]),)) for name in used}
        return substitute(self.style(tidy(sums.region, form), sums.region), {**self.names, **inner})

    def shares(self, sums: Sums, form: Term) -> str:
        """A vector with sum 1. If it needs sums, it is best shown as something over its own."""
        size = varying(sums, form)
        if form.names.isdisjoint(sums.bodies) or not size.names.isdisjoint(sums.bodies):
            return show(self.term(sums, form))
        term = self.term(sums, size)
        return show(term / Term("sum", (term,)))
