"""A figure of merit, its optimal margin, and its expected reward."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from symloss.kernel.terms import var
from symloss.numeric.arrays import Array
from symloss.numeric.evaluation import evaluate
from symloss.render.plot.figure import COLOURS, Painter, broken, frame, limits_of, wrapped
from symloss.render.text.latex import applied
from symloss.render.text.merit import BEST, MARGIN


class Reward(NamedTuple):
    """One figure of merit at one setting. The largest posterior is at least ``chance``."""

    label: str
    sigma: Callable[[Array], Array]
    margin: Callable[[Array], Array]
    chance: float


def draw_optimum(painter: Painter, ax: Axes, rewards: Sequence[Reward]) -> None:
    lines = []
    for reward in rewards:
        p = np.linspace(reward.chance, 1, 402)[1:]
        lines.append(broken(p, reward.margin(p), (0, 1)))
    painter.lines(ax, lines, [reward.label for reward in rewards])
    frame(ax, (0, 1), (0, 1))
    ax.set_xlabel(f"largest posterior {painter.symbol(var('p'))}")
    ax.set_ylabel(f"optimal margin {painter.symbol(BEST)}")


def draw_sigma(painter: Painter, ax: Axes, rewards: Sequence[Reward]) -> None:
    d = np.linspace(-1, 1, 400)
    values = [np.asarray(reward.sigma(d), float) for reward in rewards]
    limits = limits_of(np.concatenate(values), centred=False)
    painter.lines(ax, [broken(d, x, limits) for x in values], [x.label for x in rewards])
    frame(ax, (-1, 1), limits)
    ax.set_xlabel(f"margin {painter.symbol(MARGIN)}")
    ax.set_ylabel(f"reward {painter.symbol(applied('sigma', MARGIN))}")


def draw_reward(painter: Painter, ax: Axes, reward: Reward, posteriors: Sequence[str]) -> None:
    """The expected reward when a likeliest class leads by d and the others tie, and its peak."""

    def expected(p: float, d: Array) -> Array:
        return p * reward.sigma(d) + (1 - p) * reward.sigma(-d)

    d, values = np.linspace(0, 1, 401), [float(evaluate(p)) for p in posteriors]
    curves = [expected(p, d) for p in values]
    limits = limits_of(np.concatenate(curves), centred=False)
    names = [f"{painter.symbol(var('p'))} = {p}" for p in posteriors]
    painter.lines(ax, [(d, curve) for curve in curves], names)
    for n, p in enumerate(values):
        best = reward.margin(np.array([p]))
        ax.plot(best, expected(p, best), "o", color=COLOURS[n % len(COLOURS)], zorder=3)
    frame(ax, (0, 1), limits)
    ax.set_xlabel(f"margin {painter.symbol(MARGIN)}")
    ax.set_ylabel("expected reward")
    ax.set_title(wrapped(reward.label), fontsize="medium")
