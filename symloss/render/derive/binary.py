"""The worked steps for a binary loss, for one label of several, or for a pair of items."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from symloss.formulas.derivatives import choose, has_kinks
from symloss.formulas.forms import Forms
from symloss.formulas.readability import size
from symloss.formulas.simplify import without_shared
from symloss.kernel.binary.properties import P
from symloss.kernel.findings import OptimumAt
from symloss.kernel.terms import HALF, NIL, ONE, Term, call, var
from symloss.losses.properties import ALL_PROPERTIES
from symloss.numeric.evaluation import decimal, evaluate
from symloss.render.derive.piecewise import derivatives_by_cases
from symloss.render.derive.steps import (
    Argument,
    Arguments,
    Conclusions,
    Step,
    Wording,
    Working,
    displayed,
    redundant_property,
    shortened,
    undecided,
)
from symloss.render.derive.wording import worded
from symloss.render.text.cases import as_cases
from symloss.render.text.latex import applied, starred
from symloss.render.text.minimisers import by_cases, minimiser_cases
from symloss.render.text.naming import named, names_in_use
from symloss.render.text.notation import LOSS
from symloss.render.text.prose import Chain, Display, Text, joined, say, series
from symloss.render.text.statement import (
    definition,
    hypotheses,
    partial_losses,
    problem_of,
    risk_of,
)
from symloss.render.text.theory import theory_equations
from symloss.results.binary import Analysis, terms_of

_LONG_HESSIAN = 40  # size from which it is not set out, since no argument needs it
_RESERVED = "fFGMm"  # letters that the steps define
_EARLY = ("symmetric", "convex")  # on which the later steps may rest
_THEORY_TITLES = {
    "minimal_risk": "The least risk",
    "minimal_risk_by_output": "The least risk",
    "regret_bound": "The regret bound",
    "regret_at_least": "The regret bound",
    "weight": "The weight function",
    "strongly_proper": "Strong properness",
}
_THEORY = {
    "minimal_risk": "the infimum of the risk is {}",
    "minimal_risk_by_output": "in terms of the minimiser, the least risk is {}",
    "regret_bound": "the excess risk is at least psi of the excess error rate, for the convex "
    "function {}, which is the largest that the pointwise bound allows",
    "regret_at_least": "the excess risk is at least psi of the excess error rate, for the convex "
    "function {}",
    "weight": "the weight function, which is minus the second derivative of the least risk, is {}",
    "strongly_proper": "the infimum of the weight function is {}",
}


def working(analysis: Analysis, arguments: Arguments, forms: Mapping[str, Term]) -> Working:
    """``forms`` are the author's own ways to write some of the formulas."""
    author, loss = _Author(analysis, arguments, forms), analysis.loss
    steps = list(author.found.gathered(author.steps()))
    scope = [say("{}", (NIL, "<", P, "<", ONE))]
    unknown = undecided(analysis.properties, author.wording)
    return Working(
        problem_of(loss), author.setting(), steps, hypotheses(loss), scope, unknown, loss.notes
    )


def formulas_of(analysis: Analysis) -> dict[str, Term]:
    """The analysis's formulas, with no branch of the posterior map that no minimiser takes."""
    terms = terms_of(analysis)
    if "posterior" in terms:
        terms["posterior"] = _taken(terms["posterior"], {NIL, ONE, terms["low"], terms["high"]})
    return terms


def _taken(formula: Term, excluded: set[Term]) -> Term:
    """Without the branches whose value is one of those that the posterior never has."""
    if formula.op != "where":
        return formula
    test, *values = formula.args
    then, otherwise = (_taken(value, excluded) for value in values)
    if then in excluded:
        return otherwise
    return then if otherwise in excluded else choose(test, then, otherwise)


