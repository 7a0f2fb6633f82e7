"""Lays a table out in LaTeX, so that it fits the line and every formula has a column.

In turn it tries smaller type, notes for long conditions, and line breaks in the widest formulas.
It scales a table down by a little. If that is not enough, the columns are shared among several
tabulars, each with the rows' labels.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from math import inf
from typing import NamedTuple

from symloss.kernel.errors import InputError
from symloss.kernel.terms import Term
from symloss.render.table.cells import MARKS, Cell, TableLine, legend, with_headings
from symloss.render.table.columns import COLUMNS
from symloss.render.text.branches import rows
from symloss.render.text.escaping import latex_text
from symloss.render.text.latex import Box, document
from symloss.render.text.notation import Notation
from symloss.render.text.prose import Display, ProseWriter, Text, in_words, joined, say

ARTICLE = 330.0  # points in an indented line
PORTRAIT, LANDSCAPE = 505.0, 750.0  # in a line of a page of its own
_PAGE = 500.0  # points of height that a page has for a table
_LETTERS = {
    **dict.fromkeys("il.,' -", 0.33),
    **dict.fromkeys("frst()", 0.4),
    **dict.fromkeys("mw%&#@", 0.85),
    **dict.fromkeys("MW", 1.05),
}
_GAP = 0.8  # ems between columns
_NARROWEST = 7.0  # ems that are worth breaking a formula to
_MOST_CASES = 2  # of a formula that keeps its cell in a crowded table
_LABEL = 6.0, 12.0  # the least and the most ems for the first column
_CONDITIONS = 9.0, 5.0, 0.0  # the widths past which a condition becomes a note, in turn


class _Size(NamedTuple):
    """A size of type, and its em in points."""

    command: str
    em: float


_NORMAL, _SMALL = _Size("", 10), _Size(r"\small", 9.25)
_FOOTNOTE = _Size(r"\footnotesize", 8.5)
_SCALED = _Size(r"\footnotesize", 6.6)  # and then scaled down to the line


class _Panel(NamedTuple):
    """One tabular. Its widths are in ems."""

    limits: Mapping[str, float]  # for each column: of a formula's line, or of a condition
    label: float
    total: float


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
    table = _Tabular(columns, lines, notation)
    packages = [r"\usepackage{amsmath,amssymb,booktabs}"]
    if not standalone:
        size, panels = table.layout(width or ARTICLE)
        if len(panels) > 1 or size is _SCALED:
            table = _Tabular(columns, list(map(_with_cases_as_notes, lines)), notation)
            size, panels = table.layout(width or ARTICLE)
        body = list(table.source(panels, "tabular", _PAGE / size.em))
        if size is _SCALED:
            packages = [r"\usepackage{amsmath,amssymb,booktabs,graphicx}"]
            body = [
                rf"\resizebox{{{width or ARTICLE:g}pt}}{{!}}{{{size.command}%",
                *body[:-1],
                body[-1] + "}",
            ]
        elif size.command:
            body = [f"{{{size.command}%", *body, r"\par}"]
        return document(packages, body, standalone=False)
    points = width or PORTRAIT
    if (
        not width
        and not table.fitted(columns, PORTRAIT / 10)
        and table.fitted(columns, LANDSCAPE / 10)
    ):
        points = LANDSCAPE  # the page turns only if that keeps the columns together
    panels = table.panels(points / 10)
    across = max(points, *(10 * panel.total + 5 for panel in panels)) + 90
    paper = f"paperwidth={across:.0f}pt,paperheight={595 if points > 600 else 842}pt"
    packages += [r"\usepackage{longtable}", rf"\usepackage[{paper},margin=45pt]{{geometry}}"]
    packages.append(r"\pagestyle{empty}")
    return document(packages, list(table.source(panels, "longtable", inf)), standalone=True)


def _with_cases_as_notes(line: TableLine) -> TableLine:
    """A formula of many cases is tall and wide as a cell, and takes a line or two as a sentence."""
    cells = dict(line.cells)
    for name, cell in line.cells.items():
        match cell.math:
            case (Term() as left, str(relation), Term(op="cases" | "where") as value):
                if len(rows(value)) <= _MOST_CASES:
                    continue
                cases = (_case(left, relation, *row) for row in rows(value))
                note = say("{}{}{}", joined(cases, "; "), cell.parts, cell.text)
                cells[name] = Cell("noted", note=joined(filter(None, [note, cell.note]), "; "))
    return line._replace(cells=cells)


def _case(left: Term, relation: str, value: Term, test: Term | None) -> Text:
    if value.op == "set" and len(value.args) == 1:
        relation, value = "=", value.args[0]
    when = say("otherwise") if test is None else say("if {}", in_words(test))
    return say("{} {}", (left, relation, value), when)


def _text_width(text: str) -> float:
    return sum(_LETTERS.get(c, 0.76 if c.isupper() else 0.53) for c in text)


def _paragraph(width: float, content: str, strut: str = r"\strut") -> str:
    return rf"\parbox[t]{{{width:.1f}em}}{{\raggedright{strut} {content}{strut}}}"


def _height(tex: str) -> float:
    """Of a cell, roughly, in ems."""
    return sum(2.4 if r"\frac" in line else 1.4 for line in tex.split(r"\\"))


class _Tabular:
    def __init__(
        self, columns: Sequence[str], lines: Sequence[TableLine], notation: Notation
    ) -> None:
        self.columns, self.writer = columns, ProseWriter("latex", notation)
        self.symbols, self.lines = with_headings(columns, lines)
        self._widths: dict[tuple[str, float], float] = {}
        self.widest_label = min(max(2.5, *map(self._label_width, lines)), _LABEL[1])
        words = (word for line in lines for word in re.split("[ -]", line.label))
        needed = _LABEL[0] if any(line.assumptions or line.tex for line in lines) else 2.5
        needed = max(needed, *(_text_width(word) + 0.4 for word in words))
        self.least_label = min(needed, self.widest_label, _LABEL[0])

    def layout(self, points: float) -> tuple[_Size, list[_Panel]]:
        """The largest type with one tabular on one page, or else the fewest tabulars."""
        for size, may_break in (
            (_NORMAL, False),
            (_SMALL, False),
            (_FOOTNOTE, False),
            (_SMALL, True),
            (_FOOTNOTE, True),
            (_SCALED, True),
        ):
            panel = self.fitted(self.columns, points / size.em, may_break=may_break)
            if panel and (size is _FOOTNOTE or sum(self._heights(panel)) * size.em < _PAGE):
                return size, [panel]
        return _FOOTNOTE, self.panels(points / _FOOTNOTE.em)

    def panels(self, ems: float) -> list[_Panel]:
        """Each has as many of the next columns as fit. The verdicts stay together if they can."""
        runs: list[list[str]] = []
        for name in self.columns:
            if runs and COLUMNS[name].is_verdict and COLUMNS[runs[-1][-1]].is_verdict:
                runs[-1].append(name)
            else:
                runs.append([name])
        groups: list[list[str]] = []
        for run in runs:
            for part in [run] if self.fitted(run, ems) else [[name] for name in run]:
                if groups and self.fitted(groups[-1] + part, ems):
                    groups[-1] += part
                else:
                    groups.append(part)
        return [self.fitted(names, ems) or self._squeezed(names[0], ems) for names in groups]

    def fitted(self, names: Sequence[str], ems: float, *, may_break: bool = True) -> _Panel | None:
        """The columns as wide as they can be, if they fit with the labels."""
        formulas = [name for name in names if not COLUMNS[name].is_verdict]
        limits = dict.fromkeys(formulas, inf)
        for condition in _CONDITIONS:
            limits |= {name: condition for name in names if name not in formulas}
            if self._spare(limits, ems) >= min(self.widest_label, self.least_label + 2):
                break
        floors = {name: self._floor(name) for name in formulas if may_break}
        while (spare := self._spare(limits, ems)) < self.least_label:
            widths = {
                name: min(limits[name], self._column_width(name, limits[name])) for name in floors
            }
            breakable = [name for name in floors if widths[name] > floors[name]]
            if not breakable:
                return None
            widest = max(breakable, key=widths.__getitem__)
            limits[widest] = max(0.9 * widths[widest], floors[widest])
        label = min(spare, self.widest_label)
        return _Panel({name: limits[name] for name in names}, label, ems - spare + label)

    def _squeezed(self, name: str, ems: float) -> _Panel:
        """One column, on as many lines as it takes."""
        limits = {name: max(ems - self.least_label - _GAP - 0.3, _NARROWEST)}
        return _Panel(limits, self.least_label, ems - self._spare(limits, ems) + self.least_label)

    def _spare(self, limits: Mapping[str, float], ems: float) -> float:
        return ems - 0.2 - sum(self._column_width(name, x) + _GAP for name, x in limits.items())

    def _floor(self, name: str) -> float:
        """The width below which a formula would take more than a few lines, or split a part."""
        floors = [_NARROWEST]
        for line in self.lines:
            if (chain := line.cells[name].math) is not None:
                natural, last = self.writer.setter.block(chain).width, chain[-1]
                op = last.op if isinstance(last, Term) else None
                is_whole = op in ("cases", "where") or (op == "div" and natural < 20)
                floors.append(natural if is_whole else natural / 2.2)
                if isinstance(last, Term) and last.op == "add":
                    widest = max(self.writer.setter.box(part).width for part in last.args)
                    floors.append(min(widest + 2.1, natural, 15))
        return max(floors)

    def _column_width(self, name: str, limit: float) -> float:
        if (name, limit) not in self._widths:
            cells = (self._cell(line.cells[name], limit, {}) for line in self.lines)
            self._widths[name, limit] = max(self._heading(name).width, *(x.width for x in cells))
        return self._widths[name, limit]

    def _width(self, text: Text) -> float:
        spans = (x.math if isinstance(x, Display) else x for x in text)
        setter = self.writer.setter
        return sum(_text_width(x) if isinstance(x, str) else setter.inline(x).width for x in spans)

    def _label_width(self, line: TableLine) -> float:
        text = line.label if line.tex is None else re.sub(r"\\[A-Za-z]+|[{}$^_]", "", line.tex)
        return max(_text_width(text), self._width(line.assumptions)) + 0.3

    def _heading(self, name: str) -> Box:
        if name in self.symbols:
            box = self.writer.setter.inline(self.symbols[name])
            return Box(f"${box.tex}$", box.width)
        heading = COLUMNS[name].heading
        return Box(heading.replace("f'", "$f'$"), _text_width(heading))

    def _cell(self, cell: Cell, limit: float, notes: dict[str, int]) -> Box:
        """``notes`` gives each note its number, and gains those that are new."""

        def number(note: Text) -> int:
            return notes.setdefault(self.writer.inline(note), len(notes) + 1)

        mark = MARKS[cell.mark] if cell.math is None else None
        if mark is None:
            box = self._formula(cell, limit)
        elif not cell.text:
            box = Box(mark.tex, 0.4 + _text_width(mark.sign))
        elif (extra := self._width(cell.text)) <= limit:
            box = Box(f"{mark.tex} {self.writer.inline(cell.text)}", 1.3 + extra)
        else:
            box = Box(f"{mark.tex} ({number(cell.text)})", 3.1)
        if not cell.note:
            return box
        if cell.mark == "noted":
            return Box(f"{box.tex} ({number(cell.note)})", box.width + 1.8)
        return Box(rf"{box.tex}\textsuperscript{{\,({number(cell.note)})}}", box.width + 1.3)

    def _formula(self, cell: Cell, limit: float) -> Box:
        box = self.writer.setter.block(cell.math or (), limit)
        tex = box.tex
        if tex.startswith(r"\begin"):
            tex = tex.replace(r"\begin{aligned}", r"\begin{aligned}[t]", 1)
        words = Text([*cell.parts, *cell.text])
        text, extra = self.writer.inline(words), self._width(words)
        if not text or (box.width + extra <= limit and extra < 6):
            return Box(rf"$\displaystyle {tex}${text}", box.width + extra)
        stop, below = re.fullmatch(r"(?s)([,;]?) ?(.*)", text).groups()  # type: ignore[union-attr]
        room = max(limit, box.width)
        below = below if extra <= room else _paragraph(room, below)
        both = rf"$\displaystyle {tex}${stop}\\[0.3em] {below}"
        both = rf"\begin{{tabular}}[t]{{@{{}}l@{{}}}}{both}\end{{tabular}}"
        return Box(both, max(box.width + 0.3, min(extra, room)))

    def _row(self, line: TableLine, panel: _Panel, notes: dict[str, int], *, first: bool) -> str:
        """The assumptions are given once, in the ``first`` tabular."""
        words = " ".join(_breakable(word, panel.label) for word in line.label.split())
        parts = [line.tex or words, self.writer.inline(line.assumptions) if first else ""]
        label = _paragraph(panel.label, r"\\ ".join(filter(None, parts)))
        cells = (self._cell(line.cells[name], x, notes).tex for name, x in panel.limits.items())
        return " & ".join([label, *cells]) + r" \\"

    def _heights(self, panel: _Panel) -> Iterator[float]:
        for line in self.lines:
            words = _text_width(line.label) + self._width(line.assumptions)
            label = 1.2 * (words // panel.label + 1 + bool(line.assumptions))
            cells = (self._cell(line.cells[name], x, {}).tex for name, x in panel.limits.items())
            yield 0.6 + max(label, *map(_height, cells))

    def _pages(self, panel: _Panel, height: float) -> list[list[TableLine]]:
        """The rows, in runs that each fit a page."""
        pages, used = [list[TableLine]()], 0.0
        for line, own in zip(self.lines, self._heights(panel), strict=True):
            if pages[-1] and used + own > height:
                pages.append([])
                used = 0
            pages[-1].append(line)
            used += own
        return pages

    def source(self, panels: Sequence[_Panel], environment: str, height: float) -> Iterator[str]:
        """A page can break between two tabulars, so none is taller than ``height``."""
        parts = [(panel, page) for panel in panels for page in self._pages(panel, height)]
        for index, (panel, page) in enumerate(parts):
            if index > 0:
                yield r"\par\medskip"
            yield from self._tabular(panel, page, environment, first=panel is panels[0])

    def _tabular(
        self, panel: _Panel, lines: Sequence[TableLine], environment: str, *, first: bool
    ) -> Iterator[str]:
        names, notes = list(panel.limits), dict[str, int]()
        kinds = ["l", *("c" if COLUMNS[name].is_verdict else "l" for name in names)]
        gap = rf"@{{\hspace{{{_GAP}em}}}}"
        yield rf"\begin{{{environment}}}{{@{{}}{gap.join(kinds)}@{{}}}}"
        yield r"\toprule"
        yield " & ".join(["Loss", *(self._heading(name).tex for name in names)]) + r" \\"
        yield r"\midrule \endhead" if environment == "longtable" else r"\midrule"
        for index, line in enumerate(lines):
            if index > 0:
                yield r"\addlinespace[0.6em]"
            yield self._row(line, panel, notes, first=first)
        yield r"\bottomrule"
        footer = [f"({number})~{text}." for text, number in notes.items()]
        footer += filter(None, [legend(names, lines, lambda mark: mark.tex, latex_text)])
        if footer:
            words = _paragraph(
                0.9 * panel.total, r"\scriptsize " + " ".join(footer), r"\rule{0pt}{1.1em}"
            )
            yield rf"\multicolumn{{{1 + len(names)}}}{{@{{}}l@{{}}}}{{{words}}} \\"
        yield rf"\end{{{environment}}}"


def _breakable(word: str, ems: float) -> str:
    """The word as text. If it is wider than its column, it can break anywhere."""
    if all(_text_width(part) < ems - 0.2 for part in word.split("-")):
        return latex_text(word)
    return r"\allowbreak{}".join(map(latex_text, word))
