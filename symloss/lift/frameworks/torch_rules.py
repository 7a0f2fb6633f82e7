"""What PyTorch's operations mean. The rest are linear or come from torch's own decompositions.

A rule takes the tracer and then the operation's arguments, with an array of terms for a tensor.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from symloss.kernel.terms import NIL, ONE, Term, num
from symloss.lift.errors import unknown_operation
from symloss.lift.tracing import building as al
from symloss.lift.tracing.interpreter import (
    ELEMENTWISE,
    Terms,
    Tracer,
    apply,
    contract,
    each,
    fold,
    indicator,
)

Rule = Callable[..., Any]
RULES: dict[str, Rule] = {}

# These move or add up elements. Their integer and boolean arguments only choose which.
LINEAR = frozenset(
    {"gather", "index", "index_select", "index_put", "_index_put_impl", "index_add", "index_copy"}
    | {"scatter", "scatter_add", "masked_select", "masked_scatter", "take", "embedding"}
    | {"slice_backward", "select_backward", "slice_scatter", "select_scatter", "diagonal_backward"}
    | {"cat", "stack", "repeat", "flip", "roll", "cumsum", "tril", "triu", "constant_pad_nd"}
)
# These read their tensor arguments' shapes only.
SHAPE_ONLY = frozenset(
    {"zeros_like", "ones_like", "empty_like", "new_zeros", "new_ones", "new_empty", "zero"}
    | {"new_empty_strided", "is_same_size", "_assert_async", "_assert_tensor_metadata"}
)
_ALIASES = {
    "sgn": "sign",
    "true_divide": "div",
    **{f"special_{name}": name for name in ("erfc", "ndtr", "log_ndtr")},
    **{f"bitwise_{name}": f"logical_{name}" for name in ("and", "or", "not", "xor")},
}
# The rules for these hold for booleans only. On integers they act on each bit.
BITWISE = frozenset(f"bitwise_{name}" for name in ("and", "or", "not", "xor"))
# These say where and how a result is stored. Its dtype is applied when it is written.
STORAGE_OPTIONS = frozenset(
    {"dtype", "layout", "device", "pin_memory", "memory_format", "non_blocking"}
)
_SOFTPLUS_THRESHOLD = 20  # torch's default, beyond which softplus(x) - x is below 2.1e-9


def _rule(*names: str) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        RULES.update(dict.fromkeys(names, rule))
        return rule

    return register


def _term(tracer: Tracer, item: Any) -> Any:
    return item if isinstance(item, np.ndarray) else tracer.constant(item)


def _elementwise(name: str) -> Rule:
    return lambda tracer, *args: apply(name, *(_term(tracer, arg) for arg in args))


RULES.update({name: _elementwise(name) for name in ELEMENTWISE})
RULES.update({alias: _elementwise(name) for alias, name in _ALIASES.items()})


def _combine(name: str, swapped: bool = False) -> Rule:
    def rule(tracer: Tracer, left: Any, right: Any, alpha: float = 1) -> Terms:
        left, right = (right, left) if swapped else (left, right)
        scaled = apply("mul", tracer.constant(alpha), _term(tracer, right))
        return apply(name, _term(tracer, left), scaled)

    return rule


RULES.update({"add": _combine("add"), "sub": _combine("sub"), "rsub": _combine("sub", True)})


@_rule("div")
def _div(tracer: Tracer, above: Any, below: Any, rounding_mode: None = None) -> Terms:
    return apply("div", _term(tracer, above), _term(tracer, below))


@_rule("_to_copy", "clone", "lift_fresh_copy", "_unsafe_view", "expand_copy", "view_copy")
def _same(tracer: Tracer, array: Terms, shape: Sequence[int] = (), implicit: bool = False) -> Terms:
    return array


@_rule("copy", "fill", "full_like")
def _second(tracer: Tracer, array: Terms, source: Any, non_blocking: bool = False) -> Any:
    return _term(tracer, source)


@_rule("scalar_tensor")
def _scalar(tracer: Tracer, item: float) -> Any:
    return tracer.constant(item)


@_rule("full")
def _full(tracer: Tracer, shape: Any, item: float) -> Any:
    return tracer.constant(item)


@_rule("new_full")
def _new_full(tracer: Tracer, array: Terms, shape: Any, item: float) -> Any:
    return tracer.constant(item)


@_rule("round")
def _round(tracer: Tracer, array: Terms, decimals: int = 0) -> Terms:
    if decimals:
        return tracer.unknown(unknown_operation("aten.round"), array.shape)
    return each(lambda term: tracer.rounded(term, "aten.round"), array)


@_rule("masked_fill")
def _masked_fill(tracer: Tracer, array: Terms, mask: Terms, item: Any) -> Terms:
    return apply("where", mask, _term(tracer, item), array)


@_rule("clamp", "clamp_min")
def _clamp(tracer: Tracer, array: Terms, min: Any = None, max: Any = None) -> Terms:
    if min is not None:
        array = apply("maximum", array, _term(tracer, min))
    return array if max is None else apply("minimum", array, _term(tracer, max))


@_rule("clamp_max")
def _clamp_max(tracer: Tracer, array: Terms, limit: Any) -> Any:
    return _clamp(tracer, array, None, limit)


@_rule("threshold_backward")
def _threshold_backward(tracer: Tracer, grad: Terms, array: Terms, threshold: float) -> Terms:
    return apply("where", apply("le", array, tracer.constant(threshold)), NIL, grad)


@_rule("sigmoid_backward")
def _sigmoid_backward(tracer: Tracer, grad: Terms, result: Terms) -> Terms:
    return each(lambda g, s: al.mul(g, s, al.sub(1, s)), grad, result)


@_rule("log_sigmoid_forward")
def _log_sigmoid(tracer: Tracer, array: Terms) -> tuple[Terms, Term]:
    return apply("log_sigmoid", array), NIL  # the buffer, which the backward rule ignores


@_rule("log_sigmoid_backward")
def _log_sigmoid_backward(tracer: Tracer, grad: Terms, array: Terms, buffer: Any) -> Terms:
    return each(lambda g, x: al.mul(g, al.sigmoid(al.neg(x))), grad, array)


def _is_linear_part(tracer: Tracer, scaled: Terms, threshold: float) -> Any:
    if threshold < _SOFTPLUS_THRESHOLD:
        return apply("gt", scaled, tracer.constant(threshold))
    note = f"torch's softplus, which returns x itself above {threshold:g}, is read as the exact one"
    tracer.roundings[note] = None
    return NIL


@_rule("softplus")
def _softplus(tracer: Tracer, array: Terms, beta: float = 1, threshold: float = 20) -> Terms:
    scaled = apply("mul", tracer.constant(beta), array)
    smooth = apply("div", apply("softplus", scaled), tracer.constant(beta))
    return apply("where", _is_linear_part(tracer, scaled, threshold), array, smooth)


@_rule("softplus_backward")
def _softplus_backward(
    tracer: Tracer, grad: Terms, array: Terms, beta: float, threshold: float
) -> Terms:
    scaled = apply("mul", tracer.constant(beta), array)
    rate = apply("where", _is_linear_part(tracer, scaled, threshold), ONE, apply("sigmoid", scaled))
    return apply("mul", grad, rate)


@_rule("_softmax", "_safe_softmax")
def _softmax(tracer: Tracer, array: Terms, dim: int, widened: Any = None) -> Terms:
    weights = apply("exp", array)
    return apply("div", weights, fold("sum", weights, dim, True))


@_rule("_log_softmax")
def _log_softmax(tracer: Tracer, array: Terms, dim: int, widened: Any = None) -> Terms:
    return apply("sub", array, fold("logsumexp", array, dim, True))


def _reduction(name: str) -> Rule:
    def rule(tracer: Tracer, array: Terms, dim: Any = None, keepdim: bool = False) -> Terms:
        every_axis = dim == [] and name not in ("all", "any")  # which take no axis as no axis
        return fold(name, array, None if every_axis else dim, keepdim)

    return rule


RULES.update({n: _reduction(n) for n in ("sum", "mean", "prod", "all", "any", "logsumexp")})
RULES.update({"amax": _reduction("max"), "amin": _reduction("min")})


def _position(largest: bool) -> Rule:
    def rule(tracer: Tracer, array: Terms, dim: int | None = None, keepdim: bool = False) -> Terms:
        rows, axis = (array.ravel(), 0) if dim is None else (array, dim)
        return each(lambda i: num(int(i)), tracer.best(rows, axis, largest))

    return rule


def _extreme(name: str) -> Rule:
    def rule(tracer: Tracer, array: Terms, dim: Any = None, keepdim: bool = False) -> Any:
        if isinstance(dim, np.ndarray):
            return apply(f"{name}imum", array, dim)
        best = fold(name, array, dim, keepdim)
        return best if dim is None else (best, RULES[f"arg{name}"](tracer, array, dim))

    return rule


RULES.update({"argmax": _position(True), "argmin": _position(False)})
RULES.update({"max": _extreme("max"), "min": _extreme("min")})


@_rule("sort")
def _sort(
    tracer: Tracer,
    array: Terms,
    dim: int = -1,
    descending: bool = False,
    stable: bool | None = None,
) -> tuple[Terms, Terms]:
    order = tracer.argsort(array, dim, descending)
    return np.take_along_axis(array, order, dim), each(lambda i: num(int(i)), order)


@_rule("topk")
def _topk(
    tracer: Tracer, array: Terms, k: int, dim: int = -1, largest: bool = True, sorted: bool = True
) -> Sequence[Terms]:
    return [part.take(np.arange(k), dim) for part in _sort(tracer, array, dim, largest)]


@_rule("mm", "bmm", "mv", "dot")
def _matmul(tracer: Tracer, left: Terms, right: Terms) -> Terms:
    return contract(left, right)


@_rule("multi_margin_loss_backward")
def _multi_margin_backward(
    tracer: Tracer,
    grad: Terms,
    scores: Terms,
    target: Terms,
    p: float,
    margin: float,
    weight: Terms | None = None,
    reduction: int = 1,
) -> Terms:
    rows, classes = np.atleast_2d(scores).shape
    result = np.empty((rows, classes), dtype=object)
    for i, (row, label) in enumerate(zip(np.atleast_2d(scores), target.flat, strict=True)):
        k = int(tracer.pin(label, "a class index"))
        gaps = each(al.add, tracer.constant(margin), al.neg(row[k]), row)
        rates = indicator(apply("gt", gaps, NIL))
        if p == 2:
            rates = each(al.mul, 2, gaps, rates)
        rates[k] = NIL
        rates[k] = al.neg(fold("sum", rates, None).item())
        share = al.div(grad.flat[i if reduction == 0 else 0], rows if reduction == 1 else 1)
        result[i] = each(al.mul, al.div(share, classes), 1 if weight is None else weight[k], rates)
    return result
