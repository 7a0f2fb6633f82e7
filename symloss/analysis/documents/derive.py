"""``derive``: analyses one loss of any kind, searches for short proofs, and has them written."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from time import monotonic

from symloss.analysis.arguments import binary as of_binary
from symloss.analysis.arguments import classes as of_classes
from symloss.analysis.arguments import regression as of_regression
from symloss.analysis.arguments.claims import working_for
from symloss.analysis.arguments.scope import Draft
from symloss.analysis.claims import prove
from symloss.analysis.documents.rows import Found, LossRow, notation_of, result_of
from symloss.formulas.printing import show
from symloss.kernel.binary.properties import P, is_posterior
from symloss.kernel.errors import InputError
from symloss.kernel.proofs import conjuncts
from symloss.kernel.statements import ClaimStatement
from symloss.kernel.terms import Term, all_of, compare, substitute, var
from symloss.kernel.text.parser import Parser
from symloss.kernel.text.source import Source
from symloss.losses.text import Formula, as_text
from symloss.render.derive import binary, cfm, classes, regression
from symloss.render.derive.derivation import Derivation, check_label, selected
from symloss.render.derive.steps import Working
from symloss.render.text.naming import names_in_use
from symloss.render.text.notation import Symbols, notation_for
from symloss.render.text.theory import regret_name
from symloss.results.binary import Analysis
from symloss.results.cfm import FigureOfMerit
from symloss.results.classes import ClassAnalysis
from symloss.results.loss_theory import QUANTITIES
from symloss.results.regression import RegressionAnalysis
from symloss.results.verdict import Verdict, assignment
from symloss.search.budget import Budget

_FORMULAS = ("optimum", "posterior", "threshold", *QUANTITIES)
_THEORY = frozenset({*QUANTITIES, "noise_tolerant"})


@dataclass(frozen=True)
class Choices:
    """What the author asks for. ``write`` has their own form of some results' formulas."""

    results: str | Iterable[str] | None = None
    title: str | None = None
    label: str | None = None
    write: Mapping[str, Formula] = field(default_factory=dict)

    def names(self) -> list[str] | None:
        if self.results is None:
            return None
        given = self.results.split(",") if isinstance(self.results, str) else self.results
        if not (names := [name.strip().replace("-", "_") for name in given if name.strip()]):
            raise InputError("no result is chosen\nName some, such as optimum,convex.")
        return names


_NONE = Choices()


def derive_row(
    row: LossRow,
    symbols: Symbols,
    choices: Choices = _NONE,
    *,
    theory: bool,
    timeout: float | None,
    progress: Callable[[str], object],
) -> Derivation:
    # What is wrong with the author's choices is refused before the search, where it can be.
    notation, names, start = notation_of([row], symbols), choices.names(), monotonic()
    check_label(choices.label)
    for name in choices.write:
        if name not in _FORMULAS:
            raise InputError(f"there is no formula {name!r}\nChoose from {', '.join(_FORMULAS)}.")
    theory = theory or not _THEORY.isdisjoint([*(names or ()), *choices.write])
    result = result_of(row, theory=theory, timeout=timeout, progress=progress)
    budget = Budget(None if timeout is None else max(0.0, timeout - (monotonic() - start)))
    forms = {name: _own_form(result, name, text, budget) for name, text in choices.write.items()}
    progress("writing the proofs")
    working = selected(_working(result, forms, budget), names)
    return Derivation(result, notation, working, choices.title, choices.label)


def derive_verdict(
    verdict: Verdict, symbols: Symbols, choices: Choices, timeout: float | None
) -> Derivation:
    """The written proof of what ``prove`` or a ``Theory`` has decided."""
    check_label(choices.label)
    if choices.results is not None or choices.write:
        raise InputError("a verdict is one result, so there are none to choose or to rewrite")
    if verdict.theorem is None:
        raise InputError(f"there is no proof to write: the verdict is {verdict}")
    statement = verdict.theorem.statement
    names = sorted(statement.names) if isinstance(statement, ClaimStatement) else []
    working = working_for(verdict, Draft(Budget(timeout), names))
    return Derivation(verdict, notation_for(symbols, names), working, choices.title, choices.label)


def _working(result: Found, forms: Mapping[str, Term], budget: Budget) -> Working:
    if isinstance(result, FigureOfMerit):
        return cfm.working(result, {})
    draft = Draft(budget, names_in_use(result.loss))
    if isinstance(result, Analysis):
        of_binary.argue(result, binary.formulas_of(result) | dict(forms), draft)
        return binary.working(result, draft.arguments, forms)
    if isinstance(result, ClassAnalysis):
        of_classes.argue(result, draft)
        return classes.working(result, draft.arguments)
    assert isinstance(result, RegressionAnalysis)
    of_regression.argue(result, draft)
    return regression.working(result, draft.arguments)


def _own_form(result: Found, name: str, formula: Formula, budget: Budget) -> Term:
    """The author's formula, once it is proved equal to the one that was found."""
    if not isinstance(result, Analysis):
        raise InputError("only a binary loss's formulas can be given in your own form")
    if (found := binary.formulas_of(result).get(name)) is None:
        raise InputError(f"no formula for {name} was proved, so there is none to rewrite")
    loss, text = result.loss, as_text(formula)
    own = Parser(Source(text), loss.reading.fixed).read_formula()
    where, variable = [loss.reading.domain], "p"
    if name in ("posterior", "minimal_risk_by_output"):
        variable = loss.output
        where += [is_posterior(var("q"))] if variable == "q" else []
    elif name in ("regret_bound", "regret_at_least"):
        variable = regret_name(loss).data
        found, own = (substitute(x, {"regret": var(variable)}) for x in (found, own))
        where += [compare(var(variable), ">="), compare(var(variable), "<", 1)]
    elif name in ("threshold", "strongly_proper"):
        variable = ""
    else:
        where += [is_posterior(P), loss.reading.posteriors]
    allowed = [*filter(None, [variable]), *loss.parameters]
    if stray := own.names - set(allowed):
        raise InputError(
            f"{text} cannot be the {name}, as it has the name {min(stray)}\n"
            f"It may use {', '.join(allowed) or 'no names'}."
        )
    names = own.names | found.names
    conditions = conjuncts(all_of(*where))
    for _ in conditions:
        names = names.union(*(x.names for x in conditions if x.names & names))
    texts = [show(x) for x in conditions if x.names & names]
    verdict = prove(f"{show(own)} == {show(found)}", texts, timeout=budget.remaining())
    if verdict.verdict == "refuted":
        point = verdict.failing_values()
        place = f" at {assignment(point)}" if point else ""
        raise InputError(f"{text} is not the {name}: it differs from {show(found)}{place}")
    if verdict.verdict != "proved":
        raise InputError(f"{text} could not be proved equal to the {name}, {show(found)}")
    return own
