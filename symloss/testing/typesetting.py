"""The claim report as a LaTeX table, with its formulas typeset."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

from symloss.render.text.escaping import latex_text
from symloss.render.text.latex import Typesetter
from symloss.render.text.prose import Display, is_too_long
from symloss.render.text.verbatim import Verbatim
from symloss.testing.outline import by_status, outline, references, tally

_WITHOUT_AMSMATH = {r"\operatorname": r"\mathrm", r"\lvert ": "|", r"\rvert": "|"}
_SHARES = (0.3, 0.2, 0.499)  # of the line, with the space between the columns
_LINE = 30.0  # ems of a formula that fit a line
_COLUMN = r">{\footnotesize\raggedright\arraybackslash}p{\dimexpr %s\linewidth-2\tabcolsep}"
_IDS_IN_A_ROW = 60  # of the summary, since a page can break only between rows


def as_latex(report: Mapping[str, Any]) -> str:
    """First the claims by status, and then a heading for each with its checks under it."""
    rows = []
    for status, ids in by_status(report).items():
        for start in range(0, len(ids), _IDS_IN_A_ROW):
            lead = rf"\textbf{{{len(ids)} {status}:}} " if start == 0 else ""
            rows.append(_across(lead + ", ".join(map(_id, ids[start : start + _IDS_IN_A_ROW]))))
    for claim in report["claims"]:
        rows += [
            r"\midrule",
            rf"\bfseries {_id(claim['id'])} & {claim['status']} & {tally(claim)} \\*",
        ]
        rows += map(_across, _details(claim))
    lines = [
        r"% Needs \usepackage{array,booktabs,longtable}.",
        rf"\begin{{longtable}}{{{''.join(_COLUMN % share for share in _SHARES)}}}",
        r"\toprule",
        r"Claim & Status & Checks \\",
        r"\midrule",
        r"\endhead",
        *rows,
        r"\bottomrule",
        r"\end{longtable}",
    ]
    return "\n".join(lines) + "\n"


def _id(name: str) -> str:
    chunks = re.findall(r"[^-]{1,6}-*|-+", " ".join(name.split()))  # that fit a column
    return r"\penalty500{}".join(map(_text, chunks))


def _across(content: str) -> str:
    return rf"\multicolumn{{3}}{{{_COLUMN % 0.999}}}{{{content}}} \\"


def _details(claim: Mapping[str, Any]) -> Iterator[str]:
    """Each check, and then the hypotheses and definitions that they refer to by number."""
    lines, hypotheses = outline(claim)
    for line in lines:
        verdict = rf"\emph{{{line.verdict.capitalize()}:}}"
        if not line.is_formula:
            yield f"{verdict} {_text(' '.join(line.statement.split()))}"
            continue
        given = f", given {', '.join(references(line.given, '--'))}" if line.given else ""
        point = f", at {', '.join(map(_sentence, line.at))}" if line.at else ""
        yield f"{verdict} {_sentence(line.statement)}{given}{point}."
    numbered = [f"({number})~{_sentence(text)}" for number, text in enumerate(hypotheses, 1)]
    for start in range(0, len(numbered), 10):
        lead = r"\emph{Given:} " if start == 0 else ""
        yield lead + r";\quad ".join(numbered[start : start + 10]) + "."
    if claim["lemmas"]:
        yield rf"\emph{{Lemmas:}} {_text('; '.join(claim['lemmas']))}."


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
