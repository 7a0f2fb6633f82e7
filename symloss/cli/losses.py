"""Turns a LOSS argument and its options into a Loss, for every command that takes one."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import click

from symloss.analysis.operands import is_code, resolve
from symloss.cli.code import code_options, lift_settings, task_options
from symloss.cli.common import OneOrTwo, options, where_option
from symloss.cli.examples import example_option
from symloss.kernel.errors import InputError
from symloss.kernel.text.reading import FORMS, SOFT_TARGETS
from symloss.losses.catalog import look_up
from symloss.losses.loss import Loss, class_count

_OF_THE_TASK = (
    "classes",
    "independent",
    "sum_zero",
    "regression",
    "outputs",
    "multilabel",
    "noise",
)


def _rates(text: str) -> tuple[str, ...]:
    return tuple(text.split(","))


loss_options = options(
    where_option,
    click.option(
        "--form",
        type=click.Choice(FORMS),
        help="Read LOSS as a function of the margin u; as the papers' f, f' or h', in u; or as "
        "the loss's gradient.",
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
    click.option("--sum-zero", is_flag=True, help="The classes' scores add up to 0."),
    task_options,
    click.option(
        "--noise",
        cls=OneOrTwo,
        type=_rates,
        metavar="R [R0]",
        help="Labels are flipped with chance R; or a 1 with R, and a 0 with R0.",
    ),
)


def build_loss(
    text: str, *, where: tuple[str, ...] = (), gate: bool = False, **settings: Any
) -> Loss:
    """Takes the options of ``loss_options`` and ``class_options``, by name."""
    loss = resolve(text, where, gate=gate, **lift_settings(**settings))
    if not isinstance(text, str):
        return loss
    return loss.annotated(command_line=(text, *_as_typed({"where": where, **settings})))


def _as_typed(settings: Mapping[str, Any]) -> Iterator[str]:
    """The words that gave these settings to the running command."""
    for option in click.get_current_context().command.params:
        value: Any = settings.get(option.name or "")
        if value is False or not (value or value == 0):
            continue
        if isinstance(value, Mapping):
            value = [f"{name}={x}" for name, x in value.items()]
        for each in value if option.multiple else [value]:
            yield option.opts[0]
            if each is not True:
                yield from map(str, each if isinstance(each, tuple) else [each])


def build_losses(
    texts: Sequence[str], settings: dict[str, Any], vary: Mapping[str, Sequence[str]]
) -> tuple[list[Any], list[str], dict[str, Any]]:
    """The losses, each built with the options that suit it; then what is still to be shared out
    among them: the conditions, and the labels and the example.
    """
    from symloss.analysis.documents.rows import concerns, for_code, is_row_file

    if len(texts) == 1 and not is_row_file(texts[0]) and not (vary and is_code(texts[0])):
        return [build_loss(texts[0], **settings)], [], {}
    where, labels = settings.pop("where"), settings.pop("labels")
    shared = {"labels": labels, "example": settings.pop("example")}
    for_formulas = {key: settings.pop(key) for key in ("form", "targets", "soft_targets")}
    task = {key: settings.pop(key) for key in _OF_THE_TASK if key in settings}
    typed = [text for text in texts if not is_row_file(text) and not is_code(text)]
    if any(for_formulas.values()) and not typed:
        raise InputError("--form and --targets are for formulas on the command line")
    if lift_settings(**settings) and not any(map(is_code, texts)):
        raise InputError("--output, --arg and the like are for code on the command line")
    losses: list[Any] = []
    used: set[str] = set()
    for text in texts:
        if is_row_file(text):
            losses.append(text)
        elif text in typed:
            own: dict[str, Any] = for_formulas | ({"form": None} if look_up(text) else {})
            losses.append(Loss(text, **own, **task))
        else:
            taken = lift_settings(**settings).get("arguments", {})
            function, conditions = for_code(text, where, vary, taken)
            own = {"where": tuple(conditions), "labels": labels, **task, **settings}
            losses.append(build_loss(function, **own))
            used.update(conditions)
    built = [loss for loss in losses if isinstance(loss, Loss)]
    left = [x for x in where if x not in used or any(concerns(x, loss) for loss in built)]
    return losses, left, shared
