"""Builds a loss from others: a sum, a multiple, or a loss of another output through a link."""

from __future__ import annotations

import ast
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from symloss.formulas.printing import show
from symloss.kernel.errors import InputError
from symloss.kernel.text.source import Source
from symloss.losses.problem import Problem
from symloss.losses.text import Formula, as_text, assumptions, symbols_in

if TYPE_CHECKING:
    from symloss.losses.loss import Loss

# What says which problem a formula is for, and so has to agree in a sum.
_TASK = ("classes", "independent", "sum_zero", "regression", "outputs", "noise", "labels")


def for_same_task(loss: Loss, formula: Any) -> Loss:
    """A formula or a catalog name, as a loss for the problem of another."""
    return type(loss)(formula, **_options(loss))


def plus(first: Loss, second: Loss) -> Loss:
    """The sum. A name that both use is one parameter."""
    if first.output != second.output:
        raise InputError(
            f"one loss is of {first.output} and the other of {second.output}\n"
            'Give them one output first, as with loss.with_link("sigmoid(z)").'
        )
    if _task_of(first) != _task_of(second):
        problems = f"{first.problem}\n  {second.problem}"
        raise InputError(f"these losses are for different problems:\n  {problems}")
    fixed = first.meaning.fixed.keys() ^ second.meaning.fixed.keys()
    if shared := fixed & {*first.parameters, *second.parameters}:
        raise InputError(
            f"{min(shared)} is fixed in one loss and free in the other: rename it in one"
        )
    formula = f"{_bracketed(formula_of(first))} + {_bracketed(formula_of(second))}"
    return _like(first, formula, second.where, second.symbols)


def times(loss: Loss, factor: Formula) -> Loss:
    """The loss times a number, or a formula in parameters."""
    text = as_text(factor)
    if roles := Source(text).names & {"y", loss.output, *loss.outputs}:
        raise InputError(f"a factor cannot depend on {min(roles)}: write that loss as one formula")
    formula = f"{_bracketed(text)}*{_bracketed(formula_of(loss))}"
    return _like(loss, formula, assumptions(factor), symbols_in(factor))


def with_link(loss: Loss, link: Formula) -> Loss:
    """The loss of the output in the link, whose value takes the place of the loss's own output."""
    text, source = as_text(link), Source(formula_of(loss))
    if loss.outputs or len(Source(text).names & {"q", "z"}) != 1:
        raise InputError('a link is a formula in the one new output, q or z, such as "sigmoid(z)"')
    if any(loss.output in _names(condition) for condition in loss.where):
        raise InputError(f"the range of {loss.output} would not carry over: leave it out first")
    formula, inner = source.text, _bracketed(text)
    for token in reversed(source.tokens):
        if token.kind == "name" and token.text == loss.output:
            formula = formula[: token.start] + inner + formula[token.end :]
    return _like(loss, formula, assumptions(link, besides="qz"), symbols_in(link), new_output=True)


def _bracketed(text: str) -> str:
    is_whole = isinstance(Source(text).tree, ast.Call | ast.Name | ast.Constant)
    return text if is_whole else f"({text})"


def _names(text: str) -> set[str]:
    return {token.text for token in Source(text).tokens}


def _task_of(loss: Loss) -> tuple[Any, ...]:
    task = "binary" if loss.problem.task == "preference" else loss.problem.task
    return task, loss.problem.classes, loss.problem.labels, loss.per_label, *_options(loss).values()


def _options(loss: Loss) -> dict[str, Any]:
    """A binary loss's labels, targets and noise go into its partial losses, if it has any."""
    return {} if loss.is_binary else {key: getattr(loss, key) for key in (*_TASK, "targets")}


def formula_of(loss: Loss) -> str:
    """The loss as one formula in y and its output."""
    if loss.problem.large_batch is not None:
        raise InputError("this loss couples a batch: combine the losses in code, and lift that")
    if (loss.is_binary and loss.reading.slopes) or (not loss.is_binary and loss.form):
        raise InputError("this loss is known only by its slope, so it has no formula to build on")
    is_plain = loss.spec.keys() <= {"loss", "where"}
    if is_plain or not loss.is_binary:
        return loss.formula
    return f"where(y == 1, {show(loss.reading.one)}, {show(loss.reading.zero)})"


def _like(
    loss: Loss, formula: str, where: tuple[str, ...], symbols: Any, *, new_output: bool = False
) -> Loss:
    """A loss with this formula, for the same task. It keeps the conditions that still apply."""
    names = _names(formula)
    kept = [text for text in (*loss.where, *where) if not _is_spent(text, names)]
    origin = None
    if loss.is_binary and (loss.origin is not None or loss.spec.keys() > {"loss", "where"}):
        known = loss.problem
        origin = Problem(known.task, known.output, known.labels, known.classes)
        if new_output:
            origin = replace(origin, output="logit" if "z" in names else "probability")
    if loss.is_binary and loss.noise:
        raise InputError("combine the losses first, and then give the noise")
    return type(loss)(
        formula,
        kept,
        origin=origin,
        per_label=loss.per_label,
        symbols={**loss.symbols, **symbols},
        **_options(loss),
    )


def _is_spent(condition: str, names: set[str]) -> bool:
    """Whether it is about parameters whose values are already written into the formula."""
    own = {token.text for token in Source(condition).tokens if token.kind == "name"}
    return own.isdisjoint(names | {"p", "N"})
