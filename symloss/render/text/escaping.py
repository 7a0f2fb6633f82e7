"""Keeps a user's text as text in LaTeX, Markdown and CSV."""

from __future__ import annotations

import re
import unicodedata

GREEK = {
    name: unicodedata.lookup(
        f"GREEK {'SMALL' if name.islower() else 'CAPITAL'} LETTER {name.upper()}".replace(
            "LAMBDA", "LAMDA"
        )
    )
    for name in re.findall(
        r"\w+",
        "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma "
        "tau upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega",
    )
}  # the letters that TeX has a command for
_SIGNS = {
    "LESS-THAN OR EQUAL TO": r"\le",
    "GREATER-THAN OR EQUAL TO": r"\ge",
    "NOT EQUAL TO": r"\ne",
    "ALMOST EQUAL TO": r"\approx",
    "MINUS SIGN": "-",
    "INFINITY": r"\infty",
    "ELEMENT OF": r"\in",
    "SCRIPT SMALL L": r"\ell",
    "PRIME": "{}'",
}
_SPECIALS = {
    **{character: f"\\{character}" for character in "_%&#${}"},
    **{character: f"{{{character}}}" for character in "[]*"},  # which \\ would swallow
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
}
_IN_PROSE = str.maketrans(
    {
        **_SPECIALS,
        '"': r"\texttt{\char34}",
        **{letter: rf"\ensuremath{{\{name}}}" for name, letter in GREEK.items()},
        **{unicodedata.lookup(name): rf"\ensuremath{{{tex}}}" for name, tex in _SIGNS.items()},
        **{chr(0x2080 + digit): rf"\ensuremath{{_{digit}}}" for digit in range(10)},
    }
)
_AS_TYPED = str.maketrans(
    {
        **_SPECIALS,
        "'": r"\textquotesingle{}",
        '"': r"\textquotesingle{}\textquotesingle{}",
        **{mark: _SPECIALS.get(mark, mark) + r"\allowbreak{}" for mark in "*-+/,"},
    }
)


def one_line(text: str) -> str:
    """With each run of spaces and control characters as one space, and accents composed."""
    return re.sub(r"[\s\x00-\x1f\x7f]+", " ", unicodedata.normalize("NFC", text)).strip()


def latex_text(text: str, *, as_typed: bool = False) -> str:
    r"""LaTeX that prints the text. Accented letters stay in UTF-8.

    ``as_typed`` is for a formula in a narrow column: it keeps its spaces and its straight quotes,
    can break after any operator, and names each character outside ASCII by its code.

    >>> print(latex_text("a~b_1 -- 5%"))
    a\textasciitilde{}b\_1 -{}- 5\%
    """
    if as_typed:
        return re.sub("[^ -~]", lambda x: f"{{[}}U+{ord(x[0]):04X}{{]}}", text.translate(_AS_TYPED))
    return re.sub(r"([-,'])(?=\1)", r"\1{}", one_line(text).translate(_IN_PROSE))


def markdown_text(text: str) -> str:
    r"""Markdown that shows the text, in a table's cell too, and that starts no formula.

    >>> print(markdown_text("a|b <i>_c_"))
    a&#124;b &lt;i&gt;\_c\_
    """
    entities = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "|": "&#124;"}
    # Jupyter looks for formulas in the finished page, but not across elements.
    entities |= {"$": "<span>&#36;</span>", "\\": "<span>&#92;</span>"}
    entities |= {"[": "&#91;", "]": "&#93;"}
    return re.sub(
        r"[&<>|$\\\[\]`*_~#]", lambda found: entities.get(found[0], f"\\{found[0]}"), one_line(text)
    )


def markdown_code(text: str) -> str:
    """A code span, which no backtick in the text can end.

    >>> print(markdown_code("f(`a`)"))
    ``f(`a`)``
    """
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " if text.startswith("`") or text.endswith("`") else ""
    return f"{fence}{padding}{one_line(text)}{padding}{fence}"


def csv_text(text: str) -> str:
    """A cell that a spreadsheet will not run as a formula.

    >>> csv_text("=1+1")
    ' =1+1'
    """
    return f" {text}" if text.startswith(("=", "+", "-", "@")) else text
