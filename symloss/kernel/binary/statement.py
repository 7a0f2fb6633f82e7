"""What a certificate about a binary loss says."""

from __future__ import annotations

from symloss.kernel.binary import minimisers, property_rules, shapes, sigmoid, theory
from symloss.kernel.binary.findings import (
    HoldsOn,
    MinimalRisk,
    MinimalRiskByOutput,
    Minimisers,
    PartialPosteriorMap,
    RegretAtLeast,
    RegretBound,
    StronglyProper,
    Weight,
    binary_finding,
)
from symloss.kernel.binary.minimisers import all_compare, all_minimisers
from symloss.kernel.binary.properties import PROPERTIES, P, failure, flips_at, is_posterior
from symloss.kernel.binary.shapes import Shape, X, loss_term
from symloss.kernel.findings import (
    Bounds,
    Fails,
    Finding,
    Holds,
    HoldsIff,
    Optimum,
    OptimumAt,
    PosteriorMap,
    Stored,
    Threshold,
    Written,
    no_finding,
)
from symloss.kernel.proofs import require, rules_in
from symloss.kernel.statements import (
    Statement,
    exactly_when,
    point_in,
    said_of_property,
    throughout,
)
from symloss.kernel.terms import (
    Term,
    all_of,
    between,
    compare,
    implies,
    substitute,
)
from symloss.kernel.text.reading import Spec, read_loss


class LossStatement(Statement):
    """A binary loss, with a range for its parameters."""

    KEYS = frozenset({"loss", "where", "form", "targets", "soft_targets", "noise"})
    rules = Statement.rules | rules_in(shapes, minimisers, property_rules, sigmoid, theory)

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self.reading = reading = read_loss(spec)
        term = loss_term(reading.output, reading.one, reading.zero, slopes=reading.slopes)
        self.loss = Shape(term).for_posteriors(reading.posteriors)

    @property
    def names(self) -> frozenset[str]:
        return frozenset(self.reading.parameters)

    @property
    def conditions(self) -> Term:
        return self.reading.domain

    def _finding_with_keys(self, stored: Stored) -> Finding:
        return binary_finding(stored)

    def claim(self, finding: Finding) -> Term:
        if isinstance(finding, Holds | Fails | HoldsIff | HoldsOn):
            outputs = PROPERTIES.get(finding.name or "", "")
            require(self.loss.output in outputs, "no such property")
        match finding:
            case Fails(values, str(name)):
                point, in_range = point_in(self.reading.domain, self.reading.parameters, values)
                witness = {key: value.end() for key, value in values.items() if key not in point}
                loss = Shape(substitute(self.loss.term, point))
                return all_of(in_range, failure(loss, name, witness))
        return throughout(self.reading.domain, self._for_all_parameters(finding))

    def _for_all_parameters(self, finding: Finding) -> Term:
        loss, names = self.loss, self.reading.parameters
        attained = loss.says("attained", P)
        match finding:
            case Holds(name):
                return loss.says("has", data=name)
            case HoldsIff(name, region):
                has, lacks = loss.says("has", data=name), loss.says("lacks", data=name)
                return exactly_when(region, names, has, lacks)
            case Optimum(best):
                only = all_compare(loss, P, "==", best.formula((*names, "p")))
                return implies(loss.allows(P), all_of(attained, only))
            case OptimumAt(posterior, low, high):
                p = posterior.formula()
                exists = is_posterior(p), loss.says("attained", p)
                if finding.is_exact:
                    return all_of(*exists, all_compare(loss, p, "==", low.end()))
                within = all_minimisers(loss, p, between(low.formula(), X, high.formula()))
                return all_of(*exists, loss.says("unique", p), within)
            case PosteriorMap(back, (low, high)):
                return self._at_each_minimiser(back, P, (low, high))
            case PartialPosteriorMap(when, back):
                return implies(when.condition_on(names), self._for_all_parameters(back))
            case Threshold(posterior):
                threshold = posterior.formula(names)
                flips = implies(is_posterior(P), flips_at(loss, threshold))
                return all_of(is_posterior(threshold), flips)
        return self._of_the_theory(finding)

    def _of_the_theory(self, finding: Finding) -> Term:
        loss, names = self.loss, self.reading.parameters
        match finding:
            case Minimisers():
                return theory.every_minimiser(loss, finding, names)
            case HoldsOn():
                return theory.holds_on(loss, finding, names)
            case MinimalRisk(formula):
                return theory.minimal_risk(loss, formula, names)
            case MinimalRiskByOutput(formula, on):
                return self._at_each_minimiser(formula, loss.risk(P, X), on)
            case RegretBound():
                return theory.regret_bound(loss, finding, names)
            case RegretAtLeast():
                return theory.regret_at_least(loss, finding, names)
            case Weight():
                return theory.weight(loss, finding, names)
            case StronglyProper():
                return theory.strongly_proper(loss, finding, names)
        raise no_finding()

    def _at_each_minimiser(self, formula: Written, value: Term, on: Bounds) -> Term:
        """On an interval of posteriors there are minimisers, all interior, that give this value."""
        loss, names = self.loss, self.reading.parameters
        gives = compare(loss.bound(formula.formula((*names, loss.output))), "==", value)
        first, last = (bound.formula(names) for bound in on)
        among = all_of(is_posterior(P), between(first, P, last))
        claim = all_of(loss.says("attained", P), all_minimisers(loss, P, gives))
        return all_of(compare(first, "<", last), implies(among, claim))

    def describe(self, finding: Finding) -> str:
        subject = f"{self.spec['loss']}{self._range()}"
        if options := loss_options(self.spec):
            subject += f" ({'; '.join(options)})"
        return f"{subject}: {self._said(finding)}"

    def _said(self, finding: Finding) -> str:
        output = self.loss.output
        match finding:
            case Optimum(best):
                return f"the only minimiser is {output} = {best}"
            case OptimumAt(p, low, high):
                place = f"{output} = {low}" if finding.is_exact else f"between {low} and {high}"
                return f"at p = {p} the only minimiser is {place}"
            case PosteriorMap(back, (low, high)):
                return f"for a posterior with {low} < p < {high}, every minimiser has p = {back}"
            case Threshold(p):
                return f"the decision flips at p = {p}"
            case PartialPosteriorMap(when, back):
                return f"if {when}, then {self._said(back)}"
            case Minimisers(cases):
                hidden = ", so no map recovers the posterior" if finding.hides_the_posterior else ""
                return f"the minimisers are {'; '.join(map(str, cases))}{hidden}"
            case HoldsOn(name, (low, high)):
                return f"{name} holds for {low} < {output if name == 'convex' else 'p'} < {high}"
            case MinimalRisk(least):
                return f"the minimal risk is {least}"
            case MinimalRiskByOutput(least, (low, high)):
                return f"for {low} < p < {high}, the risk at every minimiser {output} is {least}"
            case RegretBound(psi):
                return f"the tight regret bound is {psi}"
            case RegretAtLeast(psi):
                return f"a regret bound is {psi}"
            case Weight(weight):
                return f"the weight is {weight}"
            case StronglyProper(least):
                return f"the infimum of the weight is {least}"
        return said_of_property(finding)


def loss_options(spec: Spec) -> list[str]:
    """The options that change how a loss is read, for a description."""
    keys = ("form", "targets", "soft_targets", "noise")
    return [f"{key} {spec[key]}" for key in keys if spec.get(key)]
