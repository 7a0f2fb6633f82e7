"""Proposes counterexamples: a few familiar functions, short sums and simple values."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice, product

from symloss.formulas.printing import show
from symloss.kernel.errors import Rejected
from symloss.kernel.terms import Term, all_of, holds, negate, num, substitute, subterms
from symloss.kernel.theory.language import TOTALS, is_plain
from symloss.kernel.theory.statement import TheoryStatement
from symloss.kernel.theory.witness import Witness
from symloss.search.budget import Budget
from symloss.search.points.grid import PointSearch
from symloss.search.points.numbers import precision

_FAMILIAR = (
    "{}**2",
    "{}",
    "1/2",
    "-{}",
    "-log(1 - {})",
    "exp({})",
    "0",
    "{}**3",
    "1 - {}**2",
    "1",
    "exp(-{})",
)
MAX_CHOICES = 20  # of formulas for all the unknown functions together
MAX_POINTS = 40  # for each choice


def counterexamples(statement: TheoryStatement, budget: Budget) -> Iterator[dict[str, str]]:
    """Each breaks the claim, and meets the hypotheses that have no quantifier."""
    parts = list(subterms(*statement.given, statement.conclusion))
    if not is_plain(statement.conclusion) or any(part.op in ("limit", "iid") for part in parts):
        return
    used = {part.data for part in parts if part.op == "apply"}
    unknown = {name: f.parameters for name, f in statement.functions.items() if name in used}
    sizes = [part.args[0] for part in parts if part.op in TOTALS]
    sizes += [part.args[2] for part in parts if part.op == "apply" and part.data == "index"]
    names = [size.data for size in sizes if size.op == "var"]
    for length in (2, 1) if names else (2,):
        yield from _of_length(statement, unknown, dict.fromkeys(names, num(length)), budget)


def _of_length(
    statement: TheoryStatement,
    unknown: dict[str, tuple[str, ...]],
    lengths: dict[str, Term],
    budget: Budget,
) -> Iterator[dict[str, str]]:
    whole = all_of(*statement.given, statement.conclusion)
    domain = substitute(all_of(*filter(is_plain, statement.given)), lengths)
    failure = negate(substitute(statement.conclusion, lengths))
    numbers = range(len(_FAMILIAR))
    choices = sorted(islice(product(numbers, repeat=len(unknown)), 1000), key=sum)[:MAX_CHOICES]
    for choice in dict.fromkeys([*choices, *((number,) * len(unknown) for number in numbers)]):
        formulas = {
            f"{name}({', '.join(parameters)})": _FAMILIAR[number].format(parameters[0])
            for number, (name, parameters) in zip(choice, unknown.items(), strict=True)
        }
        witness, point = Witness(formulas), None
        try:
            with precision(), budget.allowance(10 * MAX_POINTS):
                free = whole.names - lengths.keys()
                search = PointSearch(witness(domain), holds(witness(failure)), budget, free)
                point = next(search.grid(MAX_POINTS), None)
            if point is None:
                continue
            values = formulas | {name: show(value) for name, value in {**lengths, **point}.items()}
            statement.counterexample(values)
        except Rejected:
            continue
        yield values
