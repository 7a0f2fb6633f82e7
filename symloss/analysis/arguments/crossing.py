"""Short proofs of the posterior at which the minimisers of a binary risk pass the centre."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from itertools import pairwise

from symloss.analysis.arguments.link import BRIEF, LinkWriter
from symloss.analysis.arguments.minimisers import show_sides
from symloss.analysis.arguments.partials import LABELS, Partials
from symloss.analysis.arguments.pieces import Piece
from symloss.analysis.arguments.scope import Draft, NoArgument
from symloss.analysis.arguments.signs import show_sign, with_value
from symloss.formulas.readability import size
from symloss.formulas.simplify import neat
from symloss.kernel.binary.properties import P
from symloss.kernel.terms import (
    HALF,
    NEG,
    NONNEG,
    NONPOS,
    POS,
    ZERO,
    Term,
    all_of,
    compare,
    substitute,
    var,
)
from symloss.render.text.prose import Text, in_words, say, series
from symloss.render.text.statement import risk_of
from symloss.results.binary import Analysis


class CrossingWriter(LinkWriter):
    """Adds the arguments about the threshold, and so about calibration."""

    def __init__(self, analysis: Analysis, terms: Mapping[str, Term], draft: Draft) -> None:
        super().__init__(analysis, terms, draft)
        self.crossing: Term | None = None  # the posterior at which the minimisers pass the centre
        self.crossing_name = HALF  # how that is referred to

    def _sides(self, crossing: Term) -> Text:
        self.crossing = self.crossing_name = crossing
        call_it = Text()
        if size(crossing) > BRIEF / 3:
            self.crossing_name = var(self.draft.new_name("t", "theta"))
            call_it = say(", where {}", (self.crossing_name, "=", crossing))
        sides = (((self.best, s, self.loss.centre), (P, s, self.crossing_name)) for s in "><")
        return say("{} if {}, and {} if {}{}", *(x for side in sides for x in side), call_it)

    def _crossing_of_link(self) -> Text:
        name, value = self._link(self.loss.centre)
        value = self.scope.tidy(value)
        if (known := self.terms.get("threshold")) and self.scope.shows(value, ZERO, known):
            value = min(known, value, key=size)
        return say(
            "We have {}, and this function increases. So {}.",
            (name, "=", value),
            self._sides(value),
        )

    def _crossing_of_convex(self) -> Text:
        if not self._is_argued("convex"):
            raise NoArgument
        self._needs("convex")
        loss, name, sentences, crossing = self.loss, risk_of(self.loss.centre, 1), [], None
        for conditions, (one, zero) in self._central_slopes((), [loss.slopes(y) for y in LABELS]):
            scope = self.scope.given(*conditions)
            weight = scope.tidy(zero - one)
            show_sign(scope, weight, POS, depth=0)
            crossing = crossing or scope.tidy(zero / weight)
            chain = (neat(weight * (crossing - P), scope.region),)
            scope.equal(P * one + (1 - P) * zero, *chain)
            case = say(" if {}", in_words(all_of(*conditions))) if conditions else Text()
            sentences.append(say("{}{}", with_value(name, *chain), case))
        assert crossing is not None  # there is at least one case
        return say(
            "The risk is convex, so it has a minimiser, perhaps at an end, and each one is "
            "downhill from {}. There {}. This has the sign of {}. So {}.",
            *((self.x, "=", loss.centre), series(sentences), crossing - P, self._sides(crossing)),
        )

    def _central_slopes(
        self, conditions: tuple[Term, ...], slopes: list[list[Piece]]
    ) -> Iterator[tuple[tuple[Term, ...], list[Term]]]:
        """Each label's slope at the centre, in each case of which piece holds that."""
        scope, centre, values = self.scope.given(*conditions), self.loss.centre, []
        for pieces in slopes:
            for cut in (piece.high for piece in pieces[:-1]):
                if not (scope.shows(cut, NONPOS, centre) or scope.shows(cut, NONNEG, centre)):
                    if len(conditions) > 1:
                        raise NoArgument
                    for relation in ("<=", ">"):
                        yield from self._central_slopes(
                            (*conditions, compare(cut, relation, centre)), slopes
                        )
                    return
            index = next(k for k, x in enumerate(pieces) if scope.shows(x.high, NONNEG, centre))
            for left, right in pairwise(pieces):
                if not scope.shows(left.high, NEG | POS, centre):  # the centre may be this cut
                    scope.equal(
                        *(substitute(x.formula, {self.loss.name: left.high}) for x in (left, right))
                    )
            values.append(scope.value(pieces[index].formula, self.loss.name, centre))
        yield conditions, values

    def _crosses_at(self, threshold: Term) -> Text:
        if self.crossing is None:
            self.draft.use("optimum")
            if not self.cases:
                raise NoArgument
            return show_sides(self.loss, self.cases, threshold)
        self._needs("crossing")
        self.scope.equal(self.crossing, threshold)
        return say(
            "The minimisers were shown to pass the centre at {}.",
            with_value(P, self.crossing_name, threshold),
        )

    def _calibrated(self, loss: Partials) -> Text:
        if self.crossing is None:
            raise NoArgument
        self._needs("crossing")
        loss.scope.equal(substitute(self.crossing, loss.values), HALF)
        return say(
            "The minimisers were shown to pass the centre at {}.",
            with_value(P, self.crossing_name, HALF),
        )

    def _calibrated_cases(self, loss: Partials) -> Text:
        if not self.cases or loss is not self.loss:
            raise NoArgument
        self.draft.use("optimum")
        return show_sides(loss, self.cases, HALF)
