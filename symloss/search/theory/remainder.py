"""Says what is left to show, when the search for a proof about unknown functions has failed."""

from __future__ import annotations

from contextlib import suppress

from symloss.formulas.printing import show
from symloss.formulas.transform import transform
from symloss.kernel.context import context
from symloss.kernel.errors import Rejected
from symloss.kernel.proofs import Goal, Step, conjuncts
from symloss.kernel.rules import defined
from symloss.kernel.terms import ANY, TRUE, Term, compare, var
from symloss.kernel.theory.language import CONTINUOUS, TOTALS, atoms_in, is_plain, order_of
from symloss.kernel.theory.logic import Sequent, instance_of
from symloss.search.points.roots import hopeful
from symloss.search.theory.matching import candidates, unused_name
from symloss.search.theory.reasoner import EASY, Reasoner

_MOST = 3  # lines on what is missing


def remainder(reasoner: Reasoner, goal: Goal) -> list[str]:
    """The goal with its definitions worked out, and then what would let a hypothesis be used."""
    lines: list[str] = []
    with suppress(Rejected, RecursionError), reasoner.budget.allowance(EASY):
        sequent = _first_open_part(reasoner, goal)
        lines.append(f"to show: {written(sequent.claim)}")
        unmet = dict.fromkeys(_unmet_guards(reasoner, sequent))
        lines += [f"a hypothesis would apply if {needed}" for needed in unmet]
        for atom in () if unmet else dict.fromkeys(atoms_in(sequent.claim)):
            if reasoner.prove(sequent.need(defined(atom)), 1) is None:
                lines.append(f"it is not known that {written(atom)} exists")
    return lines[: 1 + _MOST]


def _first_open_part(reasoner: Reasoner, goal: Goal) -> Sequent:
    sequent = Sequent.of(goal)
    if sequent.claim.op == "forall":
        name = unused_name(goal.claim, sequent.claim.args[0].data)
        return _first_open_part(reasoner, Step(goal, "generalise", name).premises[0])
    if sequent.claim.op == "and":
        for part in map(sequent.need, sequent.claim.args):
            if reasoner.prove(part, 1) is None:
                return _first_open_part(reasoner, part)
    return sequent


def _unmet_guards(reasoner: Reasoner, sequent: Sequent) -> list[str]:
    found = []
    for fact in (x for x in sequent.hypotheses if x.op == "forall"):
        for values in candidates(fact, [sequent.claim], reasoner.abstract):
            asked, _ = instance_of(fact, values)
            unmet = [x for x in conjuncts(asked) if reasoner.prove(sequent.need(x), 0) is None]
            if unmet and all(is_plain(x) and not any(atoms_in(x)) for x in unmet):
                found.append(" and ".join(show(transform(x, _as_text)) for x in unmet))
    return found


def written(term: Term) -> str:
    """A formula or a condition about unknown functions, simplified and as text."""
    if term.op == "forall":
        (binder,) = term.args
        name, parts = binder.data.partition("\N{MIDDLE DOT}")[0], binder.args[0].args
        return f"forall({name}, {', '.join(written(x) for x in parts if x is not TRUE)})"
    if term.op == "and":
        return " and ".join(map(written, term.args))
    term = transform(term, _as_text)
    if term.op != "compare":
        return show(term)
    if term.data == ANY:
        return f"{show(_simple(term.args[0]))} exists"
    if not all(side.args for side in term.args):
        return show(compare(_simple(term.args[0]), term.data, _simple(term.args[1])))
    return show(compare(_simple(term.args[0] - term.args[1]), term.data))


def _simple(term: Term) -> Term:
    return hopeful(context(), term, poles=True) or term


def _as_text(part: Term) -> Term:
    """A function's value or a total becomes a name that is spelled as it would be typed."""
    if part.op == "var":
        return var(part.data.partition("\N{MIDDLE DOT}")[0])
    if part.op == "apply":
        value = f"({', '.join(show(_simple(arg)) for arg in part.args[1:])})"
        if order_of(part) == CONTINUOUS:
            return var(f"continuous({part.data}{value})")
        return var(part.data + "'" * order_of(part) + value)
    if part.op in TOTALS:
        size, binder = part.args
        letter = binder.data.partition("\N{MIDDLE DOT}")[0]
        return var(f"{part.op}({letter}, {show(size)}, {show(_simple(binder.args[0]))})")
    return part
