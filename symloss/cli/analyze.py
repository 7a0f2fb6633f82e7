"""``symloss analyze``."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

import click

from symloss import api
from symloss.cli import terminal
from symloss.cli.common import (
    FormulaCommand,
    exit_status,
    print_json,
    result_options,
    save_certificate,
)
from symloss.cli.losses import build_loss, class_options, loss_options
from symloss.kernel.errors import InputError
from symloss.losses.loss import Loss
from symloss.losses.properties import ALL_PROPERTIES, PROPERTIES, decided_for


@click.command(cls=FormulaCommand)
@click.argument("text", metavar="LOSS")
@loss_options
@class_options
@click.option(
    "--at",
    multiple=True,
    metavar="P",
    help="Certify the optimum at the posterior 0.9 or 0.6,0.3,0.1, or for the real labels 1,2,7.",
)
@click.option(
    "--all", "theory", is_flag=True, help="Add the minimal risk, the regret bound and the like."
)
@click.option(
    "--require", multiple=True, metavar="PROPERTY,...", help="Exit with 0 only if these are proved."
)
@result_options
def analyze(
    text: str,
    at: tuple[str, ...],
    theory: bool,
    require: tuple[str, ...],
    as_json: bool,
    timeout: float | None,
    certificate: Path | None,
    **loss_settings: Any,
) -> None:
    """Say what a model trained on LOSS learns.

    LOSS is a name from 'symloss list'; a formula in the label y and the output, q for a
    probability or z for a score; or code, as file.py:name with --output.

    \b
      symloss analyze focal --where gamma=2 --at 0.9
      symloss analyze "-w*y*log(q) - (1-y)*log(1-q)" --where "w>0"
      symloss analyze "-sum(y*log(softmax(z)))" --classes any
      symloss analyze "abs(z-y)/y" --regression --where "y>0"
      symloss analyze "softplus(-beta*u)" --form margin --where "beta>0"
      symloss analyze "u**2" --form f --require proper,convex
    """
    loss = build_loss(text, gate=bool(require), **loss_settings)
    required = _required(require, loss)
    theory = theory or any(name not in decided_for(loss) for name in required)
    with terminal.progress(not as_json) as step:
        analysis = api.analyze_loss(loss, at=at, theory=theory, timeout=timeout, progress=step)
    if as_json:
        print_json(analysis.to_dict())
    else:
        terminal.emit(repr(analysis))
    if certificate:
        save_certificate(certificate, analysis.certificate)
    verdicts = {name: analysis.properties[name] for name in required}
    for name, verdict in verdicts.items():
        if verdict.verdict != "proved":
            from symloss.render.reports.classes import abridged  # --json needs no other report

            click.echo(abridged(f"required {name}: {verdict}"), err=True)
    sys.exit(exit_status(verdict.verdict for verdict in verdicts.values()))


def _required(lists: tuple[str, ...], loss: Loss) -> list[str]:
    known = decided_for(loss)
    if not loss.regression:  # these come with the theory
        known += [name for name in ALL_PROPERTIES if name not in (*PROPERTIES, *known)]
    kind = f"in {loss.output}"
    if loss.regression:
        kind = "of real labels"
    elif loss.classes is not None:
        kind += " with independent outputs" if loss.independent else " with several classes"
    names = [name.strip().replace("-", "_") for text in lists for name in text.split(",")]
    for name in names:
        if name in ("learns_mean", "learns_median") and not loss.regression:
            raise InputError(f"--require: {name} is about real labels\nAdd --regression.")
        if not known:
            raise InputError(
                "--require has no property for a loss of several outputs\n"
                "In a test, use assert_statistic."
            )
        if name not in known:
            raise InputError(
                f"--require: {name!r} is not a property of a loss {kind}\n"
                f"Choose from {', '.join(known)}."
            )
    return names
