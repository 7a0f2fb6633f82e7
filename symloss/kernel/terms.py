"""Immutable terms. Equal terms are one object, and no constructor enlarges a term's domain.

=====================  ======================================================================
op                     meaning
=====================  ======================================================================
num, var, pi           the rational or the name in ``data``; the constant
add, mul, div          sums and products of any length; a quotient
ipow                   a power whose exponent is the integer ``data``
pow                    ``x**a`` for x > 0, or for x = 0 and a > 0
max, min               as in the formula language
log, exp, ...          the functions of one argument, in ``functions.py``
where                  the second argument if the first holds, else the third
compare                the sign of the first argument minus the second is in the set ``data``
and, or, not           read from the left, stopping at the first argument that decides
holds                  the argument is defined and true
bind                   the argument as a function of the variable named ``data``
poly                   the polynomial ``data`` at the arguments
expk                   ``exp(data * argument)`` for a rational ``data``
oo                     plus or minus (``data``) infinity, as the end of an interval
=====================  ======================================================================
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from hashlib import blake2b
from threading import RLock
from typing import Any
from weakref import ref

from flint import fmpq

from symloss.kernel.errors import Rejected, TooBig
from symloss.kernel.meter import tick

# A set of signs is a sum of these bits.
NEG, ZERO, POS = 1, 2, 4
NONPOS, NONZERO, NONNEG, ANY = NEG | ZERO, NEG | POS, ZERO | POS, NEG | ZERO | POS
RELATIONS = {"<": NEG, "<=": NONPOS, "==": ZERO, "!=": NONZERO, ">=": NONNEG, ">": POS}

MAX_BITS = 100_000  # of a computed rational
MAX_FACTORS = 5_000  # of one product

_NO_NAMES: frozenset[str] = frozenset()


class _Entry(ref["Term"]):
    """A weak reference to a term, with its key in the table of all terms."""

    __slots__ = ("key",)
    key: object


_TERMS: dict[object, _Entry] = {}
# A dying term's entry is only noted here, by a callback that runs no Python code. Python discards
# an exception raised in a callback, so a WeakValueDictionary would now and then swallow Ctrl-C.
_DEAD: list[_Entry] = []
_LOCK = RLock()  # for changes to the table
if hasattr(os, "register_at_fork"):  # Windows has no fork
    os.register_at_fork(
        before=_LOCK.acquire, after_in_parent=_LOCK.release, after_in_child=_LOCK.release
    )


class Term:
    """A formula or a condition. ``names`` holds its free variables."""

    __slots__ = ("__weakref__", "_digest", "args", "data", "depth", "names", "op")
    op: str
    args: tuple[Term, ...]
    data: Any
    names: frozenset[str]
    depth: int
    _digest: bytes

    def __new__(cls, op: str, args: tuple[Term, ...] = (), data: Any = None) -> Term:
        # Hashing an fmpq builds a Fraction, which is slow.
        key = (op, (int(data.p), int(data.q)) if type(data) is fmpq else data, args)
        entry = _TERMS.get(key)
        if entry is not None and (term := entry()) is not None:
            return term
        term = object.__new__(cls)
        names, depth = frozenset((data,)) if op == "var" else _NO_NAMES, 0
        for arg in args:
            if not arg.names <= names:
                names = names | arg.names
            if arg.depth >= depth:
                depth = arg.depth + 1
        term.op, term.args, term.data, term.depth, term._digest = op, args, data, depth, b""
        term.names = names - {data} if op == "bind" else names
        return _publish(key, term)

    def __reduce__(self) -> tuple[Any, ...]:
        return Term, (self.op, self.args, self.data)

    def __repr__(self) -> str:
        parts = ([] if self.data is None else [str(self.data)]) + [repr(a) for a in self.args]
        return parts[0] if self.op in ("num", "var") else f"{self.op}({', '.join(parts)})"

    @property
    def digest(self) -> bytes:
        """A fingerprint that is the same in every process, for putting terms in order."""
        if not self._digest:
            parts = [f"{self.op} {self.data} ".encode(), *(arg.digest for arg in self.args)]
            self._digest = blake2b(b"".join(parts), digest_size=12).digest()
        return self._digest

    def __add__(self, other: Operand) -> Term:
        return add(self, other)

    def __radd__(self, other: Operand) -> Term:
        return add(other, self)

    def __sub__(self, other: Operand) -> Term:
        return add(self, mul(-1, other))

    def __rsub__(self, other: Operand) -> Term:
        return add(other, mul(-1, self))

    def __neg__(self) -> Term:
        return mul(-1, self)

    def __mul__(self, other: Operand) -> Term:
        return mul(self, other)

    def __rmul__(self, other: Operand) -> Term:
        return mul(other, self)

    def __truediv__(self, other: Operand) -> Term:
        return div(self, other)

    def __rtruediv__(self, other: Operand) -> Term:
        return div(other, self)

    def __pow__(self, exponent: int) -> Term:
        return ipow(self, exponent)


def _publish(key: object, term: Term) -> Term:
    """Enter a finished term in the table, unless another thread has just entered its equal."""
    entry = _Entry(term, _DEAD.append)
    entry.key = key
    with _LOCK:
        if _DEAD:
            _remove_dead()
        first = _TERMS.setdefault(key, entry)()
        if first is None:  # its equal has died, and is not yet noted
            _TERMS[key] = entry
            return term
        return first


def _remove_dead() -> None:
    while _DEAD:
        dead = _DEAD.pop()
        if _TERMS.get(dead.key) is dead:
            del _TERMS[dead.key]
        del dead  # its key holds the term's arguments, which may now die in turn


def terms_in_use() -> int:
    with _LOCK:
        _remove_dead()
        return len(_TERMS)


Operand = Term | int | fmpq
_SMALL_INTEGERS = {n: Term("num", (), fmpq(n)) for n in range(-16, 17)}


def num(value: Operand) -> Term:
    """A rational as a term. A term is returned as it is."""
    if isinstance(value, Term):
        return value
    if type(value) is int and value in _SMALL_INTEGERS:
        return _SMALL_INTEGERS[value]
    return Term("num", (), value if type(value) is fmpq else fmpq(value))


def var(name: str) -> Term:
    return Term("var", (), name)


NIL, ONE, HALF = num(0), num(1), num(fmpq(1, 2))
PI = Term("pi")
INFINITY, MINUS_INFINITY = Term("oo", (), 1), Term("oo", (), -1)
TRUE, FALSE = Term("and"), Term("or")


def _small(value: fmpq) -> fmpq:
    if value.height_bits() > MAX_BITS:
        raise TooBig(f"a number has more than {MAX_BITS} bits")
    return value


def add(*operands: Operand) -> Term:
    constant, rest = NIL, []
    for operand in operands:
        term = operand if type(operand) is Term else num(operand)
        if term.op != "num":
            rest.append(term)
        elif constant is NIL:
            constant = term
        else:
            constant = num(_small(constant.data + term.data))
    if constant is not NIL or not rest:
        rest.append(constant)
    return rest[0] if len(rest) == 1 else Term("add", tuple(rest))


def mul(*operands: Operand) -> Term:
    """A product. Zero does not absorb the other factors, which may be undefined."""
    constant, rest = ONE, []
    for operand in operands:
        factor = operand if type(operand) is Term else num(operand)
        for term in factor.args if factor.op == "mul" else (factor,):
            if term.op != "num":
                rest.append(term)
            elif constant is ONE:
                constant = term
            else:
                constant = num(_small(constant.data * term.data))
        if len(rest) > MAX_FACTORS:
            raise TooBig(f"a product has more than {MAX_FACTORS} factors")
    if constant is not ONE or not rest:
        rest.insert(0, constant)
    return rest[0] if len(rest) == 1 else Term("mul", tuple(rest))


def div(above: Operand, below: Operand) -> Term:
    above, below = num(above), num(below)
    if below.op == "num" and below is not NIL:
        return mul(1 / below.data, above)
    return Term("div", (above, below))


def ipow(base: Term, exponent: int) -> Term:
    if base.op == "num" and (base is not NIL or exponent >= 0):
        if (base.data.height_bits() - 1) * abs(exponent) > MAX_BITS:
            raise TooBig(f"a power has more than {MAX_BITS} bits")
        return num(base.data**exponent)
    return base if exponent == 1 else Term("ipow", (base,), exponent)


def call(name: str, *operands: Operand) -> Term:
    """A function, or ``pow``, ``max``, ``min`` or ``where``, applied to the operands."""
    return Term(name, tuple(map(num, operands)))


def compare(left: Operand, signs: int | str, right: Operand = 0) -> Term:
    """The condition that left - right has one of the signs, given as a set or as ``"<="``."""
    return Term(
        "compare", (num(left), num(right)), RELATIONS[signs] if isinstance(signs, str) else signs
    )


def _connect(op: str, conditions: tuple[Term, ...]) -> Term:
    parts = [part for c in conditions for part in (c.args if c.op == op else (c,))]
    return parts[0] if len(parts) == 1 else Term(op, tuple(parts))


def all_of(*conditions: Term) -> Term:
    return _connect("and", conditions)


def any_of(*conditions: Term) -> Term:
    return _connect("or", conditions)


def negate(condition: Term) -> Term:
    return Term("not", (condition,))


def holds(condition: Term) -> Term:
    return Term("holds", (condition,))


def implies(premise: Term, conclusion: Term) -> Term:
    """The premise is defined, and the conclusion is defined and true wherever it is true."""
    return conclusion if premise is TRUE else Term("or", (negate(premise), conclusion))


def between(low: Term, middle: Term, high: Term) -> Term:
    """low < middle < high, where an end may be infinite."""
    above = TRUE if low is MINUS_INFINITY else compare(middle, POS, low)
    return all_of(above, TRUE if high is INFINITY else compare(middle, NEG, high))


def bind(name: str, body: Term) -> Term:
    return Term("bind", (body,), name)


_BUILDERS: dict[str, Callable[..., Term]] = {"add": add, "mul": mul, "div": div}


def rebuild(term: Term, args: tuple[Term, ...]) -> Term:
    """The same operation on other arguments."""
    if term.op == "ipow":
        return ipow(args[0], term.data)
    return _BUILDERS[term.op](*args) if term.op in _BUILDERS else Term(term.op, args, term.data)


def substitute(term: Term, values: Mapping[str, Term]) -> Term:
    """Replace free variables, all at once. Refuses to capture a variable under ``bind``."""
    if term.names.isdisjoint(values):
        return term
    done: dict[Term, Term] = {}
    result = _substituted(term, values, done)
    tick(20 + sum(40 + 5 * len(node.args) for node in done))
    return result


def _substituted(term: Term, values: Mapping[str, Term], done: dict[Term, Term]) -> Term:
    """For a term that has one of the variables. ``done`` holds the parts that were met before."""
    if term.op == "var":
        return values[term.data]
    if term.op == "bind":
        inner = {name: values[name] for name in term.names if name in values}
        if any(term.data in value.names for value in inner.values()):
            raise Rejected(f"the substitution would capture {term.data}")
        done[term] = bind(term.data, substitute(term.args[0], inner))
        return done[term]
    args = []
    for arg in term.args:
        if arg.names.isdisjoint(values):
            args.append(arg)
        else:
            args.append(done[arg] if arg in done else _substituted(arg, values, done))
    done[term] = rebuild(term, tuple(args))
    return done[term]


def subterms(*terms: Term) -> Iterator[Term]:
    """Every distinct part of the terms, each after its own parts."""
    seen: set[Term] = set()
    stack = [(term, False) for term in reversed(terms)]
    while stack:
        node, finished = stack.pop()
        if finished:
            yield node
        elif node not in seen:
            seen.add(node)
            stack.append((node, True))
            stack.extend((arg, False) for arg in reversed(node.args))
