"""What is claimed of a classification figure of merit, for a function s of the margin d.

N outputs in [0, 1] score C = the sum of p_i*s(q_i - the largest other output). With p the largest
posterior, G(d) = p*s(d) + (1 - p)*s(-d), and an *optimal* margin maximises G on [0, 1].
``REDUCTION`` carries what is true of G over to C, for every N.
"""

from __future__ import annotations

from symloss.kernel.binary.properties import P
from symloss.kernel.binary.shapes import BOUND, X, at
from symloss.kernel.binary.statement import LossStatement
from symloss.kernel.cfm import rules as margin_rules
from symloss.kernel.cfm.findings import (
    AllMargins,
    MoveFromTie,
    OnlyMargin,
    TieThreshold,
    cfm_finding,
)
from symloss.kernel.cfm.rules import as_loss, score, within
from symloss.kernel.errors import InputError
from symloss.kernel.findings import (
    Assignment,
    Fails,
    Finding,
    Holds,
    OptimumAt,
    Stored,
    Written,
    no_finding,
)
from symloss.kernel.proofs import conjunction, require, rules_in
from symloss.kernel.rules import exists
from symloss.kernel.statements import point_in, said_of_property, throughout
from symloss.kernel.terms import (
    NIL,
    ONE,
    Term,
    all_of,
    between,
    bind,
    compare,
    implies,
    negate,
    substitute,
    var,
)
from symloss.kernel.text.parser import Parser, parse_condition
from symloss.kernel.text.reading import PartialLosses, Spec, read_where
from symloss.kernel.text.source import Source

MAX_CLASSES = 10**9
D, OTHER = var("q"), var("z")  # two margins, under the names that a loss's output has
RESERVED = {
    "p": "the largest posterior",
    **dict.fromkeys(("q", "z"), "a model's output"),
    **dict.fromkeys(("left", "right"), "a margin in counterexamples"),
}
ORDERS = {"non_decreasing": "<=", "strictly_increasing": "<"}
# From equal outputs, one moves by t. Its own margin and each other's become these multiples of t.
MOVES = {"up": (1, -1), "down": (-1, 0), "down_of_two": (-1, 1)}


def is_largest(p: Term) -> Term:
    return all_of(compare(p, ">"), compare(p, "<=", 1))


def _totals(item: str, premise: str, claim: str) -> Term:
    """A claim about the other classes' total posterior (mass) and their part of C (rest)."""
    summands = Term("list", (var("share"), var("share") * var("value")))
    conclusion = implies(parse_condition(premise), parse_condition(claim))
    body = Term("list", (parse_condition(item), summands, conclusion))
    names = ("share", "value"), ("mass", "rest")
    for name in names[0] + names[1]:
        body = bind(name, body)
    return Term("totals", (body,), names)


# A top output leads by d, and its class has the posterior 1 - mass; high and low are s(d) and
# s(-d). Each other class has a posterior, its share, and trails by d or more, so that for a
# non-decreasing s its value s(margin) is at most low.
_C, _G = "(1 - mass)*high + rest", "p*high + (1 - p)*low"
_TRAILING = "share >= 0 and value <= low"
REDUCTION = conjunction(
    # C is at most G(d), with equality if a most probable class leads and the others tie.
    _totals(_TRAILING, "1 - mass <= p and low <= high", f"{_C} <= {_G}"),
    _totals("value == low", "1 - mass == p", f"{_C} == {_G}"),
    # Another class that leads scores less, unless s(d) = s(0). Then C is at most a tie's score.
    _totals(_TRAILING, "1 - mass < p and low < high", f"{_C} < {_G}"),
    _totals(_TRAILING, "mass >= 0 and low <= high", f"{_C} <= high"),
)


