"""Turns terms into forms, and conditions into truth values, over a region.

The guarantee: if ``normal(term)`` returns, the term is defined at every point of the region and
equals the form there. Each operation checks its own domain before anything can cancel.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import permutations

from flint import fmpq

from symloss.kernel import algebra, atoms, signs
from symloss.kernel.errors import Rejected
from symloss.kernel.functions import DEFINITIONS, ODD, PRIMITIVES
from symloss.kernel.meter import tick
from symloss.kernel.spans import Span
from symloss.kernel.terms import (
    ANY,
    NEG,
    NIL,
    NONNEG,
    NONPOS,
    NONZERO,
    POS,
    ZERO,
    Term,
    add,
    num,
    rebuild,
)

MAX_STEPS = 50  # of a recurrence from f(x) to f(x + n)
_STEPS = {key: f.step for key, f in PRIMITIVES.items() if f.step is not None}


class Undefined(Rejected):
    """The term is undefined at every point of the region."""


class SignNeeded(Rejected):
    """The answer depends on the sign of ``factor``, a polynomial form defined on the region.

    ``defined`` says that the condition asked about is at least defined on the whole region.
    """

    def __init__(self, factor: Term, *, defined: bool = False) -> None:
        super().__init__("a sign that the step needs is not evident")
        self.factor, self.defined = factor, defined

    def __reduce__(self) -> tuple[object, ...]:
        return SignNeeded, (self.factor,), vars(self)


class Region:
    """A set of points. A subclass says which signs a polynomial can take there."""

    def __init__(self) -> None:
        self._forms: dict[Term, Term] = {}
        self._signs: dict[Term, int] = {}

    def _factor_signs(self, factor: Term) -> int:
        raise NotImplementedError

    def _log_factor(self, factor: Term) -> Term:
        """The logarithm of a polynomial that is positive on the region."""
        return Term("log", (factor,))

    def factor_signs(self, factor: Term) -> int:
        if factor not in self._signs:
            self._signs[factor] = self._factor_signs(factor)
        return self._signs[factor]

    def signs(self, form: Term) -> int:
        """A set that holds every sign that a form, defined on the region, takes there."""
        constant, parts = algebra.factors(form)
        tick(30 + 10 * len(parts))
        result = signs.of(constant)
        for factor, exponent in parts:
            result = signs.product(result, signs.power(self.factor_signs(factor), exponent))
        return result

    def choose(self, form: Term, *options: int) -> int:
        """The first of the sets that holds every sign of the form."""
        known = self.signs(form)
        for option in options:
            if signs.within(known, option):
                return option
        open_ = [
            (f, n) for f, n in algebra.factors(form)[1] if not signs.is_single(self.factor_signs(f))
        ]
        if not open_:
            raise Rejected("the sign is none of those expected")
        raise SignNeeded(next((f for f, n in open_ if n % 2), open_[0][0]))

    def normal(self, term: Term) -> Term:
        form = self._forms.get(term)
        if form is None:
            form = self._forms[term] = self._normal(term)
        return form

    def _normal(self, term: Term) -> Term:
        op = term.op
        if op in ("num", "var", "pi"):
            return term
        if op == "where":
            return self.normal(term.args[1 if self._decided(term.args[0]) else 2])
        if op in DEFINITIONS:
            return self.normal(DEFINITIONS[op](*term.args))
        tick(20 + 10 * len(term.args))
        args = tuple(map(self.normal, term.args))
        match op:
            case "add":
                return self._cancel(algebra.plus(*args))
            case "mul":
                return self._cancel(algebra.times(*args))
            case "poly":
                return algebra.compose(term, args)
            case "div":
                return self._cancel(algebra.quotient(args[0], self._nonzero(args[1])))
            case "ipow":
                return algebra.power(
                    self._nonzero(args[0]) if term.data < 0 else args[0], term.data
                )
            case "pow":
                if self.choose(args[0], POS, ZERO, NEG) == POS:
                    return atoms.exponential(algebra.times(args[1], self.logarithm(args[0])))
                if self.signs(args[0]) == NEG or self.choose(args[1], POS, NONPOS) != POS:
                    raise Undefined("a power has a negative base, or is zero to no positive power")
                return NIL
            case "exp":
                return atoms.exponential(args[0])
            case "expk":
                # A power of an atom is formed as it arose, so that a form is its own form.
                is_power = args == term.args and 0 < term.data.p <= atoms.MAX_ROOT
                whole = int(term.data.p) if is_power else 1
                root = atoms.exponential(algebra.times(num(term.data / whole), args[0]))
                return algebra.power(root, whole)
            case "log":
                return self.logarithm(args[0])
            case "sin":
                return atoms.wave(args[0], 0, self.normal)
            case "cos":
                return atoms.wave(args[0], 1, self.normal)
            case "abs":
                if self.choose(args[0], NONNEG, NONPOS) == NONNEG:
                    return args[0]
                return algebra.negative(args[0])
            case "max" | "min":
                best = args[0]
                for rival in args[1:]:
                    ahead = self.choose(algebra.minus(best, rival), NONNEG, NONPOS) == NONNEG
                    best = best if ahead == (op == "max") else rival
                return best
            case _ if op in PRIMITIVES:
                return self._primitive(op, args[0])
        raise Rejected(f"{op} is not a formula")

    def _primitive(self, op: str, x: Term) -> Term:
        """A primitive function of a form: an atom, unless the function's facts give its value."""
        function = PRIMITIVES[op]
        if function.above is not None:
            room = algebra.minus(x, self.normal(function.above))
            if self.choose(room, POS, NONPOS) != POS:
                raise Undefined("a function's argument is outside its domain")
        if x is function.root:
            return NIL
        if function.parity == ODD and atoms.leads_negative(x):
            return algebra.negative(self._primitive(op, algebra.negative(x)))
        for point, value in function.values.items():
            if x is point:
                return self.normal(value)
            if op in _STEPS and (rise := _rise(op, point, x)) is not None:
                return self.normal(value + rise)
        if function.inverse is not None:
            for t in _exponents_and_logarithms(x):
                if self._is_inside(t, function.range) and self.normal(function.inverse(t)) is x:
                    return t
        return Term(op, (x,))

    def _is_inside(self, form: Term, span: Span) -> bool:
        """Whether the form evidently lies strictly between the span's ends."""
        return all(
            end is None or self.signs(algebra.minus(form, num(end))) == side
            for end, side in ((span.low, POS), (span.high, NEG))
        )

    def _cancel(self, form: Term) -> Term:
        """The form without those atoms that an identity between two of them removes."""
        members = algebra.generators(form)
        # With f(x + n) beside it, f(x) is written in that: a domain that holds x holds x + n.
        for low, high in permutations([atom for atom in members if atom.op in _STEPS], 2):
            if low.op == high.op and (rise := _rise(low.op, *low.args, *high.args)) is not None:
                return self._cancel(self.normal(_with_generator(form, low, high - rise)))
        for atom in members:
            if (formula := exponential_formula(atom)) is not None:
                with suppress(SignNeeded, Undefined):
                    other = self.normal(_with_generator(form, atom, formula))
                    if len(algebra.generators(other)) < len(members):
                        return other
        return form

    def _nonzero(self, form: Term) -> Term:
        if self.choose(form, NONZERO, ZERO) == ZERO:
            raise Undefined("a divisor is zero")
        return form

    def logarithm(self, form: Term) -> Term:
        """The sum of the logarithms of the sizes of the form's factors."""
        if self.choose(form, POS, NONPOS) != POS:
            raise Undefined("a logarithm's argument is not positive")
        constant, parts = algebra.factors(form)
        total = [atoms.rational_logarithm(abs(constant))]
        for factor, exponent in parts:
            scale = fmpq(exponent)
            if factor.op == "expk":
                scale, part = scale * factor.data, factor.args[0]
            elif self.choose(factor, POS, NEG) == POS:
                part = self._log_factor(factor)
            else:
                part = self._log_factor(algebra.negative(factor))
            total.append(algebra.times(num(scale), part))
        return algebra.plus(*total)

    def _decided(self, condition: Term) -> bool:
        try:
            return self.truth(condition)
        except SignNeeded as error:
            raise SignNeeded(error.factor) from None

    def truth(self, condition: Term) -> bool:
        """The value that the condition has at every point of the region, where it is defined."""
        match condition.op:
            case "compare":
                tick(100)
                form = self._cancel(algebra.minus(*map(self.normal, condition.args)))
                allowed: int = condition.data
                try:
                    return self.choose(form, allowed, ANY & ~allowed) == allowed
                except SignNeeded as error:
                    raise SignNeeded(error.factor, defined=True) from None
            case "not":
                return not self.truth(condition.args[0])
            case "holds":
                try:
                    return self.truth(condition.args[0])
                except Undefined:
                    return False
                except SignNeeded as error:
                    raise SignNeeded(error.factor, defined=True) from None
            case "and" | "or":
                return self._connective(condition.args, decisive=condition.op == "or")
        raise Rejected(f"{condition.op} cannot be evaluated")

    def _connective(self, parts: tuple[Term, ...], *, decisive: bool) -> bool:
        waiting: SignNeeded | None = None  # the first part that is defined but has either value
        tick(10 * len(parts))
        for part in parts:
            try:
                if self.truth(part) == decisive:
                    return decisive
            except SignNeeded as error:
                if not error.defined:
                    raise SignNeeded((waiting or error).factor) from None
                waiting = waiting or error
            except Rejected:
                if waiting is None:
                    raise
                raise SignNeeded(waiting.factor) from None
        if waiting is not None:
            raise waiting
        return not decisive


