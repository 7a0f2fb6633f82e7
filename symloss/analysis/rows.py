"""The labelled losses of a table or a plot: from arguments, or from a TOML file."""

from __future__ import annotations

import os
import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from symloss.analysis.operands import Operand, is_code, resolve
from symloss.analysis.tasks import rival_of
from symloss.kernel.binary.statement import LossStatement
from symloss.kernel.errors import InputError
from symloss.kernel.terms import NIL, ONE, Term, call, var
from symloss.kernel.text.parser import parse_formula
from symloss.losses.loss import Loss, as_loss
from symloss.losses.problem import USUAL_LABELS, Ambiguous
from symloss.losses.sharing import names_in
from symloss.losses.text import conditions, values_as_text
from symloss.numeric.evaluation import evaluate
from symloss.render.text.notation import Notation, Symbols, notation_for
from symloss.render.text.prose import Text, say
from symloss.results.analysis import LossResult
from symloss.results.binary import Analysis
from symloss.search.binary.study import BinaryStudy
from symloss.search.budget import Budget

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
    "labels": (list,),
    "output": (str,),
    "output_arg": (str,),
    "target_arg": (str,),
    "entry": (str, int),
}
_FORMULA_KEYS = ("form", "targets", "soft_targets")
_PROBLEM_KEYS = ("labels", "output", "output_arg", "target_arg", "entry")


class LossRow(NamedTuple):
    """``analysis`` is given if the caller already had it."""

    label: str | None
    loss: Loss
    analysis: Analysis | None = None


def is_row_file(item: object) -> bool:
    return isinstance(item, os.PathLike) or (
        isinstance(item, str) and item.lower().endswith(".toml")
    )


def row_for(subject: Any, where: Sequence[str] = (), **options: Any) -> LossRow:
    """The ``options`` are those of ``analyze``, such as ``output`` and ``labels``."""
    if isinstance(subject, LossResult):
        is_changed = where or any(value is not None for value in options.values())
        if isinstance(subject, Analysis) and not is_changed:
            return LossRow(None, subject.loss, subject)
        subject = subject.loss
    return LossRow(None, resolve(subject, where, **options))


def notation_of(rows: Sequence[LossRow], symbols: Symbols) -> Notation:
    names = [name for row in rows for name in (*row.loss.parameters, *row.loss.reading.fixed)]
    return notation_for(symbols, list(dict.fromkeys(names)))


def sample_setting(loss: Loss) -> Mapping[str, Term]:
    """Plain values of a binary loss's parameters, within their range, if any are found."""
    return next(iter(BinaryStudy(LossStatement(loss.spec), Budget()).settings), {})


def problem_phrases(loss: Loss) -> list[Text]:
    """What a row or a curve must say of its problem, where a reader would not assume it."""
    problem, phrases = loss.problem, []
    if problem.labels != USUAL_LABELS or loss.labels is not None or rival_of(loss) is not None:
        phrases.append(say("labels {} and {}", *map(parse_formula, problem.labels)))
    if problem.labels != USUAL_LABELS and loss.origin is not None:
        # The catalog's formulas, and those read from code, call the two classes 1 and 0.
        phrases.append(say("written as {} and {}", (var("y"), "=", ONE), NIL))
    if problem.output == "log-probability":
        phrases.append(say("output {}", call("log", var("q"))))
    return phrases


def for_code(
    code: Any, where: Sequence[str], vary: Mapping[str, Sequence[str]], taken: Mapping[str, Any]
) -> tuple[Any, list[str]]:
    """The function, and the conditions on its arguments. One that varies is kept symbolic."""
    from symloss.lift.calling.options import own_conditions
    from symloss.lift.lifting import as_callable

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
    vary: Mapping[str, Sequence[str]] | None = None,
    **options: Any,
) -> list[LossRow]:
    """Each condition goes to every loss that has its names, and each option to those it suits."""
    pairs: list[tuple[str | None, Any]]
    if isinstance(losses, Mapping):
        pairs = [(str(label), loss) for label, loss in losses.items()]
    elif (
        isinstance(losses, Iterable)
        and not isinstance(losses, str | LossRow)
        and not is_code(losses)
    ):
        pairs = [(None, loss) for loss in losses]
    else:
        pairs = [(None, losses)]
    if len(pairs) > MAX_ROWS:
        raise InputError(f"there are more than {MAX_ROWS} losses")
    items, example = [item for _, item in pairs], options.pop("example", None)
    if len(items) == 1 and not is_row_file(items[0]):
        settings = [options]
    else:
        settings = _shared_out(items, options)
    rows: list[LossRow] = []
    used: set[str] = set()
    for (label, item), own_options in zip(pairs, settings, strict=True):
        if is_row_file(item):
            rows += read_rows(Path(item))
            continue
        own, where = (where, ()) if len(pairs) == 1 else ((), where)
        if is_code(item):
            taken = own_options.get("arguments") or {}
            item, more = for_code(item, [*own, *where], vary or {}, taken)
            own = list(dict.fromkeys([*own, *more]))
            used.update(own)
        rows.append(row_for(item, own, **own_options)._replace(label=label))
    if not rows:
        raise InputError("give at least one loss")
    rows = _narrowed(rows, where, used)
    return _with_example(rows, values_as_text(example)) if example else rows


