"""The prover of claims: the search for signs, with the methods for polynomials put first.

Those methods cost too much to try on every step of a deep search. So they serve the claim's own
factors and cases, which are the goals that are met while ``depth`` is None.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import islice

from symloss.kernel import algebra
from symloss.kernel.context import Context, context
from symloss.kernel.errors import Rejected
from symloss.kernel.normal import SignNeeded
from symloss.kernel.proofs import Goal, Proof, conjuncts
from symloss.kernel.rules import defined
from symloss.kernel.terms import (
    ANY,
    NEG,
    NONNEG,
    NONPOS,
    POS,
    ZERO,
    Term,
    all_of,
    compare,
    subterms,
    var,
)
from symloss.search.budget import Budget
from symloss.search.points.grid import confirmed, simple_points
from symloss.search.points.numbers import Point
from symloss.search.points.sampling import linear_in_variable, plausible, samples
from symloss.search.polynomials.bernstein import on_box
from symloss.search.polynomials.cuts import contradicted, is_polynomial
from symloss.search.polynomials.line import along_line
from symloss.search.polynomials.orders import by_monotonicity, with_implied_bounds
from symloss.search.polynomials.powers import large_bases, with_bases_named
from symloss.search.prover import Tactic, is_implication, is_ordinary, undecided
from symloss.search.signs.expansions import by_conjugates
from symloss.search.signs.prover import SignProver
from symloss.search.signs.radicals import without_roots

# The steps that each method may take, before the next has its turn.
_BRIEFLY, _FEW_BOXES, _MONOTONE, _ON_LINE = 120, 250, 600, 1000
_SHORTLY, _SQUARES, _BASES, _ROOTS, _MANY_BOXES = 1200, 4000, 4000, 6000, 12_000
_SIMPLE_POINTS = 30
_CONNECTIVES = ("compare", "and", "or", "not", "holds")
_ARITHMETIC = ("num", "var", "add", "mul", "div", "ipow", "poly")
_KINKS = ("abs", "max", "min")


class ClaimProver(SignProver):
    """A prover for one claim.

    >>> from symloss.kernel.context import context
    >>> from symloss.kernel.text.parser import parse_condition
    >>> claim = parse_condition("a**4 + b**4 + c**4 >= a*b*c*(a + b + c)")
    >>> ClaimProver(Budget()).prove(Goal(context(), claim)).rule
    'multiply'
    """

    def __init__(self, budget: Budget) -> None:
        super().__init__(budget)
        self.stuck_at: Goal | None = None  # the last of the claim's own signs to be left unproved
        self.progress = 0  # how many of the claim's own signs have been proved
        self._in_vain: set[tuple[str, Goal | Context]] = set()

    def _once(
        self, method: str, subject: Goal | Context, steps: int, work: Callable[[], Proof | None]
    ) -> Proof | None:
        """Give a method its steps, unless it has had them for this goal or this context."""
        if (method, subject) in self._in_vain:
            return None
        proof = None
        with self.budget.allowance(steps):
            try:
                proof = work()
            except Rejected:  # such as a polynomial that grew too large
                proof = None
        if proof is None:
            self._in_vain.add((method, subject))
        return proof

    def _ordinary(self, goal: Goal) -> Proof | None:
        if self.depth is not None:
            return super()._ordinary(goal)
        if large_bases(goal.claim):  # which evaluating the claim would multiply out
            if goal.claim.op == "and" or is_implication(goal.claim):
                return self._structure(goal, None)
            if proof := self._once("bases", goal, _BASES, lambda: with_bases_named(self, goal)):
                return proof
        if goal.claim.op == "compare" or _is_plain_implication(goal.claim):
            return super()._ordinary(goal)
        return self._on_line(goal) or super()._ordinary(goal)

    def _on_line(self, goal: Goal) -> Proof | None:
        if len(goal.claim.names | goal.context.names) != 1 or not _is_rational(goal.claim):
            return None
        return self._once("line", goal, _ON_LINE, lambda: along_line(self, goal))

    def _assume(self, goal: Goal, then: Tactic) -> Proof | None:
        """A kink in a hypothesis makes two cases, which overlap, where a sign would make three."""
        if self.depth is None and (factor := _kink_in_premise(goal)) is not None:
            return self.close(self.step(goal, "cases", factor, (NONNEG, NONPOS)), then)
        return super()._assume(goal, then)

    def cases(self, goal: Goal, factor: Term, then: Tactic) -> Proof | None:
        """An equation that cannot be solved is a hard case, so leave it out where that will do."""
        if self.depth is None and is_ordinary(goal.claim) and _weak_signs_will_do(goal, factor):
            with self.budget.allowance(_SHORTLY):
                if proof := self.close(self.step(goal, "cases", factor, (NONNEG, NONPOS)), then):
                    return proof
        return super().cases(goal, factor, then)

    def _vanishing(self, goal: Goal, factor: Term, then: Tactic) -> Proof | None:
        """Where a sum of squares is zero, so is each variable that is squared in it."""
        if is_ordinary(goal.claim) and (proof := self.close(self.step(goal, "evident"))):
            return proof
        for name in sorted(factor.names) if len(factor.names) > 1 else ():
            step = self.step(goal, "cases", var(name), (NEG, POS, ZERO))
            if step and all(contradicted(self, premise) for premise in step.premises[:2]):
                return self.close(step, lambda g: self.eliminate(g, then))
        return super()._vanishing(goal, factor, then)

    def sign(self, goal: Goal) -> Proof | None:
        if self.depth is not None:
            return super().sign(goal)
        proof = self._on_line(goal)
        if proof is None and self._equations(goal.context):  # which no sample meets
            proof = self._once("equations", goal, _SQUARES, lambda: self._with_equations(goal))
        elif proof is None and len(goal.claim.names) > 1:
            proof = self._once("monotone", goal, _MONOTONE, lambda: by_monotonicity(self, goal))
        proof = proof or super().sign(goal)
        if proof is not None:
            self.progress += 1
        return proof

    def _factor(self, goal: Goal) -> Proof | None:
        if self.depth is not None or not goal.claim.names:
            return super()._factor(goal)
        proof = None
        try:
            proof = self._by_each_method(goal)
        finally:
            if proof is None:  # also when the steps run out
                self.stuck_at = goal
        return proof

    def _by_each_method(self, goal: Goal) -> Proof | None:
        def briefly() -> Proof | None:
            with self.at_depth(1):
                return SignProver._factor(self, goal)

        def in_boxes() -> Proof | None:
            return with_implied_bounds(self, goal, lambda bounded: on_box(self, bounded))

        factor = goal.claim.args[0]
        if not _is_algebraic(factor):
            return super()._factor(goal) or self._once_by_squares(goal)
        if not is_polynomial(factor):
            return (
                self._once("briefly", goal, _BRIEFLY, briefly)
                or self._once("roots", goal, _ROOTS, lambda: without_roots(self, goal))
                or self._once("conjugates", goal, _ROOTS, lambda: by_conjugates(self, goal))
                or self._once("shortly", goal, _SHORTLY, lambda: SignProver._factor(self, goal))
                or self._once_by_squares(goal)
                or super()._factor(goal)
            )
        if not goal.claim.data & ZERO and _has_simple_zero(goal.context, factor):
            return None
        everywhere = Goal(context(), goal.claim)
        if everywhere in self.proved:
            return self._reuse(goal, self.proved[everywhere])
        is_bounded = all(None not in goal.context.span(x)[:2] for x in _generators(goal))
        return (
            (self._once("few boxes", goal, _FEW_BOXES, in_boxes) if is_bounded else None)
            or self._without_facts(goal)
            or self._once("briefly", goal, _BRIEFLY, briefly)
            or self._once("few boxes", goal, _FEW_BOXES, in_boxes)
            or self._once_by_squares(goal)
            or self._once("many boxes", goal, _MANY_BOXES, in_boxes)
            or super()._factor(goal)
        )

    def _without_facts(self, goal: Goal) -> Proof | None:
        """Facts that a polynomial does not need would only mislead the search."""
        everywhere = Goal(context(), goal.claim)
        if everywhere == goal or not plausible(everywhere):
            return None
        proof = self._once("everywhere", everywhere, _SHORTLY, lambda: self.prove(everywhere))
        return proof and self._reuse(goal, proof)

    def _once_by_squares(self, goal: Goal) -> Proof | None:
        return self._once("squares", goal, _SQUARES, lambda: self._by_squares(goal))

    def _by_squares(self, goal: Goal) -> Proof | None:
        """Prove a factor's sign directly, or else show that the other signs are impossible."""
        from symloss.search.polynomials import squares  # which loads NumPy

        if proof := squares.by_squares(self, goal):
            return proof
        factor, wanted = goal.claim.args[0], goal.claim.data

        def conflict(premise: Goal) -> Proof | None:
            return squares.by_contradiction(self, premise)

        step = self.step(goal, "cases", factor, (wanted, ANY & ~wanted))
        return self.close(step, lambda g: self.close(self.step(g, "evident")), conflict)

    def _with_equations(self, goal: Goal) -> Proof | None:
        """Take the cases of all but one factor. The last has the sign that the claim then needs."""
        region = goal.context
        try:
            if region.truth(goal.claim):
                return self.close(self.step(goal, "evident"))
            return self._conflict(goal)
        except SignNeeded as error:
            factor = self._easiest(region, goal.claim) or error.factor
        allowed = _signs_that_suffice(goal, factor)
        if not allowed:
            return self.cases(goal, factor, self.prove)
        fact = compare(factor, allowed)
        if self._by_squares(Goal(region, fact)):
            return self.close(self.step(goal, "have", fact))
        return None

    def absurd(self, goal: Goal) -> Proof | None:
        if self.depth is not None or not goal.context.facts:
            return super().absurd(goal)
        if samples(goal.context) and not _is_false(goal):
            return None if self._equations(goal.context) else super().absurd(goal)

        def briefly() -> Proof | None:
            with self.at_depth(1):
                return SignProver.absurd(self, goal)

        return (
            self._once("absurd", goal.context, _BRIEFLY, briefly)
            or self._conflict(goal)
            or super().absurd(goal)
        )

    def _conflict(self, goal: Goal) -> Proof | None:
        """Show by the methods for polynomials that the context is empty."""
        region = goal.context
        if samples(region) and not self._equations(region):
            return None
        from symloss.search.polynomials.squares import by_contradiction  # which loads NumPy

        if proof := self._on_line(goal):
            return proof
        return self._once("conflict", region, _SQUARES, lambda: by_contradiction(self, goal))


