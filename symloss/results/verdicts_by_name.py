"""What the results of every kind of loss share: each property's verdict is an attribute."""

from collections.abc import Mapping
from typing import Any

from symloss.losses.loss import Loss
from symloss.losses.problem import Problem
from symloss.results.base import Result
from symloss.results.verdict import Verdict


class VerdictsByName(Result):
    """A result about one loss, in which ``result.convex`` is ``result.properties["convex"]``."""

    loss: Loss
    properties: Mapping[str, Verdict]

    def __getattr__(self, name: str) -> Verdict:
        if name not in vars(self).get("properties", ()):
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")
        return self.properties[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.properties]

    @property
    def _symbols(self) -> Mapping[str, Any]:
        return self.loss.symbols

    @property
    def problem(self) -> Problem:
        """The task, the labels and the kind of output that the results hold for."""
        return self.loss.problem
