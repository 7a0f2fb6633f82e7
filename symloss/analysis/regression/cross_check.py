"""Compares the theorems about a regression loss with mpmath, which has no part in their proofs.

It computes each statistic from its definition, and tests that the risk is lowest there. A
disagreement is inconclusive, since floating point proves nothing, unless Arb confirms it. Then a
proof is wrong, and that is an error.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, pairwise

from flint import fmpq

from symloss.kernel.findings import Fails, Finding, Holds, Written
from symloss.kernel.regression.findings import Learns, MinimisersAt
from symloss.kernel.regression.reading import Range, RegressionLoss
from symloss.kernel.terms import Term, add, compare, num, substitute
from symloss.numeric.evaluation import DIGITS, Real, decimal, evaluate, mp, tied
from symloss.numeric.observations import exceeds
from symloss.results.errors import Contradiction
from symloss.results.verdict import CrossCheck
from symloss.search.budget import Budget
from symloss.search.points.numbers import Point, precision

Rows = Sequence[tuple[Real, Real]]  # labels, with their weights
Span = tuple[Real, Real]

_PLACES = ("0.07", "0.45", "0.62", "0.81")  # of the labels that are tried, within their range
_WEIGHTS = ((3, 1, 2, 1), (1, 0, 0, 1))
_GRID = ("0.001", "0.05", "0.2", "0.35", "0.55", "0.7", "0.9", "0.999")
_PLAIN = {"learns_mean": ("mean", None), "learns_median": ("quantile", Written("1/2"))}


class _Doubt(Exception):
    """The numbers do not bear a finding out."""


def cross_check(
    loss: RegressionLoss,
    findings: Sequence[Finding],
    settings: Sequence[Mapping[str, Term]],
    budget: Budget,
) -> CrossCheck:
    """Raises Contradiction if a finding is certainly false."""
    digits: list[int] = []
    try:
        for setting in settings[:2]:
            for finding in findings:
                if budget.remaining() == 0:
                    return CrossCheck("inconclusive", 0, "the time ran out")
                digits += _Checker(loss, setting).digits(finding)
    except _Doubt as doubt:
        return CrossCheck("inconclusive", 0, str(doubt))
    except ArithmeticError:
        return CrossCheck("inconclusive", 0, "mpmath could not evaluate the loss")
    if not digits:
        return CrossCheck("inconclusive", 0, "there is no result to compare")
    return CrossCheck("agrees", min(digits))


def statistic_of(kind: str, rows: Rows, level: Real) -> Span:
    """The least and the greatest value of a statistic, from its definition.

    >>> [int(x) for x in statistic_of("quantile", [(1, 1), (2, 1), (5, 2)], mp.mpf(0.5))]
    [2, 5]
    """
    rows = sorted(row for row in rows if row[1] > 0)
    total = mp.fsum(weight for _, weight in rows)
    if kind == "quantile":
        shares = list(accumulate(weight / total for _, weight in rows))
        first = next(k for k, share in enumerate(shares) if share > level or tied(share, level))
        return rows[first][0], rows[first + tied(shares[first], level)][0]
    for split, _ in rows:  # an expectile is the mean under weights that change at it
        tilted = [(x, w * (level if x > split else 1 - level)) for x, w in rows]
        mean = mp.fsum(x * w for x, w in tilted) / mp.fsum(w for _, w in tilted)
        if not any(split < x < mean for x, _ in rows):
            break
    return mean, mean


class _Checker:
    """At one setting of the parameters. ``point`` also holds the outputs that are not moving."""

    def __init__(self, loss: RegressionLoss, setting: Mapping[str, Term]) -> None:
        self.loss, self.output = loss, loss.output
        self.point = {name: evaluate(value) for name, value in setting.items()}
        for name in loss.outputs:
            self.point[name] = self._inside(loss.ranges[name], mp.mpf("0.6"))

    def _ends(self, interval: Range) -> Span:
        return evaluate(interval.low, self.point), evaluate(interval.high, self.point)

    def _inside(self, interval: Range, share: Real) -> Real:
        """The point that has this share of (0, 1) below it, once that is stretched to the range."""
        low, high = self._ends(interval)
        if mp.isinf(low) and mp.isinf(high):
            return (2 * share - 1) / (share * (1 - share)) / 2
        if mp.isinf(low) or mp.isinf(high):
            return high - (1 - share) / share if mp.isinf(low) else low + share / (1 - share)
        return low + (high - low) * share

    def _at(self, term: Term, output: Real = None, label: Real = None) -> Real:
        return evaluate(term, {**self.point, self.output: output, "y": label})

    def _risk(self, rows: Rows, output: Real) -> Real:
        """Or for a loss that is given by its slope, the risk's slope."""
        return mp.fsum(weight * self._at(self.loss.loss, output, y) for y, weight in rows)

    def _labels(self) -> list[Real]:
        labels = [self._inside(self.loss.ranges["y"], mp.mpf(share)) for share in _PLACES]
        return [y for y in labels if self._at(self.loss.labels, label=y)]

    def _grid(self) -> list[Real]:
        return [self._inside(self.loss.ranges[self.output], mp.mpf(share)) for share in _GRID]

    def digits(self, finding: Finding) -> Iterator[int]:
        """For each comparison that the finding allows, the digits to which it agrees."""
        match finding:
            case Holds("convex"):
                yield from self._convex()
            case Holds(str(name)):
                kind, level = _PLAIN[name]
                plain = Written(self.output), Written("y"), Written("1")
                yield from self._learns(Learns(self.output, kind, *plain, level))
            case Learns():
                yield from self._learns(finding)
            case MinimisersAt():
                yield from self._minimisers(finding)
            case Fails(values) if "z_other" in values:
                self.point |= {name: evaluate(value.term) for name, value in values.items()}
                at = dict(self.point)
                rows = [(at["y_low"], 1 - at["p_high"]), (at["y_high"], at["p_high"])]
                if exceeds(self._risk(rows, at["z_other"]), self._risk(rows, at["z"])):
                    raise _Doubt(f"the counterexample to {finding.name} was not reproduced")
                yield DIGITS

    def _convex(self) -> Iterator[int]:
        grid = self._grid()
        for y in self._labels()[::2]:
            values = [self._at(self.loss.loss, x, y) for x in grid]
            if not self.loss.slopes:
                chords = zip(pairwise(grid), pairwise(values), strict=True)
                values = [(last - first) / (b - a) for (a, b), (first, last) in chords]
            if any(
                before > after + mp.mpf(10) ** -40 * (1 + abs(after))
                for before, after in pairwise(values)
            ):
                raise _Doubt(f"the loss seems not to be convex for y = {decimal(y, 6)}")
            yield DIGITS

    def _learns(self, found: Learns) -> Iterator[int]:
        self.output = found.output
        level = self._at(found.level.term) if found.level else mp.mpf(1) / 2
        for weights in _WEIGHTS:
            rows = [(y, w) for y, w in zip(self._labels(), weights, strict=False) if w]
            moved = [
                (self._at(found.of.term, label=y), w * self._at(found.weight.term, label=y))
                for y, w in rows
            ]
            if any(weight > 0 for _, weight in moved):
                values = set(statistic_of(found.kind, moved, level))
                outputs = sorted(self._inverse(found.link.term, x) for x in values)
                yield from self._lowest(rows, (outputs[0], outputs[-1]))

    def _inverse(self, link: Term, value: Real) -> Real:
        """The output at which a monotone link has a value, or else the end that comes closest."""
        interval = self.loss.ranges[self.output]
        low, high = self._ends(interval)
        if link.op == "var":
            return min(max(value, low), high)

        def gap(share: Real) -> Real:
            return self._at(link, self._inside(interval, share)) - value

        first, last = mp.mpf(10) ** -9, 1 - mp.mpf(10) ** -9
        is_below = gap(first) < 0
        if is_below == (gap(last) < 0):
            return low if abs(gap(first)) < abs(gap(last)) else high
        for _ in range(30):
            middle = (first + last) / 2
            first, last = (middle, last) if (gap(middle) < 0) == is_below else (first, middle)
        for _ in range(8):  # the secant method, now that it is close
            if (rise := gap(last) - gap(first)) == 0:
                break
            first, last = last, last - gap(last) * (last - first) / rise
        return self._inside(interval, last)

    def _minimisers(self, found: MinimisersAt) -> Iterator[int]:
        rows = [
            (evaluate(y.term), evaluate(w.term))
            for y, w in zip(found.labels, found.weights, strict=True)
        ]
        for place in found.places:
            self.output = place.output
            for first, last in place.intervals:
                low, high = evaluate(first.term), evaluate(last.term)
                span = (low, high) if place.exact else ((low + high) / 2,) * 2
                yield from self._lowest(rows, span)
            self.point[place.output] = low

    def _lowest(self, rows: Rows, span: Span) -> Iterator[int]:
        """No output is seen to beat those of the span, and those just outside it are worse."""
        low, high = self._ends(self.loss.ranges[self.output])
        inner = [(x, side) for x, side in zip(span, (-1, 1), strict=True) if low < x < high]
        if not inner:
            return
        if not self.loss.slopes:
            best = inner[0][0]
            least = self._risk(rows, best)
            rivals = [*self._grid(), *(y for y, _ in rows if low < y < high), inner[-1][0]]
            for rival in rivals:
                if self._risk(rows, rival) < least - mp.mpf(10) ** -25 * (1 + abs(least)):
                    self._disagree(rows, best, rival)
        for digits in (DIGITS, 15, 7, 3):
            if all(
                self._rises(rows, x, side * mp.mpf(10) ** -digits * (abs(x) or 1))
                for x, side in inner
            ):
                yield digits
                return
        raise _Doubt(f"the risk was not seen to rise away from {decimal(inner[0][0], 6)}")

    def _rises(self, rows: Rows, output: Real, step: Real) -> bool:
        beside = self._risk(rows, output + step)
        if self.loss.slopes:
            return bool(beside * step > 0)
        here = self._risk(rows, output)
        return bool(beside > here) and not tied(beside, here)

    def _disagree(self, rows: Rows, claimed: Real, rival: Real) -> None:
        def exact(x: Real) -> Term:
            mantissa, exponent = mp.mpf(x).man_exp
            return num((-1 if x < 0 else 1) * abs(int(mantissa)) * fmpq(2) ** int(exponent))

        def risk(output: Real) -> Term:
            point = {name: exact(x) for name, x in (self.point | {self.output: output}).items()}
            return add(
                *(exact(w) * substitute(self.loss.loss, point | {"y": exact(y)}) for y, w in rows)
            )

        labels = ", ".join(decimal(y, 6) for y, _ in rows)
        problem = (
            f"for the labels {labels}, {self.output} = {decimal(rival, 6)} does better than the "
            f"minimiser {decimal(claimed, 6)}"
        )
        with precision(1024):
            if Point({}).truth(compare(risk(rival), "<", risk(claimed))):
                raise Contradiction(f"{problem}. This is a bug in symloss: please report it.")
        raise _Doubt(f"it seems that {problem}")
