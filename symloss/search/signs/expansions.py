"""Algebraic moves on a factor: write it as a sum of signed parts, or trade it for an easier one."""

from __future__ import annotations

from collections.abc import Iterator
from math import comb
from typing import TYPE_CHECKING

from symloss.kernel import algebra, signs
from symloss.kernel.algebra import minus, negative, plus, power, times
from symloss.kernel.context import Context
from symloss.kernel.proofs import Goal, Proof
from symloss.kernel.terms import (
    NEG,
    NIL,
    NONNEG,
    NONZERO,
    PI,
    POS,
    ZERO,
    Term,
    all_of,
    call,
    compare,
    implies,
    mul,
    num,
    substitute,
    subterms,
    var,
)
from symloss.search.points.roots import hopeful, shifted, two_sides
from symloss.search.points.sampling import first_sign, linear_in, plausible, seen_signs
from symloss.search.prover import size
from symloss.search.signs.bounds import Bound, T, known_bounds, ladder_bounds, tightest

if TYPE_CHECKING:
    from symloss.search.signs.prover import SignProver

MAX_DEGREE = 12  # in a generator that is expanded about its bounds
WRITTEN_STEPS = 60

Part = tuple[Term, list[tuple[Term, int]]]  # a coefficient, times powers of quantities with facts


def as_written(prover: SignProver, goal: Goal, form: Term) -> Proof | None:
    """Add up the terms of a sum as they stand, if each has the sign that is wanted."""
    (left, right), wanted = goal.claim.args, goal.claim.data
    summands = [*_summands(left), *(-term for term in _summands(right))]
    if len(summands) < 2 or size(form) < 4 or wanted & NONZERO not in (POS, NEG):
        return None
    if any(seen_signs(goal.context, term) != wanted & NONZERO for term in summands):
        return None
    with prover.budget.allowance(WRITTEN_STEPS):
        return _sum(prover, goal, [(term, []) for term in summands])
    return None


def _summands(term: Term) -> tuple[Term, ...]:
    return term.args if term.op == "add" else () if term is NIL else (term,)


def expand(prover: SignProver, goal: Goal, *, ladder: bool) -> Proof | None:
    """Expand in powers of a generator's distance from its bounds, with coefficients of one sign."""
    region, factor, wanted = goal.context, goal.claim.args[0], goal.claim.data
    if wanted == ZERO:
        return None
    for generator in sorted(algebra.generators(factor), key=lambda g: g is not var("p")):
        row = algebra.coefficients(factor, generator)
        if len(row) > MAX_DEGREE + 1 or not generator.names:
            continue
        for bounds in _bound_choices(region, generator, row, ladder=ladder):
            prover.budget.spend()
            parts = _about(row, bounds)
            if (
                all(signs.within(first_sign(region, c), wanted) for c, _ in parts)
                and all(seen_signs(region, c) == wanted & NONZERO for c, _ in parts)
                and all(_establish(prover, region, bound) for bound in bounds)
                and (proof := _sum(prover, goal, parts))
            ):
                return proof
        if (
            len(row) == 3
            and not ladder
            and (proof := _complete_square(prover, goal, generator, row))
        ):
            return proof
    return None


def _bound_choices(
    region: Context, generator: Term, row: tuple[Term, ...], *, ladder: bool
) -> Iterator[tuple[Bound, ...]]:
    known = known_bounds(region, generator)
    if ladder:
        rungs = list(ladder_bounds(region, generator))
        yield from ((bound,) for bound in rungs)
        if len(row) > 2 or seen_signs(region, row[1]) == NONZERO:
            lows, highs = ([b for b in known + rungs if b.side == side][:4] for side in (1, -1))
            yield from (
                (low, high) for low in lows for high in highs if low.general or high.general
            )
        return
    lows, highs = tightest(region, known, 1), tightest(region, known, -1)
    yield from ((bound,) for bound in dict.fromkeys(lows + highs + known))
    yield from ((low, high) for low in lows for high in highs if low.value is not high.value)


