"""A loss, its hypotheses and its properties, as an author states them."""

from __future__ import annotations

import re

from symloss.formulas.printing import show
from symloss.formulas.simplify import neat
from symloss.kernel.binary.properties import P
from symloss.kernel.errors import InputError
from symloss.kernel.terms import HALF, NIL, ONE, TRUE, Term, call, var
from symloss.kernel.text.parser import Parser, parse_formula
from symloss.kernel.text.source import Source
from symloss.losses.loss import Loss
from symloss.numeric.evaluation import decimal, evaluate
from symloss.render.text.latex import applied, starred
from symloss.render.text.notation import LOSS, RISK
from symloss.render.text.prose import Chain, Text, in_words, joined, say

_FUNCTIONS = {"f": ("f", 0), "f-prime": ("f", 1), "h-prime": ("h", 1)}


def refuse_classes(loss: Loss, command: str) -> None:
    if "classes" in loss.spec:
        raise InputError(f"{command} takes a binary loss. For N classes, use analyze.")


def problem_of(loss: Loss) -> Text:
    """The problem's sentence, with the output as a symbol that a notation can rename."""
    # A name in quotes is an argument or a key of the user's code.
    first, *rest = re.split(rf"(?<![\w`']){loss.output}(?![\w`'])", loss.problem.sentence)
    spans: list[str | Term] = [first]
    for words in rest:
        spans += [var(loss.output), words]
    return Text(span for span in spans if span != "")


def definition(loss: Loss, name: str = LOSS) -> Chain:
    """The formula as it was typed, with the values of the fixed parameters."""
    formula = Parser(Source(loss.formula), loss.reading.fixed).read_formula()
    if loss.form in _FUNCTIONS:
        name, primes = _FUNCTIONS[loss.form]
        return applied(name, var("u"), primes=primes), "=", formula
    return applied(name, var(loss.output), var("y"), primes=loss.form == "gradient"), "=", formula


def partial_losses(loss: Loss, name: str) -> list[Chain]:
    """The losses, or slopes, of a positive and a negative example, in terms of the definition."""
    x, primes = var(loss.output), int(loss.reading.slopes)

    def at_target(target: Term) -> Term:
        if loss.form == "h-prime":
            slope = applied("h", x, primes=1)
            return slope if target is NIL else slope * (x - target) / x
        if loss.form in ("f", "f-prime"):
            if target is ONE:
                distance, direction = 1 - x, -ONE
            elif target is NIL:
                distance, direction = x, ONE
            else:
                distance, direction = call("abs", x - target), call("sign", x - target)
            value = applied("f", distance, primes=primes)
            return direction * value if primes else value
        return applied(name, x, target, primes=primes)

    targets = [parse_formula(text) for text in loss.spec.get("targets", ("1", "0"))]
    if loss.reading.soft_targets == "mixture":
        values = [d * at_target(ONE) + (1 - d) * at_target(NIL) for d in targets]
    else:
        values = [at_target(d) for d in targets]
    heads = (applied(LOSS, x, label, primes=primes) for label in (ONE, NIL))
    return [(head, "=", value) for head, value in zip(heads, values, strict=True)]


def hypotheses(loss: Loss) -> list[Text]:
    """The fixed values, the range of the other parameters, and the targets."""
    reading = loss.reading
    found = [say("{}", (var(name), "=", value)) for name, value in reading.fixed.items()]
    if reading.domain is not TRUE:
        found.append(in_words(reading.domain))
    found += [say("real {}", var(x)) for x in loss.parameters if x not in reading.domain.names]
    if loss.targets:
        mixing = " (mixed)" if reading.soft_targets == "mixture" else ""
        found.append(say("targets {} and {}{}", *map(parse_formula, loss.targets), mixing))
    return found


def risk_of(output: Term, primes: int = 0) -> Term:
    return applied(RISK, output, primes=primes)


def valued(pairs: list[tuple[Term, Term]]) -> list[Chain]:
    """Each name with its value: exactly if that is short, or to as many digits as set it apart."""
    exact = [neat(value, cancel=True) for _, value in pairs]
    numbers = [evaluate(value) for value in exact if not value.names]
    counts = {digits: len({decimal(x, digits) for x in numbers}) for digits in (6, 12, 24, 48)}
    digits = max(counts, key=counts.__getitem__)
    return [
        (name, "=", value)
        if value.names or len(show(value)) <= 12
        else (name, "~", Term("decimal", (), decimal(evaluate(value), digits)))
        for (name, _), value in zip(pairs, exact, strict=True)
    ]


def clause(name: str, output: str, *, holds: bool) -> Text:
    """That the loss has a property, or that it lacks it, to go inside a sentence."""
    verb = "is" if holds else "is not"
    if name == "sigmoid_is_posterior":
        how = "is" if holds else "is not always"
        return say(f"{{}} {how} the posterior", call("sigmoid", starred(output)))
    if name == "hessian_positive":
        return say(f"the risk {'has' if holds else 'can lack'} a non-degenerate interior minimum")
    kinds = {"calibrated": "classification calibrated", "rank_preserving": "rank preserving"}
    return say(f"the loss {verb} {kinds.get(name, name.replace('_', ' '))}")


def meaning(name: str, output: str, *, slopes: bool = False) -> Text:
    """What a property says, of a loss that may be known only by its ``slopes``."""
    x, best = var(output), starred(output)
    centre = HALF if output == "q" else NIL
    match name:
        case "proper":
            return say("{} is a minimiser", (x, "=", P))
        case "strictly_proper":
            return say("{} is the only minimiser", (x, "=", P))
        case "sigmoid_is_posterior":
            return say("{} is the only minimiser", (x, "=", call("logit", P)))
        case "rank_preserving":
            return say("the minimiser is unique, and increases strictly with {}", P)
        case "calibrated":
            sides = [((best, side, centre), (P, side, HALF)) for side in "><"]
            return joined((say("{} if {}", *side) for side in sides), ", and ")
        case "convex":
            return say("for either label, its slope in {} never decreases", x)
        case "symmetric":
            equal = (applied(LOSS, x, ONE), "=", applied(LOSS, 2 * centre - x, NIL))
            return say("{}, up to a constant" if slopes else "{}", equal)
    return say("the minimiser is unique and interior, with {}", (risk_of(best, 2), ">", NIL))


def capital(text: Text) -> Text:
    first, *rest = text
    return Text([first[:1].upper() + first[1:] if isinstance(first, str) else first, *rest])
