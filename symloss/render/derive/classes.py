"""The worked steps for a loss of N classes."""

from __future__ import annotations

from collections.abc import Iterator

from symloss.kernel.findings import OptimumAt
from symloss.kernel.terms import NIL, ONE, Term, call, var
from symloss.kernel.text.parser import parse_formula
from symloss.losses.properties import ALL_PROPERTIES
from symloss.numeric.evaluation import decimal, evaluate
from symloss.render.derive.steps import (
    Arguments,
    Conclusions,
    Step,
    Wording,
    Working,
    displayed,
    redundant_property,
    undecided,
)
from symloss.render.derive.wording import worded
from symloss.render.text.latex import applied, starred
from symloss.render.text.notation import LOSS
from symloss.render.text.prose import Display, Text, joined, say, series
from symloss.render.text.statement import (
    definition,
    has_parameters,
    hypotheses,
    problem_of,
    risk_of,
)
from symloss.render.text.vectors import as_vector, best_of, indexed, primed, vector_formula, within
from symloss.results.classes import ClassAnalysis

_P = indexed(var("p"), "i")
# What a property says of N classes, where that is not what it says of two. A brace pair stands
# for the output that is read as the posterior.
_MEANINGS = {
    "proper": "{} is a minimiser",
    "strictly_proper": "{} is the only minimiser",
    "sigmoid_is_posterior": "{} is the only minimiser",
    "calibrated": "at a minimiser, the largest output is that of a likeliest class",
    "convex": "for every label, it is on or below each of its chords",
    "hessian_positive": "the minimiser is unique and interior, and the Hessian there is positive",
    "noise_tolerant": "its sum over the labels is the same at every output",
}
_ON_THE_SIMPLEX = (
    "the {}minimiser is unique and interior, and the Hessian there is positive along the simplex"
)


def working(result: ClassAnalysis, arguments: Arguments) -> Working:
    author, loss = _Author(result, arguments), result.loss
    steps = list(author.found.gathered(author.steps()))
    scope = [say("every posterior with each {}", (_P, ">", NIL))]
    unknown = undecided(result.properties, author.wording)
    return Working(
        problem_of(loss), author.setting(), steps, hypotheses(loss), scope, unknown, loss.notes
    )