def _about(row: tuple[Term, ...], bounds: tuple[Bound, ...]) -> list[Part]:
    """Taylor's form about one bound, or Bernstein's between two."""
    first, degree = bounds[0], len(row) - 1
    moved = shifted(row, first.value)
    if len(bounds) == 1:
        parts = [
            (negative(c) if first.side**n < 0 else c, [(first.fact, n)])
            for n, c in enumerate(moved)
        ]
    else:
        width = minus(bounds[1].value, first.value)
        if width is NIL:
            return [(NIL, [])]
        scaled = [times(c, power(width, n)) for n, c in enumerate(moved)]
        parts = [
            (
                plus(*(times(num(comb(degree - n, k - n)), scaled[n]) for n in range(k + 1))),
                [(first.fact, k), (bounds[1].fact, degree - k), (compare(width, POS), -degree)],
            )
            for k in range(degree + 1)
        ]
    return [(c, [(fact, n) for fact, n in powers if n]) for c, powers in parts if c is not NIL]


def _establish(prover: SignProver, region: Context, bound: Bound) -> Proof | None:
    goal = Goal(region, bound.fact)
    if bound.general is None or goal in prover.proved:
        return prover.prove(goal)

    def in_general(premise: Goal) -> Proof | None:
        with prover.at_depth(None):
            return prover.prove(premise)

    step = prover.step(goal, "instance", bound.general, (T.data,), (bound.argument,))
    return prover.close(step, in_general, prover.prove)


def _sum(prover: SignProver, goal: Goal, parts: list[Part]) -> Proof | None:
    """Prove each part's sign, and one of them strictly if the goal is strict."""
    region, wanted = goal.context, goal.claim.data
    weak, lacking, claims = wanted | ZERO, not wanted & ZERO, []
    for coefficient, powers in sorted(parts, key=lambda part: size(part[0])):
        product = mul(coefficient, *((fact.args[0] - fact.args[1]) ** n for fact, n in powers))
        can_be_strict = lacking and all(fact.data == POS for fact, _ in powers)
        for allowed in (wanted, weak) if can_be_strict else (weak,):
            facts = (compare(coefficient, allowed), *(fact for fact, _ in powers))
            claim = compare(product, allowed)
            if all(prover.prove(Goal(region, fact)) for fact in facts) and _multiply(
                prover, Goal(region, claim), facts, (1, *(n for _, n in powers))
            ):
                lacking = lacking and allowed != wanted
                claims.append(claim)
                break
        else:
            return None
    return None if lacking else prover.apply(goal, "add", tuple(claims))


def _multiply(
    prover: SignProver, goal: Goal, facts: tuple[Term, ...], exponents: tuple[int, ...]
) -> Proof | None:
    return prover.proved.get(goal) or prover.apply(goal, "multiply", facts, exponents)


def _complete_square(
    prover: SignProver, goal: Goal, generator: Term, row: tuple[Term, ...]
) -> Proof | None:
    c, b, a = row
    direction = goal.claim.data & NONZERO
    if b is NIL or seen_signs(goal.context, a) != direction:
        return None
    vertex = algebra.quotient(b, times(num(2), a))
    rest = minus(c, times(a, power(vertex, 2)))
    if seen_signs(goal.context, rest) != direction:
        return None
    square = compare(power(plus(generator, vertex), 2), NONNEG)
    return _sum(prover, goal, [(rest, []), (a, [(square, 1)])])


def transform(prover: SignProver, goal: Goal) -> Proof | None:
    """Clear a root by its conjugate, take logarithms of two sides, or exponentiate logarithms."""
    region, factor = goal.context, goal.claim.args[0]
    members = [g for g in algebra.generators(factor) if g.names or algebra.radicand(g)]
    if proof := by_conjugates(prover, goal) or _waves(prover, goal, members):
        return proof
    if sides := two_sides(factor):
        left, right = sides if seen_signs(region, sides[0]) == POS else sides[::-1]
        if (seen_signs(region, left), seen_signs(region, right)) == (POS, NEG):
            return prover.apply(goal, "logarithms", left, negative(right))
    if any(g.op == "log" for g in members) and all(
        g.op == "log" or _only_exponent(g, members) for g in members
    ):
        rows = [algebra.coefficients(factor, g) for g in members]
        if all(len(row) == 2 and row[1].op == "num" and abs(row[1].data) <= 20 for row in rows):
            return prover.apply(goal, "exponentials")
    return None


def by_conjugates(prover: SignProver, goal: Goal) -> Proof | None:
    """Clear the first root that occurs in the factor to just one power."""
    factor = goal.claim.args[0]
    for generator in filter(algebra.radicand, algebra.generators(factor)):
        row, order = algebra.coefficients(factor, generator), int(generator.data.q)
        if order <= 8 and sum(c is not NIL for c in row) == 2:
            return _conjugate(prover, goal, row[0], minus(row[0], factor), order)
    return None


