"""The labelled losses of a table or a plot: from arguments, or from a TOML file."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from symloss.analysis.cfm.driver import cfm
from symloss.analysis.cfm.merit import Merit
from symloss.analysis.documents.row_files import MAX_ROWS, TASK_KEYS, read_rows
from symloss.analysis.drivers import analyze_loss
from symloss.analysis.operands import Operand, is_code, resolve
from symloss.analysis.tasks import rival_of
from symloss.kernel.classes.reading import ClassLosses
from symloss.kernel.errors import InputError
from symloss.kernel.regression.reading import RegressionLoss
from symloss.kernel.terms import NIL, ONE, TRUE, call, var
from symloss.kernel.text.parser import parse_formula
from symloss.losses.catalog import look_up
from symloss.losses.loss import Loss, as_loss, class_count
from symloss.losses.problem import USUAL_LABELS
from symloss.losses.sharing import names_in
from symloss.losses.text import Where, as_text, values_as_text
from symloss.numeric.evaluation import evaluate
from symloss.render.text.notation import Notation, Symbols, notation_for
from symloss.render.text.prose import Text, say, series
from symloss.results.binary import Analysis
from symloss.results.cfm import FigureOfMerit
from symloss.results.classes import ClassAnalysis
from symloss.results.regression import RegressionAnalysis

Subject: TypeAlias = "Operand | Found"
Losses: TypeAlias = "Subject | os.PathLike[str] | Iterable[Subject] | Mapping[str, Subject]"
Posed: TypeAlias = "Loss | Merit"
Found: TypeAlias = "Analysis | ClassAnalysis | RegressionAnalysis | FigureOfMerit"

# Options that pose the problem of every loss that is given directly, be it code or a formula.
_TASK = (*TASK_KEYS, "cfm")


class LossRow(NamedTuple):
    """``analysis`` is given if the caller already had it."""

    label: str | None
    loss: Posed
    analysis: Found | None = None
    label_tex: str | None = None

    def given(self, where: Where = (), example: Mapping[str, str] | None = None) -> LossRow:
        """The row under further conditions, for which an analysis that it had does not hold."""
        return self._replace(loss=self.loss.given(where, example=example), analysis=None)


def is_row_file(item: object) -> bool:
    return isinstance(item, os.PathLike) or (
        isinstance(item, str) and item.lower().endswith(".toml")
    )


def row_for(subject: Any, where: Sequence[str] = (), **options: Any) -> LossRow:
    """The ``options`` are those of ``analyze``, or ``cfm=True`` with those of ``cfm``."""
    options = {name: x for name, x in options.items() if x is not None and x is not False}
    if isinstance(subject, FigureOfMerit):
        record = subject.to_dict()
        merit = Merit(record["cfm"], tuple(record["where"]), record["classes"])
        return (
            _merit_row(merit, where, options) if where or options else LossRow(None, merit, subject)
        )
    if isinstance(subject, Merit) or options.get("cfm"):
        if is_code(subject):
            raise InputError("a figure of merit is a formula in the margin d, and not code")
        merit = subject if isinstance(subject, Merit) else Merit(as_text(subject))
        return _merit_row(merit, where, options)
    if isinstance(subject, Analysis | ClassAnalysis | RegressionAnalysis):
        if not where and not options:
            return LossRow(None, subject.loss, subject)
        subject = subject.loss
    return LossRow(None, resolve(subject, where, **options))


def _merit_row(merit: Merit, where: Sequence[str], options: Mapping[str, Any]) -> LossRow:
    for name in sorted(options.keys() - {"cfm", "classes", "example"}):
        raise InputError(f"--{name.replace('_', '-')} is for a loss, and not for a figure of merit")
    merit = replace(merit, classes=class_count(options.get("classes", merit.classes)))
    example = values_as_text(options.get("example", {}))
    return LossRow(None, merit.given(where, example=example).checked())


def result_of(row: LossRow, *, theory: bool = False, **settings: Any) -> Found:
    """The row's own analysis, or a new one. ``settings`` are the timeout and the progress."""
    loss, known = row.loss, row.analysis
    if isinstance(known, Analysis) and theory:
        return known.with_theory(settings.get("timeout"))
    if isinstance(known, ClassAnalysis) and theory and "noise_tolerant" not in known.properties:
        known = None
    if known is not None:
        return known
    if isinstance(loss, Merit):
        return cfm(loss.formula, loss.where, classes=loss.classes, example=loss.example, **settings)
    return analyze_loss(loss, theory=theory, **settings)


