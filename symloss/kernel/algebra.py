"""Exact arithmetic on forms: quotients of polynomials in generators.

A generator is a variable, pi or an *atom* such as ``log(q)``. A form is an ordinary term: a number,
a generator, a ``poly`` of generators, or one of those over another. Every operation here returns a
form that is defined and equal to the result wherever its operands are defined.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from math import gcd, prod

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from symloss.kernel.errors import Rejected
from symloss.kernel.errors import TooBig as TooBig
from symloss.kernel.meter import tick
from symloss.kernel.terms import MAX_BITS, NIL, ONE, Term, add, mul, num

MAX_DEGREE = 2_000
MAX_TERMS = 20_000
MAX_SIZE = 20_000_000  # terms times the bits of the largest coefficient
MAX_FACTORED = 10**7  # terms times squared degree, past which a polynomial is left whole


class Polynomial:
    """A flint polynomial that can be hashed, as the data of a ``poly`` term."""

    __slots__ = ("_hash", "value")

    def __init__(self, value: fmpq_mpoly) -> None:
        sample = value(*_sample_point(value.context().nvars()))
        self.value, self._hash = value, hash((sample.p, sample.q))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Polynomial)
            and self.value.context() is other.value.context()
            and self.value == other.value
        )

    def __str__(self) -> str:
        """As flint writes it. python-flint 0.9 never frees the text, so we do not ask it to.

        Terms are ordered by a digest of this text, so stored certificates depend on every space.
        """
        parts = []
        for powers, coefficient in self.value.terms():
            factors = [f"x{i}" if n == 1 else f"x{i}^{n}" for i, n in enumerate(powers) if n]
            if abs(coefficient) != 1 or not factors:
                factors.insert(0, str(abs(coefficient)))
            parts += [" - " if coefficient < 0 else " + ", "*".join(factors)]
        if not parts:
            return "0"
        parts[0] = "-" if parts[0] == " - " else ""
        return "".join(parts)

    def __reduce__(self) -> tuple[object, ...]:
        rows = [([int(n) for n in powers], c) for powers, c in self.value.terms()]
        return from_rows, (self.value.context().nvars(), rows)


@cache
def flint_ring(size: int) -> fmpq_mpoly_ctx:
    return fmpq_mpoly_ctx.get(("x", size), "lex")


_ONLY_VARIABLE = flint_ring(1).gen(0)


@cache
def _sample_point(size: int) -> list[fmpq]:
    """A point at which different polynomials seldom agree."""
    return [fmpq(11 + 6 * index**2) for index in range(size)]


def from_rows(size: int, rows: Iterable[tuple[Iterable[int], fmpq]]) -> Polynomial:
    return Polynomial(flint_ring(size).from_dict({tuple(powers): c for powers, c in rows}))


def split(form: Term) -> tuple[Term, Term]:
    """The numerator and the denominator."""
    return (form.args[0], form.args[1]) if form.op == "div" else (form, ONE)


def generators(form: Term) -> tuple[Term, ...]:
    if form.op == "div":
        return tuple(dict.fromkeys(generators(form.args[0]) + generators(form.args[1])))
    if form.op == "num":
        return ()
    return form.args if form.op == "poly" else (form,)


def expanded(polynomial: Term) -> fmpq_mpoly:
    """A polynomial form in flint, with one variable for each of its generators."""
    if polynomial.op == "poly":
        value: fmpq_mpoly = polynomial.data.value
        return value
    return flint_ring(0).constant(polynomial.data) if polynomial.op == "num" else _ONLY_VARIABLE


def radicand(generator: Term) -> Term | None:
    """P, if the generator is a root of the polynomial P."""
    if generator.op == "expk" and generator.args[0].op == "log":
        inner = generator.args[0].args[0]
        return None if inner.op == "div" else inner
    return None


def _family(generator: Term) -> Term:
    """exp(z/2) and exp(3z) are powers of one generator, so they share a variable."""
    return Term("expk", generator.args, fmpq(1)) if generator.op == "expk" else generator


def _rank(family: Term) -> tuple[int, str, bytes]:
    """Outer atoms come first, so that a relation's leading monomial is the one that it removes.

    Any order of the rest would be sound, but stored certificates depend on this one.
    """
    return -family.depth, family.op, family.digest


class Ring:
    """A flint ring that holds some generators and those that their relations mention."""

    def __init__(self, members: frozenset[Term]) -> None:
        scales: dict[Term, fmpq] = {}
        family_of: dict[Term, Term] = {}
        pending = list(members)
        while pending:
            member = pending.pop()
            if member in family_of:
                continue
            family = family_of[member] = _family(member)
            scale = member.data if member.op == "expk" else fmpq(1)
            if (base := radicand(member)) is not None:
                scale = scale.gcd(fmpq(1))
                pending.extend(generators(base))
            elif member.op == "cos":
                pending.append(Term("sin", member.args))
            scales[family] = scales[family].gcd(scale) if family in scales else scale
        families = sorted(scales, key=_rank)
        self.generators = [
            Term("expk", g.args, scales[g]) if g.op == "expk" else g for g in families
        ]
        self.flint = flint_ring(len(families))
        self._everywhere = list(range(len(families)))
        self._has_powers = any(g.op == "expk" for g in families)
        self._places = {
            member: (families.index(g), int((member.data / scales[g]).p) if g.op == "expk" else 1)
            for member, g in family_of.items()
        }
        self._lifted: dict[Term, fmpq_mpoly] = {}
        self._relations: list[tuple[int, int, fmpq_mpoly]] = []
        for index, generator in enumerate(self.generators):
            if (base := radicand(generator)) is not None:
                self._relate(index, int(generator.data.q), self.lift(base))
            elif generator.op == "cos":
                self._relate(index, 2, 1 - self.lift(Term("sin", generator.args)) ** 2)

    def _relate(self, index: int, degree: int, value: fmpq_mpoly) -> None:
        self._relations.append((index, degree, self.flint.gen(index) ** degree - value))

    def lift(self, polynomial: Term) -> fmpq_mpoly:
        if polynomial not in self._lifted:
            self._lifted[polynomial] = self._lift(polynomial)
        return self._lifted[polynomial]

    def _lift(self, polynomial: Term) -> fmpq_mpoly:
        if polynomial.op == "num":
            return self.flint.constant(polynomial.data)
        if polynomial.op != "poly":
            index, step = self._places[polynomial]
            return _bounded(self.flint.gen(index) ** step)
        places = [self._places[generator] for generator in polynomial.args]
        value: fmpq_mpoly = polynomial.data.value
        if any(step != 1 for _, step in places):
            value = _bounded(value.inflate([step for _, step in places]))
        if [at for at, _ in places] == self._everywhere:
            return value
        return value.project_to_context(self.flint, {i: at for i, (at, _) in enumerate(places)})

    def lower(self, value: fmpq_mpoly) -> Term:
        """The polynomial as a form, over just the generators that it uses."""
        if value.is_constant():
            return NIL if value.is_zero() else num(value.leading_coefficient())
        used = self._everywhere
        if len(used) > 1:
            used = [index for index, degree in enumerate(value.degrees()) if degree]
        members = [self.generators[index] for index in used]
        if len(used) < len(self.generators):
            value = value.project_to_context(
                flint_ring(len(used)), {at: i for i, at in enumerate(used)}
            )
        if self._has_powers and any(member.op == "expk" for member in members):
            steps = [1] * len(members)
            for index, step in enumerate(map(int, value.deflation()[1])):
                member = members[index]
                if member.op == "expk" and step > 1:
                    steps[index] = (
                        step if radicand(member) is None else gcd(step, int(member.data.q))
                    )
                    members[index] = Term("expk", member.args, member.data * steps[index])
            value = value.deflate(steps)
        if len(members) == 1 and value == _ONLY_VARIABLE:
            return members[0]
        return Term("poly", tuple(members), Polynomial(value))

    def _reduce(self, value: fmpq_mpoly) -> fmpq_mpoly:
        for index, degree, relation in self._relations:
            if (rounds := int(value.degrees()[index]) // degree) > 0:
                _afford(value, relation if rounds == 1 else _powers(relation, rounds)[-1])
                value = _bounded(divmod(value, relation)[1])
        return value

    def fraction(self, above: fmpq_mpoly, below: fmpq_mpoly) -> Term:
        """The form of a quotient whose denominator has no zero where it is used."""
        tick(300 + 30 * (len(above) + len(below)))
        if below.is_one():
            return self.lower(self._reduce(above))
        above, below = self._reduce(above), self._reduce(below)
        if below.is_zero():
            raise Rejected("a denominator is zero")
        for index, degree, _ in self._relations:
            shared = below.term_content().degrees()[index]
            if shared and self.generators[index].op == "expk":  # roots are positive
                missing = self.flint.gen(index) ** (degree - shared)
                above, below = self._reduce(above * missing), self._reduce(below * missing)
        if not below.is_constant():
            common = _common(above, below)
            above, below = above / common, below / common
        scale = below.leading_coefficient()
        if below.is_constant():
            return self.lower(above / scale)
        return Term("div", (self.lower(above / scale), self.lower(below / scale)))


_ring = lru_cache(maxsize=2048)(Ring)


def ring_of(*forms: Term) -> Ring:
    members = frozenset(g for form in forms for g in generators(form))
    tick(len(forms) * (100 + len(members) ** 2 // 10))
    return _ring(members)


def _bounded(value: fmpq_mpoly) -> fmpq_mpoly:
    is_low = value.total_degree() <= MAX_DEGREE  # which is quicker to ask than each degree
    if len(value) > MAX_TERMS or (not is_low and max(value.degrees()) > MAX_DEGREE):
        raise TooBig(f"a polynomial has more than {MAX_TERMS} terms or degree {MAX_DEGREE}")
    return value


def height(value: fmpq_mpoly) -> int:
    """The bits of the largest coefficient."""
    return max(map(fmpq.height_bits, value.coeffs()), default=0)


def _unwieldy(value: fmpq_mpoly) -> bool:
    """Whether a factor could be vast, as (x**n - 1)/(x - 1) is when several are multiplied."""
    return value.total_degree() > 100 and prod(n for n in value.degrees() if n > 20) > 10**5


def _common(left: fmpq_mpoly, right: fmpq_mpoly) -> fmpq_mpoly:
    """A common divisor: the greatest, if that is affordable."""
    if _unwieldy(left) or _unwieldy(right):
        return left.term_content().gcd(right.term_content())
    return left.gcd(right)


def _afford(left: fmpq_mpoly, right: fmpq_mpoly) -> None:
    if len(left) * len(right) > 50 * MAX_TERMS:
        raise TooBig("a product of polynomials is too large")


def multiply(left: fmpq_mpoly, right: fmpq_mpoly) -> fmpq_mpoly:
    if left.is_one():
        return right
    if right.is_one():
        return left
    _afford(left, right)
    product = _bounded(left * right)
    bits = height(product)
    tick(100 + len(left) * len(right) * (1 + bits // 1000))
    if bits > MAX_BITS or bits * len(product) > MAX_SIZE:
        raise TooBig("a polynomial's coefficients are too large")
    return product


def _count_digits(numbers: tuple[Term, ...]) -> None:
    """Report the work of adding or multiplying rationals, which is slight unless they are long."""
    tick(sum(number.data.height_bits() for number in numbers) // 5)


@lru_cache(maxsize=16384)
def plus(*forms: Term) -> Term:
    if all(form.op == "num" for form in forms):
        _count_digits(forms)
        return add(*forms)
    ring = ring_of(*forms)
    above, below = ring.lift(NIL), ring.lift(ONE)
    for form in forms:
        top, bottom = map(ring.lift, split(form))
        if bottom == below:
            above = _bounded(above + top)
        else:
            common = _common(below, bottom)
            above = _bounded(multiply(above, bottom / common) + multiply(top, below / common))
            below = multiply(below, bottom / common)
    return ring.fraction(above, below)


@lru_cache(maxsize=16384)
def times(*forms: Term) -> Term:
    if all(form.op == "num" for form in forms):
        _count_digits(forms)
        return mul(*forms)
    ring = ring_of(*forms)
    above = below = ring.lift(ONE)
    for form in forms:
        top, bottom = map(ring.lift, split(form))
        above = multiply(above, top)
        below = multiply(below, bottom)
    return ring.fraction(above, below)


def negative(form: Term) -> Term:
    return times(num(-1), form)


@lru_cache(maxsize=16384)
def minus(left: Term, right: Term) -> Term:
    return left if right is NIL else plus(left, negative(right))


@lru_cache(maxsize=8192)
def power(form: Term, exponent: int) -> Term:
    """An integer power. For a negative one the caller vouches that the form has no zero."""
    if exponent < 0 and form.op == "num" and form is not NIL:
        return power(num(1 / form.data), -exponent)
    if exponent < 0:
        ring = ring_of(form)
        return power(ring.fraction(*map(ring.lift, reversed(split(form)))), -exponent)
    if exponent <= 1:
        return form if exponent else ONE
    if exponent > 10**9:
        raise TooBig("an exponent is too large")
    half = power(form, exponent // 2)
    return times(half, half, form) if exponent % 2 else times(half, half)


def quotient(above: Term, below: Term) -> Term:
    return times(above, power(below, -1))


@lru_cache(maxsize=16384)
def compose(polynomial: Term, values: tuple[Term, ...]) -> Term:
    """A ``poly`` term with forms in place of its arguments."""
    ring, value = ring_of(*values), expanded(polynomial)
    if _in_ring_order(values):
        return ring.fraction(
            ring.lift(Term("poly", values, polynomial.data)), ring.flint.constant(1)
        )
    degrees = [max(int(degree), 0) for degree in value.degrees()]
    tick(10 * (sum(degrees) + len(value) * len(values)))  # ``multiply`` counts no product by 1
    pairs = [tuple(map(ring.lift, split(form))) for form in values]
    tops = [_powers(top, degree) for (top, _), degree in zip(pairs, degrees, strict=True)]
    bottoms = [_powers(bottom, degree) for (_, bottom), degree in zip(pairs, degrees, strict=True)]
    above, below = ring.flint.constant(0), ring.flint.constant(1)
    for powers, coefficient in value.terms():
        monomial = ring.flint.constant(coefficient)
        for index, exponent in enumerate(map(int, powers)):
            monomial = multiply(monomial, tops[index][exponent])
            monomial = multiply(monomial, bottoms[index][degrees[index] - exponent])
        above = _bounded(above + monomial)
    for row in bottoms:
        below = multiply(below, row[-1])
    return ring.fraction(above, below)


def _in_ring_order(forms: tuple[Term, ...]) -> bool:
    if any(generators(form) != (form,) for form in forms):
        return False
    keys = [_rank(_family(generator)) for generator in forms]
    return keys == sorted(set(keys))


def _powers(value: fmpq_mpoly, degree: int) -> list[fmpq_mpoly]:
    row = [value**0]
    for _ in range(degree):
        row.append(multiply(row[-1], value))
    return row


@lru_cache(maxsize=16384)
def factors(form: Term) -> tuple[fmpq, tuple[tuple[Term, int], ...]]:
    """A rational and the powers of polynomials whose product is the form."""
    if form.op == "div":
        (top, above), (bottom, below) = map(factors, form.args)
        return top / bottom, above + tuple((factor, -n) for factor, n in below)
    if form.op != "poly":
        return (form.data, ()) if form.op == "num" else (fmpq(1), ((form, 1),))
    ring = ring_of(form)
    value = ring.lift(form)
    size = len(value) * (1 + height(value) // 1000)
    if size * int(value.total_degree()) ** 2 > MAX_FACTORED or _unwieldy(value):
        scale = value.leading_coefficient()
        return scale, ((ring.lower(value / scale), 1),)
    tick(1000 + 30 * size * int(value.total_degree()))
    constant, parts = value.factor()
    found: list[tuple[Term, int]] = []
    merged: dict[int, fmpq_mpoly] = {}
    for part, n in parts:
        # Splitting x**(7/10) + y**(7/10) would only hide its sign.
        degrees = zip(ring.generators, part.degrees(), strict=True)
        if len(part) > 1 and any(d > 0 and radicand(g) and g.data.q > 2 for g, d in degrees):
            merged[int(n)] = part * merged.get(int(n), 1)
        else:
            found.append((ring.lower(part), int(n)))
    found += [(ring.lower(part), n) for n, part in merged.items()]
    return constant, tuple(sorted(found, key=lambda pair: (pair[0].depth, pair[0].digest)))


def monomials(polynomial: Term) -> Iterator[tuple[fmpq, Term]]:
    """Each coefficient, with its monomial as a form."""
    ring = ring_of(polynomial)
    for powers, coefficient in ring.lift(polynomial).terms():
        yield coefficient, ring.lower(ring.flint.term(exp_vec=powers))


@lru_cache(maxsize=4096)
def coefficients(polynomial: Term, generator: Term) -> tuple[Term, ...]:
    """The coefficients of the powers of one of the polynomial's generators, lowest first."""
    ring, value = ring_of(polynomial), expanded(polynomial)
    index = generators(polynomial).index(generator)
    rows: list[dict[tuple[int, ...], fmpq]] = [{} for _ in range(int(value.degrees()[index]) + 1)]
    for powers, coefficient in value.terms():
        rows[int(powers[index])][(*powers[:index], 0, *powers[index + 1 :])] = coefficient
    shells = (Polynomial(value.context().from_dict(row)) for row in rows)
    return tuple(ring.lower(ring.lift(Term("poly", generators(polynomial), s))) for s in shells)
