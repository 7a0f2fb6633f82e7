"""Minimises a function of a few variables from its values: Newton's method on differences."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from itertools import combinations_with_replacement
from typing import Any

from symloss.kernel.classes.model import rewrite
from symloss.kernel.terms import Term, var
from symloss.numeric.evaluation import Real, compiled, mp

_STEP = mp.mpf(10) ** -18


class Unresolved(ArithmeticError):
    """The numbers do not settle the question."""


def minimise(f: Callable[[list[Real]], Real], size: int) -> list[Real]:
    """A local minimiser, or a point far out where the function has all but stopped falling."""
    x = [mp.mpf(k + 1) / 97 for k in range(size)]
    for _ in range(60):
        here = f(x)

        def moved(*steps: tuple[int, int], x: list[Real] = x) -> Real:
            return f([a + _STEP * sum(s for k, s in steps if k == i) for i, a in enumerate(x)])

        up, down = ([moved((i, side)) for i in range(size)] for side in (1, -1))
        slope = mp.matrix([(a - b) / (2 * _STEP) for a, b in zip(up, down, strict=True)])
        bend = mp.matrix(size)
        for i, j in combinations_with_replacement(range(size), 2):
            gap = (
                up[i] + down[i] - 2 * here
                if i == j
                else moved((i, 1), (j, 1)) - up[i] - up[j] + here
            )
            bend[i, j] = bend[j, i] = gap / _STEP**2
        scales, axes = mp.eigsy(bend)
        floor = mp.mpf(10) ** -34
        pull = [g if abs(g) > floor else 0 for g in axes.T * slope]
        step = axes * mp.matrix(
            [g / max(abs(s), abs(g) / 2, floor) for g, s in zip(pull, scales, strict=True)]
        )
        if mp.norm(step) < mp.mpf(10) ** -33 or mp.norm(slope) < floor:
            return x

        def along(length: Real, x: list[Real] = x, step: Any = step) -> list[Real]:
            return [a - length * b for a, b in zip(x, step, strict=True)]

        lengths = (mp.mpf(4) ** -k for k in range(12))
        length = next((t for t in lengths if f(along(t)) < here), None)
        if length is None:
            if mp.norm(step) < mp.mpf(10) ** -25:
                return x
            raise Unresolved("the minimiser was not resolved, as at a kink")
        x = along(length)
    return x


def shared(*terms: Term) -> Callable[[Mapping[str, Real]], list[Real]]:
    """Like ``compiled``, but a sum or function that the terms share is worked out once a point."""
    stages: dict[Term, Term] = {}
    steps: list[tuple[str, Callable[[Mapping[str, Real]], Real]]] = []

    def staged(node: Term) -> Term | None:
        if node.op == "where":  # only the chosen branch need be defined
            return node
        if not node.args or node.op in ("mul", "ipow"):
            return None
        if node not in stages:
            inner = Term(node.op, tuple(rewrite(arg, staged) for arg in node.args), node.data)
            stages[node] = var(f"${len(steps)}")
            steps.append((stages[node].data, compiled(inner)))
        return stages[node]

    last = [compiled(rewrite(term, staged)) for term in terms]

    def values(point: Mapping[str, Real]) -> list[Real]:
        known = dict(point)
        for name, step in steps:
            known[name] = step(known)
        return [value(known) for value in last]

    return values
