"""Turns typed or pasted text into a syntax tree, and points at the place when it cannot."""

from __future__ import annotations

import ast
import keyword
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from symloss.kernel.caching import cached_property
from symloss.kernel.errors import InputError
from symloss.kernel.meter import tick

MAX_LENGTH = 20_000  # characters
MAX_DEPTH = 100  # operations inside one another
MAX_OPERATORS = 2_000

_KEYWORDS = frozenset({"and", "or", "not", "if", "else", "True", "False", "None"})
_SPELLINGS = {
    "^": "**", "{": "(", "}": ")", "&&": "and", "||": "or",
    "\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "\N{EM DASH}": "-", "\N{HYPHEN}": "-",
    "\N{MULTIPLICATION SIGN}": "*", "\N{MIDDLE DOT}": "*", "\N{DOT OPERATOR}": "*",
    "\N{ASTERISK OPERATOR}": "*", "\N{BULLET OPERATOR}": "*", "÷": "/", "\N{DIVISION SLASH}": "/",
    "≤": "<=", "⩽": "<=", "≥": ">=", "⩾": ">=", "≠": "!=",
}  # fmt: skip
_INSTEAD = {
    "\\": "LaTeX is not read: write log(q), a/b and gamma.",
    "#": "Leave out the comment.",
    "$": "Leave out the dollar signs.",
    "@": "Write dot(a, b), with --classes N.",
    ";": "Give one formula, and repeat --where for each condition.",
    ":": "Give the expression alone; code goes in a file, as file.py:name.",
}
_SIGNS = {"√": "sqrt", "∞": "oo", "∑": "sum", "∏": "prod"}
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
_LETTER = r"[^\W\d⁰¹²³⁴⁵⁶⁷⁸⁹¼-¾⅐-⅞]"
_TOKEN = re.compile(
    rf"""(?P<skip>[\s\u200b\u2061\ufeff]+ | \\\r?\n | \breturn\b)
    | (?P<prefix>(?:np|numpy|torch|math|F|jnp|jax|tf|sp|sympy|mp|mpmath|scipy|nn|keras|self)\.
        (?:(?:nn|functional|numpy|special|math|lax|scipy|keras|backend|ops)\.)*(?=\w))
    | (?P<number>(?:[0-9]+(?:_[0-9]+)*\.?[0-9]*|\.[0-9]+)(?:[eE][-+\u2212]?[0-9]+)?)
    | (?P<fraction>[¼-¾⅐-⅞])
    | (?P<raised>⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]+)
    | (?P<name>{_LETTER}(?:{_LETTER}|[0-9])*['\u2019\u2032\u2033]* | [√∞∑∏])
    | (?P<operator>\*\*|[<>=!]=|&&|\|\||.)""",
    re.VERBOSE,
)
_LOWERED = re.compile(r"(?<=[^_])[\u1d62-\u1d6a\u2090-\u209c\u2c7c]+")  # letters
_CALLED = re.compile(r"\s*[({\uff08]")
_LIBRARY_VALUES = {"e": "E", **{name: name for name in ("E", "pi", "inf", "nan", "oo")}}
_OPERATORS = frozenset("+ - * / ** < <= == != >= > = ( ) [ ] , . & | ~ and or".split())  # noqa: SIM905


class Token(NamedTuple):
    kind: str  # number, name or operator
    text: str  # in the formula language
    start: int  # in the text as typed
    end: int
    prefix: str = ""  # dropped from before a name, such as np.


@lru_cache(maxsize=256)
def _latin(name: str) -> str:
    """The name with its Greek letters spelled out, and its subscripts and italics made plain."""
    letters = []
    name = _LOWERED.sub(r"_\g<0>", name)  # or p with a lowered i would be pi
    for letter in unicodedata.normalize("NFKC", _SIGNS.get(name, name)):
        words = unicodedata.name(letter, "").replace("LAMDA", "LAMBDA").split()
        if len(words) == 4 and words[0] == "GREEK":
            letter = words[3].lower() if words[1] == "SMALL" else words[3].title()
        letters.append(letter)
    return re.sub("[\u2019\u2032]", "'", "".join(letters))


def _is_off_line(token: Token) -> bool:
    """Whether it is a raised letter or sign, or a lowered sign, which plain text would misplace."""
    if token.text.isascii():
        return False
    kinds = {"name": ("<super>",), "operator": ("<super>", "<sub>")}.get(token.kind, ())
    return any(unicodedata.decomposition(letter).startswith(kinds) for letter in token.text)


