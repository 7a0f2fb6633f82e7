"""Puts a counterexample to a property of a classification loss into words.

Each wording says what the kernel's ``failure`` shows for those keys, and no more.
"""

from __future__ import annotations

from collections.abc import Mapping

from symloss.kernel.classes.reading import ClassLosses
from symloss.kernel.findings import Assignment, Fails, Written
from symloss.kernel.terms import HALF, NIL, ONE, call, var
from symloss.losses.loss import Loss
from symloss.numeric.evaluation import evaluate
from symloss.render.text.prose import Chain, Text, say, series
from symloss.render.text.vectors import as_vector

_TRUTHFUL = ("proper", "strictly_proper", "sigmoid_is_posterior")


def parameters_in(loss: Loss, values: Assignment) -> dict[str, Written]:
    """The part of a counterexample that sets the loss's parameters and free vectors."""
    vectors = loss.meaning.loss.free if isinstance(loss.meaning, ClassLosses) else ()
    return {name: values[name] for name in (*loss.parameters, *vectors) if name in values}


def valuation(values: Mapping[str, Written]) -> Text:
    """As in "a = 1 and b = 2"."""
    return series(_is(name, value) for name, value in values.items())


def explained(loss: Loss, failure: Fails) -> Text | None:
    """What goes wrong at the counterexample, or None if its keys have no wording."""
    if loss.regression:
        return None
    setting = parameters_in(loss, failure.counterexample)
    rest = {key: x for key, x in failure.counterexample.items() if key not in setting}
    wording = _of_a_binary_loss if loss.is_binary else _of_several_classes
    words = wording(loss, failure.name or "", rest)
    if words is None or not setting:
        return words
    return say("with {}, {}", valuation(setting), words)


def _is(name: str, value: Written) -> Chain:
    is_a_vector = value.text.startswith("[")
    return var(name), "=", as_vector([x.term for x in value.entries]) if is_a_vector else value.term


def _at(values: Assignment) -> Text:
    return say("at {}, ", _is("p", values["p"])) if "p" in values else Text()


def _of_a_binary_loss(loss: Loss, name: str, values: Assignment) -> Text | None:
    x, at = loss.output, _at(values)
    # As in the kernel, x stands for the output's own name in a key such as q_other.
    keyed = {"x" + key[1:] if key[0] == x else key: value for key, value in values.items()}
    outputs = {key: _is(x, value) for key, value in keyed.items()}
    posteriors = [_is("p", values[key]) for key in ("p_low", "p_high") if key in values]
    match sorted(keyed):
        case ["p", "x"] if name in _TRUTHFUL:
            truth = (var(x), "=", var("p") if x == "q" else call("logit", var("p")))
            return say("{}{} {} {}", at, outputs["x"], _beats(name), truth)
        case ["p", "x"] if name == "calibrated":
            side = "above" if evaluate(values["p"].term) > 0.5 else "below"
            return say("{}the optimum need not be {} {}", at, side, HALF if x == "q" else NIL)
        case ["p", "x"] if name == "hessian_positive":
            only = values[x].term
            is_an_end = only.op == "oo" or (x == "q" and only in (NIL, ONE))
            fault = "an end of the range" if is_an_end else "where the Hessian is 0 or undefined"
            return say("{}the optimum can only be {}, {}", at, outputs["x"], fault)
        case ["p"]:
            return say("{}there is not exactly one optimum", at)
        case ["p", "x", "x_other"]:
            return say("{}{} and {} are both optimal", at, outputs["x"], outputs["x_other"])
        case ["p_high", "p_low", "x"]:
            return say("the optimum need not rise from {} to {}", *posteriors)
        case ["p_high", "p_low", "x_skipped"]:
            text = "between {} and {}, the optimum jumps over {}"
            return say(text, *posteriors, outputs["x_skipped"])
        case ["x", "x_other"] if name == "noise_tolerant":
            text = "the two labels' losses have different sums at {} and at {}"
            return say(text, outputs["x"], outputs["x_other"])
        case ["x"] if name == "noise_tolerant":
            return say("the two labels' slopes do not cancel at {}", outputs["x"])
        case ["x"] if name == "symmetric":
            here, (positive, negative) = values[x].term, _examples(loss)
            mirror = (var(x), "=", 1 - here if x == "q" else -here)
            return say(
                "{} at {} is treated unlike {} at {}", positive, outputs["x"], negative, mirror
            )
        case ["left", "middle", "right", "y"]:
            example = _examples(loss)[values["y"].term is NIL]
            return say("for {}, {}", example, _above_the_chord(x, values))
    return None


def _beats(name: str) -> str:
    return "does better than" if name == "proper" else "does at least as well as"


def _examples(loss: Loss) -> tuple[str, str]:
    if loss.problem.task == "preference":
        return "a win", "a loss"
    return "a positive example", "a negative example"


def _above_the_chord(x: str, values: Assignment) -> Text:
    left, middle, right = (_is(x, values[key]) for key in ("left", "middle", "right"))
    return say("at {} it is above its chord from {} to {}", middle, left, right)


def _of_several_classes(loss: Loss, name: str, values: Assignment) -> Text | None:
    x, at = loss.output, _at(values)
    match sorted(values):
        case ["p", output] if output == x and name in _TRUTHFUL:
            return say("{}{} {} the truth", at, _is(x, values[x]), _beats(name))
        case ["p"] if name == "calibrated":
            return say("{}a likeliest class need not come out on top", at)
        case ["p"] if name == "hessian_positive":
            return say("{}there is no single interior optimum with a positive Hessian", at)
        case ["left", "middle", "right", "y"]:
            return say("for the class {}, {}", values["y"].text, _above_the_chord(x, values))
        case ["left", "right"] if name == "noise_tolerant":
            text = "the sum of the loss over the labels differs at {} and at {}"
            return say(text, _is(x, values["left"]), _is(x, values["right"]))
    return None
