"""Textbook lemmas about derivatives, sums, integrals and limits.

Each rule asks for its lemma's hypotheses, and then for the goal with the conclusion as a new fact.
"Given", "fresh" and "total" are as in ``logic``. A *weak* sign is >= 0, <= 0 or == 0.
"""

from __future__ import annotations

from itertools import combinations

from symloss.kernel.context import context
from symloss.kernel.germs import limit
from symloss.kernel.proofs import Goal, require, rule
from symloss.kernel.rules import defined
from symloss.kernel.statements import throughout
from symloss.kernel.terms import (
    INFINITY,
    NIL,
    NONNEG,
    NONPOS,
    ZERO,
    Term,
    add,
    all_of,
    between,
    bind,
    compare,
    substitute,
    var,
)
from symloss.kernel.theory.language import (
    TOTALS,
    at,
    atoms_in,
    continuity,
    index,
    is_plain,
    reach,
    slope,
)
from symloss.kernel.theory.logic import Sequent, size_defined

_WEAK = (NONNEG, NONPOS, ZERO)  # the sets of signs that sums and limits keep


@rule("binder", "formula", "formula", "signs", "name", lemmas=("mean value theorem",))
def mean_value(goal: Goal, curve: Term, low: Term, high: Term, signs: int, name: str) -> list[Goal]:
    """The change of a function between two points has the sign of its slope between them.

    Conclusion: any claim.
    Premises: low < high. The chain-rule slope of the curve f has one of the ``signs`` at the
        variable ``name``, given that this is between them. f is continuous at both. And the claim,
        given that f(high) - f(low) has one of the signs.
    Side conditions: the variable is fresh.
    Why: Where ``slope`` is defined it is the derivative. So f is differentiable between the two
        points and continuous up to them, and by the mean value theorem f(high) - f(low) is high -
        low times its slope at some point in between.
    """
    sequent = Sequent.of(goal)
    point = sequent.fresh(name, curve, low, high)
    value = at(curve, point)
    ends = (substitute(continuity(value, name), {name: end}) for end in (low, high))
    return [
        sequent.need(compare(low, "<", high)),
        sequent.need(compare(slope(value, name), signs), between(low, point, high)),
        sequent.need(all_of(*ends)),
        sequent.using(compare(at(curve, high), signs, at(curve, low))),
    ]


@rule("binder", "formula", "formula", "side", "signs", "name", lemmas=("Fermat's theorem",))
def one_sided(
    goal: Goal, curve: Term, here: Term, there: Term, side: int, signs: int, name: str
) -> list[Goal]:
    """A derivative has the weak sign of the difference quotients on one side.

    Conclusion: any claim.
    Premises: for the side 1, here < there, and f(x) - f(here) has the sign, given that the variable
        x is between them. For the side -1, there < here, and f(here) - f(x) has it. The curve f has
        a slope at ``here``. And the claim, given that this slope has the sign.
    Side conditions: the sign is weak, and x, which is ``name``, is fresh.
    Why: As in Fermat's theorem, the derivative is the limit of the difference quotients on that
        side. They have the sign, and a limit keeps a weak one.
    """
    sequent = Sequent.of(goal)
    require(signs in _WEAK, "a limit keeps only a weak sign")
    point = sequent.fresh(name, curve, here, there)
    value = at(curve, point)
    rate = substitute(slope(value, name), {name: here})
    if side == 1:
        low, high = here, there
        change = compare(value, signs, at(curve, here))
    else:
        low, high = there, here
        change = compare(at(curve, here), signs, value)
    return [
        sequent.need(compare(low, "<", high)),
        sequent.need(change, between(low, point, high)),
        sequent.need(defined(rate)),
        sequent.using(compare(rate, signs)),
    ]


class _Combination:
    """Multiples of totals of one kind, over one range."""

    def __init__(self, factors: tuple[Term, ...], totals: tuple[Term, ...], signs: int) -> None:
        require(totals and len(factors) == len(totals), "each total needs a factor")
        self.first, self._pairs = totals[0], list(zip(factors, totals, strict=True))
        kinds = {(atom.op, *atom.args[:1]) for atom in totals}
        require(self.first.op in TOTALS and len(kinds) == 1, "the totals have different ranges")
        require(signs in _WEAK, "a total keeps only a weak sign")
        self.value = add(*(factor * atom for factor, atom in self._pairs))

    def at(self, point: Term) -> Term:
        return add(*(factor * at(atom.args[1], point) for factor, atom in self._pairs))


