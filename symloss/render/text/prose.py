"""Sentences with formulas in them, written as plain text, Markdown or LaTeX."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from symloss.formulas.printing import show
from symloss.formulas.readability import size
from symloss.formulas.transform import transform
from symloss.kernel.terms import FALSE, TRUE, Term, num, subterms, var
from symloss.render.text.branches import chains
from symloss.render.text.escaping import latex_text, markdown_text
from symloss.render.text.latex import Typesetter, in_decimals
from symloss.render.text.notation import RISK, USUAL, Notation

Chain: TypeAlias = tuple[Term | str, ...]
Math: TypeAlias = Term | Chain

MAX_SIZE = 600  # of a formula that is printed
_MAX_BITS = 170  # of a number that fits on a line
_FINE = 1000  # the denominator from which plain text prefers a decimal
TOO_LONG = "[a formula too long to print]"
LINE = 30.0  # ems: a line of an article, inside a list
_INLINE = 17.0  # ems, past which a formula gets a line of its own


class Display(NamedTuple):
    """A formula on a line of its own."""

    math: Math


class Text(tuple["str | Math | Display", ...]):
    """Words and formulas, in order."""


def say(template: str, *values: str | Math | Display | Text) -> Text:
    """The template with a value for each ``{}``."""
    first, *rest = template.split("{}")
    spans: list[str | Math | Display] = [first]
    for value, words in zip(values, rest, strict=True):
        spans += [*value, words] if isinstance(value, Text) else [value, words]
    return Text(span for span in spans if span != "")


def joined(parts: Iterable[str | Math | Display | Text], separator: str = " ") -> Text:
    items = list(parts)
    return say(separator.join(["{}"] * len(items)), *items)


def series(parts: Iterable[str | Math | Text], word: str = "and") -> Text:
    """As in "a, b and c"."""
    *others, last = parts
    return say(f"{{}} {word} {{}}", joined(others, ", "), last) if others else say("{}", last)


def in_words(condition: Term) -> Text:
    """A condition whose "and" and "or" are words, at which a line can break."""
    if condition.op == "or" and condition.args:
        nested = any(part.op == "and" for part in condition.args)
        return joined(map(in_words, condition.args), ", or " if nested else " or ")
    if condition.op != "and" and condition.op != "compare":
        return say("{}", condition)
    parts = [x if isinstance(x, Term) else tuple(x) for x in chains(condition)]
    return series(say("({})", in_words(x)) if isinstance(x, Term) else x for x in parts or [("",)])


def terms_in(math: Math) -> list[Term]:
    return [math] if isinstance(math, Term) else [x for x in math if isinstance(x, Term)]


def is_too_long(math: Math) -> bool:
    terms = terms_in(math)
    if sum(map(size, terms)) > MAX_SIZE:
        return True
    return any(x.op == "num" and x.data.height_bits() > _MAX_BITS for x in subterms(*terms))


def plain_math(math: Math, notation: Notation = USUAL) -> str:
    """In the formula language, with the notation's names."""
    if not isinstance(math, Term):
        return " ".join(x if isinstance(x, str) else plain_math(x, notation) for x in math)
    if math in (TRUE, FALSE):
        return "always" if math is TRUE else "never"
    return show(transform(math, lambda node: _spelt(node, notation)))


def _spelt(node: Term, notation: Notation) -> Term:
    """A name whose text is the node's, if ``show`` would not write the node as it should be."""
    match node.op:
        case "var":
            return var(notation[node.data].text)
        case "star":
            return var(f"{notation[node.data].text}*")
        case "primed":
            return var(notation[RISK].text + "'" * node.data)
        case "mul" | "ipow" | "pow":
            return Term(node.op, tuple(map(_set_apart, node.args)), node.data)
        case "decimal":
            return var(node.data)
        case "num" if node.data.q >= _FINE and (digits := in_decimals(num(abs(node.data)))):
            return var(digits) if node.data > 0 else -var(digits)
        case "apply":
            name, primes = notation[node.data[0]].text, "'" * node.data[1]
            return var(f"{name}{primes}({', '.join(map(show, node.args))})")
        case "pick":
            vector = node.args[0]
            is_bare = vector.op in ("var", "softmax")
            return var(f"{show(vector) if is_bare else f'({show(vector)})'}[{node.data}]")
        case "max of" | "min of":
            return var(f"{node.op[:3]}({show(node.args[0])})")
        case "total":
            kind, index, bound = node.data
            scope = f"{{{index}{''.join(bound)}}}" if bound else index
            return var(f"{kind}_{scope}({show(node.args[0])})")
        case "vector":
            return var(f"[{', '.join(map(show, node.args))}]")
        case "repeated":
            return var(f"{show(node.args[0])} ({node.data} times)")
        case "expect":
            return var(f"E[{show(node.args[0])}]")
        case "at":
            return var("{}({})".format(*map(show, node.args)))
        case "interval":
            low, high = map(show, node.args)
            return var(f"{node.data[0]}{low}, {high}{node.data[1]}")
        case "union":
            return var(" U ".join(map(show, node.args)))
        case "set":
            return var(f"{{{', '.join(map(show, node.args))}}}")
        case "cases":
            rows = zip(node.args[::2], node.args[1::2], strict=True)
            writer = ProseWriter("text", USUAL)
            return var(";  ".join(f"{show(x)} if {writer.inline(in_words(c))}" for x, c in rows))
    return node


