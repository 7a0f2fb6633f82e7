"""Builds readable terms from the steps of a program.

Constants fold, like terms collect, infinities follow IEEE rules, and the stable forms of sigmoid
and softplus fold back. A factor cancels only where it cannot be zero.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import reduce

from flint import fmpq

from symloss.kernel import terms
from symloss.kernel.functions import FUNCTIONS, ODD
from symloss.kernel.terms import (
    FALSE,
    HALF,
    INFINITY,
    MINUS_INFINITY,
    NEG,
    NIL,
    NONNEG,
    NONPOS,
    ONE,
    POS,
    RELATIONS,
    TRUE,
    ZERO,
    Operand,
    Term,
    call,
    num,
)
from symloss.lift.tracing.signs import flipped, of_extreme, sign

NAN = Term("nan")
_CONDITIONS = frozenset({"compare", "and", "or", "not"})
_Sum = dict[Term, fmpq]  # the coefficient of each part; the constant's part is ONE


def number(value: Operand) -> Term:
    """The value as a number, a condition counting as 1 or 0."""
    term = num(value)
    return where(term, ONE, NIL) if term.op in _CONDITIONS else term


def truth(term: Term) -> Term:
    """The value as a condition, a number counting as true unless it is 0."""
    return term if term.op in _CONDITIONS else compare(term, "!=", NIL)


def _split(term: Term) -> tuple[fmpq, Term]:
    """The rational coefficient, and the rest."""
    if term.op == "num":
        return term.data, ONE
    if term.op == "mul" and term.args[0].op == "num":
        return term.args[0].data, terms.mul(*term.args[1:])
    if term.op == "div":
        coefficient, rest = _split(term.args[0])
        return coefficient, terms.div(rest, term.args[1])
    return fmpq(1), term


def _scaled(coefficient: fmpq, term: Term) -> Term:
    if term.op == "div":
        return terms.div(terms.mul(coefficient, term.args[0]), term.args[1])
    return terms.mul(coefficient, term)


def _gather(total: _Sum, term: Term, factor: fmpq) -> _Sum:
    coefficient, rest = _split(term)
    if rest.op == "add":
        for part in rest.args:
            _gather(total, part, factor * coefficient)
    else:
        total[rest] = total.get(rest, fmpq(0)) + factor * coefficient
        if total[rest] == 0:
            del total[rest]
    return total


def parts(term: Term) -> _Sum:
    """The term as a linear combination."""
    return _gather({}, term, fmpq(1))


def _fold_one(total: _Sum) -> _Sum | None:
    """The sum with one stable form folded, if it has any."""
    for part, weight in total.items():
        if part.op == "softplus":
            inner = part.args[0]
            for extreme, size in total.items():
                # max(a, b) + softplus(-|a - b|) is b + softplus(a - b), and min is -max(-a, -b).
                if size == {"max": weight, "min": -weight}.get(extreme.op):
                    a, b = (mul(size / weight, arg) for arg in extreme.args)
                    if inner is neg(absolute(sub(a, b))):
                        rest = {t: c for t, c in total.items() if t not in (part, extreme)}
                        return _gather(_gather(rest, b, weight), softplus(sub(a, b)), weight)
            if len(total) > 1:
                mirrored = _gather({t: c for t, c in total.items() if t is not part}, inner, weight)
                if len(mirrored) < len(total) - 1:
                    return _gather(mirrored, softplus(neg(inner)), weight)
        elif part.op == "div" and sign(part.args[1]) == POS and part.args[1].op == "add":
            shares = [terms.div(share, part.args[1]) for share in part.args[1].args]
            if all(total.get(share) == weight for share in shares):
                return _gather({t: c for t, c in total.items() if t not in shares}, ONE, weight)
        elif part.op == "sigmoid":
            mirror = sigmoid(neg(part.args[0]))
            if total.get(ONE) == -weight or mirror in total:
                rest = {t: c for t, c in total.items() if t is not part}
                return _gather(_gather(rest, mirror, -weight), ONE, weight)
    return None


def add(*operands: Operand) -> Term:
    items = [number(operand) for operand in operands]
    special = {item for item in items if item.op in ("oo", "nan")}
    if special:
        return special.pop() if len(special) == 1 else NAN
    total: _Sum = {}
    for item in items:
        _gather(total, item, fmpq(1))
    while (folded := _fold_one(total)) is not None:
        total = folded
    ordered = sorted(total, key=lambda part: (-part.depth, part.data if part.op == "var" else ""))
    return terms.add(*(_scaled(total[part], part) for part in ordered))


def _opposite(total: Term) -> Term:
    return terms.add(*(_scaled(-weight, part) for part, weight in parts(total).items()))


def _factor(powers: dict[Term, list[int]], term: Term, exponent: int) -> fmpq:
    """Count the term's factors above and below the line, and return its rational part."""
    if term.op == "num":
        return fmpq(term.data) ** exponent
    if term.op == "mul":
        return reduce(fmpq.__mul__, (_factor(powers, arg, exponent) for arg in term.args))
    if term.op == "div":
        return _factor(powers, term.args[0], exponent) * _factor(powers, term.args[1], -exponent)
    if term.op == "ipow":
        return _factor(powers, term.args[0], exponent * term.data)
    turned = term.op == "add" and term not in powers and _opposite(term) in powers
    powers.setdefault(_opposite(term) if turned else term, [0, 0])[exponent < 0] += abs(exponent)
    return fmpq(-1) ** exponent if turned else fmpq(1)


