"""What a certificate about a binary loss says."""

from __future__ import annotations

from symloss.kernel.binary import sigmoid  # noqa: F401 (registers its rule)
from symloss.kernel.binary.minimisers import all_compare, all_minimisers
from symloss.kernel.binary.properties import PROPERTIES, P, failure, flips_at, is_posterior
from symloss.kernel.binary.shapes import Shape, X, loss_term
from symloss.kernel.errors import Rejected
from symloss.kernel.proofs import require
from symloss.kernel.statements import (
    Finding,
    Statement,
    assignments,
    end,
    formula,
    point_in,
    throughout,
)
from symloss.kernel.terms import (
    Term,
    all_of,
    between,
    compare,
    implies,
    negate,
    substitute,
)
from symloss.kernel.text.parser import parse_condition
from symloss.kernel.text.reading import Spec, read_loss


class LossStatement(Statement):
    """A binary loss, with a range for its parameters."""

    KEYS = frozenset({"loss", "where", "form", "targets", "soft_targets"})

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self.reading = reading = read_loss(spec)
        self.loss = Shape(
            loss_term(reading.output, reading.one, reading.zero, slopes=reading.slopes)
        )

    @property
    def names(self) -> frozenset[str]:
        return frozenset(self.reading.parameters)

    @property
    def conditions(self) -> Term:
        return self.reading.domain

    def claim(self, finding: Finding) -> Term:
        if "property" in finding:
            name = finding["property"]
            require(
                isinstance(name, str) and self.loss.output in PROPERTIES.get(name, ""),
                "no such property",
            )
        match dict(finding):
            case {
                "property": name,
                "verdict": "refuted",
                "counterexample": dict(values),
                **rest,
            } if not rest:
                point, in_range = point_in(self.reading.domain, self.reading.parameters, values)
                witness = {key: end(value) for key, value in values.items() if key not in point}
                return all_of(
                    in_range, failure(Shape(substitute(self.loss.term, point)), name, witness)
                )
        return throughout(self.reading.domain, self._for_all_parameters(finding))

    def _for_all_parameters(self, finding: Finding) -> Term:
        loss, names = self.loss, self.reading.parameters
        attained = loss.says("attained", P)
        match dict(finding):
            case {"property": name, "verdict": "proved", **rest} if not rest:
                return loss.says("has", data=name)
            case {"property": name, "holds_iff": str(text), **rest} if not rest:
                region = parse_condition(text)
                require(region.names <= set(names), "the condition is not on the parameters")
                has, lacks = loss.says("has", data=name), loss.says("lacks", data=name)
                return all_of(implies(region, has), implies(negate(region), lacks))
            case {"optimum": text, **rest} if not rest:
                only = all_compare(loss, P, "==", formula(text, (*names, "p")))
                return implies(is_posterior(P), all_of(attained, only))
            case {"at": text, "between": [low, high], **rest} if not rest:
                p = formula(text)
                if low == high:
                    return all_of(
                        is_posterior(p),
                        loss.says("attained", p),
                        all_compare(loss, p, "==", end(low)),
                    )
                within = all_minimisers(loss, p, between(formula(low), X, formula(high)))
                return all_of(
                    is_posterior(p), loss.says("attained", p), loss.says("unique", p), within
                )
            case {"posterior": text, "on": [low, high], **rest} if not rest:
                undone = compare(loss.bound(formula(text, (*names, loss.output))), "==", P)
                first, last = formula(low, names), formula(high, names)
                among = all_of(is_posterior(P), between(first, P, last))
                claim = all_of(attained, all_minimisers(loss, P, undone))
                return all_of(compare(first, "<", last), implies(among, claim))
            case {"threshold": text, **rest} if not rest:
                threshold = formula(text, names)
                return all_of(
                    is_posterior(threshold), implies(is_posterior(P), flips_at(loss, threshold))
                )
        raise Rejected("this is no finding about a loss")

    def describe(self, finding: Finding) -> str:
        options = [
            f"{key} {self.spec[key]}"
            for key in ("form", "targets", "soft_targets")
            if self.spec.get(key)
        ]
        subject = f"{self.spec['loss']}{self._range()}" + (
            f" ({'; '.join(options)})" if options else ""
        )
        output = self.loss.output
        match dict(finding):
            case {"property": name, "holds_iff": region}:
                said = f"{name} holds exactly when {region}"
            case {"property": name, "counterexample": values}:
                said = f"{name} is refuted at {assignments(values)}"
            case {"property": name}:
                said = f"{name} is proved"
            case {"optimum": text}:
                said = f"the only minimiser is {output} = {text}"
            case {"at": p, "between": [low, high]}:
                place = f"{output} = {low}" if low == high else f"between {low} and {high}"
                said = f"at p = {p} the only minimiser is {place}"
            case {"posterior": text, "on": [low, high]}:
                said = f"for a posterior with {low} < p < {high}, every minimiser has p = {text}"
            case _:
                said = f"the decision flips at p = {finding['threshold']}"
        return f"{subject}: {said}"
