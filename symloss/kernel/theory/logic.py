"""The logic of generic claims. It ends in claims about real variables, for the other rules.

A sequent says that, whatever the functions and the variables are, its claim is defined and true
if all its hypotheses are. Each rule's conclusion and premises are sequents. A premise has the
conclusion's hypotheses, unless the rule says otherwise, and "given A" adds A to them.

An *atom* is a value of an unknown function, or a *total*: a sum, an integral or a limit. A variable
is *fresh* if it is not free in the conclusion, nor in the terms that it is put into.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from symloss.kernel import signs
from symloss.kernel.context import context
from symloss.kernel.errors import Rejected
from symloss.kernel.meter import tick
from symloss.kernel.proofs import Goal, conjuncts, require, rule
from symloss.kernel.rules import defined
from symloss.kernel.statements import throughout
from symloss.kernel.terms import (
    ANY,
    INFINITY,
    ONE,
    TRUE,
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
    """Gives atoms variables. Terms that share a key are equal wherever both are defined.

    A key is a polynomial in normal form, with a variable for each other operation on keys. Bound
    variables are numbered by their depth, so that their names do not matter. The new variables have
    longer names than any that is ``taken``.
    """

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
    """The claim follows by real arithmetic, whatever values its atoms have.

    Conclusion: a claim with no quantifier.
    Premises: with a real variable for each atom, the claim holds wherever the numbered hypotheses
        do. That is a goal about reals, with no hypotheses of its own. And each outermost atom of
        the claim is defined.
    Side conditions: those hypotheses have no quantifier. Atoms share a variable only if they share
        a key.
    Why: Give each variable the value of its atoms that are defined, which agree, or any value if
        none is. A hypothesis is defined and true, and stays so when its undefined atoms, which it
        never reaches, are given values. So the claim holds of the variables, and these have the
        values of its own atoms.
    """
    sequent = Sequent.of(goal)
    used = [sequent.hypothesis(number) for number in numbers]
    require(all(map(is_plain, (sequent.claim, *used))), "arithmetic takes no quantifiers")
    abstract = Abstraction(sequent.names)
    claim = abstract(sequent.claim)
    real = Goal(context(), throughout(all_of(*map(abstract, used)), claim))
    return [real, *(sequent.need(defined(a)) for a in dict.fromkeys(atoms_in(sequent.claim)))]


@rule("index*", "formula*")
def combine(goal: Goal, numbers: tuple[int, ...], weights: tuple[Term, ...]) -> list[Goal]:
    """A linear combination of hypotheses gives the claim.

    Conclusion: a comparison, that left - right has a sign in S.
    Premises: both sides are defined.
    Side conditions: the numbered hypotheses are comparisons, and the weights are rational. By its
        key, left - right is a constant plus the weighted sum of the hypotheses' differences. The
        signs of those summands add up to signs in S.
    Why: Every term involved is defined, so the identity between the keys holds of the values.
    """
    sequent = Sequent.of(goal)
    claim, used = sequent.claim, [sequent.hypothesis(number) for number in numbers]
    require(all(part.op == "compare" for part in (claim, *used)), "these are not comparisons")
    require(len(used) == len(weights) and all(w.op == "num" for w in weights), "bad weights")
    rest = claim.args[0] - claim.args[1]
    found = ZERO  # the signs of what has been taken from the rest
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
    """Two sides are equal if neither exceeds the other.

    Conclusion: left == right.
    Premises: left >= right, and left <= right.
    Why: The order of the reals is antisymmetric.
    """
    sequent = Sequent.of(goal)
    require(sequent.claim.op == "compare" and sequent.claim.data == ZERO, "this is no equation")
    left, right = sequent.claim.args
    return [sequent.need(compare(left, relation, right)) for relation in (">=", "<=")]


@rule()
def hypothesis(goal: Goal) -> list[Goal]:
    """What is assumed needs no proof.

    Conclusion: a conjunction, which may have just one part.
    Premises: each part that is not a hypothesis.
    Why: Every part is then defined and true.
    """
    sequent = Sequent.of(goal)
    return [sequent.need(x) for x in conjuncts(sequent.claim) if x not in sequent.hypotheses]


@rule("condition")
def interpose(goal: Goal, fact: Term) -> list[Goal]:
    """Prove a fact, then use it.

    Conclusion: any claim.
    Premises: the fact; and the claim, given the fact.
    Why: Where the hypotheses hold the fact does, so adding it leaves out no case.
    """
    sequent = Sequent.of(goal)
    return [sequent.need(fact), sequent.using(fact)]


@rule("condition*")
def alternatives(goal: Goal, options: tuple[Term, ...]) -> list[Goal]:
    """Proof by cases.

    Conclusion: any claim.
    Premises: the disjunction of the options; and for each option, the claim given that option.
    Why: A disjunction that is defined and true has a part that is defined and true.
    """
    sequent = Sequent.of(goal)
    return [sequent.need(any_of(*options)), *map(sequent.using, options)]


@rule("name")
def generalise(goal: Goal, name: str) -> list[Goal]:
    """What holds of a fresh variable holds of every value.

    Conclusion: for all x, if the guard holds of x, so does the body.
    Premises: the body at the variable ``name``, given the guard there.
    Side conditions: the variable is fresh.
    Why: The premise holds for every value of the variable, and no hypothesis depends on that value.
    """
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
    """Use a universal hypothesis at some values.

    Conclusion: any claim.
    Premises: the values are defined, and meet their guards; and the claim, given the hypothesis's
        body at the values.
    Side conditions: the numbered hypothesis begins with a quantifier for each value, and no
        variable of a value is captured.
    Why: A value that is defined is a real number, so it is among those that the hypothesis speaks
        of.
    """
    sequent = Sequent.of(goal)
    asked, fact = instance_of(sequent.hypothesis(number), values)
    return [sequent.need(asked), sequent.using(fact)]


@rule("name", "formula")
def equate(goal: Goal, name: str, value: Term) -> list[Goal]:
    """Replace a variable, everywhere, by something that equals it.

    Conclusion: any claim.
    Premises: name == value; and the sequent with the value for the variable, in its hypotheses too.
    Side conditions: no variable of the value is captured.
    Why: Where the hypotheses hold, the value is defined and equals the variable. So replacing one
        by the other changes neither the value of a term nor whether it is defined.
    """
    sequent = Sequent.of(goal)
    claim, *facts = (substitute(part, {name: value}) for part in goal.claim.args)
    return [sequent.need(compare(var(name), "==", value)), Sequent((), claim).need(claim, *facts)]


@rule("formula", "formula")
def congruence(goal: Goal, left: Term, right: Term) -> list[Goal]:
    """A function has equal values at equal arguments.

    Conclusion: any claim.
    Premises: ``left`` is defined, and its order of derivative and its arguments equal those of
        ``right``; and the claim, given left == right.
    Side conditions: both are values of one function, with the same number of arguments.
    Why: They are the same derivative at the same point, so ``right`` is defined too, and has the
        same value.
    """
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
    """Goals that an atom's arguments are defined, or its range and its body throughout that."""
    if atom.op == "apply":
        return [sequent.need(all_of(*map(defined, atom.args[1:])))]
    point = sequent.fresh(name)
    return [
        sequent.need(size_defined(atom)),
        sequent.need(defined(at(atom.args[1], point)), reach(atom, point)),
    ]


