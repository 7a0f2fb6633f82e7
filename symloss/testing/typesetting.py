"""The claim report as a LaTeX table, with its formulas typeset."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

from symloss.render.text.escaping import latex_text
from symloss.render.text.latex import Typesetter
from symloss.render.text.prose import Display, is_too_long
from symloss.render.text.verbatim import Verbatim

_WITHOUT_AMSMATH = {r"\operatorname": r"\mathrm", r"\lvert ": "|", r"\rvert": "|"}
_SHARES = (0.17, 0.15, 0.679)  # of the line, with the space between the columns
_LINE = 21.0  # ems of a formula that fit the last column


def as_latex(report: Mapping[str, Any]) -> str:
    column = r">{\footnotesize\raggedright\arraybackslash}p{\dimexpr %s\linewidth-2\tabcolsep}"
    rows = []
    for claim in report["claims"]:
        chunks = re.findall(r"[^-]{1,6}-*|-+", " ".join(claim["id"].split()))  # that fit a column
        cells = [r"\penalty500{}".join(map(_text, chunks)), claim["status"]]
        for line in list(_details(claim)) or [""]:  # a page can break only between rows
            rows.append(" & ".join([*cells, line]) + r" \\")
            cells = ["", ""]
        rows.append(r"\addlinespace")
    lines = [
        r"% Needs \usepackage{array,booktabs,longtable}.",
        rf"\begin{{longtable}}{{{''.join(column % share for share in _SHARES)}}}",
        r"\toprule",
        r"Claim & Status & Checked \\",
        r"\midrule",
        r"\endhead",
        *rows,
        r"\bottomrule",
        r"\end{longtable}",
    ]
    return "\n".join(lines) + "\n"


def _details(claim: Mapping[str, Any]) -> Iterator[str]:
    """Each check, and then the hypotheses and definitions that they refer to by number."""
    numbers: dict[str, int] = {}
    for check in claim["checks"]:
        if check["outcome"] == "unproved":
            continue
        if (parts := check.get("parts")) is None:
            statement = " ".join(check["statement"].split())
            yield rf"\emph{{{check['outcome'].capitalize()}:}} {_text(statement)}"
            continue
        used = sorted({numbers.setdefault(text, len(numbers) + 1) for text in parts["given"]})
        given = f", given {', '.join(_references(used))}" if used else ""
        point = f", at {', '.join(map(_sentence, parts['at']))}" if parts["at"] else ""
        verdict = rf"\emph{{{parts['verdict'].capitalize()}:}}"
        yield f"{verdict} {_sentence(parts['claim'])}{given}{point}."
    yield from (f"({number})~{_sentence(text)}" for text, number in numbers.items())
    if claim["lemmas"]:
        yield rf"\emph{{Lemmas:}} {_text('; '.join(claim['lemmas']))}."


def _references(numbers: list[int]) -> Iterator[str]:
    """With a run of three or more as a range.

    >>> list(_references([1, 2, 3, 5, 6]))
    ['(1)--(3)', '(5)', '(6)']
    """
    for _, pairs in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        run = [f"({number})" for _, number in pairs]
        yield from run if len(run) < 3 else [f"{run[0]}--{run[-1]}"]


def _sentence(text: str) -> str:
    """As text if a formula in it is too wide, or needs a package."""
    typed, words = Verbatim(), []
    setter = Typesetter(typed.writer.notation, script=True)
    for span in typed.sentence(text):
        math = span.math if isinstance(span, Display) else span
        if isinstance(math, str):
            words.append(_text(math))
            continue
        lines = [] if is_too_long(math) else setter.lines(math, _LINE)
        tex = " ".join(f"${line.tex.strip()}$" for line in lines)
        for command, plain in _WITHOUT_AMSMATH.items():
            tex = tex.replace(command, plain)
        fits = lines and max(line.width for line in lines) <= _LINE
        if not fits or re.search(r"\\(begin|text|tfrac)\b", tex):
            return _text(" ".join(text.split()))
        words.append(tex)
    return "".join(words)


def _text(line: str) -> str:
    return latex_text(line, as_typed=True)
