"""The rules of logic and of signs. Each returns premises that together imply its goal.

A rule's docstring is its inference. The conclusion is the goal's claim, and the premises are in the
goal's context unless another is named. To assert a claim is also to say that it is defined. "B,
supposing A" says that A is defined, and that B is true wherever A is. The rule checks the side
conditions itself, and refuses the step if one fails or cannot be decided.

A comparison is read as "f has a sign in S", where f is the difference of its two sides.
"""

from __future__ import annotations

from functools import lru_cache

from flint import fmpq

from symloss.kernel import algebra, balls, signs, terms
from symloss.kernel.calculus import derivative
from symloss.kernel.context import context
from symloss.kernel.errors import Rejected
from symloss.kernel.germs import eventually, limit
from symloss.kernel.proofs import Goal, require, rule, suppose
from symloss.kernel.terms import (
    ANY,
    NEG,
    NIL,
    POS,
    TRUE,
    ZERO,
    Term,
    all_of,
    between,
    call,
    compare,
    var,
)

MAX_BOXES = 50_000


def defined(term: Term) -> Term:
    """The condition that holds exactly where the term is defined."""
    return compare(term, ANY)


def implication(claim: Term) -> tuple[Term, Term]:
    """A and B in "A implies B", which is stored as "not A, or B"."""
    match claim:
        case Term(op="or", args=(Term(op="not", args=(premise,)), conclusion)):
            return premise, conclusion
    raise Rejected("not an implication")


def body(function: Term) -> Term:
    """The formula or condition under a ``bind``."""
    return function.args[0]


def _signed(goal: Goal) -> tuple[Term, int]:
    """The goal as a form and the signs that it may have."""
    require(goal.claim.op == "compare", "the claim is not a comparison")
    return algebra.minus(*map(goal.context.normal, goal.claim.args)), goal.claim.data


@rule()
def evident(goal: Goal) -> list[Goal]:
    """Evaluation.

    Conclusion: A.
    Premises: none.
    Side conditions: A evaluates to true in the context.
    Why: Evaluation returns a value only if the condition is defined, with that value, at every
        point.
    """
    require(goal.context.truth(goal.claim), "the claim is false")
    return []


@rule()
def split(goal: Goal) -> list[Goal]:
    """Conjunction.

    Conclusion: A1 and ... and An.
    Premises: each Ai.
    Why: Parts that are all defined and true make a conjunction that is.
    """
    require(goal.claim.op == "and", "the claim is not a conjunction")
    return [Goal(goal.context, part) for part in goal.claim.args]


@rule()
def assume(goal: Goal) -> list[Goal]:
    """Implication.

    Conclusion: A implies B.
    Premises: B, supposing A.
    Why: That is the meaning of supposing. If A is "A' holds", the premise supposes A' itself. It
        then shows also that A' is defined, and where it is, the two agree.
    """
    premise, conclusion = implication(goal.claim)
    if premise.op == "holds":
        (premise,) = premise.args
    return [suppose(goal.context, premise, conclusion)]


@rule("formula", "signs*")
def cases(goal: Goal, term: Term, groups: tuple[int, ...]) -> list[Goal]:
    """Cases on a sign.

    Conclusion: A.
    Premises: for each group of signs, A with the further fact that the term has one of them.
    Side conditions: the term is defined, and its form is one polynomial factor. The groups cover
        the signs that it can have.
    Why: Each point of the context lies in one of the narrower contexts.
    """
    constant, parts = algebra.factors(goal.context.normal(term))
    require(constant == 1 and [n for _, n in parts] == [1], "the term is not one factor")
    ((factor, _),) = parts
    covered = 0
    for group in groups:
        covered |= group
    require(signs.within(goal.context.factor_signs(factor), covered), "a case is missing")
    return [Goal(goal.context.given(factor, group), goal.claim) for group in groups]


@rule("condition")
def have(goal: Goal, fact: Term) -> list[Goal]:
    """A fact, proved and then used.

    Conclusion: A.
    Premises: F; A, supposing F.
    Why: F is true at every point, so supposing it leaves out none.
    """
    return [Goal(goal.context, fact), suppose(goal.context, fact, goal.claim)]


@rule("index")
def absurd(goal: Goal, index: int) -> list[Goal]:
    """Contradictory facts.

    Conclusion: anything.
    Premises: from the other facts alone, the chosen fact's polynomial has a sign that this fact
        excludes.
    Side conditions: there is a fact with that number.
    Why: No point meets all the facts, and everything is true of an empty context.
    """
    facts = goal.context.facts
    require(index < len(facts), "there is no such fact")
    factor, allowed = facts[index]
    return [Goal(context(facts[:index] + facts[index + 1 :]), compare(factor, ANY & ~allowed))]


