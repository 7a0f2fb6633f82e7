"""Puts a counterexample to a property of a loss into words.

Each wording says what the kernel's ``failure`` shows for those keys, and no more.
"""

from __future__ import annotations

from collections.abc import Mapping

from symloss.kernel.classes.reading import ClassLosses
from symloss.kernel.findings import Assignment, Fails, Written
from symloss.kernel.terms import HALF, NIL, ONE
from symloss.losses.loss import Loss
from symloss.numeric.evaluation import evaluate
from symloss.render.reports.formulas import listed
from symloss.render.reports.report import Condition, Span
from symloss.render.text.prose import plain_math

_TRUTHFUL = ("proper", "strictly_proper", "sigmoid_is_posterior")
Spans = tuple[Span, ...]


def parameters_in(loss: Loss, values: Assignment) -> dict[str, Written]:
    """The part of a counterexample that sets the loss's parameters and free vectors."""
    vectors = loss.meaning.loss.free if isinstance(loss.meaning, ClassLosses) else ()
    return {name: values[name] for name in (*loss.parameters, *vectors) if name in values}


def setting_words(values: Mapping[str, Written]) -> Spans:
    return listed([_is(name, value) for name, value in values.items()])


def explained(loss: Loss, failure: Fails) -> Spans | None:
    """What goes wrong at the counterexample, or None if its keys have no wording."""
    setting = parameters_in(loss, failure.counterexample)
    rest = {key: x for key, x in failure.counterexample.items() if key not in setting}
    if loss.regression:
        return None
    wording = _of_a_binary_loss if loss.is_binary else _of_several_classes
    words = wording(loss, failure.name or "", rest)
    if words is None or not setting:
        return words
    return "with ", *setting_words(setting), ", ", *words


def _is(name: str, value: Written) -> Condition:
    text = value.text if value.text.startswith("[") else plain_math(value.term)
    return Condition(f"{name} = {text}")


def _of_a_binary_loss(loss: Loss, name: str, values: Assignment) -> Spans | None:
    x = loss.output
    keys = sorted("x" + key[1:] if key[0] == x else key for key in values)
    at = ("at ", _is("p", values["p"]), ", ") if "p" in values else ()
    match keys:
        case ["p", "x"] if name in _TRUTHFUL:
            truth = Condition("q = p" if x == "q" else "z = logit(p)")
            verb = " does better than " if name == "proper" else " does at least as well as "
            return *at, _is(x, values[x]), verb, truth
        case ["p", "x"] if name == "calibrated":
            side = "above" if evaluate(values["p"].term) > 0.5 else "below"
            return *at, f"the optimum need not be {side} {plain_math(HALF if x == 'q' else NIL)}"
        case ["p", "x"] if name == "hessian_positive":
            only = values[x].term
            is_an_end = only.op == "oo" or (x == "q" and only in (NIL, ONE))
            fault = "an end of the range" if is_an_end else "where the Hessian is 0 or undefined"
            return *at, "the optimum can only be ", _is(x, values[x]), f", {fault}"
        case ["p"]:
            return *at, "there is not exactly one optimum"
        case ["x", "x_other"] if name == "noise_tolerant":
            both = _is(x, values[x]), " and at ", _is(x, values[f"{x}_other"])
            return "the two labels' losses have different sums at ", *both
        case ["x"] if name == "noise_tolerant":
            return "the two labels' slopes do not cancel at ", _is(x, values[x])
        case ["p", "x", "x_other"]:
            both = _is(x, values[x]), " and ", _is(x, values[f"{x}_other"])
            return *at, *both, " are both optimal"
        case ["p_high", "p_low", "x"]:
            low, high = (_is("p", values[key]) for key in ("p_low", "p_high"))
            return "the optimum need not rise from ", low, " to ", high
        case ["p_high", "p_low", "x_skipped"]:
            low, high = (_is("p", values[key]) for key in ("p_low", "p_high"))
            skipped = _is(x, values[f"{x}_skipped"])
            return "between ", low, " and ", high, ", the optimum jumps over ", skipped
        case ["x"] if name == "symmetric":
            here = values[x].term
            mirror = Condition(f"{x} = {plain_math(1 - here if x == 'q' else -here)}")
            positive, negative = _examples(loss)
            return (
                f"{positive} at ",
                _is(x, values[x]),
                f" is treated unlike {negative} at ",
                mirror,
            )
        case ["left", "middle", "right", "y"]:
            example = _examples(loss)[values["y"].term is NIL]
            return f"for {example}, ", *_above_the_chord(x, values)
    return None


def _examples(loss: Loss) -> tuple[str, str]:
    if loss.problem.task == "preference":
        return "a win", "a loss"
    return "a positive example", "a negative example"


def _above_the_chord(x: str, values: Assignment) -> Spans:
    left, middle, right = (_is(x, values[key]) for key in ("left", "middle", "right"))
    return "at ", middle, " it is above its chord from ", left, " to ", right


def _of_several_classes(loss: Loss, name: str, values: Assignment) -> Spans | None:
    x = loss.output
    at = ("at ", _is("p", values["p"]), ", ") if "p" in values else ()
    match sorted(values):
        case ["p", output] if output == x and name in _TRUTHFUL:
            verb = "does better than" if name == "proper" else "does at least as well as"
            return *at, _is(x, values[x]), f" {verb} the truth"
        case ["p"] if name == "calibrated":
            return *at, "a likeliest class need not come out on top"
        case ["p"] if name == "hessian_positive":
            return *at, "there is no single interior optimum with a positive Hessian"
        case ["left", "middle", "right", "y"]:
            return f"for the class {values['y']}, ", *_above_the_chord(x, values)
    return None