@rule("formula*", "formula*", "signs", "name", lemmas=("linearity and monotonicity",))
def termwise(
    goal: Goal, factors: tuple[Term, ...], totals: tuple[Term, ...], signs: int, name: str
) -> list[Goal]:
    """Sums, integrals and limits are linear, and keep weak signs.

    Conclusion: any claim.
    Premises: the sum of the factors times the totals' bodies has the sign at the variable ``name``,
        given that this is in their range. The range, the factors and the totals are defined. And
        the claim, given that the sum of the factors times the totals has the sign. In an equation
        whose first factor is a number other than 0, the first total need not be shown to be
        defined.
    Side conditions: the totals are of one kind and have one range, the sign is weak, and the
        variable is fresh.
    Why: By linearity and monotonicity, the combination of the totals is the total of the
        combination, and has its weak sign. In such an equation the first body is a linear
        combination of the others, so its total exists if theirs do.
    """
    sequent, whole = Sequent.of(goal), _Combination(factors, totals, signs)
    point = sequent.fresh(name, whole.value)
    if signs == ZERO and factors[0].op == "num" and factors[0] is not NIL:
        needed = totals[1:]  # the equation can be solved for the first
    else:
        needed = totals
    existing = map(defined, (*factors, *needed))
    return [
        sequent.need(compare(whole.at(point), signs), reach(whole.first, point)),
        sequent.need(all_of(size_defined(whole.first), *existing)),
        sequent.using(compare(whole.value, signs)),
    ]


@rule("formula*", "formula*", "signs", "name", "formula*", lemmas=("linearity and monotonicity",))
def set_apart(
    goal: Goal,
    factors: tuple[Term, ...],
    totals: tuple[Term, ...],
    signs: int,
    name: str,
    apart: tuple[Term, ...],
) -> list[Goal]:
    """A finite sum without some of its terms has the weak sign of the others.

    Conclusion: any claim.
    Premises: with F for the sum of the factors times the sums' bodies: F has the sign at the
        variable ``name``, given that this is an index, and none of ``apart``. Those are distinct
        indices, and the combination of the sums is defined. And the claim, given that the
        combination, less F at each of ``apart``, has the sign.
    Side conditions: the totals are sums of one length, the sign is weak, and the variable is fresh.
    Why: By linearity and monotonicity, that difference is the sum of F over the other indices, and
        has their weak sign.
    """
    sequent, whole = Sequent.of(goal), _Combination(factors, totals, signs)
    require(whole.first.op == "sum", "only a sum has terms")
    point = sequent.fresh(name, whole.value, *apart)
    members = (reach(whole.first, member) for member in apart)
    distinct = (compare(a, "!=", b) for a, b in combinations(apart, 2))
    others = (compare(point, "!=", member) for member in apart)
    return [
        sequent.need(compare(whole.at(point), signs), reach(whole.first, point), *others),
        sequent.need(all_of(*members, *distinct, defined(whole.value))),
        sequent.using(compare(whole.value, signs, add(*map(whole.at, apart)))),
    ]


@rule("formula*", "formula*", "signs", "name", "binder", lemmas=("induction",))
def telescope(
    goal: Goal,
    factors: tuple[Term, ...],
    totals: tuple[Term, ...],
    signs: int,
    name: str,
    run: Term,
) -> list[Goal]:
    """The differences of a sequence add up to its last value less its first.

    Conclusion: any claim.
    Premises: the sums' length N is a positive whole number. With F as in ``set_apart``, F(i) +
        run(i) - run(i - 1) has the sign, given that the variable i is an index. And the claim,
        given that the combination of the sums, plus run(N) - run(0), has the sign.
    Side conditions: the totals are sums of one length, the sign is weak, and i, which is ``name``,
        is fresh.
    Why: By induction on n <= N, the first n steps add up to the sum of F up to n, plus run(n) -
        run(0), which is so defined and has their weak sign.
    """
    sequent, whole = Sequent.of(goal), _Combination(factors, totals, signs)
    require(whole.first.op == "sum", "only a sum has terms")
    point, size = sequent.fresh(name, whole.value, run), whole.first.args[0]
    step = whole.at(point) + at(run, point) - at(run, point - 1)
    return [
        sequent.need(index(size, size)),
        sequent.need(compare(step, signs), index(point, size)),
        sequent.using(compare(whole.value + at(run, size), signs, at(run, NIL))),
    ]


