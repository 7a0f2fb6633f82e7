"""The labels and weights for which a user asks the optimum, however they are given."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sized
from fractions import Fraction
from typing import Any, NamedTuple

from symloss.formulas.printing import show
from symloss.kernel.errors import InputError
from symloss.kernel.findings import Written
from symloss.kernel.proofs import conjuncts
from symloss.kernel.regression.reading import RegressionLoss
from symloss.kernel.rules import defined
from symloss.kernel.terms import NIL, Term, add, compare, holds, substitute
from symloss.kernel.text.parser import parse_formula
from symloss.losses.text import as_text
from symloss.numeric.evaluation import evaluate
from symloss.search.points.grid import confirmed

MAX_CERTIFIED = 50  # distinct labels
_MAX_EXACT = 2_000  # entries that are read one by one


class Sample(NamedTuple):
    """Labels and weights as floats; and the distinct ones exactly, if there are few."""

    labels: Any
    weights: Any
    exact: tuple[tuple[Written, ...], tuple[Written, ...]] | None


def lists_in(at: Any) -> dict[str, Any]:
    """Each list of labels in ``at``, which is one list or several, under a name for reports.

    >>> lists_in([1, 2.5]), lists_in(["1,2", [3, 4]])
    ({'1,2.5': [1, 2.5]}, {'1,2': '1,2', '3,4': [3, 4]})
    """
    if not _is_list(at) or hasattr(at, "__array__"):
        lists = [at]
    else:
        items = list(at)
        is_one = not any(_is_list(x) or (isinstance(x, str) and len(_split(x)) > 1) for x in items)
        # The command line gives a tuple of texts, and each of those is a list.
        is_typed = isinstance(at, tuple) and all(isinstance(x, str) for x in items)
        lists = [items] if items and is_one and not is_typed else items
    return {_name(labels, index): labels for index, labels in enumerate(lists)}


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def _name(labels: Any, index: int) -> str:
    if not _is_list(labels):
        return as_text(labels)
    if isinstance(labels, Sized) and len(labels) > MAX_CERTIFIED:
        return f"{len(labels)} labels" + (f" (list {index + 1})" if index else "")
    return ",".join(map(str, _entries(labels, "labels")))


def _split(text: str) -> list[str]:
    """At commas or semicolons, or if there are none at spaces between numbers."""
    text = text.strip()
    if text[:1] + text[-1:] in ("[]", "()", "{}") and not re.search(r"[][()]", text[1:-1]):
        text = text[1:-1]
    if re.search("[,;]", text):
        return [part.strip() for part in re.split("[,;]", text.strip().rstrip(",;"))]
    words = text.split()
    return words if all(re.fullmatch(r"[-+]?[\d.][\d./e+-]*", x) for x in words) else [text]


def _entries(values: Any, what: str) -> Any:
    """A list, or for an array or a column a flat NumPy array."""
    if isinstance(values, str):
        return _split(values)
    if isinstance(values, Mapping):
        raise InputError("give the labels and their weights as two lists")
    if not hasattr(values, "__array__"):
        return list(values) if _is_list(values) else [values]
    import numpy as np

    array = np.asarray(values.detach().cpu() if hasattr(values, "detach") else values)
    if array.ndim and array.size != max(array.shape):
        raise InputError(f"the {what} have the shape {array.shape}: give one column")
    return array.ravel()


def read_sample(loss: RegressionLoss, labels: Any, weights: Any = None) -> Sample:
    """Raises InputError unless the labels are numbers in their range, with weights that fit."""
    labels = _entries(labels, "labels")
    weights = None if weights is None else _entries(weights, "weights")
    if not len(labels):
        raise InputError("there are no labels")
    if weights is not None and len(weights) != len(labels):
        raise InputError(f"there are {len(labels)} labels, but {len(weights)} weights")
    are_lists = isinstance(labels, list) and (weights is None or isinstance(weights, list))
    if are_lists and len(labels) <= _MAX_EXACT:
        rows = zip(labels, [1] * len(labels) if weights is None else weights, strict=True)
        return _exactly(loss, [(_number(y, "label"), _number(w, "weight")) for y, w in rows])
    return _from_arrays(loss, labels, weights)


def _number(value: Any, what: str) -> Term:
    try:
        term = parse_formula(as_text(int(value) if isinstance(value, bool) else value))
    except InputError:
        term = None
    if term is None or term.names or not confirmed(defined(term), {}):
        raise InputError(f"each {what} is a real number, and {str(value)[:40]!r} is not")
    return term


def _exactly(loss: RegressionLoss, rows: Iterable[tuple[Term, Term]]) -> Sample:
    totals: dict[Term, Term] = {}
    for label, weight in rows:
        if not confirmed(compare(weight, ">="), {}):
            raise InputError(f"a weight cannot be negative, as {show(weight)} is")
        if weight is not NIL:
            totals[label] = add(totals.get(label, NIL), weight)
    if not totals:
        raise InputError("every weight is zero")
    for label in totals:
        for condition in _conditions(loss):
            if not confirmed(holds(substitute(condition, {"y": label})), {}):
                raise _outside(f"the label {_shown(label)} is", condition)
    floats = [[float(evaluate(x)) for x in row] for row in (totals, totals.values())]
    written = [tuple(Written(show(x)) for x in row) for row in (totals, totals.values())]
    exact = (written[0], written[1]) if len(totals) <= MAX_CERTIFIED else None
    return Sample(floats[0], floats[1], exact)


def _shown(label: Term) -> str:
    return f"{float(evaluate(label)):.15g}" if label.op == "num" else show(label)


def _conditions(loss: RegressionLoss) -> Iterator[Term]:
    return (condition for condition in conjuncts(loss.labels) if condition.names == {"y"})


def _outside(subject: str, condition: Term) -> InputError:
    return InputError(
        f"{subject} outside the range of y, which needs {show(condition)}\n"
        "Leave such labels out, or widen the --where on y if the loss is defined for them."
    )


def _from_arrays(loss: RegressionLoss, labels: Any, weights: Any) -> Sample:
    import numpy as np

    from symloss.numeric.arrays import on_arrays

    labels = _floats(labels, "labels")
    if weights is not None:
        weights = _floats(weights, "weights")
        if weights.min() < 0:
            raise InputError(f"a weight cannot be negative, as {weights.min():.15g} is")
        if not weights.any():
            raise InputError("every weight is zero")
        labels, weights = labels[weights > 0], weights[weights > 0]
    for condition in _conditions(loss):
        outside = labels[~on_arrays(condition, {"y": labels})]
        if outside.size == 1:
            raise _outside(f"the label {outside[0]:.15g} is", condition)
        if outside.size:
            raise _outside(f"{outside.size} labels, such as {outside[0]:.15g}, are", condition)
    if len(np.unique(labels)) > MAX_CERTIFIED:
        return Sample(labels, weights, None)
    each = np.ones_like(labels) if weights is None else weights
    counts = Counter(zip(labels.tolist(), each.tolist(), strict=True))
    if len(counts) > _MAX_EXACT:
        return Sample(labels, weights, None)
    rows = ((y, count * Fraction(repr(w))) for (y, w), count in counts.items())
    return _exactly(loss, [(_number(y, "label"), _number(w, "weight")) for y, w in rows])


def _floats(values: Any, what: str) -> Any:
    import numpy as np

    try:
        if np.asarray(values).dtype.kind in "cmM":  # complex numbers, durations and dates
            raise TypeError
        array = np.asarray(values, float)
    except (TypeError, ValueError):
        raise InputError(f"the {what} have to be real numbers, with none missing") from None
    if array.ndim != 1:
        raise InputError(f"the {what} have the shape {array.shape}: give one column")
    if missing := int((~np.isfinite(array)).sum()):
        raise InputError(f"{missing} of the {what} are missing or infinite: drop those rows first")
    return array