class _Author:
    def __init__(self, analysis: Analysis, arguments: Arguments, own: Mapping[str, Term]) -> None:
        self.analysis, self.loss, self.own = analysis, analysis.loss, own
        self.terms = formulas_of(analysis) | dict(own)
        self.forms = Forms(self.loss.reading)
        self.x, self.best = var(self.loss.output), starred(self.loss.output)
        self.slope, self.hessian = derivatives_by_cases(analysis)
        kinked = has_kinks(self.terms["slope"], self.terms.get("risk", NIL))
        self.away = ", away from kinks," if kinked else ""
        self.found = Conclusions(arguments, has_parameters=bool(self.loss.parameters))

    def _is_proved(self, name: str) -> bool:
        return self.analysis.properties[name].verdict == "proved"

    def setting(self) -> Text:
        parts = [self._definitions()]
        parts.append(
            say(
                "Write {} for the expected loss, or risk, and {} for a global minimiser of it. At "
                "an end of the range the risk is its limit, and that end may be a minimiser. "
                "Derivatives are taken inside the range.",
                risk_of(self.x),
                self.best,
            )
        )
        functions: list[Chain] = []
        if self.loss.output == "z":
            logistic = (call("sigmoid", self.x), "=", 1 / (1 + call("exp", -self.x)))
            functions.append(logistic)
            functions.append((call("logit", P), "=", call("log", P / (1 - P))))
        if "softplus" in self.loss.formula:
            functions.append((call("softplus", self.x), "=", call("log", 1 + call("exp", self.x))))
        if functions:
            parts.append(say("Let {}.", series(functions)))
        return joined(parts)

    def _definitions(self) -> Text:
        """The formula, and what loss(x, 1) and loss(x, 0) mean, which the steps are written in."""
        loss, y = self.loss, var("y")
        kinds = {"f": "error function", "gradient": "slope of the loss", None: "loss"}
        what = kinds.get(loss.form, "loss that is given by")
        what += f" ({loss.name})" if loss.name else ""
        if loss.output == "q":
            output = say("an output {}", (NIL, "<=", self.x, "<=", ONE))
        else:
            output = say("a real score {}", self.x)
        scope = say(", with {}", series(found)) if (found := hypotheses(loss)) else Text()

        if loss.form in (None, "gradient") and "targets" not in loss.spec and not loss.noise:
            return say(
                "Consider the {} {} of {}{}. Here {} is 1 for a positive example, which has "
                "probability {}, and 0 for a negative one.",
                *(what, Display(definition(loss)), output, scope, y, P),
            )
        # The formula's own y takes other values than 1 and 0, so it needs another name.
        name = "g"
        while name in {*loss.parameters, *loss.reading.fixed}:
            name += "g"
        examples = "A positive example, which has probability {}, gives {} and a negative one {}"
        if loss.problem.task == "preference":
            examples = (
                "With probability {} the first item is preferred, which gives {} and otherwise {}"
            )
        if loss.noise:
            examples += ", on average over the flips"
        return say(
            f"Consider the {{}} {{}} for {{}}{{}}. {examples}.",
            *(what, Display(definition(loss, name)), output, scope, P),
            *map(Display, partial_losses(loss, name)),
        )

    def steps(self) -> Iterator[Step]:
        self.found.argument("risk")
        yield Step("The risk", self._risk())
        self.found.argument("slope")
        slope = Display((risk_of(self.x, 1), "=", self.slope))
        text = say("The slope of the risk in {}{} is {}.", self.x, self.away, slope)
        yield Step("The derivative", text)
        yield from map(self._property, _EARLY)
        yield Step("The f' condition", self._condition(), "condition")
        yield Step("The sign of the slope", self.found.argument("factors"), "factors")
        yield Step("The range", self.found.argument("limits"), "limits")
        yield Step("The solution", joined(self._solution()), "optimum")
        yield Step("The posterior", self._posterior(), "posterior")
        yield self._property("hessian_positive")
        yield Step("The centre", self.found.argument("crossing"), "crossing")
        skipped = (*_EARLY, "hessian_positive", redundant_property(self.analysis.properties))
        yield from (self._property(name) for name in ALL_PROPERTIES if name not in skipped)
        if "threshold" in self.terms and not self._is_proved("calibrated"):
            centre = HALF if self.x is var("q") else NIL
            cut = self.own.get("threshold") or self.forms.written(self.terms["threshold"])
            flips = say("the decision flips at {}", (P, "=", cut))
            sides = ((self.best, side, centre) for side in "><")
            claim = say("{}: above that {}, and below it {}", flips, *sides)
            text = self.found.checked(claim, "threshold", say("the decision flips there"))
            yield Step("The threshold", text, "threshold")
        for key, sides_of in theory_equations(self.loss, self.terms).items():
            claim = say(_THEORY[key], self._shortened(key, *sides_of))
            yield Step(_THEORY_TITLES[key], self.found.checked(claim, key), key)

    def _shortened(self, key: str, left: Term, right: Term) -> Text:
        if key in self.own:
            return displayed((left, "=", self.own[key]))
        if size(right) < 8:
            return say("{}", (left, "=", right))
        return shortened(
            left, named(right, {*names_in_use(self.loss), *_RESERVED}, self.loss.meaning.domain)
        )

    def _risk(self) -> Text:
        mixture = P * applied(LOSS, self.x, ONE) + (1 - P) * applied(LOSS, self.x, NIL)
        if "risk" in self.terms:
            risk = (risk_of(self.x), "=", mixture, "=", self.terms["risk"])
            return say("The expectation over the label is {}.", Display(risk))
        one, zero = (
            (applied(LOSS, self.x, label, primes=1), "=", slope)
            for label, slope in zip((ONE, NIL), self.forms.slopes, strict=True)
        )
        text = (
            "The expectation over the label is {}, where the loss is known by its slopes {} and {}."
        )
        return say(text, Display((risk_of(self.x), "=", mixture)), one, zero)

    def _condition(self) -> Text:
        one, zero = self.forms.slopes
        if has_kinks(one, zero):
            one, zero = (applied(LOSS, self.x, label, primes=1) for label in (ONE, NIL))
            left, right = (1 - P) * zero, -(P * one)
        else:
            parts = without_shared([zero, -one], self.forms.region)
            sides = (
                x * self.forms.written(part) for x, part in zip((1 - P, P), parts, strict=True)
            )
            left, right = (self.forms.written(side) if size(side) < 60 else side for side in sides)
        text = say("The slope{} is zero exactly when {}.", self.away, Display((left, "=", right)))
        # With other targets, the user's own f is not loss(q, 0).
        taken = self.loss.form in ("f", "f-prime") and "targets" in self.loss.spec
        if taken or self.loss.output != "q" or not self._is_proved("symmetric"):
            return text
        own, mirrored = applied("f", self.x, primes=1), applied("f", 1 - self.x, primes=1)
        return say(
            "{} With {}, and by the symmetry, this is {}.",
            text,
            (applied("f", self.x), "=", applied(LOSS, self.x, NIL)),
            ((1 - P) * own, "=", P * mirrored),
        )

    def _posterior(self) -> Text:
        terms = self.terms
        if "posterior" not in terms or terms.get("optimum") is P:
            return Text()
        whole = (terms["low"], terms["high"]) == (NIL, ONE)
        scope = Text() if whole else say("for {}, ", (terms["low"], "<", P, "<", terms["high"]))
        undone = self._shortened(
            "posterior", P, as_cases(terms["posterior"], self.loss.reading.domain)
        )
        claim = say(
            "{}the posterior is recovered from every minimiser {} by {}", scope, self.x, undone
        )
        return self.found.checked(claim, "posterior", say("the minimiser gives the posterior back"))

    def _solution(self) -> Iterator[Text]:
        if "optimum" in self.terms:
            value = self._shortened("optimum", self.best, self.terms["optimum"])
            claim = say("the only minimiser is {}", value)
            is_solved = "factors" in self.found.arguments.get("optimum", Argument(Text())).uses
            short = say("that is the only minimiser") if is_solved else None
            yield self.found.checked(claim, "optimum", short)
        elif cases := minimiser_cases(self.analysis):
            claim = say("the minimisers are exactly {}", Display(by_cases(self.best, cases)))
            yield self.found.checked(claim, "optimum")
            if self.analysis.no_posterior_map:
                yield say(
                    "Different posteriors thus share their minimisers, so no map recovers {}.", P
                )
        elif "posterior" not in self.terms:
            yield from self._examples()

    def _examples(self) -> Iterator[Text]:
        """The minimisers that were certified at single posteriors."""
        found = []
        for theorem in self.analysis.theorems:
            if isinstance(at := theorem.found, OptimumAt):
                low = at.low.term
                if low is at.high.term:
                    value = (self.best, "=", low)
                else:
                    value = (self.best, "~", Term("decimal", (), decimal(evaluate(low), 6)))
                found.append(say("{} at {}", value, (P, "=", at.p.term)))
        if found:
            yield self.found.checked(say("the only minimiser is {}", series(found)))

    def wording(self, name: str) -> Wording:
        entry, output = ALL_PROPERTIES[name], self.loss.output
        has, lacks, says = (worded(x, output) for x in (entry.has, entry.lacks, entry.statement))
        if name == "hessian_positive" and self.away:  # it can fail just by a jump of the Hessian
            has = say("{} (one at which {} exists and is positive)", has, risk_of(self.x, 2))
        if entry.up_to_a_constant and self.loss.reading.slopes:
            says = say("{}, up to a constant", says)
        return Wording(entry.title or "The Hessian", has, lacks, says)

    def _property(self, name: str) -> Step:
        wording, text = self.wording(name), Text()
        if (verdict := self.analysis.properties.get(name)) is not None:
            text = self.found.verdict(name, verdict, wording, self.loss)
        if name == "hessian_positive" and size(self.hessian) < _LONG_HESSIAN:
            self.found.argument("hessian")
            shown = Display((risk_of(self.x, 2), "=", self.hessian))
            text = joined(
                filter(None, [say("The second derivative{} is {}.", self.away, shown), text])
            )
        return Step(wording.title, text, name)
