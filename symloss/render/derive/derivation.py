"""``derive``: the worked steps from a loss to what it learns, in each format."""

from __future__ import annotations

from dataclasses import dataclass
from importlib import import_module

from symloss.render.derive.steps import Working
from symloss.render.text.latex import document
from symloss.render.text.notation import Notation
from symloss.render.text.prose import ProseWriter, Text, joined, say, series
from symloss.results.base import Result

_PREAMBLE = r"\usepackage{amsmath,amssymb,amsthm}", r"\newtheorem{proposition}{Proposition}"


@dataclass(frozen=True, repr=False, eq=False)
class Derivation:
    """The worked steps for one loss. Printing it gives text, and a notebook typesets it.

    >>> from symloss import derive
    >>> "the only minimiser is q* = p" in derive("mse").to_text()
    True
    """

    analysis: Result
    _notation: Notation
    _working: Working

    def to_text(self) -> str:
        """Plain text, with formulas that can be pasted back into symloss."""
        write = ProseWriter("text", self._notation).paragraph
        steps = [
            f"{n}. {x.title}\n{write(x.text, '   ')}" for n, x in enumerate(self._working.steps, 1)
        ]
        claims = ["   - " + write(claim, "     ").lstrip() for claim in self._working.claims]
        conclusion = ["Conclusion", write(self._lead(), "   "), *claims]
        opening = map(write, self._opening())
        return (
            "\n\n".join([*opening, *steps, "\n".join(conclusion), write(self._working.remarks)])
            + "\n"
        )

    def to_markdown(self) -> str:
        """Markdown with TeX between dollars, as GitHub and Jupyter read it."""
        write = ProseWriter("markdown", self._notation).paragraph
        steps = [
            f"**{n}. {x.title}.** {write(x.text)}" for n, x in enumerate(self._working.steps, 1)
        ]
        claims = ["- " + write(claim, "  ").lstrip() for claim in self._working.claims]
        conclusion = f"**Conclusion.** {write(self._lead())}"
        opening = map(write, self._opening())
        return (
            "\n\n".join([*opening, *steps, conclusion, *claims, write(self._working.remarks)])
            + "\n"
        )

    def to_latex(self, *, standalone: bool = False) -> str:
        """A proposition and its proof; with ``standalone``, a whole document."""
        writer = ProseWriter("latex", self._notation)
        write, loose = writer.paragraph, r"\emergencystretch=12em"
        claims = [rf"\item {write(claim)}" for claim in self._working.claims]
        steps = [rf"\emph{{{x.title}.}} {write(x.text)}" for x in self._working.steps]
        body = [
            rf"\begin{{proposition}}{loose}",
            write(joined([*self._opening(), self._lead(repeat=False)])),
            *([r"\begin{enumerate}", *claims, r"\end{enumerate}"] if claims else []),
            r"\end{proposition}",
            "",
            rf"\begin{{proof}}{loose}",
            "\n\n".join([*steps, write(self._working.remarks)]).replace("{The f' ", "{The $f'$ "),
            r"\end{proof}",
        ]
        return document(_PREAMBLE, body, standalone=standalone)

    def _opening(self) -> list[Text]:
        return [self._working.problem, self._working.setting]

    def _lead(self, *, repeat: bool = True) -> Text:
        if not self._working.claims:
            return say("Nothing was proved about this loss.")
        given = self._working.hypotheses if repeat else []
        return say("For {}, the following hold.", series([*given, *self._working.scope]))

    def __repr__(self) -> str:
        return self.to_text().rstrip()

    def _repr_markdown_(self) -> str:
        return self.to_markdown()


def derivation(analysis: Result, notation: Notation) -> Derivation:
    """Each kind of result has a module here, of the name that its report's module has."""
    working = import_module(f"symloss.render.derive.{analysis._kind}").working(analysis)
    return Derivation(analysis, notation, working)