def _product(factors: Iterable[tuple[Term, int]]) -> Term:
    powers: dict[Term, list[int]] = {}
    coefficient = reduce(fmpq.__mul__, (_factor(powers, t, n) for t, n in factors), fmpq(1))
    for base, counts in list(powers.items()):  # exp(a)*sigmoid(-a) is sigmoid(a)
        mirror = powers.get(sigmoid(neg(base.args[0]))) if base.op == "exp" else None
        if mirror and (shared := min(counts[0], mirror[0])):
            counts[0], mirror[0] = counts[0] - shared, mirror[0] - shared
            powers.setdefault(sigmoid(base.args[0]), [0, 0])[0] += shared
    above: list[Term] = []
    below: list[Term] = []
    for base, (up, down) in sorted(powers.items(), key=lambda item: bool(item[0].args)):
        common = 0 if sign(base) & ZERO else min(up, down)
        for side, count in ((above, up - common), (below, down - common)):
            if count:
                plain = base.op == "abs" and count % 2 == 0
                side.append(terms.ipow(base.args[0] if plain else base, count))
    if coefficient == -1 and not below and len(above) == 1 and above[0].op == "add":
        return _opposite(above[0])
    return terms.div(terms.mul(coefficient, *above), terms.mul(*below))


def mul(*operands: Operand) -> Term:
    items = [number(operand) for operand in operands]
    if NAN in items:
        return NAN
    if any(item.op == "oo" for item in items):
        return {POS: INFINITY, NEG: MINUS_INFINITY}.get(sign(terms.mul(*items)), NAN)
    return NIL if NIL in items else _product((item, 1) for item in items)


def neg(term: Operand) -> Term:
    return mul(-1, term)


def sub(left: Operand, right: Operand) -> Term:
    return add(left, neg(right))


def div(above: Operand, below: Operand) -> Term:
    return mul(above, power(below, -1))


