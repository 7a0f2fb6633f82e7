"""Proposes bounds on the minimiser at one posterior, with the moves that should prove them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from flint import arb, fmpq

from symloss.kernel.balls import Unsure, enclose
from symloss.kernel.classes.decisions import normalised_part
from symloss.kernel.classes.kinks import branches, partial
from symloss.kernel.classes.model import Classes, Vector, rewrite
from symloss.kernel.classes.optimum.rules import MAX_SEARCHED, OUTPUT, terms_at
from symloss.kernel.classes.optimum.written import (
    WrittenRisk,
    at,
    balls,
    exceeds,
    groups_of,
    hessian,
)
from symloss.kernel.classes.variants import in_probabilities
from symloss.kernel.errors import Rejected
from symloss.kernel.terms import NIL, ONE, Term, num, subterms, var
from symloss.search.classes.newton import Descent, Minimum, descend
from symloss.search.classes.prover import IN_Q, Move, normalised_addend
from symloss.search.points.numbers import rational, recognise

_ERROR = fmpq(1, 10**70)
_PLACES = 105  # of a centre
_BOXES = 60_000
_ON_KINK = 1e-14  # the gap, below which a softened minimiser is taken to be on a kink


class Proposal(NamedTuple):
    lows: tuple[Term, ...]
    highs: tuple[Term, ...]
    hints: dict[str, Move]


def bounds_on(value: arb, digits: int = 40) -> tuple[Term, Term]:
    """Decimals on both sides of a value, which agree to that many digits, or to 65 places."""
    exact, places = rational(value), digits
    while places < 65 and abs(exact) * 10 ** (places - digits + 1) < 1:
        places += 1
    whole = (exact * 10**places).floor()
    return num(fmpq(whole - 1, 10**places)), num(fmpq(whole + 2, 10**places))


def _rounded(values: Sequence[arb], *, smooth: bool) -> tuple[list[fmpq], fmpq]:
    """Rationals for a minimiser's outputs, and their error: 0 if they seem to be exact."""
    guesses = [recognise(x, 80 if smooth else 24) for x in values]
    if None not in guesses:
        return [x or fmpq(0) for x in guesses], fmpq(0)
    if not smooth:
        raise Rejected("the minimiser lies on a kink, and is not rational")
    return [fmpq((rational(x) * 10**_PLACES).floor(), 10**_PLACES) for x in values], _ERROR


def _radii(function: Term, point: Mapping[str, fmpq], positive: Sequence[Term]) -> list[Term]:
    """Those of a large box, on which the function is convex and rises from each edge."""
    inner = [name for name, x in point.items() if x not in (0, 1)]
    room = {name: min(x, 1 - x) or fmpq(1, 4) for name, x in point.items()}
    for halvings in (*range(1, 12), *range(12, 100, 3)):
        radii = {
            name: fmpq(1, 2 ** (halvings + int(1 / x).bit_length() - 1)) for name, x in room.items()
        }
        known = balls(
            {n: (max(x - radii[n], fmpq(0)), min(x + radii[n], fmpq(1))) for n, x in point.items()}
        )
        with suppress(Unsure):
            enclose(function, known)
            slopes = {name: enclose(partial(function, name), known) for name in point}
            rises = all(slopes[n] * (1 - 2 * x) > 0 for n, x in point.items() if n not in inner)
            inside = all(enclose(x, known) > 0 for x in positive)
            if rises and inside and exceeds(hessian(function, inner, known), arb(10) ** -20):
                return [num(x) for x in radii.values()]
    raise Rejected("the minimiser is not isolated, or lies on a kink")


def _first_branches(term: Term, point: Mapping[Term, arb]) -> Term:
    """The term with each maximum or minimum replaced by a branch that gives it at the point."""

    def change(node: Term) -> Term | None:
        if node.op not in ("max", "min", "abs"):
            return None
        value, first = enclose(node, dict(point)), branches(node)[1]
        is_first = abs(value - enclose(first, dict(point))) < _ON_KINK
        return rewrite(first if is_first else branches(node)[2], change)

    return rewrite(term, change)


