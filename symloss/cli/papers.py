"""``symloss derive``, ``table`` and ``plot``: what goes into a paper."""

from __future__ import annotations

import difflib
import os
import sys
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import click

from symloss import api
from symloss.analysis.operands import is_code
from symloss.analysis.rows import concerns, for_code, is_row_file
from symloss.cli import terminal
from symloss.cli.code import lift_settings
from symloss.cli.common import REFUTED, UNKNOWN, FormulaCommand, OutputFile, options, timeout_option
from symloss.cli.losses import build_loss, loss_options
from symloss.kernel.errors import InputError
from symloss.losses.catalog import CATALOG, look_up
from symloss.losses.loss import Loss
from symloss.render.files import write_file
from symloss.render.table.table import COLUMNS
from symloss.render.table.tabular import check_width
from symloss.render.text.notation import PRESETS
from symloss.results.errors import Undecided

_SUFFIXES = {".tex": "latex", ".md": "markdown", ".csv": "csv", ".txt": "text"}
_FORMULA_OPTIONS = ("form", "targets", "soft_targets")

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


@click.command(cls=FormulaCommand)
@click.argument("text", metavar="LOSS")
@loss_options
@click.option(
    "--format", "style", type=click.Choice(["text", "markdown", "latex"]), help="By default, text."
)
@text_options
@symbol_options
@timeout_option
def derive(
    text: str,
    style: str | None,
    standalone: bool,
    file: Path | None,
    notation: str | None,
    symbol: tuple[str, ...],
    timeout: float | None,
    **settings: Any,
) -> None:
    """Write out the steps from LOSS to what it learns, as they were proved.

    \b
      symloss derive minkowski
      symloss derive focal --where gamma=2 --notation hp -o focal.tex
    """
    style = _style(style, file, standalone, ("text", "markdown", "latex"))
    _spare_the_inputs([text], file)
    loss, symbols = build_loss(text, **settings), _symbols(notation, symbol)
    with terminal.progress() as step:
        result = api.derive(loss, symbols=symbols, timeout=timeout, progress=step)
    layout = {"standalone": standalone} if style == "latex" else {}
    _deliver(getattr(result, f"to_{style}")(**layout), file)


