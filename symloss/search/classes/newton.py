"""Finds the minimiser of a risk of N classes to a hundred digits. None of this is proof."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from flint import arb, arb_mat, fmpq

from symloss.kernel.balls import Unsure, enclose
from symloss.kernel.classes.kinks import branches, partial
from symloss.kernel.classes.model import Classes, Vector, rewrite
from symloss.kernel.classes.optimum.written import WrittenRisk, exceeds, groups_of, hessian
from symloss.kernel.errors import Rejected
from symloss.kernel.meter import tick
from symloss.kernel.terms import Term, add, call, subterms, var
from symloss.search.points.numbers import precision

Values = dict[Term, arb]
_SOFTNESS = var("_softness")  # of the kinks, and of the barrier at the boundary
_STAGES = (1, 2, 4, 6, 9, 12, 15, 18, 22, 26, 30, 34)  # at each, the softness is 10**-stage
_FAR = 300  # a score beyond this is on its way to infinity


class Minimum(NamedTuple):
    """Each group's output. If it is not ``smooth`` it lies on a kink, and has only 30 digits."""

    outputs: list[arb]
    smooth: bool


def _value(function: Term, point: Values, positive: Sequence[Term]) -> arb | None:
    known = dict(point)
    try:
        inside = all(enclose(x, known) > 0 for x in positive)
        return enclose(function, known) if inside else None
    except Unsure:
        return None


def _direction(function: Term, names: Sequence[str], point: Values) -> list[arb]:
    """Newton's step, with the Hessian raised until it is positive."""
    known = dict(point)
    slopes = [enclose(partial(function, name), known).mid() for name in names]
    rows = [[x.mid() for x in row] for row in hessian(function, names, known)]
    raised, size = arb(0), max(abs(x) for x in slopes)
    while not exceeds(rows, -raised):
        raised = (4 * raised + size / 4 + arb(10) ** -100).mid()
    order = range(len(names))
    matrix = [[rows[max(i, j)][min(i, j)] + raised * (i == j) for j in order] for i in order]
    step = arb_mat(matrix).solve(arb_mat([[x] for x in slopes]), algorithm="approx")
    return [x.mid() for x in step.entries()]


def descend(
    function: Term, names: Sequence[str], start: Values, positive: Sequence[Term], digits: int
) -> Values | None:
    """A local minimiser in these variables, among the points at which some terms are positive."""
    point, height, short = start, _value(function, start, positive), 0
    if height is None or not names:
        return None if height is None else start
    for _ in range(60):
        try:
            step = _direction(function, names, point)
        except Unsure:
            return None
        if all(abs(x) < arb(10) ** -digits for x in step):
            return point
        for halvings in range(0, 60, 2):
            tick(2000)
            moved = {
                var(n): point[var(n)] - x / 2**halvings for n, x in zip(names, step, strict=True)
            }
            trial = point | {x: value.mid() for x, value in moved.items()}
            lower = _value(function, trial, positive)
            if lower is not None and not lower > height:
                break
        else:
            return None
        point, height, short = trial, lower, short + (halvings > 6)
        if short > 8 or any(abs(x) > _FAR for x in point.values()):
            return None
    return None


def has_kinks(*terms: Term) -> bool:
    return any(part.op in ("max", "min", "abs", "where") for part in subterms(*terms))


def _softened(term: Term) -> Term:
    def change(node: Term) -> Term | None:
        if node.op not in ("max", "min", "abs") or not node.names:
            return None
        first, second = (rewrite(x, change) for x in branches(node)[1:])
        gap = call("sqrt", (first - second) ** 2 + _SOFTNESS**2)
        return (first + second + (-gap if node.op == "min" else gap)) / 2

    return rewrite(term, change)


