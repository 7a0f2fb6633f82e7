"""What a certificate about a regression loss says."""

from __future__ import annotations

from collections.abc import Iterator

from symloss.kernel.findings import Fails, Finding, Holds, HoldsIff, Stored, no_finding
from symloss.kernel.proofs import conjunction, require, rules_in
from symloss.kernel.regression import minimisers, properties, statistics
from symloss.kernel.regression.findings import (
    KINDS,
    Leans,
    Learns,
    MinimisersAt,
    Place,
    Stationary,
    regression_finding,
)
from symloss.kernel.regression.model import Distribution, Model, listed, share_of
from symloss.kernel.regression.properties import PROPERTIES, failure
from symloss.kernel.regression.reading import read_regression
from symloss.kernel.rules import defined
from symloss.kernel.statements import (
    Statement,
    exactly_when,
    point_in,
    said_of_property,
    throughout,
)
from symloss.kernel.terms import HALF, Term, all_of, any_of, compare, substitute, var
from symloss.kernel.text.reading import Spec


class RegressionStatement(Statement):
    """A loss of real labels, with ranges for the label, the outputs and the parameters.

    >>> statement = RegressionStatement({"regression": "abs(z - y)", "where": ["y>0"]})
    >>> statement.describe(Holds("learns_median"))
    'abs(z - y) where y>0 (real labels): learns_median is proved'
    """

    KEYS = frozenset({"regression", "where", "form", "outputs"})
    rules = Statement.rules | rules_in(statistics, minimisers, properties)

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self.reading = read_regression(spec)

    @property
    def names(self) -> frozenset[str]:
        return frozenset({*self.reading.parameters, "y", *self.reading.outputs})

    @property
    def conditions(self) -> Term:
        return self.reading.everywhere

    def _finding_with_keys(self, stored: Stored) -> Finding:
        return regression_finding(stored)

    def model(self, output: str) -> Model:
        return Model.of(self.reading, output)

    def range_beside(self, output: str) -> Term:
        """The range of the parameters and of the other outputs."""
        others = (name for name in self.reading.outputs if name != output)
        return all_of(self.reading.domain, *map(self._in_range, others))

    def _in_range(self, output: str) -> Term:
        return self.reading.ranges[output].contains(var(output))

    def summands(self) -> list[Term]:
        """Parts of the loss that are all defined just where it is."""
        own, others = share_of(self.reading, self.reading.output)
        parts = [own]
        while others:
            part = others.pop()
            if part.op == "add":
                others += part.args
            else:
                parts.append(part)
        return parts

    def claim(self, finding: Finding) -> Term:
        if len(self.reading.outputs) == 1:
            return self._claim(finding)
        # A statement about one output leaves out the summands of the others.
        exists = throughout(self.reading.everywhere, all_of(*map(defined, self.summands())))
        return conjunction(exists, self._claim(finding))

    def _claim(self, finding: Finding) -> Term:
        reading = self.reading
        fixed = (*reading.parameters, *reading.outputs)
        match finding:
            case Holds(str(name)) | Fails(_, str(name)) | HoldsIff(name, _):
                require(len(reading.outputs) == 1, "a property is of a loss with one output")
                return self._verdict(self.model(reading.output), name, finding)
            case Learns(output):
                return throughout(self.range_beside(output), self._statistic(finding))
            case Stationary(output, equation):
                claim = statistics.proportional(self.model(output), equation.formula((*fixed, "y")))
                return throughout(self.range_beside(output), claim)
            case Leans(of, weight, side):
                parts = (part.formula((*reading.parameters, "y")) for part in (of, weight))
                transform, reweighting = parts
                claim = statistics.leans(reading.ranges["y"], transform, reweighting, side)
                return throughout(reading.domain, claim)
            case MinimisersAt():
                return conjunction(*self._places(finding))
        raise no_finding()

    def _verdict(self, loss: Model, name: str, finding: Finding) -> Term:
        domain, names = self.reading.domain, self.reading.parameters
        if isinstance(finding, Fails):
            values = finding.counterexample
            point, in_range = point_in(domain, names, values)
            witness = {key: value.formula() for key, value in values.items() if key not in point}
            return all_of(in_range, failure(Model(substitute(loss.term, point)), name, witness))
        require(name in PROPERTIES, "no such property")
        has, lacks = loss.says("has", data=name), loss.says("lacks", data=name)
        if isinstance(finding, HoldsIff):
            return throughout(domain, exactly_when(finding.region, names, has, lacks))
        return throughout(domain, has)

    def _statistic(self, found: Learns) -> Term:
        require(found.kind in KINDS, "there is no such kind of statistic")
        require((found.level is None) == (found.kind == "mean"), "only a mean has no level")
        fixed = {*self.reading.parameters, *self.reading.outputs} - {found.output}
        return statistics.statistic(
            self.model(found.output),
            found.kind,
            found.link.formula({*fixed, found.output}),
            found.of.formula({*fixed, "y"}),
            found.weight.formula({*fixed, "y"}),
            HALF if found.level is None else found.level.formula(fixed),
            clipped=found.clipped,
        )

    def _places(self, found: MinimisersAt) -> Iterator[Term]:
        """Each output has its place whenever the earlier ones are in theirs."""
        reading, order = self.reading, [place.output for place in found.places]
        require(sorted(order) == sorted(reading.outputs), "each output needs one place")
        labels = Distribution(
            tuple(label.formula() for label in found.labels),
            tuple(weight.formula() for weight in found.weights),
        )
        earlier: list[Term] = []
        for index, place in enumerate(found.places):
            loss, later = self.model(place.output), order[index + 1 :]
            ends = [end.end() for interval in place.intervals for end in interval]
            claim = loss.says("real_minimisers", labels.term, listed(*ends), data=place.exact)
            yield throughout(all_of(reading.domain, *earlier, *map(self._in_range, later)), claim)
            if later:
                # What is said of the later outputs has to hold at real values of this one.
                is_real = place.exact and all(end.op != "oo" for end in ends)
                require(is_real, "only the last output's place may be inexact or infinite")
                yield throughout(reading.domain, all_of(*map(loss.range.contains, ends)))
                earlier.append(_is_in(place))

    def describe(self, finding: Finding) -> str:
        options = ["real labels"]
        if self.reading.slopes:
            options.append("form gradient")
        if self.spec.get("outputs"):
            options.append(f"outputs {', '.join(self.reading.outputs)}")
        return f"{self.spec['regression']}{self._range()} ({'; '.join(options)}): {_said(finding)}"