@rule("condition*")
def weaken(goal: Goal, kept: tuple[Term, ...]) -> list[Goal]:
    """Fewer facts.

    Conclusion: A.
    Premises: A, in the context of just the kept facts.
    Side conditions: each kept fact gives the sign of a polynomial form, and evaluates to true here.
    Why: Each point of this context is a point of that one.
    """
    facts = []
    for fact in kept:
        require(fact.op == "compare" and fact.args[1] is NIL, "a fact is the sign of a polynomial")
        form = fact.args[0]
        require(goal.context.normal(form) is form, "a fact is about a form")
        require(goal.context.truth(fact), "a fact is false here")
        facts.append((form, fact.data))
    return [Goal(context(tuple(facts)), goal.claim)]


@rule("name", "formula")
def substitute(goal: Goal, name: str, value: Term) -> list[Goal]:
    """Substitution of equals.

    Conclusion: A(x).
    Premises: x = t; and without the facts F(x) that mention x, A(t), supposing F(t).
    Why: At a point of the context t is defined and equals x, so F(t) holds there. The second
        premise gives A(t), which is A(x). This is so even if t mentions x.
    """
    facts = (compare(f, allowed) for f, allowed in goal.context.facts if name in f.names)
    premise, claim = (terms.substitute(t, {name: value}) for t in (all_of(*facts), goal.claim))
    equal = Goal(goal.context, compare(var(name), ZERO, value))
    return [equal, suppose(goal.context.without(name), premise, claim)]


@rule("condition", "name*", "formula*")
def instance(
    goal: Goal, general: Term, names: tuple[str, ...], values: tuple[Term, ...]
) -> list[Goal]:
    """Instance of a general implication.

    Conclusion: B(t), for a list t of values.
    Premises: "A(x) implies B(x)", in the context with no facts; A(t).
    Side conditions: each name in x has one value, which is defined here.
    Why: The implication holds for all real values of its variables, and so for those that t has at
        a point.
    """
    premise, conclusion = implication(general)
    require(len(names) == len(values), "each name needs one value")
    for value in values:
        goal.context.normal(value)  # refuses a value that may be undefined
    special = dict(zip(names, values, strict=True))
    premise, conclusion = terms.substitute(premise, special), terms.substitute(conclusion, special)
    require(conclusion is goal.claim, "the conclusion is not the claim")
    return [Goal(context(), general), Goal(goal.context, premise)]


@rule("condition*")
def add(goal: Goal, parts: tuple[Term, ...]) -> list[Goal]:
    """Sign of a sum.

    Conclusion: f has a sign in S.
    Premises: each part, which says that some fi has a sign in Si.
    Side conditions: f and the fi are defined, and f = f1 + ... + fn as forms. Numbers with signs in
        the Si can only add up to a sign in S.
    Why: Equal forms have equal values.
    """
    form, allowed = _signed(goal)
    premises = [Goal(goal.context, part) for part in parts]
    summands, result = [], ZERO
    for summand, summand_signs in map(_signed, premises):
        summands.append(summand)
        result = signs.total(result, summand_signs)
    require(algebra.minus(form, algebra.plus(*summands)) is NIL, "the parts have another sum")
    require(signs.within(result, allowed), "the signs do not add up to those claimed")
    return premises


@rule("condition*", "integer*")
def multiply(goal: Goal, parts: tuple[Term, ...], exponents: tuple[int, ...]) -> list[Goal]:
    """Sign of a product.

    Conclusion: f has a sign in S.
    Premises: each part, which says that some fi has a sign in Si.
    Side conditions: f and the fi are defined. No exponent ni is zero, and if it is negative then Si
        excludes zero. f times the divisors is the product of the other powers, as forms. Signs in
        the Si, raised to the ni, can only multiply to a sign in S.
    Why: No divisor is zero, so f is the product of the fi**ni.
    """
    form, allowed = _signed(goal)
    require(len(parts) == len(exponents) and all(exponents), "each part needs an exponent")
    premises = [Goal(goal.context, part) for part in parts]
    above: list[Term] = []
    below, result = [form], POS
    for (factor, factor_signs), exponent in zip(map(_signed, premises), exponents, strict=True):
        require(exponent > 0 or not factor_signs & ZERO, "a divisor may be zero")
        if exponent > 0:
            above.append(algebra.power(factor, exponent))
        else:
            below.append(algebra.power(factor, -exponent))
        result = signs.product(result, signs.power(factor_signs, exponent))
    same = algebra.minus(algebra.times(*above), algebra.times(*below)) is NIL
    require(same, "the parts have another product")
    require(signs.within(result, allowed), "the signs do not multiply to those claimed")
    return premises


