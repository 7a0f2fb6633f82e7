"""Proposes formulas for an unknown function, and values for a name, in an example."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice

from symloss.kernel.errors import Rejected
from symloss.kernel.generic.language import order_of
from symloss.kernel.parser import parse_formula
from symloss.kernel.printing import show
from symloss.kernel.signs import flip
from symloss.kernel.terms import HALF, ONE, POS, ZERO, Term, all_of, substitute, subterms, var
from symloss.search.budget import Budget
from symloss.search.claims import QUICK
from symloss.search.numbers import spell
from symloss.search.ranges import solved_points, tidied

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


def fitted(
    name: str, parameters: tuple[str, ...], sentences: Iterable[Term], concrete: Concrete
) -> Iterator[str]:
    """Formulas that are read off hypotheses such as f(u) > exp(u), f(0) == 3 or f'(u) == 2."""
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
            if atom.op == "apply" and atom.data == name:
                with suppress(Rejected):
                    target = concrete(other) + (0 if signs & ZERO else 1 if signs & POS else -1)
                    found = _through(atom, tidied(target), parameters, concrete)
                    yield from (show(x) for x in found if x.names <= set(parameters))


def _through(
    atom: Term, target: Term, parameters: tuple[str, ...], concrete: Concrete
) -> Iterator[Term]:
    """Functions for which a value or a derivative equals the target."""
    points, u = list(map(concrete, atom.args[1:])), var(parameters[0])
    pairs = zip(points, parameters, strict=True)
    target = substitute(target, {x.data: var(name) for x, name in pairs if x.op == "var"})
    if order_of(atom) == 0:
        for text in () if points[0].names else _CURVES:
            curve = parse_formula(text)
            yield substitute(curve, {"u": u}) + target - substitute(curve, {"u": points[0]})
        yield target
    elif order_of(atom) == 1:  # these integrate a constant, a line and an exponential
        yield target * u
        yield (target + substitute(target, {u.data: 0 * ONE})) * u / 2
        yield target
    elif order_of(atom) == 2:
        yield target * u**2 / 2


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
