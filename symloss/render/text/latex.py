r"""Writes terms in TeX, and breaks those that would be too wide.

Widths are in ems, estimated from the metrics of Computer Modern and erring on the wide side. The
TeX needs only ``amsmath`` and ``amssymb``, and MathJax reads it too.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from math import inf
from typing import NamedTuple

from symloss.formulas.readability import is_negative, negated, summands
from symloss.formulas.spellings import SPELLINGS
from symloss.kernel.binary.properties import P
from symloss.kernel.terms import FALSE, HALF, ONE, TRUE, Term, mul, num, subterms
from symloss.render.text.branches import Chain, chains, rows
from symloss.render.text.notation import COMPLEMENT, RISK, USUAL, Notation

_RELATIONS = {"<=": r"\le", ">=": r"\ge", "!=": r"\ne", "in": r"\in", "~": r"\approx"}
_FUNCTIONS = {
    "max": r"\max",
    "min": r"\min",
    **{key: spelling.latex for key, spelling in SPELLINGS.items()},
}
_SCRIPT = 0.8  # of the width of the same thing on the line
_INDENT = 1.4


def applied(name: str, *args: Term, primes: int = 0) -> Term:
    """A named function at its arguments, such as C'(q). It is for display only."""
    return Term("apply", args, (name, primes))


def starred(name: str) -> Term:
    """The optimal value of an output. It is for display only."""
    return Term("star", (), name)


def document(preamble: Sequence[str], body: Sequence[str], *, standalone: bool) -> str:
    r"""A whole document, or its body for ``\input`` with a comment on what that needs."""
    if not standalone:
        return "\n".join([f"% Needs {' '.join(preamble)}", *body, ""])
    start = [r"\documentclass{article}", r"\usepackage[T1]{fontenc}", r"\usepackage{lmodern}"]
    return "\n".join([*start, *preamble, r"\begin{document}", *body, r"\end{document}", ""])


class Box(NamedTuple):
    """Some TeX. ``height`` is 0, or 1 if it holds brackets, or 2 if it is taller than a line."""

    tex: str
    width: float
    height: int = 0


class _Chunk(NamedTuple):
    """A box before which a line may break, at a cost, and then start with ``lead``."""

    box: Box
    cost: float = 0
    lead: Box = Box("", 0)


def _join(*boxes: Box) -> Box:
    tex = ""
    for box in boxes:
        if re.search(r"\\[A-Za-z]+$", tex) and box.tex[:1].isalnum():
            tex += " "  # or the letters would lengthen the macro's name
        tex += box.tex
    return Box(tex, sum(b.width for b in boxes), max((b.height for b in boxes), default=0))


def symbol_width(tex: str) -> float:
    fonts = r"\\(?:math(?:rm|bf|cal|bb)|textrm|operatorname|overline|bar|hat|tilde)(?![A-Za-z])"
    spelt = re.sub(r"\\[A-Za-z]+", "w", re.sub(fonts, " ", tex).replace(r"\mid", " M"))
    letters = re.sub(r"[{}_^ ]", "", spelt)
    return sum(
        0.9 if c in "MWm" else 0.8 if c.isupper() else 0.7 if c == "w" else 0.54 for c in letters
    )


