"""Guesses which lemma a claim needs, and with what arguments."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, islice, permutations, product, repeat
from typing import Any

from symloss.formulas.transform import transform
from symloss.kernel import signs
from symloss.kernel.errors import Rejected
from symloss.kernel.functions import DEFINITIONS
from symloss.kernel.proofs import Goal, Proof
from symloss.kernel.terms import (
    ANY,
    HALF,
    NEG,
    NIL,
    NONNEG,
    NONPOS,
    NONZERO,
    ONE,
    POS,
    ZERO,
    Term,
    add,
    all_of,
    bind,
    call,
    compare,
    mul,
    num,
    rebuild,
    substitute,
    subterms,
    var,
)
from symloss.kernel.theory.language import TOTALS, at, atoms_in, is_plain, order_of
from symloss.kernel.theory.logic import Sequent, evaluated, sought
from symloss.search.points.numbers import precision
from symloss.search.theory.cases import CaseReasoner
from symloss.search.theory.matching import unused_name
from symloss.search.theory.reasoner import SPARE

Move = tuple[Any, ...]  # a rule's name and its arguments


def linear(term: Term, kind: tuple[str, Term]) -> tuple[dict[Term, Term], Term]:
    """The factor of each total of one kind and range, and what is left of the term."""
    if (term.op, *term.args[:1]) == kind:
        return {term: ONE}, NIL
    parts = [linear(arg, kind) for arg in term.args] if term.op in ("add", "mul", "div") else []
    place = next((k for k in reversed(range(len(parts))) if parts[k][0]), None)
    if place is None or (term.op == "div" and not parts[0][0]):
        return {}, term
    if term.op == "add":
        factors = defaultdict(list)
        for found, _ in parts:
            for atom, factor in found.items():
                factors[atom].append(factor)
        return {atom: add(*f) for atom, f in factors.items()}, add(*(rest for _, rest in parts))
    place = 0 if term.op == "div" else place
    scale = (
        1 / term.args[1] if term.op == "div" else mul(*term.args[:place], *term.args[place + 1 :])
    )
    found, rest = parts[place]
    return {atom: scale * f for atom, f in found.items()}, NIL if rest is NIL else scale * rest


def _restatements(
    sequent: Sequent, gap: Term, kind: tuple[str, Term]
) -> Iterator[tuple[dict[Term, Term], Term]]:
    """The claim as it is, then with multiples of totals whose values are given, such as sum(p)."""
    factors, rest = linear(gap, kind)
    if not factors:
        return
    yield factors, rest
    given = [
        (fact.args[0], fact.args[1])
        for fact in sequent.hypotheses
        if fact.op == "compare"
        and fact.data == ZERO
        and (fact.args[0].op, *fact.args[0].args[:1]) == kind
    ]
    given = [
        (atom, value) for atom, value in given if atom not in factors and not any(atoms_in(value))
    ]
    if rest is not NIL:
        for atom, value in given[:2]:
            yield factors | {atom: rest / value}, NIL
    for (first, a), (second, b) in permutations(given[:2], 2):
        if rest is not NIL:  # the tangents of a geometric mean, and of a square over the other
            for share in (HALF, num(2)):
                yield factors | {first: share * rest / a, second: (1 - share) * rest / b}, NIL
        elif a is b:
            yield factors | {first: ONE, second: -ONE}, NIL


class LemmaReasoner(CaseReasoner):
    def by_lemma(self, goal: Goal, depth: int) -> Proof | None:
        sequent = Sequent.of(goal)
        if sought(sequent.claim):
            return None
        if proof := self.by_elimination(goal, depth):
            return proof
        if sequent.claim.op != "compare":
            return self.by_alternative(goal, depth)
        finders = (self._limits, self._totals, self._derivatives, self._congruences)
        for finder in finders:
            for move in finder(sequent, unused_name(goal.claim, "t")):
                if proof := self._use(goal, move, 1 if move[0] == "one_sided" else depth):
                    return proof
        tactics = (
            self._below_total,
            self._swapped,
            self._both_ways,
            self._along,
            self._between,
            self.by_both_signs,
            self.by_cases,
        )
        return next((proof for tactic in tactics if (proof := tactic(goal, depth))), None)

    def _below_total(self, goal: Goal, depth: int) -> Proof | None:
        """A sum of terms that are not negative is at least any one of them."""
        sequent, name = Sequent.of(goal), unused_name(goal.claim, "t")
        facts = (sequent.claim, *filter(is_plain, sequent.hypotheses))
        used = {part.data for part in subterms(sequent.claim) if part.op == "apply"}
        for atom in dict.fromkeys(a for fact in facts for a in atoms_in(fact) if a.op == "sum"):
            if not any(part.op == "apply" and part.data in used for part in subterms(atom)):
                continue
            for member in _members(sequent, atom.args[0])[:2]:
                step = self.step(goal, "set_apart", (ONE,), (atom,), NONNEG, name, (member,))
                if step and (proof := self.close(step, self.within(1), self.within(1))):
                    return proof
        return None

    def _use(self, goal: Goal, move: Move, depth: int) -> Proof | None:
        """See that a lemma's conclusion would do, before proving its hypotheses."""

        def side(premise: Goal) -> Proof | None:
            if premise.claim.op == "sequent":
                return self.prove(premise, depth)
            with precision():
                return self.prover.prove(premise, self._converge)

        return self.close(self.step(goal, *move), side, self.within(1))

    def _converge(self, goal: Goal) -> Proof | None:
        return self.prover.apply(goal, "converge", SPARE)

    def _totals(self, sequent: Sequent, name: str) -> Iterator[Move]:
        claim = sequent.claim
        gap, totals = claim.args[0] - claim.args[1], [a for a in atoms_in(claim) if a.op in TOTALS]
        existing = {self.abstract.key(a) for fact in sequent.hypotheses for a in evaluated(fact)}
        weak = (NONNEG, NONPOS) if claim.data == NONZERO else (claim.data | ZERO,)
        for kind in dict.fromkeys((atom.op, atom.args[0]) for atom in totals):
            for (factors, rest), wanted in product(_restatements(sequent, gap, kind), weak):
                order = tuple(sorted(factors, key=lambda atom: self.abstract.key(atom) in existing))
                start = (tuple(factors[atom] for atom in order), order, wanted, name)
                yield ("termwise", *start)
                if kind[0] != "sum":
                    continue
                members = _members(sequent, kind[1])
                for apart in (*combinations(members, 1), *combinations(members, 2)):
                    yield ("set_apart", *start, apart)
                if kind[1].op == "var" and kind[1].data in rest.names:
                    yield ("telescope", *start, bind(kind[1].data, rest))

    def _swapped(self, goal: Goal, depth: int) -> Proof | None:
        """Take a sum into or out of another total, and prove the claim in that form."""
        sequent = Sequent.of(goal)
        for atom in dict.fromkeys(atoms_in(sequent.claim)):
            if atom.op not in TOTALS or (inner := atom.args[1].args[0]).op not in TOTALS:
                continue
            body = Term(atom.op, (atom.args[0], bind(atom.args[1].data, inner.args[1].args[0])))
            other = Term(inner.op, (inner.args[0], bind(inner.args[1].data, body)))
            if any(
                compare(a, "==", b) in sequent.hypotheses for a, b in permutations((atom, other))
            ):
                continue
            step = self.step(goal, "interchange", atom if atom.op == "sum" else other)
            rest = step and self.step(
                step.premises[1], "interpose", _replaced(sequent.claim, atom, other)
            )
            if step and (proof := self.close(rest, self.within(depth + 1), self.within(1))):
                exists = self.prove(step.premises[0], depth)
                return exists and step.close([exists, proof])
        return None

    def _limits(self, sequent: Sequent, name: str) -> Iterator[Move]:
        claim = sequent.claim
        if claim.data != ZERO:
            return
        for atom, value in (claim.args, claim.args[::-1]):
            if atom.op != "limit" or any(atoms_in(atom.args[1])) or any(atoms_in(value)):
                continue
            elementary = (h for h in sequent.hypotheses if is_plain(h) and not any(atoms_in(h)))
            region, body = all_of(*elementary), at(atom.args[1], var(name))
            yield "approach", atom, _elementary(body), value, name, region

    def _derivatives(self, sequent: Sequent, name: str) -> Iterator[Move]:
        claim = sequent.claim
        if claim.args[1] is NIL and claim.data & ZERO:
            for known in self.slopes:
                if known.value is claim.args[0]:
                    for there, side in product(_bounds(sequent, known.point), (1, -1)):
                        yield "one_sided", known.curve, known.point, there, side, claim.data, name
        # An identity in one variable may be differentiated, at the claim's points.
        slopes = [a for a in atoms_in(claim) if a.op == "apply" and order_of(a) > 0]
        if not slopes:
            return
        for fact in sequent.hypotheses:
            identity = fact.args[0].args[0].args[1] if fact.op == "forall" else fact
            if fact.op != "forall" or identity.op != "compare" or identity.data != ZERO:
                continue
            orders = _highest(identity)
            curve = bind(fact.args[0].data, identity.args[0] - identity.args[1])
            points = (a.args[1] for a in slopes if orders.get(a.data) == order_of(a) - 1)
            for point in islice(dict.fromkeys(points), 2):
                for there in _bounds(sequent, point):
                    yield "one_sided", curve, point, there, 1, ZERO, name

    def _both_ways(self, goal: Goal, depth: int) -> Proof | None:
        """A derivative is zero because it is neither positive nor negative."""
        claim = Sequent.of(goal).claim
        if claim.data != ZERO or all(known.value is not claim.args[0] for known in self.slopes):
            return None
        return self.close(self.step(goal, "squeeze"), self.within(depth + 1))

    def _congruences(self, sequent: Sequent, name: str) -> Iterator[Move]:
        abstract = self.abstract
        own = [a for a in dict.fromkeys(atoms_in(sequent.claim)) if a.op == "apply"]
        pairs = (
            (a, b)
            for a, b in combinations(own, 2)
            if (a.data, a.args[0]) == (b.data, b.args[0]) and abstract.key(a) is not abstract.key(b)
        )
        for a, b in islice(pairs, 6):
            if self.prove(sequent.need(all_of(*map(compare, a.args, repeat("=="), b.args))), 0):
                yield "congruence", a, b

    def _along(self, goal: Goal, depth: int) -> Proof | None:
        """Follow a variable from a point at which the two sides are equal."""
        sequent = Sequent.of(goal)
        claim, abstract = sequent.claim, self.abstract
        gap = claim.args[0] - claim.args[1]
        values = [part for part in subterms(claim) if part.op == "apply"]
        inside, outside = frozenset().union(*(x.args[1].names for x in values)), abstract(gap).names
        moving = sorted(inside & claim.names, key=lambda name: (name in outside, name))
        known = _highest(*sequent.hypotheses)
        for name in moving:
            if any(known.get(x.data, 0) <= order_of(x) for x in values if name in x.names):
                continue  # nothing is said of a derivative that would be needed
            others = (var(other) for other in sorted(sequent.names) if other != name)
            anchors = (*others, NIL, ONE, HALF, *(atom.args[1] for atom in values))
            for anchor in dict.fromkeys(a for a in anchors if a.names <= sequent.names - {name}):
                try:
                    start = substitute(gap, {name: anchor})
                    level = abstract.key(start) is NIL
                except Rejected:
                    continue
                fixed = compare(start, claim.data | ZERO)
                anchored = level or (not anchor.names and self.prove(sequent.need(fixed), 0))
                if anchored and (proof := self._from(goal, name, anchor, depth)):
                    return proof
        return None

    def _between(self, goal: Goal, depth: int) -> Proof | None:
        """Compare two values of one function, whose slope keeps its sign between them."""
        sequent, name = Sequent.of(goal), unused_name(goal.claim, "t")
        values, known = list(dict.fromkeys(atoms_in(sequent.claim))), _highest(*sequent.hypotheses)
        if len(values) != 2:
            return None
        for a, b in permutations(values):
            if a.op != "apply" or known.get(a.data, 0) <= order_of(a):
                continue
            curve = bind(name, Term("apply", (a.args[0], var(name), *a.args[2:]), a.data))
            if at(curve, b.args[1] if b.op == "apply" else b) is b and self.prove(
                sequent.need(compare(a.args[1], NEG, b.args[1])), 0
            ):
                for wanted in (sequent.claim.data, signs.flip(sequent.claim.data)):
                    move = ("mean_value", curve, a.args[1], b.args[1], wanted, name)
                    if proof := self._use(goal, move, depth):
                        return proof
        return None

    def _from(self, goal: Goal, name: str, anchor: Term, depth: int) -> Proof | None:
        sequent, x = Sequent.of(goal), var(name)
        claim = sequent.claim
        curve = bind(name, claim.args[0] - claim.args[1])
        sides = [
            side
            for side in (POS, NEG, ZERO)
            if not self.prove(sequent.need(compare(x, ANY & ~side, anchor)), 0)
        ]
        step = self.step(goal, "alternatives", tuple(compare(x, side, anchor) for side in sides))
        if step is None or (covered := self.prove(step.premises[0], 0)) is None:
            return None
        proofs, fresh = [covered], unused_name(goal.claim, "t")
        for side, case in zip(sides, step.premises[1:], strict=True):
            ends = (anchor, x) if side == POS else (x, anchor)
            wanted = claim.data if side == POS else signs.flip(claim.data)
            move = ("mean_value", curve, *ends, wanted, fresh)
            if side == ZERO:
                proof = self.close(self.step(case, "equate", name, anchor), self.within(1))
            else:
                proof = self._use(case, move, depth)
            if proof is None:
                return None
            proofs.append(proof)
        return step.close(proofs)


