"""Checks the verdicts that a user offers as lemmas."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeAlias

from symloss.kernel.errors import InputError
from symloss.kernel.statements import ClaimStatement
from symloss.kernel.text.parser import parse_formula
from symloss.results.verdict import Verdict
from symloss.search.instances import Lemma

Using: TypeAlias = "Verdict | Iterable[Verdict]"


def proved_claims(using: Using) -> list[Verdict]:
    """The lemmas as a list. Each is a proved verdict of ``prove`` or of a ``Theory``."""
    lemmas = list(using) if isinstance(using, Iterable) and not isinstance(using, str) else [using]
    for lemma in lemmas:
        if not isinstance(lemma, Verdict):
            raise InputError(f"using takes what prove() returned, not {type(lemma).__name__}")
        if lemma.theorem is None or lemma.verdict != "proved":
            raise InputError(f"a lemma has to be proved, and this one is {lemma}")
        if lemma.theorem.statement.spec.keys().isdisjoint({"claim", "theorem"}):
            raise InputError("a lemma is a claim of prove() or of a Theory, not a loss's property")
    return [lemma for lemma in lemmas if isinstance(lemma, Verdict)]


def real_lemmas(using: Using) -> list[Lemma]:
    """The lemmas for a claim about real variables."""
    found = []
    for lemma in proved_claims(using):
        if lemma.theorem is None or not isinstance(lemma.theorem.statement, ClaimStatement):
            raise InputError("a lemma of a Theory is for a Theory's prove()")
        reading = lemma.theorem.statement.reading
        values = {name: parse_formula(text) for name, text in lemma.used_at.items()}
        found.append(Lemma(lemma.theorem.proof, reading.claim, reading.domain, values))
    return found
