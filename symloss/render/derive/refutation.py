"""Puts a counterexample into words: what is chosen, and what the kernel has shown of it."""

from __future__ import annotations

from collections.abc import Mapping

from symloss.kernel.binary.properties import P
from symloss.kernel.terms import Term, var
from symloss.losses.loss import Loss
from symloss.losses.properties import ALL_PROPERTIES
from symloss.render.derive.wording import worded
from symloss.render.text.prose import Math, Text, say, series


def refutation(loss: Loss, name: str, point: Mapping[str, Term]) -> tuple[Text, Text]:
    """The values to take, and what follows for the minimisers. That is empty if it is plain."""
    given = dict(point)
    chosen: list[Math | Text] = [(var(key), "=", given.pop(key)) for key in loss.parameters]
    shown = Text()
    if "p_low" in given:
        low, high = given.pop("p_low"), given.pop("p_high")
        chosen.append(say("the posteriors {} and {}", low, high))
        if f"{loss.output}_skipped" in given:
            shown = say("some posterior between them has two minimisers")
        else:
            shown = say("the minimiser, if each has just one, does not rise from one to the other")
    elif "middle" in given:
        left, middle, right = (given[key] for key in ("left", "middle", "right"))
        outputs = say("the outputs {}", (left, "<", middle, "<", right))
        chosen += [(var("y"), "=", given["y"]), outputs]
    elif (wording := ALL_PROPERTIES[name].refutation) is not None:
        chosen.append((P, "=", given["p"]))
        shown = worded(wording(given, loss.output), loss.output, given)
    else:
        chosen += [(var(key), "=", value) for key, value in given.items()]
    return series(chosen), shown