def exponential_formula(atom: Term) -> Term | None:
    """For an atom exp(n*f(x)), a formula without exp that equals it wherever both are defined."""
    if atom.op != "expk" or atom.args[0].op not in PRIMITIVES or atom.data.q != 1:
        return None
    inner = atom.args[0]
    formula = PRIMITIVES[inner.op].exponential
    return None if formula is None else formula(inner.args[0]) ** int(atom.data.p)


def _rise(op: str, low: Term, high: Term) -> Term | None:
    """f(high) - f(low) as a sum of steps, if the forms differ by a small positive whole number."""
    gap = algebra.minus(high, low)
    if gap.op != "num" or gap.data.q != 1 or not 0 < gap.data <= MAX_STEPS:
        return None
    return add(*(_STEPS[op](low + k) for k in range(int(gap.data.p))))


def _with_generator(form: Term, old: Term, new: Term) -> Term:
    """The form as a term, with one generator replaced. Other atoms' arguments stay as they are."""
    if form.op in ("poly", "div"):
        return rebuild(form, tuple(_with_generator(arg, old, new) for arg in form.args))
    return new if form is old else form


def _exponents_and_logarithms(form: Term) -> Iterator[Term]:
    """Guesses at a t of which the form is a function such as t*exp(t)."""
    for atom in algebra.generators(form):
        if atom.op in ("expk", "log"):
            t = atom if atom.op == "log" else algebra.times(num(atom.data), atom.args[0])
            yield t
            yield algebra.negative(t)
