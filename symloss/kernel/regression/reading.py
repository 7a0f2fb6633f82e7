"""What the text of a regression loss means."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType
from typing import NamedTuple

from symloss.kernel import algebra, signs
from symloss.kernel.context import context
from symloss.kernel.errors import InputError, Rejected
from symloss.kernel.proofs import conjuncts
from symloss.kernel.terms import (
    INFINITY,
    MINUS_INFINITY,
    NEG,
    NIL,
    NONZERO,
    POS,
    ZERO,
    Term,
    all_of,
    compare,
    var,
)
from symloss.kernel.text.parser import Parser
from symloss.kernel.text.reading import (
    Spec,
    option_in,
    read_where,
    refuse_plain_e,
    text_in,
    texts_in,
)
from symloss.kernel.text.source import Source

MAX_OUTPUTS = 20
_USUAL_OUTPUTS = ("y_hat", "yhat", "y_pred", "pred", "q")
_WORD = r"\b{}\b"
_WITNESS_KEYS = frozenset({"y_low", "y_high", "p_high", "z_other", "left", "middle", "right"})


class Range(NamedTuple):
    """An interval. Its ends are formulas in the parameters, or infinite.

    >>> Range(low=var("a")).contains(var("z"))
    compare(4, z, a)
    """

    low: Term = MINUS_INFINITY
    high: Term = INFINITY
    low_closed: bool = False
    high_closed: bool = False

    def contains(self, x: Term) -> Term:
        bounds = []
        if self.low is not MINUS_INFINITY:
            bounds.append(compare(x, ">=" if self.low_closed else ">", self.low))
        if self.high is not INFINITY:
            bounds.append(compare(x, "<=" if self.high_closed else "<", self.high))
        return all_of(*bounds)


@dataclass(frozen=True)
class RegressionLoss:
    """A ``loss`` in the label y and the ``outputs``, or with ``slopes`` its derivative in z.

    ``ranges`` holds an interval for y and for each output. ``labels`` is the whole condition on y,
    which may say more, as y != 0 does. ``domain`` bounds the free parameters.
    """

    loss: Term
    slopes: bool
    outputs: tuple[str, ...]
    ranges: Mapping[str, Range]
    labels: Term
    domain: Term
    fixed: Mapping[str, Term]

    @property
    def output(self) -> str:
        """The first output: z, unless the outputs have names."""
        return self.outputs[0]

    @property
    def everywhere(self) -> Term:
        """All that is given of the parameters, the label and the outputs."""
        outputs = (self.ranges[name].contains(var(name)) for name in self.outputs)
        return all_of(self.domain, self.labels, *outputs)

    @property
    def parameters(self) -> tuple[str, ...]:
        """The free parameters, in alphabetical order."""
        return tuple(sorted((self.loss.names | self.everywhere.names) - {"y", *self.outputs}))

    @property
    def soft_targets(self) -> None:
        """Real labels are not replaced by targets."""


def read_regression(spec: Spec) -> RegressionLoss:
    """The meaning of ``{"regression", "where"}``, and of the options ``"form"`` and ``"outputs"``.

    >>> loss = read_regression({"regression": "z - k*y*log(z)", "where": ["z>0", "y>=0", "k>1"]})
    >>> loss.parameters, loss.ranges["z"].low, loss.ranges["y"].low_closed
    (('k',), 0, True)
    """
    source = Source(text_in(spec, "regression"))
    if spec.get("form") not in (None, "gradient"):
        raise InputError("a regression loss is a formula in y and z: its one --form is gradient")
    slopes = option_in(spec, "form", ("gradient",)) is not None
    Parser(source).read_formula()  # a misspelt function is reported before a missing name
    outputs = _outputs(source, texts_in(spec, "outputs"))
    if slopes and len(outputs) > 1:
        raise InputError("--form gradient is the derivative in one output, so it takes only one")
    variables = {"y", *outputs}
    where = texts_in(spec, "where")
    names = source.names.union(*(_bounding(Source(text), variables) for text in where))
    fixed, given = read_where(where, names)
    for name, value in fixed.items():
        if taken := variables & {name, *value.names}:
            role = "the label" if min(taken) == "y" else "the model's output"
            raise InputError(f"{min(taken)} is {role}: --where can bound it, but cannot fix it")
    refuse_plain_e(source, {*fixed, *given.names})

    ranges = dict.fromkeys(("y", *outputs), Range())
    labels, domain = [], []
    for condition in conjuncts(given):
        mentioned = sorted(condition.names & variables)
        if not mentioned:
            domain.append(condition)
            continue
        if len(mentioned) > 1:
            raise InputError(
                f"a --where ties {mentioned[0]} to {mentioned[1]}\n"
                "Bound the label and each output on its own, as in y>0 or 0<z<1."
            )
        (name,) = mentioned
        bound = _as_bound(condition, name)
        if name == "y":
            labels.append(condition)
        elif bound is None:
            raise InputError(f"an output's range is an interval: bound it, as in 0<{name}<1")
        if bound is not None:
            ranges[name] = _narrowed(ranges[name], name, *bound)
    # Parameters for which there is no label, or no interval of outputs, are out of range.
    for name, (low, high, low_closed, high_closed) in ranges.items():
        may_be_a_point = name == "y" and low_closed and high_closed
        if "oo" not in (low.op, high.op):
            domain.append(compare(low, "<=" if may_be_a_point else "<", high))
    domain = [condition for condition in domain if not _is_evident(condition)]
    loss = RegressionLoss(
        Parser(source, fixed).read_formula(),
        slopes,
        outputs,
        MappingProxyType(ranges),
        all_of(*labels),
        all_of(*domain),
        fixed,
    )
    if taken := {*loss.parameters, *fixed} & {*_WITNESS_KEYS, "z"}:
        raise InputError(f"{min(taken)} is a name in counterexamples: rename the parameter")
    return loss


def _outputs(source: Source, names: list[str]) -> tuple[str, ...]:
    if "y" not in source.names:
        fix = "Call the label y, as in (z - y)**2."
        raise source.error("the loss has no label y", source.tree, fix)
    if not names and "z" not in source.names:
        fix = "Call the model's output z, as in (z - y)**2, or name its outputs with --outputs."
        name = next((name for name in _USUAL_OUTPUTS if name in source.names), None)
        if name is not None:
            fix = f"Write: {re.sub(_WORD.format(name), 'z', source.text)}"
            raise source.error("the loss has no output z", source.find(name), fix)
        raise source.error("the loss has no output z", source.tree, fix)
    if len(names) > MAX_OUTPUTS:
        raise InputError(f"the limit on the number of outputs is {MAX_OUTPUTS}")
    if "y" in names or len(set(names)) < len(names):
        raise InputError("--outputs takes different names, and y is the label")
    for name in names:
        if name not in Parser(source).read_formula().names:
            raise InputError(f"--outputs names {name}, which is no variable of the loss")
    return tuple(names) or ("z",)


def _bounding(condition: Source, variables: set[str]) -> set[str]:
    """The names in a bound on the label or an output. The loss itself need not have them."""
    is_pin = any(token.text == "=" for token in condition.tokens)
    return set() if is_pin or condition.names.isdisjoint(variables) else condition.names


def _is_evident(condition: Term) -> bool:
    try:
        return not condition.names and context().truth(condition)
    except Rejected:
        return False


def _as_bound(condition: Term, name: str) -> tuple[int, Term] | None:
    """Signs S and an end e, if the condition says that the variable minus e has a sign in S."""
    if condition.op != "compare" or condition.data & NONZERO not in (NEG, POS):
        return None
    x, (left, right) = var(name), condition.args
    if left is x and name not in right.names:
        return condition.data, right
    if right is x and name not in left.names:
        return signs.flip(condition.data), left
    try:
        form = context().normal(left - right)
    except Rejected:
        return None
    if form is x:
        return condition.data, NIL
    if form.op != "poly" or x not in form.args:
        return None
    offset, slope, *higher = algebra.coefficients(form, x)
    if higher or slope.op != "num" or name in offset.names:
        return None
    end = algebra.negative(algebra.quotient(offset, slope))
    return signs.product(condition.data, signs.of(slope.data)), end


def _narrowed(known: Range, name: str, allowed: int, end: Term) -> Range:
    """The range with one more bound. Of two on one side, it has to be evident which is tighter."""
    side = allowed & NONZERO
    closed = bool(allowed & ZERO)
    old = known.low if side == POS else known.high
    old_closed = known.low_closed if side == POS else known.high_closed
    if old.op != "oo":
        if _is_evident(compare(old, side, end)):
            return known
        if old is end or _is_evident(compare(old, "==", end)):
            closed = closed and old_closed
        elif not _is_evident(compare(end, side, old)):
            which = "lower" if side == POS else "upper"
            raise InputError(f"{name} has two {which} bounds: keep the tighter one")
    if side == POS:
        return known._replace(low=end, low_closed=closed)
    return known._replace(high=end, high_closed=closed)
