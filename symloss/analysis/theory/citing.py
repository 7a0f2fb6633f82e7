"""Brings lemmas into a proof about unknown functions, each with the proof that it already has."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from symloss.kernel.certificate import Theorem
from symloss.kernel.errors import InputError, Rejected
from symloss.kernel.proofs import Goal, Proof, Step
from symloss.kernel.statements import ClaimStatement
from symloss.kernel.terms import Term, subterms
from symloss.kernel.theory.language import is_plain
from symloss.kernel.theory.logic import Sequent
from symloss.kernel.theory.statement import TheoryStatement
from symloss.results.verdict import Verdict
from symloss.search.budget import Unknown
from symloss.search.claims import FULL
from symloss.search.instances import Values, instances
from symloss.search.theory.reasoner import Chain, Reasoner
from symloss.search.theory.remainder import written


def cite(
    reasoner: Reasoner, statement: TheoryStatement, goal: Goal, lemma: Verdict, chain: Chain
) -> Goal | Unknown:
    """The goal with the lemma among its hypotheses. The steps that put it there join the chain."""
    proof = _as_sequent(reasoner, lemma.theorem)
    given, claim = Sequent.of(proof.goal)
    _refuse_unusable(statement, proof.goal.claim)
    values = {name: statement.read_formula(text) for name, text in lemma.used_at.items()}
    # A name in a hypothesis with a quantifier keeps its meaning. The others may take any value.
    fixed = frozenset().union(*(part.names for part in given if not is_plain(part)))
    names = tuple(sorted(proof.goal.claim.names - fixed))
    if stray := values.keys() - set(names):
        raise InputError(f"the lemma has no name {min(stray)} that can be given a value")
    step, sides = Step(goal, "cite", given, claim, names), [proof]
    for premise in step.premises[1:-1]:
        if (side := reasoner.search(premise)) is None:
            needed = written(Sequent.of(premise).claim)
            return Unknown(f"a lemma's hypothesis could not be shown here: {needed}")
        sides.append(side)
    chain.append((step, sides))
    goal, number = step.premises[-1], len(Sequent.of(goal).hypotheses)
    for found in _instances(claim, names, values, Sequent.of(goal)) if names else ():
        goal = _specialised(reasoner, goal, number, tuple(found[name] for name in names), chain)
    return goal


def _as_sequent(reasoner: Reasoner, theorem: Theorem | None) -> Proof:
    """The lemma's proof, as that of its claim from its hypotheses."""
    if theorem is None:
        raise InputError("a lemma has to be proved")
    statement, proof = theorem.statement, theorem.proof
    if not isinstance(statement, ClaimStatement):
        return proof if proof.goal.claim.op == "sequent" else proof.premises[0]
    claim = statement.reading.claim
    goal = Sequent((), claim).need(claim, statement.reading.domain)
    step = Step(goal, "arithmetic", tuple(range(len(Sequent.of(goal).hypotheses))))
    reasoner.prover.proved[proof.goal] = proof
    found = reasoner.close(step, lambda premise: reasoner.real(premise, FULL))
    if found is None:
        raise InputError(f"the lemma {statement.spec['claim']} cannot be used in a Theory")
    return found


def _refuse_unusable(statement: TheoryStatement, lemma: Term) -> None:
    for part in subterms(lemma):
        if part.op == "iid":
            raise InputError("a theorem about random draws cannot be used as a lemma")
        function = statement.functions.get(part.data) if part.op == "apply" else None
        if function is not None and function.body is not None:
            raise InputError(
                f"the lemma is about an unknown {part.data}, which has a formula in this theory\n"
                "Prove its claim here, or give it as one of the steps."
            )


def _instances(
    claim: Term, names: tuple[str, ...], values: Values, sequent: Sequent
) -> Iterator[Values]:
    """Those that the search for instances would not find, as it only matches unknown functions."""
    target = Term("and", (sequent.claim, *filter(is_plain, sequent.hypotheses)))
    has_unknowns = any(part.op == "apply" for part in subterms(claim))
    return islice(instances(claim, frozenset(names), values, target), 1 if has_unknowns else None)


def _specialised(
    reasoner: Reasoner, goal: Goal, number: int, values: tuple[Term, ...], chain: Chain
) -> Goal:
    try:
        step = Step(goal, "specialise", number, values)
    except Rejected:
        return goal
    asked = reasoner.prove(step.premises[0], 1)
    if asked is None or step.premises[1] == goal:
        return goal
    chain.append((step, [asked]))
    return step.premises[1]
