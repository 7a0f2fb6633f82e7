"""Algebra with sums over any number of classes on the simplex.

Each vector has two variables: its name for the label's entry, and ``$name`` for the entry that a
sum runs over. Sums are split by linearity, and each that is left becomes a variable.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from symloss.kernel import algebra, signs
from symloss.kernel.caching import cached_property
from symloss.kernel.calculus import derivative
from symloss.kernel.classes.model import OTHER, Classes, entries_in, over, rewrite, vector
from symloss.kernel.errors import Rejected
from symloss.kernel.germs import limit
from symloss.kernel.normal import SignNeeded
from symloss.kernel.proofs import Goal, conjuncts, require, suppose
from symloss.kernel.terms import (
    ANY,
    NEG,
    NIL,
    NONNEG,
    NONPOS,
    ONE,
    POS,
    TRUE,
    Term,
    add,
    all_of,
    between,
    call,
    compare,
    num,
    substitute,
    var,
)

P, Q = var("p"), var("q")


def name_of(entry: Term) -> str:
    """The name of an entry's vector. A listed vector has none, and is named after its entries."""
    name: str = entry.data[0]
    return name or f"_w{vector(entry.args).digest.hex()}"


def opened(term: Term) -> Term:
    """The term with variables for its entries: ``w`` for the label's, ``$w`` for a sum's."""

    def change(node: Term) -> Term | None:
        if node.op != "entry":
            return None
        if len(set(node.args)) == 1:
            return node.args[0]
        require(node.data[1] < 0, "the formula numbers its classes")
        if node.data[1] == OTHER:
            return var(f"${name_of(node)}")
        return var(name_of(node))

    return rewrite(term, change)


class Table:
    """The vectors of a goal, as a table with a row for each class.

    ``columns`` holds the entries of the listed vectors, and ``facts`` what is true in every row.
    """

    def __init__(self, goal: Goal) -> None:
        self.goal, self.loss = goal, Classes(goal.claim.args[0])
        listed = [part for part in entries_in(goal.claim) if part.args]
        self.columns = {name_of(part): part.args for part in listed}
        require(len(self.columns) == len({part.args for part in listed}), "two lists share a name")
        self.vectors = frozenset({"p", "q", "z", *self.loss.free, *self.columns})
        self.facts = list(conjuncts(opened(self.loss.each)))

    def row(self, index: int) -> dict[str, Term]:
        return {name: column[index] for name, column in self.columns.items()}

    def rows(self, names: frozenset[str]) -> list[tuple[Mapping[str, Term], int]]:
        """The distinct values of the listed vectors among the names, and how often each occurs."""
        used = [name for name in self.columns if name in names]
        if not used:
            return [({}, 1)]
        found = Counter(zip(*(self.columns[name] for name in used), strict=True))
        return [(dict(zip(used, row, strict=True)), count) for row, count in found.items()]

    def every(self, *claims: Term) -> list[Goal]:
        """Goals for claims about the entries of one class, whichever it is."""
        goals = []
        for claim in claims:
            known = claim.names | self.goal.claim.names | self.goal.context.names
            premise = all_of(*(fact for fact in self.facts if fact.names <= known))
            for row, _ in self.rows(claim.names):
                given, wanted = substitute(premise, row), substitute(claim, row)
                goals.append(suppose(self.goal.context, given, wanted))
        return goals


