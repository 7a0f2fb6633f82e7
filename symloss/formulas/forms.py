"""Chooses how to write a loss's formulas. The kernel checks a rewritten optimum or posterior."""

from __future__ import annotations

from collections.abc import Iterator

from symloss.formulas.derivatives import (
    coefficient,
    differentiate,
    has_kinks,
    mixed,
    partial_slopes,
)
from symloss.formulas.odds import with_positive_powers
from symloss.formulas.paths import without_impossible
from symloss.formulas.pieces import TooManyPieces, piecewise
from symloss.formulas.readability import is_negative, negated, size
from symloss.formulas.simplify import lowest_terms, neat, setting
from symloss.kernel.binary.properties import P
from symloss.kernel.caching import cached_property
from symloss.kernel.terms import NIL, Term, add
from symloss.kernel.text.reading import PartialLosses

_MAX_SIZE = 1000  # of a formula that anyone would read
_SHORT_SLOPE = 24  # the size of a slope that is shorter to differentiate than its parts
_PLAIN = 6  # the size of a formula that needs no second look


class Forms:
    """The formulas of one loss, each in the shortest form that is found."""

    def __init__(self, losses: PartialLosses) -> None:
        self.losses, self.region = losses, setting(losses.domain)

    def written(self, term: Term) -> Term:
        """The term, equal wherever it is defined."""
        if size(term) > _MAX_SIZE:
            return term
        return neat(term, self.region, cancel=not has_kinks(term) and size(term) > _PLAIN)

    def by_pieces(self, term: Term) -> Term:
        """The term with its kinks as branches, equal away from them."""
        if size(term) > _MAX_SIZE:
            return term
        try:
            pieces = piecewise(term, self.losses.output, self.written)
            return self.written(without_impossible(pieces, self.region))
        except TooManyPieces:
            return term

    def partial(self, label: int) -> Term:
        """The loss for one label, as typed but without the kinks that are out of range."""
        term = self.losses.one if label else self.losses.zero
        if size(term) > _MAX_SIZE:
            return term
        pieces = self.by_pieces(term) if has_kinks(term) else term
        return neat(term if has_kinks(pieces) else pieces, self.region)

    def risk(self) -> Term | None:
        if self.losses.slopes:
            return None
        parts = (P * self.partial(1), (1 - P) * self.partial(0))
        return add(*(part if size(part) > _MAX_SIZE else neat(part, self.region) for part in parts))

    @cached_property
    def slopes(self) -> tuple[Term, Term]:
        """The derivatives of the loss at y = 1 and at y = 0."""
        one, zero = map(self.by_pieces, partial_slopes(self.losses))
        return one, zero

    def derivatives(self) -> tuple[Term, Term]:
        """The risk's slope and Hessian."""
        slope = self._expectation(*self.slopes)
        curvatures = (self.by_pieces(differentiate(x, self.losses.output)) for x in self.slopes)
        hessians = [self._expectation(*curvatures)]
        if size(slope) < _SHORT_SLOPE and not has_kinks(slope):
            hessians.append(self.written(differentiate(slope, self.losses.output)))
        return slope, min(hessians, key=size)

    def _expectation(self, one: Term, zero: Term) -> Term:
        mixture = mixed(one, zero)
        return mixture if has_kinks(mixture) else self.written(mixture)

    def rewritings(self, name: str, formulas: list[Term]) -> list[Term]:
        """Ways to write the ``"posterior"`` or the ``"optimum"``, the best first."""
        found = [self.written(formula) for formula in formulas]
        if min(map(size, found), default=0) > _PLAIN and not has_kinks(*found, outputs="pqz"):
            if name == "posterior" and not has_kinks(*self.slopes):
                found[:0] = self._shares(self.slopes[1], -self.slopes[0])
            elif self.losses.output == "q":
                found[:0] = self._shares(found[0], 1 - found[0])
        found += [with_positive_powers(share, self.region) for share in (*found, *formulas)]
        return sorted(dict.fromkeys(found), key=size)

    def _shares(self, part: Term, rest: Term) -> Iterator[Term]:
        """part/(part + rest), in which the odds can be seen."""
        if max(size(part), size(rest)) < _MAX_SIZE and NIL not in (part, rest):
            for pair in lowest_terms([part, rest], self.region):
                above, other = map(negated, pair) if is_negative(pair[0]) else pair
                scale = coefficient(above).gcd(coefficient(other))
                above, other = (
                    neat(x / scale, self.region) if scale != 1 else x for x in (above, other)
                )
                yield above / add(above, other)
