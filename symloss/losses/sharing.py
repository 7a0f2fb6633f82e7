"""Gives each of several losses the conditions that speak of its parameters."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

from symloss.kernel.classes.reading import ClassLosses
from symloss.kernel.errors import InputError
from symloss.kernel.text.parser import CONSTANTS
from symloss.kernel.text.source import Source
from symloss.losses.loss import Loss

_PIN = re.compile(r"^(\s*(\w+)\s*)=(?!=)")


def names_in(condition: str) -> set[str]:
    """The names in a condition, which may be ``name=value``.

    >>> sorted(names_in("w = 2*k"))
    ['k', 'w']
    """
    return Source(_PIN.sub(r"\1==", condition)).names - CONSTANTS.keys()


def concerns(condition: str, loss: Loss) -> bool:
    """Whether the condition fixes or bounds just this loss's parameters or real variables."""
    pin = _PIN.match(condition)
    names = names_in(condition)
    vectors = loss.meaning.loss.free if isinstance(loss.meaning, ClassLosses) else ()
    own = {*loss.parameters, *vectors}
    if loss.regression and not pin:
        own |= {"y", *(loss.outputs or "z")}
    return pin[2] in own if pin else bool(names) and names <= own


def share(losses: Sequence[Loss], where: Sequence[str], used: Collection[str] = ()) -> list[Loss]:
    """A name is one parameter, so one loss's bounds on it hold for the others too.

    Every condition must concern some loss, unless it is among those already ``used``.
    """
    for condition in where:
        if condition not in used and not any(concerns(condition, loss) for loss in losses):
            names = ", ".join(sorted({name for loss in losses for name in loss.parameters}))
            raise InputError(
                f"--where {condition} is not about the parameters of any one loss\n"
                + (f"The free parameters are: {names}." if names else "None has a free parameter.")
            )
    # A parameter with a value for each label is matched up label by label, and not here.
    bounds = [
        text
        for loss in losses
        for text in loss.where
        if not _PIN.match(text) and names_in(text).isdisjoint(loss.per_label)
    ]
    return [loss.given([t for t in (*where, *bounds) if concerns(t, loss)]) for loss in losses]