def _set_apart(factor: Term) -> Term:
    """So that the star of an optimum does not run into an operator."""
    is_starred = factor.op == "var" and factor.data.endswith("*")
    return var(f"({factor.data})") if is_starred else factor


def for_markdown(tex: str) -> str:
    """The same TeX without what Markdown would read first, or the macro that GitHub refuses."""
    tex = re.sub(r"\\operatorname(\{\w+\})", r"\\mathop{\\mathrm\1}", tex)
    spellings = {"\\\\": r"\cr", r"\,": r"\thinspace ", "<": r"\lt", ">": r"\gt"}
    spellings |= {r"\{": r"\lbrace ", r"\}": r"\rbrace "}
    return re.sub(r"\\\\|\\[,{}]|[<>]", lambda found: spellings[found[0]], tex.strip())


class ProseWriter:
    """Writes text in one of ``"text"``, ``"markdown"`` and ``"latex"``."""

    def __init__(self, style: str, notation: Notation) -> None:
        self.style, self.notation, self.setter = style, notation, Typesetter(notation)

    def words(self, text: str) -> str:
        if self.style == "text" or not text.strip():
            return text
        escaped = latex_text(text) if self.style == "latex" else markdown_text(text)
        before, after = (" " if end.isspace() else "" for end in (text[0], text[-1]))
        return before + escaped + after

    def tex(self, tex: str, fence: str = "$") -> str:
        return fence + (for_markdown(tex) if self.style == "markdown" else tex) + fence

    def inline(self, text: Sequence[str | Math | Display]) -> str:
        """On one line, however long that is."""
        return "".join(self._span(x.math if isinstance(x, Display) else x) for x in text)

    def _span(self, span: str | Math) -> str:
        if isinstance(span, str) or is_too_long(span):
            return self.words(span if isinstance(span, str) else TOO_LONG)
        if self.style == "text":
            return plain_math(span, self.notation)
        return self.tex(self.setter.inline(span).tex)

    def cell(self, math: Math, limit: float) -> str:
        """With full-size fractions, for a cell of a Markdown table. Braces keep it on one line."""
        if is_too_long(math):
            return self.words(TOO_LONG)
        tex = self.setter.block(math, limit).tex
        return self.tex(rf"{{\displaystyle {tex}}}" if r"\frac" in tex else f"{{{tex}}}")

    def paragraph(self, text: Text, indent: str = "") -> str:
        """With each wide formula on a line of its own, along with the punctuation after it."""
        gap = "\n\n" if self.style == "markdown" else "\n"
        return textwrap.indent(gap.join(filter(None, self._blocks(text))), indent)

    def _blocks(self, text: Text) -> Iterator[str]:
        run: list[str | Math] = []
        spans = list(text)
        while spans:
            span = spans.pop(0)
            math = span.math if isinstance(span, Display) else span
            if isinstance(math, str) or is_too_long(math):
                run.append(math)
            elif isinstance(span, Display) or self.setter.inline(math).width > _INLINE:
                after = spans.pop(0) if spans and isinstance(spans[0], str) else ""
                rest = str(after)
                stop = rest[: len(rest) - len(rest.lstrip(".,;:)"))]
                yield from (self._filled(run), self._display(math, stop))
                run = [rest[len(stop) :]]
            else:
                run.append(math)
        yield self._filled(run)

    def _filled(self, run: list[str | Math]) -> str:
        if self.style != "text":
            return self.inline(run).strip()
        glued = "".join(x if isinstance(x, str) else self._span(x).replace(" ", "\0") for x in run)
        lines = textwrap.wrap(glued.strip(), 92, break_long_words=False, break_on_hyphens=False)
        return "\n".join(lines).replace("\0", " ")

    def _display(self, math: Math, stop: str) -> str:
        if self.style == "text":
            return f"    {plain_math(math, self.notation)}"
        tex = self.setter.block(math, LINE if self.style == "latex" else 1.5 * LINE).tex
        if tex.endswith(r" \end{aligned}"):
            tex = tex.removesuffix(r" \end{aligned}") + stop + r" \end{aligned}"
        elif not tex.endswith(r"\end{cases}"):
            tex += stop
        return rf"\[ {tex} \]" if self.style == "latex" else self.tex(tex, "$$")
