"""``symloss compare``."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

import click

from symloss.analysis.compare.driver import compare_pair
from symloss.analysis.operands import as_pair, is_code
from symloss.cli import terminal
from symloss.cli.code import lift_settings
from symloss.cli.common import (
    DONE,
    UNKNOWN,
    FormulaCommand,
    exit_status,
    print_json,
    result_options,
    save_certificate,
)
from symloss.cli.losses import class_options, loss_options
from symloss.kernel.errors import InputError
from symloss.losses.loss import Loss
from symloss.results.compare import level_named


@click.command(cls=FormulaCommand)
@click.argument("first", metavar="A")
@click.argument("second", metavar="B")
@loss_options
@class_options
@click.option(
    "--at", metavar="P", help="Try this posterior, or these real labels, as the counterexample."
)
@click.option(
    "--require",
    metavar="RELATION",
    help="Exit with 0 only if identical, rescaled or same_optimum (or closer) is proved.",
)
@result_options
def compare(
    first: str,
    second: str,
    where: tuple[str, ...],
    output: tuple[str, ...],
    at: str | None,
    require: str | None,
    as_json: bool,
    timeout: float | None,
    certificate: Path | None,
    **settings: Any,
) -> None:
    """Prove that two losses are identical, rescaled, alike in their optimum, or different.

    Each is a formula, a name from 'symloss list' or file.py:name. Parameters that only B has get
    the values that make it match. --form and --targets apply to B, but --form margin to each
    formula in u.

    \b
      symloss compare my_losses.py:focal focal --output logit
      symloss compare mse cross-entropy --require same_optimum
      symloss compare mse mae --regression
    """
    level = level_named(require) if require else None
    reading = {key: settings.pop(key) for key in ("form", "targets", "soft_targets")}
    several = {key: settings[key] for key in ("classes", "independent", "regression")}
    margin = {"form": reading.pop("form")} if reading["form"] == "margin" else {}
    other: Loss | str = second
    if any(reading.values()):
        if is_code(second):
            raise InputError("--form and --targets apply to B, which must then be a formula")
        other = Loss(second, **reading, **several)
    with terminal.progress(not as_json) as step:
        step("reading the losses")
        pair = as_pair(first, other, where, output, **lift_settings(**settings) | margin)
        comparison = compare_pair(*pair, needed=level, at=at, timeout=timeout, progress=step)
    if as_json:
        print_json(comparison.to_dict())
    else:
        terminal.emit(repr(comparison))
    if certificate:
        save_certificate(certificate, comparison.certificate)
    if not level:
        sys.exit(UNKNOWN if comparison.relation == "unknown" else DONE)
    if (status := comparison.meets(level)) != "proved":
        click.echo(f"required {level}: {status}", err=True)
    sys.exit(exit_status([status]))
