"""Checks a statement's range before anything is proved of it, and takes the user's example."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from symloss.analysis.alternatives import refuse_hidden_alternatives
from symloss.formulas.printing import show
from symloss.kernel.errors import InputError
from symloss.kernel.proofs import conjuncts
from symloss.kernel.rules import defined
from symloss.kernel.statements import Statement, is_whole
from symloss.kernel.terms import ANY, Term, compare, substitute
from symloss.kernel.text.parser import parse_condition, parse_formula
from symloss.kernel.text.reading import empty_range
from symloss.kernel.text.source import Source
from symloss.losses.text import Formula, as_text
from symloss.results.verdict import assignment
from symloss.search.budget import Budget
from symloss.search.claims import FULL, find_example, is_empty
from symloss.search.points.numbers import precision
from symloss.search.points.ranges import seems_to_hold

_GLANCE = 300  # steps, which are enough to find a point of an ordinary range


def check_range(
    statement: Statement, example: Mapping[str, Formula] | None, budget: Budget
) -> None:
    """Refuse a range that is proved empty, and an example that is not in it.

    The example may leave names out. A statement that is still without an example afterwards gets a
    longer search, from ``lack_of_example``, when something is to be proved of it.
    """
    given = _values(statement, {} if example is None else example)
    refuse_hidden_alternatives(statement.conditions, budget)
    if not given and statement.example_values is not None:
        return
    if find_example(statement, given, budget, _GLANCE):
        return
    if is_empty(statement.conditions, budget):
        raise empty_range(_ranges(statement))
    if given:
        _refuse_outside(statement, given, budget)
        find_example(statement, given, budget, FULL)


def _sides(statement: Statement) -> Sequence[Any]:
    """The two losses of a comparison, or else the statement itself."""
    return getattr(statement, "sides", [statement])


def _ranges(statement: Statement) -> list[str]:
    texts = (text for side in _sides(statement) for text in side.spec.get("where") or ())
    return list(dict.fromkeys(texts))


def _fixed(statement: Statement) -> dict[str, Term]:
    return {k: x for side in _sides(statement) for k, x in side.reading.fixed.items()}


def _values(statement: Statement, example: Mapping[str, Formula]) -> dict[str, str]:
    """The example as text, without the names that the range fixes."""
    if not isinstance(example, Mapping):
        raise InputError('an example maps names to values, as in example={"x": "sqrt(2)"}')
    texts = {Source(str(name)).spelled: _number(name, value) for name, value in example.items()}
    point = {name: parse_formula(text) for name, text in texts.items()}
    fixed = _fixed(statement) if texts else {}
    for name, value in point.items():
        if name in statement.counts and not is_whole(value):
            raise InputError(f"{name} counts the classes, so it cannot be {texts[name]}")
        if name in statement.names:
            continue
        if name not in fixed:
            names = ", ".join(sorted(statement.names))
            fix = f"The names are: {names}." if names else "It has no name that needs a value."
            raise InputError(f"the example gives a value to {name}, which is not free here\n{fix}")
        same = substitute(compare(value, "==", fixed[name]), point)
        if not same.names and not _seems(same):
            raise InputError(f"the example has {name} = {texts[name]}, but the range fixes {name}")
    return {name: text for name, text in texts.items() if name in statement.names}


def _number(name: object, value: object) -> str:
    if isinstance(value, list | tuple) or (isinstance(value, str) and value.startswith("[")):
        raise InputError(f"in an example {name} is one number, which stands for each entry")
    text = as_text(value)
    term = parse_formula(text)
    if term.names or not _seems(defined(term)):
        raise InputError(f"the example's value for {name} is not a real number: {text}")
    return text


def _seems(condition: Term) -> bool:
    with precision():
        return seems_to_hold(condition)


def _refuse_outside(statement: Statement, given: Mapping[str, str], budget: Budget) -> None:
    point = {name: parse_formula(text) for name, text in given.items()}
    for part in conjuncts(statement.conditions):
        here = substitute(part, point)
        if part.names & point.keys() and not here.names and not _seems(here):
            typed = next(_as_typed(statement, part))
            raise InputError(f"the example {assignment(given)} does not satisfy {typed}")
    if is_empty(substitute(statement.conditions, point), budget):
        ranges = " and ".join(_ranges(statement))
        raise InputError(
            f"no point with {assignment(given)}, as in the example, satisfies {ranges}"
        )


def _as_typed(statement: Statement, part: Term) -> Iterator[str]:
    """Texts for a part of the range, starting with the user's own if that can be found."""
    for text in _ranges(statement):
        with suppress(InputError):  # a value, or a condition on a vector
            if part in conjuncts(parse_condition(text, _fixed(statement))):
                yield text
    is_existence = part.op == "compare" and part.data == ANY
    yield f"the need for {show(part.args[0])} to be defined" if is_existence else show(part)
