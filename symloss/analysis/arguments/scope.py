"""The hypotheses under which a written proof works, and the record of what it has had checked."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import partial
from itertools import count
from typing import TypeVar

from symloss.formulas.derivatives import differentiate, without_zeros
from symloss.formulas.printing import plain, show
from symloss.formulas.readability import size
from symloss.formulas.simplify import neat, within
from symloss.formulas.transform import transform
from symloss.kernel.certificate import Theorem, goal_of
from symloss.kernel.context import Context, context
from symloss.kernel.errors import InputError, Rejected
from symloss.kernel.findings import Holds
from symloss.kernel.germs import limit
from symloss.kernel.normal import SignNeeded
from symloss.kernel.proofs import conjuncts
from symloss.kernel.statements import ClaimStatement
from symloss.kernel.terms import (
    INFINITY,
    MINUS_INFINITY,
    NEG,
    NIL,
    ONE,
    POS,
    ZERO,
    Term,
    all_of,
    compare,
    num,
    substitute,
    var,
)
from symloss.render.derive.steps import Argument
from symloss.render.text.prose import Text, in_words, joined
from symloss.search.budget import Budget, OutOfTime
from symloss.search.claims import QUICK, attempt, lack_of_example
from symloss.search.points.numbers import precision
from symloss.search.points.sampling import seen_signs
from symloss.search.polynomials.prover import ClaimProver

Found = TypeVar("Found")
Way = Callable[[], Text]  # an attempt at an argument
_STEPS_OF_AN_ARGUMENT = 20_000
_MOST_SPLITS = 3  # on the signs of parameters, for one limit


class NoArgument(Exception):
    """This way of arguing does not work here."""


class Draft:
    """Gathers the arguments about one subject. An attempt that fails leaves nothing behind."""

    def __init__(self, budget: Budget, taken: Collection[str]) -> None:
        self.budget, self.prover = budget, ClaimProver(budget)
        self.arguments: dict[str, Argument] = {}
        self._checks: list[Theorem] = []
        self._uses: list[str] = []
        self._names = list(taken)
        self._decided: dict[tuple[str, ...], Theorem | None] = {}

    def write(self, key: str, *ways: Way) -> bool:
        """Keep the first of these arguments that works within its steps and the time."""
        for way in ways:
            self._checks, self._uses = [], []
            with (
                suppress(NoArgument, OutOfTime),
                precision(),
                self.budget.allowance(_STEPS_OF_AN_ARGUMENT),
            ):
                text = self.first([way])
                checks = tuple(dict.fromkeys(self._checks))
                for theorem in checks:  # a certificate says that its range is not empty
                    lack_of_example(theorem.statement, Budget(self.budget.remaining()))
                self.arguments[key] = Argument(_worded(text), checks, tuple(self._uses))
                return True
        return False

    def first(self, ways: Iterable[Callable[[], Found]]) -> Found:
        """The result of the first way that works."""
        checks, uses, names = len(self._checks), len(self._uses), len(self._names)
        for way in ways:
            try:
                self.budget.spend()
                return way()
            except (NoArgument, Rejected, ArithmeticError, RecursionError):
                del self._checks[checks:], self._uses[uses:], self._names[names:]
        raise NoArgument

    def use(self, key: str) -> None:
        """Note that this argument rests on another step, which then has to be printed too."""
        self._uses.append(key)

    def new_name(self, *choices: str) -> str:
        numbered = (f"{choices[0]}{n}" for n in count(1))
        name = next(x for names in (choices, numbered) for x in names if x not in self._names)
        self._names.append(name)
        return name

    def check(self, claim: str, where: list[str]) -> Theorem:
        key = (claim, *where)
        if key not in self._decided:
            self._decided[key] = self._proved(claim, where)
        if (theorem := self._decided[key]) is None:
            raise NoArgument
        self._checks.append(theorem)
        return theorem

    def _proved(self, claim: str, where: list[str]) -> Theorem | None:
        try:
            statement = ClaimStatement({"claim": claim, "where": where})
        except InputError:
            return None
        finding = Holds().stored()
        proof = attempt(self.prover, goal_of(statement, finding), QUICK)
        return None if proof is None else Theorem(statement, finding, proof)


def evaluated(term: Term) -> Term:
    """With 2**0, logit(1/2) and the like worked out, which a substitution leaves behind."""

    def rewrite(part: Term) -> Term:
        if part.op == "pow" and part.args[1] in (NIL, ONE):
            return part.args[0] if part.args[1] is ONE else ONE
        if part.args and not part.names:
            with suppress(Rejected):
                return min(part, plain(context().normal(part)), key=size)
        return part

    return without_zeros(transform(term, rewrite))


def _worded(text: Text) -> Text:
    """With each condition as a reader expects it, such as 0 < q < 1."""
    conditions = ("compare", "and", "or")
    spans = (in_words(x) if isinstance(x, Term) and x.op in conditions else x for x in text)
    return joined(spans, "")


class Scope:
    """Some hypotheses. Whatever a method returns has been checked by the kernel under them."""

    def __init__(self, draft: Draft, *conditions: Term) -> None:
        self.draft = draft
        self.conditions = tuple(dict.fromkeys(conjuncts(all_of(*conditions))))
        self.region = within(all_of(*self.conditions))

    def given(self, *conditions: Term) -> Scope:
        return Scope(self.draft, *self.conditions, *conditions)

    def without(self, name: str) -> Scope:
        return Scope(self.draft, *(x for x in self.conditions if name not in x.names))

    def at(self, values: dict[str, Term]) -> Scope:
        """With some names fixed."""
        conditions = (substitute(x, values) for x in self.conditions)
        return Scope(self.draft, *(x for x in conditions if x.names))

    def require(self, claim: Term) -> Theorem:
        return self.draft.check(show(claim), self._where(claim.names))

    def _where(self, names: frozenset[str]) -> list[str]:
        """The hypotheses that bear on these names, directly or through others."""
        for _ in self.conditions:
            names = names.union(*(x.names for x in self.conditions if x.names & names))
        return [show(x) for x in self.conditions if x.names & names]

    def seen(self, term: Term) -> int:
        """The signs that a term has at some sample points. This only guides the search."""
        return seen_signs(self.region, term)

    def compare(self, left: Term, signs: int, right: Term) -> None:
        if self.seen(left - right) & ~signs:
            raise NoArgument
        self.require(compare(left, signs, right))

    def shows(self, left: Term, signs: int, right: Term) -> bool:
        """Whether the comparison is proved. Either side may be infinite."""
        if "oo" in (left.op, right.op):
            gap = (left.data if left.op == "oo" else 0) - (right.data if right.op == "oo" else 0)
            return bool(signs & (POS if gap > 0 else NEG if gap < 0 else ZERO))
        try:
            self.draft.first([partial(self.compare, left, signs, right)])
        except NoArgument:
            return False
        return True

    def equal(self, left: Term, right: Term) -> None:
        if left is not right:
            self.require(compare(left, ZERO, right))

    def tidy(self, term: Term) -> Term:
        """The term as an author would write it."""
        short = evaluated(neat(evaluated(term), self.region, cancel=True))
        self.equal(term, short)
        return short

    def value(self, term: Term, name: str, point: Term) -> Term:
        return self.tidy(substitute(term, {name: point}))

    def derivative(self, term: Term, name: str) -> Term:
        slope = neat(differentiate(term, name), self.region, cancel=True)
        self.require_derivative(term, name, slope)
        return slope

    def require_derivative(self, term: Term, name: str, slope: Term) -> None:
        if name in term.names:
            claim = f"diff({show(term)}, {name}) == {show(slope)}"
            self.draft.check(claim, self._where(term.names | slope.names))

    def ends(self, name: str) -> tuple[Term, Term]:
        """Numbers between which a variable lies. They may be infinite."""
        low, high, _, _ = self.region.span(var(name))
        return MINUS_INFINITY if low is None else num(low), INFINITY if high is None else num(high)

    def limit(self, term: Term, name: str, point: Term, side: int) -> Term:
        """The limit from above (side 1) or below, as the kernel computes it. It may be infinite."""
        others = self.without(name)
        values = _limits(others.region, self.region.normal(term), name, point, side, _MOST_SPLITS)
        first, *rest = (x if x.op == "oo" else neat(x, others.region, cancel=True) for x in values)
        if not all(x is first or others.shows(x, ZERO, first) for x in rest):
            raise NoArgument
        return first


def _limits(
    region: Context, term: Term, name: str, point: Term, side: int, splits: int
) -> list[Term]:
    """The limit in each case of the parameters that has to be told apart."""
    try:
        return [plain(limit(region, term, name, point, side))]
    except SignNeeded as needed:
        if not splits or name in needed.factor.names:
            raise NoArgument from None
        possible = region.factor_signs(needed.factor)
        cases = (region.given(needed.factor, s) for s in (POS, NEG, ZERO) if s & possible)
        return [x for case in cases for x in _limits(case, term, name, point, side, splits - 1)]
