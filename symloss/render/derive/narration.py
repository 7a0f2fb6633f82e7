"""Reads a kernel proof as sentences. Each comes with the cases in which the proof uses it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from symloss.formulas.derivatives import differentiate
from symloss.formulas.forms import Forms
from symloss.formulas.paths import opposite
from symloss.formulas.printing import plain
from symloss.formulas.readability import is_negative, negated, size, summands
from symloss.formulas.simplify import neat
from symloss.kernel import signs
from symloss.kernel.binary.properties import P, is_posterior
from symloss.kernel.proofs import Proof, conjuncts
from symloss.kernel.rules import implication
from symloss.kernel.terms import (
    ANY,
    NIL,
    TRUE,
    Term,
    add,
    all_of,
    any_of,
    compare,
    substitute,
    subterms,
    var,
)
from symloss.render.text.branches import simplest
from symloss.render.text.latex import starred
from symloss.render.text.prose import Math, Text, in_words, say, series
from symloss.render.text.statement import capital

_MAX_CONDITION = 30  # the size of a condition that is spelt out
_AT_A_POSTERIOR = frozenset({"attained", "minimisers", "minimiser", "unique", "regular", "tied"})
LOGIC = frozenset({"split", "assume", "cases", "substitute", "have", "weaken"})
SOMETIMES = Term("sometimes")


class Note(NamedTuple):
    """A clause. Notes that differ only in ``place`` are told as one, at the ``PLACES`` in it."""

    text: Text
    place: Math | None = None
    general: bool = False  # a textbook fact, which needs no case
    stationarity: bool = False  # it says that the slope is zero at a minimiser, or is not somewhere


PLACES = Term("places")
Notes = dict[Note, Term]  # each with the condition under which it is used
Teller = Callable[[Proof], Iterator[Note | Proof]]


def steps_of(proof: Proof) -> list[Proof]:
    """The distinct steps of a proof, in the order in which it is read."""
    seen: dict[Proof, None] = {}
    pending = [proof]
    while pending:
        step = pending.pop()
        if step not in seen:
            seen[step] = None
            pending.extend(reversed(step.premises))
    return list(seen)


def solved(term: Term, allowed: int) -> Term:
    """The condition that a term has one of these signs, as in p > 1/2 or a <= b."""
    term = plain(term)
    if len(term.names) == 1 and all(x.op in ("add", "mul", "num", "var") for x in subterms(term)):
        (name,) = term.names
        if (slope := differentiate(term, name)).op == "num" and slope is not NIL:
            root = -substitute(term, {name: NIL}) / slope
            return compare(var(name), allowed if slope.data > 0 else signs.flip(allowed), root)
    parts = summands(term)
    left, right = [x for x in parts if not is_negative(x)], [x for x in parts if is_negative(x)]
    return compare(neat(add(*left)), allowed, neat(add(*map(negated, right))))


def conditions_in(premise: Term) -> tuple[Term, ...]:
    """The parts of an implication's premise, without a ``holds`` around them."""
    return conjuncts(premise.args[0] if premise.op == "holds" else premise)


def assumed(proof: Proof) -> tuple[Term, ...]:
    """What a step of the rule ``assume`` takes for granted."""
    premise, _ = implication(proof.goal.claim)
    return conditions_in(premise)


def _both(first: Term, second: Term) -> Term:
    if SOMETIMES in (first, second):
        return SOMETIMES
    return all_of(*dict.fromkeys((*conjuncts(first), *conjuncts(second))))


def _either(*conditions: Term) -> Term:
    if TRUE in conditions:
        return TRUE
    if SOMETIMES in conditions:
        return SOMETIMES
    parts: list[Term] = []
    for condition in conditions:
        if condition.op == "or":
            parts.extend(condition.args)
        else:
            parts.append(condition)
    whole = any_of(*dict.fromkeys(parts))
    return whole if size(whole) < 4 * _MAX_CONDITION else SOMETIMES


