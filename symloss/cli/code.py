"""The options for a loss that is given as code, and ``symloss lift``."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence
from typing import Any

import click

from symloss.cli.common import json_option, options, print_json, where_option
from symloss.kernel.errors import InputError
from symloss.losses.problem import OUTPUTS
from symloss.results.verdict import SCHEMA


def _entry(text: str) -> str | int:
    return int(text) if re.fullmatch(r"-?\d+", text) else text


labels_option = click.option(
    "--labels",
    nargs=2,
    metavar="POS NEG",
    help="The labels of the positive and the negative class, such as 1 0 or 1 -1.",
)
task_options = options(
    click.option("--regression", is_flag=True, help="The label and the output are real numbers."),
    click.option("--outputs", metavar="A,B", help="The regression model has these outputs."),
    click.option(
        "--multilabel", is_flag=True, help="An example may have any number of the classes."
    ),
)
argument_options = options(
    click.option(
        "--arg", multiple=True, metavar="NAME=VALUE", help="Pass an argument to the code."
    ),
    click.option(
        "--free", multiple=True, metavar="NAME[=SYMBOL]", help="Keep an argument of it symbolic."
    ),
)
code_options = options(
    click.option(
        "--output",
        multiple=True,
        type=click.Choice(list(OUTPUTS)),
        help="What the code of file.py:name takes. The file is imported, so it runs.",
    ),
    argument_options,
    click.option(
        "--output-arg", metavar="NAME", help="The argument that takes the model's output."
    ),
    click.option("--target-arg", metavar="NAME", help="The argument that takes the label."),
    click.option(
        "--entry", type=_entry, metavar="KEY|INDEX", help="The part of its result that is the loss."
    ),
    labels_option,
    click.option(
        "--pair",
        "pairs",
        nargs=2,
        multiple=True,
        metavar="A B",
        help="The arguments for the preferred item's score and the other's.",
    ),
    click.option(
        "--per-example",
        multiple=True,
        metavar="NAME",
        help="This further argument has a value for each example, as a mask or a teacher does.",
    ),
    click.option(
        "--shape",
        "shapes",
        multiple=True,
        metavar="B,C,H,W",
        help="The only shape of the outputs. Give it again for the targets'.",
    ),
    click.option(
        "--dtype",
        type=click.Choice(["float16", "float32", "float64"]),
        help="The dtype in which to probe it.",
    ),
    click.option(
        "--target-dtype",
        type=click.Choice(["float", "integer", "boolean"]),
        help="The dtype of the targets, if the loss depends on it.",
    ),
    click.option("--ignore-clamps", is_flag=True, help="Leave out clamps that act only in a tail."),
)


def read_arguments(arg: Sequence[str], free: Sequence[str]) -> dict[str, Any]:
    """A value is a Python literal if it reads as one, and otherwise a string."""
    arguments: dict[str, Any] = {}
    for text, symbolic in [*((t, False) for t in arg), *((t, True) for t in free)]:
        name, equals, value = (part.strip() for part in text.partition("="))
        if not name.isidentifier() or not (symbolic or equals):
            usage = "--free NAME or --free NAME=SYMBOL" if symbolic else "--arg NAME=VALUE"
            raise InputError(f"cannot read {text!r}: write {usage}")
        if name in arguments:
            raise InputError(f"the argument {name} is given twice")
        if symbolic:
            import sympy

            arguments[name] = sympy.Symbol(value or name)
        else:
            try:
                arguments[name] = ast.literal_eval(value)
            except (ValueError, SyntaxError):
                arguments[name] = value
    return arguments


def lift_settings(
    *, output: Sequence[str] = (), arg: Sequence[str] = (), free: Sequence[str] = (), **rest: Any
) -> dict[str, Any]:
    """The options of ``code_options``, as ``from_code`` takes them for one loss."""
    if len(set(output)) > 1:
        raise InputError("one loss takes one --output")
    kind = output[0] if output else None
    settings = {"output": kind, "arguments": read_arguments(arg, free), **rest}
    # Options that were not given are left out. The number 0, as in --entry 0, was given.
    return {key: value for key, value in settings.items() if value or type(value) is int}


@click.command()
@click.argument("code", metavar="FILE.py:NAME")
@where_option
@code_options
@click.option("--classes", type=int, metavar="N", help="The code takes N scores for an example.")
@task_options
@json_option
def lift(code: str, where: tuple[str, ...], as_json: bool, **settings: Any) -> None:
    """Show the formula that some code computes, and how it fares in floating point.

    The code is a function, a module or a module's class, and is called as f(output, target).

    \b
      symloss lift my_losses.py:focal --output logit
      symloss lift torch.nn:HuberLoss --regression --arg delta=0.5
    """
    from symloss.lift.lifting import from_code

    lifted = from_code(code, where, **lift_settings(**settings))
    if as_json:
        print_json({"schema": SCHEMA, **lifted.to_dict()})
    else:
        click.echo(repr(lifted))