class Source:
    """A formula's text and tokens. Python parses only a skeleton of it, and nothing is run."""

    def __init__(self, text: str) -> None:
        if len(text) > MAX_LENGTH:
            raise InputError(f"the formula has {len(text)} characters; the limit is {MAX_LENGTH}")
        tick(500 + 200 * len(text))
        self.text = text
        self._attributes: dict[str, bool] = {"pi": False, "E": False}  # whether after ``self.``
        self.tokens = list(self._scan())
        if not self.tokens:
            raise InputError("the formula is empty")
        self._columns: list[int] = []

    def error(self, problem: str, place: Token | ast.expr, fix: str = "") -> InputError:
        """An error that shows the text, marks the place, and gives the fix."""
        start, end = self.span(place)
        first, last = max(0, start - 60), min(end, start + 60) + 30
        line = "".join(c if c.isprintable() else " " for c in self.text[first:last])
        before, after = "..." * (first > 0), "..." * (last < len(self.text))
        marker = " " * (len(before) + start - first) + "^" * max(1, min(end, last) - start)
        return InputError(
            "\n".join([problem, f"  {before}{line}{after}", f"  {marker}", fix]).strip()
        )

    def span(self, place: Token | ast.expr) -> tuple[int, int]:
        if isinstance(place, Token):
            return place.start, place.end
        return self._at(place.col_offset).start, self._at((place.end_col_offset or 1) - 1).end

    def prefix(self, name: ast.Name) -> str:
        return self._at(name.col_offset).prefix

    def rewritten(self, *edits: tuple[int, int, str]) -> str:
        """A fix: the text with some spans, given in order, replaced."""
        text = self.text
        for start, end, new in reversed(edits):
            text = text[:start] + new + text[end:]
        if len(text) > 200:
            text = f"... {text[max(0, edits[0][0] - 40) : edits[0][0] + 60]} ..."
        return "Write: " + " ".join(text.split())

    def renamed(self, old: str, new: str) -> str:
        return self.rewritten(*((t.start, t.end, new) for t in self.tokens if t.text == old))

    def find(self, name: str) -> Token:
        return next(token for token in self.tokens if token.text == name)

    @property
    def spelled(self) -> str:
        """The tokens as the formula language spells them, with a space between each two."""
        return " ".join(token.text for token in self.tokens)

    @property
    def tree(self) -> ast.expr:
        """The syntax tree. Each number is a ``Constant`` that holds its digits as a string."""
        return self.nodes[0]

    @cached_property
    def nodes(self) -> list[ast.expr]:
        """The tree, and then every expression in it."""
        self._check_brackets()
        self._check_neighbours()
        return self._parse()

    @property
    def names(self) -> set[str]:
        """Every name that is not called as a function."""
        called = {node.func for node in self.nodes if isinstance(node, ast.Call)}
        return {node.id for node in self.nodes if isinstance(node, ast.Name) and node not in called}

    def _scan(self) -> Iterator[Token]:
        prefix, raised = "", False  # of the match before
        for match in _TOKEN.finditer(self.text):
            kind, text, (start, end) = match.lastgroup or "", match[0], match.span()
            if kind == "skip":
                continue
            typed = Token(kind, text, start, end)
            plain = unicodedata.normalize("NFKC", text)  # as for full-width brackets
            if _is_off_line(typed) or (raised and (kind == "raised" or plain in ("**", "^", "."))):
                fix = "Write a power as x**(a - 1) or (x**2)**3, and a positive part as max(x, 0)."
                raise self.error(
                    "of raised or lowered text, only x², x⁻¹ and x₁ are read", typed, fix
                )
            if kind == "raised":
                power = text.translate(_RAISED)
                yield Token("operator", "**", start, end)
                if power.startswith("-"):
                    yield Token("operator", "-", start, end)
                yield Token("number", power.lstrip("-"), start, end)
            elif kind == "fraction":
                above, _, below = plain.partition("\N{FRACTION SLASH}")
                for part in ("(", above, "/", below, ")"):
                    yield Token("number" if part.isdigit() else "operator", part, start, end)
            elif kind == "number":
                yield Token(kind, text.replace("_", "").replace("\N{MINUS SIGN}", "-"), start, end)
            elif kind == "name":
                name = _latin(text)
                if not name.isascii() or not name.rstrip("'").isidentifier():
                    fix = "Use Latin or Greek letters. The model's output is q, or z for a score."
                    raise self.error(f"{text} cannot be a name", typed, fix)
                if not _CALLED.match(self.text, end):
                    name = self._value(prefix, name, typed)
                yield Token("operator" if name in _KEYWORDS else kind, name, start, end, prefix)
            elif kind == "operator":
                token = Token(kind, _SPELLINGS.get(plain, plain), start, end)
                if token.text not in _OPERATORS:
                    fix = _INSTEAD.get(plain, "")
                    raise self.error(f"{text!r} has no meaning in a formula", token, fix)
                yield token
            prefix, raised = text if kind == "prefix" else "", kind == "raised"

    def _value(self, prefix: str, name: str, place: Token) -> str:
        """The name of a value without its prefix, which must not turn it into another value."""
        attribute = prefix.startswith("self.")
        if prefix and not attribute:
            if name not in _LIBRARY_VALUES:
                fix = "The constants are pi and E. Write a parameter without a prefix."
                raise self.error(f"{prefix}{name} is not a known constant", place, fix)
            return _LIBRARY_VALUES[name]
        if self._attributes.setdefault(name, attribute) != attribute:
            problem = f"self.{name} would be read as {name}, which has a meaning already"
            raise self.error(problem, place, f"Give self.{name} another name.")
        return name

    def _check_brackets(self) -> None:
        opened: list[Token] = []
        for token in self.tokens:
            if token.text in ("(", "["):
                opened.append(token)
                if len(opened) > MAX_DEPTH:
                    raise self.error(f"the limit on nesting is {MAX_DEPTH} levels", token)
            elif opened and opened[-1].text + token.text in ("()", "[]"):
                opened.pop()
            elif token.text in (")", "]"):
                fix = self.rewritten((token.start, token.end, ""))
                raise self.error("unbalanced brackets: this one was never opened", token, fix)
        if opened:
            closers = "".join(")" if token.text == "(" else "]" for token in reversed(opened))
            fix = self.rewritten((self.tokens[-1].end, len(self.text), closers))
            raise self.error("unbalanced brackets: this one is never closed", opened[-1], fix)

    def _check_neighbours(self) -> None:
        operators = [t for t in self.tokens if t.kind == "operator" and t.text not in "()[],"]
        if len(operators) > MAX_OPERATORS:
            raise self.error(f"the limit is {MAX_OPERATORS} operators", operators[MAX_OPERATORS])
        for left, right in zip(self.tokens, self.tokens[1:], strict=False):
            if left.kind == "operator" and left.text not in (")", "]"):
                continue
            opens = ("(", "[") if left.kind == "number" else ("(",)  # softmax(z)[y] is an index
            if right.kind != "operator" or (left.kind != "name" and right.text in opens):
                gap = Token("operator", "", left.end, right.start)
                fix = self.rewritten((left.end, left.end + _blanks(self.text[left.end :]), "*"))
                if "in" in (left.text, right.text):
                    fix = "Write a range as 1<=R<=2."
                elif left.kind == "name":
                    fix = "Write a*b for a product, and log(q) for a function."
                elif left.kind == right.kind and self.tokens[0].text == "[":
                    fix = "Put commas between the entries of a list."
                raise self.error("an operator or a bracket is missing here", gap, fix)

    def _at(self, column: int) -> Token:
        return self.tokens[max(0, bisect_right(self._columns, column) - 1)]

    def _parse(self) -> list[ast.expr]:
        words, column = [], 0
        for token in self.tokens:
            unreadable = token.kind == "name" and (
                keyword.iskeyword(token.text) or "'" in token.text
            )
            words.append("0" if token.kind == "number" else "_" if unreadable else token.text)
            self._columns.append(column)
            column += len(words[-1]) + 1
        try:
            tree = ast.parse(" ".join(words), mode="eval").body
        except SyntaxError as error:
            raise self._explain(self._at((error.offset or column) - 1)) from None
        except (RecursionError, MemoryError):
            raise InputError(f"the limit on nesting is {MAX_DEPTH} levels") from None
        nodes = [node for node in ast.walk(tree) if isinstance(node, ast.expr)]
        for node in nodes:
            if isinstance(node, ast.Name):
                node.id = self._at(node.col_offset).text
            elif isinstance(node, ast.Constant) and type(node.value) is int:
                node.value = self._at(node.col_offset).text
        return nodes

    def _explain(self, token: Token) -> InputError:
        if any(other.text == "|" for other in self.tokens):
            return self.error("bars are not read", self.find("|"), "Write abs(x) for |x|.")
        if token.text == "=":
            fix = "Write == to compare. Give a loss without its left-hand side, such as 'L ='."
            return self.error("= cannot stand here", token, fix)
        return self.error("the formula cannot be read here", token, "Is a term missing?")


def _blanks(text: str) -> int:
    return len(text) - len(text.lstrip())


def called(node: ast.Call) -> str:
    """The name of the function or method."""
    return str(getattr(node.func, "id", None) or getattr(node.func, "attr", ""))


def names_in(node: ast.AST) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


def whole_number(node: ast.expr) -> int | None:
    """The value of a short integer literal, with its sign."""
    match node:
        case ast.Constant(value=str(digits)) if digits.isdigit() and len(digits) < 10:
            return int(digits)
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant() as inner):
            value = whole_number(inner)
            return value and -value
    return None
