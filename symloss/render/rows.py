"""The labelled losses of a table or a plot: from arguments, or from a TOML file."""

from __future__ import annotations

import os
import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from symloss.analysis.account import Analysis
from symloss.analysis.numerics import evaluate
from symloss.kernel.errors import InputError
from symloss.kernel.parser import parse_formula
from symloss.lift.operands import Operand, is_code, resolve
from symloss.losses.loss import Loss
from symloss.losses.sharing import names_in
from symloss.losses.text import conditions

Subject: TypeAlias = "Operand | Analysis"
Losses: TypeAlias = "Subject | os.PathLike[str] | Iterable[Subject] | Mapping[str, Subject]"

VERSION = 1
MAX_ROWS = 500
_KEYS: dict[str, tuple[type, ...]] = {
    "label": (str,),
    "loss": (str,),
    "where": (str, list, dict),
    "form": (str,),
    "targets": (list,),
    "soft_targets": (str,),
    "output": (str,),
}


class Row(NamedTuple):
    """``analysis`` is given if the caller already had it."""

    label: str | None
    loss: Loss
    analysis: Analysis | None = None


def is_row_file(item: object) -> bool:
    return isinstance(item, os.PathLike) or (
        isinstance(item, str) and item.lower().endswith(".toml")
    )


def row_for(subject: Any, where: Sequence[str] = (), output: str | None = None) -> Row:
    if hasattr(subject, "theorems") and hasattr(subject, "loss"):
        if isinstance(subject, Analysis) and not where:
            return Row(None, subject.loss, subject)
        subject = subject.loss
    return Row(None, resolve(subject, where, output=output))


def for_code(
    code: Any, where: Sequence[str], vary: Mapping[str, Sequence[str]], taken: Mapping[str, Any]
) -> tuple[Any, list[str]]:
    """The function, and the conditions on its arguments. One that varies is kept symbolic."""
    from symloss.lift.lifting import as_callable
    from symloss.lift.options import own_conditions

    function, given = as_callable(code), set(taken).union(*map(names_in, where))
    least = {name: min(values, key=_number) for name, values in vary.items() if values}
    ranges = [f"{name} >= {value}" for name, value in least.items() if name not in given]
    return function, own_conditions(function, taken, [*where, *ranges])


def _number(text: str) -> Any:
    try:
        return evaluate(parse_formula(text))
    except (ArithmeticError, KeyError):
        raise InputError(f"a parameter's value must be a number, unlike {text}") from None


def rows_of(
    losses: Losses,
    where: Sequence[str] = (),
    output: str | None = None,
    vary: Mapping[str, Sequence[str]] | None = None,
) -> list[Row]:
    """Each condition goes to every loss that has its names."""
    pairs: list[tuple[str | None, Any]]
    if isinstance(losses, Mapping):
        pairs = [(str(label), loss) for label, loss in losses.items()]
    elif isinstance(losses, Iterable) and not isinstance(losses, str | Row) and not is_code(losses):
        pairs = [(None, loss) for loss in losses]
    else:
        pairs = [(None, losses)]
    if len(pairs) > MAX_ROWS:
        raise InputError(f"there are more than {MAX_ROWS} losses")
    rows: list[Row] = []
    used: set[str] = set()
    for label, item in pairs:
        if is_row_file(item):
            rows += read_rows(Path(item))
            continue
        own, where = (where, ()) if len(pairs) == 1 else ((), where)
        if is_code(item):
            item, more = for_code(item, [*own, *where], vary or {}, {})
            own = list(dict.fromkeys([*own, *more]))
            used.update(own)
        row = row_for(item, own, output if is_code(item) or len(pairs) == 1 else None)
        rows.append(row._replace(label=label))
    if not rows:
        raise InputError("give at least one loss")
    return _narrowed(rows, where, used)


def concerns(text: str, loss: Loss) -> bool:
    return names_in(text) <= set(loss.parameters) and text not in loss.where


def _narrowed(rows: list[Row], where: Sequence[str], used: set[str]) -> list[Row]:
    used = used.union(*(row.loss.where for row in rows))
    owns = [[text for text in where if concerns(text, row.loss)] for row in rows]
    for text in where:
        if text not in used and not any(text in own for own in owns):
            raise InputError(f"--where {text} is not about the free parameters of any one loss")
    pairs = zip(rows, owns, strict=True)
    return [Row(row.label, row.loss.given(own)) if own else row for row, own in pairs]


def read_rows(path: Path) -> list[Row]:
    """The ``[[row]]`` tables of a file."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        content = tomllib.loads(text)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not in UTF-8, as TOML has to be. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = ascii(text.split("\n")[int(place[1]) - 1][:80]) if place else "unfinished"
        raise InputError(
            f"{path} is not TOML: {error}\nThat line is {line}.\n"
            "Text goes in straight quotes: 'single' ones if it has a backslash."
        ) from None
    if (version := content.pop("version", VERSION)) != VERSION:
        raise InputError(
            f"{path}: this release reads row files of version = {VERSION}, not {version!r}"
        )
    tables = content.pop("row", None)
    if content or not isinstance(tables, list) or not tables:
        stray = f"has the key {next(iter(content))!r}, but " if content else ""
        raise InputError(f'{path} {stray}must hold [[row]] tables, each with loss = "..."')
    if len(tables) > MAX_ROWS:
        raise InputError(f"{path} has more than {MAX_ROWS} rows")
    rows = []
    for number, table in enumerate(tables, 1):
        try:
            rows.append(_read_row(table, path.parent))
        except InputError as error:
            raise InputError(f"{path}, row {number}: {error}") from None
    return rows


def _read_row(table: Any, folder: Path) -> Row:
    for key, value in table.items() if isinstance(table, dict) else ():
        if key not in _KEYS:
            raise InputError(f"there is no key {key!r}\nChoose from {', '.join(_KEYS)}.")
        if not isinstance(value, _KEYS[key]):
            kind = "text in quotes" if _KEYS[key][0] is str else "a list"
            raise InputError(f"{key} must be {kind}, not {value}")
    if not isinstance(table, dict) or "loss" not in table:
        raise InputError('it needs loss = "...": a formula, a catalog name or file.py:name')
    text, where = table["loss"].strip(), conditions(table.get("where"))
    options = {key: table[key] for key in ("form", "targets", "soft_targets") if key in table}
    if not is_code(text):
        loss = resolve(Loss(text, where, **options), (), output=table.get("output"))
    elif options:
        raise InputError(f"{next(iter(options))} is for formulas, not code")
    else:
        code = str(text)
        code = str(folder / code) if code.rpartition(":")[0].endswith(".py") else code
        loss = resolve(code, where, output=table.get("output"))
    return Row(table.get("label"), loss)
