"""Finds the values at which a lemma is worth using, and uses one in the proof of a claim."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, product
from typing import NamedTuple

from symloss.kernel.context import Context, context
from symloss.kernel.errors import Rejected
from symloss.kernel.proofs import Goal, Proof
from symloss.kernel.terms import TRUE, Term, compare, negate, substitute, subterms, var
from symloss.search.points.sampling import plausible
from symloss.search.prover import Prover

MAX_INSTANCES = 12  # of one lemma
_ARITHMETIC = ("num", "var", "add", "mul", "div", "compare", "and", "or", "not")

Values = Mapping[str, Term]


class Lemma(NamedTuple):
    """A proof that a claim holds throughout a range, and any values that the user gave for it."""

    proof: Proof
    claim: Term
    domain: Term
    values: Values


def instances(claim: Term, names: frozenset[str], given: Values, target: Term) -> Iterator[Values]:
    """Values for a claim's names: the user's, the names themselves, and what functions match."""
    unchanged = {name: given.get(name, var(name)) for name in sorted(names)}
    if all(value.names <= target.names for value in unchanged.values()):
        yield unchanged
    options: dict[str, list[Term]] = {name: [] for name in sorted(names - given.keys())}
    parts = [part for part in subterms(target) if part.op not in _ARITHMETIC]
    for pattern in (part for part in subterms(claim) if part.op not in _ARITHMETIC):
        for part in (x for x in parts if (x.op, x.data) == (pattern.op, pattern.data)):
            for own, other in zip(pattern.args, part.args, strict=False):
                if (match := _solved(own, other)) is not None and match[0] in options:
                    options[match[0]].append(match[1])
    if options and any(options.values()):
        rows = (dict.fromkeys(found or [var(name)]) for name, found in options.items())
        for choice in islice(product(*rows), MAX_INSTANCES):
            yield unchanged | dict(zip(options, choice, strict=True))


def _solved(pattern: Term, value: Term) -> tuple[str, Term] | None:
    """The name and its value, at which a pattern such as x or 1 + 2*x has this value."""
    if pattern.op == "var":
        return pattern.data, value
    moving = [arg for arg in pattern.args if arg.names]
    if pattern.op not in ("add", "mul") or len(moving) != 1:
        return None
    for constant in (arg for arg in pattern.args if not arg.names):
        value = value - constant if pattern.op == "add" else value / constant
    return _solved(moving[0], value)


def with_lemmas(prover: Prover, domain: Term, lemmas: Sequence[Lemma], goal: Goal) -> Proof | None:
    """Prove a claim throughout its range, with instances of the lemmas among the facts."""
    for lemma in lemmas:
        prover.proved[lemma.proof.goal] = lemma.proof

    def in_range(premise: Goal) -> Proof | None:
        facts = [fact for lemma in lemmas for fact in _facts(prover, premise, goal.claim, lemma)]
        proof = _added_up(prover, premise, facts)
        return proof or _supposing(prover, premise, facts, premise.context)

    return prover.under(goal, domain, in_range)


def _facts(prover: Prover, goal: Goal, target: Term, lemma: Lemma) -> Iterator[Term]:
    """The instances whose hypotheses are proved in the goal's context."""
    general = lemma.proof.goal.claim
    if lemma.domain is TRUE:  # the rule wants an implication
        general = Term("or", (negate(TRUE), lemma.claim))
        prover.close(prover.step(Goal(context(), general), "assume"))
    seen = set()
    for found in instances(lemma.claim, general.names, lemma.values, target):
        try:
            values = {name: prover.now(value) for name, value in found.items()}
            fact = substitute(lemma.claim, values)
            is_likely = plausible(Goal(goal.context, substitute(lemma.domain, values)))
        except Rejected:
            continue
        arguments = general, tuple(values), tuple(values.values())
        if is_likely and fact not in seen:
            seen.add(fact)
            if prover.apply(Goal(goal.context, fact), "instance", *arguments):
                yield fact


def _added_up(prover: Prover, goal: Goal, facts: list[Term]) -> Proof | None:
    """The claim as the sum of the facts, as the end of a calculation is the sum of its steps."""
    if goal.claim.op != "compare" or not facts or any(fact.op != "compare" for fact in facts):
        return None
    gaps = [fact.args[0] - fact.args[1] for fact in (goal.claim, *facts)]
    if not plausible(Goal(goal.context, compare(gaps[0], "==", sum(gaps[2:], gaps[1])))):
        return None
    return prover.apply(goal, "add", tuple(facts))


def _supposing(prover: Prover, goal: Goal, facts: list[Term], known: Context) -> Proof | None:
    """Put each fact in the context, if it is the sign of one factor, and go on from there.

    The facts have been proved in the wider context ``known``.
    """
    if not facts:
        return prover.prove(goal)
    fact, *rest = facts
    step = prover.step(goal, "have", fact)
    if step is None or step.premises[1].claim is not goal.claim:
        return _supposing(prover, goal, rest, known)

    def recalled(premise: Goal) -> Proof | None:
        kept = tuple(compare(*other) for other in known.facts)
        return prover.close(prover.step(premise, "weaken", kept))

    return prover.close(step, recalled, lambda premise: _supposing(prover, premise, rest, known))
