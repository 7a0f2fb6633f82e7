"""``symloss derive``."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from symloss import api
from symloss.cli import terminal
from symloss.cli.common import FormulaCommand, timeout_option
from symloss.cli.documents import (
    choose_style,
    deliver,
    read_symbols,
    spare_the_inputs,
    symbol_options,
    text_options,
)
from symloss.cli.losses import build_loss, loss_options


@click.command(cls=FormulaCommand)
@click.argument("text", metavar="LOSS")
@loss_options
@click.option(
    "--format", "style", type=click.Choice(["text", "markdown", "latex"]), help="By default, text."
)
@text_options
@symbol_options
@timeout_option
def derive(
    text: str,
    style: str | None,
    standalone: bool,
    file: Path | None,
    notation: str | None,
    symbol: tuple[str, ...],
    timeout: float | None,
    **settings: Any,
) -> None:
    """Write out the steps from LOSS to what it learns, as they were proved.

    \b
      symloss derive minkowski
      symloss derive focal --where gamma=2 --notation hp -o focal.tex
    """
    style = choose_style(style, file, standalone, ("text", "markdown", "latex"))
    spare_the_inputs([text], file)
    loss, symbols = build_loss(text, **settings), read_symbols(notation, symbol)
    with terminal.progress() as step:
        result = api.derive(loss, symbols=symbols, timeout=timeout, progress=step)
    layout = {"standalone": standalone} if style == "latex" else {}
    deliver(getattr(result, f"to_{style}")(**layout), file)