def _generators(goal: Goal) -> tuple[Term, ...]:
    return algebra.generators(goal.claim.args[0])


def _has_simple_zero(region: Context, polynomial: Term) -> bool:
    """Whether it is 0 at a simple point of the region. No sample would hit that of x**2 + y**2."""
    if len(polynomial.names) < 2:
        return False
    facts = all_of(*(compare(*fact) for fact in region.facts), defined(polynomial))
    for point in islice(simple_points(facts), _SIMPLE_POINTS):
        values = {name: value.data for name, value in point.items()}
        if Point(values).sign(polynomial) == ZERO and confirmed(
            all_of(facts, compare(polynomial, ZERO)), point
        ):
            return True
    return False


def _is_rational(claim: Term) -> bool:
    """Whether the claim is about quotients of polynomials, perhaps in pieces."""
    allowed = (*_CONNECTIVES, *_ARITHMETIC, *_KINKS, "where")
    return all(part.op in allowed for part in subterms(claim))


def _is_algebraic(form: Term) -> bool:
    """Whether a form is built from variables and constants by arithmetic and roots."""
    for member in algebra.generators(form):
        if member.op != "var" and member.names:
            base = algebra.radicand(member)
            if base is None or not _is_algebraic(base):
                return False
    return True


def _is_plain_implication(claim: Term) -> bool:
    """Whether its hypotheses are comparisons, which can simply be assumed."""
    if not is_implication(claim):
        return False
    premise = claim.args[0].args[0]
    parts = conjuncts(premise.args[0] if premise.op == "holds" else premise)
    return all(part.op == "compare" for part in parts)


