"""``export`` for a regression loss: proves the map to the mean that is to be written as code."""

from __future__ import annotations

from symloss.analysis.regression.driver import analyze
from symloss.kernel.text.parser import parse_formula
from symloss.losses.loss import Loss
from symloss.render.export.regression import mean_source
from symloss.render.reports.regression import no_map, summary
from symloss.results.errors import NoPosteriorMap, Undecided


def export_mean(loss: Loss, to: str, timeout: float | None) -> str:
    """Source for ``to_mean``. Raises NoPosteriorMap if it is proved that there is no such map.

    >>> print(export_mean(Loss("poisson-log"), "numpy", None).splitlines()[-1])
        return np.exp(z)
    """
    result = analyze(loss, timeout=timeout)
    if result.mean_formula is not None:
        return mean_source(loss, parse_formula(result.mean_formula), to)
    if result.mean_recoverable.verdict == "refuted":
        problem = f"there is no map to the mean to export: {no_map(result)}"
        raise NoPosteriorMap(f"{problem}\n{summary(result)}")
    raise Undecided(f"no map to the mean was proved\n{summary(result)}")