def _shared_out(items: Sequence[Any], options: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The options of each of several losses. Code takes them all, and a formula only labels.

    Beside code, or beside a formula that needs the labels, a formula for 1 and 0 stays as it is.
    """
    settings = [dict(options) if is_code(item) else {} for item in items]
    has_code = any(is_code(item) or getattr(item, "is_lifted", False) for item in items)
    for name, value in options.items():
        if value is not None and name not in ("output", "labels") and not has_code:
            raise InputError(f"{name} is for code that is given directly, and none was")
    if options.get("labels") is None:
        return settings
    typed = {k: loss for k, item in enumerate(items) if (loss := _typed(item)) is not None}
    chosen = [k for k, loss in typed.items() if rival_of(loss) is not None]
    if not chosen and not has_code:
        chosen = list(typed)
        if not chosen:
            raise InputError(
                "--labels is for a formula in y or for code, and none was given directly\n"
                "In a file, give a row labels = [1, -1]."
            )
    for k in chosen:
        settings[k] = {"labels": options["labels"]}
    return settings


def _typed(item: Any) -> Loss | None:
    """The loss, if it is a formula in y whose labels have not been chosen."""
    if is_row_file(item) or is_code(item) or hasattr(item, "loss"):  # a result, or a lift
        return None
    loss = as_loss(item)
    is_open = loss.origin is None and loss.labels is None and loss.targets is None
    return loss if is_open and loss.form in (None, "gradient") else None


def _with_example(rows: list[LossRow], example: Mapping[str, str]) -> list[LossRow]:
    """Each loss gets the values of its own parameters."""
    for name in example:
        if not any(name in row.loss.parameters for row in rows):
            raise InputError(f"the example gives a value to {name}, which no loss has free")
    result = []
    for row in rows:
        own = {name: value for name, value in example.items() if name in row.loss.parameters}
        result.append(LossRow(row.label, row.loss.given(example=own)) if own else row)
    return result


def concerns(text: str, loss: Loss) -> bool:
    return names_in(text) <= set(loss.parameters) and text not in loss.where


def _narrowed(rows: list[LossRow], where: Sequence[str], used: set[str]) -> list[LossRow]:
    used = used.union(*(row.loss.where for row in rows))
    owns = [[text for text in where if concerns(text, row.loss)] for row in rows]
    for text in where:
        if text not in used and not any(text in own for own in owns):
            raise InputError(f"--where {text} is not about the free parameters of any one loss")
    pairs = zip(rows, owns, strict=True)
    return [LossRow(row.label, row.loss.given(own)) if own else row for row, own in pairs]


def read_rows(path: Path) -> list[LossRow]:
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


def _read_row(table: Any, folder: Path) -> LossRow:
    needs_loss = 'it needs loss = "...": a formula, a catalog name or file.py:name'
    if not isinstance(table, dict):
        raise InputError(needs_loss)
    for key, value in table.items():
        if key not in _KEYS:
            raise InputError(f"there is no key {key!r}\nChoose from {', '.join(_KEYS)}.")
        if not isinstance(value, _KEYS[key]):
            kind = "text in quotes" if _KEYS[key][0] is str else "a list"
            raise InputError(f"{key} must be {kind}, not {value}")
    if "loss" not in table:
        raise InputError(needs_loss)
    text, where = table["loss"].strip(), conditions(table.get("where"))
    reading = {key: table[key] for key in _FORMULA_KEYS if key in table}
    problem = {key: table[key] for key in _PROBLEM_KEYS if key in table}
    try:
        if not is_code(text):
            loss = resolve(Loss(text, where, **reading), (), **problem)
        elif reading:
            raise InputError(f"{next(iter(reading))} is for formulas, not code")
        else:
            code = str(text)
            code = str(folder / code) if code.rpartition(":")[0].endswith(".py") else code
            loss = resolve(code, where, **problem)
    except Ambiguous as question:
        keys = [(meaning, _as_keys(option)) for meaning, option in question.readings]
        raise Ambiguous(question.doubt, keys) from None
    return LossRow(table.get("label"), loss)


def _as_keys(option: str) -> str:
    """The command line's options, as a row has them.

    >>> _as_keys("--labels 1 -1"), _as_keys("--output-arg a --target-arg b")
    ('labels = [1, -1]', 'output_arg = "a", target_arg = "b"')
    """
    option = re.sub(r"--labels (\S+) (\S+)", r"labels = [\1, \2]", option)
    option = re.sub(r"--entry (-?\d+)", r"entry = \1", option)
    option = re.sub(r"--(output|target)-arg (\w+)", r'\1_arg = "\2"', option)
    option = re.sub(r"--(output|entry) ([\w-]+)", r'\1 = "\2"', option)
    return re.sub(r'(?<=["\]]) (?=\w+ = )', ", ", option)
