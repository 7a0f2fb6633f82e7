"""The one loop by which untrusted code rewrites a term."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from symloss.kernel.terms import Term, rebuild, subterms


def transform(term: Term, rewrite: Callable[[Term], Term]) -> Term:
    """The term with each distinct part rewritten once, after that part's own arguments.

    >>> from symloss.kernel.terms import call, var
    >>> transform(call("abs", var("x")) + 1, lambda t: t.args[0] if t.op == "abs" else t)
    add(x, 1)
    """
    done: dict[Term, Term] = {}
    for node in subterms(term):
        new = rebuild(node, tuple(done[arg] for arg in node.args)) if node.args else node
        done[node] = rewrite(new)
    return done[term]


def replace(term: Term, replacements: Mapping[Term, Term]) -> Term:
    """The term with some of its parts, as they stand in it, replaced all at once.

    >>> from symloss.kernel.terms import call, var
    >>> replace(call("abs", var("x")) + 1, {call("abs", var("x")): var("y")})
    add(y, 1)
    """
    done = dict(replacements)
    for node in subterms(term):
        if node not in done:
            done[node] = rebuild(node, tuple(done[arg] for arg in node.args)) if node.args else node
    return done[term]
