"""What ``derive``, ``table`` and ``plot`` share: the notation, the format and the file."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from symloss.analysis.documents.row_files import TASK_KEYS
from symloss.analysis.documents.rows import is_row_file
from symloss.cli.common import OutputFile, options
from symloss.cli.losses import build_losses, class_options, loss_options
from symloss.kernel.errors import InputError
from symloss.render.files import write_file
from symloss.render.text.notation import PRESETS

_SUFFIXES = {".tex": "latex", ".md": "markdown", ".csv": "csv", ".txt": "text"}

symbol_options = options(
    click.option(
        "--notation",
        type=click.Choice(list(PRESETS)),
        help="The symbols of Hampshire and Pearlmutter, or of Goodman, Miller and Smyth.",
    ),
    click.option(
        "--symbol",
        multiple=True,
        metavar="NAME=NEW",
        help="Rename q, y, p, loss, risk or a parameter: to a name, or to TeX.",
    ),
)
text_options = options(
    click.option("--standalone", is_flag=True, help="Write a whole LaTeX document."),
    click.option(
        "-o",
        "--file",
        type=OutputFile(),
        help="Write here, not to stdout. The suffix sets the default format.",
    ),
)


problem_options = options(
    loss_options,
    class_options,
    click.option("--cfm", is_flag=True, help="Read each formula as a figure of merit, in d."),
)


def read_subjects(
    texts: Sequence[str], settings: dict[str, Any], vary: Mapping[str, Sequence[str]]
) -> tuple[list[Any], list[str], dict[str, Any]]:
    """Takes the options of ``problem_options``, and returns what ``build_losses`` does."""
    is_merit = settings.pop("cfm")
    given = {name: value for name, value in settings.items() if value}
    if is_merit:
        return list(texts), list(given.pop("where", ())), given | {"cfm": True}
    if texts and all(map(is_row_file, texts)):
        for name in (name for name in TASK_KEYS if name in given):
            raise InputError(
                f"--{name.replace('_', '-')} is for losses on the command line\n"
                f"In a file, give each row the key {name}."
            )
    return build_losses(texts, settings, vary)


def read_pairs(texts: Sequence[str], example: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for text in texts:
        name, equals, value = (part.strip() for part in text.partition("="))
        if not equals or name in pairs:
            raise InputError(f"cannot read {text!r}: give each name once, as in {example}")
        pairs[name] = value
    return pairs


def read_symbols(notation: str | None, symbol: Sequence[str]) -> dict[str, str]:
    return ({"preset": notation} if notation else {}) | read_pairs(symbol, "--symbol q=theta")


def choose_style(
    style: str | None, file: Path | None, needs_latex: bool, styles: Sequence[str]
) -> str:
    implied = _SUFFIXES.get(file.suffix.lower() if file else "", "")
    if style is None and file and file.suffix and implied not in styles:
        known = ", ".join(suffix for suffix, name in _SUFFIXES.items() if name in styles)
        raise InputError(
            f"{file} should end in one of {known}\n"
            "For another suffix, give --format. For a PDF, compile the LaTeX of --standalone."
        )
    if not style:
        default = "latex" if needs_latex else styles[0]
        style = implied if implied in styles else default
    if needs_latex and style != "latex":
        raise InputError(f"--standalone and --width are for LaTeX, and the format is {style}")
    return style


def spare_the_inputs(texts: Sequence[str], file: Path | None) -> None:
    for text in texts:
        source = text if is_row_file(text) else text.rpartition(":")[0]
        if file and source and os.path.realpath(source) == os.path.realpath(file):
            raise InputError(f"{file} is an input, so it cannot be the output too")


def deliver(content: str, file: Path | None) -> None:
    if file is None:
        click.echo(content.encode(), nl=False)
    else:
        write_file(file, content)
