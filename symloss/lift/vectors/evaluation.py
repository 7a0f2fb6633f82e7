"""The value and the gradient of a vector term on a whole batch, in NumPy."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symloss.formulas.derivatives import differentiate
from symloss.kernel.terms import Term, subterms, var
from symloss.lift.frameworks.frontend import Floats
from symloss.lift.vectors.generalising import REDUCTIONS
from symloss.numeric.arrays import _FLOAT as FLOATS
from symloss.numeric.evaluator import Evaluator

_CONDITIONS = ("compare", "and", "or", "not")
_REDUCERS: dict[str, Any] = dict(zip(REDUCTIONS, (np.sum, np.prod, np.max, np.min), strict=True))


class Evaluation:
    """A vector term at a batch. ``point`` has a number for each parameter, and for each vector one
    row, or a row for each example. ``labels`` are the examples' classes, of ``size`` in all.

    >>> from symloss.kernel.terms import call
    >>> loss = call("sum", var("z") ** 2) - var("z[y]")
    >>> at = Evaluation(loss, {"z": np.array([[1.0, 2.0]])}, np.array([1]), 2)
    >>> at.values.tolist(), at.gradient("z").tolist()
    ([[3.0]], [[2.0, 3.0]])
    """

    def __init__(
        self, term: Term, point: Mapping[str, Any], labels: NDArray[np.intp], size: int
    ) -> None:
        self.term, self.labels, self.shape = term, labels[:, None], (len(labels), size)
        self.hot = np.arange(size) == self.labels
        values = {**point, "y": self.hot.astype(float) if "y" in term.names else None}
        for name in term.names:
            if name.endswith("[y]"):
                rows = np.broadcast_to(point[name.removesuffix("[y]")], self.shape)
                values[name] = np.take_along_axis(rows, self.labels, axis=1)

        def reduction(reducer: Any) -> Any:
            return lambda x: reducer(np.broadcast_to(x, self.shape), axis=1, keepdims=True)

        arithmetic = {**FLOATS, **{op: reduction(reducer) for op, reducer in _REDUCERS.items()}}
        self.known: dict[Term, Any] = {}
        with np.errstate(all="ignore"):
            found = Evaluator(arithmetic, values, self.known).value(term)
        # A column, or for a term that is a vector a column for each class.
        self.values: Floats = found + np.zeros((len(labels), 1))

    def gradient(self, name: str) -> Floats:
        """In one of the vectors, by the chain rule from the outside in."""
        inputs = {name, f"{name}[y]"}
        pulls: dict[Term, Any] = {self.term: np.ones((self.shape[0], 1))}
        with np.errstate(all="ignore"):
            for node in reversed(list(subterms(self.term))):
                if node not in pulls or not node.args:
                    continue
                pull = pulls.pop(node)
                for index, arg in enumerate(node.args):
                    if arg.op in _CONDITIONS or arg.names.isdisjoint(inputs):
                        continue
                    # A branch that is not chosen may be undefined.
                    share = np.where(pull == 0, 0.0, pull * self._slope(node, index))
                    if np.shape(self.known[arg])[-1] == 1:
                        share = share.sum(axis=1, keepdims=True)
                    pulls[arg] = pulls.get(arg, 0.0) + share
        own = self.hot * pulls.get(var(f"{name}[y]"), 0.0)
        return np.asarray(own + pulls.get(var(name), 0.0))

    def _slope(self, node: Term, index: int) -> Any:
        """The node's derivative in one of its arguments."""
        args = [self.known[arg] for arg in node.args]
        match node.op:
            case "sum":
                return np.ones((1, self.shape[1]))
            case "prod":
                return self.known[node] / args[0]
            case "largest" | "smallest":
                winners = args[0] == self.known[node]
                return winners / winners.sum(axis=1, keepdims=True)
            case "where":
                return args[0] if index == 1 else ~args[0]
        point = {f"x{k}": arg for k, arg in enumerate(args)}
        return Evaluator(FLOATS, point, {}).value(_partial(node.op, node.data, len(args), index))


@cache
def _partial(op: str, data: Any, arity: int, index: int) -> Term:
    step = Term(op, tuple(var(f"x{k}") for k in range(arity)), data)
    return differentiate(step, f"x{index}")