def _is_false(goal: Goal) -> bool:
    """Whether the claim is evidently false or undefined, so that the context has to be empty."""
    try:
        return not goal.context.truth(goal.claim)
    except SignNeeded:
        return False
    except Rejected:
        return True


def _signs_that_suffice(goal: Goal, factor: Term) -> int:
    """The signs of the factor that make the claim true, or 0 if that depends on another factor."""
    allowed = 0
    for sign in (NEG, ZERO, POS):
        if sign & goal.context.factor_signs(factor):
            try:
                allowed |= sign if goal.context.given(factor, sign).truth(goal.claim) else 0
            except SignNeeded:
                return 0
    return allowed


def _weak_signs_will_do(goal: Goal, factor: Term) -> bool:
    """Whether the factor cannot be solved for a variable, and just chooses a branch."""
    region = goal.context
    if is_polynomial(factor) or region.factor_signs(factor) != ANY:
        return False
    if any(linear_in_variable(factor, name) for name in factor.names):
        return False
    after = (undecided(region.given(factor, weak), goal.claim) for weak in (NONNEG, NONPOS))
    return undecided(region, goal.claim) is factor and factor not in after


def _kink_in_premise(goal: Goal) -> Term | None:
    """The factor that the first hypothesis waits for, if that is only to choose a branch."""
    if not is_implication(goal.claim) or goal.claim.args[0].args[0].op == "holds":
        return None
    first = conjuncts(goal.claim.args[0].args[0])[0]
    for part in subterms(first):
        if part.op in _KINKS:
            try:
                goal.context.normal(part)
            except SignNeeded as error:
                is_branch = all(x.op in (*_ARITHMETIC, *_KINKS) for x in subterms(part))
                is_free = goal.context.factor_signs(error.factor) == ANY
                has_no_pole = all(x.op != "div" for x in subterms(part))
                return error.factor if is_branch and is_free and has_no_pole else None
            except Rejected:
                return None
    return None