def _highest(*terms: Term) -> dict[str, int]:
    """The order of the highest derivative of each function."""
    values = (part for part in subterms(*terms) if part.op == "apply")
    return {value.data: order_of(value) for value in sorted(values, key=order_of)}


def _replaced(term: Term, old: Term, new: Term) -> Term:
    if term is old or term.op in TOTALS or not term.args:
        return new if term is old else term
    return rebuild(term, tuple(_replaced(arg, old, new) for arg in term.args))


def _members(sequent: Sequent, size: Term) -> list[Term]:
    """The terms that are known to be indices of a sum."""
    tests = (fact.args[0] for fact in sequent.hypotheses if fact.op == "compare")
    found = (test for test in tests if test.op == "apply" and test.data == "index")
    members = [test.args[1] for test in found if test.args[2] is size]
    return [member for member in members if member is not size] or members


def _bounds(sequent: Sequent, point: Term) -> list[Term]:
    """The ends of the ranges of the universal hypotheses, and then a point on each side."""
    guards = (
        part.args[0] for fact in sequent.hypotheses for part in subterms(fact) if part.op == "given"
    )
    sides = (
        side
        for guard in guards
        for test in subterms(guard)
        if test.op == "compare"
        for side in test.args
    )
    ends = [
        s for s in sides if s.names <= sequent.names and s is not point and not any(atoms_in(s))
    ]
    return list(dict.fromkeys([*ends, point + 1, point - 1]))[:6]


def _elementary(term: Term) -> Term:
    """The term with exponentials for its powers, which is how limits are taken."""

    def opened(part: Term) -> Term:
        if part.op in DEFINITIONS:
            return _elementary(DEFINITIONS[part.op](*part.args))
        if part.op == "pow":
            return call("exp", part.args[1] * call("log", part.args[0]))
        return part

    return transform(term, opened)
