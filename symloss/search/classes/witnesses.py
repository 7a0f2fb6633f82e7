"""Proposes counterexamples for a loss of N classes whose parameters have values."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import combinations, islice, permutations, product
from typing import NamedTuple

from flint import arb, fmpq

from symloss.kernel.binary.shapes import Shape
from symloss.kernel.caching import cached_property
from symloss.kernel.classes.binary import line_for, term_of
from symloss.kernel.classes.closed import MAX_VARIABLES
from symloss.kernel.classes.model import Classes, each_once, entries_in
from symloss.kernel.classes.noise import total_at
from symloss.kernel.classes.sums import Summed, Table
from symloss.kernel.context import context
from symloss.kernel.errors import Rejected
from symloss.kernel.terms import HALF, NEG, NIL, POS, ZERO, Term, add, num, substitute
from symloss.search.binary.counterexamples import counterexamples
from symloss.search.binary.evidence import landscape
from symloss.search.binary.shaping import shaped
from symloss.search.classes import structure
from symloss.search.classes.kinked import kinks_in
from symloss.search.classes.levels import Minimiser
from symloss.search.classes.lists import coarsened, has_long_list, two_class_witnesses
from symloss.search.classes.optimum import Optima
from symloss.search.classes.prover import ClassProver, Move, as_sum, flat_moves, notable
from symloss.search.points.numbers import Point, rational, recognise, sign_of, simplest

Vector = tuple[Term, ...]

# The relative sizes of two entries and of all the rest together.
_SHAPES = (
    (2, 1, 1), (3, 2, 1), (4, 3, 3), (5, 4, 1), (8, 7, 5), (1, 1, 2), (8, 1, 1), (2, 1, 7),
    (11, 10, 9), (50, 49, 1), (2, 1, 97), (101, 100, 99), (98, 1, 1), (700, 299, 1),
    (10_001, 10_000, 9_999), (10**6 + 1, 10**6, 1), (2 * 10**18, 10**18, 1),
)  # fmt: skip
_MOST_LISTED = 2000  # classes that all differ, and are searched one by one
_SCORES = tuple(map(fmpq, ("0", "1", "-1", "2", "-2", "1/2", "-1/2", "4", "-4")))


class Counterexample(NamedTuple):
    """The vectors of a counterexample, and the moves that should confirm it."""

    vectors: dict[str, Vector | int]
    hints: dict[str, Move]


def _value(term: Term) -> arb:
    value = Point({}).value(term)
    if value is None:
        raise Rejected("the loss is undefined at a point")
    return value


class Witnesses:
    def __init__(self, loss: Classes, prover: ClassProver, *, thorough: bool) -> None:
        self.loss, self.prover, self.budget, self.thorough = loss, prover, prover.budget, thorough
        self.count, self.plain = loss.count, as_sum(context(), loss)

    def against(self, name: str) -> Iterator[Counterexample]:
        sources = {
            "convex": (self._from_binary, self._chords),
            "calibrated": (
                self._from_binary,
                self._from_terms,
                self._overtaken,
                self._at_corners,
                self._misplaced,
            ),
            "hessian_positive": (
                self._from_binary,
                self._flat,
                self._from_terms,
                self._cornered,
                self._left_out,
            ),
            "noise_tolerant": (self._uneven_totals,),
        }
        if has_long_list(self.loss.term):
            yield from self._with_long_list(name)
            if not self.thorough or self.count > _MOST_LISTED:
                return
        for source in sources.get(name, (self._from_binary, self._near_truth)):
            with suppress(Rejected):
                yield from islice(source(name), 3)

    def _with_long_list(self, name: str) -> Iterator[Counterexample]:
        """Counterexamples that are found, and checked, without going through every class."""
        if name in ("proper", "strictly_proper", "calibrated"):
            for vectors, move in two_class_witnesses(self.loss, name):
                yield Counterexample({**vectors}, {"refutes": move})
        elif name in ("convex", "noise_tolerant"):
            coarse = Classes(coarsened(self.loss.term))
            yield from Witnesses(coarse, self.prover, thorough=self.thorough).against(name)

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        """Ordered pairs of classes, among them those with the extremes of each listed vector."""
        if self.plain.symmetric:
            return [(0, 1)]
        extremes = [
            pick(range(self.count), key=lambda i: rational(_value(listed.args[i])))
            for listed in entries_in(self.plain.term)
            if listed.args
            for pick in (min, max)
        ]
        return list(permutations(list(dict.fromkeys([*extremes, *notable(self.plain)]))[:5], 2))

    def _vector(self, pair: tuple[int, int], first: fmpq, second: fmpq, rest: fmpq) -> Vector:
        entries = [num(rest)] * self.count
        entries[pair[0]], entries[pair[1]] = num(first), num(second)
        return tuple(entries)

    def posteriors(self) -> Iterator[tuple[tuple[int, int], Vector]]:
        """Points of the simplex, in which the first class of the pair is at least the second."""
        others, seen = self.count - 2, set()
        for a, b, c in _SHAPES if self.thorough else _SHAPES[:6]:
            for rest in (fmpq(c), fmpq(c, others or 1)):
                total = a + b + others * rest
                for pair in self.pairs[: 6 if self.count < 50 else 2]:
                    self.budget.spend()
                    p = self._vector(pair, a / total, b / total, rest / total)
                    if p not in seen:
                        seen.add(p)
                        yield pair, p

    def _binary_loss(self, name: str, index: int) -> Shape:
        if not self.loss.independent:
            return line_for(self.plain, name, index)
        row = Table(structure.about(context(), self.plain)).row(index)
        return Shape(substitute(term_of(self.plain).term, row))

    def _from_binary(self, name: str) -> Iterator[Counterexample]:
        """Counterexamples for one independent output, or for one class against the rest."""
        loss = self.loss
        exact = (loss.independent and name != "calibrated") or (
            self.count == 2 and not loss.independent
        )
        if not exact and name in ("calibrated", "hessian_positive"):
            return
        if self.count >= 50 and not (loss.independent or loss.symmetric):
            return
        for index in dict.fromkeys(first for first, _ in self.pairs):
            binary = self._binary_loss(name, index)
            for found in islice(
                counterexamples(binary, name, self.budget, thorough=self.thorough), 2
            ):
                if name == "convex":
                    yield from self._chord_on_line(index, found)
                elif "p" in found:
                    yield self._lifted(name, index, found, binary.output)

    def _along(self, index: int, x: Term, rest: Term | None = None) -> Vector:
        """One entry, with the rest given or else sharing what it leaves."""
        rest = rest or context().normal((1 - x) / (self.count - 1))
        return tuple(x if i == index else rest for i in range(self.count))

    def _lifted(self, name: str, index: int, found: dict[str, Term], output: str) -> Counterexample:
        loss, p = self.loss, self._along(index, found["p"])
        if name in ("calibrated", "hessian_positive"):
            move = "one_output_fails", index, tuple(found), tuple(found.values())
            return Counterexample({"p": p}, {"refutes": move})
        if not loss.independent:
            outputs = tuple(loss.reporting(self._along(index, found[output])))
            return Counterexample({"p": p, loss.output: outputs}, {"refutes": ("beats_truth",)})
        outputs = self._along(index, found[output], loss.reporting(p)[index - 1])
        move = "one_output_fails", index, (), ()
        return Counterexample({"p": p, output: outputs}, {"refutes": move})

    def _chord_on_line(self, index: int, found: dict[str, Term]) -> Iterator[Counterexample]:
        loss, keys = self.loss, ("left", "middle", "right")
        rest = NIL if loss.output == "z" else HALF if loss.independent else None
        points: dict[str, Vector | int] = {
            key: self._along(index, found[key], rest) for key in keys
        }
        share = (found["middle"] - found["left"]) / (found["right"] - found["left"])
        move = ("one_output_fails", index, (), ()) if loss.independent else ("over_chord", share)
        others = [k for k in range(min(self.count, 4)) if k != index]
        for label in others[: 1 if loss.symmetric else 3] if found["y"] is NIL else [index]:
            yield Counterexample({"y": label, **points}, {"refutes": move})

    def _near_truth(self, name: str) -> Iterator[Counterexample]:
        """Move some of one class's share to another, or change an independent output."""
        loss, wanted = self.loss, (NEG,) if name == "proper" else (NEG, ZERO)
        steps = (fmpq(1, 2), fmpq(1, 10), fmpq(1, 10**4))
        for step in steps if self.thorough else steps[:2]:
            for (i, j), p in islice(self.posteriors(), 40):
                truth = _value(loss.risk(p, loss.reporting(p)))
                for sign in (step, -step):
                    change = sign * p[j]
                    rivals = [{i: p[i] + change, j: p[j] - change}]
                    if loss.independent:
                        rivals += [{j: p[j] - change}, {k: x * (1 - step) for k, x in enumerate(p)}]
                    for rival in rivals:
                        self.budget.spend(2)
                        outputs = tuple(loss.reporting([rival.get(k, x) for k, x in enumerate(p)]))
                        if sign_of(_value(loss.risk(p, outputs)) - truth) in wanted:
                            vectors: dict[str, Vector | int] = {"p": p, loss.output: outputs}
                            yield Counterexample(vectors, {"refutes": ("beats_truth",)})

    def _chords(self, name: str) -> Iterator[Counterexample]:
        """Compare the middle of two points with its ends."""
        loss, points = self.loss, list[Vector]()
        for pair in self.pairs[:2]:
            for a, b in product(
                (1, 3, 100, 300, 10**4) if self.thorough else (1, 3, 100), repeat=2
            ):
                total = fmpq(a + b + 100 * (self.count - 2))
                if loss.output == "q":
                    points.append(self._vector(pair, a / total, b / total, 100 / total))
                if loss.output == "q" and loss.independent:
                    points.append(
                        self._vector(pair, a / (a + fmpq(5)), b / (b + fmpq(5)), fmpq(1, 9))
                    )
            scores = product(_SCORES[: 9 if self.thorough else 3], repeat=2)
            shifts = (0, -4, -(10**5)) if loss.independent else (0,)
            for (first, second), shift in product(scores, shifts):
                if loss.output == "z":
                    points.append(self._vector(pair, first + shift, second + shift, fmpq(shift)))
        labels = list(dict.fromkeys([*self.pairs[0], *notable(loss), self.count - 1]))
        known: dict[Vector, list[arb]] = {}

        def losses(x: Vector) -> list[arb]:
            if x not in known:
                self.budget.spend(1 + self.count // 10)
                partials = loss.partials(x)
                known[x] = [_value(partials[label]) for label in labels]
            return known[x]

        for left, right in islice(
            combinations(dict.fromkeys(points), 2), max(40, 4000 // self.count)
        ):
            middle = tuple(each_once(lambda x: add(*x) / 2, list(zip(left, right, strict=True))))
            for label, a, b, c in zip(labels, *map(losses, (left, middle, right)), strict=True):
                if sign_of(2 * b - a - c) == POS:
                    vectors = {"y": label, "left": left, "middle": middle, "right": right}
                    yield Counterexample(vectors, {"refutes": ("over_chord", HALF)})

    def _summed(self) -> Summed:
        chart = structure.chart(context(), self.plain.term)
        if chart is None:
            raise Rejected("the loss is not a sum over the classes")
        return Summed(structure.about(context(), self.plain), *chart)

    def _flat(self, name: str) -> Iterator[Counterexample]:
        _, p = next(self.posteriors())
        chart = structure.chart(context(), self.plain.term)
        yield from (Counterexample({"p": p}, {"refutes": move}) for move in flat_moves(chart))

    def _cornered(self, name: str) -> Iterator[Counterexample]:
        """A coupled loss that is bounded may give everything to a very likely class."""
        rest = fmpq(1, 100 * self.count)
        p = self._vector((0, 1), 1 - (self.count - 1) * rest, rest, rest)
        if is_cornered(self.loss, p, 0):
            yield Counterexample(
                {"p": p}, {"refutes": ("cornered", 0), "enclosed": ("takes_all", 0)}
            )

    def _from_terms(self, name: str) -> Iterator[Counterexample]:
        """Minimise a sum of convex terms, and look at the minimiser."""
        loss = self._summed()
        for (first, rival), p in islice(self.posteriors(), None if self.count < 50 else 4):
            self.budget.spend(20)
            try:
                found = Minimiser(loss, p, self.budget)
            except Rejected:
                continue
            if name == "hessian_positive":
                if move := found.starving():
                    yield Counterexample({"p": p}, {"refutes": move})
            elif _leads(p, first):
                lows, highs, move = found.bounds()
                rival = max(set(range(self.count)) - {first}, key=lambda i: lows[i].data)
                if highs[first].data <= lows[rival].data:
                    hints = {"refutes": ("misplaced", rival, lows, highs), "enclosed": move}
                    yield Counterexample({"p": p}, hints)

    def _left_out(self, name: str) -> Iterator[Counterexample]:
        """A class that is rare enough may get nothing."""
        loss = self.loss
        if loss.independent and loss.output == "z":
            return
        rarities = [fmpq(1, 100 * self.count), fmpq(1, 10**9)]
        if kinks_in(loss):  # far below any clamp
            rarities = [fmpq(1, 10**9), fmpq(1, 10**20), fmpq(1, 100 * self.count)]
        for rare in rarities:
            for pair in self.pairs[: 2 if self.thorough else 1]:
                self.budget.spend(20)
                rest = fmpq(1, 4 * self.count)
                p = self._vector(pair, 1 - rare - (self.count - 2) * rest, rare, rest)
                optima = Optima(p, self.prover.is_convex, lambda x: any(q.is_zero() for q in x))
                for lows, highs, hints in optima.in_q(self.plain if loss.independent else loss):
                    yield Counterexample({"p": p}, hints | {"refutes": ("left_out", lows, highs)})

    def _misplaced(self, name: str) -> Iterator[Counterexample]:
        """Minimise any loss where two classes are close, and see which of them wins."""
        loss = self.loss
        if loss.symmetric and not kinks_in(loss) and not self.thorough:
            return
        close = [(pair, p) for pair, p in self.posteriors() if _leads(p, pair[0])]
        close.sort(key=lambda row: row[1][row[0][0]].data / row[1][row[0][1]].data)
        for (first, _), p in close[: (3 if self.thorough else 1) * min(len(self.pairs), 6)]:
            self.budget.spend(20)

            def is_wrong(x: Sequence[arb], first: int = first) -> bool:
                return any(not x[first] - other > 1e-20 for other in (*x[:first], *x[first + 1 :]))

            for lows, highs, hints in Optima(p, self.prover.is_convex, is_wrong).of(loss):
                rival = max(set(range(self.count)) - {first}, key=lambda i: lows[i].data)
                move = "misplaced", rival, lows, highs
                yield Counterexample({"p": p}, hints | {"refutes": move})

    def _uneven_totals(self, name: str) -> Iterator[Counterexample]:
        """Two outputs at which the sum of the loss over the labels differs."""
        loss = self.loss
        points = [(1 / loss.size,) * self.count, *(p for _, p in islice(self.posteriors(), 30))]
        if loss.output == "z":
            scores = product(_SCORES, repeat=2)
            points = [self._vector(self.pairs[0], a, b, fmpq(0)) for a, b in scores]
        first, *rest = points
        total = _value(total_at(loss, first))
        for other in rest:
            self.budget.spend()
            if sign_of(_value(total_at(loss, other)) - total) in (NEG, POS):
                yield Counterexample({"left": first, "right": other}, {})

    def _overtaken(self, name: str) -> Iterator[Counterexample]:
        """Compare the minimisers of two independent outputs."""
        if not self.loss.independent:
            return
        for (first, rival), p in self.posteriors():
            if not _leads(p, first):
                continue
            views = [
                landscape(shaped(context(), self._binary_loss(name, i)).term)
                for i in (first, rival)
            ]
            self.budget.spend(20)
            rows = [v.minimisers(_value(p[i])) for v, i in zip(views, (first, rival), strict=True)]
            if not all(rows):
                continue
            low, high = rows[0][0], rows[1][-1]
            if low.knot is not None and low.x <= high.x:
                mark = views[0].loss.knots[low.knot]
            elif high.knot is not None and low.x <= high.x:
                mark = views[1].loss.knots[high.knot]
            elif high.x - low.x > 1e-40:
                mark = num(simplest(rational(low.x), rational(high.x)))
            elif abs(high.x - low.x) < 1e-40 and (exact := recognise(low.x, 40)) is not None:
                mark = num(exact)
            else:
                continue
            yield Counterexample({"p": p}, {"refutes": ("overtaken", rival, mark)})

    def _at_corners(self, name: str) -> Iterator[Counterexample]:
        """A loss with kinks, such as a hinge, is often least at simple scores."""
        loss = self.loss
        if loss.output != "z" or structure.chart(context(), self.plain.term):
            return
        pair = self.pairs[0]
        grid = [self._vector(pair, a, b, fmpq(0)) for a, b in product(_SCORES, repeat=2)]
        third = next((k for k in range(self.count) if k not in pair), pair[0])
        losses = [[_value(row[k]) for k in (*pair, third)] for row in map(loss.partials, grid)]
        for found, p in self.posteriors():
            if found != pair or not _leads(p, pair[0]):
                continue
            weights = (*(_value(p[k]) for k in pair), _value(p[third]) * (self.count - 2))
            risks = [
                sum((w * x for w, x in zip(weights, row, strict=True)), arb(0)) for row in losses
            ]
            least = min(risks, key=rational)
            for best, risk in zip(grid, risks, strict=True):
                if sign_of(risk - least) == ZERO and best[pair[0]].data <= best[pair[1]].data:
                    if self._beats_neighbours(p, pair, best, third):
                        move = "outranked", pair[1], best, int(self.count > 3)
                        yield Counterexample({"p": p}, {"refutes": move})
                    break

    def _beats_neighbours(self, p: Vector, pair: tuple[int, int], best: Vector, third: int) -> bool:
        """Whether no small step lowers the risk. Otherwise the point is only the best of a grid."""
        least, tiny = _value(self.loss.risk(p, best)), fmpq(1, 10**6)
        centre = [best[k].data for k in (*pair, third)]
        for steps in product((-tiny, 0, tiny), repeat=3):
            nearby = self._vector(pair, *(x + step for x, step in zip(centre, steps, strict=True)))
            if _value(self.loss.risk(p, nearby)) < least:
                return False
        return True


def is_cornered(loss: Classes, p: Sequence[Term], winner: int) -> bool:
    """Whether the risk seems to rise on leaving a corner of the simplex along each edge."""
    if loss.independent or loss.count > MAX_VARIABLES:
        return False
    tiny = num(fmpq(1, 10**20))

    def risk(rival: int) -> arb:
        shares = [tiny * (2 if i == rival else 1) for i in range(loss.count)]
        shares[winner] += 1 - add(*shares)
        return _value(loss.risk(p, loss.reporting(shares)))

    return all(risk(rival) > risk(winner) for rival in range(loss.count) if rival != winner)


def _leads(p: Sequence[Term], index: int) -> bool:
    return all(x.data < p[index].data for i, x in enumerate(p) if i != index)