def size_defined(atom: Term) -> Term:
    return TRUE if atom.args[0] is INFINITY else defined(atom.args[0])


@rule("name")
def everywhere(goal: Goal, name: str) -> list[Goal]:
    """A function's value, or a finite sum, is defined if its parts are.

    Conclusion: such an atom is defined.
    Premises: the function's arguments are defined. Or the sum's length is, and so is its term at
        the variable ``name``, given that this is one of its indices.
    Side conditions: the atom is no derivative, and for a sum the variable is fresh.
    Why: An unknown function has a value at every real argument, and a sum has finitely many terms.
    """
    sequent = Sequent.of(goal)
    atom = sought(sequent.claim)
    if atom is None or not (atom.op == "sum" or (atom.op == "apply" and order_of(atom) == 0)):
        raise Rejected("this may not exist")
    return _parts_defined(sequent, atom, name)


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
    """A derivative, integral or limit exists because a hypothesis speaks of its value.

    Conclusion: an atom is defined.
    Premises: none if the atom is ``known`` itself. Otherwise its arguments are defined, or its
        range is, and so is its body at a fresh variable, given that this is in the range.
    Side conditions: the numbered hypothesis cannot be defined unless ``known`` is. The atom is a
        total with the same key as ``known``. Or both are of one function, at arguments with the
        same keys, and ``known`` is a derivative of at least the atom's order, or both say that the
        function is continuous.
    Why: Terms that share a key are equal where both are defined. So two such totals have the same
        range and the same body, and the function is taken at the same point. Where a derivative
        exists so do the lower ones, and the function is continuous.
    """
    sequent = Sequent.of(goal)
    atom = sought(sequent.claim) or sequent.claim  # nothing vouches for a claim of another kind
    require(known in evaluated(sequent.hypothesis(number)), "the hypothesis does not need it")
    require(vouches(known, atom, Abstraction(sequent.names)), "that is another atom")
    return [] if known is atom else _parts_defined(sequent, atom, name)
