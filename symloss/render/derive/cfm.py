"""The worked steps for a classification figure of merit."""

from __future__ import annotations

from collections.abc import Iterator

from symloss.formulas.derivatives import differentiate, has_kinks
from symloss.formulas.simplify import neat, setting
from symloss.kernel.binary.properties import P
from symloss.kernel.cfm.findings import MoveFromTie, TieThreshold
from symloss.kernel.terms import NIL, ONE, Term, var
from symloss.render.derive.steps import Arguments, Conclusions, Step, Wording, Working, undecided
from symloss.render.text.latex import applied
from symloss.render.text.merit import (
    MARGIN,
    margin_cases,
    margins_in_words,
    merit_hypotheses,
    sigma_definition,
    statement_of,
)
from symloss.render.text.prose import Display, Text, joined, say, series
from symloss.render.text.statement import has_parameters, risk_of
from symloss.render.text.vectors import indexed
from symloss.results.cfm import FigureOfMerit

_MOVES = {
    "up": "raising one of the equal outputs",
    "down": "lowering one of three or more equal outputs",
    "down_of_two": "lowering one of two equal outputs",
}
_WORDINGS = {
    "non_decreasing": ("is non-decreasing", "falls somewhere", "a larger margin never scores less"),
    "strictly_increasing": (
        "is strictly increasing",
        "is not strictly increasing",
        "a larger margin always scores more",
    ),
    "calibrated": (
        "is classification calibrated",
        "is not classification calibrated",
        "a likeliest class is strictly on top, unless all are equally likely",
    ),
}


def working(result: FigureOfMerit, arguments: Arguments) -> Working:
    author = _Author(result, arguments)
    steps = list(author.found.gathered(author.steps()))
    problem, scope = say("{}", result.problem.sentence), [say("the largest posterior {}", P)]
    given, unknown = merit_hypotheses(author.statement), undecided(result.properties, _wording)
    return Working(problem, author.setting(), steps, given, scope, unknown)


def _wording(name: str) -> Wording:
    has, lacks, meaning = _WORDINGS[name]
    subject = "the figure of merit {}"
    return Wording("", say(subject, has), say(subject, lacks), say("{}", meaning))


def _sigma(margin: Term, primes: int = 0) -> Term:
    return applied("sigma", margin, primes=primes)


class _Author:
    def __init__(self, result: FigureOfMerit, arguments: Arguments) -> None:
        self.result, self.statement = result, statement_of(result)
        self.found = Conclusions(arguments, has_parameters=has_parameters(result))
        self.definition = sigma_definition(self.statement)

    def setting(self) -> Text:
        given = merit_hypotheses(self.statement)
        return say(
            "Consider the figure of merit {}{}. The margin {} is the true class's output minus the "
            "largest other one. Write {} for the expected reward, which training maximises.",
            Display(self.definition),
            say(", with {}", series(given)) if given else Text(),
            *(MARGIN, risk_of(var("q"))),
        )

    def steps(self) -> Iterator[Step]:
        yield Step("The order", self._verdict("non_decreasing"), "non_decreasing")
        yield Step("Strictness", self._verdict("strictly_increasing"), "strictly_increasing")
        yield Step("The expected reward", self._reward())
        yield Step("The f' condition", self._condition())
        margins = map(margins_in_words, margin_cases(self.result))
        yield Step("The solution", joined(map(self.found.checked, margins)), "optimum")
        yield Step("Leaving a tie", joined(self._moves()), "ties")
        yield Step("The threshold", self._threshold(), "threshold")
        yield Step("The decision", self._verdict("calibrated"), "calibrated")

    def _verdict(self, name: str) -> Text:
        return self.found.verdict(name, self.result.properties[name], _wording(name), None)

    def _reward(self) -> Text:
        rival = Term("total", (indexed(var("q"), "j"),), ("max", "j", ("!=", "i")))
        own = indexed(P, "i") * _sigma(indexed(var("q"), "i") - rival)
        reward = (risk_of(var("q")), "=", Term("total", (own,), ("sum", "i", None)))
        text = say("The expectation over the label is {}.", Display(reward))
        if self.result.properties["non_decreasing"].verdict != "proved":
            return text
        bound = (applied("G", MARGIN), "=", P * _sigma(MARGIN) + (1 - P) * _sigma(-MARGIN))
        return say(
            "{} If the top output leads by {}, every other trails by {} or more. So the reward is "
            "at most {}, with equality if a likeliest class leads and the others tie. An optimal "
            "margin maximises this for {}.",
            *(text, MARGIN, MARGIN, Display(bound), (NIL, "<=", MARGIN, "<=", ONE)),
        )

    def _condition(self) -> Text:
        sigma = self.definition[-1]
        if (
            not isinstance(sigma, Term)
            or self.result.properties["non_decreasing"].verdict != "proved"
        ):
            return Text()
        balance = (P * _sigma(MARGIN, 1), "=", (1 - P) * _sigma(-MARGIN, 1))
        region = setting(self.statement.reading.domain)
        slope = (_sigma(MARGIN, 1), "=", neat(differentiate(sigma, "d"), region))
        away = ", away from kinks," if has_kinks(sigma, outputs="d") else ""
        text = "The slope of {}{} is zero exactly when {}, where {}."
        return say(text, var("G"), away, Display(balance), slope)

    def _moves(self) -> Iterator[Text]:
        t = var("t")
        for theorem in self.result.theorems:
            if isinstance(move := theorem.found, MoveFromTie):
                jump, slope = move.jump.term, move.slope.term
                yield say(
                    "It is machine-checked that, if its class has the posterior {}, {} by {} "
                    "changes the reward by {}, to first order.",
                    *(P, _MOVES[move.move], t, jump if slope is NIL else jump + slope * t),
                )

    def _threshold(self) -> Text:
        for theorem in self.result.theorems:
            if isinstance(tie := theorem.found, TieThreshold):
                claim = "equal outputs are optimal if {}, and are not if {}"
                bounds = (P, "<=", tie.low.term), (P, ">", tie.high.term)
                return self.found.checked(say(claim, *bounds))
        return Text()
