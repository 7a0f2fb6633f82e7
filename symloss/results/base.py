"""What every result shares."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from symloss.kernel import certificate
from symloss.kernel.caching import cached_property
from symloss.kernel.certificate import Theorem
from symloss.kernel.findings import Finding
from symloss.kernel.statements import Statement
from symloss.losses.display import Displayed
from symloss.losses.problem import Problem
from symloss.search.budget import Unknown
from symloss.search.study import Outcome

Kind = TypeVar("Kind", bound=Finding)


class Result(Displayed, ABC):
    """The theorems that were found about one statement, and the reasons for those that were not.

    A result is data. If it can answer a new question, its driver gives it the function to ask.
    """

    _statement: Statement

    @property
    @abstractmethod
    def problem(self) -> Problem:
        """The task, the labels and the kind of output that the results hold for."""

    @abstractmethod
    def _outcomes(self) -> Iterable[Outcome | None]:
        """The answer to each question, in the certificate's order."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """The JSON output of the command."""

    @property
    def theorems(self) -> list[Theorem]:
        """Everything that the kernel has checked."""
        return [x for x in dict.fromkeys(self._outcomes()) if isinstance(x, Theorem)]

    @property
    def lemmas(self) -> list[str]:
        """The textbook theorems that the proofs rest on."""
        return lemmas_of(self.theorems)

    @cached_property
    def certificate(self) -> dict[str, Any] | None:
        """The theorems and their proofs, as JSON data for ``verify``. None if there are none."""
        return certificate.write(self._statement, self.theorems) if self.theorems else None


def found_in(outcome: Outcome | None, kind: type[Kind]) -> Kind | None:
    """The finding, if there is a theorem and its finding is of this kind."""
    if isinstance(outcome, Theorem) and isinstance(outcome.found, kind):
        return outcome.found
    return None


def lemmas_of(theorems: Iterable[Theorem]) -> list[str]:
    return sorted({lemma for theorem in theorems for lemma in theorem.lemmas})


def reasons_of(outcomes: Mapping[str, Outcome]) -> dict[str, str]:
    """Why each question without an answer has none."""
    return {key: x.reason for key, x in outcomes.items() if isinstance(x, Unknown)}