class Optima:
    """``is_convex`` tries to prove that of a loss. ``wanted`` says which minima are of interest."""

    def __init__(
        self,
        p: Vector,
        is_convex: Callable[[Classes], bool],
        wanted: Callable[[Sequence[arb]], bool] = lambda outputs: True,
    ) -> None:
        self.p, self.is_convex, self.wanted = p, is_convex, wanted
        self.obstacle = "no minimiser was found numerically"

    def of(self, loss: Classes) -> Iterator[Proposal]:
        """Through softmax, q serves if the loss is not convex in z, or has no finite optimum."""
        if loss.output == "z" and self.is_convex(loss):
            yield from self._each(loss, [self._on_ridge, self._convex], {})
        if not loss.independent or loss.output == "q":
            yield from self.in_q(loss)

    def in_q(self, loss: Classes) -> Iterator[Proposal]:
        in_q = loss if loss.independent else Classes(in_probabilities(loss.term))
        if (index := normalised_addend(in_q)) is not None:
            # Its risk has no limit on the boundary, so only the rest is minimised numerically.
            for found in self.in_q(normalised_part(in_q, index)[0]):
                if found.lows == found.highs and ONE in found.lows:
                    yield found
            return
        yield from self._each(
            in_q, [self._on_ridge, self._convex, self._by_terms, self._by_boxes], {IN_Q: ()}
        )

    def _each(
        self,
        loss: Classes,
        methods: Sequence[Callable[[WrittenRisk, Minimum], Proposal | None]],
        hints: dict[str, Move],
    ) -> Iterator[Proposal]:
        descent = Descent(loss, self.p, groups_of(loss, self.p, tied=True))
        seen: list[arb] = []
        for found in self._minima(descent):
            risk = descent.written
            is_new = not seen or any(
                abs(a - b) > 1e-20 for a, b in zip(seen, found.outputs, strict=True)
            )
            seen = found.outputs
            if not is_new or not self.wanted([found.outputs[group] for group in risk.groups]):
                continue
            for method in methods:
                try:
                    proposal = method(risk, found)
                except Rejected as error:
                    self.obstacle = str(error)
                    continue
                if proposal is not None:
                    yield proposal._replace(hints=proposal.hints | hints)

    def _minima(self, descent: Descent) -> Iterator[Minimum]:
        yield from descent.minima()
        loss = descent.written.loss
        if loss.output == "q" and not loss.independent and not self.is_convex(loss):
            yield from descent.on_faces()

    def _on_ridge(self, risk: WrittenRisk, found: Minimum) -> Proposal | None:
        """Minimise along the kinks on which a softened risk is least."""
        if found.smooth or not self.is_convex(risk.loss):
            return None
        pivot = next((group for group in risk.counts if group not in risk.free), 0)
        start = {var(n): found.outputs[g] for g, n in zip(risk.free, risk.names, strict=True)}
        kinks = (branches(x) for x in subterms(risk.risk) if x.op in ("max", "min", "abs"))
        near = [a - b for _, a, b in kinks if abs(enclose(a - b, dict(start))) < _ON_KINK]
        risk, gaps = WrittenRisk(risk.loss, self.p, risk.groups, pivot), {}
        for gap in near:
            with suppress(Rejected):
                gap = _first_branches(gap, start)
                gaps[risk.solve_for(gap)] = gap
        start |= {var(name): arb(0) for name in gaps}
        inner = [name for name in risk.names if name not in gaps]
        best = descend(risk.on_side(dict.fromkeys(gaps, 1)), inner, start, (), 100)
        if best is None or not gaps:
            return None
        centre, error = _rounded([best[var(name)] for name in risk.names], smooth=True)
        move = "convex_ridge", pivot, tuple(gaps.values()), tuple(map(num, centre)), num(error)
        point = dict(zip(risk.names, centre, strict=True))
        return _proposal(risk.loss, risk.reported, risk.groups, point, error, move)

    def _centred(
        self, loss: Classes, groups: Sequence[int], outputs: Sequence[arb], *, smooth: bool
    ) -> tuple[WrittenRisk, int, dict[str, fmpq], fmpq]:
        """The risk with the largest output for its pivot, that pivot, the centre and its error."""
        pivot = max(range(len(outputs)), key=lambda group: rational(outputs[group]))
        risk = WrittenRisk(loss, self.p, groups, pivot)
        shift = outputs[pivot] if loss.softmax else 0
        centre, error = _rounded([outputs[group] - shift for group in risk.free], smooth=smooth)
        return risk, pivot, dict(zip(risk.names, centre, strict=True)), error

    def _convex(self, risk: WrittenRisk, found: Minimum) -> Proposal | None:
        if not self.is_convex(risk.loss):
            return None
        risk, pivot, point, error = self._centred(
            risk.loss, risk.groups, found.outputs, smooth=found.smooth
        )
        centre = tuple(map(num, point.values()))
        if found.smooth:
            move = "convex_minimum", pivot, centre, num(error)
        else:
            move = "convex_corner", pivot, centre, num(fmpq(1, 10**4))
        return _proposal(risk.loss, risk.reported, risk.groups, point, error, move)

    def _by_boxes(self, risk: WrittenRisk, found: Minimum) -> Proposal | None:
        loss = risk.loss
        if loss.independent or not found.smooth:
            return None
        if loss.count > MAX_SEARCHED:
            raise Rejected(f"a coupled loss that is not convex has at most {MAX_SEARCHED} classes")
        outputs = [found.outputs[group] for group in risk.groups]
        risk, pivot, point, error = self._centred(loss, range(loss.count), outputs, smooth=True)
        radii = tuple(_radii(risk.risk, point, [risk.outputs[pivot]]))
        move = "lowest_box", pivot, tuple(map(num, point.values())), num(error), radii, _BOXES
        return _proposal(risk.loss, risk.reported, risk.groups, point, error, move)

    def _by_terms(self, risk: WrittenRisk, found: Minimum) -> Proposal | None:
        try:
            twins, terms = terms_at(risk.loss, self.p)
        except Rejected:
            return None
        values, error = _rounded(
            [found.outputs[risk.groups[k]] for k in terms], smooth=found.smooth
        )
        centres = dict(zip(terms, values, strict=True))
        largest = max(centres, key=centres.__getitem__)
        excess = sum((twins.count(k) * x for k, x in centres.items()), fmpq(-1))
        centres[largest] -= excess / twins.count(largest)
        name = OUTPUT.data
        slopes = {k: at(partial(term, name), {name: centres[k]}) for k, term in terms.items()}
        level = enclose(slopes[largest], {})
        if centres[largest] == 1:  # any level above its slope and below the others' will do
            level += (
                min((enclose(x, {}) - level).mid() for k, x in slopes.items() if k != largest) / 2
            )
        (price,), inexact = _rounded([level], smooth=True)
        error = max(error, inexact) if centres[largest] < 1 else error
        radii = [
            _radii(term - price * OUTPUT, {name: centres[k]}, ())[0] for k, term in terms.items()
        ]
        centre = tuple(map(num, centres.values()))
        move = "lowest_terms", num(price), centre, num(error), tuple(radii), 2000
        point = {f"_x{k}": x for k, x in centres.items()}
        return _proposal(risk.loss, {k: var(f"_x{k}") for k in terms}, twins, point, error, move)


def _proposal(
    loss: Classes,
    reported: Sequence[Term] | Mapping[int, Term],
    groups: Sequence[int],
    point: Mapping[str, fmpq],
    error: fmpq,
    move: Move,
) -> Proposal:
    bounds = {}
    for group in set(groups):
        value = at(reported[group], point)
        is_edge = loss.output == "q" and value in (NIL, ONE)
        is_exact = value.op == "num" and (error == 0 or is_edge)
        bounds[group] = (value, value) if is_exact else bounds_on(enclose(value, {}))
    lows, highs = zip(*(bounds[group] for group in groups), strict=True)
    return Proposal(lows, highs, {"enclosed": move})
