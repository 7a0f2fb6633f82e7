"""The symbols in which formulas are written."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple, TypeAlias

from symloss.kernel.errors import InputError
from symloss.render.text.escaping import GREEK, latex_text

Symbols: TypeAlias = "str | Mapping[str, str] | None"

LOSS, RISK = "loss", "risk"  # the names under which those two functions are renamed
COMPLEMENT = "1 - p"


class Symbol(NamedTuple):
    text: str
    tex: str


_USUAL = {LOSS: Symbol("loss", r"\ell"), RISK: Symbol("C", "C")}
_USUAL["..."] = Symbol("...", r"\ldots")
PRESETS = {
    "hp": {  # Hampshire and Pearlmutter
        "q": Symbol("O", r"\mathcal{O}"),
        "y": Symbol("D", r"\mathcal{D}"),
        "p": Symbol("P", r"\mathrm{P}({\omega \mid \mathbf{x}})"),
        COMPLEMENT: Symbol("", r"\mathrm{P}({\overline{\omega} \mid \mathbf{x}})"),
        LOSS: Symbol("loss", r"\mathcal{E}"),
        RISK: Symbol("Ebar", r"\overline{\mathcal{E}}"),
    },
    "gms": {  # Goodman, Miller and Smyth
        "q": Symbol("y", "y"),
        "u": Symbol("y", "y"),
        "y": Symbol("t", "t"),
        "p": Symbol("tbar", r"\bar{t}"),
        LOSS: Symbol("L", "L"),
        RISK: Symbol("E", "E"),
    },
}
_LETTERS = {letter: name for name, letter in GREEK.items()}
_SPELLINGS = {"eps": "varepsilon", "lam": "lambda", "lmbda": "lambda", "lamda": "lambda"}
_ROLES = frozenset({"q", "z", "y", "p", "u", LOSS, RISK})


def name_in_tex(name: str) -> str:
    r"""A name as a mathematician would write it.

    >>> print(*map(name_in_tex, ["eps", "gamma_pos", "w1", "prior"]))
    \varepsilon \gamma_{\mathrm{pos}} w_{1} \mathrm{prior}
    """
    parts = re.fullmatch(r"([^\W\d_]+)(?:_?(\d+)|_([^\W_]+))?", name)
    if parts is None:
        return rf"\textrm{{{latex_text(name)}}}"
    index = parts[2] or parts[3]
    return _word(parts[1]) + (f"_{{{_word(index)}}}" if index else "")


def _word(word: str) -> str:
    if word in GREEK or word in _SPELLINGS or word in _LETTERS:
        return "\\" + _SPELLINGS.get(word, _LETTERS.get(word, word))
    if not word.isascii():
        return rf"\textrm{{{latex_text(word)}}}"
    return word if len(word) == 1 or word.isdigit() else rf"\mathrm{{{word}}}"


@dataclass(frozen=True)
class Notation:
    """Gives each name its symbol, in plain text and in TeX."""

    renamed: Mapping[str, Symbol] = field(default_factory=dict)
    has_sigma: bool = False  # as a name, so that the letter cannot stand for the sigmoid

    def __getitem__(self, name: str) -> Symbol:
        return self.renamed.get(name) or _USUAL.get(name) or Symbol(name, name_in_tex(name))


USUAL = Notation()


def notation_for(symbols: Symbols, parameters: Collection[str] = ()) -> Notation:
    """A preset's name, or new symbols by name, of which the key ``"preset"`` is the base."""
    chosen = {"preset": symbols} if isinstance(symbols, str) else dict(symbols or {})
    preset = chosen.pop("preset", None)
    if preset is not None and preset not in PRESETS:
        raise InputError(f"the notation is one of {', '.join(PRESETS)}, not {preset!r}")
    renamed = dict(PRESETS.get(preset or "", {}))
    if "p" in chosen:
        renamed.pop(COMPLEMENT, None)
    for name, value in chosen.items():
        if name not in _ROLES and name not in parameters:
            names = ", ".join([*sorted(_ROLES), *sorted(parameters)])
            raise InputError(f"there is no symbol {name!r} to rename\nChoose from {names}.")
        renamed[name] = _symbol(name, value)
    if RISK not in renamed and "C" in parameters and "C" not in renamed:
        renamed[RISK] = Symbol("Risk", r"\mathcal{R}")
    letters = {Notation(renamed)[name].tex for name in (*_ROLES, *parameters)}
    notation = Notation(renamed, r"\sigma" in letters)
    _refuse_clashes(notation, sorted({*_ROLES - {"u", "z"}, *parameters}))
    return notation


def _symbol(name: str, value: object) -> Symbol:
    """A name is written as any other is. Anything else is TeX, which plain text does without."""
    if isinstance(value, str) and value.isidentifier():
        return Symbol(value, name_in_tex(value))
    if isinstance(value, str) and value.strip() and not re.search(r"[$%#&\n]|\\$", value):
        depths = list(accumulate((c == "{") - (c == "}") for c in value))
        if min(depths) == 0 == depths[-1]:
            return Symbol(USUAL[name].text, value.strip())
    raise InputError(
        f"{value!r} cannot be the symbol for {name}\n"
        r"Give a name, such as theta, or TeX with balanced braces and no $, such as \hat{y}."
    )


def _refuse_clashes(notation: Notation, names: list[str]) -> None:
    for index, name in enumerate(names):
        for other in names[:index]:
            shared = [a for a, b in zip(notation[name], notation[other], strict=True) if a == b]
            if shared and not notation.renamed.keys().isdisjoint((name, other)):
                raise InputError(
                    f"{other} and {name} would both be written {shared[0]}\n"
                    f"Rename one of them, as in --symbol {other}=theta."
                )
