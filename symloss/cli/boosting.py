"""``symloss boosting``."""

from __future__ import annotations

import sys

import click

from symloss.api import check_objective
from symloss.cli import terminal
from symloss.cli.code import argument_options, read_arguments
from symloss.cli.common import (
    FormulaCommand,
    exit_status,
    json_option,
    print_json,
    timeout_option,
    where_option,
)
from symloss.cli.examples import example_option


@click.command(cls=FormulaCommand)
@click.argument("objective")
@click.argument("hessian", required=False)
@click.option("--loss", metavar="LOSS", help="The loss whose gradient it is meant to be.")
@click.option(
    "--link",
    type=click.Choice(["sigmoid", "exp", "identity"]),
    help="How the raw score becomes the prediction that --loss is written in.",
)
@click.option("--labels", nargs=2, metavar="POS NEG", help="The labels of a binary task.")
@click.option("--regression", is_flag=True, help="The labels are real; --where may bound y and z.")
@click.option(
    "--at", multiple=True, metavar="LABELS", help="Certify the optimum for the labels 1,2,7."
)
@click.option(
    "--library",
    type=click.Choice(["xgboost", "lightgbm"], case_sensitive=False),
    help="Check code for this library alone.",
)
@where_option
@example_option
@argument_options
@click.option("--classes", type=int, metavar="N", help="The code takes N scores for an example.")
@json_option
@timeout_option
def boosting(
    objective: str,
    hessian: str | None,
    loss: str | None,
    link: str | None,
    labels: tuple[str, str] | None,
    regression: bool,
    at: tuple[str, ...],
    library: str | None,
    where: tuple[str, ...],
    example: dict[str, str],
    arg: tuple[str, ...],
    free: tuple[str, ...],
    classes: int | None,
    as_json: bool,
    timeout: float | None,
) -> None:
    """Check a custom objective for XGBoost or LightGBM.

    OBJECTIVE is file.py:name, which is imported and so runs, or the gradient's formula followed by
    the HESSIAN's, in the label y and the raw score z. q is short for sigmoid(z). Exits with 1 if
    the pair has a fault.

    \b
      symloss boosting objectives.py:focal --loss focal --where gamma=2
      symloss boosting "q - y" "q*(1-q)"
      symloss boosting "exp(z) - y" "exp(z)" --loss poisson --link exp
      symloss boosting "where(z > y, 0.1, -0.9)" 1 --regression
    """
    with terminal.progress(not as_json) as step:
        check = check_objective(
            objective if hessian is None else (objective, hessian),
            where,
            loss=loss,
            link=link,
            labels=labels,
            regression=regression,
            at=at,
            library=library,
            classes=classes,
            arguments=read_arguments(arg, free),
            example=example,
            timeout=timeout,
            progress=step,
        )
    if as_json:
        print_json(check.to_dict())
    else:
        terminal.emit(repr(check))
    sys.exit(exit_status([check.status]))
