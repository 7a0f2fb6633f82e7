"""What the commands share: exit statuses, options, and the writing of results."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import click

from symloss.losses.catalog import look_up
from symloss.render.files import write_file

DONE, REFUTED, BAD_INPUT, UNKNOWN, INTERNAL_ERROR, INTERRUPTED = 0, 1, 2, 3, 4, 130

Function = TypeVar("Function", bound=Callable[..., Any])


class OneOrTwo(click.Option):
    """An option with one value or two. A ``FormulaCommand`` joins two by a comma."""


def _is_second_value(rest: list[str]) -> bool:
    """Whether the next word is a number or a parameter's name, and so cannot be a loss."""
    is_value = bool(rest) and re.fullmatch(r"[\d./eE+-]*\d|\w+", rest[0])
    return bool(is_value) and look_up(rest[0]) is None


class FormulaCommand(click.Command):
    """A command whose arguments may begin with a minus sign, as in ``-y*log(q)``."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = [param for param in self.get_params(ctx) if isinstance(param, click.Option)]
        counts = {
            name: 0 if option.is_flag else option.nargs
            for option in options
            for name in (*option.opts, *option.secondary_opts)
        }
        optional_second = {name for x in options if isinstance(x, OneOrTwo) for name in x.opts}
        named: list[str] = []
        plain: list[str] = []
        rest = list(args)
        while rest and rest[0] != "--":
            if rest[0] in counts or rest[0].startswith("--"):
                taken = 1 + counts.get(rest[0], 0)
                if taken > len(rest):
                    return super().parse_args(ctx, rest)  # click says what is missing
                if rest[0] in optional_second and _is_second_value(rest[taken:]):
                    rest[1:3] = [f"{rest[1]},{rest[2]}"]
                named, rest = named + rest[:taken], rest[taken:]
            else:
                plain.append(rest.pop(0))
        return super().parse_args(ctx, [*named, "--", *plain, *rest[1:]])


class OutputFile(click.Path):
    """A file to write. Its folder is checked before the work starts, so that none is lost."""

    def __init__(self) -> None:
        super().__init__(dir_okay=False, writable=True, readable=False)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        path = Path(os.fsdecode(super().convert(value, param, ctx)))
        if not (os.path.exists(path) or (path.parent.is_dir() and os.access(path.parent, os.W_OK))):
            self.fail(f"{path.parent} is not a folder that can be written to.", param, ctx)
        return path


def options(*decorators: Callable[[Any], Any]) -> Callable[[Function], Function]:
    """Several click options as one decorator, listed in --help in the order given."""

    def decorate(function: Function) -> Function:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


where_option = click.option(
    "--where", multiple=True, metavar="CONDITION", help="Fix or bound a name: gamma=2, 0<=eps<1."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
timeout_option = click.option(
    "--timeout", type=float, metavar="SECONDS", help="Report what is settled by then."
)
result_options = options(
    json_option,
    timeout_option,
    click.option("--certificate", type=OutputFile(), help="Write the proofs, for symloss verify."),
)


def print_json(record: object) -> None:
    click.echo(json.dumps(record, indent=2))


def save_certificate(path: Path, content: Mapping[str, Any] | None) -> None:
    if content is None:
        click.echo(f"nothing was decided, so {path} was not written", err=True)
    else:
        write_file(path, json.dumps(content) + "\n")


def exit_status(verdicts: Iterable[str]) -> int:
    """The status of a gate, which passes only if everything is proved."""
    failing = set(verdicts) - {"proved"}
    if "refuted" in failing:
        return REFUTED
    return UNKNOWN if failing else DONE
