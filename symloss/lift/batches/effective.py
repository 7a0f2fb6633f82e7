"""The effective loss: the differential of a function of means, with its coefficients named.

An example adds its summands to the means. So to first order it adds the sum, over the means, of
F's partial derivative times its summand. A common factor of one sign is left out.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from flint import fmpq

from symloss.formulas.derivatives import differentiate
from symloss.kernel.terms import NIL, ONE, Term, substitute, var
from symloss.lift.batches.constants import Constants
from symloss.lift.batches.datasets import FARTHEST, changes_sign, extreme
from symloss.lift.batches.sums import (
    NotOfMeans,
    factors,
    follows_outputs,
    is_linear,
    is_of_batch,
    product,
    rebuilt,
)
from symloss.lift.tracing import building as al


@dataclass(frozen=True)
class _Change:
    """``weight`` times ``direction``. Only the direction has means, and it is linear in them."""

    weight: Term
    direction: Term

    def times(self, factor: Term) -> _Change:
        return _Change(al.mul(self.weight, factor), self.direction)


def effective_loss(loss: Term, constants: Constants) -> Term:
    """A linear form in the means, whose coefficients are in the names that ``constants`` gains."""
    change = _Differential(constants).of(loss)
    if change.direction is NIL:
        raise NotOfMeans("does not depend on its outputs in a large batch")
    weight = constants.spelt_out(change.weight)
    far = constants.on(extreme(constants.sums.labels, constants.binary, FARTHEST))
    usual = constants.ordinary(weight)
    if changes_sign(usual, far(weight)):
        raise NotOfMeans("can fall or rise with its mean, so training stops at a level")
    return change.direction if usual.flat[0] > 0 else al.neg(change.direction)


class _Differential:
    def __init__(self, constants: Constants) -> None:
        self.constants = constants

    def of(self, term: Term) -> _Change:
        if term.op == "var":
            return _Change(ONE, term)
        if term.op == "add":
            return _combined(map(self.of, filter(follows_outputs, term.args)))
        if term.op in ("mul", "div") or (term.op == "ipow" and term.data < 0):
            return self._of_product(term)
        # The chain rule, with a name for each argument.
        places = [var(f"?{k}") for k in range(len(term.args))]
        general = Term(term.op, tuple(places), term.data)
        values = {x.data: self.value(arg) for x, arg in zip(places, term.args, strict=True)}
        return _combined(
            self.of(arg).times(al.replace(substitute(differentiate(general, x.data), values), {}))
            for x, arg in zip(places, term.args, strict=True)
            if follows_outputs(arg)
        )

    def _of_product(self, term: Term) -> _Change:
        outside, above, below = _quotient(term)
        if below is not ONE:
            # d(u/v) = (du - (u/v)*dv)/v, in which u/v is a score such as Dice's.
            changes = [self.of(below).times(al.neg(self.constants.ratio(above, below)))]
            if follows_outputs(above):
                changes.insert(0, self.of(above))
            return _combined(changes).times(al.div(outside, self.constants.mean(below)))
        powers = factors(term)
        return _combined(
            self.of(al.power(factor, power)).times(
                product((self.value(x), n) for x, n in powers.items() if x is not factor)
            )
            for factor, power in powers.items()
            if follows_outputs(factor)
        )

    def value(self, term: Term) -> Term:
        """The term, in named constants."""
        if not is_of_batch(term):
            return term
        if is_linear(term):
            return self.constants.mean(term)
        if term.op in ("mul", "div", "ipow"):
            outside, above, below = _quotient(term)
            if below is not ONE:
                return al.mul(outside, self.constants.ratio(above, below))
        if term.op == "add":
            linear = al.add(*(x for x in term.args if is_of_batch(x) and is_linear(x)))
            others = (x for x in term.args if not (is_of_batch(x) and is_linear(x)))
            return al.add(self.value(linear), *map(self.value, others))
        return rebuilt(term, tuple(map(self.value, term.args)))


def _quotient(term: Term) -> tuple[Term, Term, Term]:
    """The factors that are no part of the batch, the numerator, and the denominator.

    The denominator is 1 unless it moves with the outputs.
    """
    powers = factors(term).items()
    outside = product((x, n) for x, n in powers if not is_of_batch(x))
    below = product((x, -n) for x, n in powers if n < 0 and follows_outputs(x))
    above = product(
        (x, n) for x, n in powers if is_of_batch(x) and (n > 0 or not follows_outputs(x))
    )
    return outside, above, below


def _multiple(direction: Term, known: Term) -> fmpq | None:
    """The number that turns the known direction into this one, if there is one."""
    first, second = al.parts(direction), al.parts(known)
    if first.keys() != second.keys():
        return None
    ratios = {first[part] / second[part] for part in first}
    return ratios.pop() if len(ratios) == 1 else None


def _combined(changes: Iterable[_Change]) -> _Change:
    """Their sum, with the factors that they share as its weight."""
    weights: dict[Term, Term] = {}
    for change in changes:
        multiples = ((known, _multiple(change.direction, known)) for known in weights)
        direction, factor = next(
            ((known, n) for known, n in multiples if n is not None), (change.direction, fmpq(1))
        )
        weights[direction] = al.add(weights.get(direction, NIL), al.mul(factor, change.weight))
    rows = {
        direction: factors(weight) for direction, weight in weights.items() if weight is not NIL
    }
    if not rows:
        return _Change(ONE, NIL)
    first, *others = rows.values()
    shared = {x: n for x, n in first.items() if all(row.get(x) == n for row in others)}
    grouped: dict[Term, list[Term]] = {}
    for direction, row in rows.items():
        own = [(x, n) for x, n in row.items() if x not in shared]
        number = product((x, n) for x, n in own if x.op == "num")
        named = product((x, n) for x, n in own if x.op != "num")
        grouped.setdefault(named, []).append(al.mul(number, direction))
    total = al.add(*(al.mul(named, al.add(*directions)) for named, directions in grouped.items()))
    return _Change(product(shared.items()), total)
