"""Picks the conditions of a range that a claim needs."""

from __future__ import annotations

from symloss.kernel.proofs import conjuncts
from symloss.kernel.terms import Term, all_of


def bearing_on(names: frozenset[str], domain: Term) -> tuple[Term, Term]:
    """The domain's conditions on just these names, and those that link them to other names.

    The rest cannot matter once the domain is known to have a point, and a statement may not bound
    a name that it does not use.
    """
    parts, reached = conjuncts(domain), names
    for _ in parts:
        reached = reached.union(*(part.names for part in parts if part.names & reached))
    own = [part for part in parts if part.names <= names]
    linked = [part for part in parts if part.names & reached and part not in own]
    return all_of(*own), all_of(*linked)
