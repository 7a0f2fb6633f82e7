"""Writes the terms that were traced for each label as one formula."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from symloss.formulas.printing import show
from symloss.kernel.terms import NIL, Term, call, substitute, subterms, var
from symloss.lift.calling.subject import Subject
from symloss.lift.tracing import building as al


def by_label(subject: Subject, terms: Mapping[int, Term]) -> str:
    """One formula from a term for each label."""
    if subject.classes is None:
        return f"where(y == 1, {show(terms[1])}, {show(terms[0])})"
    named = {label: _with_softmax(subject, term) for label, term in terms.items()}
    generic = {_for_any_label(label, term) for label, term in named.items()}
    if len(generic) == 1 and (only := generic.pop()) is not None:
        return show(only)
    present = {label: term for label, term in named.items() if term is not NIL} or {0: NIL}
    return " + ".join(f"y[{label}]*({show(term)})" for label, term in present.items())


def _with_softmax(subject: Subject, term: Term) -> Term:
    """The term with variables that are spelt as logsumexp and as the entries of softmax."""
    exponentials = [call("exp", var(name)) for name in subject.names]
    whole = call("exp", var(f"logsumexp({subject.output})"))
    totals = {
        part: whole
        for part in subterms(term)
        if part.op == "add" and Counter(part.args) == Counter(exponentials)
    }
    shares = {
        part: al.mul(var(f"softmax({subject.output})[{k}]"), whole)
        for k, part in enumerate(exponentials)
    }
    spelt = al.replace(term, shares | totals)
    return term if whole in subterms(spelt) else spelt


def _for_any_label(label: int, term: Term) -> Term | None:
    """The term with y for its label's index, unless it names another class."""
    names = {name: name.replace(f"[{label}]", "[y]") for name in term.names if "[" in name}
    if not names or not all(name.endswith("[y]") for name in names.values()):
        return None
    return substitute(term, {old: var(new) for old, new in names.items()})