class CfmStatement(LossStatement):
    """A function of the margin d, with a range for its parameters. ``loss`` has the risk -G."""

    KEYS = frozenset({"cfm", "where", "classes"})
    rules = LossStatement.rules | rules_in(margin_rules)

    def __init__(self, spec: Spec) -> None:
        self.spec = dict(spec)
        text, where, classes = spec.get("cfm"), spec.get("where", []), spec.get("classes", "any")
        if not (isinstance(where, list) and all(isinstance(t, str) for t in (text, *where))):
            raise InputError("'cfm' must be a string, and 'where' a list of strings")
        if classes != "any" and not (type(classes) is int and 2 <= classes <= MAX_CLASSES):
            raise InputError(
                f"the number of classes is 2 to {MAX_CLASSES}, or any: not {classes!s:.40}"
            )
        source = Source(str(text))
        for name in sorted(source.names & RESERVED.keys()):
            problem = f"{name} is {RESERVED[name]}, and sigma is a function of the margin d"
            raise source.error(problem, source.find(name), "Rename it if it is a parameter.")
        fixed, domain = read_where(where, source.names - {"d"}, RESERVED | {"d": "the margin"})
        self.where: list[str] = list(where)
        self.sigma = Parser(source, {**fixed, "d": X}).read_formula()
        self.chance = ONE / classes if isinstance(classes, int) else NIL
        one, zero = (-at(self.sigma, margin) for margin in (D, -D))
        self.reading = PartialLosses("q", one, zero, False, domain, fixed)
        self.loss = as_loss(self.sigma)

    def _finding_with_keys(self, stored: Stored) -> Finding:
        return cfm_finding(stored)

    def claim(self, finding: Finding) -> Term:
        domain, names = self.reading.domain, self.reading.parameters
        match finding:
            case Holds(str(name)) if name in ORDERS:
                return throughout(domain, _rises(self.sigma, ORDERS[name]))
            case Fails(values, str(name)) if name in ORDERS:
                point, in_range = self._point(values, "left", "right")
                sigma, left, right = substitute(self.sigma, point), point["left"], point["right"]
                ordered = compare(at(sigma, left), ORDERS[name], at(sigma, right))
                return all_of(in_range, _are_margins(left, right), negate(ordered))
            case Fails(values, "calibrated"):
                point, in_range = self._point(values, "p")
                sigma, p = substitute(self.sigma, point), point["p"]
                likely = all_of(in_range, compare(p, ">", self.chance), is_largest(p))
                return self._carried_over(likely, _tie_is_optimal(sigma, p))
            case MoveFromTie(move, jump, slope) if move in MOVES:
                first, second = (part.formula((*names, "p")) for part in (jump, slope))
                return throughout(domain, _expands(gain(self.sigma, move), first, second))
        return self._carried_over(throughout(domain, self._of_margins(finding)))

    def _point(self, values: Assignment, *keys: str) -> tuple[dict[str, Term], Term]:
        """A counterexample's parameters and these keys, and the condition that it is in range."""
        names = {*self.reading.parameters, *keys}
        require(values.keys() == names, "the counterexample has other names")
        return point_in(self.reading.domain, names, values)

    def _carried_over(self, *claims: Term) -> Term:
        """Claims about G, with what makes them true of C: the reduction, for a rising sigma."""
        rising = throughout(self.reading.domain, _rises(self.sigma, "<="))
        return conjunction(rising, REDUCTION, *claims)

    def _of_margins(self, finding: Finding) -> Term:
        sigma, names = self.sigma, self.reading.parameters
        match finding:
            case Holds("calibrated"):
                return _tie_is_beaten(sigma, self.chance)
            case TieThreshold():
                low, high = finding.low.formula(names), finding.high.formula(names)
                below = _tie_is_optimal(sigma, low)  # by REDUCTION, at each lower posterior too
                ordered = all_of(within(NIL, low, high), compare(high, "<=", 1))
                return conjunction(ordered, below, _tie_is_beaten(sigma, high))
            case OptimumAt():
                p, low, high = finding.p.formula(), finding.low.formula(), finding.high.formula()
                near = compare(X, "==", low) if low is high else between(low, X, high)
                return conjunction(is_largest(p), _one_margin(sigma, p, near))
            case OnlyMargin(when, condition):
                claim = _one_margin(sigma, P, self._on_margin(condition))
            case AllMargins(when, condition, such_as):
                chosen = self._on_margin(condition)
                claim = _all_margins(sigma, P, chosen, such_as.formula((*names, "p")), D)
            case _:
                raise no_finding()
        return implies(all_of(is_largest(P), when.condition_on((*names, "p"))), claim)

    def _on_margin(self, condition: Written) -> Term:
        """The condition, with X for the margin."""
        return substitute(condition.condition_on((*self.reading.parameters, "p", "d")), {"d": X})

    def describe(self, finding: Finding) -> str:
        classes = self.spec.get("classes", "any")
        count = "any number of" if classes == "any" else classes
        subject = f"the CFM with sigma = {self.spec['cfm']}{self._range()}, {count} classes"
        return f"{subject}: {self._said(finding)}"

    def _said(self, finding: Finding) -> str:
        match finding:
            case MoveFromTie(move, jump, slope):
                way = {"up": "up", "down": "down, among 3 or more,"}.get(move, "down, of 2,")
                text = f"from a tie, moving an output of posterior p {way} has the slope {slope}"
                return text if jump.text == "0" else f"{text} after a jump of {jump}"
            case TieThreshold(low, high):
                return f"a tie is optimal if p <= {low}, and the decision is Bayes's if p > {high}"
            case OptimumAt(p, low, high):
                place = low if finding.is_exact else f"between {low} and {high}"
                return f"at p = {p} the only optimal margin is {place}"
            case OnlyMargin(when, condition):
                return f"if {when}, one margin is optimal, and it has {condition}"
            case AllMargins(when, condition):
                return f"if {when}, the optimal margins are those with {condition}"
        return said_of_property(finding)


