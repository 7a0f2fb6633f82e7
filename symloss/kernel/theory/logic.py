"""The logic of generic claims. It ends in claims about real variables, for the other rules.

A sequent says that, whatever the functions and the variables are, its claim is defined and true
if all its hypotheses are.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from symloss.kernel import signs
from symloss.kernel.context import context
from symloss.kernel.meter import tick
from symloss.kernel.proofs import Goal, conjuncts, require, rule
from symloss.kernel.rules import defined
from symloss.kernel.statements import throughout
from symloss.kernel.terms import (
    ANY,
    INFINITY,
    ONE,
    ZERO,
    Term,
    all_of,
    any_of,
    compare,
    rebuild,
    substitute,
    var,
)
from symloss.kernel.theory.language import (
    ATOMS,
    CONTINUOUS,
    TOTALS,
    at,
    atoms_in,
    is_plain,
    is_sentence,
    order_of,
    reach,
)


class Sequent(NamedTuple):
    hypotheses: tuple[Term, ...]
    claim: Term

    @classmethod
    def of(cls, goal: Goal) -> Sequent:
        require(goal.claim.op == "sequent" and not goal.context.facts, "the goal is no sequent")
        require(all(map(is_sentence, goal.claim.args)), "a quantifier is out of place")
        return cls(goal.claim.args[1:], goal.claim.args[0])

    @property
    def names(self) -> frozenset[str]:
        return self.claim.names.union(*(fact.names for fact in self.hypotheses))

    def need(self, claim: Term, *facts: Term) -> Goal:
        """The goal of another claim, from the same hypotheses and these facts."""
        require(all(map(is_sentence, (claim, *facts))), "a quantifier is out of place")
        tick(10 * len(self.hypotheses))
        known = dict.fromkeys((*self.hypotheses, *conjuncts(all_of(*facts))))
        return Goal(context(), Term("sequent", (claim, *known)))

    def using(self, fact: Term) -> Goal:
        return self.need(self.claim, fact)

    def fresh(self, name: str, *others: Term) -> Term:
        """A variable about which nothing is said, here or in the other terms."""
        require(name not in self.names.union(*(t.names for t in others)), f"{name} is not fresh")
        return var(name)

    def hypothesis(self, number: int) -> Term:
        require(number < len(self.hypotheses), "there is no such hypothesis")
        return self.hypotheses[number]


class Abstraction:
    """Gives atoms variables. Terms that share a key are equal wherever both are defined."""

    def __init__(self, taken: frozenset[str]) -> None:
        self._prefix = "v" + "_" * max(map(len, taken), default=0)
        self._variables: dict[Term, Term] = {}
        self._keys: dict[tuple[Term, int], Term] = {}

    def key(self, term: Term, depth: int = 0) -> Term:
        if (term, depth) not in self._keys:
            tick(100)
            self._keys[term, depth] = self._key(term, depth)
        return self._keys[term, depth]

    def _key(self, term: Term, depth: int) -> Term:
        if not term.args:
            return term
        if term.op == "bind":
            return self.key(at(term, var(f"#{depth}")), depth + 1)
        if term.op == "where" and (test := term.args[0]).op == "compare":
            gap = self.key(test.args[0] - test.args[1], depth)
            if gap.op == "num":
                return self.key(term.args[1 if signs.of(gap.data) & test.data else 2], depth)
        if term.op == "div" and term.args[0] is not ONE:
            return self.key(term.args[0] * (1 / term.args[1]), depth)
        args = tuple(self.key(arg, depth) for arg in term.args)
        if term.op in ("add", "mul") or (term.op == "ipow" and term.data >= 0):
            return context().normal(rebuild(term, args))
        # A total's key holds its depth, which says which variable it binds.
        whole = Term(term.op, args, depth if term.op in TOTALS else term.data)
        return self._variables.setdefault(whole, var(f"{self._prefix}{len(self._variables)}"))

    def __call__(self, term: Term) -> Term:
        """The term with a variable for each atom. It has the term's value where that is defined."""
        tick(20)
        if term.op in ATOMS:
            return self.key(term)
        return rebuild(term, tuple(map(self, term.args))) if term.args else term


