"""What becomes of a batch's loss as the batch grows: guards fall idle, and smoothing fades."""

from __future__ import annotations

from dataclasses import dataclass, field

from flint import fmpq

from symloss.kernel.terms import FALSE, ONE, TRUE, Term
from symloss.lift.batches.datasets import Evaluated, changes_sign
from symloss.lift.batches.sums import SIZE, NotOfMeans, follows_outputs, is_of_batch, rebuilt
from symloss.lift.tracing import building as al

_SWITCHES = (
    "switches on a mean of the batch, with a maximum, abs or a test, so it is not smooth, and "
    "training can come to rest on the switch"
)
_UNEVEN = (
    "adds terms that grow differently with the size of the batch, as a sum beside a mean does, so "
    "what it learns depends on that size"
)


def without_guards(loss: Term, large: Evaluated, far: Evaluated) -> Term:
    """The loss with each switch on the batch's sums set as it is in all ``large`` data sets."""
    done: dict[Term, Term] = {}

    def always(test: Term) -> bool:
        outcomes = large(test)
        if outcomes.any() and not outcomes.all():
            raise NotOfMeans(_SWITCHES)
        if test.op == "compare" and follows_outputs(test):
            gap = al.sub(*test.args)
            if changes_sign(large(gap), far(gap)):
                raise NotOfMeans(_SWITCHES)
        return bool(outcomes.all())

    def resolved(term: Term) -> Term:
        if not is_of_batch(term):
            return term
        if term not in done:
            done[term] = switched(rebuilt(term, tuple(map(resolved, term.args))))
        return done[term]

    def switched(term: Term) -> Term:
        if not is_of_batch(term):
            return term
        match term.op, term.args:
            case "compare", _:
                return TRUE if always(term) else FALSE
            case "abs", (inner,):
                return inner if always(al.compare(inner, ">=", 0)) else al.neg(inner)
            case "max", (first, second):
                return first if always(al.compare(first, ">=", second)) else second
            case "min", (first, second):
                return first if always(al.compare(first, "<=", second)) else second
        return term

    result = resolved(loss)
    if result is al.NAN:
        raise NotOfMeans("takes another branch in a large batch than in a small one")
    return result


def _is_epsilon(term: Term) -> bool:
    """Whether it is a number that only keeps a ratio of means from 0."""
    return term.op == "num" and abs(term.data) <= fmpq(1, 100_000)


@dataclass
class Limit:
    """Turns a function of sums into one of means, up to a power of the number of examples.

    ``smoothed`` records that a constant beside growing sums was left out. ``swamped`` records one
    beside terms that shrink, which in a large enough batch it outweighs.
    """

    smoothed: bool = False
    swamped: bool = False
    _done: dict[Term, tuple[Term, fmpq]] = field(default_factory=dict)

    def of(self, loss: Term) -> Term:
        # At the top, a constant is no smoothing, and the log of a sum only gains a constant.
        parts = []
        for part, weight in al.parts(loss).items():
            if part.op == "log":
                part = al.log(al.div(part.args[0], al.power(SIZE, self._scaled(part.args[0])[1])))
            if follows_outputs(part):
                parts.append(al.mul(weight, part))
        return self._scaled(al.add(*parts))[0]

    def _scaled(self, term: Term) -> tuple[Term, fmpq]:
        """The term in means, and the power of the size by which it grows."""
        if not is_of_batch(term):
            return term, fmpq(0)
        if term.op == "var":
            return ONE if term is SIZE else term, fmpq(1)
        if term not in self._done:
            self._done[term] = self._sum(term) if term.op == "add" else self._operation(term)
        return self._done[term]

    def _sum(self, term: Term) -> tuple[Term, fmpq]:
        scaled = {part: self._scaled(part) for part in term.args}
        degrees = {degree for part, (_, degree) in scaled.items() if is_of_batch(part)}
        if len(degrees) > 1 and follows_outputs(term):
            raise NotOfMeans(_UNEVEN)
        degree = max(degrees)
        kept = [mean for mean, own in scaled.values() if own == degree and not _is_epsilon(mean)]
        if len(kept) < len(scaled):
            self.smoothed = True
            self.swamped |= degree < 0
        return al.add(*kept), degree

    def _operation(self, term: Term) -> tuple[Term, fmpq]:
        args, degrees = zip(*map(self._scaled, term.args), strict=True)
        match term.op:
            case "mul":
                degree = sum(degrees, fmpq(0))
            case "div":
                degree = degrees[0] - degrees[1]
            case "ipow":
                degree = degrees[0] * term.data
            case "sqrt":
                degree = degrees[0] / 2
            case "pow" if args[1].op == "num" and degrees[1] == 0:
                degree = degrees[0] * args[1].data
            case _ if any(degrees):
                raise NotOfMeans(_UNEVEN)
            case _:
                degree = fmpq(0)
        return rebuilt(term, args), degree
