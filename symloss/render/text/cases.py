"""Splits formulas into cases, each with the shortest condition that is found for it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from symloss.formulas.paths import is_impossible, opposite
from symloss.formulas.printing import plain
from symloss.formulas.readability import size
from symloss.formulas.simplify import neat, setting
from symloss.formulas.transform import transform
from symloss.kernel import signs
from symloss.kernel.binary.properties import P
from symloss.kernel.context import Context
from symloss.kernel.proofs import conjuncts
from symloss.kernel.terms import (
    ANY,
    FALSE,
    NEG,
    NIL,
    ONE,
    POS,
    TRUE,
    ZERO,
    Term,
    all_of,
    any_of,
    call,
    compare,
    substitute,
    subterms,
)

_MOST_CASES = 24
Path = dict[tuple[Term, Term], int]  # the signs that each difference of two sides may have


class Case(NamedTuple):
    """Where the condition holds, the formulas have these values."""

    condition: Term
    values: tuple[Term, ...]


def cases_of(terms: Sequence[Term], domain: Term) -> list[Case]:
    """The cases of several formulas at once, for 0 < p < 1 and parameters in the domain.

    If there are too many to read, there is one, in which the formulas keep their ``where``.

    >>> from symloss.formulas.printing import show
    >>> from symloss.kernel.text.parser import parse_formula
    >>> ends = [parse_formula(f"where(p {relation} 1/2, 1, -1)") for relation in (">", ">=")]
    >>> [(show(test), *map(show, values)) for test, values in cases_of(ends, TRUE)]
    [('p > 1/2', '1', '1'), ('p < 1/2', '-1', '-1'), ('p == 1/2', '-1', '1')]
    """
    region, whole = setting(domain), tuple(map(plain, terms))
    paths: dict[tuple[Term, ...], list[Path]] = {}
    for count, (path, values) in enumerate(_leaves(whole, {}, region)):
        if count == _MOST_CASES:
            return [Case(TRUE, whole)]
        paths.setdefault(values, []).append(path)
    cases = []
    for values, ways in paths.items():
        conditions = [_shortest(path, region) for path in _merged(ways, region)]
        condition = TRUE if TRUE in conditions else any_of(*dict.fromkeys(conditions))
        cases.append(Case(condition, tuple(_within(x, condition, region) for x in values)))
    return in_reading_order(cases)


def in_reading_order(cases: Sequence[Case]) -> list[Case]:
    """Those about the same parameters together, and among them from high posteriors to low."""
    settings = list(dict.fromkeys(_about_parameters(case) for case in cases))
    return sorted(cases, key=lambda case: (settings.index(_about_parameters(case)), _place(case)))


def tidied(condition: Term, domain: Term) -> Term:
    """The same condition within the domain, with p on the left and nothing that is implied.

    >>> from symloss.formulas.printing import show
    >>> from symloss.kernel.text.parser import parse_condition
    >>> show(tidied(parse_condition("1/2 < p and p > 1/4 or p == 1/2"), TRUE))
    'p >= 1/2'
    """
    if condition in (TRUE, FALSE):
        return condition
    truth = call("where", plain(condition), ONE, NIL)
    shorter = [test for test, (value,) in cases_of([truth], domain) if value is ONE]
    return shorter[0] if shorter and size(shorter[0]) <= size(condition) else plain(condition)


def as_cases(term: Term, domain: Term) -> Term:
    """The formula as a definition by cases, for display, if it branches at its top."""
    if term.op != "where":
        return term
    cases = cases_of([term], domain)
    if len(cases) == 1:
        return cases[0].values[0]
    return Term("cases", tuple(part for test, (value,) in cases for part in (value, test)))


def _leaves(
    terms: tuple[Term, ...], path: Path, region: Context
) -> Iterator[tuple[Path, tuple[Term, ...]]]:
    test = _first_comparison(terms)
    if test is None:
        yield path, terms
        return
    for condition, truth in ((test, TRUE), (opposite(test), FALSE)):
        sides, allowed = _facing(condition)
        narrower = path | {sides: path.get(sides, ANY) & allowed}
        if narrower[sides] and not is_impossible(_conditions(narrower), region):
            yield from _leaves(tuple(_decided(x, test, truth) for x in terms), narrower, region)


def _first_comparison(terms: Sequence[Term]) -> Term | None:
    """One in the test of an outermost ``where``, which has no ``where`` of its own."""
    for term in terms:
        branches = [part for part in subterms(term) if part.op == "where"]
        if branches:
            return next(x for x in subterms(branches[-1].args[0]) if x.op == "compare")
    return None


def _facing(comparison: Term) -> tuple[tuple[Term, Term], int]:
    """Its two sides, with the posterior or else the names on the left."""
    left, right = comparison.args
    if right is P or (not left.names and right.names):
        return (right, left), signs.flip(comparison.data)
    return (left, right), comparison.data


def _conditions(path: Path) -> list[Term]:
    return [compare(left, allowed, right) for (left, right), allowed in path.items()]


def _decided(term: Term, comparison: Term, truth: Term) -> Term:
    def fold(node: Term) -> Term:
        if node is comparison:
            return truth
        if node.op == "not" and node.args[0] in (TRUE, FALSE):
            return FALSE if node.args[0] is TRUE else TRUE
        if node.op == "and":
            return FALSE if FALSE in node.args else all_of(*node.args)
        if node.op == "or":
            return TRUE if TRUE in node.args else any_of(*node.args)
        if node.op == "where" and node.args[0] in (TRUE, FALSE):
            return node.args[1] if node.args[0] is TRUE else node.args[2]
        return node

    return transform(term, fold)


def _merged(paths: list[Path], region: Context) -> list[Path]:
    """With two paths as one, if they differ in only one comparison that is not implied."""
    for ways in (paths, [_pruned(path, region) for path in paths]):
        for first, second in combinations(ways, 2):
            keys = first | second
            differing = [key for key in keys if first.get(key, ANY) != second.get(key, ANY)]
            if len(differing) == 1:
                (key,) = differing
                union = first | {key: first.get(key, ANY) | second.get(key, ANY)}
                others = [path for path in ways if path is not first and path is not second]
                return _merged([{k: x for k, x in union.items() if x != ANY}, *others], region)
    return paths


def _pruned(path: Path, region: Context) -> Path:
    """Without the comparisons that follow from the others."""
    kept = dict(path)
    for sides in sorted(path, key=lambda sides: -sum(map(size, sides))):
        others = {key: allowed for key, allowed in kept.items() if key != sides}
        if is_impossible(_conditions(others | {sides: ANY & ~path[sides]}), region):
            kept = others
    return kept


def _shortest(path: Path, region: Context) -> Term:
    """The path's condition. The comparisons of the parameters come last."""
    kept = _conditions(_pruned(path, region))
    return all_of(*sorted(kept, key=lambda condition: "p" not in condition.names))


def _within(value: Term, condition: Term, region: Context) -> Term:
    """With the value of any name that the condition fixes."""
    fixed = {
        part.args[0].data: part.args[1]
        for part in conjuncts(condition)
        if part.op == "compare" and part.data == ZERO and part.args[0].op == "var"
    }
    if value.names.isdisjoint(fixed):
        return value
    return min(value, neat(substitute(value, fixed), region), key=size)


def _about_parameters(case: Case) -> frozenset[Term]:
    return frozenset(part for part in conjuncts(case.condition) if "p" not in part.names)


def _place(case: Case) -> int:
    """High posteriors come first, then middling and low ones, and single posteriors last."""
    bounds = {x.data for x in conjuncts(case.condition) if x.op == "compare" and x.args[0] is P}
    if ZERO in bounds:
        return 3
    is_above, is_below = (any(x & ~ZERO == side for x in bounds) for side in (POS, NEG))
    return 1 + is_below - is_above
