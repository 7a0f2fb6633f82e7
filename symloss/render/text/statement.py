"""A loss and its hypotheses, as an author states them."""

from __future__ import annotations

import re

from symloss.formulas.simplify import neat
from symloss.formulas.transform import transform
from symloss.kernel.classes.reading import ClassLosses
from symloss.kernel.proofs import conjuncts
from symloss.kernel.regression.reading import RegressionLoss
from symloss.kernel.regression.statement import RegressionStatement
from symloss.kernel.terms import NIL, ONE, TRUE, Term, all_of, call, var
from symloss.kernel.text.parser import Parser, parse_formula
from symloss.kernel.text.reading import PartialLosses
from symloss.kernel.text.source import Source
from symloss.losses.loss import Loss
from symloss.render.text.latex import applied
from symloss.render.text.notation import LOSS, RISK
from symloss.render.text.prose import Chain, Text, in_words, say
from symloss.render.text.vectors import (
    as_vector,
    indexed,
    numbers_of,
    read_vectors,
    vectors_of,
    with_indices,
)
from symloss.results.base import Result

_FUNCTIONS = {"f": ("f", 0), "f-prime": ("f", 1), "h-prime": ("h", 1), "margin": ("phi", 0)}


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
    source, meaning = Source(loss.formula), loss.meaning
    if loss.form in _FUNCTIONS:
        name, primes = _FUNCTIONS[loss.form]
        return (
            applied(name, var("u"), primes=primes),
            "=",
            Parser(source, meaning.fixed).read_formula(),
        )
    outputs = map(var, loss.outputs or [loss.output])
    head = applied(name, *outputs, var("y"), primes=loss.form == "gradient")
    if not isinstance(meaning, ClassLosses) or loss.form or loss.targets:
        return head, "=", Parser(source, meaning.fixed).read_formula()
    formula = read_vectors(loss.formula, numbers_of(loss))
    whole = Term("sum", (formula,)) if meaning.summed else formula
    return head, "=", with_indices(whole, vectors_of(loss))


def partial_losses(loss: Loss, name: str) -> list[Chain]:
    """The losses, or slopes, of a positive and a negative example, in terms of the definition."""
    x, primes = var(loss.output), int(loss.reading.slopes)

    def at_target(target: Term) -> Term:
        if loss.form == "margin":
            return applied("phi", neat((2 * target - 1) * x))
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
    if loss.noise:
        rates = [Parser(Source(text), loss.meaning.fixed).read_formula() for text in loss.noise]
        flips = zip(rates, values, values[::-1], strict=True)
        values = [
            own if rate is NIL else (1 - rate) * own + rate * other for rate, own, other in flips
        ]
    heads = (applied(LOSS, x, label, primes=primes) for label in (ONE, NIL))
    return [(head, "=", value) for head, value in zip(heads, values, strict=True)]


def parameter_ranges(reading: PartialLosses | ClassLosses | RegressionLoss) -> list[Text]:
    """The fixed values, and the range of the other parameters."""
    found = [
        say("{}", (var(name), "=", as_vector(value.args) if value.op == "list" else value))
        for name, value in reading.fixed.items()
    ]
    if reading.domain is not TRUE:
        found.append(in_words(reading.domain))
    unbounded = (name for name in reading.parameters if name not in reading.domain.names)
    return found + [say("real {}", var(name)) for name in unbounded]


def hypotheses(loss: Loss) -> list[Text]:
    """All that is given of the parameters, of the labels and of the outputs."""
    reading = loss.meaning
    found = parameter_ranges(reading)
    if isinstance(reading, ClassLosses):
        bounds = transform(reading.loss.each, _with_an_index)
    elif isinstance(reading, PartialLosses):
        bounds = reading.posteriors
    else:
        outputs = (reading.ranges[name].contains(var(name)) for name in reading.outputs)
        bounds = all_of(*conjuncts(reading.labels), *(x for y in outputs for x in conjuncts(y)))
    if bounds is not TRUE:
        found.append(in_words(bounds))
    if loss.targets:
        mixing = " (mixed)" if reading.soft_targets == "mixture" else ""
        found.append(say("targets {} and {}{}", *map(parse_formula, loss.targets), mixing))
    return found


def has_parameters(result: Result) -> bool:
    """Whether a counterexample had values to choose: of numbers, of vectors, or of N."""
    statement = result._statement
    if isinstance(statement, RegressionStatement):  # whose names include y and the outputs
        return bool(statement.reading.parameters)
    return bool(statement.names)


def _with_an_index(node: Term) -> Term:
    return indexed(var(node.data[0]), "i") if node.op == "entry" else node


def risk_of(output: Term, primes: int = 0) -> Term:
    return applied(RISK, output, primes=primes)


def capital(text: Text) -> Text:
    first, *rest = text
    return Text([first[:1].upper() + first[1:] if isinstance(first, str) else first, *rest])
