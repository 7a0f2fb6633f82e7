"""The public functions that give derivations, tables, plots and widgets.

The ``options`` of each are those of ``analyze``: ``labels``, and those of ``from_code``.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from symloss.analysis.binary.driver import analyze
from symloss.analysis.rows import Losses, Subject, row_for, rows_of
from symloss.kernel.errors import InputError
from symloss.losses.text import Formula, Where, conditions
from symloss.render.derive.derivation import Derivation, derivation
from symloss.render.table.table import Table, tabulate
from symloss.render.text.notation import Symbols, notation_for
from symloss.render.text.statement import refuse_classes

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def derive(
    loss: Subject,
    where: Where = (),
    *,
    output: str | None = None,
    symbols: Symbols = None,
    timeout: float | None = None,
    progress: Callable[[str], object] = lambda step: None,
    **options: Any,
) -> Derivation:
    """The worked steps from a loss to what it learns, read from its proofs.

    The loss is anything that ``analyze`` takes, or its result. ``symbols`` is the notation
    ``"hp"`` or ``"gms"``, or a mapping from names to new names or TeX.

    >>> "C'(s) = 2*(s - p)" in derive("mse", symbols={"q": "s"}).to_text()
    True
    """
    _, subject, analysis = row_for(loss, conditions(where), output=output, **options)
    refuse_classes(subject, "derive")
    notation = notation_for(symbols, [*subject.parameters, *subject.reading.fixed])
    return derivation(analysis or analyze(subject, timeout=timeout, progress=progress), notation)


def table(
    losses: Losses,
    where: Where = (),
    *,
    columns: str | Iterable[str] | None = None,
    output: str | None = None,
    symbols: Symbols = None,
    timeout: float | None = None,
    progress: Callable[[str], object] = lambda step: None,
    **options: Any,
) -> Table:
    """A row for each loss: of a list, a mapping from labels to losses, or a TOML file.

    >>> table(["mse", "minkowski"], columns=["proper", "convex"])
    loss,assumptions,proper,convex
    mse,,proved,proved
    minkowski,R > 1,iff R = 2,proved
    """
    rows = rows_of(losses, conditions(where), output=output, **options)
    return tabulate(rows, columns, symbols, timeout, progress)


def plot(
    losses: Losses,
    where: Where = (),
    *,
    kind: str = "optimum",
    vary: Mapping[str, Iterable[Formula]] | None = None,
    at: Formula | Iterable[Formula] = (),
    output: str | None = None,
    symbols: Symbols = None,
    ax: Axes | None = None,
    timeout: float | None = None,
    **options: Any,
) -> Figure:
    """Draw the ``"optimum"`` against p, the ``"posterior"`` map, or the ``"risk"`` at each ``at``.

    ``vary`` maps parameters to their values, and each value gets a curve. The drawing goes on
    ``ax`` if that is given, and the matplotlib figure is returned.
    """
    _require("plot", "matplotlib")
    from symloss.render.plot.figure import draw, several

    values = {name: several(given) for name, given in (vary or {}).items()}
    rows = rows_of(losses, conditions(where), values, output=output, **options)
    return draw(rows, kind, values, at, symbols, ax, timeout)


def explore(
    loss: Subject,
    where: Where = (),
    *,
    output: str | None = None,
    timeout: float | None = None,
    **options: Any,
) -> Any:
    """An ipywidgets panel with sliders for p and the parameters, a live plot and the verdicts.

    The proofs are found once, for the whole range. ``sliders`` maps each name to its slider.
    """
    _require("notebook", "matplotlib", "ipywidgets")
    from symloss.render.plot.explorer import Explorer

    _, subject, analysis = row_for(loss, conditions(where), output=output, **options)
    refuse_classes(subject, "explore")
    return Explorer(analysis or analyze(subject, timeout=timeout))


def _require(extra: str, *packages: str) -> None:
    for package in packages:
        if find_spec(package) is None:
            raise InputError(
                f"this needs {package}, which comes with the extra symloss[{extra}]\n"
                f"Install it with: pip install {package}"
            )
