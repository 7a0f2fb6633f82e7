"""How a claim's hypotheses bear on it. A name that constrains nothing was surely mistyped."""

from __future__ import annotations

import ast
from collections.abc import Sequence

from symloss.kernel import algebra
from symloss.kernel.context import context
from symloss.kernel.errors import InputError, Rejected
from symloss.kernel.proofs import conjuncts
from symloss.kernel.statements import ClaimStatement
from symloss.kernel.terms import ZERO, Term
from symloss.kernel.text.parser import CONSTANTS
from symloss.kernel.text.reading import texts_in
from symloss.kernel.text.source import Source, names_in, source_of
from symloss.search.points.sampling import linear_in_variable


def refuse_idle_names(statement: ClaimStatement) -> None:
    """Raise an error if the hypotheses on some name say nothing about those of the claim."""
    if statement.names == statement.reading.claim.names:
        return
    claim, parts = statement.reading.claim, conjuncts(statement.reading.domain)
    linked = claim.names
    for _ in parts:
        linked = linked.union(*(part.names for part in parts if part.names & linked))
    for name in sorted(statement.names - claim.names):
        own = [part for part in parts if name in part.names]
        if name not in linked or (len(own) == 1 and _can_always_be_met(own[0], name)):
            raise _stray(statement, name)


def refuse_tied_derivatives(statement: ClaimStatement) -> None:
    """In diff(y, x), y stays constant. Under y == x**2 the user may well mean it to follow x."""
    equations = [x for x in conjuncts(statement.conditions) if x.op == "compare" and x.data == ZERO]
    for node in source_of(str(statement.spec["claim"])).nodes if equations else ():
        match node:
            case ast.Call(func=ast.Name(id="diff"), args=[body, ast.Name(id=variable), *_]):
                tied = {name for x in equations if variable in x.names for name in x.names}
                if others := tied & names_in(body) - {variable}:
                    name = min(others)
                    raise InputError(
                        f"an equation ties {name} to {variable}, but diff would hold {name} still\n"
                        f'For it to follow {variable}, define it: --where "{name}=FORMULA".'
                    )


def conditions_that_bear(claim: str, where: Sequence[str]) -> list[str]:
    """Those that share a name with the claim, directly or through other conditions."""
    linked = _names_in(claim)
    for _ in where:
        linked = linked.union(*(names for names in map(_names_in, where) if names & linked))
    return [text for text in where if _names_in(text) & linked]


def _names_in(text: str) -> set[str]:
    """Those of the variables, also in a condition such as ``a=2``, which has no tree."""
    tokens = Source(text).tokens
    followers = [token.text for token in tokens[1:]] + [""]
    pairs = zip(tokens, followers, strict=True)
    return {x.text for x, after in pairs if x.kind == "name" and after != "("} - CONSTANTS.keys()


def _can_always_be_met(condition: Term, name: str) -> bool:
    """Whether it is a comparison in which the name can give the two sides any difference."""
    if condition.op != "compare":
        return False
    try:
        form = context().normal(condition.args[0] - condition.args[1])
    except Rejected:
        return False
    above, below = algebra.split(form)
    line = None if below.names else linear_in_variable(above, name)
    return line is not None and not line[1].names


def _stray(statement: ClaimStatement, name: str) -> InputError:
    sources = map(Source, texts_in(statement.spec, "where"))
    source = next(x for x in sources if any(token.text == name for token in x.tokens))
    problem = f"--where names {name}, which is not in the formula and constrains nothing in it"
    known = sorted(statement.reading.claim.names)
    return source.mistake("stray name", problem, source.find(name), name, known)
