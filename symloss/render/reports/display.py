"""Finished results as Markdown with typeset formulas, for notebooks."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from symloss.formulas.printing import extended
from symloss.kernel.binary.properties import P
from symloss.kernel.errors import InputError
from symloss.kernel.terms import NIL, ONE, Term, var
from symloss.kernel.text.parser import parse_condition, parse_formula
from symloss.losses.properties import QUESTIONS
from symloss.render.text.latex import applied, starred
from symloss.render.text.notation import USUAL
from symloss.render.text.prose import Display, Text, Writer, in_words, joined, listed, say
from symloss.render.text.statement import definition, hypotheses, risk_of
from symloss.render.text.theorems import Parts, parts_of
from symloss.render.text.verbatim import Verbatim
from symloss.results.binary import Analysis, terms_of

if TYPE_CHECKING:
    from symloss.analysis.classes.driver import ClassAnalysis
    from symloss.losses.loss import Loss
    from symloss.results.verdict import Verdict

_WRITER = Writer("markdown", USUAL)


def loss_markdown(loss: Loss) -> str:
    if "classes" in loss.spec:
        return _class_formulas(loss, {})
    name = f"**{_WRITER.words(loss.name)}**" if loss.name else ""
    scope = [say("with {}", listed(found))] if (found := hypotheses(loss)) else []
    formula = _WRITER.paragraph(joined([Display(definition(loss)), *scope]))
    return "\n\n".join(filter(None, [name, formula]))


def _class_formulas(loss: Loss, formulas: Mapping[str, tuple[Term, str]]) -> str:
    """A loss of N classes, and then formulas in vectors: by label, each with its left side."""
    typed = Verbatim()
    formula, count = typed.formula(loss.formula), loss.spec["classes"]
    head = Display(formula) if not isinstance(formula, str) else formula
    scope = [say("{} classes", "any number of" if count == "any" else str(count))]
    scope += map(typed.sentence, loss.where)
    lines = [say("{} with {}", head, listed(scope))]
    for label, (subject, text) in formulas.items():
        if not isinstance(value := typed.formula(text), str):
            lines.append(say("{}: {}", label, (subject, "=", value)))
    return "\n\n".join(map(typed.writer.paragraph, lines))


def classes_markdown(result: ClassAnalysis) -> str:
    """The formulas, typeset above the text report."""
    record = result.to_dict()
    best = starred(record["output"])
    best = applied("softmax", best) if record["optimum"]["of"] == "softmax(z)" else best
    formulas = {
        "The optimal output": (best, record["optimum"]["closed_form"]),
        "In terms of": (var("r"), record["r"]),
        "The risk": (var("C"), record["risk"]),
    }
    shown = {label: pair for label, pair in formulas.items() if pair[1]}
    return f"{_class_formulas(result.loss, shown)}\n\n{_code(repr(result))}"


def _theorem_markdown(parts: Parts) -> str:
    """A verdict about unknown functions, with everything that it supposes."""
    typed = Verbatim()
    lines = [say("{}: {}", parts["verdict"], typed.sentence(parts["claim"]))]
    lines += [say("given that {}", typed.sentence(text)) for text in parts["given"]]
    lines += [say("at {}", joined(map(typed.sentence, parts["at"]), ", "))] * bool(parts["at"])
    first, *rest = map(typed.writer.inline, lines)
    return f"{first}\n" + "".join(f"\n- {line}" for line in rest)


def _answer(record: Mapping[str, Any]) -> Text:
    if record["verdict"] != "refuted":
        words = record["verdict"].replace("_", " ")
        notes = [
            record["reason"],
            record["evidence"] and f"evidence, not proof: {record['evidence']}",
        ]
        return joined([words, *filter(None, notes)], "; ")
    point = [(var(name), "=", extended(x)) for name, x in (record["counterexample"] or {}).items()]
    refuted = say("refuted at {}", joined(point, ", ")) if point else say("refuted")
    if record["holds_iff"] in (None, "False"):
        return say("{}{}", "never: " * bool(record["holds_iff"]), refuted)
    return say("only if {}; {}", in_words(parse_condition(record["holds_iff"])), refuted)


def verdict_markdown(verdict: Verdict) -> str:
    """With the claim, if it is one of ``prove``."""
    theorem = verdict.theorem
    if theorem and "theorem" in theorem.statement.spec and (parts := parts_of(theorem)):
        return _theorem_markdown(parts)
    try:
        answer = _WRITER.inline(_answer(verdict.to_dict()))
        spec = verdict.theorem.statement.spec if verdict.theorem else {}
        if "claim" not in spec or not spec.keys() <= {"claim", "where"}:
            return answer
        reading = verdict.theorem.statement.reading  # type: ignore[union-attr]
        scope = [in_words(reading.domain)] if reading.domain.args else []
        claim = joined([in_words(reading.claim), *scope], " for ")
        return f"{_WRITER.inline(claim)}: {answer}"
    except InputError:  # a counterexample with vectors or functions in it
        return _WRITER.words(str(verdict))


def analysis_markdown(analysis: Analysis) -> str:
    record = analysis.to_dict()
    leads = {"proved": "yes, ", "refuted": "not always; " if record["parameters"] else "no, "}
    rows = [
        (
            QUESTIONS[name],
            leads.get(x["verdict"], "") * (not x["holds_iff"]) + _WRITER.inline(_answer(x)),
        )
        for name, x in record["properties"].items()
        if x["verdict"] != "not_applicable"
    ]
    check = record["cross_check"]
    agreed = (
        f"mpmath agrees to {check['digits']} digits"
        if check["status"] == "agrees"
        else check["reason"]
    )
    notes = " ".join([*record["notes"], f"Cross-check: {agreed}."])
    tables = (_table("What it learns", _formulas(analysis, record)), _table("Verdicts", iter(rows)))
    problem = _WRITER.words(analysis.problem.sentence)
    return "\n\n".join([loss_markdown(analysis.loss), problem, *tables, _WRITER.words(notes)])


def _table(title: str, rows: Iterator[tuple[str, str]]) -> str:
    return "\n".join([f"| {title} | |", "|:--|:--|", *(f"| {a} | {b} |" for a, b in rows)])


def _formulas(analysis: Analysis, record: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    terms, output = terms_of(analysis), analysis.loss.output
    x, best = var(output), starred(output)
    for name, label, subject in (
        ("optimum", "optimal output", best),
        ("posterior", "posterior map", P),
        ("threshold", "the decision flips at", P),
        ("risk", "risk", risk_of(x)),
        ("slope", "its slope", risk_of(x, 1)),
        ("hessian", "its Hessian", risk_of(x, 2)),
    ):
        if name in terms:
            text = _WRITER.cell((subject, "=", terms[name]), 38)
            if name == "posterior" and (terms["low"], terms["high"]) != (NIL, ONE):
                text += _WRITER.inline(say(" for {}", (terms["low"], "<", P, "<", terms["high"])))
            yield label, text
        elif name in ("optimum", "posterior"):
            yield label, _WRITER.words(record["reasons"][name])
        for p, value in record["optimum"]["at"].items() if name == "optimum" else ():
            digits = value and (extended(value) if "oo" in value else Term("decimal", (), value))
            found = say("{}", (best, "=", digits) if value else record["reasons"][f"at {p}"])
            yield _WRITER.inline(say("at {}", (P, "=", parse_formula(p)))), _WRITER.inline(found)


def report_markdown(result: object, formulas: Mapping[str, Any]) -> str:
    """Losses, or formulas by name, typeset above the result's text report."""
    blocks = []
    for name, value in formulas.items():
        try:
            if isinstance(value, str):
                blocks.append(
                    _WRITER.paragraph(say("{}", Display((var(name), "=", parse_formula(value)))))
                )
            else:
                blocks.append(
                    f"{name}: {loss_markdown(value)}"
                    if value.name
                    else f"{name}:\n\n{loss_markdown(value)}"
                )
        except InputError:  # a formula in vectors
            continue
    return "\n\n".join([*blocks, _code(repr(result))])


def _code(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"
