"""Proves a sign, or that facts conflict, by sums of squares times products of the facts.

Each generator counts as a variable, with what is evident of its range. The identity that is found
goes to the kernel as a sum of products, each with an evident sign.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from math import prod
from typing import NamedTuple

from flint import fmpq, fmpq_mpoly

from symloss.kernel import algebra, signs
from symloss.kernel.context import Context
from symloss.kernel.proofs import Goal, Proof
from symloss.kernel.terms import (
    ANY,
    NEG,
    NIL,
    NONNEG,
    NONZERO,
    POS,
    ZERO,
    Term,
    compare,
    mul,
    num,
)
from symloss.search.polynomials.gram import Block, Decomposition, Square, decompose
from symloss.search.prover import Prover

MAX_GENERATORS, MAX_DEGREE = 10, 16
MAX_EXTRA_DEGREE = 4  # of an identity, over the facts that it uses
MAX_MULTIPLIERS = 700
MAX_ENTRIES = 3000  # of all the Gram matrices, before any is pruned
MAX_BITS = 200  # of a coefficient, so that it has a float


class Fact(NamedTuple):
    """``value`` is positive, or if not ``strict`` at least zero. It is ``scale * form**power``."""

    value: fmpq_mpoly
    strict: bool
    form: Term
    allowed: int  # the signs of the form
    scale: fmpq
    power: int = 1


class Product(NamedTuple):
    """A product of facts."""

    value: fmpq_mpoly
    facts: tuple[Fact, ...]


def by_squares(prover: Prover, goal: Goal) -> Proof | None:
    """Prove the sign of one factor, with multipliers of no higher degree than its own."""
    factor, wanted = goal.claim.args[0], goal.claim.data
    known = _Known(goal.context, factor)
    if not known.is_small:
        return None
    value = known.ring.lift(factor)
    scale = _size(value) * (-1 if wanted & NONZERO == NEG else 1)
    degree = int(value.total_degree())
    for most_facts in (0, 1, degree):
        search = _Search(known, degree, most_facts, strict=not wanted & ZERO)
        if wanted == ZERO:
            search.products.clear()
        parts = search.parts(prover, value / scale, scale)
        if parts is not None and (proof := _add_up(prover, goal, parts)):
            return proof
        if wanted == ZERO or not known.facts:
            break
    return None


def by_contradiction(prover: Prover, goal: Goal) -> Proof | None:
    """Prove anything from a sum that is zero, though the facts make it positive."""
    region = goal.context
    known = _Known(region, region.facts[-1][0])
    if not known.is_small:
        return None
    degree = max(int(value.total_degree()) for value in known.polynomials)
    false = compare(NIL, POS)
    for extra in range(MAX_EXTRA_DEGREE + 1):
        search = _Search(known, degree + extra, degree + extra, strict=True)
        parts = search.parts(prover, known.ring.flint.constant(0), fmpq(1))
        if parts is not None and _add_up(prover, Goal(region, false), parts):
            return prover.close(prover.step(goal, "have", false), lambda g: _evident(prover, g))
    return None


def _size(value: fmpq_mpoly) -> fmpq:
    size: fmpq = max(map(abs, value.coeffs()))
    return size


class _Known:
    """The facts that bear on a polynomial, as polynomials of one ring."""

    def __init__(self, region: Context, subject: Term) -> None:
        linked = subject.names
        for _ in region.facts:
            linked = linked.union(*(f.names for f, _ in region.facts if f.names & linked))
        forms = list(dict.fromkeys(f for f, _ in region.facts if f.names & linked))
        self.ring = algebra.ring_of(subject, *forms)
        self.facts: list[Fact] = []
        self.equations: list[fmpq_mpoly] = []
        for generator in self.ring.generators:
            if generator.op != "var":
                self._add_range(region, generator)
        for form in forms:
            self._add(form, region.factor_signs(form))
        self.polynomials = [self.ring.lift(form) for form in (subject, *forms)] + self.equations
        self.is_small = len(self.ring.generators) <= MAX_GENERATORS and all(
            value.total_degree() <= MAX_DEGREE and algebra.height(value) <= MAX_BITS
            for value in self.polynomials
        )

    def _add(self, form: Term, allowed: int) -> None:
        value = self.ring.lift(form)
        scale = 1 / _size(value)
        if allowed == ZERO:
            self.equations.append(value * scale)
        elif allowed == NONZERO:
            self.facts.append(Fact((value * scale) ** 2, True, form, allowed, scale**2, 2))
        elif allowed & NONZERO in (NEG, POS):
            scale *= 1 if allowed & POS else -1
            self.facts.append(Fact(value * scale, not allowed & ZERO, form, allowed, scale))

    def _add_range(self, region: Context, atom: Term) -> None:
        """The bounds on an atom, and the equation that makes it a root or a cosine."""
        for end in region.span(atom)[:2]:
            if end is not None:
                distance = algebra.minus(atom, num(end))
                self._add(distance, region.signs(distance))
        lift = self.ring.lift
        if (base := algebra.radicand(atom)) is not None:
            self.equations.append(lift(atom) ** int(atom.data.q) - lift(base) ** int(atom.data.p))
        elif atom.op == "cos":
            self.equations.append(lift(atom) ** 2 + lift(Term("sin", atom.args)) ** 2 - 1)


class _Search:
    """Looks for an identity of a bounded degree, with few enough facts in each multiplier."""

    def __init__(self, known: _Known, degree: int, most_facts: int, *, strict: bool) -> None:
        self._known, self._degree, self._strict = known, degree, strict
        self._ring = known.ring.flint
        self.products = list(islice(self._products(most_facts), MAX_MULTIPLIERS))

    def _products(self, most_facts: int) -> Iterator[Product]:
        """Those with the fewest facts come first."""
        facts = self._known.facts
        level = [(0, Product(self._ring.constant(1), ()))]
        for _ in range(most_facts + 1):
            yield from (product for _, product in level)
            level = [
                (index, Product(product.value * fact.value, (*product.facts, fact)))
                for first, product in level
                for index, fact in enumerate(facts[first:], first)
                if product.value.total_degree() + fact.value.total_degree() <= self._degree
            ]

    def _monomials(self, degree: int) -> list[fmpq_mpoly]:
        """Those of at most this degree, or as many of the lowest as could be used."""
        found = level = [(0, self._ring.constant(1))] if degree >= 0 else []
        gens = self._ring.gens()
        for _ in range(degree):
            level = [(k, x * gens[k]) for first, x in level for k in range(first, len(gens))]
            if len(found) + len(level) > MAX_MULTIPLIERS:
                break
            found = found + level
        return [monomial for _, monomial in found]

    def _blocks(self) -> list[Block]:
        """Each product gets a weight, and the simplest get sums of squares, while there is room."""
        blocks, room, one = [], MAX_ENTRIES, self._ring.constant(1)
        for label, (value, facts) in enumerate(self.products):
            basis = self._monomials((self._degree - int(value.total_degree())) // 2)
            entries = len(basis) * (len(basis) + 1) // 2
            is_squarefree = len(set(map(id, facts))) == len(facts)
            has_squares = is_squarefree and 1 < entries <= room
            if has_squares:
                blocks.append(Block(label, value, tuple(basis)))
                room -= entries
            if not has_squares or (self._strict and all(fact.strict for fact in facts)):
                blocks.append(Block(label, value, (one,)))
        return blocks

    def parts(self, prover: Prover, target: fmpq_mpoly, scale: fmpq) -> list[Part] | None:
        """Signed products that add up to the target times the scale."""
        blocks = self._blocks()
        multiples = [
            (monomial, equation)
            for equation in self._known.equations
            for monomial in self._monomials(self._degree - int(equation.total_degree()))
        ]
        free = [monomial * equation for monomial, equation in multiples]
        if target.is_zero():
            # A monomial that occurs nowhere else makes the strict parts' weights add up to 1.
            target = self._ring.gen(0) ** (self._degree + 1)
            blocks = [
                block._replace(multiplier=block.multiplier + target)
                if len(block.basis) == 1 and self._is_strict(block.label, block.basis[0])
                else block
                for block in blocks
            ]
        found = decompose(target, blocks, free, prover.budget.spend)
        if found is None:
            return None
        parts = [self._square(square, scale) for square in found.squares]
        return parts + list(self._zeros(found, multiples, scale))

    def _is_strict(self, label: int, root: fmpq_mpoly) -> bool:
        return bool(root.is_constant()) and all(x.strict for x in self.products[label].facts)

    def _square(self, square: Square, scale: fmpq) -> Part:
        facts = self.products[square.label].facts
        weight = scale * square.weight * prod(fact.scale for fact in facts)
        root = self._known.ring.lower(square.root)
        powers = [(compare(fact.form, fact.allowed), fact.power) for fact in facts]
        if square.root.is_constant():
            weight *= root.data**2
        else:
            powers.append((compare(root, ANY), 2))
        allowed = POS if self._is_strict(square.label, square.root) else NONNEG
        allowed = signs.product(allowed, signs.of(scale))
        return Part(allowed, [(compare(weight, signs.of(weight)), 1), *powers])

    def _zeros(
        self, found: Decomposition, multiples: list[tuple[fmpq_mpoly, fmpq_mpoly]], scale: fmpq
    ) -> Iterator[Part]:
        """A multiple of each equation."""
        lower = self._known.ring.lower
        for equation in self._known.equations:
            multiplier = self._ring.constant(0)
            for coefficient, (monomial, own) in zip(found.coefficients, multiples, strict=True):
                if own is equation:
                    multiplier += scale * coefficient * monomial
            if not multiplier.is_zero():
                factors = compare(lower(multiplier), ANY), compare(lower(equation), ZERO)
                yield Part(ZERO, [(factor, 1) for factor in factors])


class Part(NamedTuple):
    """A product with one of these signs: each factor's sign, with its exponent."""

    allowed: int
    powers: list[tuple[Term, int]]


def _add_up(prover: Prover, goal: Goal, parts: list[Part]) -> Proof | None:
    claims = [
        compare(mul(*(fact.args[0] ** n for fact, n in part.powers)), part.allowed)
        for part in parts
    ]
    step = prover.step(goal, "add", tuple(claims))
    if step is None:
        return None
    for premise, part in zip(step.premises, parts, strict=True):
        facts, exponents = zip(*part.powers, strict=True)
        product = prover.step(premise, "multiply", facts, exponents)
        if prover.close(product, lambda g: _evident(prover, g)) is None:
            return None
    return prover.close(step)


def _evident(prover: Prover, goal: Goal) -> Proof | None:
    return prover.close(prover.step(goal, "evident"))
