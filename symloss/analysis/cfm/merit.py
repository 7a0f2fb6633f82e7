"""A figure of merit as a row of a table or a curve of a plot, before it is analysed."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from symloss.analysis.cfm.driver import SIGMAS, _read
from symloss.kernel.caching import cached_property
from symloss.kernel.cfm.statement import CfmStatement
from symloss.kernel.text.reading import PartialLosses
from symloss.losses.text import Where, conditions


@dataclass(frozen=True)
class Merit:
    """The arguments of ``cfm``, with the part of a ``Loss``'s interface that rows need.

    >>> Merit("flat").parameters, Merit("flat").given("m=3").parameters
    (('m',), ())
    """

    formula: str
    where: tuple[str, ...] = ()
    classes: Any = "any"
    example: Mapping[str, str] = field(default_factory=dict, compare=False)

    @cached_property
    def statement(self) -> CfmStatement:
        return _read(self.formula, self.where, self.classes)

    @property
    def meaning(self) -> PartialLosses:
        return self.statement.reading

    @property
    def parameters(self) -> tuple[str, ...]:
        return self.meaning.parameters

    @property
    def name(self) -> str | None:
        name = self.formula.strip().lower()
        return name if name in SIGMAS else None

    def checked(self) -> Merit:
        """Itself, or else the ``InputError`` that reading it raises."""
        _ = self.statement
        return self

    def given(self, where: Where = (), *, example: Mapping[str, str] | None = None) -> Merit:
        return replace(
            self, where=self.where + conditions(where), example={**self.example, **(example or {})}
        )
