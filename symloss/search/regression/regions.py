"""Where to cut a range of parameters, so that a property of a regression loss is constant."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice, pairwise

from symloss.kernel import algebra
from symloss.kernel.context import Context
from symloss.kernel.errors import Rejected
from symloss.kernel.germs import one_sided
from symloss.kernel.normal import SignNeeded
from symloss.kernel.regression.model import Model
from symloss.kernel.regression.pieces import pieces_of
from symloss.kernel.terms import NIL, Term, substitute, var
from symloss.search.points.roots import hopeful, roots
from symloss.search.regression.forms import (
    changing_factors,
    everywhere,
    inner_points,
    kinks,
    sides,
)
from symloss.search.regression.statistics import Guess, guesses
from symloss.search.regression.witnesses import distribution_of, distributions


def next_cut(region: Context, loss: Model, name: str) -> Term | None:
    """A factor in the parameters that takes both signs, and whose sign bears on the property."""
    variables = frozenset({"y", loss.output})
    for probe in _probes(region, loss, name):
        for factor in changing_factors(region, probe, variables):
            if all(g.op == "var" or not g.names for g in algebra.generators(factor)):
                return factor
            for gap in _solved(region, factor):
                return next(changing_factors(region, gap, variables), None) or factor
    return None


def _solved(region: Context, factor: Term) -> Iterator[Term]:
    """A parameter less a value of it at which the factor is zero: R - 2, for 2**R - 4."""
    for name in sorted(factor.names):
        for root in roots(region, factor, name):
            if (gap := hopeful(region, var(name) - root)) is not None:
                yield gap


def _probes(region: Context, loss: Model, name: str) -> Iterator[Term]:
    inside = everywhere(region, loss)
    parts = sides(inside, loss.derivative(2 if name == "convex" else 1))
    for part, form in parts:
        yield from (factor for factor, _ in part.facts[len(inside.facts) :])
        yield form
    if name == "convex":
        for _, form in parts:
            yield from _coefficients(form, frozenset({"y", loss.output}))
        yield from _jumps(region, loss)
        return
    for guess in guesses(region, loss)[:1]:
        yield from _departures(inside, loss, guess)
    yield from _slopes_at_the_statistic(region, loss, name)
    for own, other in zip(loss.range[:2], loss.label_range[:2], strict=True):
        if "oo" not in (own.op, other.op):
            yield hopeful(region, own - other) or NIL


def _departures(inside: Context, loss: Model, guess: Guess) -> Iterator[Term]:
    """What has to be zero for a statistic to be a plain one."""
    gap = guess.link - substitute(guess.of, {"y": loss.z})
    bend = pieces_of(guess.of, "y").derivatives[2] if guess.kind == "mean" else NIL
    for term in (bend, pieces_of(guess.weight, "y").derivatives[1], gap):
        yield from _coefficients(hopeful(inside, term) or NIL, frozenset({"y", loss.output}))


def _coefficients(form: Term, variables: frozenset[str]) -> Iterator[Term]:
    """Those of each factor, as a polynomial in the generators that have the variables."""
    pending = [factor for factor, _ in algebra.factors(form)[1]]
    while pending:
        part = pending.pop()
        moving = next((g for g in algebra.generators(part) if g.names & variables), None)
        if moving is None:
            yield part
        elif part is not moving:
            pending += algebra.coefficients(part, moving)


def _jumps(region: Context, loss: Model) -> Iterator[Term]:
    """How the loss and its slope change across each kink, for one label."""
    label = {"y": inner_points(loss.label_range)[0]}
    for cut in kinks(region, loss.term):
        for term in dict.fromkeys((loss.given, loss.derivative(1))):
            moving, place = substitute(term, label), substitute(cut, label)
            try:
                limits = [one_sided(region, moving, loss.output, place, s) for s in (1, -1)]
            except SignNeeded as error:
                yield error.factor
                continue
            except Rejected:
                continue
            if all(limit.op != "oo" for limit in limits):
                yield algebra.minus(*limits)


def _slopes_at_the_statistic(region: Context, loss: Model, name: str) -> Iterator[Term]:
    """For the first distribution at whose mean or median the slope is not always zero."""
    pairs = islice(pairwise(inner_points(loss.label_range)), 1)
    for witness in islice(distributions(loss, name, pairs), 2 * (name == "learns_median"), None):
        slope = loss.risk(distribution_of(witness), witness["z"], 1)
        forms = [form for _, form in sides(region, slope)]
        if len(forms) == 1 and forms[0] is not NIL:
            yield forms[0]
            return
