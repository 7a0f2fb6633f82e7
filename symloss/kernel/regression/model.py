"""A regression loss as a term, in one of its outputs, and its risk for a distribution.

A *distribution* puts positive weights on finitely many labels, and its *risk* R is the weighted sum
of their losses. At an open end of the output's range R is its limit, which may be infinite. A
*minimiser* is an output, or an end with such a limit, whose risk no other is below. An *interior*
output is any but an end. A loss that is given by its slope is any continuous one that has this
slope at all but countably many outputs.

"The loss is continuous" stands for one premise: for each label, it is defined and continuous on the
output's range. A given slope is instead shown to be bounded near each output, so that there is such
a loss.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from symloss.kernel.binary.shapes import order
from symloss.kernel.context import Context
from symloss.kernel.germs import one_sided
from symloss.kernel.proofs import Goal, require
from symloss.kernel.regression.pieces import Pieces, is_continuous, of_nearby_branches, pieces_of
from symloss.kernel.regression.reading import Range, RegressionLoss
from symloss.kernel.rules import body, defined
from symloss.kernel.statements import throughout
from symloss.kernel.terms import (
    Term,
    add,
    all_of,
    between,
    bind,
    compare,
    holds,
    rebuild,
    substitute,
    var,
)

Y = var("y")


def listed(*terms: Term) -> Term:
    return Term("list", terms)


class Distribution(NamedTuple):
    labels: tuple[Term, ...]
    weights: tuple[Term, ...]

    @property
    def term(self) -> Term:
        require(len(self.labels) == len(self.weights) > 0, "each label needs one weight")
        return listed(listed(*self.labels), listed(*self.weights))

    @classmethod
    def of(cls, term: Term) -> Distribution:
        labels, weights = term.args
        return cls(labels.args, weights.args)


def share_of(loss: RegressionLoss, output: str) -> tuple[Term, list[Term]]:
    """The loss less some summands without this output, which move no minimiser; and those.

    Only a loss of several outputs is taken apart. Otherwise the kinks of them all would multiply.
    """
    others: list[Term] = []

    def own(term: Term) -> Term:
        moving = [index for index, arg in enumerate(term.args) if output in arg.names]
        if term.op == "add":
            others.extend(arg for arg in term.args if output not in arg.names)
            return add(*(own(term.args[index]) for index in moving))
        is_multiple = (term.op == "mul" and len(moving) == 1) or (term.op, moving) == ("div", [0])
        if not is_multiple:
            return term
        return rebuild(term, tuple(own(x) if output in x.names else x for x in term.args))

    return own(loss.loss) if len(loss.outputs) > 1 else loss.loss, others


class Model:
    """A view of a loss term. Any other outputs are parameters here."""

    def __init__(self, term: Term) -> None:
        self.term = term
        self.output: str = term.data[0]
        self.slopes: bool = term.data[1]
        self.z = var(self.output)
        given, labels, low, high, first, last = term.args
        self.given, self.labels = body(body(given)), body(labels)
        self.range = Range(low, high, *term.data[2])
        self.label_range = Range(first, last, *term.data[3])  # it holds every label
        self.low, self.high = low, high

    @classmethod
    def of(cls, loss: RegressionLoss, output: str) -> Model:
        require(output in loss.outputs, "there is no such output")
        low, high, *closed = loss.ranges[output]
        own, _ = share_of(loss, output)
        first, last, *labels_closed = loss.ranges["y"]
        args = bind("y", bind(output, own)), bind("y", loss.labels), low, high, first, last
        data = output, loss.slopes, tuple(closed), tuple(labels_closed)
        return cls(Term("real_loss", args, data))

    def says(self, op: str, *args: Term, data: Any = None) -> Term:
        """A statement about this loss."""
        return Term(op, (self.term, *args), data)

    @property
    def pieces(self) -> Pieces:
        return pieces_of(self.given, self.output)

    def derivative(self, count: int) -> Term:
        """The loss, or a derivative of it where that is regular, in y and the output."""
        if not count:
            require(not self.slopes, "only the loss's slope is known")
            return self.given
        return self.pieces.derivatives[count - 1 if self.slopes else count]

    def at(self, term: Term, output: Term, label: Term) -> Term:
        return substitute(term, {self.output: output, "y": label})

    def risk(self, labels: Distribution, output: Term, derivatives: int = 0) -> Term:
        term = self.derivative(derivatives)
        return add(*(w * self.at(term, output, y) for y, w in zip(*labels, strict=True)))

    def risk_or_limit(self, region: Context, labels: Distribution, output: Term) -> Term:
        """The risk at an interior output, or its limit at an end."""
        if output not in (self.low, self.high):
            return self.risk(labels, output)
        inwards = 1 if output is self.low else -1
        return one_sided(region, self.risk(labels, self.z), self.output, output, inwards)

    def for_each(self, condition: Term, labels: Distribution, output: Term) -> Term:
        """A condition holds at an output, for each label of a distribution."""
        return all_of(*(self.at(condition, output, y) for y in labels.labels))

    def is_label(self, value: Term) -> Term:
        return all_of(defined(value), holds(substitute(self.labels, {"y": value})))

    def is_distribution(self, labels: Distribution) -> Term:
        return all_of(
            *map(self.is_label, labels.labels), *(compare(w, ">") for w in labels.weights)
        )

    def is_interior(self, output: Term) -> Term:
        inside = between(self.low, output, self.high)
        return inside if output.op == "var" else all_of(defined(output), inside)

    def is_in_closure(self, output: Term) -> Term:
        return all_of(order(self.low, "<=", output), order(output, "<=", self.high))

    def for_all(self, goal: Goal, premise: Term, claim: Term) -> Goal:
        """The goal that a claim holds for every y and every output that meet the premise."""
        in_use = goal.context.names | goal.claim.names
        require(in_use.isdisjoint(("y", self.output)), "the label or the output is already in use")
        return Goal(goal.context, throughout(premise, claim))

    def continuous(self, goal: Goal) -> Goal:
        """The goal "the loss is continuous"."""
        if self.slopes:
            claim = of_nearby_branches(self.given, self.output, defined)
        else:
            claim = is_continuous(self.given, self.output)
        return self.for_all(goal, all_of(self.labels, self.range.contains(self.z)), claim)


def model_in(goal: Goal, op: str) -> tuple[Model, tuple[Term, ...]]:
    """The loss and the other arguments of a claim of one kind."""
    claim = goal.claim
    is_about_a_loss = claim.op == op and claim.args[0].op == "real_loss"
    require(is_about_a_loss, f"the claim is not of the kind {op!r}, about a regression loss")
    return Model(claim.args[0]), claim.args[1:]