@rule("formula", "formula")
def logarithms(goal: Goal, left: Term, right: Term) -> list[Goal]:
    """Logarithms of both sides.

    Conclusion: f has a sign in S.
    Premises: log(left) - log(right) has a sign in S.
    Side conditions: f = left - right as forms.
    Why: The premise is defined, so both sides are positive, and log increases strictly.
    """
    form, allowed = _signed(goal)
    require(
        algebra.minus(form, goal.context.normal(left - right)) is NIL,
        "the form is not left - right",
    )
    return [Goal(goal.context, compare(call("log", left), allowed, call("log", right)))]


@rule()
def exponentials(goal: Goal) -> list[Goal]:
    """Exponential of a difference.

    Conclusion: f has a sign in S.
    Premises: exp(f) - 1 has a sign in S.
    Side conditions: f is defined.
    Why: exp increases strictly, and exp(0) = 1.
    """
    form, allowed = _signed(goal)
    return [Goal(goal.context, compare(call("exp", form), allowed, 1))]


@rule(lemmas=("angle addition formulas",))
def angles(goal: Goal) -> list[Goal]:
    """Sines and cosines of sums.

    Conclusion: f has a sign in S.
    Premises: so has f with each sine and cosine of a sum, or of a small multiple, written in those
        of its parts.
    Side conditions: f is defined.
    Why: The angle addition formulas hold for any split of an angle in two, so the value is the
        same.
    """
    form, allowed = _signed(goal)
    return [Goal(goal.context, compare(_opened(form), allowed))]


@lru_cache(maxsize=1024)
def _opened(form: Term) -> Term:
    if form.op in ("poly", "div"):
        return Term(form.op, tuple(map(_opened, form.args)), form.data)
    if form.op not in ("sin", "cos") or form.args[0].op != "poly":
        return form
    angle = form.args[0]
    scale, unit = next(algebra.monomials(angle))
    first = unit if scale in range(2, 13) else algebra.times(terms.num(scale), unit)
    rest = algebra.minus(angle, first)
    if rest is NIL:
        return form
    sin_first, sin_rest = _opened(call("sin", first)), _opened(call("sin", rest))
    cos_first, cos_rest = _opened(call("cos", first)), _opened(call("cos", rest))
    if form.op == "sin":
        return sin_first * cos_rest + cos_first * sin_rest
    return cos_first * cos_rest - sin_first * sin_rest


@rule("name", "end", "end", "side", "signs", "signs", lemmas=("mean value theorem",))
def monotone(
    goal: Goal, name: str, low: Term, high: Term, side: int, start: int, slope: int
) -> list[Goal]:
    """From a limit, along a slope of known sign.

    Conclusion: f(x) has a sign in S.
    Premises: low < x < high. Then, without the facts that mention x: the limit L of f at the low
        (side 1) or high (-1) end has a sign in ``start``; and for every x between the ends, f is
        defined and f' has a sign in ``slope``.
    Side conditions: the ends do not mention x. f is analytic where it is defined, and L is finite.
        A sign in ``start`` plus one in ``slope``, which is reversed for the high end, is in S.
    Why: Extended by L, f is continuous up to that end. By the mean value theorem, f(x) - L has the
        sign of f' at a point in between, or its opposite if we start from the high end. An infinite
        end is no different: f - L has a weak sign as a limit of such differences, and a strict one
        if f' has, as f is then strictly monotone.
    """
    form, allowed = _signed(goal)
    require(name not in low.names | high.names, "the ends move with the variable")
    change = slope if side == 1 else signs.flip(slope)
    require(
        signs.within(signs.total(start, change), allowed), "the signs do not give those claimed"
    )
    others, inside = goal.context.without(name), between(low, var(name), high)
    value = limit(others, form, name, low if side == 1 else high, side)
    require(value.op != "oo", "the limit is infinite")
    moving = all_of(defined(form), compare(derivative(form, name), slope))
    return [
        Goal(goal.context, inside),
        Goal(others, compare(value, start)),
        suppose(others, inside, moving),
    ]


