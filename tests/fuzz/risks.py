"""The oracle for losses: it minimises the risk on a grid, and looks for a property's failures."""

from contextlib import suppress
from fractions import Fraction
from functools import cache
from itertools import combinations, pairwise

from tests.fuzz import oracle
from tests.fuzz.oracle import Unclear, exact, mp, real

TIE = mp.mpf(10) ** -90  # risks that differ by less are taken to be equal
MARGIN = mp.mpf(10) ** -9  # allows for the error of a numerical minimum
HALF = Fraction(1, 2)
POSTERIORS = [Fraction(n, 100) for n in (2, 20, 33, 48, 53, 71, 97)]


class Risk:
    """A loss at one setting of its parameters."""

    def __init__(self, text, output, setting):
        self.output, self.setting = output, setting
        self._formula, self.partial = oracle.function(text), cache(self._partial)
        self.best = cache(self._best)
        tiny = [Fraction(1, 10**n) for n in (3, 6, 12, 30)]
        if output == "q":
            self.centre, self.plain = Fraction(1, 2), [Fraction(n, 60) for n in range(1, 60)]
            tails = [*tiny, *(1 - x for x in tiny)]
        else:
            self.centre, self.plain = Fraction(0), [Fraction(n, 6) for n in range(-24, 25)]
            tails = [Fraction(side * x) for x in (5, 6, 8, 12, 30, 100, 10**4) for side in (1, -1)]
        near = [self.centre + side * x for x in tiny for side in (1, -1)]
        self.grid = sorted([*self.plain, *tails, *near])

    def _partial(self, x, y):
        point = {**self.setting, self.output: x, "y": Fraction(y)}
        try:
            return real(self._formula(point))
        except Unclear:
            with mp.workdps(oracle.CONFIRMING_DIGITS[0]):
                return real(self._formula(point))

    def at(self, p, x):
        return real(p) * self.partial(x, 1) + (1 - real(p)) * self.partial(x, 0)

    def _values(self, p, outputs):
        for x in outputs:
            with suppress(Unclear):
                yield self.at(p, x), x

    def _best(self, p, side=0):
        """The least risk and its output: anywhere, or on the closed side of the centre."""
        grid = [x for x in self.grid if side * (x - self.centre) >= 0]
        values = list(self._values(p, grid))
        dips = [
            (values[n], values[max(n - 1, 0)][1], values[min(n + 1, len(values) - 1)][1])
            for n in range(len(values))
            if values[n] == min(values[max(n - 1, 0) : n + 2])
        ]
        return min(self._refine(p, *dip) for dip in sorted(dips)[:3])

    def _refine(self, p, best, low, high):
        for _ in range(45):
            middles = [(low + best[1]) / 2, (best[1] + high) / 2]
            lower = min([best, *self._values(p, middles)], key=lambda pair: pair[0])
            if lower is best:
                low, high = middles
            else:
                low, high = (low, best[1]) if lower[1] < best[1] else (best[1], high)
            best = lower
        return best

    def sees_everywhere(self):
        return len(list(self._values(self.centre, self.grid))) == len(self.grid)

    def minimisers(self, p):
        least, x = self.best(p)
        return [x, *(x for risk, x in self._values(p, self.plain) if risk <= least + TIE)]

    def beaten(self, p, x):
        return self.best(p)[0] < self.at(p, x) - TIE

    def report(self, p):
        return p if self.output == "q" else exact(oracle.FUNCTIONS["logit"](p), 110)

    def above_chord(self, y, a, b, c):
        left, middle, right = (self.partial(x, y) for x in (a, b, c))
        return middle * real(c - a) - left * real(c - b) - right * real(b - a)

    def skew(self, x):
        return abs(self.partial(x, 1) - self.partial(2 * self.centre - x, 0))

    def fails(self, name, posteriors=POSTERIORS):
        """Whether a failure of the property can be seen."""
        if name == "convex":
            triples = zip(self.plain, self.plain[1:], self.plain[2:], strict=False)
            triples = [*triples, *combinations(self.grid[::9], 3)]
            return any(
                self.above_chord(y, *xs) > TIE * (1 + abs(self.partial(xs[1], y)))
                for xs in triples
                for y in (0, 1)
            )
        if name == "symmetric":
            return any(self.skew(x) > TIE * (1 + abs(self.partial(x, 1))) for x in self.plain)
        if name == "noise_tolerant":
            level = self.at(HALF, self.centre)
            return any(abs(self.at(HALF, x) - level) > TIE * (1 + abs(level)) for x in self.plain)
        if name == "rank_preserving" and any(
            max(self.minimisers(a)) >= min(self.minimisers(b)) for a, b in pairwise(posteriors)
        ):
            return True
        return any(self._fails_at(name, p) for p in posteriors)

    def _fails_at(self, name, p):
        found = self.minimisers(p)
        if name == "calibrated":
            side = oracle.sign(p - Fraction(1, 2))
            wrong = self.best(p, -side)[0] < self.best(p, side)[0] - MARGIN
            return side != 0 and (wrong or any(side * (x - self.centre) <= 0 for x in found[1:]))
        if name != "proper" and max(found) - min(found) > 0.01:
            return True
        if name == "hessian_positive":
            return found[0] in (self.grid[0], self.grid[-1]) or not self._curved(p, found[0])
        return name != "rank_preserving" and self.beaten(p, self.report(p))

    def _curved(self, p, x):
        """Whether second differences settle on a positive number."""
        scale = min(x, 1 - x) if self.output == "q" else 1
        coarse, fine = (
            (self.at(p, x - h) + self.at(p, x + h) - 2 * self.at(p, x)) / real(h) ** 2
            for h in (scale * Fraction(1, 10**7), scale * Fraction(1, 10**8))
        )
        return 0 < coarse / 2 < fine < coarse * 2
