"""Proposes formulas for an unknown function, and values for a name, in an example."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice, product

from symloss.formulas.printing import show
from symloss.formulas.transform import transform
from symloss.kernel.errors import Rejected
from symloss.kernel.proofs import conjuncts
from symloss.kernel.signs import flip
from symloss.kernel.terms import (
    HALF,
    NIL,
    ONE,
    POS,
    ZERO,
    Term,
    all_of,
    num,
    substitute,
    subterms,
    var,
)
from symloss.kernel.text.parser import parse_formula, settle
from symloss.kernel.theory.language import order_of
from symloss.kernel.theory.witness import Witness
from symloss.search.budget import Budget
from symloss.search.claims import QUICK
from symloss.search.points.grid import Values
from symloss.search.points.numbers import spell
from symloss.search.points.ranges import solved_points, tidied

# Puts in the values that are already chosen. It raises Rejected if a function still lacks one.
Concrete = Callable[[Term], Term]

SIZES = ("2", "3", "1", "4", "5")
NUMBERS = ("1/2", "1", "3/4", "1/4", "2", "0", "-1", "3")

_CURVES = ("u**2", "u", "-u", "exp(u)", "-u**2")
# At 1 and 2, the first two are distributions, and the last three a margin, a rival and a label.
_TABLES = ("(3 - u)/3", "u/3", "1/2", "1", "0", "1 - 2*u/3", "3 - u", "where(u == 1, 1, 0)")
_OTHERS = (
    *("sigmoid(u)", "u**2/2", "-log(1 - u)", "exp(-u)", "1/3", "1/4", "3/4", "-1", "2", "u**3"),
    *("1 - u", "(1 - u)**2", "2**(-u)", "log(u)", "sqrt(u)", "1/u", "abs(u)", "sin(u)"),
)
_FAMILIES = (
    *("A*u + B", "A*u**2 + B*u + C", "A*u**3 + B*u + C", "A*exp(u) + B", "A*exp(-u) + B"),
    *("A*log(u) + B", "A*cos(pi*u) + B"),
)
_POINTS = (HALF, ONE, num(2))
_FITTING = 60  # steps for one family
_OF_TWO = ("(u - v)**2/2", "u + v", "u*v", "u - v", "(u - v)**2", "where(u == v, 1, 0)")


def familiar(parameters: tuple[str, ...]) -> Iterator[str]:
    """Formulas that vary come before constants, so that an example is not needlessly flat."""
    first, last = var(parameters[0]), var(parameters[-1])
    if first is not last:
        for text in _OF_TWO:
            yield show(substitute(parse_formula(text), {"u": first, "v": last}))
    for text in (*_CURVES[:2], *_TABLES, *_CURVES[2:], *_OTHERS):
        for variable in dict.fromkeys((last, first)):
            yield show(substitute(parse_formula(text), {"u": variable}))


def read_off(
    name: str, parameters: tuple[str, ...], sentences: Iterable[Term], concrete: Concrete
) -> Iterator[str]:
    """Formulas from hypotheses that all but give the function, as f(u) > exp(u) does."""
    for sentence in sentences:
        while sentence.op == "forall":
            sentence = sentence.args[0].args[0].args[1]
        if sentence.op != "compare":
            continue
        left, right = sentence.args
        for atom, other, signs in (
            (left, right, sentence.data),
            (right, left, flip(sentence.data)),
        ):
            if atom.op != "apply" or atom.data != name or order_of(atom) != 0:
                continue
            pairs = zip(atom.args[1:], parameters, strict=True)
            renamed = {x.data: var(parameter) for x, parameter in pairs if x.op == "var"}
            margin = 0 if signs & ZERO else 1 if signs & POS else -1
            with suppress(Rejected):
                formula = tidied(substitute(concrete(other) + margin, renamed))
                if formula.names <= set(parameters):
                    yield show(formula)


def fitted(
    name: str, parameter: str, sentences: Sequence[Term], values: Mapping[str, str], budget: Budget
) -> Iterator[str]:
    """Members of a few families, whose coefficients meet the sentences at some points.

    ``values`` holds the other unknowns. The coefficients become further arguments of the function,
    so that each sentence turns into a condition on them.
    """
    coefficients = tuple(var(f"{x}\N{MIDDLE DOT}") for x in "ABC")
    widened = _with_arguments(all_of(*sentences), name, coefficients)
    arity = next(len(x.args) for x in subterms(widened) if x.op == "apply" and x.data == name)
    head = f"{name}({', '.join(['u', *(f'v{k}' for k in range(arity - 5)), 'A', 'B', 'C'])})"
    for family in _FAMILIES:
        found: list[Values] = []
        with suppress(Rejected), budget.allowance(_FITTING):
            witness = Witness({**values, head: family})
            condition = witness(substitute(widened, witness.point))
            found += islice(solved_points(_at_samples(condition, coefficients), budget), 1)
        for point in found:
            chosen = {x.data[0]: point.get(x.data, NIL) for x in coefficients}
            yield show(tidied(substitute(parse_formula(family), {**chosen, "u": var(parameter)})))


def _with_arguments(term: Term, name: str, extra: tuple[Term, ...]) -> Term:
    def widened(part: Term) -> Term:
        is_own = part.op == "apply" and part.data == name
        return Term("apply", part.args + extra, name) if is_own else part

    return transform(term, widened)


def _at_samples(condition: Term, kept: Iterable[Term]) -> Term:
    """The condition at a few values of its other variables, without guards that are decided."""
    bound = sorted(condition.names - {x.data for x in kept})
    rows = islice(product(_POINTS, repeat=len(bound)), 9)
    instances = (substitute(condition, dict(zip(bound, row, strict=True))) for row in rows)
    return all_of(*dict.fromkeys(conjuncts(settle(all_of(*instances)))))


def solved(name: str, sentences: Iterable[Term], concrete: Concrete, budget: Budget) -> list[str]:
    """Values of a name that meet the sentences, if only at one point of each quantifier."""
    found: list[str] = []
    with suppress(Rejected), budget.allowance(QUICK // 4):
        condition = all_of(*map(concrete, sentences))
        bound = condition.names - {name}
        is_equation = any(x.op == "compare" and x.data == ZERO for x in subterms(condition))
        for value in (HALF, ONE) if bound and is_equation else (HALF,):
            here = substitute(condition, dict.fromkeys(bound, value))
            points = islice(solved_points(here, budget), 3)
            found += [spell(point[name]) for point in points if name in point]
    return found
