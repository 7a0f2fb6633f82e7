"""``symloss table``."""

from __future__ import annotations

import difflib
import sys
from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import click

from symloss import api
from symloss.analysis.cfm.driver import SIGMAS
from symloss.cli import terminal
from symloss.cli.common import REFUTED, FormulaCommand, timeout_option
from symloss.cli.documents import (
    choose_style,
    deliver,
    problem_options,
    read_subjects,
    read_symbols,
    spare_the_inputs,
    symbol_options,
    text_options,
)
from symloss.kernel.errors import InputError
from symloss.losses.catalog import CATALOG, CLASS_CATALOG, REGRESSION_CATALOG
from symloss.render.table.columns import COLUMNS
from symloss.render.table.tabular import check_width


@click.command(cls=FormulaCommand)
@click.argument("texts", metavar="LOSS...", nargs=-1)
@click.option("--catalog", is_flag=True, help="Add a row for each catalog loss of the task.")
@problem_options
@click.option(
    "--columns",
    multiple=True,
    metavar="NAME,...",
    help=f"From {', '.join(COLUMNS)}; or properties, theory or all.",
)
@click.option(
    "--format", "style", type=click.Choice(["latex", "markdown", "csv"]), help="By default, latex."
)
@click.option(
    "--width",
    type=float,
    metavar="POINTS",
    help="The width of the LaTeX line to fit. By default, 330.",
)
@text_options
@click.option("--check", is_flag=True, help="Write nothing, and exit with 1 if the file is stale.")
@symbol_options
@timeout_option
def table(
    texts: tuple[str, ...],
    catalog: bool,
    columns: tuple[str, ...],
    style: str | None,
    width: float | None,
    standalone: bool,
    file: Path | None,
    check: bool,
    notation: str | None,
    symbol: tuple[str, ...],
    timeout: float | None,
    **settings: Any,
) -> None:
    """Tabulate losses with their formulas and verdicts.

    Each LOSS is a name, a formula, code, or a .toml file of labelled rows.

    \b
      symloss table mse focal minkowski -o losses.tex
      symloss table hinge exponential logistic --columns theory -o theory.tex
      symloss table mse mae huber --regression --format markdown
      symloss table rows.toml --columns optimum,proper -o losses.tex --check
    """
    style = choose_style(style, file, standalone or width is not None, ("latex", "markdown", "csv"))
    spare_the_inputs(texts, file)
    if check and file is None:
        raise InputError("--check compares the table with a file: name it with -o")
    layout = {"standalone": standalone, "width": check_width(width)} if style == "latex" else {}
    named = _catalog_for(settings) if catalog else []
    losses, where, shared = read_subjects([*texts, *named], settings, {})
    with terminal.progress() as step:
        result = api.table(
            losses,
            where,
            columns=columns or None,
            symbols=read_symbols(notation, symbol),
            timeout=timeout,
            progress=step,
            **shared,
        )
    content = getattr(result, f"to_{style}")(**layout)
    if check and file is not None:
        sys.exit(_compare(content, file))
    deliver(content, file)


def _catalog_for(settings: Mapping[str, Any]) -> list[str]:
    if settings["cfm"]:
        return list(SIGMAS)
    if settings["regression"]:
        return list(REGRESSION_CATALOG)
    is_binary = settings["classes"] is None or settings["multilabel"] or settings["independent"]
    return list(CATALOG if is_binary else CLASS_CATALOG)


def _compare(content: str, file: Path) -> int:
    try:
        stored = file.read_text(encoding="utf-8-sig", errors="replace")
    except FileNotFoundError:
        click.echo(f"{file} does not exist: run this without --check", err=True)
        return REFUTED
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None
    if stored == content:
        return 0
    changes = difflib.unified_diff(
        stored.splitlines(), content.splitlines(), str(file), "now", n=0, lineterm=""
    )
    click.echo(
        "\n".join([*islice(changes, 40), f"{file} is stale: run this without --check"]), err=True
    )
    return REFUTED
