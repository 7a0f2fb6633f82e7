"""Formulas, numbers and sets of minimisers, as the rows of a report have them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from symloss.formulas.printing import plain, show
from symloss.formulas.readability import size
from symloss.formulas.simplify import neat
from symloss.kernel.terms import HALF, NIL, Term, between, subterms, var
from symloss.kernel.text.parser import parse_formula
from symloss.losses.loss import Loss
from symloss.numeric.evaluation import decimal, evaluate
from symloss.render.reports.report import (
    Condition,
    Equation,
    Expression,
    Relation,
    Row,
    Span,
    Words,
    spans_of,
)
from symloss.render.text.cases import Case
from symloss.render.text.minimisers import case_in_words
from symloss.render.text.naming import named, names_in_use
from symloss.render.text.prose import Display, Text, in_words, is_too_long, plain_math

_LONGEST = 400  # characters of a formula, with those of its named parts
_LINE = 80  # characters of an answer that is given on one line
_LONGEST_NUMBER = 24  # characters
_DIGITS = 6
_FOR_DISPLAY = ("star", "apply", "interval", "decimal", "vector", "expect")


def expression(term: Term) -> Expression:
    return Expression(plain_math(term), term)


def condition(term: Term) -> Condition:
    """In words, as in "0 < a <= 1 and w = 2", and with a decimal beside any irrational bound."""
    return Condition("".join(map(_text, spans(in_words(term)))), term)


def posteriors_between(low: Term, high: Term) -> Condition:
    return condition(between(low, var("p"), high))


def _with_a_decimal(term: Term) -> Term:
    return var(beside_a_decimal(term)) if _is_opaque(term) else term


def _is_opaque(term: Term) -> bool:
    """Whether it is a number whose size cannot be seen at a glance."""
    if term.names or term.op == "oo" or any(x.op in _FOR_DISPLAY for x in subterms(term)):
        return False
    return term.op != "num" or (term.data.q > 10 and "/" in plain_math(term))


def beside_a_decimal(term: Term) -> str:
    """A formula, followed by its value if it is a number that is no decimal already.

    Of a number that is long to write, only the value is given.

    >>> from symloss.kernel.text.parser import parse_formula
    >>> [beside_a_decimal(parse_formula(x)) for x in ("1/4", "1/(1 + E)", "1e-7", "1/(w + 1)")]
    ['1/4 (0.25)', '1/(E + 1) (about 0.268941)', '1e-7', '1/(w + 1)']
    """
    text = plain_math(term)
    if term.names or term.op == "oo" or (term.op == "num" and "/" not in text):
        return text
    if term is HALF:
        return text
    value = evaluate(term)
    digits = decimal(value, _DIGITS)
    if term.op == "num" and parse_formula(digits) is term:
        return f"{text} ({digits})"
    if digits == "1":  # which would hide on which side of 1 it is
        gap = evaluate(neat(1 - term, cancel=True))
        digits = f"1 {'-' if gap > 0 else '+'} {decimal(abs(gap), _DIGITS)}"
    return f"about {digits}" if len(text) > _LONGEST_NUMBER else f"{text} (about {digits})"


def rounded(digits: str) -> str:
    """A certified decimal, cut short if it is long."""
    return digits if len(digits) < 12 else f"{float(digits):.{_DIGITS}g} (rounded)"


def equation_rows(
    label: str, left: Expression, term: Term, loss: Loss, after: tuple[Span, ...] = ()
) -> Iterator[Row]:
    """``left = term`` and then ``after``, with a row for each named part that does not fit."""
    if term.op == "cases":
        pairs = zip(term.args[1::2], term.args[::2], strict=True)
        yield from case_rows(label, left, [Case(test, (value,)) for test, value in pairs], loss)
        if after:
            yield Row("", ("  in each case", *after))
        return
    if is_too_long(term):
        yield Row(label, too_long(show(term)))
        return
    short = named(plain(term), names_in_use(loss), loss.meaning.domain)
    parts = [Equation(expression(name), expression(part)) for name, part in short.definitions]
    equations = [Equation(left, expression(short.term)), *parts]
    yield from rows_of_equations(label, equations, after, show(term))


def rows_of_equations(
    label: str, equations: Sequence[Equation], after: tuple[Span, ...], in_json: str
) -> Iterator[Row]:
    """The first equation, and then the others, which name its parts."""
    first, *parts = equations
    length = sum(len(equation.text) for equation in equations)
    if length > _LONGEST:
        yield Row(label, too_long(in_json))
    elif len(parts) == 1 and length < _LINE:
        yield Row(label, (first, *after, ", with ", parts[0]))
    else:
        yield Row(label, (first, *after))
        yield from _definition_rows(parts)


def too_long(formula: str) -> str:
    return f"{len(formula)} characters: see --json"


def spans(text: Text) -> tuple[Span, ...]:
    """Prose, as a report has it."""
    found: list[Span] = []
    for part in text:
        math = part.math if isinstance(part, Display) else part
        if isinstance(math, str):
            found.append(math)
        elif isinstance(math, Term):
            found.append(expression(math))
        else:
            typed = [x if isinstance(x, str) else _with_a_decimal(x) for x in math]
            found.append(Relation(plain_math(tuple(typed)), math))
    return tuple(found)


def case_rows(label: str, left: Expression, cases: Sequence[Case], loss: Loss) -> Iterator[Row]:
    """As in "z* = 1 if p > 1/2, -1 if p < 1/2, and anything in [-1, 1] at p = 1/2"."""
    cases, definitions = _with_names(cases, loss)
    parts = [spans(case_in_words(case)) for case in cases]
    if sum(map(_length, parts)) > 2 * _LONGEST:
        yield Row(label, f"{len(cases)} cases: see --json")
        return
    if sum(map(_length, parts)) < _LINE:
        yield Row(label, (left, " = ", *listed(parts)))
    else:
        yield Row(label, (left, " = ", *parts[0]))
        yield from (Row("", (" " * len(left.text), " = ", *part)) for part in parts[1:])
    yield from _definition_rows([Equation(*map(expression, pair)) for pair in definitions])


def _with_names(cases: Sequence[Case], loss: Loss) -> tuple[list[Case], list[tuple[Term, Term]]]:
    """With names for the repeated parts of the longest formula, and what they stand for."""
    longest = max((value for case in cases for value in case.values), key=size, default=NIL)
    short = named(longest, names_in_use(loss), loss.meaning.domain)
    renamed = [
        Case(test, tuple(short.term if value is longest else value for value in values))
        for test, values in cases
    ]
    return renamed, short.definitions


def _definition_rows(parts: Sequence[Equation]) -> Iterator[Row]:
    return (Row("", ("  and " if n else "  with ", part)) for n, part in enumerate(parts))


def _length(words: Sequence[Span]) -> int:
    return sum(map(len, map(_text, words)))


def _text(span: Span) -> str:
    return span if isinstance(span, str) else span.text


def listed(parts: Sequence[Words], word: str = "and") -> tuple[Span, ...]:
    """As in "a, b, and c", or "a, and b"."""
    found: list[Span] = []
    for index, part in enumerate(parts):
        if index == len(parts) - 1 and index > 0:
            found.append(f", {word} ")
        elif index > 0:
            found.append(", ")
        found += spans_of(part)
    return tuple(found)