@rule("index", "index", "integer*", lemmas=("Taylor's theorem",))
def intervals(goal: Goal, order: int, bits: int, cuts: tuple[int, ...]) -> list[Goal]:
    """Enclosures on boxes.

    Conclusion: f has a sign in S.
    Premises: none.
    Side conditions: the context bounds each variable of f by rationals. ``cuts`` lists a binary
        tree, depth first: each entry halves the box in that variable, or is -1 at a leaf. On each
        leaf an enclosure of f excludes some sign, and has signs only in S.
    Why: The closed leaves cover the context. An enclosure comes from ball arithmetic, or from
        Taylor's theorem with the remainder enclosed on the leaf. One that excludes a sign also
        shows that f is defined on the whole leaf.
    """
    require(goal.claim.op == "compare", "the claim is not a comparison")
    require(
        order <= balls.MAX_ORDER and 16 <= bits <= 4096 and len(cuts) <= MAX_BOXES, "past a limit"
    )
    term, names = goal.claim.args[0] - goal.claim.args[1], sorted(goal.claim.names)
    box = []
    for name in names:
        low, high, _, _ = goal.context.span(var(name))
        require(low is not None and high is not None, f"{name} is not bounded")
        box.append((str(low), str(high)))
    pending = [tuple(box)]
    for cut in cuts:
        require(pending and -1 <= cut < len(names), "the cuts do not fit the box")
        current = pending.pop()
        if cut >= 0:
            pending.extend(reversed(halves(current, cut)))
        else:
            found = enclosed_signs(term, current, order, bits)
            require(
                found != ANY and signs.within(found, goal.claim.data), "an enclosure is too wide"
            )
    require(not pending, "part of the box is not covered")
    return []


TextBox = tuple[tuple[str, str], ...]  # as text, which hashes faster than rationals do


def halves(box: TextBox, index: int) -> list[TextBox]:
    """The lower and the upper half of a box, in one variable."""
    low, high = box[index]
    middle = str((fmpq(low) + fmpq(high)) / 2)
    require(len(middle) <= 2500, "a box is finer than any precision")
    return [(*box[:index], part, *box[index + 1 :]) for part in ((low, middle), (middle, high))]


@lru_cache(maxsize=2 * MAX_BOXES)
def enclosed_signs(term: Term, box: TextBox, order: int, bits: int) -> int:
    """The signs that both plain intervals and a Taylor form of this order allow on a box."""
    sides = {name: (fmpq(a), fmpq(b)) for name, (a, b) in zip(sorted(term.names), box, strict=True)}
    found = balls.box_signs(term, sides, 0, bits)
    if found in (NEG, POS) or not order:
        return found
    return found & balls.box_signs(term, sides, order, bits)


def exists(name: str, condition: Term) -> Term:
    """For some value of the variable the condition is defined and true."""
    return Term("exists", (terms.bind(name, condition),))


def _witnessed(goal: Goal) -> tuple[str, Term]:
    """The variable and the condition of an existential claim."""
    require(goal.claim.op == "exists", "the claim is not existential")
    (function,) = goal.claim.args
    return function.data, body(function)


@rule("formula")
def pick(goal: Goal, value: Term) -> list[Goal]:
    """A witness.

    Conclusion: for some x, A(x).
    Premises: t is defined, and A(t).
    Why: The value of t is such an x.
    """
    name, condition = _witnessed(goal)
    return [Goal(goal.context, all_of(defined(value), terms.substitute(condition, {name: value})))]


@rule("end", "side", lemmas=("l'Hopital's rule",))
def near(goal: Goal, point: Term, side: int) -> list[Goal]:
    """A witness near a point.

    Conclusion: for some x, A(x).
    Premises: none.
    Side conditions: x is in no fact, nor in the point. A evaluates to true for every x that is
        close enough to the point, above it (side 1) or below (-1).
    Why: There are such x, however close they have to be. Where leading terms cancel, the evaluation
        uses l'Hopital's rule.
    """
    name, condition = _witnessed(goal)
    require(eventually(goal.context, condition, name, point, side), "the condition fails there")
    return []


@rule("formula", "formula", "formula", lemmas=("intermediate value theorem",))
def at_root(goal: Goal, formula: Term, low: Term, high: Term) -> list[Goal]:
    """A witness where a formula changes sign.

    Conclusion: for some x, A(x).
    Premises: low < high and f(low)*f(high) < 0; A(x), supposing low < x < high and f(x) = 0.
    Side conditions: x is in no fact, nor in the ends. f has one form for all x from low to high.
    Why: A form is continuous wherever it is defined. So f is zero at some x strictly between the
        ends, by the intermediate value theorem, and the second premise covers every such x.
    """
    name, condition = _witnessed(goal)
    require(name not in goal.context.names | low.names | high.names, f"{name} is not free to vary")
    x = var(name)
    # This context keeps every point of the closed interval, so a form in it holds at each of them.
    closed = suppose(goal.context, all_of(compare(x, ">=", low), compare(x, "<=", high)), TRUE)
    closed.context.normal(formula)
    at_low, at_high = (terms.substitute(formula, {name: end}) for end in (low, high))
    return [
        Goal(goal.context, all_of(compare(low, "<", high), compare(at_low * at_high, NEG))),
        suppose(goal.context, all_of(between(low, x, high), compare(formula, ZERO)), condition),
    ]