def notation_of(rows: Sequence[LossRow], symbols: Symbols) -> Notation:
    names: list[str] = []
    for loss in (row.loss for row in rows):
        names += [*loss.parameters, *loss.meaning.fixed]
        if isinstance(loss, Merit):
            names += ["d", "sigma"]
        elif isinstance(loss.meaning, ClassLosses):
            names += loss.meaning.loss.free
        else:
            names += loss.outputs
    return notation_for(symbols, list(dict.fromkeys(names)))


def problem_phrases(loss: Posed) -> list[Text]:
    """What a row or a curve must say of its problem, where a reader would not assume it."""
    phrases = []
    if isinstance(loss.classes, int):
        phrases.append(say("{} classes", str(loss.classes)))
    if isinstance(loss, Merit):
        return phrases
    problem = loss.problem
    if problem.large_batch is not None:
        phrases.append(say("large batches"))
    if isinstance(loss.meaning, RegressionLoss):
        return [*phrases, say("real {}", var("y"))] if loss.meaning.labels is TRUE else phrases
    flags = {
        "independent outputs": loss.independent,
        "scores that add up to 0": loss.sum_zero,
        "for each label": problem.task == "multilabel",
    }
    phrases += [say("{}", words) for words, is_so in flags.items() if is_so]
    if problem.labels != USUAL_LABELS or loss.labels is not None or rival_of(loss) is not None:
        phrases.append(say("labels {} and {}", *map(parse_formula, problem.labels)))
    if problem.labels != USUAL_LABELS and loss.origin is not None:
        # The catalog's formulas, and those read from code, call the two classes 1 and 0.
        phrases.append(say("written as {} and {}", (var("y"), "=", ONE), NIL))
    if problem.output == "log-probability":
        phrases.append(say("output {}", call("log", var("q"))))
    if loss.noise:
        rates = loss.noise[:1] if len(set(loss.noise)) == 1 else loss.noise
        phrases.append(say("label noise {}", series(map(parse_formula, rates))))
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
            rows += [LossRow(x.label, x.loss, None, x.label_tex) for x in read_rows(Path(item))]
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
    """The options of each of several losses.

    Code takes them all. A formula takes those of the task, and a form unless it is the catalog's.
    Beside code, or beside a formula that needs the labels, a formula for 1 and 0 stays as it is.
    """
    options = {name: x for name, x in options.items() if x is not None and x is not False}
    task = {name: options[name] for name in _TASK if name in options}
    form = {"form": options.pop("form")} if "form" in options else {}
    settings = []
    for item in items:
        if is_code(item):
            settings.append(dict(options))
        elif is_row_file(item):
            settings.append({})
        else:
            settings.append(task | (form if isinstance(item, str) and not look_up(item) else {}))
    has_code = any(is_code(item) or getattr(item, "is_lifted", False) for item in items)
    for name in (*options, *form):
        if (
            name not in ("output", "labels")
            and not has_code
            and not any(name in x for x in settings)
        ):
            subject = "a loss" if name in (*_TASK, "form") else "code"
            raise InputError(f"{name} is for {subject} that is given directly, and none was")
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
        settings[k] = settings[k] | {"labels": options["labels"]}
    return settings


def _typed(item: Any) -> Loss | None:
    """The loss, if it is a formula in y whose labels have not been chosen."""
    if is_row_file(item) or is_code(item) or isinstance(item, Merit | FigureOfMerit):
        return None
    if hasattr(item, "loss"):  # a result, or a lift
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
        result.append(row.given(example=own) if own else row)
    return result


def concerns(text: str, loss: Posed) -> bool:
    """Whether the condition is about what is free in the loss, and is new to it."""
    free, meaning = set(loss.parameters), loss.meaning
    if isinstance(meaning, ClassLosses):
        free.update(meaning.loss.free)
    elif isinstance(meaning, RegressionLoss):
        free.update(["y", *meaning.outputs])
    elif not isinstance(loss, Merit):
        free.add("p")
    return names_in(text) <= free and text not in loss.where


def _narrowed(rows: list[LossRow], where: Sequence[str], used: set[str]) -> list[LossRow]:
    used = used.union(*(row.loss.where for row in rows))
    owns = [[text for text in where if concerns(text, row.loss)] for row in rows]
    for text in where:
        if text not in used and not any(text in own for own in owns):
            raise InputError(f"--where {text} is not about the free parameters of any one loss")
    pairs = zip(rows, owns, strict=True)
    return [row.given(own) if own else row for row, own in pairs]