class _Author:
    def __init__(self, result: ClassAnalysis, arguments: Arguments) -> None:
        self.result, self.loss, self.record = result, result.loss, result.to_dict()
        self.x = var(self.loss.output)
        self.found = Conclusions(arguments, has_parameters=has_parameters(result))

    def _formula(self, left: Term, text: str) -> Text:
        (name, value), *definitions = vector_formula(left, text, self.loss).indexed
        return displayed((name, "=", value), definitions)

    def setting(self) -> Text:
        loss = self.loss
        what = f"loss ({loss.name})" if loss.name else "loss"
        if loss.form or loss.targets:
            what += " that is the sum over the classes of the binary loss given by"
        scope = say(", with {}", series(found)) if (found := hypotheses(loss)) else Text()
        return say(
            "Consider the {} {}{}. An example is of the class {} with probability {}. As an index, "
            "{} is its class; as a vector, {} is 1 there and 0 elsewhere. Write {} for the "
            "expected loss, or risk, and {} for a global minimiser of it.",
            *(what, Display(definition(loss)), scope, var("i"), _P, var("y"), var("y")),
            *(risk_of(self.x), starred(loss.output)),
        )

    def steps(self) -> Iterator[Step]:
        yield Step("The risk", self._risk())
        yield Step("The f' condition", self._condition())
        yield Step("The solution", joined(self._solution()), "optimum")
        yield Step("The posterior", self._posterior(), "posterior")
        sentences = [self._hessian(), self._verdict("hessian_positive")]
        yield Step("The Hessian", joined(filter(None, sentences)), "hessian_positive")
        for name in self.result.properties:
            title = ALL_PROPERTIES[name].title
            if title and name != redundant_property(self.result.properties):
                yield Step(title, self._verdict(name), name)

    def _risk(self) -> Text:
        mean = Term("total", (_P * applied(LOSS, self.x, var("i")),), ("sum", "i", None))
        if self.loss.noise:  # the chance of each label is then not p
            text = say("The risk is the expectation over the label that is observed.")
        else:
            text = say(
                "The expectation over the label is {}.", Display((risk_of(self.x), "=", mean))
            )
        if self.record["risk"] is None:
            return say("{} It was not written as a sum of one term for each class.", text)
        change = Text()
        if self.record["r"] is not None:
            change = say("In terms of {}, it", self._formula(var("r"), self.record["r"]))
        risk = self._formula(risk_of(self.x), self.record["risk"])
        return say("{} {} has one term for each class: {}.", text, change or "It", risk)

    def _variable(self) -> Term:
        return indexed(self.x if self.record["r"] is None else var("r"), "i")

    def _condition(self) -> Text:
        if self.record["slope"] is None:
            return Text()
        slope = self._formula(primed(1), self.record["slope"])
        text = say("The derivative of a class's term in {} is {}.", self._variable(), slope)
        if self.loss.independent:
            condition = (indexed(primed(1), "i"), "=", NIL)
            rule = "The outputs are independent, so at an interior minimiser {} for every class."
            return joined([text, say(rule, condition)])
        total = Term("total", (self._variable(),), ("sum", "i", None))
        is_of_scores = self.loss.sum_zero and self.record["r"] is None
        return say(
            "{} Since {}, at an interior minimiser this is one Lagrange multiplier, the same for "
            "every class.",
            *(text, (total, "=", NIL if is_of_scores else ONE)),
        )

    def _solution(self) -> Iterator[Text]:
        record, best = self.record, best_of(self.record)
        if (optimum := record["optimum"]["closed_form"]) is not None:
            claim = say("the only minimiser has {}", self._formula(best, optimum))
            yield self.found.checked(claim, "optimum")
        # The theorems on scores that are not independent are about their softmax.
        if self.loss.output == "z" and not self.loss.independent:
            best = applied("softmax", starred("z"))
        if scope := within(record, "posteriors"):
            yield self.found.checked(
                say("{}, the only minimiser has {}", scope, (best, "=", var("p")))
            )
        if optimum is not None:
            return
        for theorem in self.result.theorems:
            if isinstance(at := theorem.found, OptimumAt):
                p, lows = ([x.term for x in side.entries] for side in (at.p, at.low))
                if not at.is_exact:
                    lows = [Term("decimal", (), decimal(evaluate(x), 6)) for x in lows]
                value = (best, "=" if at.is_exact else "~", as_vector(lows))
                place = (var("p"), "=", as_vector(p))
                yield self.found.checked(say("at {}, the only minimiser has {}", place, value))

    def _posterior(self) -> Text:
        record = self.record
        if record["posterior"] is None or record["optimum"]["closed_form"] == "p":
            return Text()
        back = self._formula(var("p"), record["posterior"])
        claim = say("the posterior is recovered from every interior minimiser by {}", back)
        scope = within(record, "outputs")
        return self.found.checked(say("{}, {}", claim, scope) if scope else claim, "posterior")

    def _hessian(self) -> Text:
        if self.record["hessian"] is None:
            return Text()
        diagonal = self._formula(primed(2), self.record["hessian"])
        text = "As each term has its own {}, the Hessian in those is diagonal, with {}."
        return say(text, self._variable(), diagonal)

    def wording(self, name: str) -> Wording:
        entry, output = ALL_PROPERTIES[name], self.loss.output
        read = self.x
        if output == "z":
            read = call("sigmoid", read) if self.loss.independent else applied("softmax", read)
        truth = [(read, "=", var("p"))] if "{}" in _MEANINGS[name] else []
        has, lacks = (worded(clause, output) for clause in (entry.has, entry.lacks))
        meaning = _MEANINGS[name]
        if name == "hessian_positive" and not self.loss.independent:
            meaning = _ON_THE_SIMPLEX.format("softmax of the " if output == "z" else "")
        return Wording(entry.title or "", has, lacks, say(meaning, *truth))

    def _verdict(self, name: str) -> Text:
        verdict = self.result.properties[name]
        if verdict.theorem is None:
            return Text()
        text = self.found.verdict(name, verdict, self.wording(name), self.loss)
        if name != "calibrated" or self.record["bayes_above"] is None:
            return text
        share = parse_formula(self.record["bayes_above"])
        claim = say("a likeliest class is on top if its posterior exceeds {}", share)
        return joined([text, self.found.checked(claim)])
