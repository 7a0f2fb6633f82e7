"""Follows the paths through nested ``where``, and drops those that no point can take."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from symloss.formulas.derivatives import choose
from symloss.kernel.context import Context
from symloss.kernel.errors import Rejected
from symloss.kernel.proofs import conjuncts, suppose
from symloss.kernel.terms import ANY, FALSE, TRUE, Term, compare, negate, rebuild, subterms

_MOST_BRANCHES = 40


def opposite(condition: Term) -> Term:
    if condition.op == "compare":
        return compare(condition.args[0], ANY & ~condition.data, condition.args[1])
    return condition.args[0] if condition.op == "not" else negate(condition)


def is_impossible(conditions: Sequence[Term], region: Context) -> bool:
    """Whether the kernel sees, with no search, that no point of the region meets them all.

    Each in turn is judged by the others, since z >= 1 rules out z < 1 - h and not the reverse.
    """
    for index, last in enumerate(conditions):
        narrowed = region
        for condition in (*conditions[:index], *conditions[index + 1 :], last):
            with suppress(Rejected):
                goal = suppose(narrowed, condition, FALSE)
                if goal.claim is TRUE:
                    return True
                narrowed = goal.context
    return False


def without_impossible(term: Term, region: Context) -> Term:
    """The term without the branches that the tests around them rule out.

    >>> from symloss.formulas.printing import show
    >>> from symloss.formulas.simplify import setting
    >>> from symloss.kernel.text.parser import parse_condition, parse_formula
    >>> term = parse_formula("where(z < 1 - h, where(z >= 1, 0, z), 1)")
    >>> show(without_impossible(term, setting(parse_condition("h > 0"))))
    'where(z < 1 - h, z, 1)'
    """
    branching: set[Term] = set()
    for node in subterms(term):
        if node.op == "where" or not branching.isdisjoint(node.args):
            branching.add(node)

    def pruned(part: Term, path: tuple[Term, ...]) -> Term:
        if part not in branching:
            return part
        if part.op != "where":
            return rebuild(part, tuple(pruned(arg, path) for arg in part.args))
        test, then, otherwise = part.args
        if_true, if_false = (*path, *conjuncts(test)), (*path, opposite(test))
        if is_impossible(if_true, region):
            return pruned(otherwise, path)
        if is_impossible(if_false, region):
            return pruned(then, path)
        return choose(test, pruned(then, if_true), pruned(otherwise, if_false))

    return term if len(branching) > _MOST_BRANCHES else pruned(term, ())