class Sums(Table):
    """p is inside the simplex, and so is q, which may be on its boundary too if it is ``closed``.

    ``bodies`` gives the summand that each sum's variable has.
    """

    def __init__(self, goal: Goal, *, closed: bool = False) -> None:
        super().__init__(goal)
        require(not self.loss.independent, "the outputs are not on the simplex")
        self.region, self.bodies = goal.context, dict[str, Term]()
        self._to_other = {name: var(f"${name}") for name in self.vectors}
        self._to_own = {f"${name}": var(name) for name in self.vectors}
        stated, self.facts = self.facts, []
        for name, column in self.columns.items():
            for pivot in (0, 1):
                self._know(compare(var(name), self._signs(column, pivot), pivot))
        inside = all_of(compare(Q, ">="), compare(Q, "<=", 1)) if closed else between(NIL, Q, ONE)
        for fact in (between(NIL, P, ONE), inside, *stated):
            self.assume(fact)

    def _signs(self, column: tuple[Term, ...], pivot: int) -> int:
        """The signs that an entry of the column, less the pivot, may have."""
        found = 0
        for value in set(column):
            found |= self.goal.context.signs(self.goal.context.normal(value - pivot))
        return found or ANY

    def _know(self, fact: Term) -> None:
        """Narrow the region by a fact, for the label's class and for the one that a sum is at."""
        for each in (fact, substitute(fact, self._to_other)):
            self.region = suppose(self.region, each, TRUE).context

    def assume(self, fact: Term) -> None:
        """Take it that a condition holds for every class."""
        if fact not in self.facts:
            self.facts.append(fact)
            self._know(fact)

    @contextmanager
    def in_general(self) -> Iterator[None]:
        """A sign that varies between classes cannot be settled by cases on the parameters."""
        try:
            yield
        except SignNeeded as error:
            if any(n in self.vectors or n[0] in "_$" for n in error.factor.names):
                raise Rejected("a term has a kink, or a sign that is not evident") from None
            raise

    def form(self, term: Term) -> Term:
        """The form of an opened term, in the label's entries and the sums."""
        flat = rewrite(term, lambda node: self._reduced(node) if node.op == "over" else None)
        with self.in_general():
            return self.region.normal(flat)

    def evident(self, condition: Term) -> bool:
        with self.in_general():
            return self.region.truth(condition)

    def summed(self, term: Term) -> Term:
        """The sum over the classes of a term in the label's entries."""
        return over("sum", substitute(term, self._to_other))

    def _reduced(self, node: Term) -> Term:
        """A sum or product over the classes, in the variables for sums."""
        (kind, whole), (body,) = node.data, node.args
        if kind == "prod":
            return call("exp", self._reduced(over("sum", call("log", body), whole=whole)))
        require(kind == "sum", "a maximum is no sum")
        form = self.form(body)
        total = self._total(form)
        sign = self.region.signs(form)
        if sign in (POS, NEG) and self.is_common(total):  # a sum has the sign of all its terms
            self.assume(compare(total, sign))
        return total if whole else total - substitute(form, self._to_own)

    def is_common(self, term: Term) -> bool:
        """Whether a form is the same for every class."""
        return term.names.isdisjoint(self.vectors)

    def _total(self, form: Term) -> Term:
        """The sum of a form over every class. Constant factors come out, and the rest is split."""
        constant, parts = algebra.factors(form)
        moving = [(f, n) for f, n in parts if not f.names.isdisjoint(self._to_own)]
        scale = algebra.times(num(constant), *(algebra.power(*f) for f in parts if f not in moving))
        above = algebra.times(*(algebra.power(f, n) for f, n in moving if n > 0))
        below = algebra.times(*(algebra.power(f, n) for f, n in moving if n < 0))
        if all(n > 0 or f.op != "poly" for f, n in moving):
            pieces = [algebra.times(num(c), unit) for c, unit in algebra.monomials(above)]
        else:  # over a polynomial, each monomial would become a sum that nothing is known about
            pieces = self._by_powers_of_a_sum(above)
        if len(pieces) < 2:
            return algebra.times(scale, self._single(algebra.times(above, below)))
        totals = (self._total(algebra.times(piece, below)) for piece in pieces)
        return algebra.times(scale, algebra.plus(*totals))

    def _by_powers_of_a_sum(self, form: Term) -> list[Term]:
        """Pieces that add up to a polynomial, one for each power of an inner sum that it holds."""
        for generator in algebra.generators(form):
            names = generator.names
            if not names.isdisjoint(self.bodies) and names.isdisjoint(self._to_own):
                row = enumerate(algebra.coefficients(form, generator))
                return [
                    algebra.times(c, algebra.power(generator, n)) for n, c in row if c is not NIL
                ]
        return [form]

    def _single(self, form: Term) -> Term:
        """The sum of a form that is split no further: its value if known, or else a variable."""
        require(self.is_common(form), "a sum depends on the label's output")
        body = substitute(form, self._to_own)
        if body in (P, Q):
            return ONE
        if self.is_common(body):
            return self.form(self.loss.size * body)
        if body.names & self.vectors <= self.columns.keys():
            values = (count * substitute(body, row) for row, count in self.rows(body.names))
            return algebra.plus(*map(self.form, values))
        sign = self.region.signs(form)
        if sign in (NONNEG, NONPOS):  # at least one class has a positive output
            sharper = self.region.given(self._to_other["q"], POS).signs(form)
            sign = sharper if sharper in (POS, NEG) else sign
        unit = num(-1 if sign == NEG else 1)  # so that a negative sum has a positive variable
        body = self.form(unit * body)
        name = next((key for key, known in self.bodies.items() if known is body), None)
        if name is None:
            name = f"_sum{len(self.bodies)}"
            self.bodies[name] = body
            self.assume(compare(var(name), POS if sign == NEG else signs.total(sign, sign)))
        return algebra.times(unit, var(name))