@click.command(cls=FormulaCommand)
@click.argument("texts", metavar="LOSS...", nargs=-1)
@click.option("--catalog", is_flag=True, help="Add a row for each loss in the catalog.")
@loss_options
@click.option(
    "--columns",
    multiple=True,
    metavar="NAME,...",
    help=f"From {', '.join(COLUMNS)}; or properties, or all.",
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
      symloss table rows.toml --columns optimum,proper -o losses.tex --check
    """
    style = _style(style, file, standalone or width is not None, ("latex", "markdown", "csv"))
    _spare_the_inputs(texts, file)
    if check and file is None:
        raise InputError("--check compares the table with a file: name it with -o")
    layout = {"standalone": standalone, "width": check_width(width)} if style == "latex" else {}
    named = [name for name in CATALOG if catalog and "classes" not in Loss(name).spec]
    losses, where, shared = _losses([*texts, *named], settings, {})
    with terminal.progress() as step:
        result = api.table(
            losses,
            where,
            columns=columns or None,
            symbols=_symbols(notation, symbol),
            timeout=timeout,
            progress=step,
            **shared,
        )
    content = getattr(result, f"to_{style}")(**layout)
    if check and file is not None:
        sys.exit(_compare(content, file))
    _deliver(content, file)


@click.command(cls=FormulaCommand)
@click.argument("texts", metavar="LOSS...", nargs=-1)
@loss_options
@click.option(
    "--kind",
    type=click.Choice(["optimum", "posterior", "risk"]),
    default="optimum",
    show_default=True,
)
@click.option(
    "--vary",
    multiple=True,
    metavar="NAME=A,B,...",
    help="Draw a curve for each value of a parameter.",
)
@click.option("--at", multiple=True, metavar="P,...", help="The posteriors, for --kind risk.")
@click.option("-o", "--file", type=OutputFile(), required=True, help="A .pdf, .svg or .png file.")
@symbol_options
@timeout_option
def plot(
    texts: tuple[str, ...],
    kind: str,
    vary: tuple[str, ...],
    at: tuple[str, ...],
    file: Path,
    notation: str | None,
    symbol: tuple[str, ...],
    timeout: float | None,
    **settings: Any,
) -> None:
    """Plot the optimal output against the posterior, the map back, or the risk and its minima.

    \b
      symloss plot minkowski --vary R=1.125,2,9 -o figure.pdf
      symloss plot focal --where gamma=2 --kind risk --at 0.1,0.5 -o risk.png
    """
    if (suffix := file.suffix.lower()[1:]) not in ("pdf", "svg", "png"):
        raise InputError(f"{file} must end in .pdf, .svg or .png")
    values = {name: _split(text) for name, text in _pairs(vary, "--vary R=1.5,2,4").items()}
    losses, where, shared = _losses(texts, settings, values)
    try:
        figure = api.plot(
            losses,
            where,
            kind=kind,
            vary=values,
            at=_split(",".join(at)),
            symbols=_symbols(notation, symbol),
            timeout=timeout,
            **shared,
        )
    except Undecided as error:
        click.echo(str(error), err=True)
        sys.exit(UNKNOWN)
    from symloss.render.plot.figure import image

    write_file(file, image(figure, suffix))


def _losses(
    texts: Sequence[str], settings: dict[str, Any], vary: Mapping[str, Sequence[str]]
) -> tuple[list[Any], list[str], dict[str, Any]]:
    """The losses, each built with the options that suit it; then what is still to be shared out
    among them: the conditions, and the labels and the example.
    """
    if len(texts) == 1 and not is_row_file(texts[0]) and not (vary and is_code(texts[0])):
        return [build_loss(texts[0], **settings)], [], {}
    where, labels = settings.pop("where"), settings.pop("labels")
    shared = {"labels": labels, "example": settings.pop("example")}
    for_formulas = {key: settings.pop(key) for key in _FORMULA_OPTIONS}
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
            losses.append(Loss(text, **own))
        else:
            taken = lift_settings(**settings).get("arguments", {})
            function, conditions = for_code(text, where, vary, taken)
            losses.append(build_loss(function, where=tuple(conditions), labels=labels, **settings))
            used.update(conditions)
    built = [loss for loss in losses if isinstance(loss, Loss)]
    left = [x for x in where if x not in used or any(concerns(x, loss) for loss in built)]
    return losses, left, shared


def _split(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


def _pairs(texts: Sequence[str], example: str) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for text in texts:
        name, equals, value = (part.strip() for part in text.partition("="))
        if not equals or name in pairs:
            raise InputError(f"cannot read {text!r}: give each name once, as in {example}")
        pairs[name] = value
    return pairs


def _symbols(notation: str | None, symbol: Sequence[str]) -> dict[str, str]:
    return ({"preset": notation} if notation else {}) | _pairs(symbol, "--symbol q=theta")


def _style(style: str | None, file: Path | None, needs_latex: bool, styles: Sequence[str]) -> str:
    implied = _SUFFIXES.get(file.suffix.lower() if file else "", "")
    if style is None and file and file.suffix and implied not in styles:
        known = ", ".join(suffix for suffix, name in _SUFFIXES.items() if name in styles)
        raise InputError(
            f"{file} should end in one of {known}\n"
            "For another suffix, give --format. For a PDF, compile the LaTeX of --standalone."
        )
    style = style or (implied if implied in styles else "latex" if needs_latex else styles[0])
    if needs_latex and style != "latex":
        raise InputError(f"--standalone and --width are for LaTeX, and the format is {style}")
    return style


def _spare_the_inputs(texts: Sequence[str], file: Path | None) -> None:
    for text in texts:
        source = text if is_row_file(text) else text.rpartition(":")[0]
        if file and source and os.path.realpath(source) == os.path.realpath(file):
            raise InputError(f"{file} is an input, so it cannot be the output too")


def _deliver(content: str, file: Path | None) -> None:
    if file is None:
        click.echo(content.encode(), nl=False)
    else:
        write_file(file, content)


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
