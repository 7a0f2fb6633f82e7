"""What a certificate about a loss of N classes says."""

from __future__ import annotations

import ast
from collections.abc import Mapping

from symloss.kernel.binary.statement import LossStatement, loss_options
from symloss.kernel.classes import (
    binary,
    closed,
    composition,
    coupled,
    decisions,
    lists,
    noise,
    rewriting,
    separable,
    slopes,
    stationary,
)
from symloss.kernel.classes.findings import BayesAbove, ProperWithin, class_finding
from symloss.kernel.classes.language import VectorParser, is_indexed
from symloss.kernel.classes.model import OWN, Classes, each_once, entry, rewrite, vector
from symloss.kernel.classes.optimum import rules as optimum
from symloss.kernel.classes.reading import read_classes
from symloss.kernel.findings import (
    Assignment,
    Fails,
    Finding,
    Holds,
    HoldsIff,
    Optimum,
    OptimumAt,
    PosteriorMap,
    Stored,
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
from symloss.kernel.terms import TRUE, Term, all_of, compare, num, substitute, var
from symloss.kernel.text.reading import Spec
from symloss.kernel.text.source import Source

CLASS_PROPERTIES = ("proper", "strictly_proper", "calibrated", "convex", "hessian_positive")
NOISE_TOLERANT = "noise_tolerant"


def properties_for(loss: Classes) -> tuple[str, ...]:
    """Independent scores are no probabilities, but their sigmoids may be."""
    if loss.output == "z" and loss.independent:
        return ("sigmoid_is_posterior", *CLASS_PROPERTIES[2:])
    return CLASS_PROPERTIES


def items_of(text: str) -> list[str]:
    """The text of each entry of ``"[1/2, 1/4, 1/4]"``."""
    return [item.text for item in Written(text).entries]


def numbers(written: Written, count: int, *, infinite: bool = False) -> Term:
    require(len(written.entries) == count, "a vector has the wrong length")
    read = Written.end if infinite else Written.formula
    return vector(each_once(lambda text: read(Written(text)), [x.text for x in written.entries]))


def given(loss: Term, vectors: Mapping[str, Term]) -> Classes:
    """The loss with lists in place of its free vectors, and no condition on them."""

    def change(node: Term) -> Term | None:
        if node.op != "entry" or node.data[0] not in vectors:
            return None
        return entry("", node.data[1], vectors[node.data[0]].args)

    size, _, *bodies = loss.args
    return Classes(Term(loss.op, (size, TRUE, *(rewrite(b, change) for b in bodies)), loss.data))


def _with_one_entry(each: Term) -> Term:
    """The condition on the entries of the free vectors, with a variable for each vector."""
    return rewrite(each, lambda node: var(node.data[0]) if node.op == "entry" else None)


class ClassStatement(Statement):
    """A loss of N classes, with a range for its parameters. For any N, N is one of them."""

    KEYS = LossStatement.KEYS | {"classes", "independent", "sum_zero", "noise"}
    rules = LossStatement.rules | rules_in(
        binary, closed, composition, coupled, decisions, lists, noise, optimum, rewriting,
        separable, slopes, stationary,
    )  # fmt: skip

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self.reading = read_classes(spec)
        self.loss = self.reading.loss

    @property
    def names(self) -> frozenset[str]:
        return frozenset({*self.reading.parameters, *self.loss.free})

    @property
    def conditions(self) -> Term:
        """A free vector stands here as one number, which is each of its entries."""
        return all_of(self.reading.domain, _with_one_entry(self.loss.each))

    @property
    def counts(self) -> frozenset[str]:
        return self.loss.size.names

    def _finding_with_keys(self, stored: Stored) -> Finding:
        return class_finding(stored)

    def claim(self, finding: Finding) -> Term:
        loss, names = self.loss, self.reading.parameters
        if isinstance(finding, Holds | Fails) and finding.name == NOISE_TOLERANT:
            return self._noise_tolerance(finding)
        if isinstance(finding, Holds | Fails | HoldsIff):
            require(finding.name in properties_for(loss), "no such property")
        match finding:
            case Fails(values, str(name)):
                return self._refutation(name, values)
            case OptimumAt():
                return self._enclosure(finding)
            case Holds("calibrated" | "hessian_positive" as name) if self.reading.clean:
                # Below this rate, the risk is the clean one at a posterior in the same order.
                clean, rate = self.reading.clean
                is_mild = compare(rate * loss.size, "<", loss.size - 1)
                claim = all_of(is_mild, clean.says("classes_have", data=name))
            case Holds(name):
                claim = loss.says("classes_have", data=name)
            case HoldsIff(name, region):
                has, lacks = (loss.says(op, data=name) for op in ("classes_have", "classes_lack"))
                claim = exactly_when(region, names, has, lacks)
            case Optimum(best):
                claim = loss.says("sole_optimum", self.entry_formula(best.text, "p"))
            case PosteriorMap(back, None):
                claim = loss.says("undone_by", self.entry_formula(back.text, self.reported))
            case PosteriorMap(back, (low, high)):
                formula = self.entry_formula(back.text, self.reported)
                claim = loss.says("undone_within", formula, low.formula(), high.formula())
            case ProperWithin(low, high):
                claim = loss.says("proper_within", low.formula(), high.formula())
            case BayesAbove(share):
                claim = loss.says("bayes_above", share.formula())
            case _:
                raise no_finding()
        return throughout(self.reading.domain, claim)

    def _noise_tolerance(self, finding: Holds | Fails) -> Term:
        """A counterexample is two outputs, at which the sum over the labels differs."""
        if isinstance(finding, Holds):
            return throughout(self.reading.domain, self.loss.says("constant_total"))
        loss, conditions, keys = self._at(finding.counterexample)
        require(keys == ("left", "right"), f"these keys do not refute {NOISE_TOLERANT}")
        left, right = (numbers(finding.counterexample[key], loss.count).args for key in keys)
        differ = compare(noise.total_at(loss, left), "!=", noise.total_at(loss, right))
        return all_of(*conditions, loss.inside(left), loss.inside(right), differ)

    def _enclosure(self, finding: OptimumAt, op: str = "enclosed") -> Term:
        """If N is free, it is the length of the posterior."""
        p = numbers(finding.p, len(finding.p.entries))
        sized = {"N": num(len(p.args))}
        loss = Classes(substitute(self.loss.term, sized))
        bounds = (numbers(side, loss.count, infinite=True) for side in (finding.low, finding.high))
        in_range = all_of(substitute(self.reading.domain, sized), loss.is_posterior(p.args))
        return all_of(in_range, loss.says(op, p, *bounds))

    @property
    def reported(self) -> str:
        """The name of the outputs in findings. Through softmax, q is softmax(z)."""
        return "q" if self.loss.softmax else self.loss.output

    def entry_formula(self, text: str, name: str) -> Term:
        """A finding's vector, which is a formula in one other vector and the parameters."""
        source, reading = Source(text), self.reading
        vectors = {name, *self.loss.free}
        known = {"N", "pi", "E", *vectors, *reading.parameters, *reading.fixed}
        require(source.names <= known, "a formula has a stray name")
        picks = any(isinstance(node, ast.Subscript) for node in ast.walk(source.tree))
        require(not picks and not is_indexed(source), "a formula tells the classes apart")
        parser = VectorParser(source, reading.fixed, self.loss.size, vectors)
        return parser.at(OWN, parser.read_formula)

    def _at(self, values: Assignment) -> tuple[Classes, list[Term], tuple[str, ...]]:
        """The loss at a counterexample's parameters, the conditions that they are in range, and
        the counterexample's other keys."""
        reading = self.reading
        point, in_range = point_in(reading.domain, reading.parameters, values)
        whole = Classes(substitute(self.loss.term, point))
        require(all(key in values for key in whole.free), "a vector has no value")
        vectors = {key: numbers(values[key], whole.count) for key in whole.free}
        rows = dict.fromkeys(zip(*(v.args for v in vectors.values()), strict=True))
        each = _with_one_entry(whole.each)
        conditions = [substitute(each, dict(zip(vectors, row, strict=True))) for row in rows]
        keys = tuple(sorted(values.keys() - point.keys() - vectors.keys()))
        return given(whole.term, vectors), [in_range, *conditions], keys

    def _refutation(self, name: str, values: Assignment) -> Term:
        loss, conditions, keys = self._at(values)
        shapes: dict[str, tuple[str, ...]] = {"convex": ("left", "middle", "right", "y")}
        shapes |= dict.fromkeys(("calibrated", "hessian_positive"), ("p",))
        require(keys == shapes.get(name, ("p", loss.output)), f"these keys do not refute {name}")
        witness = []
        for key in keys:
            if key == "y":
                require(
                    values[key].text in [*map(str, range(loss.count))], "there is no such label"
                )
                witness.append(values[key].formula())
            else:
                witness.append(x := numbers(values[key], loss.count))
                conditions.append((loss.is_posterior if key == "p" else loss.inside)(x.args))
        return all_of(*conditions, loss.says("refutes", *witness, data=(name, keys)))

    def describe(self, finding: Finding) -> str:
        loss = self.loss
        count = "any number of" if self.spec["classes"] == "any" else self.spec["classes"]
        space = "through softmax" if loss.output == "z" else "on the simplex"
        if self.spec.get("sum_zero"):
            space = "scores that add up to 0"
        independent = self.spec.get("independent")
        options = [f"{count} classes", "independent outputs" if independent else space]
        options += loss_options(self.spec)
        return f"{self.spec['loss']}{self._range()} ({', '.join(options)}): {self._said(finding)}"

    def _said(self, finding: Finding) -> str:
        output = "softmax(z)" if self.loss.softmax or "shift" in self.spec else self.loss.output
        match finding:
            case Optimum(best):
                return f"the only minimiser is {output} = {best}"
            case OptimumAt(p, low, high):
                place = f"= {low}" if finding.is_exact else f"between {low} and {high}"
                return f"at p = {p} the only minimiser has {output} {place}"
            case PosteriorMap(back, on):
                link = " with q = softmax(z)" if self.loss.softmax else ""
                if on is None:
                    return f"every interior minimiser has p = {back}{link}"
                return f"every minimiser with {on[0]} < {output} < {on[1]} has p = {back}{link}"
            case ProperWithin(low, high):
                return f"if {low} < p < {high} in each entry, the only minimiser is {output} = p"
            case BayesAbove(share):
                return f"the decision is Bayes's wherever the largest posterior exceeds {share}"
        return said_of_property(finding)
