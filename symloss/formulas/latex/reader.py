"""Reads LaTeX as a careful person would, and asks wherever two such people could disagree."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import NamedTuple

from symloss.formulas.latex.tokens import Token, tokens_of
from symloss.kernel.errors import InputError
from symloss.kernel.text.parser import FUNCTION_NAMES
from symloss.kernel.text.source import MAX_DEPTH

SUM, PRODUCT, POWER, ATOM = range(4)  # how tightly a formula's text holds together

_ALPHABET = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau phi "
    "chi psi omega Gamma Delta Theta Lambda Xi Sigma Phi Psi Omega ell"
)
_GREEK = frozenset(_ALPHABET.split())
_FUNCTIONS = FUNCTION_NAMES | {"softmax", "logsumexp", "diff"}
_OTHER_SPELLINGS = {"sgn": "sign", "ReLU": "relu", "Gamma": "gamma"}
_USUAL_FOR_FUNCTIONS = frozenset({"f", "g", "h", "F", "G", "H", "L", "ell", "phi", "psi", "Phi"})
_ACCENTS = {r"\hat": "hat", r"\widehat": "hat", r"\bar": "bar", r"\tilde": "tilde"}
_FONTS = (r"\mathbf", r"\mathbb", r"\mathds", r"\mathbbm")
_RELATIONS = ("<", "<=", "==", "!=", ">=", ">")
_CLOSING = {"(": ")", "[": "]", "{": "}", r"\{": r"\}"}
_ENDINGS = (*_CLOSING.values(), r"\end{cases}", "\\\\", r"\in")
_SUBSCRIPTS = {"+": "plus", "-": "minus"}


class Piece(NamedTuple):
    """A formula's text. ``is_call`` says that it is a function at an argument in brackets."""

    text: str
    tightness: int = ATOM
    is_call: bool = False

    def within(self, tightness: int) -> str:
        return self.text if self.tightness >= tightness else f"({self.text})"


def from_latex(text: str, functions: Collection[str] = ()) -> str:
    r"""A formula or a condition in the formula language. ``functions`` are the user's own.

    >>> from_latex(r"\frac{x}{1+x} \leq \ln(1+x)")
    'x/(1 + x) <= ln(1 + x)'
    >>> from_latex(r"-y\log q - (1-y)\log(1-q)")
    '-y*log(q) - (1 - y)*log(1 - q)'
    """
    reader = _Reader(text, functions)
    result = reader.condition()
    if reader.next.kind != "end":
        raise reader.error("the LaTeX cannot be read here", reader.next)
    return result


