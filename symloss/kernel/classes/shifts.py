"""Recognises a formula that does not change when every score z moves by the same amount s."""

from __future__ import annotations

from functools import cache, lru_cache
from typing import NamedTuple

from symloss.kernel import algebra
from symloss.kernel.classes.model import entries_in
from symloss.kernel.terms import HALF, NIL, ONE, Term, add, mul, num


class Response(NamedTuple):
    """A formula gains rate*s, or if it ``scales`` it is multiplied by exp(rate*s)."""

    rate: Term
    scales: bool = False


_STILL = Response(NIL)


class _Varies(Exception):
    """The response has neither form."""


@lru_cache(maxsize=4096)
def formal(term: Term) -> Term:
    """A form with a generator for each part that is not arithmetic, equal where that is defined."""
    if term.op in ("add", "mul"):
        return (algebra.plus if term.op == "add" else algebra.times)(*map(formal, term.args))
    if term.op == "div" and formal(term.args[1]) is not NIL:
        return algebra.quotient(*map(formal, term.args))
    if term.op in ("num", "var"):
        return term
    args = tuple(map(formal, term.args))
    ordered = tuple(sorted(args, key=lambda arg: arg.digest)) if term.op in ("max", "min") else args
    return Term("opaque", ordered, (term.op, term.data))


def _response(rate: Term, *, scales: bool) -> Response:
    return _STILL if formal(rate) is NIL else Response(rate, scales)


def _rate(response: Response, *, scales: bool) -> Term:
    """The rate of a response that has to be of this form. No change is of both, with the rate 0."""
    if response.rate is not NIL and response.scales != scales:
        raise _Varies
    return response.rate


def _common(responses: list[Response]) -> Response:
    """The response that several parts have to share."""
    first = responses[0]
    if any(formal(_rate(r, scales=first.scales) - first.rate) is not NIL for r in responses):
        raise _Varies
    return first


def _exponent(power: Term) -> Term:
    if power.op == "sqrt":
        return HALF
    return num(power.data) if power.op == "ipow" else power.args[1]


def is_shift_invariant(formula: Term, size: Term) -> bool:
    """Whether the formula is seen to keep its value, and its domain, when all the scores shift.

    Each part's response follows from those of its arguments. A score gains s. Gains add, and
    scales multiply. exp turns a gain into a scale, and log turns it back. Parts that respond alike
    keep their order, so their comparison does not change, and their maximum responds as they do.
    """

    @cache
    def moves(term: Term) -> bool:
        return any(part.data[0] == "z" for part in entries_in(term))

    @cache
    def respond(term: Term) -> Response:
        if not moves(term):
            return _STILL
        if term.op == "entry":
            return Response(ONE)
        parts = [respond(arg) for arg in term.args]
        if all(part is _STILL for part in parts):
            return _STILL
        scales = any(part.scales for part in parts)
        match term.op:
            case "add" if not scales:
                return _response(add(*(part.rate for part in parts)), scales=False)
            case "add" | "max" | "min":
                return _common(parts)
            case "over" if not entries_in(parts[0].rate):
                kind, whole = term.data
                if kind == "prod" and not scales:
                    raise _Varies
                if kind == ("prod" if scales else "sum"):  # each class contributes
                    count = size if whole else size - 1
                    return _response(count * parts[0].rate, scales=scales)
                return _response(parts[0].rate, scales=scales)
            case "compare":
                _common(parts)
                return _STILL
            case "where":
                return _common(parts[1:])
            case "mul" | "div" if scales:
                rates = [_rate(part, scales=True) for part in parts]
                total = add(*rates) if term.op == "mul" else rates[0] - rates[1]
                return _response(total, scales=True)
            case "mul" if sum(map(moves, term.args)) == 1:
                pairs = zip(term.args, parts, strict=True)
                rate = mul(*(part.rate if moves(arg) else arg for arg, part in pairs))
                return _response(rate, scales=False)
            case "div" if not moves(term.args[1]):
                return Response(parts[0].rate / term.args[1])
            case "exp":
                return Response(_rate(parts[0], scales=False), scales=True)
            case "log":
                return Response(_rate(parts[0], scales=True), scales=False)
            case "ipow" | "sqrt" | "pow" if not any(map(moves, term.args[1:])):
                return _response(_exponent(term) * _rate(parts[0], scales=True), scales=True)
        raise _Varies

    try:
        return respond(formula) is _STILL
    except _Varies:
        return False