class Summed(Sums):
    """A loss as one(r[y]) + the sum of zero(r[i]) over the other classes, times a weight[y] > 0.

    r is tilt*q**power, scaled to have sum 1. The *tilt* is a positive factor for each class, such
    as the prior in logit adjustment, and the power is one positive number, such as the inverse of
    a temperature. This maps the closed simplex one to one onto itself, continuously both ways.
    Through softmax q is softmax(z), and z may be taken to be log(q), as a shift changes nothing.

    The variable q stands for r here. The risk is a positive multiple of the sum of ``term``, which
    is analytic on (0, 1). ``whole`` is the loss for one label, in r and in variables for its sums.
    """

    def __init__(self, goal: Goal, power: Term, tilt: Term) -> None:
        super().__init__(goal)
        require(len(self.loss.bodies) == 1 and not self.loss.slopes, "there is no one formula")
        self.power, self.tilt = power, self.argument(tilt, *self.loss.free, *self.columns)
        positive = all_of(compare(self.argument(power), POS), compare(tilt, POS))
        require(self.evident(positive), "the power and the tilt are not positive")
        self.whole = self.form(self.in_r(opened(self.loss.bodies[0]), self.loss.output))

    def argument(self, term: Term, *allowed: str) -> Term:
        """A rule's argument, which may use no vector and no reserved name but the allowed ones."""
        for name in term.names.difference(allowed):
            require(name not in self.vectors and name[0] != "_", f"{name} cannot be used here")
        return term

    def unscaled(self, share: Term) -> Term:
        """A multiple of the output whose r is this."""
        if self.power is ONE:
            return share / self.tilt
        return call("pow", share / self.tilt, 1 / self.power)

    def output(self, share: Term) -> Term:
        """The output whose r is this."""
        return self.unscaled(share) / self.summed(self.unscaled(share))

    def in_r(self, term: Term, name: str = "q") -> Term:
        """A term in the outputs, as one in r."""
        own = self.form(self.output(Q) if name == "q" else call("log", self.unscaled(Q)))
        return substitute(term, {name: own, f"${name}": substitute(own, self._to_other)})

    @cached_property
    def parts(self) -> tuple[Term, Term, Term]:
        """``one``, ``zero`` and the weight.

        The loss over its weight has to be a part in the label's r, plus multiples of sums. Their
        summands make up ``zero``. They run over the label's class too, so ``one`` includes them.
        """
        names = sorted(self.whole.names & self.bodies.keys())
        scales = [self.form(derivative(self.whole, name)) for name in names]
        weight = ONE if all(map(self.is_common, scales)) else self.form(call("abs", scales[0]))
        require(weight.names.isdisjoint({"q", *names}), "the loss is not a sum over the classes")
        own, zero = self.whole / weight, NIL
        for name, scale in zip(names, scales, strict=True):
            share = self.form(scale / weight)
            require(self.is_common(share), "the loss is not a sum over the classes")
            own, zero = own - share * var(name), zero + share * self.bodies[name]
        one, zero = self.form(own + zero), self.form(zero)
        require(
            (one + zero).names.isdisjoint(self.bodies), "the loss is not a sum over the classes"
        )
        return one, zero, weight

    def weighted(self, p: Term) -> Term:
        """The posterior that the terms see."""
        weight = self.parts[2]
        return p if weight is ONE else self.form(weight * p / self.summed(weight * p))

    def term(self, derivatives: int = 0, p: Term | None = None) -> Term:
        """A class's share of the risk, or a derivative of it.

        ``p`` is already weighted, and ONE and NIL give ``one`` and ``zero``. By default it is the
        weighted posterior of the variable p.
        """
        one, zero, _ = self.parts
        for _ in range(derivatives):
            one, zero = (self.form(derivative(part, "q")) for part in (one, zero))
        if p is None:
            p = self.weighted(P)
            self.assume(compare(p, "<", 1))
        return p * one + (1 - p) * zero

    def terms_at(self, derivatives: int, p: Sequence[Term]) -> list[Term]:
        """Each class's term, or a derivative of it, at one posterior."""
        term = self.term(derivatives, P)
        sizes = [x * substitute(self.parts[2], self.row(i)) for i, x in enumerate(p)]
        total = add(*sizes)
        return [substitute(term, self.row(i) | {"p": x / total}) for i, x in enumerate(sizes)]

    def limit(self, term: Term, end: Term) -> Term:
        """The limit of a term in q at 0 or 1."""
        with self.in_general():
            return limit(self.region.without("q"), term, "q", end, 1 if end is NIL else -1)