class Descent:
    """Minimises the risk at one posterior. ``groups`` is as for ``WrittenRisk``."""

    def __init__(self, loss: Classes, p: Vector, groups: Sequence[int]) -> None:
        shares = {
            group: enclose(x, {}).mid() for group, x in dict(zip(groups, p, strict=True)).items()
        }
        self.written = risk = WrittenRisk(loss, p, groups, max(shares, key=shares.__getitem__))
        self.positive = [*risk.outputs] if loss.output == "q" else []
        if loss.output == "q" and loss.independent:
            self.positive += [1 - x for x in risk.outputs]
        self.start = self._near(shares)

    def _near(self, shares: Mapping[int, arb]) -> Values:
        """Outputs that nearly report the posterior. A kink is often just where they would."""
        risk, start = self.written, {}
        for group, name in zip(risk.free, risk.names, strict=True):
            share = shares[group] * fmpq(97, 101)
            x = share if risk.loss.output == "q" else (share / max(shares.values())).log()
            start[var(name)] = x.mid()
        return start

    def minima(self) -> Iterator[Minimum]:
        """What Newton's method finds by itself, and then by way of a softened risk."""
        risk = self.written
        if (point := descend(risk.risk, risk.names, self.start, self.positive, 100)) is not None:
            yield self._found(point, smooth=True)
        if not self.positive and not has_kinks(risk.risk):
            return
        path = self._path()
        if len(path) < len(_STAGES):
            return
        earlier, last = path[-2:]
        # At an edge, the distance from the boundary shrinks with the barrier.
        edges = [
            x for x in self.positive if 10 * enclose(x, dict(last)) < enclose(x, dict(earlier))
        ]
        outputs = self._found(last, smooth=False).outputs
        for group, x in enumerate(risk.outputs):
            if x in edges or 1 - x in edges:
                outputs[group] = arb(int(x not in edges))
        yield self._polished(outputs) or Minimum(outputs, smooth=False)

    def on_faces(self) -> Iterator[Minimum]:
        """Local minimisers on the simplex that leave out one rare class, or two, and so on."""
        risk = self.written
        shares = self._found(self.start, smooth=True).outputs
        for rare in sorted(risk.free, key=shares.__getitem__):
            shares[rare] = arb(0)
            total = sum((n * shares[group] for group, n in risk.counts.items()), arb(0))
            if found := self._polished([(x / total).mid() for x in shares]):
                yield found

    def _path(self) -> list[Values]:
        """Minimisers with ever sharper kinks, and an ever thinner barrier."""
        risk = self.written
        soft = _softened(risk.risk) - _SOFTNESS * add(*(call("log", x) for x in self.positive))
        path: list[Values] = []
        for stage in _STAGES:
            softness = (arb(10) ** -stage).mid()
            starts = [(path[-1] if path else self.start) | {_SOFTNESS: softness}]
            if len(path) > 1:  # the path is all but straight, as a function of the softness
                earlier, last = path[-2:]
                ahead = (softness - last[_SOFTNESS]) / (last[_SOFTNESS] - earlier[_SOFTNESS])
                starts.insert(
                    0, {x: (last[x] + ahead * (last[x] - earlier[x])).mid() for x in last}
                )
            points = (descend(soft, risk.names, x, self.positive, 2 * stage + 4) for x in starts)
            if (point := next(filter(None, points), None)) is None:
                break
            path.append(point)
        return path

    def _polished(self, outputs: list[arb]) -> Minimum | None:
        """The minimiser on the face where the edges are at their ends."""
        risk = self.written
        ends = (0, 1) if risk.loss.output == "q" else ()
        if any(outputs[g] == 0 for g in risk.counts if g not in risk.free) and ends:
            return None
        point = {var(name): outputs[g] for g, name in zip(risk.free, risk.names, strict=True)}
        inner = [x.data for x, value in point.items() if not any(value == end for end in ends)]
        found = descend(risk.risk, inner, point, (), 100)
        return None if found is None else self._found(found, smooth=True)

    def _found(self, point: Values, *, smooth: bool) -> Minimum:
        known = dict(point)
        return Minimum([enclose(x, known).mid() for x in self.written.outputs], smooth)


def minimiser(loss: Classes, p: Vector) -> list[float] | None:
    """A local minimiser, as findings report it: q, softmax(z), or independent scores z.

    >>> from symloss import Loss
    >>> from symloss.kernel.terms import num
    >>> minimiser(Loss("-sqrt(q[y])", classes=2).meaning.loss, [num(3) / 4, num(1) / 4])
    [0.9, 0.1]
    """
    with precision(), suppress(Rejected):
        descent = Descent(loss, p, groups_of(loss, p, tied=True))
        for outputs, _ in descent.minima():
            risk = descent.written
            known = {var(name): outputs[g] for g, name in zip(risk.free, risk.names, strict=True)}
            return [float(enclose(risk.reported[group], known)) for group in risk.groups]
    return None
