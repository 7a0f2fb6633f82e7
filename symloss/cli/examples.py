"""The option ``--example``."""

from __future__ import annotations

import click


def _by_name(
    context: click.Context, option: click.Parameter, texts: tuple[str, ...]
) -> dict[str, str]:
    values: dict[str, str] = {}
    for text in texts:
        name, _, value = (part.strip() for part in text.partition("="))
        if not name or not value or "=" in value or name in values:
            raise click.BadParameter(f"give each name once, as in --example x=2, not {text!r}")
        values[name] = value
    return values


example_option = click.option(
    "--example",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_by_name,
    help="A point of the range, if the search finds none.",
)
