"""The worked steps for a regression loss."""

from __future__ import annotations

from collections.abc import Iterator

from symloss.formulas.derivatives import KINKS
from symloss.formulas.polish import with_signs
from symloss.formulas.transform import replace
from symloss.kernel.terms import NIL, ONE, Term, call, compare, subterms, var
from symloss.kernel.text.parser import parse_formula
from symloss.losses.regression import REGRESSION_PROPERTIES
from symloss.render.derive.steps import (
    Arguments,
    Conclusions,
    Step,
    Wording,
    Working,
    undecided,
)
from symloss.render.derive.wording import worded
from symloss.render.text.latex import applied, starred
from symloss.render.text.notation import LOSS, RISK
from symloss.render.text.prose import Display, Text, joined, say, series
from symloss.render.text.statement import definition, has_parameters, hypotheses, problem_of
from symloss.render.text.statistics import expectation, statistic_equation
from symloss.results.regression import RegressionAnalysis, Statistic

_Y = var("y")


def working(result: RegressionAnalysis, arguments: Arguments) -> Working:
    author, loss = _Author(result, arguments), result.loss
    steps = list(author.found.gathered(author.steps()))
    scope = [say("every distribution of {} on finitely many points", _Y)]
    unknown = undecided(result.properties, _wording)
    return Working(
        problem_of(loss), author.setting(), steps, hypotheses(loss), scope, unknown, loss.notes
    )


def _wording(name: str) -> Wording:
    entry = REGRESSION_PROPERTIES[name]
    clauses = (worded(clause, "z") for clause in (entry.has, entry.lacks, entry.statement))
    return Wording(str(entry.title), *clauses)


class _Author:
    def __init__(self, result: RegressionAnalysis, arguments: Arguments) -> None:
        self.result, self.loss = result, result.loss
        self.found = Conclusions(arguments, has_parameters=has_parameters(result))
        self.outputs = [var(name) for name in result.slopes]
        self.risk = applied(RISK, *self.outputs)
        formula = definition(self.loss)[-1]
        is_kinked = isinstance(formula, Term) and any(
            part.op in KINKS and not part.names.isdisjoint(result.slopes)
            for part in subterms(formula)
        )
        self.away = ", away from kinks," if is_kinked else ""

    def setting(self) -> Text:
        loss = self.loss
        what = "slope of the loss" if loss.form else "loss"
        scope = say(", with {}", series(found)) if (found := hypotheses(loss)) else Text()
        return say(
            "Consider the {} {}{}. Write {} for the mean over the labels, {} for the expected "
            "loss, or risk, and {} for a global minimiser of it. An end of the range may be one, "
            "as a limit.",
            *(f"{what} ({loss.name})" if loss.name else what, Display(definition(loss)), scope),
            *(expectation(var("...")), self.risk, series(map(starred, self.result.slopes))),
        )

    def steps(self) -> Iterator[Step]:
        mean = expectation(applied(LOSS, *self.outputs, _Y))
        yield Step("The risk", say("The risk is {}.", Display((self.risk, "=", mean))))
        names = list(self.result.slopes)
        yield Step("The f' condition", joined(map(self._condition, names)))
        statistics = self.result.statistics
        yield Step(
            "The solution", joined(self._solution(x, statistics[x]) for x in names), "optimum"
        )
        yield Step("The Hessian", joined(map(self._hessian, names)), "hessian")
        for name, verdict in self.result.properties.items():
            wording = _wording(name)
            text = self.found.verdict(name, verdict, wording, self.loss)
            yield Step(wording.title, text, name)
        yield Step("Getting the mean back", self._recovery(), "mean")

    def _condition(self, output: str) -> Text:
        slope = with_signs(self.result.slopes[output])
        text = "The slope of the risk in {}{} is zero exactly when {}."
        return say(text, var(output), self.away, Display((expectation(slope), "=", NIL)))

    def _solution(self, output: str, statistic: Statistic | None) -> Text:
        if statistic is None:
            return say("Nothing was proved of the optimal {}.", var(output))
        if statistic.kind == "implicit" and statistic.clipped is None:
            equation, _ = statistic_equation(statistic, output)
            multiple = "the slope in {}{} is a positive multiple of {}, by a factor that has no {}"
            mean = expectation(with_signs(parse_formula(str(statistic.equation))))
            return say(
                "{} So an interior minimiser{} solves {}.",
                *(
                    self.found.checked(say(multiple, var(output), self.away, mean, _Y), "optimum"),
                    self.away,
                    Display(equation),
                ),
            )
        equation, words = statistic_equation(statistic, output)
        others = "whatever the other outputs are, " if len(self.outputs) > 1 else ""
        claim = say(
            "{}{} is optimal exactly when {}{}", others, starred(output), Display(equation), words
        )
        return joined(filter(None, [self.found.checked(claim, "optimum"), _definition(statistic)]))

    def _hessian(self, output: str) -> Text:
        hessian = self.result.hessians[output]
        mean = expectation(hessian) if "y" in hessian.names else hessian
        text = "The second derivative of the risk in {}{} is {}."
        second = applied(RISK, var(output), primes=2)
        return say(text, var(output), self.away, Display((second, "=", mean)))

    def _recovery(self) -> Text:
        formula = self.result.mean_formula
        if formula is None or formula == self.loss.output:
            return Text()
        value = parse_formula(formula)
        for name in self.result.slopes:
            value = replace(value, {var(name): starred(name)})
        return self.found.checked(
            say("at every minimiser {}", (expectation(_Y), "=", value)), "mean"
        )


def _definition(statistic: Statistic) -> Text:
    """What a quantile or an expectile is."""
    statistic = statistic.clipped or statistic
    if statistic.kind == "mean":
        return Text()
    x, t, level = parse_formula(str(statistic.of)), var("t"), parse_formula(str(statistic.level))
    while t.data in x.names | level.names:
        t = var(f"{t.data}t")
    weighted = ""
    if parse_formula(str(statistic.weight)) is not ONE:
        weighted = ", when each label's chance is multiplied by its weight, and they are normalised"
    if statistic.kind == "quantile":
        below, up_to = (applied("Pr", compare(x, relation, t)) for relation in ("<", "<="))
        condition = Display((below, "<=", level, "<=", up_to))
        return say("That is any {} with {}{}.", t, condition, weighted)
    above, under = (expectation(call("max", gap, NIL)) for gap in (x - t, t - x))
    return say(
        "That is the {} with {}{}.", t, Display((level * above, "=", (1 - level) * under)), weighted
    )
