"""The rules of logic and of signs. Each returns premises that together imply its goal."""

from __future__ import annotations

from functools import lru_cache

from flint import fmpq

from symloss.kernel import algebra, balls, signs, terms
from symloss.kernel.calculus import derivative
from symloss.kernel.context import context
from symloss.kernel.germs import eventually, limit
from symloss.kernel.proofs import Goal, require, rule, suppose
from symloss.kernel.terms import (
    ANY,
    NEG,
    NIL,
    POS,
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


def _signed(goal: Goal) -> tuple[Term, int]:
    """The goal as a form and the signs that it may have."""
    require(goal.claim.op == "compare", "the claim is not a comparison")
    return algebra.minus(*map(goal.context.normal, goal.claim.args)), goal.claim.data


@rule()
def evident(goal: Goal) -> list[Goal]:
    """The claim evaluates to true."""
    require(goal.context.truth(goal.claim), "the claim is false")
    return []


@rule()
def split(goal: Goal) -> list[Goal]:
    """Prove each part of a conjunction."""
    require(goal.claim.op == "and", "the claim is not a conjunction")
    return [Goal(goal.context, part) for part in goal.claim.args]


@rule()
def assume(goal: Goal) -> list[Goal]:
    """Prove "A implies B" by proving B where A holds."""
    claim = goal.claim
    require(
        claim.op == "or" and len(claim.args) == 2 and claim.args[0].op == "not",
        "not an implication",
    )
    premise = claim.args[0].args[0]
    # Where a premise is defined, it is the same as "it holds".
    return [
        suppose(goal.context, premise.args[0] if premise.op == "holds" else premise, claim.args[1])
    ]


@rule("formula", "signs*")
def cases(goal: Goal, term: Term, groups: tuple[int, ...]) -> list[Goal]:
    """Prove the claim for each group of signs of one factor. The groups cover its signs."""
    constant, parts = algebra.factors(goal.context.normal(term))
    require(constant == 1 and len(parts) == 1 and parts[0][1] == 1, "the term is not one factor")
    factor, covered = parts[0][0], 0
    for group in groups:
        covered |= group
    require(signs.within(goal.context.factor_signs(factor), covered), "a case is missing")
    return [Goal(goal.context.given(factor, group), goal.claim) for group in groups]


@rule("condition")
def have(goal: Goal, fact: Term) -> list[Goal]:
    """Prove a fact, then use it."""
    return [Goal(goal.context, fact), suppose(goal.context, fact, goal.claim)]


@rule("index")
def absurd(goal: Goal, index: int) -> list[Goal]:
    """The context is empty, because the other facts contradict this one."""
    facts = goal.context.facts
    require(index < len(facts), "there is no such fact")
    factor, allowed = facts[index]
    return [Goal(context(facts[:index] + facts[index + 1 :]), compare(factor, ANY & ~allowed))]


@rule("condition*")
def weaken(goal: Goal, kept: tuple[Term, ...]) -> list[Goal]:
    """Prove the claim from just these facts, which are evident here."""
    for fact in kept:
        require(fact.op == "compare" and fact.args[1] is NIL, "a fact is the sign of a polynomial")
        require(goal.context.normal(fact.args[0]) is fact.args[0], "a fact is about a form")
        require(goal.context.truth(fact), "a fact is false here")
    return [Goal(context(tuple((fact.args[0], fact.data) for fact in kept)), goal.claim)]


@rule("name", "formula")
def substitute(goal: Goal, name: str, value: Term) -> list[Goal]:
    """Replace a variable, everywhere, by something that equals it."""
    facts = (compare(f, allowed) for f, allowed in goal.context.facts if name in f.names)
    premise, claim = (terms.substitute(t, {name: value}) for t in (all_of(*facts), goal.claim))
    equal = Goal(goal.context, compare(var(name), ZERO, value))
    return [equal, suppose(goal.context.without(name), premise, claim)]


@rule("condition", "name*", "formula*")
def instance(
    goal: Goal, general: Term, names: tuple[str, ...], values: tuple[Term, ...]
) -> list[Goal]:
    """The claim is the conclusion of a general "A implies B" at values where A holds."""
    require(
        general.op == "or" and len(general.args) == 2 and general.args[0].op == "not",
        "not an implication",
    )
    require(len(names) == len(values), "each name needs one value")
    for value in values:
        goal.context.normal(value)
    special = dict(zip(names, values, strict=True))
    premise, conclusion = (
        terms.substitute(t, special) for t in (general.args[0].args[0], general.args[1])
    )
    require(conclusion is goal.claim, "the conclusion is not the claim")
    return [Goal(context(), general), Goal(goal.context, premise)]


@rule("condition*")
def add(goal: Goal, parts: tuple[Term, ...]) -> list[Goal]:
    """The form is a sum of parts of known signs."""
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
    """The form is a product of powers of parts of known signs."""
    form, allowed = _signed(goal)
    require(len(parts) == len(exponents) and all(exponents), "each part needs an exponent")
    premises = [Goal(goal.context, part) for part in parts]
    above: list[Term] = []
    below, result = [form], POS
    for (factor, factor_signs), exponent in zip(map(_signed, premises), exponents, strict=True):
        require(exponent > 0 or not factor_signs & ZERO, "a divisor may be zero")
        (above if exponent > 0 else below).append(algebra.power(factor, abs(exponent)))
        result = signs.product(result, signs.power(factor_signs, exponent))
    same = algebra.minus(algebra.times(*above), algebra.times(*below)) is NIL
    require(same, "the parts have another product")
    require(signs.within(result, allowed), "the signs do not multiply to those claimed")
    return premises


@rule("formula", "formula")
def logarithms(goal: Goal, left: Term, right: Term) -> list[Goal]:
    """left - right has the sign of log(left) - log(right), where those are defined."""
    form, allowed = _signed(goal)
    require(
        algebra.minus(form, goal.context.normal(left - right)) is NIL,
        "the form is not left - right",
    )
    return [Goal(goal.context, compare(call("log", left), allowed, call("log", right)))]


@rule()
def exponentials(goal: Goal) -> list[Goal]:
    """The form has the sign of exp(form) - 1."""
    form, allowed = _signed(goal)
    return [Goal(goal.context, compare(call("exp", form), allowed, 1))]


@rule(lemmas=("angle addition formulas",))
def angles(goal: Goal) -> list[Goal]:
    """Write each sine and cosine of a sum, or of a small multiple, in those of its parts."""
    form, allowed = _signed(goal)
    return [Goal(goal.context, compare(_opened(form), allowed))]


@lru_cache(maxsize=1024)
def _opened(form: Term) -> Term:
    if form.op in ("poly", "div"):
        return Term(form.op, tuple(map(_opened, form.args)), form.data)
    if form.op not in ("sin", "cos") or form.args[0].op != "poly":
        return form
    scale, unit = next(algebra.monomials(form.args[0]))
    first = unit if scale in range(2, 13) else algebra.times(terms.num(scale), unit)
    if (rest := algebra.minus(form.args[0], first)) is NIL:
        return form
    sin, cos = ([_opened(call(name, x)) for x in (first, rest)] for name in ("sin", "cos"))
    if form.op == "sin":
        return sin[0] * cos[1] + cos[0] * sin[1]
    return cos[0] * cos[1] - sin[0] * sin[1]


@rule("name", "end", "end", "side", "signs", "signs", lemmas=("mean value theorem",))
def monotone(
    goal: Goal, name: str, low: Term, high: Term, side: int, start: int, slope: int
) -> list[Goal]:
    """Follow the form along low < x < high from its limit at the low (1) or high (-1) end."""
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
    """Enclose the claim on boxes. Depth first, each cut halves one variable, or is -1 at a leaf."""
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
    low, high = box[index]
    middle = str((fmpq(low) + fmpq(high)) / 2)
    require(len(middle) <= 2500, "a box is finer than any precision")
    return [(*box[:index], part, *box[index + 1 :]) for part in ((low, middle), (middle, high))]


@lru_cache(maxsize=2 * MAX_BOXES)
def enclosed_signs(term: Term, box: TextBox, order: int, bits: int) -> int:
    sides = {name: (fmpq(a), fmpq(b)) for name, (a, b) in zip(sorted(term.names), box, strict=True)}
    found = balls.box_signs(term, sides, 0, bits)
    return (
        found
        if found in (NEG, POS) or not order
        else found & balls.box_signs(term, sides, order, bits)
    )


def exists(name: str, condition: Term) -> Term:
    """For some value of the variable the condition is defined and true."""
    return Term("exists", (terms.bind(name, condition),))


def _witnessed(goal: Goal) -> tuple[str, Term]:
    require(goal.claim.op == "exists", "the claim is not existential")
    return goal.claim.args[0].data, goal.claim.args[0].args[0]


@rule("formula")
def pick(goal: Goal, value: Term) -> list[Goal]:
    """Name a value for which the condition holds."""
    name, condition = _witnessed(goal)
    return [Goal(goal.context, all_of(defined(value), terms.substitute(condition, {name: value})))]


@rule("end", "side", lemmas=("l'Hopital's rule",))
def near(goal: Goal, point: Term, side: int) -> list[Goal]:
    """The condition holds at every value close enough to a point, on one side."""
    name, condition = _witnessed(goal)
    require(eventually(goal.context, condition, name, point, side), "the condition fails there")
    return []
