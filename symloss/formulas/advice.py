"""What a user probably meant by text that the kernel refuses.

The kernel says what is wrong and where, and names the kind of mistake. This module words the last
line of the error. It is asked only about text that is already refused, so no proof rests on it.

>>> from symloss.kernel.text.source import Source
>>> Source("2*(q - y").tree
Traceback (most recent call last):
symloss.kernel.errors.InputError: unbalanced brackets: this one is never closed
  2*(q - y
    ^
Write: 2*(q - y)
"""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Collection
from difflib import get_close_matches
from typing import Any

from symloss.kernel.functions import KEYS
from symloss.kernel.text.parser import RESERVED_NAMES
from symloss.kernel.text.source import Advice, Source, Token

_FIXED = {
    "raised text": "Write a power as x**(a - 1) or (x**2)**3, and a positive part as max(x, 0).",
    "foreign name": "Use Latin or Greek letters. The model's output is q, or z for a score.",
    "library value": "The constants are pi and E. Write a parameter without a prefix.",
    "bars": "Write abs(x) for |x|.",
    "equals sign": "Write == to compare. Give a loss without its left-hand side, such as 'L ='.",
    "syntax": "Is a term missing?",
    "range of a constant": "Rename the parameter.",
    "two values": "Repeat --where for each.",
    "no form": "For a margin u, add --form margin; for an error function f(u), add --form f.",
    "no argument": "For example: u**2",
}
_FOR_CHARACTER = {
    "\\": "LaTeX is not read: write log(q), a/b and gamma.",
    "#": "Leave out the comment.",
    "$": "Leave out the dollar signs.",
    "@": "Write dot(a, b), with --classes N.",
    ";": "Give one formula, and repeat --where for each condition.",
    ":": "Give the expression alone; code goes in a file, as file.py:name.",
}
_USUAL_OUTPUTS = {
    **dict.fromkeys(("x", "s", "Q", "y_pred", "yhat", "y_hat", "pred", "input"), "q"),
    **dict.fromkeys(("prob", "probs"), "q"),
    **dict.fromkeys(("Z", "logits", "score"), "z"),
    **dict.fromkeys(("p_t", "pt"), "(y*q + (1-y)*(1-q))"),
}
_FROM_TENSORFLOW = {
    r"\b(K|(tf\.)?keras\.backend)\.epsilon\(\)": "1e-7",
    r"\b(K|tf|keras)\.((math|nn|keras|backend|ops)\.)*": "",
    r"\b(reduce_)?mean\(": "(",
    r",\s*axis\s*=\s*-?\d": "",
    r"\breduce_": "",
    r"\bclip_by_value\b": "clip",
    r"\by_true\b": "y",
    r"\by_pred\b": "q",
}
_USUAL_LABELS = dict.fromkeys(("t", "Y", "y_true", "target", "targets", "label", "labels"), "y")


def advise(kind: str, source: Source, *details: Any) -> Advice:
    """The advice for a kind of mistake, given the details that the kernel reports with it."""
    if kind == "missing role":
        return _missing_role(source)
    if kind in _FIXED:
        return Advice(_FIXED[kind])
    return Advice(_WORDED[kind](source, *details))


def rewritten(source: Source, *edits: tuple[int, int, str]) -> str:
    """The advice to write the text with some spans, given in order, replaced."""
    text = source.text
    for start, end, new in reversed(edits):
        text = text[:start] + new + text[end:]
    if len(text) > 200:
        first = edits[0][0]
        text = f"... {text[max(0, first - 40) : first + 60]} ..."
    return "Write: " + " ".join(text.split())


def renamed(source: Source, old: str, new: str) -> str:
    """The advice to write one name for another."""
    return rewritten(source, *((t.start, t.end, new) for t in source.tokens if t.text == old))


def _unopened(source: Source, bracket: Token) -> str:
    return rewritten(source, (bracket.start, bracket.end, ""))


def _unclosed(source: Source, opened: list[Token]) -> str:
    closers = "".join(")" if token.text == "(" else "]" for token in reversed(opened))
    return rewritten(source, (source.tokens[-1].end, len(source.text), closers))


def _missing_operator(source: Source, left: Token, right: Token) -> str:
    if "in" in (left.text, right.text):
        return "Write a range as 1<=R<=2."
    if left.kind == "name":
        return "Write a*b for a product, and log(q) for a function."
    if left.kind == right.kind and source.tokens[0].text == "[":
        return "Put commas between the entries of a list."
    rest = source.text[left.end :]
    blanks = len(rest) - len(rest.lstrip())
    return rewritten(source, (left.end, left.end + blanks, "*"))


