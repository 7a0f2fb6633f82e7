"""``compare``: guesses how two binary losses are related, and has the kernel check it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from flint import fmpq

from symloss.analysis import matching
from symloss.analysis.account import posterior_text
from symloss.analysis.claims import refuse_empty, start_budget
from symloss.analysis.domains import refuse_undefined
from symloss.analysis.landscape import Landscape
from symloss.analysis.numerics import evaluate, mp
from symloss.analysis.relation import LEVELS, Comparison
from symloss.analysis.slopes import differentiate, without_zeros
from symloss.kernel.certificate import Theorem
from symloss.kernel.comparison import ComparisonStatement, Pair
from symloss.kernel.errors import InputError, Rejected
from symloss.kernel.printing import show
from symloss.kernel.terms import HALF, NIL, Term, all_of, compare, num, substitute
from symloss.losses.loss import Loss
from symloss.losses.text import Formula
from symloss.search.budget import TIMED_OUT, Budget, OutOfTime
from symloss.search.claims import find_point
from symloss.search.comparison import PairProver, cut_between, simplified, unshared_minimisers
from symloss.search.study import Study

Values = Mapping[str, str]
_OUTPUTS = {"q": (0.0731, 0.23, 0.4177, 0.61, 0.8913), "z": (-2.371, -0.83, 0.4177, 1.13, 2.693)}
_ANCHORS = {"q": (HALF, num(fmpq(1, 4)), num(fmpq(7, 8))), "z": (NIL, HALF, num(-2), num(3))}
_POSTERIORS = ("1/2", "1/5", "4/5", "1/10", "9/10", "2/5", "3/5", "1/100", "99/100")
_TAILS = tuple(f"{side}1e-{k}" for k in (3, 5, 7, 9, 13, 17) for side in ("", "1 - "))
_FITTED = 9  # settings through which a matching formula must pass


class Comparer:
    """The steps of a comparison. A subclass supplies those that depend on the kind of loss."""

    def __init__(self, statement: ComparisonStatement, budget: Budget) -> None:
        self.statement, self.budget = statement, budget
        self.prover = PairProver(statement, budget)

    def slopes(self, pair: Pair) -> matching.Slopes:
        sides = [
            [term if side.reading.slopes else differentiate(term, pair.output) for term in terms]
            for side, terms in zip(pair.sides, pair.partials, strict=True)
        ]
        outputs = [{pair.output: mp.mpf(x)} for x in _OUTPUTS[pair.output]]
        first, second = ([without_zeros(term) for term in side] for side in sides)
        return matching.Slopes(first, second, outputs)

    def anchors(self, pair: Pair) -> Sequence[Mapping[str, Term]]:
        """Simple outputs at which to read off a factor and a shift."""
        return [{pair.output: x} for x in _ANCHORS[pair.output]]

    def _pair(self, values: Values) -> Pair | None:
        try:
            return self.statement.pair(dict(values))
        except (Rejected, InputError):  # the values are out of range
            return None

    def relate(self, values: Values, levels: Sequence[str] = LEVELS) -> Theorem | None:
        """The closest of these relations that can be proved, with some parameters given values."""
        pair = self._pair(values)
        if pair is None:
            return None
        slopes, given = self.slopes(pair), {"with": dict(values)} if values else {}
        points = matching.real_settings(pair.names, pair.domain, 3)
        if not points:
            return None
        if slopes.seem("rescaled", points):
            for finding in self._scalings(pair, slopes):
                if theorem := self.prover.establish(finding | given):
                    return theorem
        if "same_optimum" in levels:
            return self.same_optimum(pair, given, slopes.seem("same_optimum", points))
        return None

    def _scalings(self, pair: Pair, slopes: matching.Slopes) -> Iterator[dict[str, Any]]:
        anchors = self.anchors(pair)
        ratios = (
            simplified(substitute(a / b, anchor), pair.domain)
            for anchor in anchors
            for a, b in zip(slopes.first, slopes.second, strict=True)
        )
        factor = min(filter(None, ratios), key=lambda term: len(show(term)), default=None)
        if factor is None:
            return
        finding = {"relation": "rescaled", "factor": show(factor)}
        if pair.slopes:
            yield finding
            return
        gaps = [a - factor * b for a, b in zip(*pair.partials, strict=True)]
        shifts = [simplified(substitute(gap, anchors[0]), pair.domain) for gap in gaps]
        texts = [show(shift) for shift in shifts if shift is not None]
        if show(factor) == "1" and (len(texts) < len(gaps) or set(texts) == {"0"}):
            yield {"relation": "identical"}
        if len(texts) == len(gaps):
            yield finding | {"shifts": texts}

    def same_optimum(self, pair: Pair, given: Mapping[str, Any], likely: bool) -> Theorem | None:
        settings = matching.real_settings(pair.names, pair.domain, 1)
        if not likely and any(_gaps(pair, setting, ("1/5", "9/10")) for setting in settings):
            return None
        studies = [Study(side, self.budget) for side in pair.sides]
        for key, name, ask in (
            ("optima", "optimum", Study.closed_form),
            ("posteriors", "posterior", Study.posterior),
        ):
            known = [found for study in studies if isinstance(found := ask(study), Theorem)]
            finding = {"relation": "same_optimum", key: [t.finding[name] for t in known], **given}
            if len(known) == 2 and (theorem := self.prover.establish(finding, known)):
                return theorem
        return None

    def match(self, unknown: Sequence[str]) -> Theorem | None:
        """A relation that holds for some values of these parameters, and all values of the rest."""
        free = self.statement.pair({})
        rest = [name for name in free.names if name not in unknown]
        bounds = free.domain
        own = matching.conditions_on(bounds, rest)
        points = matching.settings(rest, own, _FITTED)
        for level in LEVELS if 0 < len(unknown) <= 4 and points else ():
            terms = matching.fit(self.slopes(free), level, unknown, bounds, points, self.budget)
            if terms and (theorem := self.relate({k: show(v) for k, v in terms.items()})):
                return theorem
        return None

    def points(self) -> Iterator[tuple[Pair, dict[str, Any]]]:
        """The pair at simple values of all its parameters."""
        free = self.statement.pair({})
        for setting in matching.plain_settings(free.names, free.domain):
            values = {name: str(value) for name, value in setting.items()}
            if (pair := self._pair(values)) is not None:
                yield pair, {"with": values} if values else {}

    def different(self, at: str | None) -> list[Theorem]:
        """A posterior at which the minimisers differ, and where each decision flips."""
        for pair, given in self.points():
            studies = [Study(side, self.budget) for side in pair.sides]
            gaps = _gaps(pair, {}, _POSTERIORS) or _gaps(pair, {}, _TAILS)
            widest = sorted(gaps, key=lambda p: -round(gaps[p], 2))[:2] or ["1/5"]
            for p in [at, *widest] if at else widest:
                known = [x for study in studies if isinstance(x := study.optimum_at(p), Theorem)]
                optima = [theorem.finding["between"] for theorem in known]
                if len(known) == 2 and (cut := cut_between(pair, optima)) is not None:
                    finding = {"relation": "different", "p": p, "optima": optima, "cut": cut}
                    if theorem := self.prover.establish(finding | given, known):
                        return [theorem, *self._thresholds(studies, given)]
        for pair, given in self.points():
            posteriors = [*filter(None, [at]), *_POSTERIORS, *_TAILS]
            for finding in islice(unshared_minimisers(pair, posteriors, self.budget), 6):
                if theorem := self.prover.establish(finding | given):
                    return [theorem]
        return []

    def _thresholds(self, studies: Sequence[Study], given: Mapping[str, Any]) -> Iterator[Theorem]:
        for side, study in zip(("first", "second"), studies, strict=True):
            if isinstance(found := study.threshold(), Theorem):
                finding = {"of": side, **found.finding, **given}
                yield from filter(None, [self.prover.establish(finding, [found])])

    def unequal(self) -> Theorem | None:
        """An output at which the two values differ."""
        free = self.statement.pair({})
        for y, a, b in zip("10", *free.partials, strict=True) if not free.slopes else ():
            point = find_point(compare(a, "!=", b), self.budget, all_of(free.domain, free.inside))
            if point is not None:
                values = {name: show(point.get(name, NIL)) for name in free.names}
                output = show(point.get(free.output, HALF))
                finding = {"unequal": output, "y": y, **({"with": values} if values else {})}
                return self.prover.establish(finding)
        return None

    def unscaled(self) -> Theorem | None:
        for pair, given in self.points():
            anchors = [show(x) for x in _ANCHORS[pair.output]]
            for other in anchors[1:] if not pair.slopes else ():
                if theorem := self.prover.establish({"unscaled": [anchors[0], other], **given}):
                    return theorem
        return None

    def coincidences(self, own: Sequence[str]) -> Iterator[Theorem]:
        """Values of the parameters at which different losses are nevertheless the same."""
        matched = self.match(own)
        if matched is not None:
            yield matched
        for values in matching.special_values(self.statement.pair({}).names[:4]):
            if matched is None or values != matched.finding["with"]:
                yield from filter(None, [self.relate(values, LEVELS[:2])])

    def run(
        self, losses: Sequence[Any], at: str | None, progress: Callable[[str], object]
    ) -> Comparison:
        first, second = (set(loss.parameters) for loss in losses)
        main: Theorem | None = None
        others: list[Theorem] = []
        with suppress(OutOfTime):
            progress("comparing")
            main = self.relate({})
            if main is None or main.finding["relation"] != "identical":
                progress("matching parameters")
                matched = self.match(sorted(second - first))
                if matched and (main is None or _rank(matched) < _rank(main)):
                    main, others = (main, [matched]) if main else (matched, [])
            if main is None:
                progress("looking for a counterexample")
                found = self.different(at)
                main, others = next(iter(found), None), found[1:]
                others += self.coincidences(sorted(first - second))
            if main is None or main.finding["relation"] in LEVELS[1:] or _is_matched(main):
                others += filter(None, [self.unequal()])
            if main is None or main.finding["relation"] == "same_optimum":
                others += filter(None, [self.unscaled()])
        reason = None if main else self._reason()
        return Comparison((losses[0], losses[1]), reason, self.statement, main, tuple(others))

    def _reason(self) -> str:
        if self.budget.remaining() == 0:
            return TIMED_OUT.reason
        free = self.statement.pair({})
        slopes, points = self.slopes(free), matching.real_settings(free.names, free.domain, 3)
        if slopes.seem("rescaled", points):
            return (
                "no relation was proved, though the slopes are proportional at the ordinary "
                "outputs sampled (evidence, not proof); a clamp in a tail can cause this"
            )
        return "neither a relation nor a posterior at which the minimisers differ was proved"


def _rank(theorem: Theorem) -> int:
    return LEVELS.index(theorem.finding["relation"])


def _is_matched(theorem: Theorem) -> bool:
    return "with" in theorem.finding and theorem.finding["relation"] != "different"


def _gaps(pair: Pair, setting: Mapping[str, Any], posteriors: Sequence[str]) -> dict[str, float]:
    """How far apart the minimisers seem to be, as probabilities, where they seem to differ."""
    gaps = {}
    with suppress(ArithmeticError):
        landscapes = [Landscape(side.reading, setting) for side in pair.sides]
        for p in posteriors:
            found = [(view, view.minimiser(evaluate(p))) for view in landscapes]
            shares = [
                mp.sigmoid(x) if view.output == "z" else x for view, x in found if x is not None
            ]
            if len(shares) == 2 and abs(shares[0] - shares[1]) > 1e-20:
                gaps[p] = float(abs(shares[0] - shares[1]))
    return gaps


def compare_losses(
    first: Loss,
    second: Loss,
    *,
    at: Formula | None = None,
    timeout: float | None = None,
    progress: Callable[[str], object] = lambda step: None,
) -> Comparison:
    """Compare two binary losses, whose conditions have been shared between them."""
    budget, p = start_budget(timeout), None if at is None else posterior_text(at)
    statement = ComparisonStatement({"compare": [first.spec, second.spec]})
    refuse_empty(statement.pair({}).domain, [*dict.fromkeys(first.where + second.where)], budget)
    for loss, side in zip((first, second), statement.sides, strict=True):
        refuse_undefined(loss, Study(side, budget), budget)
    return Comparer(statement, budget).run((first, second), p, progress)
