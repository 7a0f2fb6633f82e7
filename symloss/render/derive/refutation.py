"""Puts a counterexample into words: what is chosen, and what the kernel has shown of it."""

from __future__ import annotations

from collections.abc import Mapping

from symloss.kernel.binary.properties import P
from symloss.kernel.terms import HALF, NIL, Term, var
from symloss.losses.loss import Loss
from symloss.numeric.evaluation import evaluate
from symloss.render.text.prose import Math, Text, listed, say
from symloss.render.text.statement import risk_of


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
    elif name == "convex":
        left, middle, right = (given[key] for key in ("left", "middle", "right"))
        outputs = say("the outputs {}", (left, "<", middle, "<", right))
        chosen += [(var("y"), "=", given["y"]), outputs]
    elif name in ("calibrated", "rank_preserving", "hessian_positive"):
        chosen.append((P, "=", given["p"]))
        shown = _of_minimisers(loss, name, given)
    else:
        chosen += [(var(key), "=", value) for key, value in given.items()]
    return listed(chosen), shown


def _of_minimisers(loss: Loss, name: str, given: Mapping[str, Term]) -> Text:
    x, value = var(loss.output), given.get(loss.output)
    if value is None:
        return say("there is not exactly one minimiser")
    if name == "calibrated":
        centre = HALF if loss.output == "q" else NIL
        side = "<=" if evaluate(given["p"]) > 0.5 else ">="
        return say("if there is a minimiser, there is one with {}", (x, side, centre))
    if (other := given.get(f"{loss.output}_other")) is not None:
        return say("both {} and {} are minimisers", (x, "=", value), (x, "=", other))
    only = say("no output but {} can be a minimiser", (x, "=", value))
    if value.op == "oo" or (loss.output == "q" and evaluate(value) in (0, 1)):
        return say("{}, and that is an end of the range", only)
    return say(
        "{}, and if it is one, {} fails or is undefined there", only, (risk_of(x, 2), ">", NIL)
    )
