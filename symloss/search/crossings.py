"""Examples and counterexamples with a value that has no formula, and is known only as a root."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import islice, product

from flint import arb, fmpq

from symloss.formulas.printing import plain, show
from symloss.kernel import algebra
from symloss.kernel.certificate import Theorem, goal_of
from symloss.kernel.errors import Rejected
from symloss.kernel.findings import Fails, assignment_of
from symloss.kernel.proofs import Goal, Proof
from symloss.kernel.roots import Root, root_in
from symloss.kernel.statements import ClaimStatement
from symloss.kernel.terms import Term, all_of, num, substitute, var
from symloss.search.budget import Budget, OutOfTime
from symloss.search.claims import QUICK
from symloss.search.points.grid import Values, box_of, simple_values, switches
from symloss.search.points.numbers import (
    Point,
    along,
    precision,
    sign_changes,
    simplest,
    spell,
    spread,
)
from symloss.search.points.roots import hopeful
from symloss.search.polynomials.line import real_roots_of
from symloss.search.polynomials.prover import ClaimProver

_MAX_TRIES = 12  # points that are put to the kernel
_WIDTHS = (0, 1, 3, 8)  # powers of ten, of the interval around a root

Texts = dict[str, str]


def refute_at_root(statement: ClaimStatement, budget: Budget) -> Theorem | None:
    """A counterexample at which one variable is a root of a formula in the claim or its range."""
    domain = statement.reading.domain

    def stored(values: Texts) -> dict[str, object]:
        return Fails(assignment_of(values)).stored()

    failure = all_of(domain, statement.reading.denial)
    found = _search(domain, failure, lambda values: goal_of(statement, stored(values)), budget)
    return None if found is None else Theorem(statement, stored(found[0]), found[1])


def find_root_example(statement: ClaimStatement, budget: Budget) -> bool:
    """Give the statement an example in which one variable is such a root."""
    found = _search(statement.conditions, statement.conditions, statement.example_goal, budget)
    if found is not None:
        statement.add_example(*found)
    return found is not None


def _search(
    domain: Term, condition: Term, goal_at: Callable[[Texts], Goal], budget: Budget
) -> tuple[Texts, Proof] | None:
    try:
        with precision(), budget.allowance(_MAX_TRIES * QUICK):
            for values in islice(_candidates(domain, condition, budget), _MAX_TRIES):
                if proof := _prove(goal_at(values), values, budget):
                    return values, proof
    except (OutOfTime, Rejected, RecursionError):
        pass
    return None


def _prove(goal: Goal, values: Texts, budget: Budget) -> Proof | None:
    (root,) = filter(None, (root_in(name, text) for name, text in values.items()))
    prover = ClaimProver(budget)
    with budget.allowance(QUICK):
        return prover.close(prover.step(goal, "at_root", root.formula, root.low, root.high))
    return None


def _candidates(domain: Term, condition: Term, budget: Budget) -> Iterator[Texts]:
    """Points at which numbers cannot show the condition to be false."""
    region = box_of(domain)
    for name in sorted(condition.names):
        others = sorted(condition.names - {name})
        rows = (simple_values(region, other)[:4] for other in others)
        for numbers in islice(product(*rows), 16):
            base: Values = dict(zip(others, map(num, numbers), strict=True))
            budget.spend(20)
            try:
                on_line = substitute(condition, base)
            except Rejected:
                continue
            for root in _roots(on_line, name):
                texts = {other: spell(value) for other, value in base.items()}
                texts[name] = f"root_of({', '.join(map(show, root[1:]))})"
                yield dict(sorted(texts.items()))


def _roots(condition: Term, name: str) -> Iterator[Root]:
    region = box_of(condition)
    line = spread(*region.span(var(name))[:2])
    for term in switches(condition):
        form = hopeful(region, term, poles=True)
        for factor, exponent in () if form is None else algebra.factors(form)[1]:
            if exponent < 0 or factor.names != {name}:
                continue
            places = real_roots_of(factor) or sign_changes(along(factor, name), line)
            for place in sorted(places, key=abs):
                near = arb(place, 1e-30 * (1 + abs(float(place))))
                if Point({name: near}).truth(condition) is not False:
                    yield from _brackets(name, plain(factor), place, places)


def _brackets(name: str, formula: Term, place: fmpq, places: list[fmpq]) -> Iterator[Root]:
    """Ever narrower intervals with simple ends, which hold this root and none of the others."""
    for digits in _WIDTHS:
        width, slack = fmpq(1, 10**digits), fmpq(1, 10**25)
        low, high = simplest(place - width, place - slack), simplest(place + slack, place + width)
        if sum(low <= other <= high for other in places) == 1:
            yield Root(name, formula, num(low), num(high))
