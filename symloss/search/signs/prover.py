"""The search for the sign of a form: factor it, then try the moves on each factor."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import product

from symloss.kernel import algebra, signs
from symloss.kernel.context import Context, context
from symloss.kernel.errors import Rejected
from symloss.kernel.proofs import Goal, Proof
from symloss.kernel.terms import NEG, NONZERO, POS, ZERO, Term, compare
from symloss.search.budget import Budget
from symloss.search.points.sampling import plausible, samples, seen_signs
from symloss.search.prover import Prover, closed_end, size
from symloss.search.signs import curves, expansions, monotonicity
from symloss.search.signs.boxes import bisect, rational_bound
from symloss.search.signs.linear import combination, conjugates

MAX_SIZE = 1500  # of a factor that is worth any move but intervals
MAX_TRACED, TRACE_STEPS = 16, 3000  # nested moves and steps, of the plan for one variable
MANY_BOXES = 6000
DEPTHS = (1, 2, 3, 5, 8, 12)  # how many moves may be nested, in successive rounds


class SignProver(Prover):
    """``divisors`` are worth dividing by before differentiating; a caller may add to them."""

    def __init__(self, budget: Budget) -> None:
        super().__init__(budget)
        self.depth: int | None = None
        self.divisors: list[Term] = []
        self._library: dict[Term, list[Proof]] = defaultdict(list)
        self._failed: dict[Goal, int] = {}
        self._traced: set[Goal] = set()
        self._tracing = 0

    @contextmanager
    def at_depth(self, depth: int | None) -> Iterator[None]:
        outer, self.depth = self.depth, depth
        try:
            yield
        finally:
            self.depth = outer

    def enclose(self, goal: Goal, boxes: int) -> Proof | None:
        if (bound := rational_bound(goal)) is not None:
            with self.at_depth(1):
                return self.close(
                    self.step(goal, "have", bound), self.prove, lambda g: self.enclose(g, boxes)
                )
        args = bisect(goal, boxes, self.budget).args
        return None if args is None else self.close(self.step(goal, "intervals", *args))

    def sign(self, goal: Goal) -> Proof | None:
        try:
            form = algebra.minus(*map(goal.context.normal, goal.claim.args))
            return expansions.as_written(self, goal, form) or self._product(goal, form)
        except algebra.TooBig:
            return self.enclose(goal, 3000)

    def _product(self, goal: Goal, form: Term) -> Proof | None:
        region, wanted = goal.context, goal.claim.data
        self.budget.spend(size(form) // 12)
        constant, parts = algebra.factors(form)
        if goal.claim is compare(form, wanted) and parts == ((form, 1),):
            return self._factor(goal)
        facts = []
        for factor, exponent in parts:
            known, strict = region.factor_signs(factor), exponent < 0 or not wanted & ZERO
            if not signs.is_single(known):
                seen = seen_signs(region, factor)
                if seen == ZERO:
                    known = ZERO
                elif wanted in (ZERO, NONZERO) or exponent % 2 == 0:
                    known = known & NONZERO if strict else known
                elif seen in (POS, NEG):
                    known = seen if strict else seen | ZERO
                else:
                    return self._contrapose(goal, form)
            facts.append(compare(factor, known))
        has_curves = any(size(factor) > 2 for factor, _ in parts)  # a line's sign is easier still
        is_small = len(facts) > 1 and size(goal.claim) < 200
        if has_curves and is_small and (proof := self.enclose(goal, 8)):
            return proof
        step = self.step(
            goal,
            "multiply",
            (compare(constant, signs.of(constant)), *facts),
            (1, *(n for _, n in parts)),
        )
        return self.close(step) if step else self._contrapose(goal, form)

    def _contrapose(self, goal: Goal, form: Term) -> Proof | None:
        """Take the cases of the smallest factor. Those that would be bad have to be absurd."""
        waiting = [
            f
            for f, _ in algebra.factors(form)[1]
            if not signs.is_single(goal.context.factor_signs(f))
        ]
        return self.cases(goal, min(waiting, key=size), self.prove) if waiting else None

    def _factor(self, goal: Goal) -> Proof | None:
        """The sign of one factor, from as few facts as will do, so that the proof can be reused."""
        region, factor, wanted = goal.context, goal.claim.args[0], goal.claim.data
        for known in self._library[factor]:
            if signs.within(known.goal.claim.data, wanted) and (proof := self._reuse(goal, known)):
                return proof
        if wanted == NONZERO and (seen := seen_signs(region, factor)) in (POS, NEG):
            return self.close(self.step(goal, "add", (compare(factor, seen),)))
        if (parts := combination(region, factor, wanted)) is not None:
            return self.close(self.step(goal, "add", parts))
        if (pair := conjugates(region, factor)) is not None and (
            proof := self.close(self.step(goal, "multiply", pair, (1, 1, 1)))
        ):
            return proof
        harder = [f for f, allowed in region.facts if size(f) > size(factor) or allowed == ZERO]
        easy, leaning = [], None
        for narrow in _narrower_facts(region, factor):
            general = Goal(narrow, goal.claim)
            if not samples(narrow) or not plausible(general):
                continue
            if size(factor) <= 3 and any(f in harder and size(f) > 4 for f, _ in narrow.facts):
                leaning = general
                break
            if proof := self._deepen(goal, [general], 1):
                return proof
            easy.append(general)
        proof = self._deepen(goal, easy, DEPTHS[-1])
        if proof is None and harder:
            proof = self._contrapose(goal, factor)
        return proof or (leaning and self._deepen(goal, [leaning], 2))

    def _reuse(self, goal: Goal, known: Proof) -> Proof | None:
        step = self.step(goal, "weaken", tuple(compare(*fact) for fact in known.goal.context.facts))
        return self.close(step, lambda g: self.close(self.step(g, "add", (known.goal.claim,))))

    def _deepen(self, goal: Goal, generals: list[Goal], most: int) -> Proof | None:
        """Prove the same claim from fewer facts, nesting ever more moves."""
        depths = [d for d in DEPTHS if d <= most] if self.depth is None else [min(self.depth, most)]
        for depth, general in product(depths, generals):
            if self.depth is None and depth == DEPTHS[2] and general.claim.data != ZERO:
                self.enclose(general, MANY_BOXES)
            if found := self.proved.get(general) or self._at(general, depth):
                self._library[goal.claim.args[0]].append(found)
                return found if general == goal else self._reuse(goal, found)
        return None

    def _at(self, goal: Goal, depth: int) -> Proof | None:
        if not self.unbroken(goal):
            return None
        is_curve = len(goal.claim.names | goal.context.names) == 1
        fresh = is_curve and (self._tracing or depth > 1) and goal not in self._traced
        if fresh and (proof := self._trace(goal)):
            return proof
        if depth <= self._failed.get(goal, 0) or self._tracing:
            return None
        with self.at_depth(depth - 1):
            proof = self._moves(goal, depth)
        self._failed[goal] = depth
        return proof

    def _trace(self, goal: Goal) -> Proof | None:
        """In one variable there is a plan, which needs no backtracking and so no small depth."""
        if self._tracing >= MAX_TRACED:
            return None
        self._tracing, proof = self._tracing + 1, None
        try:
            with self.budget.allowance(TRACE_STEPS), self.at_depth(1):
                proof = self._moves(goal, 0)
            self._traced.add(goal)
            return proof
        finally:
            self._tracing -= 1

    def _moves(self, goal: Goal, depth: int) -> Proof | None:
        """Depth 0 stands for the plan for one variable."""
        region, factor, wanted = goal.context, goal.claim.args[0], goal.claim.data
        if not factor.names:
            return None
        seen = seen_signs(region, factor)
        if wanted == NONZERO or wanted not in (ZERO, seen, seen | ZERO):
            return (
                self.close(self.step(goal, "add", (compare(factor, seen),)))
                if seen in (POS, NEG)
                else None
            )
        work = size(factor)
        self.budget.spend(2 + work // 6 + work * work // 2000)
        if work > MAX_SIZE:
            return self.enclose(goal, 30 * depth * depth)
        if proof := expansions.expand(self, goal, ladder=False):
            return proof
        if not depth:
            if _has_square_roots_only(factor) and (proof := expansions.by_conjugates(self, goal)):
                return proof
            return curves.trace(self, goal)
        if wanted != ZERO and (proof := self.enclose(goal, 30 * depth * depth)):
            return proof
        if closed_end(region) is not None:
            with self.at_depth(depth):
                return self.open_up(goal, self.prove)
        return (
            monotonicity.differentiate(self, goal, hinted=True)
            or expansions.transform(self, goal)
            or expansions.change_variable(self, goal)
            or expansions.in_turns(self, goal)
            or expansions.expand(self, goal, ladder=True)
            or monotonicity.differentiate(self, goal, hinted=False)
            or (monotonicity.subdivide(self, goal) if depth > 1 else None)
        )


def _has_square_roots_only(factor: Term) -> bool:
    """Whether one or two conjugates would make a polynomial of the factor."""
    atoms = [g for g in algebra.generators(factor) if g.args and g.names]
    return 0 < len(atoms) <= 2 and all(algebra.radicand(g) and g.data.q == 2 for g in atoms)


def _narrower_facts(region: Context, factor: Term) -> Iterator[Context]:
    """Contexts with ever more facts: simple ones, those on its variables, then all linked."""
    linked = factor.names
    for _ in region.facts:
        linked = linked.union(*(f.names for f, _ in region.facts if f.names & linked))
    needed = {a for atom in _atoms(factor) for a, _ in algebra.factors(atom)[1]}
    lines = [f for f, _ in region.facts if size(f) <= 2 and len(f.names) == 1]
    widest: set[Term] = set()
    for name in factor.names:
        bounds = list(dict.fromkeys(line for line in lines if name in line.names))
        widest.update(bounds[:2] if name in "pq" else bounds[:1])  # a probability has two
    tests: tuple[Callable[[Term], bool], ...] = (
        lambda f: (
            f.names <= factor.names
            and (
                f in needed
                or (f in widest and f.names <= {"p", "q"})
                or (f in lines and not f.names & {"p", "q", "z"})
            )
        ),
        lambda f: f.names <= factor.names and (f in needed or (size(f) <= 2 and len(f.names) == 1)),
        lambda f: f.names <= factor.names,
        lambda f: f.names <= linked,
    )
    choices = (
        tuple(fact for fact in region.facts if fact[0].names and test(fact[0])) for test in tests
    )
    for facts in dict.fromkeys(choices):
        try:
            if context(facts).normal(factor) is factor:
                yield context(facts)
                continue
        except Rejected:
            pass
        if facts == tuple(
            fact for fact in region.facts if fact[0].names and fact[0].names <= linked
        ):
            yield region


def _atoms(form: Term) -> Iterator[Term]:
    """The arguments of the form's atoms, however deep."""
    for generator in algebra.generators(form):
        for argument in generator.args:
            yield argument
            yield from _atoms(argument)
