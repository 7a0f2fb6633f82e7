"""``symloss derive``."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from symloss import api
from symloss.analysis.documents.rows import is_row_file
from symloss.cli import terminal
from symloss.cli.common import FormulaCommand, timeout_option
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


@click.command(cls=FormulaCommand)
@click.argument("text", metavar="LOSS")
@problem_options
@click.option(
    "--format", "style", type=click.Choice(["text", "markdown", "latex"]), help="By default, text."
)
@click.option(
    "--all", "theory", is_flag=True, help="Add the minimal risk, the regret bound and the like."
)
@click.option("--results", metavar="NAME,...", help="State only these, such as optimum,convex.")
@click.option("--title", help="The proposition's title.")
@click.option("--label", help="The proposition's label in LaTeX.")
@click.option(
    "--write",
    metavar="NAME=FORMULA",
    multiple=True,
    help="Print a result's formula in this form, once that is proved equal.",
)
@text_options
@symbol_options
@timeout_option
def derive(
    text: str,
    style: str | None,
    theory: bool,
    results: str | None,
    title: str | None,
    label: str | None,
    write: tuple[str, ...],
    standalone: bool,
    file: Path | None,
    notation: str | None,
    symbol: tuple[str, ...],
    timeout: float | None,
    **settings: Any,
) -> None:
    """Write a proposition on what LOSS learns, with a proof that a reader can check.

    \b
      symloss derive minkowski
      symloss derive "abs(z-y)/y" --regression --where "y>0"
      symloss derive focal --where gamma=2 --notation hp -o focal.tex
      symloss derive logistic --results optimum --write "optimum=log(p) - log(1-p)"
    """
    style = choose_style(style, file, standalone, ("text", "markdown", "latex"))
    spare_the_inputs([text], file)
    if is_row_file(text):
        raise InputError(f"derive takes one loss, and {text} is a file of rows")
    (loss,), where, options = read_subjects([text], settings, {})
    options |= {"symbols": read_symbols(notation, symbol), "timeout": timeout}
    options |= {"results": results, "title": title, "label": label, "write": _forms(write)}
    with terminal.progress() as step:
        result = api.derive(loss, where, all=theory, progress=step, **options)
    layout = {"standalone": standalone} if style == "latex" else {}
    deliver(getattr(result, f"to_{style}")(**layout), file)


def _forms(pairs: tuple[str, ...]) -> dict[str, str]:
    forms = {}
    for pair in pairs:
        name, equals, formula = pair.partition("=")
        name = name.strip().replace("-", "_")
        if not equals or not formula.strip():
            raise InputError(f"--write takes NAME=FORMULA, such as optimum=2*p-1, not {pair!r}")
        if name in forms:
            raise InputError(f"--write gives {name} twice")
        forms[name] = formula
    return forms
