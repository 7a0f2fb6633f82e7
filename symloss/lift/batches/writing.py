"""Writes the effective loss of each label as one formula."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import chain

from flint import fmpq

from symloss.formulas.printing import show
from symloss.kernel.terms import NIL, ONE, Term, num, substitute, var
from symloss.lift.batches.sums import LOGSUMEXP, classes_in, factors, has_outputs, product
from symloss.lift.tracing import building as al

Split = dict[int | None, Term]  # the terms of each class, and under None those of none


def for_reading(term: Term, output: str) -> Term:
    """A summand as the user writes it: for logits, with sigmoid(z) or softmax(z) in place of q."""
    if output == "q":
        return term
    spelt = {
        var(name): al.sigmoid(var("z")) if name == "q" else var(f"softmax(z){name[1:]}")
        for name in term.names
        if name.partition("[")[0] == "q"
    }
    return al.replace(term, spelt)


def without_shift(term: Term) -> Term:
    """The term in softmax(z) alone, if it is a function of that."""
    if LOGSUMEXP.data not in term.names:
        return term
    logs = {
        var(n): al.add(al.log(var(f"q{n[1:]}")), LOGSUMEXP) for n in term.names if n[:2] == "z["
    }
    simpler = al.replace(term, logs)
    return term if LOGSUMEXP.data in simpler.names else simpler


def label_by_label(terms: Sequence[Term], output: str, binary: bool) -> str:
    texts = [show(for_reading(collected(term), output)) for term in terms]
    if binary:
        return f"where(y == 1, {texts[1]}, {texts[0]})"
    return " + ".join(f"y[{k}]*({text})" for k, text in enumerate(texts) if terms[k] is not NIL)


@dataclass(frozen=True)
class ClassSum:
    """``outside`` plus the sum of ``summand`` over the classes i. ``weights`` are lists in it."""

    outside: Term
    summand: Term
    weights: Mapping[str, Sequence[fmpq]]

    def text(self, output: str) -> str:
        return show(al.add(self.outside, var(f"sum({show(for_reading(self.summand, output))})")))

    def lists(self) -> list[str]:
        return [f"{name}=[{', '.join(map(str, x))}]" for name, x in self.weights.items()]


def as_sum(terms: Sequence[Term], taken: Collection[str]) -> ClassSum | None:
    """The loss of each label as one sum over the classes, if it is such a sum."""
    splits = [split for term in terms if (split := _by_class(term)) is not None]
    if len(splits) < len(terms) or len({split.get(None, NIL) for split in splits}) > 1:
        return None
    own, other = [], []
    for k in range(len(terms)):
        wrong = {split.get(k, NIL) for label, split in enumerate(splits) if label != k}
        if len(wrong) > 1:
            return None
        own.append(for_any_class(splits[k].get(k, NIL), k))
        other.append(for_any_class(wrong.pop(), k))
    weights = _Weights(taken)
    y = var("y[i]")
    right, wrong_class = weights.merged(own), weights.merged(other)
    summand = collected(al.add(wrong_class, al.mul(y, al.sub(right, wrong_class))))
    if None not in splits[0] and len(parts := al.parts(summand)) == 1:
        summand = al.div(summand, abs(*parts.values()))  # a common factor changes nothing
    return ClassSum(splits[0].get(None, NIL), summand, weights.vectors)


def collected(term: Term) -> Term:
    """The term with one coefficient for each function of the outputs and each denominator."""
    groups: dict[Term, Term] = {}
    for piece in _pieces(term):
        powers = factors(piece).items()
        key = product((x, n) for x, n in powers if has_outputs(x) or (n < 0 and x.op != "num"))
        coefficient = product(
            (x, n) for x, n in powers if not has_outputs(x) and (n > 0 or x.op == "num")
        )
        groups[key] = al.add(groups.get(key, NIL), coefficient)
    result = []
    for key, coefficient in groups.items():
        content = reduce(fmpq.gcd, al.parts(coefficient).values(), fmpq(0))
        if content != 0:
            parts = [factors(part).items() for part in al.parts(coefficient)]
            shared = al.mul(content, product(x for x in parts[0] if all(x in p for p in parts)))
            rest = (
                al.mul(n, product(factors(al.div(x, shared)).items()))
                for x, n in al.parts(coefficient).items()
            )
            result.append(al.mul(shared, al.add(*rest), key))
    return al.add(*result)


def _pieces(term: Term) -> Iterator[Term]:
    """The parts of the term, with each coefficient multiplied into the sum beside it."""
    for part, weight in al.parts(term).items():
        own = [(x, n) for x, n in factors(part).items() if has_outputs(x)]
        sums = [(x, n) for x, n in factors(part).items() if x.op == "add" and n == 1]
        sums = [x for x in sums if x not in own or len(own) == 1]
        if sums:
            rest = product(x for x in factors(part).items() if x != sums[0])
            for inner, number in al.parts(sums[0][0]).items():
                yield from _pieces(al.mul(weight, number, rest, inner))
        else:
            yield al.mul(weight, part)


def _by_class(term: Term) -> Split | None:
    owners = classes_in(term)
    if len(owners) < 2 and term.op != "add":
        return {owners.pop() if owners else None: term}
    pieces = []
    if term.op == "add":
        pieces = [(ONE, arg) for arg in term.args]
    else:
        inner = [(x, power) for x, power in factors(term).items() if classes_in(x)]
        if len(inner) > 1 or inner[0][1] != 1 or inner[0][0].op != "add":
            return None
        pieces = [(product(x for x in factors(term).items() if x not in inner), inner[0][0])]
    result: Split = {}
    for factor, piece in pieces:
        if (split := _by_class(piece)) is None:
            return None
        for owner, part in split.items():
            result[owner] = al.add(result.get(owner, NIL), al.mul(factor, part))
    return result


def for_any_class(term: Term, owner: int) -> Term:
    return al.replace(
        substitute(term, {n: var(n.replace(f"[{owner}]", "[i]")) for n in term.names}), {}
    )


class _Weights:
    """Names the coefficients that differ from class to class. Proportional ones share a name."""

    def __init__(self, taken: Collection[str]) -> None:
        spares = chain(["w"], (f"w_{k}" for k in range(2, 9999)))
        self.spares = (name for name in spares if name not in taken)
        self.vectors: dict[str, list[fmpq]] = {}

    def merged(self, terms: Sequence[Term]) -> Term:
        rows = [al.parts(term) for term in terms]
        parts = dict.fromkeys(part for row in rows for part in row)
        return al.add(*(al.mul(self._of([row.get(x, fmpq(0)) for row in rows]), x) for x in parts))

    def _of(self, column: list[fmpq]) -> Term:
        if len(set(column)) == 1:
            return num(column[0])
        first = next(k for k, x in enumerate(column) if x != 0)
        for name, known in self.vectors.items():
            if known[first] != 0 and [x * column[first] / known[first] for x in known] == column:
                return al.mul(column[first] / known[first], var(f"{name}[i]"))
        scale = column[first]
        self.vectors[name := next(self.spares)] = [x / scale for x in column]
        return al.mul(scale, var(f"{name}[i]"))
