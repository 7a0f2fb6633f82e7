"""Short proofs about a loss of N classes whose risk has one term for each class.

Every class has the same term, so a claim about it is an ordinary one in that class's own entries.
"""

from __future__ import annotations

import ast
from functools import partial

from symloss.analysis.arguments.rewriting import taylor
from symloss.analysis.arguments.scope import Draft, NoArgument, Scope
from symloss.analysis.arguments.signs import show_sign
from symloss.analysis.arguments.witnesses import compared
from symloss.formulas.simplify import neat
from symloss.formulas.transform import transform
from symloss.kernel.binary.properties import P, is_posterior
from symloss.kernel.classes.reading import ClassLosses
from symloss.kernel.errors import InputError
from symloss.kernel.findings import Fails
from symloss.kernel.terms import (
    NEG,
    NIL,
    NONNEG,
    ONE,
    POS,
    ZERO,
    Term,
    add,
    compare,
    num,
    substitute,
    var,
)
from symloss.kernel.text.parser import parse_formula
from symloss.render.text.latex import applied, starred
from symloss.render.text.prose import Text, joined, say
from symloss.render.text.statement import risk_of
from symloss.render.text.vectors import as_vector
from symloss.results.base import found_in
from symloss.results.classes import ClassAnalysis

_Q, _SOFTMAX = var("q"), "softmax(z)"


def argue(result: ClassAnalysis, draft: Draft) -> None:
    loss, record = result.loss, result.to_dict()
    is_on_the_simplex = loss.output == "q" or record["r"] == _SOFTMAX
    if not is_on_the_simplex or loss.independent or record["slope"] is None:
        return
    try:
        writer = _Writer(result, draft)
    except NoArgument:
        return
    if (optimum := record["optimum"]["closed_form"]) is not None:
        draft.write("optimum", partial(writer.optimum, optimum))
    if record["posterior"] is not None:
        draft.write("posterior", partial(writer.posterior, record["posterior"]))
    for name, verdict in result.properties.items():
        failure = found_in(verdict.theorem, Fails)
        if failure is not None and name in ("proper", "strictly_proper"):
            draft.write(f"{name} example", partial(writer.better_output, failure))
        elif verdict.verdict != "proved":
            continue
        elif name == "convex":
            draft.write(name, writer.convex)
        elif name == "hessian_positive" and "optimum" in draft.arguments:
            draft.write(name, writer.curved)
        elif name in ("proper", "strictly_proper", "calibrated") and optimum == "p":
            draft.write(name, writer.truthful)


def _entry(text: str, total: str) -> tuple[Term, Term | None]:
    """One class's entry of a formula in which ``total`` stands for a sum; and that sum's term."""
    sums = {
        ast.get_source_segment(text, node): node.args[0]
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "sum"
    }
    if len(sums) > 1:
        raise NoArgument
    try:
        for written, inner in sums.items():
            whole = text.replace(str(written), total)
            return parse_formula(whole), parse_formula(ast.unparse(inner))
        return parse_formula(text), None
    except InputError:  # it has a list, or another operation on vectors
        raise NoArgument from None