def _waves(prover: SignProver, goal: Goal, members: list[Term]) -> Proof | None:
    """Bring sines and cosines to common angles; then a cosine is a square root like any other."""
    factor = goal.claim.args[0]
    waves = [g for g in members if g.op in ("sin", "cos")]
    if len({g.args for g in waves}) > 1:
        step = prover.step(goal, "angles")
        opened = step and hopeful(goal.context, step.premises[0].claim.args[0])
        return prover.close(step) if opened not in (None, factor) else None
    if (
        waves
        and len(waves) == len(members)
        and (cos := next((g for g in waves if g.op == "cos"), None))
    ):
        rest = algebra.coefficients(factor, cos)[0]
        return _conjugate(prover, goal, rest, minus(rest, factor), 2) if rest is not NIL else None
    return None


def _conjugate(prover: SignProver, goal: Goal, left: Term, right: Term, order: int) -> Proof | None:
    """left - right is (left**n - right**n) over a sum whose terms share a sign."""
    region = goal.context
    found = seen_signs(region, left), seen_signs(region, right)
    for side, seen in zip((left, right), found, strict=True):
        if seen == NONZERO:
            return prover.split_at(goal, side, prover.prove)
    if found[0] != found[1] or found[0] not in (POS, NEG):
        return None
    direction = signs.power(found[0], order - 1)
    total = plus(*(times(power(left, k), power(right, order - 1 - k)) for k in range(order)))
    cleared = compare(
        minus(power(left, order), power(right, order)), signs.product(goal.claim.data, direction)
    )
    return prover.apply(goal, "multiply", (cleared, compare(total, direction)), (1, -1))


def change_variable(prover: SignProver, goal: Goal) -> Proof | None:
    """With log(a + b*exp(k*z)) about, work in t = b*exp(k*z)/(a + b*exp(k*z)), on (0, 1)."""
    region, factor = goal.context, goal.claim.args[0]
    for atom in subterms(factor):
        inner = algebra.generators(atom.args[0]) if atom.op == "log" else ()
        if len(inner) != 1 or inner[0].op != "expk" or (z := inner[0].args[0]).op != "var":
            continue
        line = linear_in(atom.args[0], inner[0])
        if line is None or not (line[0].data > 0 and line[1].data > 0):
            continue
        share = line[1] * inner[0] / atom.args[0]
        back = {z.data: call("log", line[0] * z / (line[1] * (1 - z))) / inner[0].data}
        kept = [compare(z, POS), compare(z, NEG, 1)]
        for fact, allowed in region.facts:
            if (
                fact.names == z.names
                and (own := linear_in(fact, z))
                and own[0].op == own[1].op == "num"
            ):
                edge = substitute(share, {z.data: -own[0] / own[1]})
                kept.append(compare(own[1] * (z - edge), allowed))
            elif z.data not in fact.names:
                kept.append(compare(fact, allowed))
        general = implies(all_of(*kept), substitute(goal.claim, back))
        special = substitute(general.args[1], {z.data: share})
        step = prover.step(Goal(region, special), "instance", general, (z.data,), (share,))
        if step is not None and plausible(step.premises[0]):
            with prover.at_depth((prover.depth or 0) + 1):
                return prover.close(step) and prover.apply(goal, "add", (special,))
    return None


def in_turns(prover: SignProver, goal: Goal) -> Proof | None:
    """Where an angle is bounded by a multiple of pi, measure it in units of pi."""
    region, factor = goal.context, goal.claim.args[0]
    angles = [t.args[0] for t in subterms(factor) if t.op in ("sin", "cos")]
    for name in sorted(factor.names):
        x = var(name)
        bounded = any(f.names == {name} and PI in algebra.generators(f) for f, _ in region.facts)
        if bounded and any(name in a.names and PI not in algebra.generators(a) for a in angles):
            facts = all_of(*(compare(*fact) for fact in region.facts))
            general = substitute(implies(facts, goal.claim), {name: PI * x})
            special = substitute(general.args[1], {name: x / PI})
            step = prover.step(Goal(region, special), "instance", general, (name,), (x / PI,))
            with prover.at_depth((prover.depth or 0) + 1):
                return prover.close(step) and prover.apply(goal, "add", (special,))
    return None


def _only_exponent(variable: Term, members: list[Term]) -> bool:
    """Whether the logarithms hold the variable in exponentials alone."""
    inner = [g for log in members if log.op == "log" for g in algebra.generators(log.args[0])]
    return variable.op == "var" and all(g.op == "expk" for g in inner if variable.data in g.names)
