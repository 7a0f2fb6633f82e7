"""Turns a LOSS argument and its options into a Loss, for every command that takes one."""

from __future__ import annotations

from typing import Any

import click

from symloss.analysis.operands import is_code, resolve
from symloss.cli.code import code_options, lift_settings
from symloss.cli.common import options, where_option
from symloss.cli.examples import example_option
from symloss.kernel.errors import InputError
from symloss.kernel.text.reading import FORMS, SOFT_TARGETS
from symloss.losses.loss import Loss, class_count

loss_options = options(
    where_option,
    click.option(
        "--form",
        type=click.Choice(FORMS),
        help="Read LOSS as the papers' f, f' or h', in u; or as the loss's gradient.",
    ),
    click.option("--targets", nargs=2, metavar="D D0", help="Train towards these, not 1 and 0."),
    click.option(
        "--soft-targets",
        type=click.Choice(SOFT_TARGETS),
        help="Put each target in place of the label, or mix the two labels' losses by it.",
    ),
    code_options,
    example_option,
)
class_options = options(
    click.option(
        "--classes",
        metavar="N|any",
        type=class_count,
        help="The label and the output are vectors.",
    ),
    click.option("--independent", is_flag=True, help="The classes' outputs need not add up to 1."),
)


def build_loss(
    text: str,
    *,
    where: tuple[str, ...] = (),
    form: str | None = None,
    targets: tuple[str, str] | None = None,
    soft_targets: str | None = None,
    classes: int | str | None = None,
    independent: bool = False,
    labels: tuple[str, str] | None = None,
    example: dict[str, str] | None = None,
    gate: bool = False,
    **code_settings: Any,
) -> Loss:
    """Takes the options of ``loss_options``, by name."""
    shared: dict[str, Any] = {"classes": classes, "independent": independent, "labels": labels}
    shared["example"] = example
    if not is_code(text):
        loss = Loss(text, where, form=form, targets=targets, soft_targets=soft_targets, **shared)
        return resolve(loss, (), gate=gate, **lift_settings(**code_settings))
    if form or targets or soft_targets:
        raise InputError("--form and --targets are for formulas; code gets its targets by --labels")
    return resolve(text, where, gate=gate, **shared, **lift_settings(**code_settings))
