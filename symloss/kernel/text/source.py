"""Turns typed or pasted text into a syntax tree, and points at the place when it cannot."""

from __future__ import annotations

import ast
import keyword
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Any, ClassVar, NamedTuple

from symloss.kernel.caching import cached_property
from symloss.kernel.errors import InputError
from symloss.kernel.meter import tick

MAX_LENGTH = 20_000  # characters
MAX_DEPTH = 100  # operations inside one another
MAX_OPERATORS = 2_000
MAX_LIST = 5_000_000  # characters of a list of plain numbers, which the other limits leave out

_KEYWORDS = frozenset({"and", "or", "not", "if", "else", "True", "False", "None"})
_SPELLINGS = {
    "^": "**", "{": "(", "}": ")", "&&": "and", "||": "or",
    "\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "\N{EM DASH}": "-", "\N{HYPHEN}": "-",
    "\N{MULTIPLICATION SIGN}": "*", "\N{MIDDLE DOT}": "*", "\N{DOT OPERATOR}": "*",
    "\N{ASTERISK OPERATOR}": "*", "\N{BULLET OPERATOR}": "*", "÷": "/", "\N{DIVISION SLASH}": "/",
    "≤": "<=", "⩽": "<=", "≥": ">=", "⩾": ">=", "≠": "!=",
}  # fmt: skip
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
# A value that is just a long list of plain numbers, such as a weight for each word of a vocabulary.
_LONG_LIST = re.compile(r"(?:\s*\w+\s*=)?\s*(\[(?=[^,]*,)[-+0-9eE./,\s]{2000,}\])\s*")
_ENTRY = re.compile(
    r"\s*([-+]?)((?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)(?:/([0-9]+))?\s*"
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


class Advice(NamedTuple):
    """The last line of an error, and a more exact place to mark if the adviser knows one."""

    text: str = ""
    place: Token | None = None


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

    # Words the advice on a refused text. It is set outside the kernel, and is not trusted.
    adviser: ClassVar[Callable[..., Advice]] = lambda *_: Advice()

    def __init__(self, text: str) -> None:
        self._list = _long_list(text) if 2000 < len(text) <= MAX_LIST else None
        self._typed = len(text) if self._list is None else self._list[0].start
        if self._typed > MAX_LENGTH:
            raise InputError(f"the formula has {len(text)} characters; the limit is {MAX_LENGTH}")
        tick(500 + 200 * self._typed)
        self.text = text
        self._attributes: dict[str, bool] = {"pi": False, "E": False}  # whether after ``self.``
        self.tokens = list(self._scan())
        if self._list is not None:
            self.tokens.append(self._list[0])
        if not self.tokens:
            raise InputError("the formula is empty")
        self._columns: list[int] = []

    def error(self, problem: str, place: Token | ast.expr, fix: str = "") -> InputError:
        """An error that shows the text, marks the place, and gives the fix."""
        start, end = self.span(place)
        first, last = max(0, start - 60), min(end, start + 60) + 30
        line = "".join(c if c.isprintable() else " " for c in self.text[first:last])
        before = "..." if first > 0 else ""
        after = "..." if last < len(self.text) else ""
        marker = " " * (len(before) + start - first) + "^" * max(1, min(end, last) - start)
        return InputError(f"{problem}\n  {before}{line}{after}\n  {marker}\n{fix}".strip())

    def mistake(
        self, kind: str, problem: str, place: Token | ast.expr, *details: object
    ) -> InputError:
        """An error whose fix the adviser words, from the kind of mistake and its details."""
        advice = Source.adviser(kind, self, *details)
        return self.error(problem, advice.place or place, advice.text)

    def span(self, place: Token | ast.expr) -> tuple[int, int]:
        if isinstance(place, Token):
            return place.start, place.end
        return self._at(place.col_offset).start, self._at((place.end_col_offset or 1) - 1).end

    def prefix(self, name: ast.Name) -> str:
        return self._at(name.col_offset).prefix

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
        return set(self._names)

    @cached_property
    def _names(self) -> list[str]:
        called = {node.func for node in self.nodes if isinstance(node, ast.Call)}
        return [node.id for node in self.nodes if isinstance(node, ast.Name) and node not in called]

    def _scan(self) -> Iterator[Token]:
        prefix, raised = "", False  # of the match before
        for match in _TOKEN.finditer(self.text, 0, self._typed):
            kind, text, (start, end) = match.lastgroup or "", match[0], match.span()
            if kind == "skip":
                continue
            typed = Token(kind, text, start, end)
            plain = unicodedata.normalize("NFKC", text)  # as for full-width brackets
            if _is_off_line(typed) or (raised and (kind == "raised" or plain in ("**", "^", "."))):
                problem = "of raised or lowered text, only x², x⁻¹ and x₁ are read"
                raise self.mistake("raised text", problem, typed)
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
                    raise self.mistake("foreign name", f"{text} cannot be a name", typed)
                if not _CALLED.match(self.text, end):
                    name = self._value(prefix, name, typed)
                yield Token("operator" if name in _KEYWORDS else kind, name, start, end, prefix)
            elif kind == "operator":
                token = Token(kind, _SPELLINGS.get(plain, plain), start, end)
                if token.text not in _OPERATORS:
                    problem = f"{text!r} has no meaning in a formula"
                    raise self.mistake("character", problem, token, plain)
                yield token
            prefix = text if kind == "prefix" else ""
            raised = kind == "raised"

    def _value(self, prefix: str, name: str, place: Token) -> str:
        """The name of a value without its prefix, which must not turn it into another value."""
        attribute = prefix.startswith("self.")
        if prefix and not attribute:
            if name not in _LIBRARY_VALUES:
                problem = f"{prefix}{name} is not a known constant"
                raise self.mistake("library value", problem, place)
            return _LIBRARY_VALUES[name]
        if self._attributes.setdefault(name, attribute) != attribute:
            problem = f"self.{name} would be read as {name}, which has a meaning already"
            raise self.mistake("attribute", problem, place, name)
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
                problem = "unbalanced brackets: this one was never opened"
                raise self.mistake("unopened bracket", problem, token, token)
        if opened:
            problem = "unbalanced brackets: this one is never closed"
            raise self.mistake("unclosed bracket", problem, opened[-1], opened)

    def _check_neighbours(self) -> None:
        operators = [t for t in self.tokens if t.kind == "operator" and t.text not in "()[],"]
        if len(operators) > MAX_OPERATORS:
            raise self.error(f"the limit is {MAX_OPERATORS} operators", operators[MAX_OPERATORS])
        for left, right in pairwise(self.tokens):
            if left.kind == "operator" and left.text not in (")", "]"):
                continue
            opens = ("(", "[") if left.kind == "number" else ("(",)  # softmax(z)[y] is an index
            if right.kind != "operator" or (left.kind != "name" and right.text in opens):
                gap = Token("operator", "", left.end, right.start)
                problem = "an operator or a bracket is missing here"
                raise self.mistake("missing operator", problem, gap, left, right)

    def _at(self, column: int) -> Token:
        return self.tokens[max(0, bisect_right(self._columns, column) - 1)]

    def _parse(self) -> list[ast.expr]:
        if self._list is not None and len(self.tokens) == 1:
            self._columns = [0]
            return [self._list[1]]
        words, columns, column = [], [], 0
        for token in self.tokens:
            words.append(_stand_in(token))
            columns.append(column)
            column += len(words[-1]) + 1
        self._columns = columns  # whole, since a shared source may be parsed more than once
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
            return self.mistake("bars", "bars are not read", self.find("|"))
        if token.text == "=":
            return self.mistake("equals sign", "= cannot stand here", token)
        return self.mistake("syntax", "the formula cannot be read here", token)


@lru_cache(maxsize=256)
def source_of(text: str) -> Source:
    """The ``Source`` of a text that is read many times, which is never changed once it is made."""
    return Source(text)


@lru_cache(maxsize=8)
def _long_list(text: str) -> tuple[Token, ast.List] | None:
    """A long list of plain numbers as one token, with its tree. Equal entries are one node."""
    match = _LONG_LIST.fullmatch(text)
    if match is None:
        return None
    tick(10 * len(text))
    items = match[1][1:-1].strip().removesuffix(",").split(",")
    place: dict[str, Any] = {"col_offset": 0, "end_col_offset": 1}
    nodes: dict[str, ast.expr] = {}
    for item in dict.fromkeys(items):
        if (parts := _ENTRY.fullmatch(item)) is None:
            return None
        sign, above, below = parts.groups()
        node: ast.expr = ast.Constant(above, **place)
        if below:
            node = ast.BinOp(node, ast.Div(), ast.Constant(below, **place), **place)
        nodes[item] = ast.UnaryOp(ast.USub(), node, **place) if sign == "-" else node
    tree = ast.List([nodes[item] for item in items], ast.Load(), **place)
    return Token("number", match[1], *match.span(1)), tree


def _stand_in(token: Token) -> str:
    """What Python parses for a token: it would round a number, and refuse lambda or f' as names."""
    if token.kind == "number":
        return "0"
    if token.kind == "name" and (keyword.iskeyword(token.text) or "'" in token.text):
        return "_"
    return token.text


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
            return None if value is None else -value
    return None