def gain(sigma: Term, move: str) -> Term:
    """The change in C when an output of posterior P moves by X. The others' posteriors add up."""
    own, others = (at(sigma, step * X if step else NIL) for step in MOVES[move])
    return P * own + (1 - P) * others - at(sigma, NIL)


def _expands(change: Term, jump: Term, slope: Term) -> Term:
    """change = jump + slope*X + o(X). All are linear in P, so its values 1 and 0 settle that."""
    quotient = (change - jump) / X
    claims = []
    for term in (jump, slope):
        one, zero = (substitute(term, {"p": label}) for label in (ONE, NIL))
        claims.append(compare(term, "==", P * one + (1 - P) * zero))
    starts = Term("starts", (bind(BOUND, quotient), slope))
    return conjunction(*claims, *(substitute(starts, {"p": label}) for label in (ONE, NIL)))


def _are_margins(left: Term, right: Term) -> Term:
    return all_of(compare(left, ">=", -1), compare(right, "<=", 1), compare(left, "<", right))


def _rises(sigma: Term, relation: str) -> Term:
    bounded = all_of(compare(OTHER, "<", 1), compare(D, ">", -1))  # these follow, and are simpler
    ordered = compare(at(sigma, OTHER), relation, at(sigma, D))
    return implies(all_of(bounded, _are_margins(OTHER, D)), ordered)


def _tie_is_optimal(sigma: Term, p: Term) -> Term:
    return implies(within(NIL, D, ONE), compare(score(sigma, p, D), "<=", at(sigma, NIL)))


def _tie_is_beaten(sigma: Term, bound: Term) -> Term:
    better = all_of(within(NIL, X, ONE), compare(score(sigma, P, X), ">", at(sigma, NIL)))
    return implies(all_of(is_largest(P), compare(P, ">", bound)), exists(BOUND, better))


def _all_margins(sigma: Term, p: Term, chosen: Term, best: Term, margin: Term) -> Term:
    """``best`` is optimal, and another margin is if and only if it is chosen."""
    value, most = score(sigma, p, margin), score(sigma, p, best)
    among = at(chosen, margin)
    sorted_out = conjunction(
        implies(among, compare(value, "==", most)),
        implies(negate(among), compare(value, "<", most)),
    )
    return conjunction(within(NIL, best, ONE), implies(within(NIL, margin, ONE), sorted_out))


def _one_margin(sigma: Term, p: Term, condition: Term) -> Term:
    return Term("one_margin", (bind(BOUND, sigma), p, bind(BOUND, condition)))
