"""Writes the derivatives of a loss with kinks as definitions by cases."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby

from symloss.formulas.derivatives import has_kinks
from symloss.formulas.forms import Forms
from symloss.formulas.pieces import TooManyPieces, piecewise
from symloss.formulas.printing import plain
from symloss.formulas.readability import size
from symloss.kernel.binary.properties import P, is_posterior
from symloss.kernel.binary.shapes import Shape, at
from symloss.kernel.findings import Fails
from symloss.kernel.proofs import Proof, conjuncts
from symloss.kernel.rules import implication
from symloss.kernel.terms import NONZERO, Term, all_of, compare, subterms, var
from symloss.render.text.branches import rows
from symloss.results.binary import Analysis, terms_of

_MAX_ROWS = 5


def derivatives_by_cases(analysis: Analysis) -> tuple[Term, Term]:
    """The risk's slope and Hessian for display, away from kinks."""
    terms, forms = terms_of(analysis), Forms(analysis.loss.reading)
    shapes = (shape for shape in _shapes(analysis) if len(shape.pieces) <= _MAX_ROWS)
    shape = next(shapes, None) if has_kinks(terms["slope"], terms["hessian"]) else None

    def shown(term: Term, order: int) -> Term:
        if not has_kinks(term):
            return term
        ways = [_split(term, forms), _from_shape(shape, order, forms) if shape else None]
        return min((way for way in ways if way is not None), key=size, default=term)

    return shown(terms["slope"], 1), shown(terms["hessian"], 2)


def _shapes(analysis: Analysis) -> Iterator[Shape]:
    """The cuts and pieces that the kernel has checked for the whole range of the parameters."""
    reading = analysis.loss.reading
    standing = {*conjuncts(reading.domain), *conjuncts(is_posterior(P))}
    for theorem in analysis.theorems:
        if not isinstance(theorem.found, Fails) or not reading.parameters:
            yield from _shapes_in(theorem.proof, standing)


def _shapes_in(proof: Proof, standing: set[Term]) -> Iterator[Shape]:
    if proof.rule == "shape":
        yield Shape(proof.premises[-1].goal.claim.args[0])
    elif proof.rule == "split" or (proof.rule == "assume" and standing >= _assumed(proof)):
        for premise in proof.premises:
            yield from _shapes_in(premise, standing)


def _assumed(proof: Proof) -> set[Term]:
    premise, _ = implication(proof.goal.claim)
    return set(conjuncts(premise.args[0] if premise.op == "holds" else premise))


def _from_shape(shape: Shape, order: int, forms: Forms) -> Term:
    x, table = var(shape.output), list[tuple[Term, Term]]()
    values = [forms.written(plain(at(shape.formula(k, P, order), x))) for k in shape.pieces]
    for value, run in groupby(shape.pieces, values.__getitem__):
        pieces = list(run)
        ends = (pieces[0], ">"), (pieces[-1] + 1, "<")
        bounds = (
            compare(x, side, forms.written(plain(shape.knots[knot])))
            for knot, side in ends
            if knot in shape.cuts
        )
        table.append((value, all_of(*bounds)))
    return _cases(table) if len(table) > 1 else table[0][0]


def _split(term: Term, forms: Forms) -> Term | None:
    """At the term's own kinks, if that is short."""
    with suppress(TooManyPieces):
        merged = piecewise(term, forms.losses.output, forms.written)
        if merged.op == "where" and len(table := rows(merged)) <= _MAX_ROWS:
            cuts = [part for _, test in table if test for part in subterms(test)]
            if all(test for _, test in table) and all(len(x.names) < 2 for x in cuts):
                return _cases([(value, _strict(test)) for value, test in table if test])
    return None


def _strict(condition: Term) -> Term:
    if condition.op == "compare":
        return compare(condition.args[0], condition.data & NONZERO, condition.args[1])
    return Term(condition.op, tuple(map(_strict, condition.args)))


def _cases(table: list[tuple[Term, Term]]) -> Term:
    return Term("cases", tuple(part for row in table for part in row))
