"""Writes a polynomial exactly as a sum of squares times given multipliers.

Each sum of squares is a Gram matrix over a basis of polynomials. The matrices are found in floating
point, rounded, and corrected so that the identity is exact. Where they are forced to be singular,
as when the polynomial has zeros, the bases first shrink to what is used (facial reduction).
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat, fmpq_mpoly

from symloss.search.points.numbers import simplest
from symloss.search.polynomials import semidefinite
from symloss.search.polynomials.semidefinite import Array

MAX_WORK = 3 * 10**8  # squared equations times unknowns
_MAX_REDUCTIONS = 5
_DENOMINATORS = (1, 2, 12, 120, 10**3, 10**5, 10**8, 10**11)  # the coarsest that works is used

Monomial = tuple[int, ...]
Column = dict[Monomial, fmpq]


class Block(NamedTuple):
    """A multiplier times a sum of squares of combinations of the basis, and a label for it."""

    label: int
    multiplier: fmpq_mpoly
    basis: tuple[fmpq_mpoly, ...]


class Square(NamedTuple):
    """A positive weight, times the square of ``root``, times the multiplier with this label."""

    label: int
    weight: fmpq
    root: fmpq_mpoly


class Decomposition(NamedTuple):
    """The squares, and a coefficient of any sign for each free polynomial."""

    squares: list[Square]
    coefficients: list[fmpq]


def decompose(
    target: fmpq_mpoly, blocks: list[Block], free: list[fmpq_mpoly], spend: Callable[[int], object]
) -> Decomposition | None:
    """The target as a sum over the blocks, plus a combination of the free polynomials."""
    blocks = _without_lone_squares(target, blocks, free, spend)
    for _ in range(_MAX_REDUCTIONS):
        system = _System(target, blocks, free)
        if not blocks:
            return system.rounded([])
        if system.work > MAX_WORK:
            return None
        solution = system.solved(spend)
        if solution is None:
            return None
        if solution.margin > 1e-9 and (exact := system.rounded(solution.matrices)):
            return exact
        reduced = [_on_range(*pair) for pair in zip(blocks, solution.matrices, strict=True)]
        if reduced == blocks:
            return None
        blocks = [block for block in reduced if block.basis]
    return None


def _column(polynomial: fmpq_mpoly) -> Column:
    return dict(zip(polynomial.monoms(), polynomial.coeffs(), strict=True))


def _entries(block: Block) -> Iterator[tuple[int, int, Column]]:
    """For each entry on or above the diagonal, the polynomial that it multiplies."""
    scaled = [block.multiplier * member for member in block.basis]
    for i, j in combinations_with_replacement(range(len(block.basis)), 2):
        yield i, j, _column(scaled[i] * block.basis[j])


def _without_lone_squares(
    target: fmpq_mpoly, blocks: list[Block], free: list[fmpq_mpoly], spend: Callable[[int], object]
) -> list[Block]:
    """Drop each member of a basis whose square has a monomial that nothing can cancel."""
    needed = {monomial for polynomial in (target, *free) for monomial in polynomial.monoms()}
    uses: dict[Monomial, list[tuple[int, int, int, bool]]] = defaultdict(list)
    for number, block in enumerate(blocks):
        for i, j, column in _entries(block):
            for monomial in column.keys() - needed:
                uses[monomial].append((number, i, j, column[monomial] > 0))
    spend(sum(map(len, uses.values())) // 40)
    dropped: set[tuple[int, int]] = set()
    while True:
        count = len(dropped)
        for found in uses.values():
            found[:] = [x for x in found if x[:2] not in dropped and (x[0], x[2]) not in dropped]
            if all(i == j and positive == found[0][3] for _, i, j, positive in found):
                dropped.update((number, i) for number, i, _, _ in found)
        if len(dropped) == count:
            break
    kept = [
        block._replace(basis=tuple(x for i, x in enumerate(block.basis) if (n, i) not in dropped))
        for n, block in enumerate(blocks)
    ]
    return [block for block in kept if block.basis]


class _System:
    """One linear equation for each monomial, in the free coefficients and the matrices' entries."""

    def __init__(self, target: fmpq_mpoly, blocks: list[Block], free: list[fmpq_mpoly]) -> None:
        self._blocks, self._target = blocks, _column(target)
        self._free = list(map(_column, free))
        self._entries = [
            (number, i, j, column)
            for number, block in enumerate(blocks)
            for i, j, column in _entries(block)
        ]
        columns = (self._target, *self._free, *(entry[-1] for entry in self._entries))
        monomials = dict.fromkeys(monomial for column in columns for monomial in column)
        self._rows = {monomial: row for row, monomial in enumerate(monomials)}
        self._sizes = [len(block.basis) for block in blocks]
        self.work = len(self._rows) ** 2 * (len(free) + sum(size**2 for size in self._sizes))

    def _numeric(self, column: Column) -> Array:
        values = np.zeros(len(self._rows))
        for monomial, coefficient in column.items():
            values[self._rows[monomial]] = float(coefficient)
        return values

    def solved(self, spend: Callable[[int], object]) -> semidefinite.Solution | None:
        arrays = [np.zeros((len(self._rows), size, size)) for size in self._sizes]
        for number, i, j, column in self._entries:
            arrays[number][:, i, j] = arrays[number][:, j, i] = self._numeric(column)
        return semidefinite.solve(
            np.hstack([array.reshape(len(self._rows), -1) for array in arrays]),
            np.array([self._numeric(column) for column in self._free]).T,
            self._numeric(self._target),
            self._sizes,
            pause=lambda: spend(6 + self.work // 1_500_000),
        )

    def rounded(self, matrices: list[Array]) -> Decomposition | None:
        """Round the entries that may be chosen freely, and solve exactly for the others."""
        reduced, pivots = self._echelon_form()
        count = len(self._free) + len(self._entries)
        if count in pivots:  # the equations conflict
            return None
        estimates = [0.0] * len(self._free)
        estimates += [matrices[number][i, j] for number, i, j, _ in self._entries]
        for pivot in pivots:
            estimates[pivot] = 0.0
        for denominator in _DENOMINATORS:
            values = [fmpq(round(x * denominator), denominator) for x in estimates]
            residuals = reduced * fmpq_mat(count + 1, 1, [*values, -1])
            for row, pivot in enumerate(pivots):
                values[pivot] = -residuals[row, 0]
            if (squares := self._squares(values[len(self._free) :])) is not None:
                return Decomposition(squares, values[: len(self._free)])
        return None

    def _echelon_form(self) -> tuple[fmpq_mat, list[int]]:
        columns = [(1, column) for column in self._free]
        columns += [(1 if i == j else 2, column) for _, i, j, column in self._entries]
        columns.append((1, self._target))
        matrix = fmpq_mat(len(self._rows), len(columns))
        for index, (times, column) in enumerate(columns):
            for monomial, coefficient in column.items():
                matrix[self._rows[monomial], index] = times * coefficient
        reduced, rank = matrix.rref()
        pivots, index = [], 0
        for row in range(rank):
            while reduced[row, index] == 0:
                index += 1
            pivots.append(index)
        return reduced, pivots

    def _squares(self, values: list[fmpq]) -> list[Square] | None:
        matrices = [fmpq_mat(size, size) for size in self._sizes]
        for (number, i, j, _), value in zip(self._entries, values, strict=True):
            matrices[number][i, j] = matrices[number][j, i] = value
        squares = []
        for block, matrix in zip(self._blocks, matrices, strict=True):
            if (completed := _completed_squares(block, matrix)) is None:
                return None
            squares += completed
        return squares


def _completed_squares(block: Block, matrix: fmpq_mat) -> list[Square] | None:
    """The squares of a Gram matrix, by its LDL decomposition. None unless it is semidefinite."""
    squares, size = [], len(block.basis)
    for index in range(size):
        row, pivot = [matrix[index, j] for j in range(size)], matrix[index, index]
        if not any(row):
            continue
        if pivot <= 0:
            return None
        matrix -= fmpq_mat(size, 1, row) * fmpq_mat(1, size, row) / pivot
        first, *rest = (member * (x / pivot) for member, x in zip(block.basis, row, strict=True))
        root = sum(rest, start=first)
        squares.append(Square(block.label, pivot, root))
    return squares


def _on_range(block: Block, matrix: Array) -> Block:
    """The block with a rational basis for what its matrix does not send to zero."""
    values, vectors = np.linalg.eigh(matrix)
    kernel = vectors[:, values < 2e-5].T
    pivots = []
    for row in range(len(kernel)):  # to reduced echelon form, whose entries are simple
        pivot = int(np.abs(kernel[row]).argmax())
        kernel[row] /= kernel[row, pivot]
        others = np.arange(len(kernel)) != row
        kernel[others] -= np.outer(kernel[others, pivot], kernel[row])
        pivots.append(pivot)
    basis = [
        member - sum(_simple(kernel[row, j]) * block.basis[k] for row, k in enumerate(pivots))
        for j, member in enumerate(block.basis)
        if j not in pivots
    ]
    return block._replace(basis=tuple(basis))


def _simple(value: float) -> fmpq:
    exact, margin = fmpq(*float(value).as_integer_ratio()), fmpq(1, 500)
    return simplest(exact - margin, exact + margin)