def power(base: Operand, exponent: Operand) -> Term:
    base, exponent = number(base), number(exponent)
    if exponent is NIL or base is ONE:
        return ONE
    if NAN in (base, exponent) or exponent.op == "oo":
        return NAN
    if base in (NIL, INFINITY) and sign(exponent) in (POS, NEG):
        return NIL if (base is NIL) == (sign(exponent) == POS) else INFINITY
    if exponent.op == "num" and exponent.data.q == 1:
        count = int(exponent.data.p)
        if base is MINUS_INFINITY:
            return NIL if count < 0 else base if count % 2 else INFINITY
        if base.op == "num":
            return terms.ipow(base, count)
        if base.op == "sqrt" and count % 2 == 0 and not sign(base.args[0]) & NEG:
            return power(base.args[0], count // 2)
        if count < 0 and (score := _one_plus_exp(base)) is not None:
            return power(sigmoid(neg(score)), -count)
        return _product([(base, count)])
    if base.op == "ipow" and sign(base.args[0]) == POS:
        return power(base.args[0], mul(base.data, exponent))
    if base.op == "pow" and sign(base.args[0]) == POS:
        return power(base.args[0], mul(base.args[1], exponent))
    return call("sqrt", base) if exponent is HALF else call("pow", base, exponent)


def _one_plus_exp(term: Term) -> Term | None:
    """The a of 1 + exp(a)."""
    if term.op == "add" and term.args[1:] == (ONE,) and term.args[0].op == "exp":
        return term.args[0].args[0]
    return None


def exp(term: Term) -> Term:
    term = number(term)
    if term.op in ("oo", "nan"):
        return NIL if term is MINUS_INFINITY else term
    factors, rest = [], []
    for part, weight in parts(term).items():
        pieces = list(part.args) if part.op == "mul" else [part]
        logs = [piece for piece in pieces if piece.op in ("log", "softplus")]
        if len(logs) != 1 or (logs[0].op == "log" and sign(logs[0].args[0]) != POS):
            rest.append(_scaled(weight, part))
            continue
        pieces.remove(logs[0])
        inner, exponent = logs[0].args[0], mul(weight, *pieces)
        if logs[0].op == "log":
            factors.append(power(inner, exponent))
        else:
            factors.append(power(sigmoid(neg(inner)), neg(exponent)))
    return mul(*factors, call("exp", add(*rest)) if rest else ONE)


def log(term: Term) -> Term:
    term = number(term)
    if term in (NIL, ONE, INFINITY):
        return {NIL: MINUS_INFINITY, ONE: NIL, INFINITY: INFINITY}[term]
    if term is NAN or sign(term) == NEG:
        return NAN
    if term.op == "exp":
        return term.args[0]
    if term.op == "sigmoid":
        return neg(softplus(neg(term.args[0])))
    if term.op == "div" and term.args[0].op == "exp":
        return sub(term.args[0].args[0], log(term.args[1]))
    score = _one_plus_exp(term)
    return call("log", term) if score is None else softplus(score)


def softplus(term: Term) -> Term:
    term = number(term)
    if term.op in ("oo", "nan"):
        return NIL if term is MINUS_INFINITY else term
    return call("softplus", term)


def sigmoid(term: Term) -> Term:
    term = number(term)
    known = {NIL: HALF, INFINITY: ONE, MINUS_INFINITY: NIL, NAN: NAN}
    return known[term] if term in known else call("sigmoid", term)


def absolute(term: Term) -> Term:
    term = number(term)
    if term is NAN or not sign(term) & NEG:
        return term
    if not sign(term) & POS:
        return neg(term)
    linear = parts(term)
    leading = min((part for part in linear if part is not ONE), key=lambda p: p.digest, default=ONE)
    return call("abs", neg(term) if linear[leading] < 0 else term)


def _difference_sign(left: Term, right: Term) -> int:
    if left is right:
        return ZERO
    if left.op == "oo" or right.op == "oo":
        return sign(left) if left.op == "oo" else flipped(sign(right))
    if left.op in ("max", "min"):
        return of_extreme(left.op, [_difference_sign(arg, right) for arg in left.args])
    if right.op in ("max", "min"):
        return flipped(_difference_sign(right, left))
    if right.op == "num" and (signs := _clamped_sign(left, right.data)) in (POS, NEG):
        return signs
    return sign(sub(left, right))


def _clamped_sign(term: Term, level: fmpq) -> int | None:
    """The sign of term - level, where a clamp inside a logarithm or a difference decides it."""
    if term.op == "log" and term.args[0].op != "num" and level < -1:
        # exp(level) is below 2**level, since the level is negative.
        ceiling = fmpq(2) ** max(int(level.ceil()), -1000)
        return POS if _difference_sign(term.args[0], num(ceiling)) == POS else None
    linear = parts(term)
    level -= linear.pop(ONE, 0)
    if len(linear) != 1:
        return None
    ((clamp, weight),) = linear.items()
    if clamp.op not in ("max", "min"):
        return None
    signs = _difference_sign(clamp, num(level / weight))
    return signs if weight > 0 else flipped(signs)


def _extreme(op: str, keeps_left: int, left: Operand, right: Operand) -> Term:
    left, right = number(left), number(right)
    if NAN in (left, right):
        return NAN
    if left.op == op and right in left.args:  # or a row of equal scores would give a long chain
        return left
    signs = _difference_sign(left, right)
    if not signs & ~keeps_left:
        return left
    if not signs & ~flipped(keeps_left):
        return right
    return call(op, right, left) if left.op == "num" else call(op, left, right)


def maximum(left: Operand, right: Operand) -> Term:
    return _extreme("max", NONNEG, left, right)


def minimum(left: Operand, right: Operand) -> Term:
    return _extreme("min", NONPOS, left, right)


def compare(left: Operand, relation: str | int, right: Operand) -> Term:
    left, right = number(left), number(right)
    wanted = RELATIONS[relation] if isinstance(relation, str) else relation
    if NAN in (left, right):
        return TRUE if wanted == RELATIONS["!="] else FALSE
    if left.op == "where" and all(arg.op == "num" for arg in (*left.args[1:], right)):
        test, *values = left.args
        return where(test, *(compare(value, wanted, right) for value in values))
    if wanted == ZERO and right.op in ("max", "min") and left in right.args:  # as JAX asks it
        return all_of(*(compare(left, ">=" if right.op == "max" else "<=", x) for x in right.args))
    signs = _difference_sign(left, right)
    if not signs & ~wanted:
        return TRUE
    return terms.compare(left, wanted, right) if signs & wanted else FALSE


def negate(condition: Term) -> Term:
    condition = truth(condition)
    if condition.op == "compare":
        return Term("compare", condition.args, terms.ANY & ~condition.data)
    if condition.op == "not":
        return condition.args[0]
    return (any_of if condition.op == "and" else all_of)(*map(negate, condition.args))


def all_of(*conditions: Term) -> Term:
    distinct = dict.fromkeys(map(truth, conditions))
    joined = dict.fromkeys(
        c for part in distinct for c in (part.args if part.op == "and" else (part,))
    )
    opposed = any(part.op == "compare" and negate(part) in joined for part in joined)
    return FALSE if FALSE in joined or opposed else terms.all_of(*joined)


def any_of(*conditions: Term) -> Term:
    distinct = dict.fromkeys(map(truth, conditions))
    return TRUE if TRUE in distinct else terms.any_of(*distinct)


def where(condition: Term, then: Operand, otherwise: Operand) -> Term:
    condition, then, otherwise = truth(condition), num(then), num(otherwise)
    if condition is TRUE or then is otherwise:
        return then
    if condition is FALSE:
        return otherwise
    if then.op in _CONDITIONS and otherwise.op in _CONDITIONS:
        return any_of(all_of(condition, then), all_of(negate(condition), otherwise))
    return call("where", condition, number(then), number(otherwise))


def elementary(name: str, term: Term) -> Term:
    """A function that has no builder of its own. Only its value at 0 or at infinity is folded."""
    function, term = FUNCTIONS[name], number(term)
    if term.op in ("oo", "nan"):
        level = function.asymptotes[term](term) if term in function.asymptotes else NAN
        return level if level.op == "num" else NAN
    if term is not NIL:
        return NIL if function.values.get(term) is NIL else call(name, term)
    if function.root is NIL or function.parity == ODD:
        return NIL
    return function.values.get(NIL, call(name, NIL))


_BUILDERS: dict[str, Callable[..., Term]] = {
    "add": add,
    "mul": mul,
    "div": div,
    "pow": power,
    "sqrt": lambda term: power(term, HALF),
    "exp": exp,
    "log": log,
    "softplus": softplus,
    "sigmoid": sigmoid,
    "abs": absolute,
    "max": lambda *args: reduce(maximum, args),
    "min": lambda *args: reduce(minimum, args),
    "where": where,
    "and": all_of,
    "or": any_of,
    "not": negate,
}


def replace(term: Term, replacements: Mapping[Term, Term]) -> Term:
    """The term, tidied, with some of its parts replaced. Replacements may hold replaced parts."""
    done: dict[Term, Term] = {}
    for node in terms.subterms(term):
        args = tuple(done[arg] for arg in node.args)
        if node in replacements:
            new = replacements[node]
            done[node] = done.get(new, new) if node.args else new
        elif node.op == "ipow":
            done[node] = power(args[0], node.data)
        elif node.op == "compare":
            done[node] = compare(args[0], node.data, args[1])
        elif node.op in _BUILDERS:
            done[node] = _BUILDERS[node.op](*args)
        else:
            done[node] = terms.rebuild(node, args)
    return done[term]
