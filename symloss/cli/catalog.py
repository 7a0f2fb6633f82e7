"""``symloss list``."""

from __future__ import annotations

import click

from symloss.cli.common import json_option, print_json
from symloss.losses.catalog import CATALOG
from symloss.losses.loss import Loss
from symloss.render.terminal import heading


@click.command("list")
@json_option
def list_losses(as_json: bool) -> None:
    """Show the named losses. Any command takes a name in place of a formula."""
    if as_json:
        print_json([entry._asdict() for entry in CATALOG.values()])
        return
    for entry in CATALOG.values():
        also = f" (also {', '.join(entry.aliases)})" if entry.aliases else ""
        click.echo(f"{click.style(entry.name, bold=True)}{also}: {entry.title}")
        click.echo(f"    {heading(Loss(entry.name).spec)}")
