"""The worked steps for a binary loss, for one label of several, or for a pair of items."""

from __future__ import annotations

from collections.abc import Iterator

from symloss.formulas.derivatives import has_kinks
from symloss.formulas.forms import Forms
from symloss.formulas.readability import size
from symloss.formulas.simplify import without_shared
from symloss.kernel.binary.properties import P
from symloss.kernel.certificate import Theorem
from symloss.kernel.findings import Fails, Finding, Optimum, OptimumAt, PosteriorMap, Threshold
from symloss.kernel.terms import FALSE, HALF, NIL, ONE, Term, call, compare, substitute, var
from symloss.losses.properties import ALL_PROPERTIES
from symloss.numeric.evaluation import decimal, evaluate
from symloss.render.derive.narration import Narrator, steps_of
from symloss.render.derive.piecewise import derivatives_by_cases
from symloss.render.derive.reasons import Reasons
from symloss.render.derive.refutation import refutation
from symloss.render.derive.steps import Conclusions, Step, Working, shortened
from symloss.render.derive.wording import worded
from symloss.render.text.latex import applied, starred
from symloss.render.text.minimisers import by_cases, minimiser_cases
from symloss.render.text.naming import named, names_in_use
from symloss.render.text.notation import LOSS
from symloss.render.text.prose import Display, Text, in_words, joined, say, series
from symloss.render.text.statement import (
    capital,
    definition,
    hypotheses,
    partial_losses,
    problem_of,
    risk_of,
)
from symloss.render.text.theory import theory_equations
from symloss.results.binary import Analysis, terms_of
from symloss.results.verdict import condition_of

_MAX_SENTENCES = 8  # that are told of one proof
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


def working(analysis: Analysis) -> Working:
    author, loss = _Author(analysis), analysis.loss
    steps = list(author.steps())
    unknown = (name for name, x in analysis.properties.items() if x.verdict == "unknown")
    questions = (worded(ALL_PROPERTIES[name].has, loss.output) for name in unknown)
    remarks = author.found.remarks(analysis.lemmas, questions, loss.notes)
    scope = [say("{}", (NIL, "<", P, "<", ONE))]
    return Working(
        problem_of(loss), author.setting(), steps, hypotheses(loss), scope, author.claims, remarks
    )


