"""Splits LaTeX into tokens, without the commands that only affect its looks."""

from __future__ import annotations

import re
from typing import NamedTuple

from symloss.kernel.errors import InputError
from symloss.kernel.text.source import MAX_LENGTH

_WORDS = r"operatorname\*?|mathrm|mathit|mathsf|text|textrm|textit|mbox"
_TOKEN = re.compile(
    rf"""(?P<skip>\s+|\$|~|\\[,;:!\ ()\[\]]|\\(?:label|tag)\{{[^{{}}]*\}}
        | \\(?:begin|end)\{{(?:equation|displaymath)\*?\}}
        | \\(?:left|right|[bB]igg?[lrm]?|q?quad|displaystyle|textstyle|limits|nonumber)(?![A-Za-z]))
    | (?P<word>\\(?:{_WORDS})\s*\{{[^{{}}]*\}})
    | (?P<command>\\(?:begin|end)\{{\w+\}}|\\[A-Za-z]+|\\.)
    | (?P<number>[0-9]+(?:\.[0-9]+)?|\.[0-9]+)
    | (?P<letters>[^\W\d_]+)
    | (?P<sign><=|>=|==|!=|\*\*|.)""",
    re.VERBOSE,
)
_SIGNS = {
    **dict.fromkeys((r"\le", r"\leq", r"\leqslant", "≤"), "<="),
    **dict.fromkeys((r"\ge", r"\geq", r"\geqslant", "≥"), ">="),
    **dict.fromkeys((r"\ne", r"\neq", "≠"), "!="),
    **dict.fromkeys((r"\cdot", r"\times", "·"), "*"),
    **dict.fromkeys((r"\lvert", r"\rvert", r"\vert"), "|"),
    **dict.fromkeys((r"\land", r"\wedge"), "and"),
    **dict.fromkeys((r"\lor", r"\vee"), "or"),
    **dict.fromkeys((r"\tfrac", r"\dfrac"), r"\frac"),
    r"\lt": "<", r"\gt": ">", "=": "==", "**": "^", r"\div": "/", "\N{MINUS SIGN}": "-",
    r"\lbrace": r"\{", r"\rbrace": r"\}",
}  # fmt: skip
# What Python makes of \frac, \beta, \alpha, \right, \times and \varphi in a string that is not raw.
_SWALLOWED = re.compile(r"\frac|\x08(eta|ig|egin)|\alpha|\right|\t(imes|ext|anh|heta)|\var")
_SIGNS_OF_LATEX = re.compile(r"\\[A-Za-z(\[{|]|^\s*\$")


class Token(NamedTuple):
    kind: str  # word, command, number, letters, sign or end
    text: str
    start: int
    end: int


def is_latex(text: str) -> bool:
    r"""Whether the text has a LaTeX command, or is between dollar signs.

    >>> is_latex(r"\log q"), is_latex("$x^2$"), is_latex("x^2")
    (True, True, False)
    """
    if _SWALLOWED.search(text):
        raise InputError(
            "Python has turned a backslash in this LaTeX into a control character\n"
            r'Write it as a raw string, such as r"\frac{x}{2}".'
        )
    return _SIGNS_OF_LATEX.search(text) is not None


def tokens_of(text: str) -> list[Token]:
    """The tokens, and one that marks the end. A sentence's closing stop or comma is left out."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"the formula has {len(text)} characters; the limit is {MAX_LENGTH}")
    tokens = []
    for match in _TOKEN.finditer(text):
        kind, spelled = match.lastgroup or "", match[0]
        if kind == "word":
            spelled = spelled[spelled.index("{") + 1 : -1].strip()
        if spelled in _SIGNS or (kind in ("word", "letters") and spelled in ("and", "or")):
            spelled = _SIGNS.get(spelled, spelled)
            kind = "command" if spelled.startswith("\\") else "sign"
        if kind != "skip" and spelled:
            tokens.append(Token(kind, spelled, *match.span()))
    if tokens and tokens[-1].text in (".", ","):
        tokens.pop()
    return [*tokens, Token("end", "", len(text), len(text))]
