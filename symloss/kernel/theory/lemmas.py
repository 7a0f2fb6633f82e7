"""Textbook lemmas about derivatives, sums, integrals and limits.

Each rule asks for its lemma's hypotheses, and then for the goal with the conclusion as a new fact.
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
    """The change of a function between two points has the sign of its slope between them."""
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
    """A derivative has the weak sign of the difference quotients above (1) or below (-1)."""
    sequent = Sequent.of(goal)
    require(signs in _WEAK, "a limit keeps only a weak sign")
    point = sequent.fresh(name, curve, here, there)
    value, (low, high) = at(curve, point), (here, there) if side == 1 else (there, here)
    rate = substitute(slope(value, name), {name: here})
    ends = (value, at(curve, here)) if side == 1 else (at(curve, here), value)
    return [
        sequent.need(compare(low, "<", high)),
        sequent.need(compare(ends[0], signs, ends[1]), between(low, point, high)),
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

    An equation may show that the first total exists, if its factor is a number other than zero.
    """
    sequent, whole = Sequent.of(goal), _Combination(factors, totals, signs)
    point = sequent.fresh(name, whole.value)
    solved = signs == ZERO and factors[0].op == "num" and factors[0] is not NIL
    existing = map(defined, (*factors, *totals[solved:]))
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
    """A finite sum without some of its terms has the weak sign of the others."""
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
    """The differences of a sequence add up to its last value less its first."""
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
    """A finite sum of sums, integrals or limits may be taken inside them."""
    sequent = Sequent.of(goal)
    require(outer.op == "sum" and outer.args[1].args[0].op in TOTALS, "not a sum of totals")
    (size, first), inner = outer.args, outer.args[1].args[0]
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
    """The average of independent draws tends to their mean, almost surely."""
    sequent = Sequent.of(goal)
    draws, count = sequent.hypothesis(number), sequent.fresh(name)
    require(draws.op == "iid", "the hypothesis is not about draws")
    average = bind(name, Term("sum", (count, draws.args[1])) / count)
    return [sequent.using(compare(Term("limit", (INFINITY, average)), "==", draws.args[0]))]


@rule("formula", "formula", "formula", "name", "condition")
def approach(
    goal: Goal, atom: Term, form: Term, value: Term, name: str, region: Term
) -> list[Goal]:
    """Find a limit through an elementary formula that equals its body, in a region that holds."""
    sequent = Sequent.of(goal)
    require(atom.op == "limit" and is_plain(atom), "this is not a limit")
    point, end = sequent.fresh(name, atom, value, region), atom.args[0]
    require(not any(any(atoms_in(t)) for t in (form, value, region, end)), "not elementary")
    tends = Term("tends", (bind(name, form), end, value))
    return [
        sequent.need(all_of(region, size_defined(atom))),
        sequent.need(compare(at(atom.args[1], point), "==", form), reach(atom, point)),
        Goal(context(), throughout(region, tends)),
        sequent.using(compare(atom, "==", value)),
    ]


@rule("name", lemmas=("l'Hopital's rule",))
def converge(goal: Goal, name: str) -> list[Goal]:
    """An elementary formula has this limit, from above or at infinity."""
    require(goal.claim.op == "tends", "the claim is not about a limit")
    require(name not in goal.claim.names | goal.context.names, f"{name} is not fresh")
    curve, end, value = goal.claim.args
    found = limit(goal.context, at(curve, var(name)), name, end, -1 if end is INFINITY else 1)
    require(found.op != "oo", "the limit is infinite")
    return [Goal(goal.context, compare(found, "==", value))]
