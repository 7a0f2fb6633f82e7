"""Guesses the statistic that a loss learns, by taking its slope apart.

The slope of a loss that learns a mean is m(z)*w(y)*(g(z) - h(y)). So once its factors in z alone
and in y alone are set aside, the rest is a sum of two products, each of a function of z and one of
y. That of an expectile is the same, times a constant that changes where g = h. That of a quantile
has no such rest, and g - h is the gap of its kink.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count, permutations
from typing import NamedTuple

from symloss.formulas.printing import plain
from symloss.formulas.readability import size
from symloss.formulas.simplify import neat
from symloss.formulas.transform import replace
from symloss.kernel import algebra
from symloss.kernel.calculus import derivative
from symloss.kernel.context import Context
from symloss.kernel.regression.model import Model, Y
from symloss.kernel.regression.pieces import pieces_of
from symloss.kernel.terms import (
    HALF,
    NEG,
    NIL,
    NONZERO,
    ONE,
    POS,
    Term,
    call,
    mul,
    rebuild,
    substitute,
    subterms,
    var,
)
from symloss.search.points.roots import hopeful, roots
from symloss.search.points.sampling import samples, seen_signs
from symloss.search.regression.forms import changing_factors, everywhere, narrowed, sides

_CORNERS = ("abs", "max", "min", "where")
_CONDITIONS = ("compare", "and", "or", "not")


class Guess(NamedTuple):
    kind: str
    link: Term
    of: Term
    weight: Term
    level: Term


class _Split(NamedTuple):
    """A form that is weight*(link - of), times a function of the output."""

    link: Term
    of: Term
    weight: Term


def guesses(region: Context, loss: Model) -> list[Guess]:
    """Statistics that the loss seems to learn throughout a region, the plainest first."""
    inside = everywhere(region, loss)
    inner = _clamped_output(loss)
    seen, given = inside, loss.given
    if inner is not None:  # the statistic is that of a model whose output is this part
        seen, given = narrowed(region, loss.labels), replace(given, {inner: loss.z})
        if (sign := seen_signs(inside, inner)) in (POS, NEG):
            seen = seen.given(loss.z, sign)
    found = []
    # A test such as y == 0 may only guard a formula, as in xlogy, or it may mask a label.
    has_tests = any(x.op == "where" and loss.output not in x.args[0].names for x in subterms(given))
    for keeps_tests in (False, True) if has_tests else (False,):
        slope = _Slope(seen, loss, given, keeps_tests=keeps_tests)
        values = slope.hidden | ({} if inner is None else {loss.output: inner})
        for guess in dict.fromkeys(slope.guesses()):
            parts = (_as_typed(substitute(plain(x), values), inside, loss) for x in guess[1:])
            found.append(Guess(guess.kind, *parts))
    found += [other for guess in found for other in _variants(inside, loss, guess)]
    likely = [guess for guess in dict.fromkeys(found) if _is_likely(inside, loss, guess)]
    return sorted(likely, key=lambda guess: _intricacy(loss, guess))


def _variants(inside: Context, loss: Model, guess: Guess) -> Iterator[Guess]:
    """The same statistic in other terms, which may be plainer."""
    if guess.kind == "mean":
        link, of = (_as_typed(-x, inside, loss) for x in (guess.link, guess.of))
        yield guess._replace(link=link, of=of)
    for part in subterms(loss.given) if guess.of is not Y else ():
        if part.op == "add" and part.names == {loss.output}:  # such as softplus(z) + 1e-6
            shift = hopeful(inside, part - guess.link)
            if shift is not None and loss.output not in shift.names:
                yield guess._replace(link=part, of=_as_typed(guess.of + shift, inside, loss))
    if loss.given.op == "mul":
        typed = mul(*(x for x in loss.given.args if "y" in x.names and loss.output not in x.names))
        if typed.names and size(guess.weight) > 2 * size(typed):
            yield guess._replace(weight=typed)


def _clamped_output(loss: Model) -> Term | None:
    """A part with a kink and without the label, if the output enters the loss only through it."""
    for part in () if loss.slopes else subterms(loss.given):
        has_kink = any(x.op in _CORNERS and loss.output in x.names for x in subterms(part))
        if not has_kink or "y" in part.names or part.op in _CONDITIONS:
            continue
        if loss.output not in replace(loss.given, {part: var("_inner")}).names:
            return part
    return None


def _as_typed(term: Term, inside: Context, loss: Model) -> Term:
    """Simplified, or as a part of the loss such as tanh(z), or as such a part's square."""
    options, form = [neat(term, inside, cancel=True)], hopeful(inside, term)
    for part in subterms(loss.given) if form is not None and form.op != "var" else ():
        if part.names == term.names and part.names and part.op not in _CONDITIONS:
            options += [x for x in (part, part**2) if hopeful(inside, x) is form]
    return min(reversed(options), key=size)