@rule("formula", lemmas=("linearity and monotonicity",))
def interchange(goal: Goal, outer: Term) -> list[Goal]:
    """A finite sum of sums, integrals or limits may be taken inside them.

    Conclusion: any claim.
    Premises: ``outer``, a sum of totals, is defined, and so is the totals' range. And the claim,
        given that the total of the sums equals it.
    Side conditions: the two variables differ, and neither range depends on the other's variable.
    Why: Each of the finitely many totals exists. By linearity and monotonicity, the total of their
        bodies' sum exists too, and is the sum of them. If there are none, both sides are 0.
    """
    sequent = Sequent.of(goal)
    require(outer.op == "sum" and outer.args[1].args[0].op in TOTALS, "not a sum of totals")
    size, first = outer.args  # first and second are the two binders
    inner = first.args[0]
    extent, second = inner.args
    apart = first.data not in extent.names | {second.data} and second.data not in size.names
    require(apart, "one range depends on the other's variable")
    inside = Term("sum", (size, bind(first.data, second.args[0])))
    swapped = Term(inner.op, (extent, bind(second.data, inside)))
    return [
        sequent.need(all_of(defined(outer), size_defined(inner))),
        sequent.using(compare(swapped, "==", outer)),
    ]


@rule("index", "name", lemmas=("law of large numbers",))
def large_numbers(goal: Goal, number: int, name: str) -> list[Goal]:
    """The average of independent draws tends to their mean, almost surely.

    Conclusion: any claim.
    Premises: the claim, given that the sum of the first n draws, over n, tends to their mean as n
        grows.
    Side conditions: the numbered hypothesis says that the draws are independent, of one law, with
        that mean. n, which is ``name``, is fresh.
    Why: This is the strong law of large numbers. For a real n the sum stops at the whole part of n,
        whose ratio to n tends to 1. The reader lets such a hypothesis stand only under quantifiers
        over indices. So there are countably many of them, almost surely all their averages
        converge, and a theorem that assumes one is said to hold almost surely.
    """
    sequent = Sequent.of(goal)
    draws, count = sequent.hypothesis(number), sequent.fresh(name)
    require(draws.op == "iid", "the hypothesis is not about draws")
    average = bind(name, Term("sum", (count, draws.args[1])) / count)
    return [sequent.using(compare(Term("limit", (INFINITY, average)), "==", draws.args[0]))]


@rule("formula", "formula", "formula", "name", "condition")
def approach(
    goal: Goal, atom: Term, form: Term, value: Term, name: str, region: Term
) -> list[Goal]:
    """Find a limit through an elementary formula that equals its body.

    Conclusion: any claim.
    Premises: the condition ``region`` holds, and the limit's end is defined. The body equals
        ``form`` at the variable ``name``, given that this is near the end. Wherever the region
        holds, the form tends to ``value``; that is a goal about reals, with no hypotheses. And the
        claim, given that the limit equals the value.
    Side conditions: the variable is fresh. The form, the value, the region and the end have no
        atoms.
    Why: Two functions that agree near the end have the same limit there.
    """
    sequent = Sequent.of(goal)
    require(atom.op == "limit" and is_plain(atom), "this is not a limit")
    point, end = sequent.fresh(name, atom, value, region), atom.args[0]
    for term in (form, value, region, end):
        require(not list(atoms_in(term)), "not elementary")
    tends = Term("tends", (bind(name, form), end, value))
    return [
        sequent.need(all_of(region, size_defined(atom))),
        sequent.need(compare(at(atom.args[1], point), "==", form), reach(atom, point)),
        Goal(context(), throughout(region, tends)),
        sequent.using(compare(atom, "==", value)),
    ]


@rule("name", lemmas=("l'Hopital's rule",))
def converge(goal: Goal, name: str) -> list[Goal]:
    """Work out the limit of an elementary formula.

    Conclusion: the formula tends to a value, as its variable falls to the end, or rises to oo. This
        is a goal about reals, and no sequent.
    Premises: the limit that the kernel finds equals the value.
    Side conditions: that limit is finite, and the variable ``name`` is not in use.
    Why: ``germs.limit``, which rests on l'Hopital's rule, returns the limit at every point of the
        context.
    """
    require(goal.claim.op == "tends", "the claim is not about a limit")
    require(name not in goal.claim.names | goal.context.names, f"{name} is not fresh")
    curve, end, value = goal.claim.args
    found = limit(goal.context, at(curve, var(name)), name, end, -1 if end is INFINITY else 1)
    require(found.op != "oo", "the limit is infinite")
    return [Goal(goal.context, compare(found, "==", value))]
