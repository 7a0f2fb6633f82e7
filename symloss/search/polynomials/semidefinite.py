"""Finds positive semidefinite matrices that meet linear equations, in floating point.

It is a primal-dual interior-point method that raises the least eigenvalue. So its answer has the
largest rank that there is, which leaves the most room for rounding it to rationals.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

MAX_ITERATIONS = 45
_NEGLIGIBLE = 1e-9
_ROOM = 100  # how much larger than at the start the matrices may grow


class Solution(NamedTuple):
    """The matrices, and their least eigenvalue. That is about 0 if none are definite."""

    matrices: list[Array]
    margin: float


def solve(
    coefficients: Array, free: Array, target: Array, sizes: list[int], pause: Callable[[], object]
) -> Solution | None:
    """Matrices X of these sizes with coefficients @ X + free @ (anything) = target, or None.

    X stands for the matrices' entries, one matrix after another. ``pause`` is called at each step.
    """
    independent = _independent_equations(coefficients, free, target)
    if independent is None:
        return None
    rows, values = independent
    # With Y = X - (1 - s)*I, minimise s. Two more 1-by-1 blocks hold s, and what is left of a bound
    # on the trace.
    inner, cone = _Cone(sizes), _Cone([*sizes, 1, 1])
    nearest = rows.T @ values
    shortfall = 2 + max(0.0, -inner.least_eigenvalue(nearest))
    start = nearest + (shortfall - 1) * inner.identity
    spare = _ROOM * (start @ inner.identity)
    equations = np.block(
        [
            [rows, -(rows @ inner.identity)[:, None], np.zeros((len(rows), 1))],
            [inner.identity[None, :], np.zeros((1, 1)), np.ones((1, 1))],
        ]
    )
    primal, dual = np.append(start, [shortfall, spare]), cone.identity.copy()
    right_side = equations @ primal
    for _ in range(MAX_ITERATIONS):
        pause()
        margin, gap = 1 - primal[-2], primal @ dual
        if margin + gap < -1e-6:
            return None
        if gap < margin or gap < _NEGLIGIBLE:
            break
        try:
            primal, dual = _newton_step(cone, equations, right_side, primal, dual)
        except np.linalg.LinAlgError:  # as happens very near the boundary
            break
    margin = float(1 - primal[-2])
    if not margin > -1e-5:
        return None
    return Solution(inner.matrices(primal[:-2] + margin * inner.identity), margin)


def _independent_equations(
    coefficients: Array, free: Array, target: Array
) -> tuple[Array, Array] | None:
    """Orthonormal equations without the free unknowns, or None if the equations conflict."""
    if free.size:
        directions, lengths, _ = np.linalg.svd(free)
        unreachable = directions[:, np.count_nonzero(lengths > _NEGLIGIBLE) :].T
        coefficients, target = unreachable @ coefficients, unreachable @ target
    squares, directions = np.linalg.eigh(coefficients @ coefficients.T)
    kept = squares > 1e-11 * squares.max(initial=1)
    if np.abs(directions[:, ~kept].T @ target).max(initial=0) > 1e-7:
        return None
    change = (directions[:, kept] / np.sqrt(squares[kept])).T
    return change @ coefficients, change @ target


class _Cone:
    """Block-diagonal matrices as flat vectors. Blocks of one size are handled as one array."""

    def __init__(self, sizes: list[int]) -> None:
        starts = np.cumsum([0, *(size**2 for size in sizes)])
        self._places = [
            np.arange(start, start + size**2).reshape(size, size)
            for start, size in zip(starts, sizes, strict=False)
        ]
        self._stacks = [
            np.stack([place for place in self._places if len(place) == size])
            for size in sorted(set(sizes))
        ]
        self.order = sum(sizes)
        self.identity = np.concatenate([np.eye(size).ravel() for size in sizes])

    def matrices(self, vector: Array) -> list[Array]:
        return [vector[place] for place in self._places]

    def least_eigenvalue(self, vector: Array) -> float:
        return min(float(np.linalg.eigvalsh(vector[stack]).min()) for stack in self._stacks)

    def inverse(self, vector: Array) -> Array:
        result = np.empty_like(vector)
        for stack in self._stacks:
            result[stack] = np.linalg.inv(vector[stack])
        return result

    def product(self, left: Array, middle: Array, right: Array) -> Array:
        """The symmetric part of a product of three. ``middle`` may have one in each row."""
        result = np.empty_like(middle)
        for stack in self._stacks:
            whole = left[stack] @ middle[..., stack] @ right[stack]
            result[..., stack] = (whole + whole.swapaxes(-1, -2)) / 2
        return result

    def step_length(self, vector: Array, direction: Array) -> float:
        """Most of the way to the cone's boundary, and at most 1."""
        steepest = 0.0
        for stack in self._stacks:
            root = np.linalg.inv(np.linalg.cholesky(vector[stack]))
            relative = root @ direction[stack] @ root.swapaxes(-1, -2)
            steepest = max(steepest, -float(np.linalg.eigvalsh(relative).min()))
        return 0.95 / max(steepest, 0.95)


def _newton_step(
    cone: _Cone, equations: Array, right_side: Array, primal: Array, dual: Array
) -> tuple[Array, Array]:
    """One step of Mehrotra's predictor and corrector, in the direction known as HKM."""
    inverse = cone.inverse(dual)
    schur = equations @ cone.product(primal, equations, inverse).T

    def direction(aim: Array) -> tuple[Array, Array]:
        dual_change = -np.linalg.solve(schur, right_side - equations @ aim) @ equations
        return aim - primal - cone.product(primal, dual_change, inverse), dual_change

    def moved(change: Array, dual_change: Array) -> tuple[Array, Array]:
        return (
            primal + cone.step_length(primal, change) * change,
            dual + cone.step_length(dual, dual_change) * dual_change,
        )

    change, dual_change = direction(np.zeros_like(primal))
    gap, predicted_gap = primal @ dual, np.dot(*moved(change, dual_change))
    centring = max((predicted_gap / gap) ** 2, 0.03) * gap / cone.order
    return moved(*direction(centring * inverse - cone.product(change, dual_change, inverse)))
