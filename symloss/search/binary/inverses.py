"""Inverts a piece's link: proposes the stationary output as a formula in the posterior."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from symloss.formulas.transform import replace
from symloss.kernel import algebra
from symloss.kernel.binary.properties import P, is_posterior
from symloss.kernel.binary.shapes import Shape
from symloss.kernel.context import Context
from symloss.kernel.proofs import suppose
from symloss.kernel.terms import NEG, NIL, TRUE, ZERO, Term, call, mul, substitute, var
from symloss.search.binary.shaping import Piece, pieces
from symloss.search.points.roots import hopeful, log_roots, roots
from symloss.search.points.sampling import linear_in, linear_in_variable, samples, seen_signs


def tidy(region: Context, form: Term) -> Term:
    """A form as a quotient of products, with its factors positive where they have one sign."""
    constant, parts = algebra.factors(form)
    sides: dict[bool, list[Term]] = {True: [], False: []}
    for factor, exponent in parts:
        if seen_signs(region, factor) == NEG:
            factor, constant = algebra.negative(factor), constant * (-1) ** (exponent % 2)
        sides[exponent > 0].append(factor ** abs(exponent))
    return mul(int(constant.p), *sides[True]) / mul(int(constant.q), *sides[False])


def _with_posterior(region: Context) -> Context:
    return suppose(region, is_posterior(P), TRUE).context


@lru_cache(maxsize=256)
def inverses(piece: Piece) -> tuple[Term, ...]:
    """Solutions of link = p that are in the piece."""
    return tuple(_inverses(piece))


def _inverses(piece: Piece) -> Iterator[Term]:
    """In the logit, powers invert directly."""
    link, name = piece.link, piece.x.data
    if link is None:
        return
    region, outer = _with_posterior(piece.inside), _with_posterior(piece.region)
    valid = suppose(region, is_posterior(link), TRUE).context
    logits = hopeful(valid, call("log", link / (1 - link)) - call("logit", P))
    equation = algebra.split(algebra.minus(link, P))[0]
    direct = list(roots(valid, equation, name))
    by_logit = [] if logits is None else list(log_roots(valid, algebra.split(logits)[0], name))
    linear = algebra.generators(equation).count(piece.x) and len(direct) == 1
    solutions = direct + by_logit if linear else by_logit + direct
    for solution in dict.fromkeys(solutions or _by_lambert(equation, name)):
        if _undoes(piece, link, solution):
            form = hopeful(outer, solution)
            if form is not None and len(repr(form)) <= 2 * len(repr(solution)):
                yield tidy(outer, form)
            yield solution


@lru_cache(maxsize=64)
def _risk_by_link(piece: Piece) -> Term | None:
    link, name = piece.link, piece.x.data
    moving = [] if link is None else [g for g in algebra.generators(link) if name in g.names]
    if link is None or len(moving) != 1 or moving[0].op not in ("erf", "atan"):
        return None
    line = linear_in(algebra.split(algebra.minus(link, P))[0], moving[0])
    risk = piece.form(piece.formula(P, 0))
    if line is None or risk is None:
        return None
    least = replace(risk, {moving[0]: -line[0] / line[1]})
    return None if name in least.names else least


def risk_by_link(region: Context, loss: Shape) -> Term | None:
    """The minimal risk, if the loss and its link see the output through just one function.

    That function then needs no inverse, as in the probit loss.
    """
    return None if loss.slopes or loss.cuts else _risk_by_link(pieces(region, loss)[0])


def _undoes(piece: Piece, link: Term, solution: Term) -> bool:
    error = substitute(solution, {"p": link}) - piece.x
    points = [
        point
        for point in samples(piece.inside, error)
        if (v := point.value(link)) is not None and 0 < v < 1
    ]
    found = [point.sign(error) for point in points]
    return found.count(ZERO) > len(found) / 2


def _by_lambert(equation: Term, name: str) -> Iterator[Term]:
    """Roots of a polynomial that is linear in x, and in exp(k*x) or the logarithm of a line."""
    x = var(name)
    for factor, _ in algebra.factors(equation)[1]:
        moving = [g for g in algebra.generators(factor) if name in g.names and g is not x]
        if len(moving) != 1 or (parts := linear_in(factor, moving[0])) is None:
            continue
        atom = moving[0]
        lines = [_line(part, name) for part in (*parts, *atom.args[:1])]
        if None in lines or atom.op not in ("expk", "log"):
            continue
        (a, b), (c, d), (start, rate) = (line for line in lines if line is not None)
        # In the atom's argument t, the equation is a + b*t + (c + d*t)*atom = 0.
        a, c = (
            algebra.minus(u, algebra.quotient(algebra.times(v, start), rate))
            for u, v in ((a, b), (c, d))
        )
        b, d = (algebra.quotient(v, rate) for v in (b, d))
        if atom.op == "expk":
            found = [t / atom.data for t in _exponential_roots(a, b / atom.data, c, d / atom.data)]
        else:  # in s = log(t), it is a + c*s + (b + d*s)*exp(s) = 0
            found = [call("exp", s) for s in _exponential_roots(a, c, b, d)]
        yield from ((t - start) / rate for t in found)


def _line(polynomial: Term, name: str) -> tuple[Term, Term] | None:
    return linear_in_variable(polynomial, name) if name in polynomial.names else (polynomial, NIL)


def _exponential_roots(a: Term, b: Term, c: Term, d: Term) -> Iterator[Term]:
    """The root of a + b*s + (c + d*s)*exp(s) on W's principal branch, if just one of b, d is 0."""
    if d is NIL and b is not NIL:
        yield -a / b - call("lambertw", c / b * call("exp", -a / b))
    if b is NIL and d is not NIL:
        yield call("lambertw", -a / d * call("exp", c / d)) - c / d
