"""Lays a table out in LaTeX, so that it fits the line.

Formulas get a column each if there is room. If there is not, they go on lines of their own under
the row's verdicts. Conditions that do not fit their cells become notes.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product
from math import inf
from typing import NamedTuple

from symloss.kernel.errors import InputError
from symloss.render.table.cells import FORMULAS, HEADINGS, MARKS, Cell, TableLine, legend
from symloss.render.text.escaping import latex_text
from symloss.render.text.latex import Box, document
from symloss.render.text.notation import Notation
from symloss.render.text.prose import Display, ProseWriter, Text

ARTICLE = 330.0  # points in an indented line
PORTRAIT, LANDSCAPE = 505.0, 750.0  # in a line of a page of its own
_SMALL_EM = 8.5  # points, for a table with too many columns
_LETTERS = {
    **dict.fromkeys("il.,' -", 0.33),
    **dict.fromkeys("frst()", 0.4),
    **dict.fromkeys("mw%&#@", 0.85),
    **dict.fromkeys("MW", 1.05),
}
_GAP = 0.9  # ems between columns
_NARROWEST = 15.0  # ems that are worth breaking a formula to
_LABEL = 6.0, 12.0  # the least and the most ems for the first column


class _Layout(NamedTuple):
    columns: list[str]
    limit: float  # of each formula
    inline: float  # the widest condition that stays in its cell
    spare: float  # for the labels


def check_width(width: float | None) -> float | None:
    if width is not None and not 150 <= width <= 5000:
        raise InputError(f"the width is in points, from 150 to 5000, not {width:g}")
    return width


def latex_table(
    columns: Sequence[str],
    lines: Sequence[TableLine],
    notation: Notation,
    standalone: bool,
    width: float | None,
) -> str:
    check_width(width)
    if width:
        widths = [width]
    elif standalone:
        widths = [PORTRAIT, LANDSCAPE, PORTRAIT]  # the page turns only if that avoids stacking
    else:
        widths = [ARTICLE]
    for points in widths:
        tabular = _Tabular(columns, lines, notation, points / 10)
        if not tabular.stacked:
            break
    packages, small = [r"\usepackage{amsmath,amssymb,booktabs}"], tabular.total > points / 10
    if standalone:
        across, down = max(points, 10 * tabular.total + 5) + 90, 595 if points > 600 else 842
        page = (
            rf"\usepackage[paperwidth={across:.0f}pt,paperheight={down}pt,margin=45pt]{{geometry}}"
        )
        packages += [r"\usepackage{longtable}", page, r"\pagestyle{empty}"]
        return document(packages, list(tabular.source("longtable")), standalone=True)
    if small:
        tabular = _Tabular(columns, lines, notation, points / _SMALL_EM)
        body = [r"{\footnotesize%", *tabular.source("tabular"), "}"]
    else:
        body = list(tabular.source("tabular"))
    return document(packages, body, standalone=False)


def _text_width(text: str) -> float:
    return sum(_LETTERS.get(c, 0.76 if c.isupper() else 0.53) for c in text)


def _paragraph(width: float, content: str, strut: str = r"\strut") -> str:
    return rf"\parbox[t]{{{width:.1f}em}}{{\raggedright{strut} {content}{strut}}}"


class _Tabular:
    def __init__(
        self, columns: Sequence[str], lines: Sequence[TableLine], notation: Notation, ems: float
    ) -> None:
        self.columns, self.lines, self.writer = columns, lines, ProseWriter("latex", notation)
        self.notes: dict[str, int] = {}
        natural = max(self._label_width(line) for line in lines)
        self.layout = layout = self._choose(ems, min(natural, _LABEL[1]))
        self.stacked = [name for name in columns if name not in layout.columns]
        wanted = inf if self.stacked else max(natural, 2.5)
        self.label = max(min(layout.spare, wanted), min(natural, _LABEL[0]), 2.5)
        self.total = ems - layout.spare + self.label

    def _choose(self, ems: float, label: float) -> _Layout:
        """The first layout that leaves the labels enough room, or else the narrowest."""
        verdicts = [name for name in self.columns if name not in FORMULAS]
        limits = [ems * share for share in (1, 0.6, 0.45, 0.35, 0.28, 0.22, 0.17)]
        options = [(list(self.columns), x) for x in limits if x >= _NARROWEST]
        for (columns, limit), inline in product([*options, (verdicts, ems - 2)], (9.0, 5.0, 0.0)):
            layout = _Layout(columns, limit, inline, 0)
            used = sum(self._column_width(name, layout) + _GAP for name in columns)
            layout = layout._replace(spare=ems - 0.2 - used)
            if layout.spare >= label:
                break
        return layout

    def _column_width(self, name: str, layout: _Layout) -> float:
        cells = (self._cell(line.cells[name], layout, {}) for line in self.lines)
        return max(_text_width(HEADINGS[name]), *(cell.width for cell in cells))

    def _width(self, text: Text) -> float:
        spans = (x.math if isinstance(x, Display) else x for x in text)
        setter = self.writer.setter
        return sum(_text_width(x) if isinstance(x, str) else setter.inline(x).width for x in spans)

    def _label_width(self, line: TableLine) -> float:
        return max(_text_width(line.label), self._width(line.assumptions)) + 0.3

    def _cell(self, cell: Cell, layout: _Layout, notes: dict[str, int]) -> Box:
        text, extra = self.writer.inline(cell.text), self._width(cell.text)
        if cell.math is not None:
            box = self.writer.setter.block(cell.math, layout.limit)
            tex = box.tex
            if tex.startswith(r"\begin"):
                tex = tex.replace(r"\begin{aligned}", r"\begin{aligned}[t]", 1)
            if text and box.width + extra > layout.limit:
                note = text.strip() if extra <= layout.limit else _paragraph(layout.limit, text)
                both = rf"$\displaystyle {tex}$\\ {note}"
                both = rf"\begin{{tabular}}[t]{{@{{}}l@{{}}}}{both}\end{{tabular}}"
                return Box(both, max(box.width, min(extra, layout.limit)))
            return Box(rf"$\displaystyle {tex}${text}", box.width + extra)
        mark = MARKS[cell.mark]
        if not text:
            return Box(mark.tex, 0.4 + _text_width(mark.sign))
        if extra <= layout.inline:
            return Box(f"{mark.tex} {text}", 1.3 + extra)
        return Box(f"{mark.tex} ({notes.setdefault(text, len(notes) + 1)})", 3.1)

    def _row(self, line: TableLine) -> Iterator[str]:
        words = (_breakable(word, self.label) for word in line.label.split())
        parts = filter(None, [" ".join(words), self.writer.inline(line.assumptions)])
        roomy = self._label_width(line) <= self.label / 2 and self.stacked
        label = _paragraph(self.label, (", " if roomy else r"\\ ").join(parts))
        cells = (
            self._cell(line.cells[x], self.layout, self.notes).tex for x in self.layout.columns
        )
        yield " & ".join([label, *cells])
        packed: list[Box] = []
        for box in (self._on_its_own(name, line.cells[name]) for name in self.stacked):
            if packed and (width := packed[-1].width + 2.3 + box.width) < self.total - 1.2:
                box = Box(rf"{packed.pop().tex};\qquad {box.tex}", width)
            packed.append(box)
        yield from (self._across(rf"\quad {box.tex}") for box in packed)

    def _on_its_own(self, name: str, cell: Cell) -> Box:
        """With its column's heading, unless its left side says what it is."""
        needs_title = not cell.math or name in ("condition", "threshold")
        title = f"{_heading(name)}: ".lower() if needs_title else ""
        limit = self.total - 1.2 - _text_width(title)
        box = self._cell(cell, self.layout._replace(limit=limit), {})
        return Box(title + box.tex, _text_width(title) + box.width)

    def _across(self, content: str) -> str:
        return rf"\multicolumn{{{1 + len(self.layout.columns)}}}{{@{{}}l@{{}}}}{{{content}}}"

    def source(self, environment: str) -> Iterator[str]:
        gap, long = rf"@{{\hspace{{{_GAP}em}}}}", environment == "longtable"
        kinds = ["l", *("l" if name in FORMULAS else "c" for name in self.layout.columns)]
        yield rf"\begin{{{environment}}}{{@{{}}{gap.join(kinds)}@{{}}}}"
        yield r"\toprule"
        yield " & ".join(["Loss", *map(_heading, self.layout.columns)]) + r" \\"
        yield r"\midrule \endhead" if long else r"\midrule"
        for index, line in enumerate(self.lines):
            *first, last = self._row(line)
            if index > 0:
                yield r"\addlinespace[0.8em]"
            yield from (
                row + (r" \\*" if long else r" \\") + r" \noalign{\nobreak\vskip 0.3em}"
                for row in first
            )
            yield last + r" \\"
        yield r"\bottomrule"
        notes = [f"({number})~{text}." for text, number in self.notes.items()]
        key = legend(self.columns, self.lines, lambda mark: mark.tex, latex_text)
        if notes or key:
            small = r"\footnotesize " + " ".join([*notes, key])
            yield self._across(_paragraph(self.total - 1, small, r"\rule{0pt}{1.1em}")) + r" \\"
        yield rf"\end{{{environment}}}"


def _heading(name: str) -> str:
    return HEADINGS[name].replace("f'", "$f'$")


def _breakable(word: str, ems: float) -> str:
    """The word as text. If it is wider than its column, it can break anywhere."""
    if all(_text_width(part) < ems - 0.2 for part in word.split("-")):
        return latex_text(word)
    return r"\allowbreak{}".join(map(latex_text, word))
