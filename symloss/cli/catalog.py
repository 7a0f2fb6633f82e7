"""``symloss list``."""

from __future__ import annotations

import click

from symloss.cli.common import json_option, print_json
from symloss.losses.catalog import CATALOG, CLASS_CATALOG, REGRESSION_CATALOG
from symloss.render.reports.loss import heading


@click.command("list")
@click.option("--classes", is_flag=True, help="Show the losses of several classes.")
@click.option("--regression", is_flag=True, help="Show the losses of real labels.")
@json_option
def list_losses(classes: bool, regression: bool, as_json: bool) -> None:
    """Show the named losses. Any command takes a name in place of a formula."""
    entries = [] if classes or regression else list(CATALOG.values())
    if classes:
        entries += CLASS_CATALOG.values()
    if regression:
        entries += REGRESSION_CATALOG.values()
    if as_json:
        print_json([entry._asdict() for entry in entries])
        return
    for entry in entries:
        spec = {"loss": entry.formula, "where": entry.where, "form": entry.form}
        also = f" (also {', '.join(entry.aliases)})" if entry.aliases else ""
        click.echo(f"{click.style(entry.name, bold=True)}{also}: {entry.title}")
        click.echo(f"    {heading(spec)}")
    if not classes and not regression:
        click.echo("\nFor the losses of other tasks, add --classes or --regression.")
