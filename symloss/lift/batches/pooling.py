"""Traces one small batch with a variable for each output, and finds the sums over its examples."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product as pairs

import numpy as np

from symloss.kernel.terms import HALF, NIL, ONE, POS, TRUE, Term, call, substitute, subterms, var
from symloss.lift.batches.sums import (
    LOGSUMEXP,
    NotOfMeans,
    Sums,
    factors,
    has_outputs,
    is_of_batch,
    product,
    rebuilt,
)
from symloss.lift.calling.subject import Subject
from symloss.lift.tracing import building as al
from symloss.lift.tracing.branches import ordinary_points
from symloss.lift.tracing.interpreter import Tracer
from symloss.lift.tracing.signs import sign
from symloss.lift.tracing.tidying import without_shifts

Combination = dict[Term, Term]  # the coefficient of each summand; that of a constant is ONE

RANKS = (
    "ranks or compares the examples, as sorting, top-k and a maximum over the batch do, so an "
    "example's share depends on its place among the others"
)


def traced_batch(
    subject: Subject, counts: Sequence[int], parameters: Mapping[str, float], sums: Sums
) -> tuple[Term, tuple[str, ...]]:
    """The loss of a batch with so many examples of each label, in ``sums``; and what was rounded.

    It is NaN where the code would take another Python branch.
    """
    generator = np.random.default_rng(5)
    labels = generator.permutation(np.repeat(np.arange(len(counts)), counts))
    outputs = subject.random_outputs(generator, len(labels))
    # The outputs of the example i have i + 1 primes, and are still known to be probabilities.
    names = [[name + "'" * (i + 1) for name in subject.names] for i in range(len(labels))]
    point = dict(zip(np.ravel(names).tolist(), outputs.ravel().tolist(), strict=True))
    symbols = np.array([[var(name) for name in row] for row in names], dtype=object)
    if subject.takes_logarithms:
        symbols = np.vectorize(al.log, otypes=[object])(symbols)
    tracer = Tracer(point | dict(parameters))
    code = subject.frontend.code
    # Code with a `select` is not differentiated, which would take most of the time.
    forward = subject.with_code(replace(code, select=lambda result, _: code.loss_in(result)))
    value = forward.trace_batch(outputs, labels, parameters, symbols, tracer)
    tracer.require_known(value)
    pool = _Pool(subject, labels.tolist(), sums, parameters)
    branch = al.all_of(*map(pool.pooled, tracer.path))  # first, as it shows a sort most plainly
    loss = pool.pooled(value)
    if _examples(branch):
        raise NotOfMeans(
            "picks examples by their outputs, with a mask or an if; use where for that"
        )
    if _examples(loss):
        raise NotOfMeans("singles out one example of the batch")
    return loss if branch is TRUE else al.where(branch, loss, al.NAN), tuple(tracer.roundings)


def _examples(term: Term) -> set[int]:
    return {name.count("'") - 1 for name in term.names if name.endswith("'")}


def _logarithm(term: Term) -> Term | None:
    """That of a product over the examples, into which tracing turns exp(mean(log(x)))."""
    logs = []
    for factor, power in factors(term).items():
        if factor.op != "exp" and not _examples(factor):
            continue
        base, exponent = factor, ONE
        if factor.op in ("pow", "sqrt"):
            base, exponent = (*factor.args, HALF)[:2]
        if len(_examples(factor)) > 1 or sign(base) != POS:
            return None
        logs.append(al.mul(power, exponent, al.log(base)))
    return al.add(*logs)


class _Pool:
    """Replaces each sum over the examples by variables, from the innermost outwards."""

    def __init__(
        self, subject: Subject, labels: list[int], sums: Sums, parameters: Mapping[str, float]
    ) -> None:
        self.points = ordinary_points(subject, [parameters], 4)
        self.subject, self.labels, self.sums = subject, labels, sums
        self.done: dict[Term, Term] = {}
        self.combinations: dict[Term, Combination] = {}

    def pooled(self, term: Term) -> Term:
        if len(_examples(term)) < 2:
            return term
        if term not in self.done:
            args = tuple(map(self.pooled, term.args))
            result = term if args == term.args else rebuilt(term, args)
            if len(_examples(result)) > 1:
                result = self._sum(result)
            self.done[term] = result
        return self.done[term]

    def _sum(self, term: Term) -> Term:
        if term.op in ("compare", "max", "min", "where"):
            raise NotOfMeans(RANKS)
        if term.op in ("and", "or"):
            raise NotOfMeans("tests whether any or all of the outputs meet a condition")
        if term.op in ("mul", "div") and (exponent := _logarithm(term)) is not None:
            outside = (x for x in factors(term).items() if not _examples(x[0]) and x[0].op != "exp")
            return al.mul(product(outside), al.exp(self._sum(exponent)))
        constants = []
        table: dict[tuple[int, Term], dict[int, Term]] = defaultdict(dict)
        for part, weight in al.parts(term).items():
            owners = _examples(part)
            if len(owners) > 1:
                raise NotOfMeans("has terms in the outputs of two examples, as pairwise losses do")
            if not owners:
                constants.append(al.mul(weight, part))
                continue
            example = owners.pop()
            for summand, coefficient in self._combination(part).items():
                row = table[self.labels[example], summand]
                row[example] = al.add(row.get(example, NIL), al.mul(weight, coefficient))
        for (label, summand), row in table.items():
            members = [i for i, own in enumerate(self.labels) if own == label]
            coefficient, *others = {row.get(i, NIL) for i in members}
            if others:
                raise NotOfMeans("treats examples differently by their place, or by their rank")
            total = len(members) if summand is ONE else self.sums.of(label, summand)
            constants.append(al.mul(coefficient, total))
        return al.add(*constants)

    def _combination(self, part: Term) -> Combination:
        plain = substitute(part, {n: var(n.rstrip("'")) for n in part.names if n.endswith("'")})
        if plain not in self.combinations:
            self.combinations[plain] = self._expanded(self._with_probabilities(plain))
        return self.combinations[plain]

    def _with_probabilities(self, term: Term) -> Term:
        """The term with q for sigmoid(z) or softmax(z)."""
        subject = self.subject
        scores = [var(name) for name in subject.names]
        if subject.output == "q":
            return term
        if not is_of_batch(term):
            term = without_shifts(term, self.points, ())
        if subject.classes is None:
            q = var("q")
            return al.replace(term, {al.sigmoid(scores[0]): q, al.sigmoid(-scores[0]): 1 - q})
        exponentials = [call("exp", score) for score in scores]
        whole = call("exp", LOGSUMEXP)
        totals = {
            part: whole
            for part in subterms(term)
            if part.op == "add" and Counter(part.args) == Counter(exponentials)
        }
        shares = {part: al.mul(var(f"q[{k}]"), whole) for k, part in enumerate(exponentials)}
        return al.replace(term, shares | totals) if totals else term

    def _expanded(self, term: Term) -> Combination:
        """The term as a combination of summands that do not depend on the rest of the batch."""
        found: Combination = {}
        for part, weight in al.parts(term).items():
            for summand, coefficient in self._expanded_product(part).items():
                found[summand] = al.add(found.get(summand, NIL), al.mul(weight, coefficient))
        return found

    def _expanded_product(self, term: Term) -> Combination:
        own = {x: power for x, power in factors(term).items() if has_outputs(x)}
        shared = product(item for item in factors(term).items() if item[0] not in own)
        # Polynomials are multiplied out, so that (q - 1)**2 can cancel against q**2.
        is_polynomial = all(power > 0 and _is_polynomial(x) for x, power in own.items())
        result = {ONE: shared}
        for factor, power in own.items():
            is_alone = len(own) == 1 and power == 1
            if (
                factor.op == "add"
                and power > 0
                and (is_polynomial or is_alone or is_of_batch(factor))
            ):
                for _ in range(power):
                    result = _times(result, self._expanded(factor))
            elif is_of_batch(factor):
                raise NotOfMeans("puts a mean of the batch inside a function of each output")
            else:
                result = _times(result, {al.power(factor, power): ONE})
        return result


def _is_polynomial(term: Term) -> bool:
    return all(
        part.op in ("num", "var", "add", "mul", "ipow", "sigmoid") for part in subterms(term)
    )


def _times(left: Combination, right: Combination) -> Combination:
    result: Combination = {}
    for (a, first), (b, second) in pairs(left.items(), right.items()):
        summand = al.mul(a, b)
        result[summand] = al.add(result.get(summand, NIL), al.mul(first, second))
    return result
