"""``symloss export``."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

import click

from symloss import api
from symloss.cli.common import REFUTED, UNKNOWN, FormulaCommand, OutputFile, timeout_option
from symloss.cli.losses import build_loss, class_options, loss_options
from symloss.render.export.source import DIALECTS
from symloss.render.files import write_file
from symloss.results.errors import NoPosteriorMap, Undecided


@click.command(cls=FormulaCommand)
@click.argument("text", metavar="LOSS")
@loss_options
@class_options
@click.option("--to", type=click.Choice(list(DIALECTS)), default="numpy", show_default=True)
@click.option("-o", "--file", type=OutputFile(), help="Write the code here, not to stdout.")
@timeout_option
def export(text: str, to: str, file: Path | None, timeout: float | None, **settings: Any) -> None:
    """Write a function that turns the outputs of a model trained on LOSS into probabilities.

    The function does not need symloss. Give every parameter the value that training used.

    \b
      symloss export focal --where gamma=2 --to torch -o recalibrate.py
    """
    loss = build_loss(text, **settings)
    try:
        source = api.export(loss, to=to, timeout=timeout)
    except (NoPosteriorMap, Undecided) as error:
        click.echo(str(error), err=True)
        sys.exit(UNKNOWN if isinstance(error, Undecided) else REFUTED)
    if file is None:
        click.echo(source, nl=False)
    else:
        write_file(file, source)
