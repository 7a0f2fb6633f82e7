"""The columns that a table can have, and the kinds of problem that each is for."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import NamedTuple

from symloss.kernel.errors import InputError
from symloss.losses.properties import ALL_PROPERTIES, Property
from symloss.losses.regression import REGRESSION_PROPERTIES

# A row's kind: a binary loss or one of N classes, by its output; a regression loss; or a CFM.
_BINARY = frozenset({"binary q", "binary z"})
_CLASSES = frozenset({"classes q", "classes z"})
_REGRESSION, _CFM = frozenset({"regression"}), frozenset({"cfm"})
_LOSSES = _BINARY | _CLASSES | _REGRESSION


class Column(NamedTuple):
    """``legend`` explains a heading that is not plain. ``is_theory`` if it needs ``--all``."""

    heading: str
    kinds: frozenset[str]
    is_verdict: bool = False
    is_theory: bool = False
    legend: str | None = None


def _verdict(entry: Property) -> Column:
    kinds = _BINARY if entry.binary_only else _BINARY | _CLASSES
    kinds = frozenset(kind for kind in kinds if entry.applies_to(kind[-1]))
    kinds |= {"convex": _REGRESSION, "calibrated": _CFM}.get(entry.name, frozenset())
    return Column(entry.heading, kinds, True, entry.name == "noise_tolerant", entry.legend)


COLUMNS = {
    "formula": Column("Formula", _LOSSES | _CFM),
    "margin": Column("Margin form", frozenset({"binary z"})),
    "condition": Column("f' condition", _LOSSES),
    "optimum": Column("Optimum", _LOSSES | _CFM),
    "posterior": Column("Posterior map", _BINARY | _CLASSES),
    "threshold": Column("Threshold", _BINARY | _CFM),
    "hessian": Column("Hessian", _LOSSES),
    "minimal_risk": Column("Minimal risk", _BINARY, is_theory=True),
    "regret_bound": Column("Regret bound", _BINARY, is_theory=True),
    "weight": Column("Weight", _BINARY, is_theory=True),
    "strongly_proper": Column("Least weight", _BINARY, is_theory=True),
    **{
        name: Column(entry.heading, _REGRESSION, True, legend=entry.legend)
        for name, entry in REGRESSION_PROPERTIES.items()
        if name not in ALL_PROPERTIES
    },
    **{name: _verdict(entry) for name, entry in ALL_PROPERTIES.items()},
    "strictly_increasing": Column("Rising", _CFM, True, legend="sigma is strictly increasing"),
}
_DEFAULT = ("formula", "optimum", "posterior", "proper", "sigmoid_is_posterior")
_DEFAULT_VERDICTS = ("learns_mean", "learns_median", "rank_preserving", "calibrated", "convex")
_THEORY = ("optimum", "minimal_risk", "regret_bound", "convex", "noise_tolerant")
GROUPS = ("properties", "theory", "all")


def columns_named(columns: str | Iterable[str] | None, kinds: Collection[str]) -> tuple[str, ...]:
    """The columns that were asked for, or the usual ones for rows of these kinds.

    >>> columns_named(None, {"regression"})
    ('formula', 'optimum', 'learns_mean', 'learns_median', 'convex')
    """

    def suitable(names: Iterable[str]) -> list[str]:
        return [name for name in names if not COLUMNS[name].kinds.isdisjoint(kinds)]

    if columns is None:
        extra = ["threshold"] if "cfm" in kinds else []
        return tuple(suitable([*_DEFAULT, *extra, *_DEFAULT_VERDICTS]))
    groups = {
        "properties": (name for name, x in COLUMNS.items() if x.is_verdict and not x.is_theory),
        "theory": ["margin" if set(kinds) == {"binary z"} else "formula", *_THEORY],
        "all": (name for name in COLUMNS if name != "margin"),
    }
    texts = [columns] if isinstance(columns, str) else columns
    names: list[str] = []
    for word in (word for text in texts for word in text.replace(",", " ").split()):
        name = word.lower().replace("-", "_")
        if name not in (*COLUMNS, *GROUPS):
            raise InputError(
                f"there is no column {word!r}\n"
                f"Choose from {', '.join(COLUMNS)}; or {', or '.join(GROUPS)}."
            )
        names += suitable(groups[name]) if name in groups else [name]
    if not names:
        raise InputError("choose at least one column")
    return tuple(dict.fromkeys(names))