class _Writer:
    def __init__(self, result: ClassAnalysis, draft: Draft) -> None:
        reading, record = result.loss.meaning, result.to_dict()
        assert isinstance(reading, ClassLosses)
        self.draft, self.classes, self.rescaled = draft, result.loss.classes, record["r"]
        self.x = _Q if self.rescaled is None else var("r")
        # The theorems on scores are about their softmax, which is then what q is elsewhere.
        self.is_of_scores = self.rescaled == _SOFTMAX
        if self.is_of_scores:
            self.rescaled = None
        self.total = var(draft.new_name("S", "T"))
        self.letter = draft.new_name("phi", "chi")
        whole, term = _entry(record["risk"], self.total.data)
        if whole is not self.total or term is None:
            raise NoArgument
        self.term, self.vectors = term, {"p", *reading.loss.free}
        each = transform(reading.loss.each, lambda x: var(x.data[0]) if x.op == "entry" else x)
        count = compare(var("N"), ">=", 2)
        self.given = Scope(draft, reading.domain, each, count, compare(self.total, POS))
        self.scope = self.given.given(is_posterior(P))
        self.inside = self.scope.given(is_posterior(self.x))
        if not term.names <= {self.x.data, "N", *self.vectors, *result.loss.parameters}:
            raise NoArgument

    def _named(self, primes: int, at: Term | None = None) -> Term:
        return applied(self.letter, at or self.x, primes=primes)

    def _one_class(self) -> Text:
        return say(
            "Fix a class and drop its index. Its term is {}.", (self._named(0), "=", self.term)
        )

    def _derivative(self, order: int) -> Term:
        term = self.term
        for _ in range(order):
            term = self.inside.derivative(term, self.x.data)
        return term

    def _on_the_simplex(self, text: str) -> tuple[Term, Text]:
        """A vector's entry, if the entries add up to 1; and what its total is, if it has one."""
        entry, summand = _entry(text, self.total.data)
        if summand is not None:
            self.scope.given(is_posterior(_Q)).equal(entry * self.total, summand)
            return entry, say(", with {} the sum of {} over the classes", self.total, summand)
        if entry is not P:
            line = taylor(self.scope, entry, "p", NIL)
            if line is None or len(line) != 2 or entry.names & self.vectors != {"p"}:
                raise NoArgument
            count = self.classes if isinstance(self.classes, int) else var("N")
            self.scope.equal(count * line[0] + line[1], ONE)
        return entry, Text()

    def optimum(self, text: str) -> Text:
        """Each term, less a common multiple of its entry, is least there."""
        best, total = self._on_the_simplex(text)
        start = Text()
        if self.rescaled is not None:
            entry, summand = _entry(self.rescaled, self.total.data)
            if best is not P or summand is None:
                raise NoArgument
            best = substitute(entry, {"q": P})
            total = say(
                ", with {} the sum of {} over the classes",
                self.total,
                substitute(summand, {"q": P}),
            )
            is_a_power = summand.op in ("pow", "ipow") and summand.args[0] is _Q
            if not is_a_power:
                raise NoArgument
            self.scope.given(is_posterior(_Q)).equal(entry * self.total, summand)
            start = say(
                "The map from {} to {} is one to one, and takes {} to the point below.",
                _Q,
                self.x,
                P,
            )
        self.scope.require(compare(best, POS))
        slope = self._derivative(1)
        multiplier = self.scope.value(slope, self.x.data, best)
        if multiplier.names & self.vectors:
            raise NoArgument

        def by_convexity() -> Text:
            return show_sign(self.inside, self._derivative(2), POS, self._named(2))

        def by_sides() -> Text:
            gap, whys = self.inside.tidy(slope - multiplier), []
            for sign in (NEG, POS):
                side = compare(self.x, sign, best)
                why = show_sign(self.inside.given(side), gap, sign, self._named(1) - multiplier)
                whys.append(say("Let {}. {}", side, why))
            return joined(whys)

        why = self.draft.first([by_convexity, by_sides])
        tilted = self._named(0) - multiplier * self.x if multiplier is not NIL else self._named(0)
        text_of = say(
            "{} At {}{}, its slope is {}, which is the same for every class. {} So {} is least "
            "there and only there. Now add over the classes. The entries of this {} add up to 1, "
            "like those of any other, so every other {} has a larger risk.",
            *(
                self._one_class(),
                (self.x, "=", best),
                total,
                multiplier,
                why,
                neat(tilted),
                self.x,
                self.x,
            ),
        )
        return joined(filter(None, [start, text_of]))

    def posterior(self, text: str) -> Text:
        if self.rescaled is not None:
            raise NoArgument
        entry, summand = _entry(text.replace(_SOFTMAX, "r"), self.total.data)
        if summand is None:
            raise NoArgument
        self.inside.equal(entry * self.total, summand)
        scale = self.inside.tidy(self._derivative(1) * summand / P)
        if scale.names & {self.x.data, *self.vectors}:
            raise NoArgument
        self.inside.require(compare(scale, NEG | POS))
        return say(
            "{} At an interior minimiser, {} is the same for every class. So {} is proportional to "
            "{}, and its entries add up to 1.",
            *(self._one_class(), (self._named(1), "=", scale * P / summand), P, summand),
        )

    def truthful(self) -> Text:
        self.draft.use("optimum")
        return say(
            "By the solution above, {}.",
            (starred(self.x.data if self.is_of_scores else "q"), "=", P),
        )

    def convex(self) -> Text:
        """The loss for one label is the risk for a posterior whose entries are 1 or 0."""
        if self.x is not _Q:
            raise NoArgument
        curvature, scope, whys = self._derivative(2), self.given.given(is_posterior(_Q)), []
        for label in (ONE, NIL):
            why = show_sign(scope, scope.value(curvature, "p", label), NONNEG, self._named(2))
            whys.append(say("Let {}. {}", (P, "=", label), why))
        return say(
            "One label's loss is the risk with {} equal to 1 for its class and 0 for the others. "
            "{} {} A sum of convex functions is convex.",
            *(P, self._one_class(), joined(whys)),
        )

    def curved(self) -> Text:
        if self.x is not _Q:
            raise NoArgument
        self.draft.use("optimum")
        why = show_sign(self.inside, self._derivative(2), POS, self._named(2))
        return say("The only minimiser was found to be interior. {} {}", self._one_class(), why)

    def better_output(self, failure: Fails) -> Text:
        values = failure.counterexample
        if self.x is not _Q or "q" not in values or "p" not in values:
            raise NoArgument
        vectors = {k: [x.term for x in v.entries] for k, v in values.items() if v.text[0] == "["}
        numbers = {k: v.term for k, v in values.items() if k not in vectors}
        numbers["N"] = num(len(vectors["p"]))

        def risk(output: str) -> Term:
            rows = zip(*vectors.values(), strict=True)
            entries = (dict(zip(vectors, row, strict=True)) for row in rows)
            return add(*(substitute(self.term, {**numbers, **x, "q": x[output]}) for x in entries))

        scope, risks = Scope(self.draft), [(risk_of(var(x)), risk(x)) for x in "qp"]
        if risks[0][1].names:
            raise NoArgument
        is_lower = scope.shows(risks[0][1], NEG, risks[1][1])
        if not is_lower:
            scope.compare(risks[0][1], ZERO, risks[1][1])
        return say(
            f"At {{}} and {{}}, the risk {{}} {'is less than' if is_lower else 'equals'} {{}}.",
            *((var(x), "=", as_vector(vectors[x])) for x in "pq"),
            *compared(scope, *risks),
        )
