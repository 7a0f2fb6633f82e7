"""A report: sections of rows, built once for each kind of result, and written in any style."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

if TYPE_CHECKING:
    from symloss.kernel.terms import Term
    from symloss.losses.loss import Loss

_WIDEST = 40  # label of an outline that has its answer on the same line


@dataclass(frozen=True)
class Expression:
    """A terminal prints ``text``. A notebook typesets ``term``, or else reads the text."""

    text: str
    term: Term | None = None


@dataclass(frozen=True)
class Equation:
    left: Expression
    right: Expression

    @property
    def text(self) -> str:
        return f"{self.left.text} = {self.right.text}"


@dataclass(frozen=True)
class Condition:
    """A relation, or several. A notebook typesets ``source``, or else reads the text."""

    text: str
    source: Term | str | None = None


@dataclass(frozen=True)
class Relation:
    """A terminal prints ``text``. A notebook typesets ``chain``: terms with relations between."""

    text: str
    chain: tuple[Term | str, ...]


@dataclass(frozen=True)
class OwnLine:
    """A notebook gives it a line of its own."""

    formula: Expression | Equation

    @property
    def text(self) -> str:
        return self.formula.text


@dataclass(frozen=True)
class Definition:
    """A loss: one line in a terminal, and in a notebook its name, its formula and its range."""

    text: str
    loss: Loss


@dataclass(frozen=True)
class Command:
    """Something to type, in a shell or in Python. It is never cut short."""

    text: str


Span: TypeAlias = (
    str | Expression | Equation | Condition | Relation | OwnLine | Definition | Command
)
Words: TypeAlias = Span | tuple[Span, ...]


def spans_of(words: Words) -> tuple[Span, ...]:
    return words if isinstance(words, tuple) else (words,)


class Row(NamedTuple):
    """A label that starts with spaces, or is empty, belongs to the row above it."""

    label: Words
    answer: Words


@dataclass(frozen=True)
class Section:
    """Rows in two columns, then lines, then a list of items.

    The columns of all the ``aligned`` sections of a report have one width.
    """

    title: str = ""
    rows: Sequence[Row] = ()
    lines: Sequence[Words] = ()
    items: Sequence[Words] = ()
    aligned: bool = True


@dataclass(frozen=True)
class Report:
    """In a terminal, only an ``outline`` has titles. ``shorten`` is applied to every text.

    >>> print(Report([Section(rows=[Row("optimum", Expression("p")), Row("  at 0.5", "1/2")])]))
    optimum   p
      at 0.5  1/2
    """

    sections: Sequence[Section]
    outline: bool = False
    shorten: Callable[[str], str] = str

    def __str__(self) -> str:
        """For a terminal. No formula is wrapped, so that each can be copied."""
        shared = [row for section in self.sections if section.aligned for row in section.rows]
        blocks = []
        for section in self.sections:
            width = self._width(shared if section.aligned else section.rows)
            lines = [section.title] if self.outline and section.title else []
            lines += [self._row(row, width) for row in section.rows]
            lines += map(self._text, section.lines)
            lines += [f"  {self._text(item)}" for item in section.items]
            blocks.append("\n".join(lines))
        return "\n\n".join(blocks)

    def _text(self, words: Words) -> str:
        return "".join(map(self._span, spans_of(words)))

    def _span(self, span: Span) -> str:
        if isinstance(span, Command):
            return span.text
        return self.shorten(span if isinstance(span, str) else span.text)

    def _width(self, rows: Sequence[Row]) -> int:
        widths = [len(self._text(row.label)) for row in rows]
        return max((x for x in widths if x <= _WIDEST or not self.outline), default=0)

    def _row(self, row: Row, width: int) -> str:
        label, answer = map(self._text, row)
        if not self.outline:
            return f"{label:{width}}  {answer}".rstrip()
        if len(label) > width:
            return f"  {label}\n      {answer}"
        return f"  {label:{width}}  {answer}"
