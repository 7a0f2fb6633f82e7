"""What a certificate says about softmax(z), for a loss that a shift of all the scores changes.

Such a loss is proper if, for every p, some minimiser z has softmax(z) = p. Each finding is reduced
to a claim of another kind, so there are no rules here.
"""

from __future__ import annotations

from dataclasses import replace

from symloss.kernel.binary.statement import LossStatement
from symloss.kernel.classes.findings import BayesAbove
from symloss.kernel.classes.model import OWN, Classes, depends_on_label, entries_in, entry
from symloss.kernel.classes.shifts import is_shift_invariant
from symloss.kernel.classes.statement import (
    CLASS_PROPERTIES,
    NOISE_TOLERANT,
    ClassStatement,
    numbers,
)
from symloss.kernel.context import context
from symloss.kernel.errors import Rejected
from symloss.kernel.findings import (
    Assignment,
    Fails,
    Finding,
    Holds,
    HoldsIff,
    OptimumAt,
    PosteriorMap,
    no_finding,
)
from symloss.kernel.proofs import conjunction, require, suppose
from symloss.kernel.terms import NEG, ONE, TRUE, Term, add, all_of, call, compare, mul, var
from symloss.kernel.text.reading import Spec

OF_THE_SCORES = ("convex", NOISE_TOLERANT)  # properties for which no penalty is set aside
_SHIFT = var("_shift")  # no parameter's name starts with an underscore


class ScoresStatement(ClassStatement):
    """``whole`` is the loss as a function of N free scores.

    ``penalty`` is set if the loss is A + c*g**2 (or any even power, or abs), where a shift leaves A
    unchanged, c >= 0, and g does not depend on the label and moves in step with a shift. The
    penalty is never negative, and one shift of any z makes it 0. So the least risk over the shifts
    of z is A's risk, and softmax(z) has the minimisers that it has for A. ``loss`` is then A.
    """

    KEYS = LossStatement.KEYS | {"classes", "shift", "noise"}

    def __init__(self, spec: Spec) -> None:
        require(spec.get("shift") == "matters", "the statement is malformed")
        free = {key: value for key, value in spec.items() if key != "shift"} | {"independent": True}
        super().__init__(free)
        require(self.loss.output == "z" and not self.loss.slopes, "the loss is not one of scores")
        self.spec, self.whole = dict(spec), ClassStatement(free)
        self.penalty: Term | None = None
        for term in _summands(self.loss.bodies[0]):
            if (rest := self._without(term)) is not None:
                self.penalty, self.loss = term, rest
                self.reading = replace(self.reading, loss=rest)
                break

    def _without(self, penalty: Term) -> Classes | None:
        """The loss A, if this term of it is a penalty as above."""
        loss, bodies = self.whole.loss, []
        if not _is_penalty(penalty, loss.size, self.whole.reading.domain):
            return None
        for body in loss.bodies:
            terms = _summands(body)
            if penalty not in terms:
                return None
            terms.remove(penalty)
            bodies.append(add(*terms))
        if not all(is_shift_invariant(body, loss.size) for body in bodies):
            return None
        return Classes(Term("classes", (loss.size, loss.each, *bodies), ("z", False, False)))

    def claim(self, finding: Finding) -> Term:
        name = _property_of(finding)
        require(name in (None, *CLASS_PROPERTIES, NOISE_TOLERANT), "no such property")
        if name in OF_THE_SCORES:
            return self.whole.claim(finding)
        if self.penalty is not None:
            return super().claim(finding)
        match finding:
            # What holds of every minimiser z holds of its softmax. A failure need not carry over.
            case Holds("calibrated" | "hessian_positive") | BayesAbove() | PosteriorMap(_, None):
                return self.whole.claim(finding)
            case Fails(_, "calibrated"):  # softmax keeps the order of finite scores
                return self._misplaced(finding)
            case OptimumAt():
                return self._enclosure(finding, "softmax_enclosed")
            case Fails(values, "proper" | "strictly_proper"):
                return self._beats_the_truth(values)
        raise no_finding()

    def describe(self, finding: Finding) -> str:
        text = super().describe(finding)
        if self.penalty is None or _property_of(finding) in OF_THE_SCORES:
            return text
        return f"{text}, leaving out the penalty that only fixes the shift"

    def _misplaced(self, finding: Fails) -> Term:
        """The counterexample for the scores themselves, and the claim that they stay finite."""
        loss, _, _ = self._at(finding.counterexample)
        return conjunction(loss.says("classes_grow"), self.whole.claim(finding))

    def _beats_the_truth(self, values: Assignment) -> Term:
        """The scores z have a lower risk than every log(p) + shift, which is all that report p."""
        loss, in_range, keys = self._at(values)
        require(keys == ("p", "z"), "these keys do not refute propriety")
        p, z = (numbers(values[key], loss.count).args for key in keys)
        truthful = [call("log", share) + _SHIFT for share in p]
        better = compare(loss.risk(p, z), "<", loss.risk(p, truthful))
        return all_of(*in_range, loss.is_posterior(p), loss.inside(z), better)


def _property_of(finding: Finding) -> str | None:
    return finding.name if isinstance(finding, Holds | Fails | HoldsIff) else None


def _summands(term: Term) -> list[Term]:
    if term.op != "add":
        return [term]
    return [part for arg in term.args for part in _summands(arg)]


def _factors(term: Term) -> list[Term]:
    if term.op == "div":
        return [*_factors(term.args[0]), ONE / term.args[1]]
    if term.op != "mul":
        return [term]
    return [part for arg in term.args for part in _factors(arg)]


def _is_penalty(term: Term, size: Term, domain: Term) -> bool:
    varying = [factor for factor in _factors(term) if entries_in(factor)]
    if len(varying) != 1 or depends_on_label(term):
        return False
    (power,) = varying
    if power.op != "abs" and not (power.op == "ipow" and power.data > 0 and power.data % 2 == 0):
        return False
    gauge, score = power.args[0], entry("z", OWN)
    if not _is_total(gauge, size):
        return False
    # A mean or a logsumexp moves as one score does, and a sum N times as fast.
    if not any(is_shift_invariant(gauge - rate * score, size) for rate in (ONE, size)):
        return False
    coefficient = mul(*(factor for factor in _factors(term) if not entries_in(factor)))
    try:
        region = suppose(context(), domain, TRUE).context
        return not region.signs(region.normal(coefficient)) & NEG
    except Rejected:
        return False


def _is_total(term: Term, size: Term) -> bool:
    """Whether a term is plainly defined at all scores."""
    match term.op:
        case "num" | "var":
            return True
        case "entry":
            return not term.args
        case "add" | "mul" | "exp" | "max" | "min" | "over":
            return all(_is_total(arg, size) for arg in term.args)
        case "div":
            below = term.args[1]
            is_nonzero = below is size or (below.op == "num" and below.data != 0)
            return is_nonzero and _is_total(term.args[0], size)
        case "log":
            total = term.args[0]
            is_sum = total.op == "add" or (total.op == "over" and total.data == ("sum", True))
            return is_sum and all(x.op == "exp" and _is_total(x, size) for x in total.args)
    return False