def _is_in(place: Place) -> Term:
    x = var(place.output)
    return any_of(
        *(
            compare(x, "==", low.term)
            if low == high
            else all_of(compare(x, ">=", low.term), compare(x, "<=", high.term))
            for low, high in place.intervals
        )
    )


def _said(finding: Finding) -> str:
    match finding:
        case Learns(output, kind, link, of, weight, level, clipped):
            name = "the mean" if level is None else f"a {level} {kind}"
            weighted = "" if weight.text == "1" else f", weighted by {weight}"
            relation = "is as close as it can be to" if clipped else "is"
            return (
                f"{output} is a minimiser exactly when {link} {relation} {name} of {of}{weighted}"
            )
        case Stationary(output, equation):
            return f"the slope in {output} is {equation}, times a positive factor without y"
        case Leans(of, weight, side):
            place = "above" if side < 0 else "below"
            return f"the transform {of} and the weight {weight} move no statistic {place} that of y"
        case MinimisersAt(labels, weights, places):
            rows = (f"{y} (weight {w})" for y, w in zip(labels, weights, strict=True))
            return f"for the labels {', '.join(rows)}, {'; then '.join(map(_place_said, places))}"
    return said_of_property(finding)


def _place_said(place: Place) -> str:
    parts = (str(low) if low == high else f"[{low}, {high}]" for low, high in place.intervals)
    return (
        f"the minimisers in {place.output} {'are' if place.exact else 'lie in'} {', '.join(parts)}"
    )