class _Reader:
    """A recursive descent. Each method takes the tokens of what it is named for."""

    def __init__(self, text: str, functions: Collection[str]) -> None:
        self._text, self._own_functions = text, functions
        self._tokens = tokens_of(text)[::-1]  # the next one last
        self._index: str | None = None  # of the sum over classes that is being read
        self._open_bars = 0
        self._depth = 0

    @property
    def next(self) -> Token:
        return self._tokens[-1]

    def _take(self) -> Token:
        if self.next.kind == "end":
            raise self.error("the LaTeX ends too early", self.next)
        return self._tokens.pop()

    def _accept(self, *texts: str) -> bool:
        found = self.next.text in texts
        if found:
            self._take()
        return found

    def _expect(self, text: str) -> None:
        if not self._accept(text):
            raise self.error(f"{text} is missing here", self.next)

    def _take_one_character(self) -> Token:
        """As TeX does for an argument that has no braces."""
        token = self._take()
        if token.kind in ("number", "letters") and len(token.text) > 1:
            kind = "sign" if token.text[1] == "." else token.kind
            self._tokens.append(Token(kind, token.text[1:], token.start + 1, token.end))
            return token._replace(text=token.text[0], end=token.start + 1)
        return token

    def error(self, problem: str, place: Token, fix: str = "") -> InputError:
        first = max(0, place.start - 60)
        line = "".join(c if c.isprintable() else " " for c in self._text[first : place.end + 30])
        marker = " " * (place.start - first) + "^" * max(1, place.end - place.start)
        return InputError(f"{problem}\n  {line}\n  {marker}\n{fix}".strip())

    def condition(self) -> str:
        """A formula, or comparisons joined by "and" and "or"."""
        parts = [self._comparison()]
        while self.next.text in ("and", "or"):
            parts += [self._take().text, self._comparison()]
        return " ".join(parts)

    def _comparison(self) -> str:
        parts = [self._sum().text]
        if self._accept(r"\in"):
            return self._interval(parts[0])
        while self.next.text in _RELATIONS:
            parts += [self._take().text, self._sum().text]
        return " ".join(parts)

    def _interval(self, member: str) -> str:
        opening = self._take()
        if opening.text not in ("(", "["):
            raise self.error("only an interval is read after \\in", opening)
        low = self._sum().text
        self._expect(",")
        high, closing = self._sum().text, self._take()
        if closing.text not in (")", "]"):
            raise self.error("the interval does not end here", closing)
        above = "" if low == "-oo" else f"{low} {'<=' if opening.text == '[' else '<'} "
        below = "" if high == "oo" else f" {'<=' if closing.text == ']' else '<'} {high}"
        return above + member + below

    def _sum(self) -> Piece:
        is_negated = self.next.text == "-"
        self._accept("-", "+")
        first = self._product()
        text = f"-{first.within(PRODUCT)}" if is_negated else first.text
        if not is_negated and self.next.text not in ("+", "-"):
            return first
        while self.next.text in ("+", "-"):
            text += f" {self._take().text} {self._product().within(PRODUCT)}"
        return Piece(text, SUM)

    def _starts_factor(self) -> bool:
        token = self.next
        if token.text == "|":
            return not self._open_bars
        if token.kind == "sign":
            return token.text in _CLOSING
        is_clause = token.kind == "word" and token.text.split()[0] in ("if", "for", "otherwise")
        return token.kind != "end" and token.text not in _ENDINGS and not is_clause

    def _product(self) -> Piece:
        product, follows_slash = self._power(), False
        while self.next.text in ("*", "/") or self._starts_factor():
            operator = self._take().text if self.next.text in ("*", "/") else None
            if operator is None:
                self._check_juxtaposition(product, follows_slash=follows_slash)
            follows_slash = operator == "/"
            factor = self._power().within(POWER if follows_slash else PRODUCT)
            product = Piece(f"{product.within(PRODUCT)}{operator or '*'}{factor}", PRODUCT)
        return product

    def _check_juxtaposition(self, before: Piece, *, follows_slash: bool) -> None:
        if follows_slash:
            fix = r"Write \frac{a}{bc} or \frac{a}{b}c."
            raise self.error("this factor could be above the slash or below it", self.next, fix)
        if self.next.kind == "number":
            fix = r"Write \cdot for a product, and braces around a long exponent or subscript."
            raise self.error("a number cannot simply follow a factor", self.next, fix)
        if self.next.text == r"\frac" and before.text.isdigit():
            fix = r"Write \cdot for a product, or + for a mixed number."
            numerator = self._tokens[-3:-1]
            if all(token.kind == "number" or token.text == "{" for token in numerator):
                raise self.error("this could be a product or a mixed number", self.next, fix)

    def _power(self) -> Piece:
        base = self._atom()
        if self.next.text != "^":
            return base
        if base.is_call and not base.text.startswith(("max(", "min(")):
            fix = r"Write (\log x)^2 or \log(x^2)."
            raise self.error(
                "the power could be of the function or of its argument", self.next, fix
            )
        self._take()
        exponent = self._argument()
        if base.text in ("e", "E"):
            return Piece(f"exp({exponent.text})")
        return Piece(f"{base.within(ATOM)}**{exponent.within(ATOM)}", POWER)

    def _argument(self) -> Piece:
        """That of a command or of ^: a group in braces, or one character."""
        if self.next.text == "{":
            return self._group(self._take())
        token = self._take_one_character()
        if token.kind in ("number", "letters"):
            return Piece(token.text)
        if token.text.removeprefix("\\").removeprefix("var") in _GREEK:
            return Piece(token.text.removeprefix("\\").removeprefix("var"))
        self._tokens.append(token)
        if token.text in ("(", "-"):
            raise self.error("this needs braces around it", token)
        return self._atom()

    def _group(self, opening: Token) -> Piece:
        bars, self._open_bars = self._open_bars, 0
        inner = self._sum()
        self._expect(_CLOSING[opening.text])
        self._open_bars = bars
        return inner._replace(is_call=False)

    def _atom(self) -> Piece:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise self.error(f"the limit on nesting is {MAX_DEPTH} levels", self.next)
        piece = self._piece_at(self._take())
        self._depth -= 1
        return piece

    def _piece_at(self, token: Token) -> Piece:
        if token.kind == "number":
            return Piece(token.text)
        if token.text in _CLOSING:
            return self._bracketed(token)
        if token.text in _ACCENTS:
            return self._name(f"{self._accented()}_{_ACCENTS[token.text]}", token)
        if token.text in _FONTS:
            return self._indicator(token)
        match token.text:
            case "|":
                self._open_bars += 1
                inner = self._sum()
                self._open_bars -= 1
                self._expect("|")
                return Piece(f"abs({inner.text})")
            case r"\frac":
                return self._fraction()
            case r"\sqrt":
                order = self._group(self._take()) if self.next.text == "[" else None
                inner = self._argument()
                if order is None:
                    return Piece(f"sqrt({inner.text})")
                return Piece(f"{inner.within(ATOM)}**(1/{order.within(ATOM)})", POWER)
            case r"\sum":
                return self._sum_over_classes(token)
            case r"\begin{cases}":
                return self._cases()
            case r"\|" | r"\lVert" | r"\Vert":
                fix = r"For one number write |x| or x^2; over classes, \sum_i x_i^2."
                raise self.error("a norm is not read", token, fix)
            case r"\infty":
                return Piece("oo")
        return self._word(token)

    def _accented(self) -> str:
        """What is under an accent. The subscript of a single letter may follow the braces."""
        match [token.text for token in self._tokens[-3:]]:
            case ["}", letter, "{"] if len(letter) == 1 and letter.isalpha():
                del self._tokens[-3:]
                return letter
        return self._argument().text

    def _bracketed(self, opening: Token) -> Piece:
        inner = self._group(opening)
        if opening.text != "{" and self._accept("_"):
            place = self.next
            if self._subscript() != "plus":
                raise self.error(
                    "the only subscript on brackets is +, for the positive part", place
                )
            return Piece(f"max({inner.text}, 0)")
        return inner

    def _word(self, token: Token) -> Piece:
        """A function, a name, or letters that are a product of names."""
        word = token.text.removeprefix("\\")
        if token.kind == "command":
            word = word.removeprefix("var")
        is_called = self.next.text in ("(", "'")
        if word in self._own_functions and is_called:
            return self._own_function(word)
        if word in ("sigma", "Gamma") and self.next.text == "(":
            return self._function("sigmoid" if word == "sigma" else "gamma")
        if word not in _GREEK and _OTHER_SPELLINGS.get(word, word) in _FUNCTIONS:
            return self._function(_OTHER_SPELLINGS.get(word, word))
        if token.kind == "letters" and len(word) > 2:
            fix = rf"Write \mathrm{{{word}}} for a name, or put spaces between its letters."
            raise self.error(f"{word} could be one name or a product", token, fix)
        if token.kind == "letters" and len(word) == 2:
            self._tokens.append(token)
            return self._word(self._take_one_character())
        if token.kind == "word" and word == "e":
            return Piece("E")
        if token.kind == "letters" or word in _GREEK or (token.kind == "word" and word.isalnum()):
            return self._name(word, token)
        fix = "Write it in the formula language, without LaTeX." if token.kind == "command" else ""
        raise self.error(f"{token.text} is not read in LaTeX", token, fix)

    def _name(self, name: str, token: Token) -> Piece:
        if self._accept("_"):
            subscript = self._subscript()
            if subscript == "y":
                name += "[y]"
            elif subscript != self._index:
                name += f"_{subscript}"
        elif self._index is not None and name in (self._index, "y", "q", "z"):
            raise self.error(f"in a sum over classes, {name} needs a subscript", token)
        if self.next.text == "(" and (name in _USUAL_FOR_FUNCTIONS or self._holds_one_name()):
            fix = rf"Write {token.text} \cdot (...) for a product, or write the function out."
            raise self.error(f"{name} could be a function here, or a factor", token, fix)
        return Piece(name)

    def _holds_one_name(self) -> bool:
        """Whether the next brackets hold just that, which no one would write for a factor."""
        following = self._tokens[-3:-1]
        return len(following) == 2 and following[0].text in (")", ",")

    def _subscript(self) -> str:
        tokens = []
        if self._accept("{"):
            while not self._accept("}"):
                tokens.append(self._take())
        else:
            tokens.append(self._take_one_character())
        text = "".join(token.text.removeprefix("\\") for token in tokens)
        if text not in _SUBSCRIPTS and not text.isalnum():
            raise self.error("this subscript is not read", tokens[0] if tokens else self.next)
        return _SUBSCRIPTS.get(text, text)

    def _own_function(self, name: str) -> Piece:
        while self._accept("'"):
            name += "'"
        return Piece(f"{name}({self._arguments()})")

    def _arguments(self) -> str:
        opening = self._take()
        if opening.text not in _CLOSING:
            raise self.error("a bracket is missing here", opening)
        bars, self._open_bars = self._open_bars, 0
        arguments = [self.condition()]
        while self._accept(","):
            arguments.append(self.condition())
        self._expect(_CLOSING[opening.text])
        self._open_bars = bars
        return ", ".join(arguments)

    def _function(self, name: str) -> Piece:
        place = self.next
        if name != "log" and place.text == "_":
            raise self.error(f"a subscript on {name} is not read", place)
        base = self._argument() if self._accept("_") else None
        exponent = self._argument() if self._accept("^") else None
        if exponent is not None and exponent.text.startswith("-"):
            raise self.error("this could be an inverse or a reciprocal", place, "Name the inverse.")
        is_bracketed = self.next.text in _CLOSING
        arguments = self._arguments() if is_bracketed else self._bare_argument(name)
        piece = Piece(f"{name}({arguments})", is_call=is_bracketed)
        if name == "softmax" and self._accept("_"):
            piece = Piece(piece.text + self._entry())
        if base is not None:
            if self.next.text == "^":
                raise self.error("the power could be of the function or of its argument", self.next)
            piece = Piece(f"{piece.text}/log({base.text})", PRODUCT)
        if exponent is not None:
            piece = Piece(f"{piece.within(ATOM)}**{exponent.within(ATOM)}", POWER)
        return piece

    def _entry(self) -> str:
        """A subscript on a vector: the label's class, or that of the sum."""
        place, subscript = self.next, self._subscript()
        if subscript not in ("y", self._index):
            raise self.error("this subscript is neither y nor the index of a sum", place)
        return "[y]" if subscript == "y" else ""

    def _bare_argument(self, name: str) -> str:
        """One factor. Only another function may follow it, since that surely ends the argument."""
        argument = self._power()
        follower = self.next.text.removeprefix("\\")
        is_function = follower in _FUNCTIONS and follower not in _GREEK
        if self.next.text == "/" or (self._starts_factor() and not is_function):
            fix = rf"Write \{name}(...) with brackets around its argument."
            raise self.error(
                f"this could be part of the argument of {name}, or not", self.next, fix
            )
        return argument.text

    def _fraction(self) -> Piece:
        rest = self._text[self.next.start :]
        if derivative := _DERIVATIVE.match(rest):
            end = self.next.start + derivative.end()
            while self.next.kind != "end" and self.next.start < end:
                self._take()
            return self._derivative(derivative)
        if _LEIBNIZ.match(rest):
            fix = r"Write \frac{d}{dx}(...) for a derivative."
            raise self.error("this could be a derivative or a quotient", self.next, fix)
        above, below = self._argument(), self._argument()
        return Piece(f"{above.within(PRODUCT)}/{below.within(POWER)}", PRODUCT)

    def _derivative(self, found: re.Match[str]) -> Piece:
        name, order = found["name"].removeprefix("\\"), found["order"]
        body = self._power()
        if self._starts_factor() or self.next.text in ("*", "/"):
            fix = "Put brackets around all that is differentiated."
            raise self.error("this could be differentiated too, or not", self.next, fix)
        return Piece(f"diff({body.text}, {name}{f', {order}' if order else ''})")

    def _sum_over_classes(self, token: Token) -> Piece:
        """The subscript of the sum is dropped from each name, which then stands for a vector."""
        found = _OVER_CLASSES.match(self._text, token.end)
        if found is None:
            fix = (
                r"Write \sum_i, \sum_{i=1}^N or \sum_{i \ne y}. "
                "If it is over the examples, give the loss of one, without the sum and its index."
            )
            raise self.error("only a sum over the classes is read", token, fix)
        while self.next.kind != "end" and self.next.start < found.end():
            self._take_one_character()
        outer, self._index = self._index, found["index"] or found["bare"]
        if outer == self._index:
            raise self.error("this sum has the index of the sum around it", token)
        body = self._product()
        self._index = outer
        return Piece(
            f"sum((1 - y)*{body.within(PRODUCT)})" if found["others"] else f"sum({body.text})"
        )

    def _indicator(self, font: Token) -> Piece:
        letter = self._argument().text
        if letter == "E" and font.text != r"\mathbf":
            fix = "Give the loss of one example: symloss takes the expectation itself."
            raise self.error("an expectation is not read", font, fix)
        if letter not in ("1", "I"):
            raise self.error("only an indicator, 1[...], is read in this font", font)
        self._accept("_")
        is_nested = self.next.text == "{" and self._tokens[-2].text in (r"\{", "[")
        if is_nested:
            self._take()
        condition = self._arguments()
        if is_nested:
            self._expect("}")
        return Piece(f"where({condition}, 1, 0)")

    def _require_line_breaks(self) -> None:
        texts = [token.text for token in self._tokens]
        if texts.count("&") > 1 and "\\\\" not in texts:
            fix = r"A shell turns \\ into \ between double quotes: use single quotes."
            raise self.error(r"no \\ separates these cases", self.next, fix)

    def _cases(self) -> Piece:
        self._require_line_breaks()
        value = self._sum().text
        self._accept(",")
        self._expect("&")
        if self.next.kind == "word" and self.next.text.rstrip(".,") in ("otherwise", "else"):
            self._take()
            self._accept(".", ",")
            self._accept("\\\\")
            self._expect(r"\end{cases}")
            return Piece(value)
        self._accept("if", "for")
        condition = self.condition()
        self._accept(".", ",", ";")
        self._accept("\\\\")
        if self.next.text == r"\end{cases}":
            fix = r"Write \text{otherwise} in place of the last condition."
            raise self.error("the cases may leave some values out", self.next, fix)
        return Piece(f"where({condition}, {value}, {self._cases().text})")


_D = r"(?:d|\\partial|\\mathrm\{d\})"
_DERIVATIVE = re.compile(
    rf"\{{\s*{_D}\s*(?:\^\{{?(?P<order>[0-9])\}}?)?\s*\}}\s*"
    rf"\{{\s*{_D}\s*(?P<name>\\?[A-Za-z]+)\s*(?(order)\^(?:\{{(?P=order)\}}|(?P=order)))\s*\}}"
)
_LEIBNIZ = re.compile(rf"\{{\s*{_D}[^{{}}]*\}}\s*\{{\s*{_D}\s*\\?[A-Za-z]")
_OVER_CLASSES = re.compile(
    r"(?:\s*\\limits)?\s*_\s*(?:(?P<bare>[a-z])|\{\s*(?P<index>[a-z])\s*"
    r"(?:(?P<others>\\neq?\s*y)|(?P<first>=\s*1))?\s*\})(?(first)\s*\^\s*(?:[NKC]|\{[NKC]\}))(?!\s*\^)"
)
