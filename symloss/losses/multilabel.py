"""Takes a multi-label loss apart into the binary loss of one label.

If the loss is a sum of one term for each label, then so is its risk, and each term sees only its
own label's probability. So each output minimises a binary risk, however the labels go together.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from symloss.kernel.errors import InputError
from symloss.kernel.text.parser import parse_formula
from symloss.kernel.text.source import Source, called, names_in
from symloss.numeric.evaluation import evaluate

_TOTALS = ("sum", "mean")
_OF_A_WHOLE_ROW = (*_TOTALS, "prod", "softmax", "log_softmax", "logsumexp", "cumsum")
_LIST = re.compile(r"\s*(\w+)\s*=\s*\[(.*)\]\s*", re.DOTALL)
_MOST_CASES = 6  # kinds of label that are listed one by one; more are given a range


class OneLabel(NamedTuple):
    """``values`` holds, for each parameter that differs by label, its value for each label."""

    formula: str
    where: tuple[str, ...]
    values: Mapping[str, tuple[str, ...]]


def one_label(formula: str, where: Sequence[str], count: int | str) -> OneLabel:
    """The loss of any one of ``count`` labels.

    >>> loss = one_label("sum(softplus(z) - w[i]*y*z)", ["w=[1, 3, 1]"], 3)
    >>> loss.formula, loss.where
    ('(softplus(z) - w*y*z)', ('w == 1 or w == 3',))
    """
    if count != "any" and not (type(count) is int and count >= 1):
        raise InputError(f"--classes takes the number of labels, or any, not {count}")
    text = _without_totals(Source(formula))
    conditions, values = [], {}
    for condition in where:
        if listed := _LIST.fullmatch(condition):
            values[listed[1]] = _numbers(listed[1], listed[2], count)
        else:
            conditions.append(condition)
    if "N" in Source(text).names:
        conditions.append("N>=1" if count == "any" else f"N={count}")
    return OneLabel(text, (*conditions, *_range_of(values)), values)


def _without_totals(source: Source) -> str:
    totals = [node for node in source.nodes if _is_total(node)]
    if not (_is_sum_of_totals(source.tree) if totals else _is_one_term(source.tree)):
        raise InputError(
            "the formula is not a sum of one term for each label\n"
            "What such a loss learns depends on how the labels go together, and not only on each "
            "one's probability. Write it as sum(...) of a formula in one y and one output."
        )
    has_sum = any(called(node) == "sum" for node in totals if isinstance(node, ast.Call))
    dropped: set[int] = set()
    tokens = source.tokens
    words = [source.text[token.start : token.end] for token in tokens]
    for k, token in enumerate(tokens):
        if token.text in _TOTALS and k + 1 < len(tokens) and tokens[k + 1].text == "(":
            # Beside a sum, a mean counts for less. On its own, the common factor changes nothing.
            words[k] = "1/N*" if token.text == "mean" and has_sum else ""
        elif token.text == "[":
            dropped.update((k, k + 1, k + 2))
    pieces, position = [], 0
    for k, token in enumerate(tokens):
        if token.start < position:
            continue  # one typed character, such as a raised 2, may be several tokens
        gap = source.text[position : token.start]
        if k not in dropped:
            pieces.append(gap.removesuffix(token.prefix) if token.text in _TOTALS else gap)
            pieces.append(words[k])
        position = token.end
    return "".join(pieces)


def _is_total(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and called(node) in _TOTALS


def _is_sum_of_totals(node: ast.expr) -> bool:
    match node:
        case ast.Call(func=ast.Name(), args=[term]) if _is_total(node):
            return _is_one_term(term)
        case ast.UnaryOp(op=ast.USub() | ast.UAdd(), operand=inner):
            return _is_sum_of_totals(inner)
        case ast.BinOp(left=left, op=ast.Add() | ast.Sub(), right=right):
            return _is_sum_of_totals(left) and _is_sum_of_totals(right)
        case ast.BinOp(left=left, op=ast.Mult(), right=right) if _is_constant(left):
            return _is_sum_of_totals(right)
        case ast.BinOp(left=left, op=ast.Mult() | ast.Div(), right=right):
            return _is_sum_of_totals(left) and _is_constant(right)
    return False


def _is_constant(node: ast.expr) -> bool:
    has_index = any(isinstance(part, ast.Subscript) for part in ast.walk(node))
    return _is_one_term(node) and not has_index and names_in(node).isdisjoint("yqz")


def _is_one_term(node: ast.expr) -> bool:
    """Whether it sees only one label's y, output and parameters."""
    indices = set()
    for part in ast.walk(node):
        match part:
            case ast.Call(args=args):
                is_extreme = called(part) in ("max", "min") and len(args) < 2
                if is_extreme or called(part) in _OF_A_WHOLE_ROW:
                    return False
            case ast.Subscript(value=ast.Name(), slice=ast.Name(id="i") as index):
                indices.add(index)
            case ast.Subscript():
                return False
            case ast.Name(id="i") if part not in indices:
                return False
    return True


def _numbers(name: str, text: str, count: int | str) -> tuple[str, ...]:
    values = tuple(value.strip() for value in text.strip().rstrip(",").split(","))
    if len(values) != count:
        raise InputError(f"{name} has {len(values)} values: it needs --classes {len(values)}")
    for value in set(values):
        try:
            evaluate(parse_formula(value))
        except (ArithmeticError, KeyError):
            raise InputError(f"each value of {name} must be a number, unlike {value}") from None
    return values


def _range_of(values: Mapping[str, tuple[str, ...]]) -> list[str]:
    """Conditions that every label's parameters meet."""
    conditions, varying = [], {}
    for name, column in values.items():
        if len(set(column)) == 1:
            conditions.append(f"{name}={column[0]}")
        else:
            varying[name] = column
    cases = list(dict.fromkeys(zip(*varying.values(), strict=True)))
    if len(cases) > _MOST_CASES:
        for name, column in varying.items():
            ordered = sorted(set(column), key=lambda value: evaluate(parse_formula(value)))
            conditions.append(f"{ordered[0]} <= {name} <= {ordered[-1]}")
    elif cases:
        each = (" and ".join(map("{} == {}".format, varying, case)) for case in cases)
        conditions.append(" or ".join(each))
    return conditions
