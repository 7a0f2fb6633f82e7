"""Writes a report as Markdown with typeset formulas, for a notebook."""

from __future__ import annotations

from collections.abc import Iterator

from symloss.kernel.errors import InputError
from symloss.kernel.terms import Term
from symloss.kernel.text.parser import parse_condition
from symloss.losses.loss import Loss
from symloss.render.reports.report import (
    Command,
    Condition,
    Definition,
    Equation,
    Expression,
    OwnLine,
    Relation,
    Report,
    Section,
    Span,
    Words,
    spans_of,
)
from symloss.render.text.escaping import markdown_code
from symloss.render.text.notation import USUAL
from symloss.render.text.prose import (
    Display,
    ProseWriter,
    in_words,
    is_too_long,
    joined,
    say,
    series,
)
from symloss.render.text.statement import definition, hypotheses
from symloss.render.text.verbatim import Verbatim

_CELL = 38  # ems of a formula in a table, past which it is broken


def as_markdown(report: Report) -> str:
    writer = _ReportWriter(report)
    return "\n\n".join(block for section in report.sections for block in writer.blocks(section))


class _ReportWriter:
    def __init__(self, report: Report) -> None:
        self.shorten = report.shorten
        self.usual = ProseWriter("markdown", USUAL)  # for terms
        self.typed = Verbatim()  # for text, which may have vectors and unknown functions

    def blocks(self, section: Section) -> Iterator[str]:
        if section.rows:
            rows = [f"| {self._cell(label)} | {self._cell(text)} |" for label, text in section.rows]
            yield "\n".join([f"| {section.title} | |", "|:--|:--|", *rows])
        for line in section.lines:
            yield self._words(line).strip()
        if section.items:
            yield "\n".join(f"- {self._words(item)}" for item in section.items)

    def _cell(self, words: Words) -> str:
        text = "".join(self._span(span, in_table=True) for span in spans_of(words))
        return f"&emsp;{text.strip()}" if text.startswith(" ") else text

    def _words(self, words: Words) -> str:
        return "".join(map(self._span, spans_of(words)))

    def _span(self, span: Span, *, in_table: bool = False) -> str:
        match span:
            case Expression() | Equation():
                return self._formula(span, "cell" if in_table else "inline")
            case OwnLine(formula):
                return f"\n\n{self._formula(formula, 'display')}\n\n"
            case Condition():
                return self._condition(span)
            case Relation(chain=chain):
                return self.usual.inline([chain])
            case Command(text):
                return markdown_code(text)
            case Definition(loss=loss):
                return self._definition(loss)
        return self.usual.words(self.shorten(span))

    def _formula(self, span: Expression | Equation, place: str) -> str:
        """As text, if it cannot be read or is too long to typeset."""
        formula = span.right if isinstance(span, Equation) else span
        writer, value = self.usual, formula.term
        if value is None:
            read = self.typed.formula(self.shorten(formula.text))
            writer, value = self.typed.writer, None if isinstance(read, str) else read
        if value is None or is_too_long(value):
            return self._span(span.text)
        math: tuple[Term | str, ...] = (value,)
        if isinstance(span, Equation):
            math = (span.left.term or self.typed.formula(span.left.text), "=", value)
        if place == "display":
            return writer.paragraph(say("{}", Display(math)))
        return writer.cell(math, _CELL) if place == "cell" else writer.inline([math])

    def _condition(self, span: Condition) -> str:
        if span.source is None:
            return self.typed.writer.inline(self.typed.sentence(self.shorten(span.text)))
        try:
            term = parse_condition(span.source) if isinstance(span.source, str) else span.source
        except InputError:  # it has vectors in it
            return self._span(span.text)
        return self.usual.inline(in_words(term))

    def _definition(self, loss: Loss) -> str:
        text = say("{}", Display(definition(loss)))
        scope = hypotheses(loss)
        if loss.classes is not None:
            scope.insert(0, say("{} classes", "N" if loss.classes == "any" else str(loss.classes)))
        if scope:
            text = joined([text, say("with {}", series(scope))])
        name = f"**{self.usual.words(loss.name)}**" if loss.name else ""
        return f"{name}\n\n{self.usual.paragraph(text)}"
