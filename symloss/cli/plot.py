"""``symloss plot``."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

import click

from symloss import api
from symloss.cli.common import UNKNOWN, FormulaCommand, OutputFile, timeout_option
from symloss.cli.documents import (
    problem_options,
    read_pairs,
    read_subjects,
    read_symbols,
    symbol_options,
)
from symloss.kernel.errors import InputError
from symloss.render.files import write_file
from symloss.results.errors import Undecided


@click.command(cls=FormulaCommand)
@click.argument("texts", metavar="LOSS...", nargs=-1)
@problem_options
@click.option(
    "--kind",
    type=click.Choice(["optimum", "posterior", "risk", "loss", "psi"]),
    default="optimum",
    show_default=True,
)
@click.option(
    "--vary",
    multiple=True,
    metavar="NAME=A,B,...",
    help="Draw a curve for each value of a parameter.",
)
@click.option(
    "--at",
    multiple=True,
    metavar="P,...",
    help="The posteriors, for --kind risk; or a regression loss's labels.",
)
@click.option("-o", "--file", type=OutputFile(), required=True, help="A .pdf, .svg or .png file.")
@symbol_options
@timeout_option
def plot(
    texts: tuple[str, ...],
    kind: str,
    vary: tuple[str, ...],
    at: tuple[str, ...],
    file: Path,
    notation: str | None,
    symbol: tuple[str, ...],
    timeout: float | None,
    **settings: Any,
) -> None:
    """Plot the optimal output, the map back, the risk, the loss itself, or the regret bound psi.

    \b
      symloss plot minkowski --vary R=1.125,2,9 -o figure.pdf
      symloss plot hinge logistic exponential --kind psi -o psi.pdf
      symloss plot mse mae mape --regression -o optima.svg
      symloss plot focal --where gamma=2 --kind risk --at 0.1,0.5 -o risk.png
    """
    if (suffix := file.suffix.lower()[1:]) not in ("pdf", "svg", "png"):
        raise InputError(f"{file} must end in .pdf, .svg or .png")
    values = {name: _split(text) for name, text in read_pairs(vary, "--vary R=1.5,2,4").items()}
    losses, where, shared = read_subjects(texts, settings, values)
    try:
        figure = api.plot(
            losses,
            where,
            kind=kind,
            vary=values,
            at=_split(",".join(at)),
            symbols=read_symbols(notation, symbol),
            timeout=timeout,
            **shared,
        )
    except Undecided as error:
        click.echo(str(error), err=True)
        sys.exit(UNKNOWN)
    from symloss.render.plot.figure import image

    write_file(file, image(figure, suffix))


def _split(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]