@rule("index*")
def arithmetic(goal: Goal, numbers: tuple[int, ...]) -> list[Goal]:
    """The claim follows from some hypotheses whatever values its atoms have, and they have some."""
    sequent = Sequent.of(goal)
    used = [sequent.hypothesis(number) for number in numbers]
    require(all(map(is_plain, (sequent.claim, *used))), "arithmetic takes no quantifiers")
    abstract = Abstraction(sequent.names)
    claim = abstract(sequent.claim)
    real = Goal(context(), throughout(all_of(*map(abstract, used)), claim))
    return [real, *(sequent.need(defined(a)) for a in dict.fromkeys(atoms_in(sequent.claim)))]


@rule("index*", "formula*")
def combine(goal: Goal, numbers: tuple[int, ...], weights: tuple[Term, ...]) -> list[Goal]:
    """The claim's two sides differ by a constant and by rational multiples of hypotheses."""
    sequent = Sequent.of(goal)
    claim, used = sequent.claim, [sequent.hypothesis(number) for number in numbers]
    require(all(part.op == "compare" for part in (claim, *used)), "these are not comparisons")
    require(len(used) == len(weights) and all(w.op == "num" for w in weights), "bad weights")
    rest, found = claim.args[0] - claim.args[1], ZERO
    for weight, fact in zip(weights, used, strict=True):
        rest -= weight * (fact.args[0] - fact.args[1])
        found = signs.total(found, signs.product(signs.of(weight.data), fact.data))
    constant = Abstraction(sequent.names).key(rest)
    require(constant.op == "num", "more than a constant is left")
    found = signs.total(found, signs.of(constant.data))
    require(signs.within(found, claim.data), "the signs do not add up to those claimed")
    return [sequent.need(defined(side)) for side in claim.args if side.args]


@rule()
def squeeze(goal: Goal) -> list[Goal]:
    """Two sides are equal if neither exceeds the other."""
    sequent = Sequent.of(goal)
    require(sequent.claim.op == "compare" and sequent.claim.data == ZERO, "this is no equation")
    left, right = sequent.claim.args
    return [sequent.need(compare(left, relation, right)) for relation in (">=", "<=")]


@rule()
def hypothesis(goal: Goal) -> list[Goal]:
    """Each part of the claim is a hypothesis, or is proved on its own."""
    sequent = Sequent.of(goal)
    return [sequent.need(x) for x in conjuncts(sequent.claim) if x not in sequent.hypotheses]


@rule("condition")
def interpose(goal: Goal, fact: Term) -> list[Goal]:
    """Prove a fact, then use it."""
    sequent = Sequent.of(goal)
    return [sequent.need(fact), sequent.using(fact)]


@rule("condition*")
def alternatives(goal: Goal, options: tuple[Term, ...]) -> list[Goal]:
    """One of the options holds, and the claim follows from each."""
    sequent = Sequent.of(goal)
    return [sequent.need(any_of(*options)), *map(sequent.using, options)]


@rule("name")
def generalise(goal: Goal, name: str) -> list[Goal]:
    """What holds of a fresh variable holds of every value."""
    sequent = Sequent.of(goal)
    require(sequent.claim.op == "forall", "the claim is not universal")
    guard, claim = at(sequent.claim.args[0], sequent.fresh(name)).args
    return [sequent.need(claim, guard)]


def instance_of(fact: Term, values: tuple[Term, ...]) -> tuple[Term, Term]:
    """What nested quantifiers ask of some values, and what they then say."""
    asked = []
    for value in values:
        require(fact.op == "forall", "the hypothesis is not universal")
        guard, fact = at(fact.args[0], value).args
        asked += [defined(value), guard]
    return all_of(*asked), fact


