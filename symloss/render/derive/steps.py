"""What the derivations of every kind of problem are made of."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from symloss.kernel.certificate import Theorem
from symloss.kernel.findings import Fails
from symloss.kernel.terms import FALSE, Term
from symloss.losses.loss import Loss
from symloss.render.text.counterexamples import explained, parameters_in, valuation
from symloss.render.text.naming import Named
from symloss.render.text.prose import Chain, Display, Text, in_words, joined, say, series
from symloss.render.text.statement import capital
from symloss.results.base import found_in
from symloss.results.verdict import Verdict, condition_of


class Argument(NamedTuple):
    """A written proof, the kernel's theorems for its formulas, and the steps that it rests on."""

    text: Text
    checks: tuple[Theorem, ...] = ()
    uses: tuple[str, ...] = ()


Arguments = Mapping[str, Argument]


class Step(NamedTuple):
    """A paragraph of a proof. One without a ``name`` only sets out formulas.

    ``claims`` are what it adds to the proposition. If it ``is_written``, each has its argument in
    the ``text``, and ``checks`` are the kernel's theorems for the formulas there.
    """

    title: str
    text: Text
    name: str | None = None
    claims: tuple[Text, ...] = ()
    checks: tuple[Theorem, ...] = ()
    uses: tuple[str, ...] = ()
    is_written: bool = True


class Working(NamedTuple):
    """A derivation before it has a format. Its claims hold under the conditions of ``scope``.

    Those are the loss's own ``hypotheses``, which the ``setting`` states too, and then the rest.
    """

    problem: Text
    setting: Text
    steps: list[Step]
    hypotheses: list[Text]
    scope: list[Text]
    undecided: Mapping[str, Text]
    notes: tuple[str, ...] = ()


class Wording(NamedTuple):
    """Clauses which say that the loss has a property and that it lacks it, and what it means."""

    title: str
    has: Text
    lacks: Text
    meaning: Text


class Conclusions:
    """Words each result with its argument, and gathers what each step has concluded and used."""

    def __init__(self, arguments: Arguments, *, has_parameters: bool) -> None:
        self.arguments, self.has_parameters = arguments, has_parameters
        self._claims: list[Text] = []
        self._used: list[Argument] = []
        self._is_written = True

    def gathered(self, steps: Iterable[Step]) -> Iterator[Step]:
        """The steps that have something to say. Each has to be worded only when it is asked for."""
        for step in steps:
            if step.text:
                yield step._replace(
                    claims=tuple(self._claims),
                    checks=tuple(dict.fromkeys(x for used in self._used for x in used.checks)),
                    uses=tuple(key for used in self._used for key in used.uses),
                    is_written=self._is_written,
                )
            self._claims, self._used, self._is_written = [], [], True

    def argument(self, key: str) -> Text:
        """Its text, which is empty if none was found. Its checks go to the current step."""
        if key not in self.arguments:
            return Text()
        self._used.append(self.arguments[key])
        return self.arguments[key].text

    def checked(self, claim: Text, key: str = "", conclusion: Text | None = None) -> Text:
        """The claim after its argument, or else the one sentence that it is machine-checked.

        After an argument, a shorter ``conclusion`` may stand for it.
        """
        self._claims.append(say("{}.", capital(claim)))
        if why := self.argument(key):
            return say("{} Hence {}.", why, conclusion or claim)
        self._is_written = False
        return say("It is machine-checked that {}.", claim)

    def verdict(self, name: str, verdict: Verdict, wording: Wording, loss: Loss | None) -> Text:
        """The sentences on one property of a loss, or of a figure of merit if that is None."""
        if verdict.theorem is None:
            return Text()
        if (failure := found_in(verdict.theorem, Fails)) is None:
            return self.checked(say("{}: {}", wording.has, wording.meaning), name, wording.has)
        values = {} if loss is None else parameters_in(loss, failure.counterexample)
        written, example = condition_of(verdict), f"{name} example"
        take = say("Take {}. ", valuation(values)) if values else Text()
        claim = wording.lacks
        if written is not None and written.condition is FALSE:
            claim = say("{}, whatever the parameters", claim)
        elif written is not None:
            claim = say("{} exactly when {}", wording.has, in_words(written.condition))
        elif values:
            claim = say("{} when {}", claim, valuation(values))
        elif self.has_parameters:
            claim = say("for some values of the parameters, {}", claim)

        if name in self.arguments:
            return self.checked(claim, name)
        if written is None and example in self.arguments:
            return say("{}{}", take, self.checked(claim, example))
        parts = []
        if why := self.argument(f"{name} if"):
            parts.append(say("{} Then {}.", why, wording.has))
        if values and (why := self.argument(example)):
            parts.append(say("{}{} In this case {}.", take, why, wording.lacks))
            return joined([*parts, self.checked(claim)])
        words = None if loss is None else explained(loss, failure)
        witness = say("Its counterexample: {}.", words or valuation(failure.counterexample))
        return joined([*parts, self.checked(claim), *([witness] if failure.counterexample else [])])


def undecided(
    verdicts: Mapping[str, Verdict], wording: Callable[[str], Wording]
) -> dict[str, Text]:
    return {name: wording(name).has for name, x in verdicts.items() if x.verdict == "unknown"}


def redundant_property(verdicts: Mapping[str, Verdict]) -> str | None:
    """Properness or strict properness, if it would only repeat what is said of the other."""
    proper, strict = (verdicts.get(name, Verdict()) for name in ("proper", "strictly_proper"))
    if strict.verdict == "proved":
        return "proper"
    if proper.verdict == "refuted" and condition_of(strict) == condition_of(proper):
        return "strictly_proper"
    return None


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
