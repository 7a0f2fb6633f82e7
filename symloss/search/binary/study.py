"""Everything that the search can establish about one binary loss: its verdicts and its formulas."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice

from flint import arb, fmpq

from symloss.formulas.printing import show
from symloss.kernel.binary.shapes import Shape
from symloss.kernel.caching import cached_property
from symloss.kernel.certificate import Theorem
from symloss.kernel.context import context
from symloss.kernel.errors import Rejected
from symloss.kernel.statements import formula
from symloss.kernel.terms import (
    HALF,
    NEG,
    POS,
    ZERO,
    Term,
    num,
    substitute,
)
from symloss.search.binary import formulas as optimum
from symloss.search.binary.landscape import Best, Landscape, value_of
from symloss.search.binary.prover import settings_in
from symloss.search.binary.shaping import shaped
from symloss.search.binary.verdicts import Verdicts
from symloss.search.binary.witnesses import Evidence, landscape
from symloss.search.budget import Unknown
from symloss.search.inquiry import FIRST_TRY, Outcome
from symloss.search.points.grid import Values
from symloss.search.points.numbers import rational, recognise, sign_of

_TEST_POSTERIORS = [fmpq(text) for text in ("3/10", "17/20", "1/1000", "999/1000", "1/2")]


class Study(Verdicts):
    def optimum_at(self, text: str) -> Outcome:
        """The only minimiser at one posterior, exactly or between two close decimals."""
        if self.loss.term.names:
            return Unknown(f"a number needs a value for {', '.join(sorted(self.loss.term.names))}")

        def work() -> Theorem | None:
            view, p = landscape(shaped(context(), self.loss).term), value_of(formula(text))
            found = [] if p is None else view.minimisers(p)
            if p is None or len(found) != 1 or found[0].flat:
                self.prover.obstacle = (
                    "numerically, there are several" if found else "numerically, there is none"
                )
                return None
            best = found[0]
            if best.knot is not None or best.piece is None:
                return self._establish(
                    {"at": text, "between": [show(view.loss.knots[best.knot or 0])] * 2}
                )
            exact = recognise(best.x, 55)
            if (
                exact is not None
                and view.piece_of(arb(exact)) == best.piece
                and sign_of(view.at(best.piece, arb(exact), p, 1)) == ZERO
                and (theorem := self._establish({"at": text, "between": [str(exact)] * 2}))
            ):
                return theorem
            bounds = optimum.enclosure(best.x, *view.knots[best.piece : best.piece + 2])
            self.prover.enclosure = formula(bounds[0]), formula(bounds[1])
            try:
                return self._establish({"at": text, "between": list(bounds)})
            finally:
                self.prover.enclosure = None

        return self._guarded(work, "no unique minimiser was established")

    @cached_property
    def _evidence(self) -> list[tuple[Values, Evidence]]:
        """Some settings, the last from the far side of the range, each with its numerical view."""
        found = []
        for setting in (*self._settings[:3], *self._settings[3:][-1:]):
            loss = shaped(context(), Shape(substitute(self.loss.term, setting)))
            found.append((setting, Evidence(context(), loss, [{}], self.budget, thorough=False)))
        return found

    def _minimisers(self) -> Iterator[tuple[Values, list[Best]]]:
        """Numerical minimisers at some settings and posteriors."""
        for setting, evidence in self._evidence:
            for p in (*map(num, _TEST_POSTERIORS), *evidence.posteriors[7:]):
                yield setting | {"p": p}, evidence.minimisers(p)[0]

    def closed_form(self, proposals: Iterable[Term] = ()) -> Outcome:
        """A formula for the only minimiser, at every posterior."""

        def fits(proposal: Term) -> bool:
            return all(
                len(row) == 1 and _agree(substitute(proposal, values), row[0].x)
                for values, row in self._minimisers()
            )

        def work() -> Theorem | None:
            if any(len(row) != 1 for _, row in self._minimisers()):
                self.prover.obstacle = "numerically, the minimiser is not always unique"
                return None
            for proposal in islice(filter(fits, self._optima(proposals)), 4):
                self.prover.rivals = [proposal]
                try:
                    if theorem := self._establish({"optimum": show(proposal)}, 2 * FIRST_TRY):
                        return theorem
                finally:
                    self.prover.rivals = []
            return None

        return self._guarded(work, "no closed form was found")

    def _optima(self, proposals: Iterable[Term]) -> Iterator[Term]:
        yield from proposals
        yield from optimum.optima(*self._typical())

    def posterior(self, proposals: Iterable[Term] = ()) -> Outcome:
        """The map from the optimum back to the posterior, on as wide an interval as is found."""

        def work() -> Theorem | None:
            offered = list(proposals)
            maps = (m for m in optimum.posterior_maps(*self._typical()) if self._undoes(*m))
            for link, low, high in islice(maps, 3):
                tidier = (m for m in offered if link.op != "where" and self._undoes(m, low, high))
                for choice in dict.fromkeys([*islice(tidier, 1), link]):
                    finding = {"posterior": show(choice), "on": [show(low), show(high)]}
                    if theorem := self._establish(finding, FIRST_TRY):
                        return theorem
            return None

        return self._guarded(work, "no map from the output back to the posterior was found")

    def _undoes(self, link: Term, low: Term, high: Term) -> bool:
        """Whether a map seems to take each minimiser to its posterior, between two posteriors."""
        for setting, evidence in self._evidence:
            first, last = (evidence.values(substitute(end, setting))[0] for end in (low, high))
            special = [evidence.values(p)[0] for p in evidence.posteriors[7:]]
            tests = [first + (last - first) * share for share in _TEST_POSTERIORS]
            beside = [first * fmpq(101, 100), 1 - (1 - last) * fmpq(101, 100)]
            tests += [p for p in (*special, *beside) if first < p < last]
            self.budget.spend(len(tests))
            own = substitute(link, setting)
            if not (first < last and all(_recovers(own, evidence.views[0], p) for p in tests)):
                return False
        return True

    def threshold(self) -> Outcome:
        """The posterior at which the minimiser crosses the centre."""

        def work() -> Theorem | None:
            for p in filter(self._flips, self._thresholds()):
                finding = {"threshold": show(p)}
                tactics = (None, self._solving_cells("calibrated")) if self.parameters else (None,)
                for tactic in tactics:
                    if theorem := self._establish(finding, FIRST_TRY // 3, tactic):
                        return theorem
            return None

        return self._guarded(work, "no single posterior was found at which the decision flips")

    def _thresholds(self) -> Iterator[Term]:
        yield HALF
        region, loss = self._typical()
        settings = settings_in(region, loss.term.names, 2)
        critical = Evidence(region, loss, settings, self.budget, thorough=False).critical
        yield from (optimum.tidy(region, p) for p in critical if p is not HALF)

    def _flips(self, threshold: Term) -> bool:
        for setting, evidence in self._evidence:
            p, centre = substitute(threshold, setting), evidence.values(self.loss.centre)[0]
            for side, end in ((NEG, 0), (POS, 1)):
                if not 0 < evidence.values(p)[0] < 1:
                    return False
                (row,) = evidence.minimisers(p + (end - p) / 10**50)
                if not row or any(sign_of(best.x - centre) != side for best in row):
                    return False
        return True


def _recovers(link: Term, view: Landscape, p: arb) -> bool:
    row, ends = view.minimisers(p), (0, len(view.knots) - 1)
    if not row or any(best.knot in ends for best in row):
        return False
    outputs = (view.loss.knots[b.knot] if b.knot else num(rational(b.x)) for b in row)
    return all(
        abs(1 - best.x) < 1e-40 or _agree(substitute(link, {view.loss.output: x}), p)
        for x, best in zip(outputs, row, strict=True)
    )


def _agree(constant: Term, expected: arb) -> bool:
    value = value_of(constant)
    if value is None:
        try:
            value = value_of(context().normal(constant))
        except Rejected:
            return False
    return value is not None and bool(abs(value - expected) <= 1e-48 * (1e-60 + abs(expected)))
