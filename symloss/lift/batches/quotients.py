"""Brings a ratio of ratios, such as F1 from precision and recall, to its lowest terms."""

from __future__ import annotations

import math
from typing import Any

from flint import fmpq_mpoly_ctx

from symloss.kernel.terms import Term, subterms, var
from symloss.lift.batches.sums import follows_outputs, product, rebuilt
from symloss.lift.tracing import building as al

_RATIONAL = frozenset({"num", "var", "add", "mul", "div", "ipow"})


def flattened(term: Term) -> Term:
    """The term with no quotient of means inside a denominator, where algebra can remove it."""
    if not follows_outputs(term) or not term.args:
        return term
    if term.op == "div" and all(part.op in _RATIONAL for part in subterms(term)):
        inner = (part.args[1] for part in subterms(term.args[1]) if part.op == "div")
        if any(map(follows_outputs, inner)):
            return _in_lowest_terms(term)
    return rebuilt(term, [flattened(arg) for arg in term.args])


def _in_lowest_terms(term: Term) -> Term:
    names = sorted(term.names)
    ring = fmpq_mpoly_ctx.get(("x", len(names)), "lex")
    one = ring.constant(1)
    fractions: dict[Term, tuple[Any, Any]] = {}
    for part in subterms(term):
        args = [fractions[arg] for arg in part.args]
        if part.op == "num":
            above, below = ring.constant(part.data), one
        elif part.op == "var":
            above, below = ring.gen(names.index(part.data)), one
        elif part.op == "add":
            below = math.prod((b for _, b in args), start=one)
            above = sum((a * (below / b) for a, b in args), ring.constant(0))
        elif part.op == "mul":
            above, below = (math.prod(side, start=one) for side in zip(*args, strict=True))
        elif part.op == "div":
            above, below = args[0][0] * args[1][1], args[0][1] * args[1][0]
        else:
            above, below = (x ** abs(part.data) for x in args[0][:: 1 if part.data > 0 else -1])
        common = above.gcd(below)
        fractions[part] = above / common, below / common
    variables = list(map(var, names))

    def written(polynomial: Any) -> Term:
        return al.add(
            *(
                al.mul(number, product(zip(variables, map(int, powers), strict=True)))
                for powers, number in polynomial.terms()
            )
        )

    return al.div(*map(written, fractions[term]))