@rule("index", "formula*")
def specialise(goal: Goal, number: int, values: tuple[Term, ...]) -> list[Goal]:
    """Use a universal hypothesis at values that meet its guards."""
    sequent = Sequent.of(goal)
    asked, fact = instance_of(sequent.hypothesis(number), values)
    return [sequent.need(asked), sequent.using(fact)]


@rule("name", "formula")
def equate(goal: Goal, name: str, value: Term) -> list[Goal]:
    """Replace a variable, everywhere, by something that equals it."""
    sequent = Sequent.of(goal)
    claim, *facts = (substitute(part, {name: value}) for part in goal.claim.args)
    return [sequent.need(compare(var(name), "==", value)), Sequent((), claim).need(claim, *facts)]


@rule("formula", "formula")
def congruence(goal: Goal, left: Term, right: Term) -> list[Goal]:
    """A function has equal values at equal arguments."""
    sequent = Sequent.of(goal)
    require(_same_function(left, right), "these are not values of one function")
    same = (compare(a, "==", b) for a, b in zip(left.args, right.args, strict=True))
    return [sequent.need(all_of(*same, defined(left))), sequent.using(compare(left, "==", right))]


def _same_function(left: Term, right: Term) -> bool:
    applied = left.op == right.op == "apply"
    return applied and left.data == right.data and len(left.args) == len(right.args)


def sought(claim: Term) -> Term | None:
    """The atom, if the claim is just that it is defined."""
    simple = claim.op == "compare" and claim.data == ANY and claim is defined(claim.args[0])
    return claim.args[0] if simple and claim.args[0].op in ATOMS else None


def evaluated(term: Term) -> Iterator[Term]:
    """Atoms that are defined wherever a comparison or a formula is."""
    tick(20)
    if term.op in ATOMS:
        yield term
    if term.op not in ("where", "and", "or", "not", "forall", "iid", *TOTALS):
        for arg in dict.fromkeys(term.args):
            yield from evaluated(arg)


def _parts_defined(sequent: Sequent, atom: Term, name: str) -> list[Goal]:
    if atom.op == "apply":
        return [sequent.need(all_of(*map(defined, atom.args[1:])))]
    point = sequent.fresh(name)
    return [
        sequent.need(size_defined(atom)),
        sequent.need(defined(at(atom.args[1], point)), reach(atom, point)),
    ]


def size_defined(atom: Term) -> Term:
    return all_of() if atom.args[0] is INFINITY else defined(atom.args[0])


@rule("name")
def everywhere(goal: Goal, name: str) -> list[Goal]:
    """A function's value, or a finite sum, is defined if its parts are."""
    sequent = Sequent.of(goal)
    atom = sought(sequent.claim)
    total = atom and (atom.op == "sum" or (atom.op == "apply" and order_of(atom) == 0))
    require(total, "this may not exist")
    return _parts_defined(sequent, sequent.claim.args[0], name)


def vouches(known: Term, atom: Term, abstract: Abstraction) -> bool:
    """Whether an atom exists if a known one does and its own parts are defined."""
    if not _same_function(known, atom):
        return known.op == atom.op and abstract.key(known) is abstract.key(atom)
    have, want = order_of(known), order_of(atom)
    pairs = zip(known.args[1:], atom.args[1:], strict=True)
    enough = have >= max(want, 1) or have == want == CONTINUOUS
    return enough and all(abstract.key(a) is abstract.key(b) for a, b in pairs)


@rule("index", "formula", "name")
def mentioned(goal: Goal, number: int, known: Term, name: str) -> list[Goal]:
    """A derivative, integral or limit exists because a hypothesis speaks of its value."""
    sequent = Sequent.of(goal)
    atom = sequent.claim.args[0] if sought(sequent.claim) else sequent.claim
    require(known in evaluated(sequent.hypothesis(number)), "the hypothesis does not need it")
    require(vouches(known, atom, Abstraction(sequent.names)), "that is another atom")
    return [] if known is atom else _parts_defined(sequent, atom, name)