def direction(region: Context, term: Term, name: str) -> int:
    """1 if the term is seen only to rise with a variable, -1 if only to fall, and otherwise 0."""
    return {POS: 1, NEG: -1}.get(seen_signs(region, pieces_of(term, name).derivatives[1]), 0)


def reversal(inside: Context, loss: Model, link: Term) -> Term | None:
    """A factor in the parameters with whose sign the link turns from rising to falling."""
    slope = hopeful(inside, pieces_of(link, loss.output).derivatives[1])
    return next(changing_factors(inside, slope or NIL, frozenset({loss.output})), None)


def _is_likely(inside: Context, loss: Model, guess: Guess) -> bool:
    if not direction(inside, guess.link, loss.output) and not reversal(inside, loss, guess.link):
        return False
    return not seen_signs(inside, guess.weight) & NEG


def _intricacy(loss: Model, guess: Guess) -> tuple[float, ...]:
    """The statistic of y itself is the most useful, and then one with no weight."""
    changed = (guess.of is not Y) + (guess.weight is not ONE) + (guess.link is not loss.z) / 2
    return changed, size(guess.link) + size(guess.of) + size(guess.weight)


class _Slope:
    """A loss's slope, in which each kink that does not involve the output is a variable."""

    def __init__(self, inside: Context, loss: Model, given: Term, *, keeps_tests: bool) -> None:
        self._keeps_tests = keeps_tests
        self.output = loss.output
        self.hidden: dict[str, Term] = {}
        self.of_label = {"y"}  # the variables that depend on the label
        self._seen, self.inside, self._names = inside, inside, count()
        self._rewritten: dict[Term, Term] = {}
        self.term = pieces_of(self._hide(given), self.output).derivatives[0 if loss.slopes else 1]

    def _hide(self, term: Term) -> Term:
        if term not in self._rewritten:
            self._rewritten[term] = self._hidden_in(term)
        return self._rewritten[term]

    def _hidden_in(self, term: Term) -> Term:
        if term.op == "where" and self.output not in term.args[0].names:
            test, first, second = term.args
            truths = {point.truth(test) for point in samples(self._seen, test)} - {None}
            if len(truths) == 1 and not self._keeps_tests:
                return self._hide(first if True in truths else second)
            if self.output in term.names:  # as a mixture of its branches
                share = self._hide(call("where", test, 1, 0))
                return share * self._hide(first) + (1 - share) * self._hide(second)
        if term.op == "abs" and self.output in term.names:
            # The size of a factor without the output belongs to the weight.
            form = hopeful(self._seen, term.args[0], poles=True)
            scale = ONE if form is None else _without(form, frozenset({self.output}))
            if form is not None and "y" in scale.names:
                rest = plain(algebra.quotient(form, scale))
                return self._hide(call("abs", plain(scale))) * call("abs", self._hide(rest))
        if term.op in _CORNERS and self.output not in term.names:
            is_kept = term.op == "where" and self._keeps_tests
            form = None if is_kept else hopeful(self._seen, term)
            return form or self._variable_for(term)
        return rebuild(term, tuple(map(self._hide, term.args))) if term.args else term

    def _variable_for(self, term: Term) -> Term:
        name = f"_kink{next(self._names)}"
        self.hidden[name] = term
        if "y" in term.names:
            self.of_label.add(name)
        if (sign := seen_signs(self._seen, term)) in (POS, NEG):
            self.inside = self.inside.given(var(name), sign)
        return var(name)

    def guesses(self) -> Iterator[Guess]:
        parts = sides(self.inside, self.term)
        forms = list(dict.fromkeys(form for _, form in parts))
        if NIL in forms or len(forms) not in (1, 2):
            return
        weight, mixed = self._factors(forms[0])
        if len(forms) == 1:
            for split in self._splits(mixed):
                yield Guess("mean", split.link, split.of, self._weight(weight * split.weight), HALF)
            return
        ratio = algebra.quotient(*forms)
        if not ratio.names.isdisjoint({self.output, *self.of_label}):
            return
        first = next(part for part, form in parts if form is forms[0])
        is_quantile = mixed is ONE
        for split in self._at_kinks(first) if is_quantile else self._splits(mixed):
            side = seen_signs(first, split.link - split.of)
            if side not in (POS, NEG):
                continue
            # The slope where the link is above, over that where it is below, is 1/level - 1.
            odds = ratio if side == POS else algebra.power(ratio, -1)
            level = 1 / (1 - odds) if is_quantile else 1 / (1 + odds)
            whole = self._weight(weight if is_quantile else weight * split.weight)
            yield Guess("quantile" if is_quantile else "expectile", *split[:2], whole, level)

    def _factors(self, form: Term) -> tuple[Term, Term]:
        """The product of those without the output but with the label, and of those with both."""
        own: list[Term] = []
        mixed: list[Term] = []
        for factor, exponent in algebra.factors(form)[1]:
            if not factor.names.isdisjoint(self.of_label):
                (mixed if self.output in factor.names else own).append(
                    algebra.power(factor, exponent)
                )
        return algebra.times(*own), algebra.times(*mixed)

    def _at_kinks(self, part: Context) -> Iterator[_Split]:
        for gap, _ in part.facts[len(self.inside.facts) :]:
            if self.output in gap.names and not gap.names.isdisjoint(self.of_label):
                if gap.names & self.of_label == {"y"}:
                    for root in roots(part, gap, "y"):
                        yield _Split(hopeful(self.inside, root) or root, Y, ONE)
                yield from self._splits(gap)

    def _splits(self, form: Term) -> Iterator[_Split]:
        """Ways to write a polynomial as a split, with a transform of y that rises if any does."""
        by_output = frozenset({self.output})
        is_separable = all(
            g.names.isdisjoint(self.of_label) or self.output not in g.names
            for g in algebra.generators(form)
        )
        if form.op != "poly" or not is_separable:
            return
        of_label = frozenset(self.of_label)
        ways = [
            _as_products(form, of_label, by_output),
            [(u, c) for c, u in _as_products(form, by_output, of_label)],
        ]
        for products in (way for way in ways if len(way) == 2):
            for (weight, scale), (other, other_scale) in permutations(products):
                link = algebra.negative(algebra.quotient(scale, other_scale))
                of = algebra.quotient(other, weight)
                for unit in (_without(of, of_label), _without(link, by_output), ONE):
                    scaled = [algebra.quotient(x, unit) for x in (link, of)]
                    if self._falls(*scaled):
                        scaled = [algebra.negative(x) for x in scaled]
                    yield _Split(scaled[0], scaled[1], weight)

    def _falls(self, link: Term, of: Term) -> bool:
        """Whether the transform falls with y; or if that is unclear, the link with the output."""
        if of.names & self.of_label == {"y"}:
            sign = seen_signs(self.inside, derivative(of, "y"))
            if sign != NONZERO:
                return sign == NEG
        return seen_signs(self.inside, derivative(link, self.output)) == NEG

    def _weight(self, term: Term) -> Term:
        """With no constant factor, and positive if it has one sign."""
        form = hopeful(self.inside, term, poles=True) or term
        form = algebra.quotient(form, _without(form, frozenset(self.of_label)))
        is_negative = seen_signs(self._seen, substitute(plain(form), self.hidden)) == NEG
        return mul(-1, form) if is_negative else form