class Narrator:
    """Tells the proofs about one loss, and does not say again what holds in every case.

    ``tell`` gives the notes on a step that is not one of logic, and the premises to go on with.
    """

    def __init__(self, forms: Forms, tell: Teller) -> None:
        self._tell, self._output = tell, forms.losses.output
        self._parameters = forms.losses.parameters
        self._standing = conjuncts(all_of(forms.losses.domain, is_posterior(P)))
        self._notes: dict[Proof, Notes] = {}
        self._told: set[tuple[Note, Term]] = set()

    def sentences(self, proof: Proof, example: Term | None = None) -> list[Text]:
        """For a counterexample, which fixes the parameters, ``example`` is its posterior."""
        groups: dict[tuple[Text, Term], list[Math]] = {}
        notes = self._read(proof)
        fermat = any(note.stationarity and note.general for note in notes)
        for note, condition in notes.items():
            if fermat and note.stationarity and self._only_solves(condition):
                continue
            condition = simplest(condition, all_of(*self._standing))
            if self._told.isdisjoint({(note, TRUE), (note, condition)}):
                shown = all_of(*(x for x in conjuncts(condition) if x is not example))
                places = groups.setdefault((note.text, shown), [])
                places += [] if note.place is None else [note.place]
                if example is None or note.general or not self._parameters:
                    self._told.add((note, condition))
        before = (None, *(condition for _, condition in groups))
        return [
            self._sentence(text, condition, places, again=condition is last)
            for ((text, condition), places), last in zip(groups.items(), before, strict=False)
        ]

    def has_notes(self, proof: Proof) -> bool:
        return bool(self._read(proof))

    def _only_solves(self, condition: Term) -> bool:
        """Whether the case is just that the output is on one side of a zero of the slope."""
        return any({"p", self._output} <= x.names for x in subterms(condition) if x.op == "compare")

    def _sentence(self, text: Text, condition: Term, places: list[Math], *, again: bool) -> Text:
        text = Text(x for span in text for x in (series(places) if span is PLACES else [span]))
        if condition is TRUE:
            return say("{}.", capital(text))
        if condition is SOMETIMES or size(condition) > _MAX_CONDITION:
            return say("In some of the cases, {}.", text)
        if again:
            return say("In that case, {}.", text)
        return say("Where {}, {}.", in_words(condition), text)

    def _read(self, proof: Proof) -> Notes:
        if proof not in self._notes:
            found = self._cases(proof) if proof.rule == "cases" else self._step(proof)
            given = self._given(proof)
            self._notes[proof] = {
                note: TRUE if note.general else _both(given, condition)
                for note, condition in found.items()
            }
        return self._notes[proof]

    def _step(self, proof: Proof) -> Notes:
        parts = list(self._tell(proof)) or (proof.premises if proof.rule in LOGIC else [])
        notes: Notes = {}
        for part in parts:
            found = self._read(part) if isinstance(part, Proof) else {part: TRUE}
            for note, condition in found.items():
                notes[note] = _either(notes.get(note, condition), condition)
        return notes

    def _cases(self, proof: Proof) -> Notes:
        factor, groups = proof.args
        uses: dict[Note, dict[Term, int]] = {}
        every = 0
        for group, premise in zip(groups, proof.premises, strict=True):
            every |= group
            for note, condition in self._read(premise).items():
                ways = uses.setdefault(note, {})
                ways[condition] = ways.get(condition, 0) | group
        return {
            note: _either(
                *(
                    inner if group == every else _both(solved(factor, group), inner)
                    for inner, group in ways.items()
                )
            )
            for note, ways in uses.items()
        }

    def _given(self, proof: Proof) -> Term:
        """What a step takes for granted, besides the hypotheses."""
        claim = proof.goal.claim
        if claim.op in _AT_A_POSTERIOR and claim.args[1] is not P:
            return compare(P, "==", neat(claim.args[1]))
        if proof.rule != "assume":
            return TRUE
        _, conclusion = implication(claim)
        if conclusion.op == "on_piece":  # the premise is something that every minimiser meets
            return compare(var(self._output), "==", starred(self._output))
        parts = tuple(opposite(x.args[0]) if x.op == "not" else x for x in assumed(proof))
        wanted = all_of(
            *(plain(part) for part in parts if part.names and part not in self._standing)
        )
        readable = all(x.op != "compare" or x.data not in (0, ANY) for x in subterms(wanted))
        return wanted if readable else SOMETIMES
