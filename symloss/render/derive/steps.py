"""What the derivations of every kind of problem are made of."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from symloss.kernel.findings import Fails
from symloss.kernel.terms import FALSE, Term
from symloss.render.text.counterexamples import valuation
from symloss.render.text.naming import Named
from symloss.render.text.prose import Chain, Display, Text, in_words, joined, say, series
from symloss.render.text.statement import capital
from symloss.results.base import found_in
from symloss.results.verdict import Verdict, condition_of


class Step(NamedTuple):
    title: str
    text: Text


class Working(NamedTuple):
    """A derivation before it has a format. The ``claims`` hold under the conditions of ``scope``.

    Those are the loss's own ``hypotheses``, which the ``setting`` states too, and then the rest.
    """

    problem: Text
    setting: Text
    steps: list[Step]
    hypotheses: list[Text]
    scope: list[Text]
    claims: list[Text]
    remarks: Text


class Wording(NamedTuple):
    """Clauses which say that the loss has a property and that it lacks it, and what it means."""

    title: str
    has: Text
    lacks: Text
    meaning: Text


class Conclusions:
    """Gathers the claims of a derivation, as its steps reach them."""

    def __init__(self, *, has_parameters: bool) -> None:
        self.has_parameters = has_parameters
        self.claims: list[Text] = []

    def checked(self, claim: Text) -> Text:
        """The sentence for a claim whose proof is not written out."""
        self.claims.append(say("{}.", capital(claim)))
        return say("It is machine-checked that {}.", claim)

    def verdict(
        self, verdict: Verdict, wording: Wording, explain: Callable[[Fails], Text | None]
    ) -> Text:
        """The sentences on one property, with its counterexample. None if it is undecided."""
        if verdict.theorem is None:
            return Text()
        if (failure := found_in(verdict.theorem, Fails)) is None:
            return self.checked(say("{}: {}", wording.has, wording.meaning))
        why = explain(failure) or say("take {}", valuation(failure.counterexample))
        example = say("{}.", capital(why))
        written = condition_of(verdict)
        if written is None:
            claim = wording.lacks
            if self.has_parameters:
                claim = say("for some values of the parameters, {}", claim)
            self.claims.append(say("{}.", capital(claim)))
            return say("{} Hence {}.", example, claim)
        if written.condition is FALSE:
            claim = say("{}, whatever the parameters", wording.lacks)
        else:
            claim = say("{} exactly when {}", wording.has, in_words(written.condition))
        return joined([example, self.checked(claim)])

    def remarks(
        self, lemmas: list[str], undecided: Iterable[Text], notes: Iterable[str] = ()
    ) -> Text:
        remarks = [say("The rewriting of the derivatives for display is not checked.")]
        if self.claims:
            trusted = say(", relying on: {}", joined(lemmas, "; ")) if lemmas else Text()
            remarks.insert(0, say("The symloss kernel has checked each conclusion{}.", trusted))
        if questions := [say("whether {}", clause) for clause in undecided]:
            remarks.append(say("It was not decided {}.", series(questions, "or")))
        return joined([*remarks, *(say("{}", note) for note in notes)])


def undecided(verdicts: Mapping[str, Verdict], wording: Callable[[str], Wording]) -> list[Text]:
    return [wording(name).has for name, x in verdicts.items() if x.verdict == "unknown"]


def displayed(equation: Chain, definitions: Iterable[tuple[Term, Term]] = ()) -> Text:
    """An equation on a line of its own, and then what the names in it stand for."""
    parts = [(name, "=", part) for name, part in definitions]
    return (
        say("{}, with {}", Display(equation), series(parts))
        if parts
        else say("{}", Display(equation))
    )


def shortened(left: Term, short: Named) -> Text:
    return displayed((left, "=", short.term), short.definitions)
