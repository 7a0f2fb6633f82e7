"""``symloss cfm``."""

from __future__ import annotations

import re
import sys
from pathlib import Path
from typing import Any

import click

from symloss.analysis.cfm import driver
from symloss.cli import terminal
from symloss.cli.common import (
    DONE,
    UNKNOWN,
    FormulaCommand,
    print_json,
    result_options,
    save_certificate,
    where_option,
)
from symloss.cli.examples import example_option


@click.command(cls=FormulaCommand)
@click.argument("sigma")
@where_option
@example_option
@click.option("--classes", default="any", metavar="N|any", help="The number of classes.")
@click.option(
    "--at", multiple=True, metavar="P", help="Certify the margin at this largest posterior."
)
@result_options
def cfm(
    sigma: str,
    where: tuple[str, ...],
    example: dict[str, str],
    classes: str,
    at: tuple[str, ...],
    as_json: bool,
    timeout: float | None,
    certificate: Path | None,
) -> None:
    """Say what a classifier learns by maximising SIGMA, a classification figure of merit.

    SIGMA is a non-decreasing formula in the margin d, which is the true class's output minus the
    largest other one; or step, linear, logistic, flat or exponential. Outputs are in [0, 1].

    \b
      symloss cfm flat --where m=3 --at 0.75
      symloss cfm "sigmoid(4*d - 2)" --classes 5
    """
    count: Any = classes.strip().lower()
    count = int(count) if re.fullmatch("[0-9]{1,12}", count) else count
    with terminal.progress(not as_json) as step:
        result = driver.cfm(
            sigma, where, classes=count, at=at, example=example, timeout=timeout, progress=step
        )
    record = result.to_dict()
    if as_json:
        print_json(record)
    else:
        terminal.emit(repr(result))
    if certificate:
        save_certificate(certificate, result.certificate)
    sys.exit(DONE if record["threshold_between"] else UNKNOWN)
