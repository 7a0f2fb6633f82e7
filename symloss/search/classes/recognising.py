"""Recognises a sum over the classes in a formula that numbers them, as lifted code does."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from symloss.formulas.printing import show
from symloss.kernel import algebra
from symloss.kernel.calculus import derivative
from symloss.kernel.classes.model import Classes
from symloss.kernel.classes.shifts import formal
from symloss.kernel.context import Context
from symloss.kernel.errors import Rejected
from symloss.kernel.proofs import require, suppose
from symloss.kernel.terms import (
    NIL,
    ONE,
    TRUE,
    Term,
    add,
    all_of,
    between,
    call,
    mul,
    rebuild,
    substitute,
    subterms,
    var,
)
from symloss.kernel.text.parser import parse_formula
from symloss.search.points.roots import hopeful

# The arguments of the rule written_as_sum.
Recognised = tuple[Term, Term, Term, Term, tuple[Term, ...]]
Combination = dict[Term, Term]  # the coefficient of each function of one output


class _Outputs:
    """One variable for each class: its output, or on the simplex its r."""

    def __init__(self, region: Context, loss: Classes) -> None:
        self.loss, self.x = loss, [var(f"_x{i}") for i in range(loss.count)]
        self.names = frozenset(x.data for x in self.x)
        self.one = var("q" if loss.softmax else loss.output)
        bounds = (between(NIL, x, ONE) for x in (*self.x, self.one) if self.one.data == "q")
        self.region = suppose(region, all_of(*bounds), TRUE).context

    def used(self, term: Term) -> frozenset[str]:
        return term.names & self.names

    def form(self, term: Term) -> Term:
        form = hopeful(self.region, term)
        require(form is not None, "a term has a kink")
        return form or NIL

    def partials(self, power: Term, tilts: list[Term]) -> list[Term]:
        shares = [x / tilt for x, tilt in zip(self.x, tilts, strict=True)]
        if self.loss.softmax:
            outputs = [call("log", share) / power for share in shares]
        else:
            outputs = shares if power is ONE else [call("pow", s, 1 / power) for s in shares]
        return self.loss.partials(outputs)

    def charts(self) -> Iterator[tuple[Term, list[Term]]]:
        """r = q first; then one for each sum of like powers of all the outputs."""
        ones = [ONE] * len(self.x)
        yield ONE, ones
        if self.loss.independent:
            return
        for part in subterms(self.partials(ONE, ones)[0]):
            if part.op == "add" and self.used(part) == self.names:
                try:
                    form = self.form(part)
                    slopes = [self.form(x * derivative(form, x.data)) for x in self.x]
                    power = self.form(add(*slopes) / form)
                    pairs = zip(self.x, slopes, strict=True)
                    tilts = [self.form(s / power / call("pow", x, power)) for x, s in pairs]
                except Rejected:
                    continue
                if not any(map(self.used, (power, *tilts))):
                    yield power, tilts

    def simplified(self, term: Term) -> Term:
        """Use the sum of 1 wherever it leaves a part with one variable at most."""
        done: dict[Term, Term] = {}
        for node in subterms(term):
            new = rebuild(node, tuple(done[arg] for arg in node.args)) if node.args else node
            if new.op == "add" and len(self.used(new)) > 1 and not self.loss.independent:
                new = self._collapsed(new)
            done[node] = new
        return done[term]

    def _collapsed(self, term: Term) -> Term:
        form = hopeful(self.region, term)
        if form is None or any(g.op != "var" and self.used(g) for g in algebra.generators(form)):
            return term
        for x in [x for x in self.x if x.data in form.names][:2]:
            rest = 1 - add(*(other for other in self.x if other is not x))
            shorter = hopeful(self.region, substitute(form, {x.data: rest}))
            if shorter is not None and len(self.used(shorter)) <= 1:
                return shorter
        return term

    def addends(self, term: Term, scale: Term = ONE) -> Iterator[tuple[Term, Term]]:
        """Coefficients and functions of one output, which add up to the term."""
        moving = [arg for arg in term.args if self.used(arg)]
        if not moving and not self.used(term):
            yield scale * term, ONE
        elif term.op == "add":
            for arg in term.args:
                yield from self.addends(arg, scale)
        elif len(moving) == 1 and (
            term.op == "mul" or (term.op, moving[0]) == ("div", term.args[0])
        ):
            rest = rebuild(term, tuple(ONE if arg is moving[0] else arg for arg in term.args))
            yield from self.addends(moving[0], scale * rest)
        elif len(self.used(term)) == 1:
            form = None if self.loss.independent else hopeful(self.region, term)
            if form is None or self.used(algebra.split(form)[1]):
                yield scale, form or term
            else:
                yield from self._monomials(form, scale)
        else:
            yield from self._monomials(self.form(term), scale)

    def _monomials(self, form: Term, scale: Term) -> Iterator[tuple[Term, Term]]:
        above, below = algebra.split(form)
        for c, monomial in algebra.monomials(above):
            unit = algebra.quotient(monomial, below)
            parts = [algebra.power(f, n) for f, n in algebra.factors(unit)[1] if self.used(f)]
            moving = algebra.times(*parts)
            require(len(self.used(moving)) <= 1, "the outputs are coupled")
            yield mul(scale, c, algebra.quotient(unit, moving)), moving

    def separated(self, partial: Term, label: int) -> list[Combination]:
        """The partial loss as a function of each output. The constant goes to the label's."""
        found: list[Combination] = [defaultdict(lambda: NIL) for _ in self.x]
        for scale, unit in self.addends(self.simplified(partial)):
            name = next(iter(self.used(unit)), self.x[label].data)
            found[self.x.index(var(name))][substitute(unit, {name: self.one})] += scale
        return found


@lru_cache(maxsize=64)
def recognise(region: Context, term: Term) -> Recognised | None:
    outputs = _Outputs(region, Classes(term))
    for power, tilts in outputs.charts():
        try:
            partials = enumerate(outputs.partials(power, tilts))
            return _assembled(outputs, power, tilts, [outputs.separated(f, k) for k, f in partials])
        except Rejected:
            continue
    return None


def _assembled(
    outputs: _Outputs, power: Term, tilts: list[Term], table: list[list[Combination]]
) -> Recognised:
    """``table[k][i]`` is the part of the loss for the label k that depends on the output i."""
    count, columns = len(table), list[tuple[Term, ...]]()

    def column(values: list[Term]) -> Term:
        forms = [hopeful(outputs.region, value) or value for value in values]
        if len(set(forms)) == 1:
            return forms[0]
        unit = next(x for x in forms if x is not NIL)
        unit = unit if unit.op == "num" else ONE  # so that proportional columns are one vector
        entries = tuple(parse_formula(show(algebra.quotient(x, unit))) for x in forms)
        if entries not in columns:
            columns.append(entries)
        return unit * var(f"_c{columns.index(entries)}")

    def function(rows: list[Combination]) -> Term:
        units = dict.fromkeys(unit for row in rows for unit in row)
        scales = {unit: column([row.get(unit, NIL) for row in rows]) for unit in units}
        return add(*(scale * unit for unit, scale in scales.items() if scale is not NIL))

    for i in range(count):
        rows = (table[k][i] for k in range(count) if k != i)
        sums = {formal(add(*(scale * unit for unit, scale in row.items()))) for row in rows}
        require(len(sums) == 1, "a class's term depends on which other class is the label")
    one = function([table[i][i] for i in range(count)])
    zero = function([table[i - 1][i] for i in range(count)])
    tilt = column(tilts)
    return power, tilt, one, zero, tuple(x for entries in columns for x in entries)