def _without(form: Term, names: frozenset[str]) -> Term:
    """The product of the form's factors that have none of the names."""
    constant, parts = algebra.factors(form)
    free = (algebra.power(factor, n) for factor, n in parts if factor.names.isdisjoint(names))
    return algebra.times(mul(constant), *free)


def _as_products(
    form: Term, own: frozenset[str], others: frozenset[str]
) -> list[tuple[Term, Term]]:
    """A polynomial as a sum of products u*c, where u is in the ``own`` names and c in the others.

    Monomials in the own names whose coefficients are in proportion go into one product.
    """
    coefficients: dict[Term, Term] = {}
    for number, monomial in algebra.monomials(form):
        rest = _without(monomial, own)
        unit = algebra.quotient(monomial, rest)
        term = algebra.times(mul(number), rest)
        coefficients[unit] = algebra.plus(coefficients.get(unit, NIL), term)
    products: dict[Term, Term] = {}
    for unit, coefficient in coefficients.items():
        for known in products:
            ratio = algebra.quotient(coefficient, known)
            if ratio.names.isdisjoint(others):
                products[known] = algebra.plus(products[known], algebra.times(ratio, unit))
                break
        else:
            products[coefficient] = unit
    return [(unit, coefficient) for coefficient, unit in products.items()]
