"""Notices code that takes another kind of output than it was said to take."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from symloss.lift.calling.code import name_of
from symloss.lift.calling.options import Request
from symloss.lift.lifted import Lifted
from symloss.losses.notes import Caveat
from symloss.losses.problem import Ambiguous
from symloss.losses.sharing import names_in

_SWITCH = "from_logits"  # as Keras calls it, and the code that follows Keras
_SQUASHED = re.compile(r"\b(sigmoid|softplus|softmax|logsumexp)\(-?q\)")


def refuse_logits(function: Callable[..., Any], request: Request) -> None:
    """Stop if the code is to get logits, and a switch that the user left alone says otherwise."""
    given = set(request.arguments).union(*map(names_in, request.where))
    if request.output != "logit" or _SWITCH in given:
        return
    setting = getattr(function, _SWITCH, None)
    if setting is None:
        with suppress(KeyError, TypeError, ValueError):  # it has no such argument, or no signature
            setting = inspect.signature(function).parameters[_SWITCH].default
    if setting is False:
        raise Ambiguous(
            f"{name_of(function)} has {_SWITCH}=False, so it takes probabilities.",
            [
                ("If the model gives probabilities, use", "--output probability"),
                ("If it gives logits, train with, and add,", f"--arg {_SWITCH}=True"),
                ("To see what logits do to it as it is, add", f"--arg {_SWITCH}=False"),
            ],
        )


def with_doubt_on_output(lifted: Lifted) -> Lifted:
    """A second sigmoid is a real bug in training, so it is analysed, and pointed out."""
    if lifted.problem.output != "probability" or not _SQUASHED.search(lifted.value):
        return lifted
    doubt = Caveat(
        "The code applies a sigmoid or a softmax to what was said to be a probability already. "
        "If it takes logits, use --output logit."
    )
    return replace(lifted, notes=(doubt, *lifted.notes))
