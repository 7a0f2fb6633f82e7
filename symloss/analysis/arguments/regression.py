"""Short proofs of what has been found about a regression loss with one output."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

from symloss.analysis.arguments.partials import loss_at
from symloss.analysis.arguments.pieces import Piece, as_cases, derivatives, pieces_of, show_convex
from symloss.analysis.arguments.scope import Draft, NoArgument, Scope
from symloss.analysis.arguments.signs import show_sign
from symloss.analysis.arguments.witnesses import compared, show_above_chord
from symloss.formulas.polish import with_signs
from symloss.formulas.simplify import neat
from symloss.kernel.findings import Fails
from symloss.kernel.regression.reading import RegressionLoss
from symloss.kernel.terms import (
    HALF,
    NEG,
    NIL,
    NONNEG,
    NONPOS,
    ONE,
    POS,
    TRUE,
    ZERO,
    Term,
    between,
    call,
    compare,
    substitute,
    var,
)
from symloss.kernel.text.parser import parse_formula
from symloss.render.text.latex import applied
from symloss.render.text.prose import Display, Text, joined, say
from symloss.render.text.statement import definition, risk_of
from symloss.render.text.statistics import expectation, weighted_mean
from symloss.results.base import found_in
from symloss.results.regression import RegressionAnalysis, Statistic

_Y = var("y")


def argue(result: RegressionAnalysis, draft: Draft) -> None:
    reading, formula = result.loss.meaning, definition(result.loss)[-1]
    if not isinstance(reading, RegressionLoss) or not isinstance(formula, Term):
        return
    if len(reading.outputs) > 1 or result.loss.form:
        return
    writer = _Writer(reading, formula, draft)
    if (statistic := result.statistics[writer.name]) is not None and statistic.kind != "implicit":
        draft.write("optimum", partial(writer.statistic, statistic))
        if result.mean_formula is not None:
            draft.write("mean", partial(writer.read_off, statistic, "mean", result.mean_formula))
    elif statistic is not None and statistic.clipped is None:
        draft.write("optimum", partial(writer.multiple, parse_formula(str(statistic.equation))))
    for name, verdict in result.properties.items():
        if (failure := found_in(verdict.theorem, Fails)) is not None:
            point = {key: value.term for key, value in failure.counterexample.items()}
            draft.write(f"{name} example", partial(writer.counterexample, name, point))
        elif verdict.verdict == "proved" and name == "convex":
            draft.write(name, writer.convex)
        elif verdict.verdict == "proved" and statistic is not None:
            kind = "mean" if name == "learns_mean" else "quantile"
            draft.write(name, partial(writer.read_off, statistic, kind, writer.name))


class _Writer:
    def __init__(self, reading: RegressionLoss, formula: Term, draft: Draft) -> None:
        (self.name,) = reading.outputs
        self.z, self.formula, self.draft = var(self.name), formula, draft
        self.parameters = reading.parameters
        self.bounds = reading.ranges[self.name].contains(self.z)
        self.scope = Scope(draft, reading.domain, reading.labels)
        self.low, self.high = self.scope.given(self.bounds).ends(self.name)
        self.inside = self.scope.given(Piece(self.low, self.high, NIL).span(self.z))

    def _slopes(self) -> list[Piece]:
        if self.bounds is not TRUE and self.bounds.names != {self.name}:
            raise NoArgument
        pieces = pieces_of(self.scope, self.formula, self.name, self.low, self.high)
        return derivatives(self.scope, pieces, self.z)

    def convex(self) -> Text:
        names = loss_at(self.z, _Y, 1), loss_at(self.z, _Y, 2)
        return show_convex(self.scope, self._slopes(), self.z, names)

    def multiple(self, equation: Term) -> Text:
        """The slope is a positive factor, in the output alone, times this."""
        slopes = self._slopes()
        region = self.scope.given(slopes[-1].span(self.z)).region
        factor = neat(slopes[-1].formula / equation, region, cancel=True)
        if "y" in factor.names:
            raise NoArgument
        for piece in slopes:
            self.scope.given(piece.span(self.z)).equal(piece.formula, factor * equation)
        slope = (loss_at(self.z, _Y, 1), "=", factor * with_signs(equation))
        why = show_sign(self.inside, factor, POS)
        return say("One label's slope is {}.{}", slope, say(" {}", why) if factor.names else "")

    def statistic(self, statistic: Statistic) -> Text:
        """The slope is a factor in the output alone, times the statistic's own defining term."""
        texts = statistic.link, statistic.of, statistic.weight, statistic.level or "0"
        link, of, weight, level = (parse_formula(str(text)) for text in texts)
        slopes, gap = self._slopes(), link - of
        shares = {
            "mean": [gap] * len(slopes),
            "quantile": [-level, 1 - level],
            "expectile": [level * gap, (1 - level) * gap],
        }[statistic.kind]
        if len(shares) != len(slopes):
            raise NoArgument
        region = self.inside.given(compare(gap, POS)).region
        factor = neat(slopes[-1].formula / (weight * shares[-1]), region, cancel=True)
        if "y" in factor.names:
            raise NoArgument
        rows = []
        for piece, share in zip(slopes, shares, strict=True):
            rows.append(piece._replace(formula=neat(factor * weight * share, region)))
            self.scope.given(piece.span(self.z)).equal(piece.formula, rows[-1].formula)
        sign = self.inside.seen(factor) if statistic.kind == "mean" else POS
        if sign not in (POS, NEG):
            raise NoArgument
        table = (loss_at(self.z, _Y, 1), "=", as_cases(rows, self.z))
        continuous = "The loss is continuous, with {}." if len(rows) > 1 else "The slope is {}."
        sentences = [say(continuous, Display(table))]
        for part, wanted in ((factor, sign), (weight, POS)):
            if part.op != "num":
                sentences.append(show_sign(self.inside, part, wanted))
            self.inside.require(compare(part, wanted))
        if link is not self.z:
            show_sign(self.inside, self.inside.derivative(link, self.name), sign, depth=0)
            trend = "increases" if sign == POS else "decreases"
            sentences.append(say(f"The function {{}} {trend} strictly.", link))
        if statistic.kind == "mean":
            return joined([*sentences, self._mean(factor, link, of, weight, sign)])
        self.scope.equal(substitute(link, {self.name: slopes[0].high}), of)
        return joined([*sentences, self._balance(statistic.kind, link, of, weight, level)])

    def _mean(self, factor: Term, link: Term, of: Term, weight: Term, sign: int) -> Text:
        ends = [
            self.inside.limit(link, self.name, *end) for end in ((self.low, 1), (self.high, -1))
        ]
        least, greatest = ends if sign == POS else ends[::-1]
        if not (self.scope.shows(of, NONNEG, least) and self.scope.shows(of, NONPOS, greatest)):
            raise NoArgument
        mean, total = weighted_mean(of, weight), ONE if weight is ONE else expectation(weight)
        above, below = factor.args if factor.op == "div" else (factor, ONE)
        slope = (risk_of(self.z, 1), "=", above * total * (link - mean) / below)
        reach = Text()
        if any(end.op != "oo" for end in ends):
            text = " That is in range, or at an end, as {} lies between the limits {} and {}."
            reach = say(text, of, least, greatest)
        text = "Averaging gives {}. So the risk falls until {}, and then rises.{}"
        return say(text, slope, (link, "=", mean), reach)

    def _balance(self, kind: str, link: Term, of: Term, weight: Term, level: Term) -> Text:
        weighted = Text()
        if weight is not ONE:
            weighted = say("Multiply each label's chance by {}, and normalise. ", weight)
        if kind == "quantile":
            below, up_to = (applied("Pr", compare(of, x, link)) - level for x in ("<", "<="))
            return say(
                "{}The risk's slopes from the left and from the right then have the signs of "
                "{} and of {}. Neither decreases in {}, so the minimisers are where the first is "
                "at most 0 and the second at least 0.",
                *(weighted, below, up_to, self.z),
            )
        over, under = (expectation(call("max", gap, NIL)) for gap in (link - of, of - link))
        self.scope.require(between(NIL, level, ONE))
        return say(
            "{}The risk's slope then has the sign of {}. This increases strictly, from at most 0 "
            "at the least label to at least 0 at the greatest, so its zero is the only minimiser.",
            *(weighted, neat(1 - level) * over - level * under),
        )

    def read_off(self, statistic: Statistic, kind: str, link: str) -> Text:
        """The statistic is the plain mean or median, and ``link`` is its link."""
        is_plain = (statistic.kind, statistic.of, statistic.weight) == (kind, "y", "1")
        if not is_plain or (kind == "quantile" and parse_formula(str(statistic.level)) is not HALF):
            raise NoArgument
        self.inside.equal(parse_formula(str(statistic.link)), parse_formula(link))
        self.draft.use("optimum")
        return say("This is the solution above.")

    def counterexample(self, name: str, point: Mapping[str, Term]) -> Text:
        setting = {key: point[key] for key in self.parameters}
        scope, formula = Scope(self.draft), substitute(self.formula, setting)

        def value(term: Term, z: Term, y: Term) -> Term:
            return substitute(term, {self.name: z, "y": y})

        if name == "convex" and "middle" in point:
            zs, y = [point[key] for key in ("left", "middle", "right")], point["y"]
            return show_above_chord(scope, zs, [(loss_at(z, y), value(formula, z, y)) for z in zs])
        if not point.keys() >= {"y_low", "y_high", "p_high", "z"}:
            raise NoArgument
        low, high, share, z = (point[key] for key in ("y_low", "y_high", "p_high", "z"))

        def risk(term: Term, z: Term) -> Term:
            return share * value(term, z, high) + (1 - share) * value(term, z, low)

        statistic = "Its mean is {}" if name == "learns_mean" else "Then {} is a median"
        labels = say("Let {} be {} with probability {}, and otherwise {}.", _Y, high, share, low)
        if (other := point.get("z_other")) is None:
            self.scope.given(self.bounds).require(Piece(self.low, self.high, NIL).span(z))
            slope = risk(substitute(self._slopes()[0].formula, setting), z)
            if len(self._slopes()) > 1:
                raise NoArgument
            scope.compare(slope, NEG | POS, NIL)
            fault = say("{} is not zero", *compared(scope, (risk_of(z, 1), slope)))
        else:
            risks = [(risk_of(t), risk(formula, t)) for t in (other, z)]
            if scope.shows(risks[0][1], NEG, risks[1][1]):
                fault = say("{} is less than {}", *compared(scope, *risks))
                if name == "learns_median":
                    fault = say("{}, so not every median is a minimiser", fault)
            else:
                scope.compare(risks[0][1], ZERO, risks[1][1])
                fault = say("{} equals {}", *compared(scope, *risks))
                if name == "learns_median":
                    fault = say("{}, and {} is no median", fault, other)
        return say("{} {}, but {}.", labels, say(statistic, z), fault)
