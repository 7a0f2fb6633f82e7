"""A loss as seen from two classes, the label's and a rival, whatever the number of the others."""

from __future__ import annotations

from collections.abc import Callable

from symloss.kernel import signs
from symloss.kernel.classes.kinks import Mixtures, slope
from symloss.kernel.classes.model import OWN, Classes, rewrite
from symloss.kernel.proofs import Goal, require, suppose
from symloss.kernel.terms import (
    ANY,
    NIL,
    TRUE,
    ZERO,
    Term,
    add,
    all_of,
    call,
    compare,
    substitute,
    var,
)

LABEL, RIVAL, THIRD = var("_label"), var("_rival"), var("_third")  # the outputs of three classes
TIED = compare(LABEL, "==", RIVAL)
Guess = Callable[[Goal], int]  # the signs that a term, which is the goal's claim, is said to have


class Pair:
    """``loss`` is a formula in LABEL, RIVAL, and a variable for the rest of each reduction.

    ``rests`` gives each such variable's kind, and its body as a formula in THIRD. All that is known
    of it is a sign. ``guess`` supplies each sign, and ``premises`` collects the goals that they are
    right. ``given`` is what is assumed of the two outputs, and of those variables.
    """

    def __init__(self, goal: Goal, loss: Classes, guess: Guess) -> None:
        require(loss.symmetric and not loss.slopes, "the classes are not treated alike")
        require(loss.output == "z", "the outputs are no scores")
        self.goal, self.guess, self.mixtures = goal, guess, Mixtures()
        self.rests: dict[str, tuple[str, Term]] = {}
        self.premises: list[Goal] = []
        self.given = TRUE
        self._variables = 0
        self.loss = self.expanded(loss.bodies[0])

    def expanded(self, term: Term) -> Term:
        """A formula with vectors, in these variables."""

        def change(node: Term) -> Term | None:
            if node.op == "entry":
                return node.args[0] if node.args else LABEL if node.data[1] == OWN else THIRD
            return self._reduction(node) if node.op == "over" else None

        return rewrite(term, change)

    def _reduction(self, node: Term) -> Term:
        (kind, whole), body = node.data, self.expanded(node.args[0])
        require(kind != "prod", "a product over the classes has no such form")
        name = next((key for key, known in self.rests.items() if known == (kind, body)), None)
        if name is None:
            name = self._bounded(body, TRUE) if kind == "sum" else self._fresh()
            self.rests[name] = kind, body
        result = var(name)
        for output in (RIVAL, LABEL) if whole else (RIVAL,):
            part = substitute(body, {THIRD.data: output})
            result = add(result, part) if kind == "sum" else call("max", result, part)
        return result

    def _fresh(self) -> str:
        self._variables += 1
        return f"_rest{self._variables}"

    def _bounded(self, body: Term, where: Term) -> str:
        """A variable for a sum of the body's values, or a mixture of them. There may be none."""
        allowed = self.guess(self.supposing(where, body))
        if allowed != ANY:
            self.premises.append(self.supposing(where, compare(body, allowed)))
        name, possible = self._fresh(), signs.total(allowed, allowed) | ZERO
        if possible != ANY:
            self.given = all_of(self.given, compare(var(name), possible))
        return name

    def supposing(self, where: Term, claim: Term) -> Goal:
        """The goal that a claim holds where a condition does, and for all mixtures at kinks."""
        if where is TIED:
            where, claim = TRUE, substitute(claim, {RIVAL.data: LABEL})
        return suppose(
            self.goal.context, all_of(self.given, where, self.mixtures.bounds(claim)), claim
        )

    def slope(self, label: Term, rival: Term, where: Term) -> Term:
        """The loss's slope as the two outputs move at these rates, ``where`` a condition holds.

        A sum's slope is the sum of its body's. That of a maximum is a mixture of them.
        """
        rates = {name: x for name, x in ((LABEL.data, label), (RIVAL.data, rival)) if x is not NIL}
        for name, (kind, body) in self.rests.items():  # each comes after those inside it
            rate = slope(body, rates, self.mixtures)
            is_common = THIRD.data not in rate.names and self.mixtures.bounds(rate) is TRUE
            if rate is not NIL:
                rates[name] = (
                    rate if kind == "max" and is_common else var(self._bounded(rate, where))
                )
        return slope(self.loss, rates, self.mixtures)
