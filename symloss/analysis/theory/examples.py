"""Shows that a theorem's hypotheses can be met, by an example that is given or found."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

from symloss.analysis.alternatives import refuse_hidden_alternatives
from symloss.kernel.errors import InputError, Rejected
from symloss.kernel.proofs import conjuncts
from symloss.kernel.rules import defined
from symloss.kernel.terms import TRUE, Term, all_of, var
from symloss.kernel.theory.language import at, is_plain
from symloss.kernel.theory.logic import Abstraction
from symloss.kernel.theory.reading import read_head
from symloss.kernel.theory.statement import TheoryStatement
from symloss.kernel.theory.witness import Witness
from symloss.losses.text import Formula, as_text
from symloss.search.budget import Budget
from symloss.search.claims import attempt
from symloss.search.points.numbers import precision
from symloss.search.points.ranges import seems_to_hold
from symloss.search.theory.examples import Choice, ModelSearch, unknown_of, unknowns_in

Values: TypeAlias = "Mapping[str, Formula | Sequence[Formula]]"

_HOW = (
    "Give a formula for each unknown function and a value for each name, "
    'as in example={"f(u)": "u**2", "x": 1}'
)


def as_formulas(statement: TheoryStatement, values: Values, keyword: str) -> dict[str, str]:
    """The values as text. A defined name keeps its definition, so it is left out."""
    if not isinstance(values, Mapping):
        usage = f'{keyword}={{"f(u)": "u**2", "x": 1}}'
        raise InputError(f"{keyword} maps names to values, as in {usage}")
    chosen = {str(head): x for head, x in values.items() if not statement.defines(str(head))}
    return {head: _tabulated(head, value) for head, value in chosen.items()}


def _tabulated(head: str, value: object, level: int = 0) -> str:
    """A formula for a list of values at 1, 2, ..., or for a list of such lists."""
    if not isinstance(value, list | tuple):
        return as_text(value)
    parameters = read_head(head)[1]
    if not value or level >= len(parameters):
        raise InputError(f"{head} takes a formula, or one list of values for each of its indices")
    *entries, text = (_tabulated(head, entry, level + 1) for entry in value)
    for number, entry in reversed(list(enumerate(entries, 1))):
        text = f"where({parameters[level]} == {number}, {entry}, {text})"
    return text


def check_example(statement: TheoryStatement, example: Mapping[str, str]) -> None:
    """Refuse values that are malformed, or that are seen to break a hypothesis."""
    try:
        statement.check_heads(example)
        for name, value in Witness(example, "example").point.items():
            with precision():
                if not seems_to_hold(defined(value)):
                    raise InputError(f"the example's value for {name} is not a real number")
        number = ModelSearch(statement.given, statement.functions, example, (), Budget()).broken()
    except Rejected as error:
        raise InputError(f"the example cannot be used: {error}") from None
    if number is not None:
        text = statement.hypotheses[number]
        note = "\nDerivatives are taken by the chain rule, which gives none at a kink."
        raise InputError(f"the example does not satisfy {text}" + (note if "'" in text else ""))


def check_alternatives(statement: TheoryStatement, budget: Budget) -> None:
    """Refuse a hypothesis or a guard that the order of its parts makes stronger than it looks."""
    taken = unknowns_in(*statement.given, statement.conclusion)
    known = [part for part in conjuncts(statement.conditions) if is_plain(part)]
    assumed: list[Sequence[Term]] = [[], *_guards(statement.conclusion, taken)]
    assumed += [
        [*guards, claim] for guards, claim in _opened(statement.conditions, taken) if guards
    ]
    for parts in assumed:
        condition = all_of(*known, *filter(is_plain, parts))
        refuse_hidden_alternatives(condition, budget, Abstraction(condition.names))


def exemplify(
    statement: TheoryStatement, example: Mapping[str, str], hints: Sequence[Choice], budget: Budget
) -> str | None:
    """Give the statement its example, or say why a proof of it might be vacuous."""
    used = unknowns_in(*statement.given, statement.conclusion)
    values = {head: text for head, text in example.items() if unknown_of(head) in used}
    if statement.conditions is not TRUE:
        search = ModelSearch(statement.given, statement.functions, values, hints, budget)
        found = search.find()
        proof = None if found is None else attempt(search.prover, statement.example_goal(found))
        if found is None or proof is None:
            return _not_found(statement, search, is_given=bool(values))
        statement.add_example(found, proof)
        values = found
    likely = [*example.items(), *values.items(), *hints]
    for guards in _guards(statement.conclusion, used):
        hypotheses = [*statement.given, *guards]
        if ModelSearch(hypotheses, statement.functions, {}, likely, budget).find() is None:
            return (
                "no example meets the guard of a forall in the claim, so it may say nothing. "
                f"{_HOW}, with values for the variables of the forall"
            )
    return None


def _not_found(statement: TheoryStatement, search: ModelSearch, *, is_given: bool) -> str:
    if is_given and search.unproved is not None:
        return f"it was not shown that the example meets {statement.hypotheses[search.unproved]}"
    verb = "the example could not be completed" if is_given else "no example of them was found"
    return (
        f"the claim follows from the hypotheses, but {verb}, and they may be contradictory. {_HOW}"
    )


def _guards(sentence: Term, taken: frozenset[str]) -> list[tuple[Term, ...]]:
    """Each set of guards that stands around a part of a claim."""
    found = (tuple(x for x in guards if x is not TRUE) for guards, _ in _opened(sentence, taken))
    return [guards for guards in dict.fromkeys(found) if guards]


def _opened(sentence: Term, taken: frozenset[str]) -> Iterator[tuple[list[Term], Term]]:
    """Each part without a forall, and its guards. Variables are free, under their typed names."""
    for part in conjuncts(sentence):
        if part.op != "forall":
            yield [], part
            continue
        name = part.args[0].data.partition("\N{MIDDLE DOT}")[0]
        while name in taken:
            name += "_"
        guard, claim = at(part.args[0], var(name)).args
        inner = list(_opened(claim, taken | {name})) or [([], TRUE)]
        yield from (([guard, *guards], rest) for guards, rest in inner)
