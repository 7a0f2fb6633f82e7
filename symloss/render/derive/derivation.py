"""``derive``: a proposition and its written proof, in each format."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from symloss.kernel import certificate
from symloss.kernel.errors import InputError
from symloss.render.derive.steps import Step, Working
from symloss.render.text.latex import document
from symloss.render.text.notation import Notation
from symloss.render.text.prose import ProseWriter, Text, joined, say, series
from symloss.results.base import Result
from symloss.results.verdict import Verdict

_PREAMBLE = r"\usepackage{amsmath,amssymb,amsthm}", r"\newtheorem{proposition}{Proposition}"
# A step under one of these names tells of the other too, when it is left out as a repetition.
_STANDS_FOR = {"proper": "strictly_proper", "strictly_proper": "proper", "threshold": "calibrated"}
_STANDS_FOR |= {"posterior": "optimum", "optimum": "posterior"}
_FORMULAS_ONLY = ("condition", "hessian", "hessian_positive", "ties")


@dataclass(frozen=True)
class ProofStep:
    """One paragraph of a written proof, as plain text.

    ``name`` is the result that it proves, if any. It ``is_written`` unless it says of something
    that it is machine-checked. ``claims`` are the formulas of its argument, as the kernel checked
    them, and ``certificates`` has one for each.

    >>> from symloss import derive, verify
    >>> (step,) = [x for x in derive("mse").steps if x.name == "convex"]
    >>> step.is_written, verify(step.certificates[0])[0].describe() == step.claims[0]
    (True, True)
    """

    title: str
    text: str
    name: str | None
    is_written: bool
    _checks: tuple[certificate.Theorem, ...]

    @property
    def claims(self) -> list[str]:
        return [theorem.describe() for theorem in self._checks]

    @property
    def certificates(self) -> list[dict[str, Any]]:
        return [certificate.write(theorem.statement, [theorem]) for theorem in self._checks]

    def __repr__(self) -> str:
        return f"<{self.title}: {'written' if self.is_written else 'machine-checked'}>"


@dataclass(frozen=True, repr=False, eq=False)
class Derivation:
    """The written proof about one loss or one claim. It prints as text, and a notebook typesets it.

    >>> from symloss import derive
    >>> "The only minimiser is q* = p" in derive("mse").to_text()
    True
    """

    analysis: Result | Verdict
    _notation: Notation
    _working: Working
    title: str | None = None
    label: str | None = None

    @property
    def steps(self) -> list[ProofStep]:
        """The paragraphs of the proof, each with the certificates of its formulas."""
        write = ProseWriter("text", self._notation).paragraph
        return [
            ProofStep(x.title, write(x.text), x.name, x.is_written, x.checks)
            for x in self._working.steps
        ]

    def to_text(self) -> str:
        """Plain text, with formulas that can be pasted back into symloss."""
        write = ProseWriter("text", self._notation).paragraph
        steps = [
            f"{n}. {x.title}\n{write(x.text, '   ')}" if x.title else write(x.text)
            for n, x in enumerate(self._working.steps, 1)
        ]
        claims = ["   - " + write(claim, "     ").lstrip() for claim in self._claims()]
        conclusion = "\n".join(["Conclusion", write(self._lead(), "   "), *claims])
        parts = [self.title, *map(write, self._opening()), *steps]
        parts += [conclusion if self._lead() else "", write(self._remarks())]
        return "\n\n".join(filter(None, parts)) + "\n"

    def to_markdown(self) -> str:
        """Markdown with TeX between dollars, as GitHub and Jupyter read it."""
        writer = ProseWriter("markdown", self._notation)
        write = writer.paragraph
        steps = [
            f"**{n}. {x.title}.** {write(x.text)}" if x.title else write(x.text)
            for n, x in enumerate(self._working.steps, 1)
        ]
        claims = ["- " + write(claim, "  ").lstrip() for claim in self._claims()]
        conclusion = f"**Conclusion.** {write(self._lead())}" if self._lead() else ""
        title = f"### {writer.words(self.title)}" if self.title else ""
        parts = [title, *map(write, self._opening()), *steps, conclusion, *claims]
        return "\n\n".join(filter(None, [*parts, write(self._remarks())])) + "\n"

    def to_latex(self, *, standalone: bool = False) -> str:
        """A proposition and its proof; with ``standalone``, a whole document."""
        writer = ProseWriter("latex", self._notation)
        write, loose = writer.paragraph, r"\emergencystretch=12em"
        claims = [rf"\item {write(claim)}" for claim in self._claims()]
        steps = [
            rf"\emph{{{x.title}.}} {write(x.text)}" if x.title else write(x.text)
            for x in self._working.steps
        ]
        title = f"[{{{writer.words(self.title)}}}]" if self.title else ""
        label = rf"\label{{{self.label}}}" if self.label else ""
        proof = "\n\n".join(filter(None, [*steps, write(self._remarks())]))
        body = [
            rf"\begin{{proposition}}{title}{label}{loose}",
            write(joined(filter(None, [*self._opening(), self._lead(repeat=False)]))),
            *([r"\begin{enumerate}", *claims, r"\end{enumerate}"] if claims else []),
            r"\end{proposition}",
            "",
            rf"\begin{{proof}}{loose}",
            proof.replace("{The f' ", "{The $f'$ "),
            r"\end{proof}",
        ]
        return document(_PREAMBLE, body, standalone=standalone)

    def _opening(self) -> list[Text]:
        return [self._working.problem, self._working.setting]

    def _claims(self) -> list[Text]:
        return [claim for step in self._working.steps for claim in step.claims]

    def _lead(self, *, repeat: bool = True) -> Text:
        if isinstance(self.analysis, Verdict):  # whose setting is the whole statement
            return Text()
        if not self._claims():
            return say("Nothing was proved about this loss.")
        given = self._working.hypotheses if repeat else []
        return say("For {}, the following hold.", series([*given, *self._working.scope]))

    def _remarks(self) -> Text:
        remarks = [say("{}", note) for note in self._working.notes]
        if questions := [say("whether {}", x) for x in self._working.undecided.values()]:
            remarks.insert(0, say("It was not decided {}.", series(questions, "or")))
        return joined(remarks)

    def __repr__(self) -> str:
        return self.to_text().rstrip()

    def _repr_markdown_(self) -> str:
        return self.to_markdown()


def check_label(label: str | None) -> None:
    if label is not None and not re.fullmatch(r"[A-Za-z0-9:._/+-]+", label):
        raise InputError(
            f"{label!r} cannot be a LaTeX label\nUse letters, digits and : . _ - as in prop:focal."
        )


def selected(working: Working, results: Sequence[str] | None) -> Working:
    """With just these results, or all, and the steps that their proofs rest on."""
    proved = [step.name for step in working.steps if step.name and step.claims]
    if results is None:
        wanted = {*proved, *_FORMULAS_ONLY}
    else:
        shown = [x.name for x in working.steps if x.name in _FORMULAS_ONLY]
        choices = list(dict.fromkeys([*proved, *shown, *working.undecided]))
        wanted = {name if name in choices else _STANDS_FOR.get(name, name) for name in results}
        for name in results:
            if name not in choices and _STANDS_FOR.get(name) not in choices:
                raise InputError(
                    f"there is no result {name!r} about this loss\n"
                    f"Choose from {', '.join(map(str, choices))}."
                )
    needed, steps = set(wanted), list[Step]()
    for step in reversed(working.steps):  # a step rests only on earlier ones
        if step.name is None or step.name in needed:
            needed.update(step.uses)
            steps.insert(0, step if step.name in wanted else step._replace(claims=()))
    unknown = {k: x for k, x in working.undecided.items() if results is None or k in wanted}
    return working._replace(steps=steps, undecided=unknown)