def in_decimals(number: Term) -> str | None:
    """A positive fraction as a decimal, if it looks as if it was typed as one."""
    above, below = int(number.data.p), int(number.data.q)
    places = next((n for n in range(1, 40) if 10**n % below == 0), None)
    if not places or below % 5 or places > len(str(below)) + 1:
        return None
    digits = str(above * 10**places // below)
    if len(digits) <= 3 and places - len(digits) >= 4:
        return f"{digits[0]}.{digits[1:]}".rstrip(".") + f"e-{places - len(digits) + 1}"
    digits = digits.rjust(places + 1, "0")
    return f"{digits[:-places]}.{digits[-places:]}"


def _words(text: str) -> Box:
    return Box(rf"\text{{{text}}}", 0.47 * len(text))


def _unary(box: Box) -> Box:
    """So that a leading minus after words is not spaced as a difference."""
    return box._replace(tex=re.sub("^-", "{-}", box.tex))


def _fenced(box: Box, left: str = "(", right: str = ")") -> Box:
    before, after, width = [("", "", 0.8), (r"\bigl", r"\bigr", 0.95), (r"\left", r"\right", 1.9)][
        box.height
    ]
    return _join(Box(before + left, width), box, Box(after + right, 0, max(box.height, 1)))


class Typesetter:
    """Sets terms in one notation."""

    def __init__(self, notation: Notation = USUAL, *, script: bool = False) -> None:
        self.notation, self._script = notation, script

    def inline(self, chain: Chain | Term) -> Box:
        """On one line, with slashes for small fractions."""
        small = Typesetter(self.notation, script=True)
        return _join(*(chunk.box for chunk in small._chain(chain, inf)))

    def lines(self, chain: Chain | Term, limit: float = inf) -> list[Box]:
        """The lines of a formula, each within the limit if it can be broken so."""
        chunks = self._chain(chain, inf)
        if sum(chunk.box.width for chunk in chunks) > limit:
            chunks = self._chain(chain, limit - _INDENT - 1.3)
        best: list[tuple[float, list[Box]]] = [(0, [])]
        for stop in range(1, len(chunks) + 1):
            options, width = list[tuple[float, int]](), 0.0
            for start in reversed(range(stop)):
                width += chunks[start].box.width
                indent = _INDENT + chunks[start].lead.width if start else 0
                room = limit - width - indent
                if room < 0 and options:
                    break
                slack = (room / limit) ** 2 if limit < inf else 0
                options.append((best[start][0] + 3 + chunks[start].cost + slack, start))
            cost, start = min(options)
            line = _join(chunks[start].lead, *(chunk.box for chunk in chunks[start:stop]))
            best.append((cost, [*best[start][1], line]))
        return best[-1][1]

    def block(self, chain: Chain | Term, limit: float = inf) -> Box:
        r"""A formula, in an ``aligned`` if it takes several lines.

        >>> from symloss.kernel.text.parser import parse_formula
        >>> print(Typesetter().block(parse_formula("p**(1/(R-1))/(-q + 1)")).tex)
        \frac{p^{1/(R-1)}}{1 - q}
        """
        first, *rest = self.lines(chain, limit)
        if not rest:
            return first
        body = r" \\ &\quad ".join([first.tex, *(f"{{}}{line.tex.strip()}" for line in rest)])
        width = max(first.width, *(line.width + _INDENT for line in rest))
        return Box(rf"\begin{{aligned}} &{body} \end{{aligned}}", width, 2)

    def _chain(self, chain: Chain | Term, limit: float) -> list[_Chunk]:
        if isinstance(chain, Term):
            return self._chunks(chain, limit, 0)
        chunks: list[_Chunk] = []
        relation = None
        for item in chain:
            if isinstance(item, str):
                relation = Box(f" {_RELATIONS.get(item, item)} ", 1.35)
            else:
                taken = sum(chunk.box.width for chunk in chunks)
                same_line = item.op in ("where", "cases") and taken < limit / 3
                part = self._chunks(item, limit - taken if same_line else limit, 1)
                chunks += _after(relation, part, 0.5) if relation else part
        return chunks

    def _chunks(self, term: Term, limit: float, depth: int) -> list[_Chunk]:
        """One chunk if the term fits, or else a way of writing it that may be broken."""
        whole, args = self.box(term), term.args
        if whole.width <= limit or not args:
            return [_Chunk(whole)]
        deeper = 1.5 * depth + 0.5

        def enclosed(part: Term, left: str = r"\bigl(", right: str = r"\bigr)") -> list[_Chunk]:
            inner = self._chunks(part, limit - 1, depth + 1)
            inner = _after(Box(left, symbol_width(left.replace(r"\bigl", ""))), inner, 0)
            closing = Box(right, _SCRIPT * symbol_width(right.replace(r"\bigr", "")))
            return [*inner[:-1], inner[-1]._replace(box=_join(inner[-1].box, closing))]

        def factor(part: Term, *, bare: bool = True) -> list[_Chunk]:
            if part.op == "add" or (part.op in ("mul", "div") and not bare):
                fenced = _fenced(self.box(part))
                return [_Chunk(fenced)] if fenced.width <= limit else enclosed(part)
            return self._chunks(part, limit, depth + 1)

        if is_negative(term):
            return _after(Box("-", 0.8), factor(negated(term)), 0)
        chunks: list[_Chunk] = []
        match term.op:
            case "add":
                for sign, part in _signed(term):
                    inner = factor(part) if part.op == "add" else self._chunks(part, limit, depth)
                    chunks += _after(self._sign(sign, first=not chunks), inner, deeper)
            case "mul":
                for part in args:
                    first, *rest = factor(part, bare=False)
                    chunks += [_Chunk(first.box, deeper + 2, Box(r"\cdot ", 0.8)), *rest]
                chunks[0] = _Chunk(chunks[0].box)
            case "div":
                below = _after(Box(r"\big/", 0.6), factor(args[1], bare=False), deeper - 0.4)
                chunks = factor(args[0]) + below
            case "ipow" | "pow" | "sqrt":
                power = num(term.data) if term.op == "ipow" else (*args, HALF)[1]
                chunks = enclosed(args[0], right=rf"\bigr)^{{{self._raised(power).tex}}}")
            case "expect":
                chunks = enclosed(args[0], r"\mathbb{E}\bigl[", r"\bigr]")
            case "vector":
                chunks = enclosed(Term("list", args))
            case "pick" | "interval" | "set" | "union" | "repeated" | "at":
                chunks = [_Chunk(whole)]
            case "abs":
                chunks = enclosed(args[0], r"\bigl\lvert ", r"\bigr\rvert")
            case "where" | "cases":
                chunks = [_Chunk(self._cases(term, limit))]
            case "and" | "or" | "compare":
                for clause in self._clauses(term):
                    joint = _words(" or " if term.op == "or" else " and ")
                    if isinstance(clause, Term) and clause.op == "or":
                        inner = enclosed(clause)
                    else:
                        inner = self._chain(clause, limit - 2)
                    chunks += _after(joint, inner, 0) if chunks else inner
            case "list":
                for part in args:
                    inner = self._chunks(part, limit, depth)
                    if chunks:
                        chunks[-1] = chunks[-1]._replace(box=_join(chunks[-1].box, Box(", ", 0.5)))
                    chunks += [inner[0]._replace(cost=deeper - 0.5), *inner[1:]]
            case _:
                chunks = enclosed(Term("list", args), self._head(term).tex + r"\bigl(")
        return chunks

    def box(self, term: Term) -> Box:
        """The term on one line."""
        args = term.args
        if term is 1 - P and COMPLEMENT in self.notation.renamed:
            return self._name(COMPLEMENT)
        if is_negative(term):
            return _join(Box("-", 0.8), self._factor(negated(term), bare=True))
        match term.op:
            case "num":
                return self._number(term)
            case "var":
                return self._name(term.data)
            case "star":
                name = self._name(term.data)
                tex = f"{{{name.tex}}}" if "^" in name.tex else name.tex
                return Box(rf"{tex}^{{\ast}}", name.width + 0.5)
            case "primed":
                return self._head(applied(RISK, primes=term.data))
            case "decimal":
                tex = re.sub(r"e\+?(-?\d+)", r" \\times 10^{\1}", term.data)
                return Box(tex, 0.52 * len(term.data) + 2 * ("e" in term.data))
            case "pi":
                return Box(r"\pi", 1)
            case "oo":
                return Box(r"\infty", 1)
            case "add":
                return _join(
                    *(
                        _join(self._sign(sign, first=not index), self._factor(part, bare=True))
                        for index, (sign, part) in enumerate(_signed(term))
                    )
                )
            case "mul":
                return self._product(args)
            case "div":
                return self._fraction(*args)
            case "ipow" | "pow":
                return self._power(args[0], num(term.data) if term.op == "ipow" else args[1])
            case "sqrt":
                return self._power(args[0], HALF)
            case "exp" if self.box(args[0]).width < 9 and "^" not in self.box(args[0]).tex:
                if args[0] is ONE:
                    return Box("e", 0.5)
                power = self._raised(args[0])
                return Box(f"e^{{{power.tex}}}", 0.55 + power.width)
            case "abs":
                return _fenced(self.box(args[0]), r"\lvert ", r"\rvert")
            case "where" | "cases":
                return self._cases(term, inf)
            case "and" | "or" | "compare":
                return self._condition(term)
            case "not":
                return _join(_words("not "), _fenced(self.box(args[0])))
            case "holds":
                return self.box(args[0])
            case "pick":
                vector = self.box(args[0])
                is_bare = args[0].op in ("var", "star", "apply", "primed", "vector")
                tex = vector.tex if is_bare else _fenced(vector).tex
                tex = f"{{{tex}}}" if "_" in tex and args[0].op != "apply" else tex
                return Box(f"{tex}_{{{term.data}}}", vector.width + 0.45, vector.height)
            case "total":
                return _join(self._head(term), self._factor(args[0]))
            case "vector":
                return _fenced(self.inline(Term("list", args)))
            case "repeated":
                return _join(self.box(args[0]), _words(f" ({term.data} times)"))
            case "expect":
                return _join(Box(r"\mathbb{E}", 0.7), _fenced(self.box(args[0]), "[", "]"))
            case "at":
                return _join(self.box(args[0]), _fenced(self.box(args[1])))
            case "interval":
                left, right = term.data
                return _join(Box(left, 0.8), self.inline(Term("list", args)), Box(right, 0, 1))
            case "set":
                return _join(Box(r"\{", 1), self.inline(Term("list", args)), Box(r"\}", 0, 1))
            case "union":
                return _separated(Box(r" \cup ", 1.2), map(self.box, args))
            case "list":
                return _separated(Box(", ", 0.5), map(self.box, args))
            case "log" if args[0].op in ("var", "div", "pick", "total") or not args[0].args:
                inner = self.box(args[0])
                if not is_negative(args[0]) and "/" not in inner.tex:
                    return _join(Box(r"\log ", 1.65), inner)
        return _join(self._head(term), _fenced(self.box(Term("list", args))))

    def _head(self, term: Term) -> Box:
        if term.op == "apply":
            name, primes = self._name(term.data[0]), term.data[1]
            tex = f"{{{name.tex}}}" if primes and "^" in name.tex else name.tex
            return Box(tex + "'" * primes, name.width + 0.3 * primes)
        if term.op == "total":
            kind, index, bound = term.data
            scope = f"{index} {_RELATIONS[bound[0]]} {bound[1]}" if bound else index
            width = (1.8 if kind in ("sum", "prod") else 2.6) + (1.3 if bound else 0)
            return Box(rf"\{kind}\nolimits_{{{scope}}} ", width, 1)
        spelt = term.op == "sigmoid" and self.notation.has_sigma
        tex = (not spelt and _FUNCTIONS.get(term.op)) or rf"\operatorname{{{term.op}}}"
        return Box(tex, 0.65 if tex == r"\sigma" else 0.5 * len(term.op) + 0.5)

    def _name(self, name: str) -> Box:
        tex = self.notation[name].tex
        return Box(tex, symbol_width(tex), "(" in tex)

    def _number(self, term: Term) -> Box:
        above, below = str(term.data.p), str(term.data.q)
        if below == "1":
            return Box(above, 0.5 * len(above))
        if (digits := in_decimals(term)) is not None:
            if digits.startswith("1e"):
                return Box(f"10^{{{digits[2:]}}}", 2.6)
            if "e" in digits:
                return self.box(Term("decimal", (), digits))
            return Box(digits, 0.5 * len(digits) - 0.2)
        if self._script:
            return Box(f"{above}/{below}", 0.5 * (len(above) + len(below) + 1))
        return Box(rf"\tfrac{{{above}}}{{{below}}}", 0.4 * max(len(above), len(below)) + 0.25, 1)

    def _sign(self, sign: str, *, first: bool) -> Box:
        if first:
            return Box("-", 0.8) if sign == "-" else Box("", 0)
        return Box(f" {sign} ", 1.23)

    def _factor(self, term: Term, *, bare: bool = False) -> Box:
        """In brackets if it is a sum, or if ``bare`` is not set and it could be misread."""
        named = term is 1 - P and COMPLEMENT in self.notation.renamed
        box = self.box(term)
        slashed = self._script and term.op in ("div", "num") and "/" in box.tex
        unclear = not bare and (is_negative(term) or slashed or term.op == "where")
        return _fenced(box) if (term.op == "add" and not named) or unclear else box

    def _product(self, factors: Sequence[Term]) -> Box:
        first = factors[0]
        if self._script and first.op == "num" and "/" in self._number(first).tex:
            return self._fraction(mul(first.data.p, *factors[1:]), num(first.data.q))
        boxes: list[Box] = []
        for place, factor in enumerate(factors):
            box = self._factor(factor)
            if factor.op == "total" and place < len(factors) - 1:
                box = _fenced(box)  # or the next factor would seem to be inside it
            if place > 0:
                boxes.append(_between(factors[place - 1], boxes[-1], box))
            boxes.append(box)
        return _join(*boxes)

    def _fraction(self, above: Term, below: Term) -> Box:
        if self._script:
            under = self._factor(below)
            grouped = below.op == "mul" and under.tex == self.box(below).tex
            over = self._factor(above, bare=True)
            if re.search(r"\\(log |nolimits)[^()]*$", over.tex):
                over = _fenced(over)  # or the slash would seem to be inside it
            return _join(over, Box("/", 0.5), _fenced(under) if grouped else under)
        inner = self if _fractions(above, below) > 4 else Typesetter(self.notation, script=True)
        over, under = inner.box(above), inner.box(below)
        return Box(rf"\frac{{{over.tex}}}{{{under.tex}}}", max(over.width, under.width) + 0.25, 2)

    def _raised(self, power: Term) -> Box:
        box = self.inline(power)
        spaces = len(re.findall(r" [-+] ", box.tex))
        return Box(re.sub(r" ([-+]) ", r"\1", box.tex), _SCRIPT * (box.width - 0.45 * spaces))

    def _power(self, base: Term, power: Term) -> Box:
        inner = self.box(base)
        if power is HALF:
            return Box(rf"\sqrt{{{inner.tex}}}", inner.width + 1.05, inner.height)
        simple = (
            base.op in ("var", "pi", "abs", "apply", "sigmoid", "pick", "max", "min")
            or inner.tex.isdigit()
        )
        has_power = "^" in inner.tex and (base.op == "pick" or not base.args)
        fenced = inner if simple and not has_power else _fenced(inner)
        raised = self._raised(power)
        return Box(f"{fenced.tex}^{{{raised.tex}}}", fenced.width + raised.width, fenced.height)

    def _cases(self, term: Term, limit: float) -> Box:
        small, table = Typesetter(self.notation, script=True), rows(term)
        tests = [
            _words("otherwise")
            if test is None
            else _join(_words("if "), _unary(small.block(test, max(0.5 * limit, 7))))
            for _, test in table
        ]
        beside = 2.3 + max(test.width for test in tests)
        values = [small.block(value, max(limit - beside, 6)) for value, _ in table]
        body = r" \\ ".join(f"{v.tex} & {t.tex}" for v, t in zip(values, tests, strict=True))
        width = beside + max(value.width for value in values)
        body = body.replace(r"\\ [", r"\\ {}[")  # or the bracket would be read as a length
        return Box(rf"\begin{{cases}} {body} \end{{cases}}", width, 2)

    def _clauses(self, condition: Term) -> Sequence[Chain | Term]:
        return condition.args if condition.op == "or" else chains(condition)

    def _condition(self, term: Term) -> Box:
        if term in (TRUE, FALSE):
            return _words("always" if term is TRUE else "never")
        clauses = self._clauses(term)
        boxes = [
            _fenced(self.inline(part))
            if isinstance(part, Term) and part.op == "or"
            else self.inline(part)
            for part in clauses
        ]
        return _separated(_words(" or " if term.op == "or" else " and "), boxes)


def _between(before: Term, left: Box, right: Box) -> Box:
    """What keeps two factors apart."""
    numeric = right.tex[0].isdigit() or right.tex.startswith(r"\tfrac")
    if numeric or (before.op == "log" and not right.tex.startswith(r"\log")):
        return Box(r" \cdot ", 0.75)
    if r"\mathrm" in left.tex + right.tex[:8]:
        return Box(r"\,", 0.17)
    return Box(" " if right.tex[0].isalpha() and before.op != "num" else "", 0)


def _fractions(*terms: Term) -> int:
    return sum(part.op == "div" for part in subterms(*terms))


def _separated(separator: Box, boxes: Iterable[Box]) -> Box:
    return _join(*[part for box in boxes for part in (separator, box)][1:])


def _after(prefix: Box, chunks: list[_Chunk], cost: float) -> list[_Chunk]:
    return [_Chunk(_join(prefix, chunks[0].box), cost), *chunks[1:]]


def _signed(total: Term) -> list[tuple[str, Term]]:
    """The terms of a sum, a positive one first. A leading 1 is usual in 1 - x and 1 + e^x."""
    parts = summands(total)
    constant = parts[-1] if parts[-1].op == "num" and not is_negative(parts[-1]) else None
    if constant is not None and (
        is_negative(parts[0]) or (constant is ONE and parts[0].op in ("exp", "erf"))
    ):
        first = constant
    else:
        first = next((part for part in parts if not is_negative(part)), parts[0])
    parts.remove(first)
    return [("-", negated(x)) if is_negative(x) else ("+", x) for x in (first, *parts)]
