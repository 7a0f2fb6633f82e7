"""Reads the rows of a table, or the curves of a plot, from a TOML file."""

from __future__ import annotations

import re
import tomllib
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from symloss.analysis.cfm.merit import Merit
from symloss.analysis.operands import is_code, resolve
from symloss.kernel.errors import InputError
from symloss.losses.loss import Loss, class_count
from symloss.losses.problem import Ambiguous
from symloss.losses.text import conditions

VERSION = 1
MAX_ROWS = 500
_KEYS: dict[str, tuple[type, ...]] = {
    "label": (str,),
    "label_tex": (str,),
    "loss": (str,),
    "where": (str, list, dict),
    "form": (str,),
    "targets": (list,),
    "soft_targets": (str,),
    "labels": (list,),
    "output": (str,),
    "output_arg": (str,),
    "target_arg": (str,),
    "entry": (str, int),
    "pairs": (list,),
    "classes": (int, str),
    "independent": (bool,),
    "sum_zero": (bool,),
    "multilabel": (bool,),
    "regression": (bool,),
    "outputs": (str, list),
    "noise": (str, int, float, list),
    "cfm": (bool,),
}
_FORMULA_KEYS = ("form", "targets", "soft_targets")
_PROBLEM_KEYS = ("labels", "output", "output_arg", "target_arg", "entry", "pairs")
TASK_KEYS = ("classes", "independent", "sum_zero", "multilabel", "regression", "outputs", "noise")
_KINDS = {str: "text in quotes", list: "a list", bool: "true or false", int: "a whole number"}


class FileRow(NamedTuple):
    label: str | None
    label_tex: str | None
    loss: Loss | Merit


def read_rows(path: Path) -> list[FileRow]:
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
        except Ambiguous as error:
            raise Ambiguous(f"{path}, row {number}: {error.doubt}", error.readings) from None
        except InputError as error:
            raise InputError(f"{path}, row {number}: {error}") from None
    return rows


def _read_row(table: Any, folder: Path) -> FileRow:
    needs_loss = 'it needs loss = "...": a formula, a catalog name or file.py:name'
    if not isinstance(table, dict):
        raise InputError(needs_loss)
    for key, value in table.items():
        if key not in _KEYS:
            raise InputError(f"there is no key {key!r}\nChoose from {', '.join(_KEYS)}.")
        if not isinstance(value, _KEYS[key]):
            raise InputError(f"{key} must be {_KINDS[_KEYS[key][0]]}, not {value}")
    if "loss" not in table:
        raise InputError(needs_loss)
    text, where = table["loss"].strip(), conditions(table.get("where"))
    labels = table.get("label"), _checked_tex(table["label_tex"]) if "label_tex" in table else None
    if table.get("cfm"):
        for key in sorted(table.keys() - {"label", "label_tex", "loss", "where", "classes", "cfm"}):
            raise InputError(f"{key} is for a loss, and this row is a figure of merit")
        merit = Merit(text, where, class_count(table.get("classes", "any")))
        return FileRow(*labels, merit.checked())
    task = {key: table[key] for key in TASK_KEYS if key in table}
    reading = {key: table[key] for key in _FORMULA_KEYS if key in table}
    problem = {key: table[key] for key in _PROBLEM_KEYS if key in table}
    try:
        if not is_code(text):
            loss = resolve(Loss(text, where, **reading, **task), (), **problem)
        elif reading:
            raise InputError(f"{next(iter(reading))} is for formulas, not code")
        else:
            code = str(text)
            code = str(folder / code) if code.rpartition(":")[0].endswith(".py") else code
            loss = resolve(code, where, **problem, **task)
    except Ambiguous as question:
        keys = [(meaning, _as_keys(option)) for meaning, option in question.readings]
        raise Ambiguous(question.doubt, keys) from None
    return FileRow(*labels, loss)


def _checked_tex(tex: str) -> str:
    """A label's TeX, once it is seen not to spill out of its cell."""
    bare = re.sub(r"\\[^A-Za-z]", "", tex)  # without \%, \{ and the like
    depths = [0, *accumulate((c == "{") - (c == "}") for c in bare)]
    if re.search(r"[\x00-\x1f]", tex):
        fault = "has a control character: TeX goes in 'single' quotes, where a backslash is itself"
    elif min(depths) < 0 or depths[-1] or bare.count("$") % 2 or bare.endswith("\\"):
        fault = "has a brace, a $ or a backslash that is not closed"
    elif found := re.search("[%&#]", bare):
        fault = rf"has a bare {found[0]}: write \{found[0]}"
    else:
        return tex.strip()
    raise InputError(f"label_tex {fault}")


def _as_keys(option: str) -> str:
    """The command line's options, as a row has them.

    >>> _as_keys("--labels 1 -1"), _as_keys("--output-arg a --target-arg b")
    ('labels = [1, -1]', 'output_arg = "a", target_arg = "b"')
    """
    option = re.sub(r"--labels (\S+) (\S+)", r"labels = [\1, \2]", option)
    option = re.sub(r"--entry (-?\d+)", r"entry = \1", option)
    option = re.sub(r"--(output|target)-arg (\w+)", r'\1_arg = "\2"', option)
    option = re.sub(r"--(output|entry) ([\w-]+)", r'\1 = "\2"', option)
    option = re.sub(r"--(regression|multilabel|independent)\b", r"\1 = true", option)
    option = re.sub(r"--form (\w+)", r'form = "\1"', option)
    option = re.sub(r"--pair (\w+) (\w+)", r'pairs = [["\1", "\2"]]', option)
    return re.sub(r'(?:(?<=["\]])|(?<=true)) (?=\w+ = )', ", ", option)