class _Author:
    def __init__(self, analysis: Analysis) -> None:
        self.analysis, self.loss, self.terms = analysis, analysis.loss, terms_of(analysis)
        self.forms = Forms(self.loss.reading)
        self.x, self.best = var(self.loss.output), starred(self.loss.output)
        self.slope, self.hessian = derivatives_by_cases(analysis)
        kinked = has_kinks(self.terms["slope"], self.terms.get("risk", NIL))
        self.away = ", away from kinks," if kinked else ""
        self.at_best = self._hessian_at_best()
        self.narrator = Narrator(self.forms, Reasons(self.forms, self.hessian, self.at_best))
        self.found = Conclusions(has_parameters=bool(self.loss.parameters))
        self.claims = self.found.claims

    def _theorem(self, kind: type[Finding]) -> Theorem | None:
        return next((x for x in self.analysis.theorems if isinstance(x.found, kind)), None)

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
        if self.loss.output == "z":
            logistic = (call("sigmoid", self.x), "=", 1 / (1 + call("exp", -self.x)))
            parts.append(say("Let {}.", logistic))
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
        yield Step("The risk", self._risk())
        slope = Display((risk_of(self.x, 1), "=", self.slope))
        text = say("The slope of the risk in {}{} is {}.", self.x, self.away, slope)
        yield Step("The derivative", text)
        yield Step("The f' condition", self._condition())
        yield Step("The solution", joined(self._solution()))
        yield Step("The Hessian", joined([self._hessian(), *self._property("hessian_positive")]))
        redundant = "proper" if self._is_proved("strictly_proper") else None
        redundant = "strictly_proper" if self._fails_alike() else redundant
        for name, entry in ALL_PROPERTIES.items():
            if entry.title and name != redundant and (sentences := list(self._property(name))):
                yield Step(entry.title, joined(sentences))
        if (theorem := self._theorem(Threshold)) and not self._is_proved("calibrated"):
            centre, cut = (
                HALF if self.x is var("q") else NIL,
                self.forms.written(self.terms["threshold"]),
            )
            flips = "the decision flips at {}: above that {}, and below it {}"
            claim = say(flips, (P, "=", cut), *((self.best, side, centre) for side in "><"))
            yield Step("The threshold", joined(self._argued(theorem, claim)))
        equations = theory_equations(self.loss, self.terms)
        claims = [say(_THEORY[key], self._shortened(*sides)) for key, sides in equations.items()]
        if claims:
            yield Step("The theory", joined(map(self.found.checked, claims)))

    def _shortened(self, left: Term, right: Term) -> Text:
        return shortened(left, named(right, names_in_use(self.loss), self.loss.meaning.domain))

    def _fails_alike(self) -> bool:
        """Whether strict properness would only repeat what is said of properness."""
        proper, strictly = (self.analysis.properties[x] for x in ("proper", "strictly_proper"))
        return proper.verdict == "refuted" and condition_of(proper) == condition_of(strictly)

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
            "{} With {}, and by the symmetry that is shown below, this is {}.",
            text,
            (applied("f", self.x), "=", applied(LOSS, self.x, NIL)),
            ((1 - P) * own, "=", P * mirrored),
        )

    def _solution(self) -> Iterator[Text]:
        terms = self.terms
        posterior, optimum = self._theorem(PosteriorMap), self._theorem(Optimum)
        posterior = None if terms.get("optimum") is P else posterior
        whole = (terms.get("low"), terms.get("high")) == (NIL, ONE)
        if posterior:
            scope = Text() if whole else say("for {}, ", (terms["low"], "<", P, "<", terms["high"]))
            undone = self._shortened(P, terms["posterior"])
            claim = say(
                "{}the posterior is recovered from every minimiser {} by {}", scope, self.x, undone
            )
            yield from self._argued(posterior, claim)
        if optimum:
            value = (self.best, "=", terms["optimum"])
            claim = say(
                "the only minimiser is {}",
                value if size(value[2]) < 5 else self._shortened(self.best, value[2]),
            )
            link = say("Solving this for {}", self.x) if posterior and whole else None
            yield from self._argued(optimum, claim, link)
        elif cases := minimiser_cases(self.analysis):
            claim = say("the minimisers are exactly {}", Display(by_cases(self.best, cases)))
            yield self.found.checked(claim)
            if self.analysis.no_posterior_map:
                yield say(
                    "None of these finitely many sets moves with {}, so no map recovers it.",
                    P,
                )
        elif posterior:
            yield say("No closed form was found for the inverse of this map.")
        else:
            yield say("No formula was proved to be the only minimiser at every posterior.")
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
            yield say("The certificate shows that the only one is {}.", series(found))

    def _hessian_at_best(self) -> Term | None:
        """With the optimum or the posterior map put in, if that is no longer."""
        hessian, output, terms = self.hessian, self.loss.output, self.terms
        if self.away or not self._is_proved("hessian_positive") or output not in hessian.names:
            return None
        values = []
        if "optimum" in terms:
            values.append(substitute(hessian, {output: terms["optimum"]}))
        if "p" in hessian.names and (terms.get("low"), terms.get("high")) == (NIL, ONE):
            values.append(substitute(hessian, {"p": terms["posterior"]}))
        short = (x for x in map(self.forms.written, values) if size(x) <= size(hessian))
        return next((x for x in short if not has_kinks(x, outputs="pqz")), None)

    def _hessian(self) -> Text:
        shown = Display((risk_of(self.x, 2), "=", self.hessian))
        text = say("The second derivative{} is {}.", self.away, shown)
        if self.at_best is None:
            return text
        if self.loss.output in self.at_best.names:
            value = (risk_of(self.x, 2), "=", self.at_best)
            return say("{} At a minimiser, where {} is as above, it is {}.", text, P, value)
        value = (risk_of(self.best, 2), "=", self.at_best)
        return say("{} At the minimiser it is {}.", text, value)

    def _told(self, theorem: Theorem, example: Term | None = None) -> Iterator[Text]:
        sentences = self.narrator.sentences(theorem.proof, example)
        yield from sentences[:_MAX_SENTENCES]
        if len(sentences) > _MAX_SENTENCES:
            count = len(steps_of(theorem.proof))
            yield say(
                f"The other cases are in the certificate, whose proof of this has {count} steps."
            )

    def _link(self, theorem: Theorem) -> Text:
        """What leads to a conclusion whose proof has nothing new to tell."""
        if any(step.rule == "through_sigmoid" for step in steps_of(theorem.proof)):
            return say("By the certificate's argument in {}", call("sigmoid", self.x))
        told = self.narrator.has_notes(theorem.proof)
        return say("By the same steps" if told else "By the certificate")

    def _argued(self, theorem: Theorem, claim: Text, link: Text | None = None) -> Iterator[Text]:
        """A proof and then what it shows, which becomes a part of the conclusion."""
        sentences = list(self._told(theorem))
        yield from sentences
        yield (
            say("Hence {}.", claim)
            if sentences
            else say("{}, {}.", link or self._link(theorem), claim)
        )
        self.claims.append(say("{}.", capital(claim)))

    def _property(self, name: str) -> Iterator[Text]:
        verdict, output = self.analysis.properties.get(name), self.loss.output
        if verdict is None or verdict.theorem is None:
            return
        entry = ALL_PROPERTIES[name]
        has, lacks = worded(entry.has, output), worded(entry.lacks, output)
        if not isinstance(failure := verdict.theorem.found, Fails):
            says = worded(entry.statement, output)
            if entry.up_to_a_constant and self.loss.reading.slopes:
                says = say("{}, up to a constant", says)
            yield from self._argued(verdict.theorem, say("{}: {}", has, says))
            return
        point = {key: value.term for key, value in failure.counterexample.items()}
        chosen, shown = refutation(self.loss, name, point)
        yield say("Take {}.", chosen)
        sentences = list(self._told(verdict.theorem, compare(P, "==", point.get("p", P))))
        yield from sentences
        setting = [(var(key), "=", point[key]) for key in self.loss.parameters]
        claim = say("{} when {}", lacks, series(setting)) if setting else lacks
        lead = say("So") if sentences else say("{},", self._link(verdict.theorem))
        yield say("{} {}. Hence {}.", lead, shown, claim) if shown else say("{} {}.", lead, claim)
        if verdict.region is None or (written := condition_of(verdict)) is None:
            self.claims.append(say("{}.", capital(claim)))
            return
        region = written.condition
        if region is FALSE:
            claim = say(
                "{}, whatever the value of {}", lacks, series(map(var, self.loss.parameters))
            )
        else:
            claim = say("{} exactly when {}", has, in_words(region))
        yield from self._argued(verdict.region, claim)