def _reversed_comparison(source: Source, equals: Token, sign: Token) -> str:
    return rewritten(source, (equals.start, sign.end, sign.text + "="))


def _stray_name(source: Source, name: str, known: list[str]) -> str:
    close = [other for other in known if other.lower() == name.lower()]
    close += get_close_matches(name, known, 1, 0.5)
    if close:
        return renamed(source, name, close[0])
    return f"Its names are: {', '.join(known)}." if known else "It has no parameters."


def _posterior_in_loss(source: Source) -> str:
    if source.names & {"q", "z"}:
        return "Write y for the label, or rename a parameter."
    return renamed(source, "p", "q")


def _label_subscript(_: Source, name: str) -> str:
    vector = name.removesuffix("_y")
    return f"Write where(y == 1, a, b), or {vector}[y] with --classes; or rename it."


def _role_in_form(source: Source, name: str) -> str:
    if name == "y":
        return "Leave out --form for a loss in q and y."
    return renamed(source, name, "u")


def _missing_role(source: Source) -> Advice:
    """Put right the names that usually stand for the output and the label."""
    meant = {}
    for own, usual in (({"q", "z"}, _USUAL_OUTPUTS), ({"y"}, _USUAL_LABELS)):
        used = [name for name in usual if name in source.names]
        if used and source.names.isdisjoint(own):
            meant[used[0]] = usual[used[0]]
    tokens = [token for token in source.tokens if token.text in meant]
    if not tokens:
        return Advice("Write the loss for both labels, 1 and 0, as in -y*log(q) - (1-y)*log(1-q).")
    return Advice(rewritten(source, *((t.start, t.end, meant[t.text]) for t in tokens)), tokens[0])


def _without_tensorflow(source: Source) -> str:
    text = source.text
    for pattern, plain in _FROM_TENSORFLOW.items():
        text = re.sub(pattern, plain, text)
    return (
        f"Write the loss of one example with plain names: {' '.join(text.split())[:200]}\n"
        "A sum over classes needs --classes N. Keras 3 code can be given as file.py:name."
    )


def _unknown_function(source: Source, name: str, call: ast.Call, fixed: Collection[str]) -> str:
    if re.search(r"\b(tf|keras)\.", source.text):
        return _without_tensorflow(source)
    if name in ("mean", "sum"):
        return f"Give the loss of one example, without {name}(); over classes, add --classes N."
    if name in ("softmax", "log_softmax", "logsumexp"):
        return "It is for a loss of several classes: add --classes N, or --classes any."
    start, end = source.span(call.func)
    # Not the other names, or gamma(1 - q), which lacks a *, would be taken for lgamma(1 - q).
    close = get_close_matches(name.lower(), sorted(RESERVED_NAMES), 1, 0.7)
    if close and isinstance(call.func, ast.Name):
        return rewritten(source, (start, end, close[0]))
    if name.endswith(("loss", "Loss", "entropy", "logits")):
        return "Give a name from 'symloss list', or code in a file, as file.py:name."
    if len(name) == 1 or name in source.names or name in fixed:
        return rewritten(source, (end, end, "*"))
    known = ", ".join(sorted({*KEYS.values(), "polygamma", "max", "min", "where"}))
    return f"Write {name}*(...) for a product. The functions are {known}."


def _lowered_index(source: Source, names: list[Token]) -> str:
    edits = []
    for token in names:
        vector, _, index = token.text.rpartition("_")
        edits.append((token.start, token.end, f"{vector}[{index}]"))
    return rewritten(source, *edits)


_WORDED: dict[str, Callable[..., str]] = {
    "character": lambda _, character: _FOR_CHARACTER.get(character, ""),
    "attribute": lambda _, name: f"Give self.{name} another name.",
    "unopened bracket": _unopened,
    "unclosed bracket": _unclosed,
    "missing operator": _missing_operator,
    "unknown function": _unknown_function,
    "tensorflow": _without_tensorflow,
    "plain e": lambda source: renamed(source, "e", "E"),
    "reversed comparison": _reversed_comparison,
    "stray name": _stray_name,
    "posterior in a loss": _posterior_in_loss,
    "two outputs": lambda source: renamed(source, "q", "sigmoid(z)"),
    "label subscript": _label_subscript,
    "role in a form": _role_in_form,
    "lowered index": _lowered_index,
}
