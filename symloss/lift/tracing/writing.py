"""Writes the terms that were traced for each label as one formula."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from flint import fmpq

from symloss.formulas.printing import show
from symloss.kernel.terms import NIL, Term, call, substitute, subterms, var
from symloss.lift.calling.subject import Subject
from symloss.lift.errors import NotAlike
from symloss.lift.tracing import building as al
from symloss.lift.vectors.generalising import generalise, in_order
from symloss.lift.vectors.writing import text


def by_label(subject: Subject, terms: Mapping[int, Term]) -> str:
    """One formula from a term for each label."""
    if subject.classes is None:
        return f"where(y == 1, {show(terms[1])}, {show(terms[0])})"
    if subject.groups is not None:
        common, scale = in_common(subject, terms)
        return text(al.mul(scale, common))
    named = {label: _with_softmax(subject, term) for label, term in terms.items()}
    generic = {_for_any_label(label, term) for label, term in named.items()}
    if len(generic) == 1 and (only := generic.pop()) is not None:
        return show(only)
    if subject.classes > 2:  # with two, every formula treats "all the others" alike
        vectors = {generalise(term, subject.counts, label) for label, term in terms.items()}
        if len(vectors) == 1 and (only := vectors.pop()) is not None:
            return text(only)
    present = {label: term for label, term in named.items() if term is not NIL} or {0: NIL}
    return " + ".join(f"y[{label}]*({show(term)})" for label, term in present.items())


def as_vector(subject: Subject, term: Term, label: int, at: int | None = None) -> Term:
    """The vector term for one that was traced at the label. See ``generalise``."""
    counts = subject.counts
    if subject.output == "q":  # a group's probability is that of all its classes
        shares = zip(map(var, subject.names), counts, strict=True)
        term = al.replace(term, {q: count * q for q, count in shares if count > 1})
    if (found := generalise(term, counts, label, at)) is None:
        raise NotAlike("its formula depends on the order of the classes, or on their numbers")
    return found


def in_common(subject: Subject, terms: Mapping[int, Term]) -> tuple[Term, fmpq]:
    """One vector term of which each label's is a positive multiple, and the first's factor."""
    vectors = [as_vector(subject, term, label) for label, term in terms.items()]
    if len(set(vectors)) == 1:
        return vectors[0], fmpq(1)
    scales = [max(map(abs, al.parts(vector).values()), default=fmpq(1)) for vector in vectors]
    plain = {in_order(al.add(al.div(v, scale))) for v, scale in zip(vectors, scales, strict=True)}
    if len(plain) > 1:
        raise NotAlike("two labels give different formulas")
    return plain.pop(), scales[0]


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
