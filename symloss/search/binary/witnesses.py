"""Proposes counterexamples to the properties of a loss, from its numerical minimisers."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from itertools import combinations, islice, product

from flint import fmpq

from symloss.kernel.context import context
from symloss.kernel.errors import Rejected
from symloss.kernel.terms import (
    HALF,
    NEG,
    NIL,
    ONE,
    POS,
    ZERO,
    Term,
    all_of,
    call,
    compare,
    num,
    substitute,
)
from symloss.search.binary.evidence import Evidence
from symloss.search.binary.landscape import close, simple_between, value_of
from symloss.search.points.grid import Values
from symloss.search.points.numbers import (
    LADDER,
    approximations,
    rational,
    recognise,
    sign_of,
)
from symloss.search.points.roots import seems_true


def _in_turn(*sources: Iterator[Values]) -> Iterator[Values]:
    """One from each source, and again, so that one kind that cannot be proved blocks no other."""
    waiting = deque(sources)
    while waiting:
        if (witness := next(waiting[0], None)) is None:
            waiting.popleft()
        else:
            waiting.rotate(-1)
            yield witness


class Witnesses(Evidence):
    """With no parameters, the counterexamples are simple numbers.

    Otherwise they are formulas in the parameters, which work at every setting.
    """

    def against(self, name: str) -> Iterator[Values]:
        """Counterexamples to a property, whose posteriors are in range."""
        for witness in self._against(name):
            posteriors = (value for key, value in witness.items() if key[0] == "p")
            if not self.loss.is_bounded or all(map(self.allows, posteriors)):
                yield witness

    def _against(self, name: str) -> Iterator[Values]:
        match name:
            case "noise_tolerant":
                yield from self._uneven()
            case "symmetric":
                cuts = self.loss.knots[1:-1]
                yield from ({self.key: x} for cut in cuts for x in (cut, self.loss.mirror(cut)))
            case "calibrated":
                yield from self._wrong_side()
            case "rank_preserving":
                yield from self._mirrored()
                yield from _in_turn(self._out_of_order(), self._ties())
            case "hessian_positive":
                yield from self._mirrored()
                yield from _in_turn(self._irregular(), self._ties())
            case "proper" | "strictly_proper" | "sigmoid_is_posterior":
                yield from self._untruthful(strict=name != "proper")

    def _uneven(self) -> Iterator[Values]:
        """Two outputs, at the second of which the risk for p = 1/2 is lower."""
        steps = (HALF / 2, HALF * 4 / 5) if self.key == "q" else (ONE, num(5))
        outputs = [self.loss.centre + side * step for step in steps for side in (0, 1, -1)]
        for piece in self.pieces:
            inner = [(piece.middle + end) / 2 for end in (piece.low, piece.high) if end.op != "oo"]
            outputs += [piece.middle, *inner]
        outputs += self.loss.knots[1:-1]
        for first, second in combinations(dict.fromkeys(outputs), 2):
            self.budget.spend()
            for x, other in ((first, second), (second, first)):
                if self._does_better(HALF, x, other, ties=False):
                    yield {self.key: x, f"{self.key}_other": other}

    def _wrong_side(self) -> Iterator[Values]:
        centre = self.values(self.loss.centre)[0]
        for p in self.posteriors:
            sides = {sign_of(2 * value - 1) for value in self.values(p)}
            if sides not in ({POS}, {NEG}):
                continue
            wrong = [
                [b for b in row if sign_of(b.x - centre) not in sides] for row in self.minimisers(p)
            ]
            if all(bad or not row for bad, row in zip(wrong, self.minimisers(p), strict=True)):
                bound = self.loss.centre
                if self.fixed and wrong[0]:
                    best, exact = wrong[0][0], self.place(p, wrong[0][:1])
                    if exact is not None and (exact.op in ("num", "oo") or best.knot is not None):
                        bound = exact
                    elif abs(best.x - centre) > 1e-50:
                        bound = simple_between(
                            *sorted((best.x, best.x + (centre - best.x) / 8), key=lambda x: x.mid())
                        )
                yield {"p": p, self.key: bound}

    def _out_of_order(self) -> Iterator[Values]:
        earlier: list[Term] = []
        for p in self.posteriors:
            rows = self.minimisers(p)
            if not all(rows):
                continue
            for end, other in ((0, p / 2), (len(self.loss.knots) - 1, (1 + p) / 2)):
                if all(any(best.knot == end for best in row) for row in rows):
                    low, high = (other, p) if end == 0 else (p, other)
                    yield {"p_low": low, "p_high": high, self.key: self.loss.knots[end]}
            for rival in earlier:
                low, high = (p, rival) if self.values(p)[0] < self.values(rival)[0] else (rival, p)
                if all(a < b for a, b in zip(self.values(low), self.values(high), strict=True)):
                    yield from self._inversion(low, high)
            earlier.append(p)

    def _inversion(self, low: Term, high: Term) -> Iterator[Values]:
        tops, bottoms = (
            [row[-1] for row in self.minimisers(low)],
            [row[0] for row in self.minimisers(high)],
        )
        if all(
            a.x > b.x
            or (a.knot is not None and a.knot == b.knot)
            or abs(a.x - b.x) < 1e-60 * abs(a.x * (1 - a.x))
            or a.x == b.x
            for a, b in zip(tops, bottoms, strict=True)
        ):
            if (
                self.fixed
                and tops[0].x - bottoms[0].x > 1e-50
                and not (tops[0].flat or bottoms[0].flat)
            ):
                bound: Term | None = simple_between(bottoms[0].x, tops[0].x)
            elif all(
                a.x > c > b.x
                for a, b, c in zip(tops, bottoms, self.values(self.loss.centre), strict=True)
            ):
                bound = self.loss.centre
            else:
                bound = self.place(high, bottoms) if high is HALF else self.place(low, tops)
                bound = bound or self.place(high, bottoms)
            if bound is not None:
                yield {"p_low": low, "p_high": high, self.key: bound}

    def _mirrored(self) -> Iterator[Values]:
        """Two valleys at p = 1/2. With parameters, that is easier to show than where they are."""
        if self.fixed or not self.allows(HALF):
            return
        rows = self.minimisers(HALF)
        if all(len(row) == 2 and all(best.piece is not None for best in row) for row in rows):
            yield {"p": HALF}

    def _ties(self) -> Iterator[Values]:
        for p in self.posteriors:
            rows = self.minimisers(p)
            if rows and not any(rows):
                yield {"p": p}
            flat = [best.piece for best in rows[0] if best.flat] if rows else []
            for piece in (self.pieces[k] for k in flat[:1] if k is not None):
                other = piece.middle - 1 if piece.low.op == "oo" else (piece.low + piece.middle) / 2
                if all(
                    any(best.flat and best.piece == piece.index for best in row) for row in rows
                ):
                    yield {"p": p, self.key: other, f"{self.key}_other": piece.middle}
            if all(len(row) > 1 for row in rows):
                inner = [[b for b in row if b.x.is_finite()] for row in rows]
                rows = inner if all(len(row) > 1 for row in inner) else rows
                first, last = (self.place(p, [row[k] for row in rows]) for k in (0, -1))
                if first is not None and last is not None:
                    yield {"p": p, self.key: first, f"{self.key}_other": last}
                if p is HALF:
                    yield {"p": p}
        if self.fixed and self.thorough:
            yield from self._skipped()

    def _skipped(self) -> Iterator[Values]:
        """An output where the risk is concave when stationary, with minimisers on each side."""
        view = self.views[0]
        places = [self.loss.knots[cut] for cut in self.loss.cuts]
        for piece, grid in enumerate(view.grids):
            concave = [
                x
                for x, one, zero in grid
                if sign_of(view.at(piece, x, zero / (zero - one), 2)) == NEG
                and 0 < zero / (zero - one) < 1
            ]
            places += [
                num(x)
                for middle in concave[len(concave) // 2 :][:1]
                for x in islice(approximations(rational(middle)), 1, 3)
            ]
        singles = [(p, row[0].x) for p in self.posteriors if len(row := self.minimisers(p)[0]) == 1]
        for place in places:
            x = self.values(place)[0]
            below, above = ([p for p, best in singles if side * (best - x) > 0] for side in (-1, 1))
            if below and above and len(below) + len(above) == len(singles):
                yield {"p_low": below[0], "p_high": above[0], f"{self.key}_skipped": place}

    def _irregular(self) -> Iterator[Values]:
        for p in self.posteriors:
            rows = self.minimisers(p)
            if all(len(row) == 1 and row[0].knot is not None for row in rows):
                knot, place = rows[0][0].knot, self.place(p, [row[0] for row in rows])
                if knot is not None and place is not None and not self._is_regular(p, knot):
                    yield {"p": p, self.key: place}

    def _is_regular(self, p: Term, knot: int) -> bool:
        loss, region = self.loss, self.region
        if knot not in loss.cuts:
            return False
        try:
            joins = [loss.joined(region, knot, p, count, "==") for count in (1, 2)]
            curvature = loss.limit(region, knot, 1, p, 2)
            positive = (
                compare(curvature, POS)
                if curvature.op != "oo" and curvature is not NIL
                else compare(0, POS)
            )
            return seems_true(region, all_of(loss.continuous(region, knot, p), *joins, positive))
        except Rejected:
            return False

    def _untruthful(self, *, strict: bool) -> Iterator[Values]:
        """An output that beats the truthful one, or with ``strict`` does as well."""
        outputs = [piece.middle for piece in self.pieces] + [
            self.loss.knots[k] for k in self.loss.cuts
        ]
        matching = outputs if self.key == "q" else [call("sigmoid", x) for x in outputs]
        for ties in (False, True) if strict else (False,):
            for p in dict.fromkeys([*self.posteriors[:7], *matching, *self.posteriors]):
                report = p if self.key == "q" else call("logit", p)
                rivals = list(self._challengers(p, report))
                if ties:
                    rivals += outputs
                for x in dict.fromkeys(rivals):
                    if self._does_better(p, report, x, ties=ties):
                        yield {"p": p, self.key: x}
                        break

    def _challengers(self, p: Term, report: Term) -> Iterator[Term]:
        view, start, value = self.views[0], self.values(report)[0], self.values(p)[0]
        if not self.fixed or not start.is_finite():
            return
        row = self.minimisers(p)[0]
        if not any(abs(b.x - start) <= 1e-65 * abs(start) for b in row):
            for best in row[:1]:
                if best.x.is_finite() and (exact := recognise(best.x)) is not None:
                    yield num(exact)
                far = best.x if best.x.is_finite() else start + (40 if best.x > 0 else -40)
                for share in (2, 8, 1000, 10**9, 10**60):
                    yield simple_between(
                        *sorted((far, far + (start - far) / share), key=lambda x: x.mid())
                    )
        piece = view.piece_of(start)
        slope = sign_of(view.at(piece, start, value, 1)) if piece is not None else 0
        sides = (1, -1) if piece is None else {POS: (-1,), NEG: (1,)}.get(slope, ())
        origin = report.data if report.op == "num" else recognise(start) or rational(start)
        for power, side in product(LADDER[:-1], sides):
            yield num(origin + fmpq(side, 10**power))

    def _does_better(self, p: Term, report: Term, x: Term, *, ties: bool) -> bool:
        for view, setting, value, start, end in zip(
            self.views,
            self.settings,
            self.values(p),
            self.values(report),
            self.values(x),
            strict=True,
        ):
            if not view.knots[0] < end < view.knots[-1] or close(start, end):
                return False
            if self.loss.slopes:
                path = [start + (end - start) * k / 16 for k in range(1, 16)]
                found = {
                    sign_of(slope * (end - start))
                    for v in path
                    if (k := view.piece_of(v)) is not None
                    and (slope := view.at(k, v, value, 1)) is not None
                }
            else:
                change = substitute(self.loss.risk(p, x) - self.loss.risk(p, report), setting)
                found = {exact_sign(change)}
                if ties and found == {ZERO}:  # or just too small to see, as it is near a minimum
                    found = {_kernels_sign(change)}
            if not found <= ({NEG, ZERO} if ties else {NEG}):
                return False
        return True


def exact_sign(constant: Term) -> int:
    """A constant's sign, by the kernel where numbers cannot choose a branch."""
    return sign_of(value_of(constant)) or _kernels_sign(constant)


def _kernels_sign(constant: Term) -> int:
    try:
        return context().signs(context().normal(constant))
    except Rejected:
        return 0
