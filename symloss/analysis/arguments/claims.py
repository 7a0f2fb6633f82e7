"""The written proof of a claim, or of a theorem about unknown functions."""

from __future__ import annotations

from functools import partial

from symloss.analysis.arguments.scope import Draft, NoArgument, Scope, Way
from symloss.analysis.arguments.signs import DEPTH, show_sign
from symloss.analysis.arguments.witnesses import compared
from symloss.formulas.derivatives import KINKS, branches, without_zeros
from symloss.formulas.paths import opposite
from symloss.formulas.printing import plain
from symloss.formulas.readability import size
from symloss.formulas.transform import replace
from symloss.kernel.errors import InputError
from symloss.kernel.findings import Fails
from symloss.kernel.proofs import conjuncts
from symloss.kernel.signs import flip
from symloss.kernel.statements import ClaimStatement
from symloss.kernel.terms import (
    NEG,
    NIL,
    NONZERO,
    TRUE,
    ZERO,
    Term,
    compare,
    substitute,
    subterms,
    var,
)
from symloss.render.derive.steps import Argument, Step, Working
from symloss.render.text.branches import SYMBOLS
from symloss.render.text.counterexamples import valuation
from symloss.render.text.prose import Display, Text, in_words, joined, say, series
from symloss.render.text.theorems import parts_of
from symloss.results.base import found_in
from symloss.results.verdict import Verdict, condition_of

_MOST_KINKS = 2  # that are taken case by case
_LONG_IDENTITY = 60


def working_for(verdict: Verdict, draft: Draft) -> Working:
    theorem = verdict.theorem
    if theorem is None or (parts := parts_of(theorem)) is None:
        raise InputError(
            "this verdict is about a loss\n"
            'Derive the loss, and choose the result, as in derive(loss, results=["convex"]).'
        )
    failure, statement = found_in(theorem, Fails), theorem.statement
    if isinstance(statement, ClaimStatement):
        reading = statement.reading
        given = [say("{}", (var(name), "=", value)) for name, value in reading.fixed.items()]
        given += [] if reading.domain is TRUE else [in_words(reading.domain)]
        claim = say("{}", Display(without_zeros(reading.claim)))
        if "diff" in parts["claim"]:  # whose derivatives have been worked out
            claim = say("{}, that is, {}", parts["claim"], claim)
        scope = Scope(draft, reading.domain)
        if failure is None:
            draft.write("claim", partial(_show, scope, reading.claim, _MOST_KINKS))
        elif verdict.undefined is not None:
            place = say("At {}, ", valuation(failure.counterexample)) if parts["at"] else Text()
            text = say("{}{} has no value.", place, verdict.undefined)
            draft.arguments["claim"] = Argument(text, (theorem,))
        else:
            draft.write("claim", partial(_refute, scope, reading.claim, failure))
    else:
        given, claim = [say("{}", text) for text in parts["given"]], say("{}", parts["claim"])

    lead = say("Suppose that {}. Then", series(given)) if given else say("For all real values,")
    if failure is not None:
        lead = say(
            "It is not always true{} that", say(", given {},", series(given)) if given else ""
        )
    setting = say("{} {}.", lead, claim)
    if (argument := draft.arguments.get("claim")) is not None:
        steps = [Step("", argument.text, checks=argument.checks)]
    else:
        place = say(", at {}", series(parts["at"])) if parts["at"] else Text()
        what = "This" if failure is None else "Its failure"
        steps = [
            Step(
                "",
                say(f"{what} is machine-checked{{}}.", place),
                checks=(theorem,),
                is_written=False,
            )
        ]
    if verdict.region is not None and (region := condition_of(verdict)) is not None:
        exactly = say("holds throughout exactly when {}", in_words(region.condition))
        setting = say("{} It {}.", setting, exactly)
        text = say("It is machine-checked that it {}.", exactly)
        steps.append(Step("", text, checks=(verdict.region,), is_written=False))
    return Working(Text(), setting, steps, [], [], {})


def _show(scope: Scope, claim: Term, kinks: int) -> Text:
    if claim.op == "and" and claim.args:
        whys = (say("Consider {}. {}", part, _show(scope, part, kinks)) for part in claim.args)
        return joined(whys)
    if claim.op != "compare" or claim.data not in SYMBOLS:
        raise NoArgument
    left, right = map(without_zeros, claim.args)
    if claim.data == ZERO and not any(part.op in KINKS for part in subterms(claim)):
        return _show_identity(scope, left, right)
    if claim.data & NONZERO == NEG:
        left, right, claim = right, left, compare(claim.args[1], flip(claim.data), claim.args[0])
    gap = left - right if right is not NIL else left
    scope.equal(claim.args[0] - claim.args[1], gap)

    def by_cases() -> Text:
        kink = next((part for part in subterms(claim) if part.op in KINKS), None)
        if kink is None or not kinks:
            raise NoArgument
        test, *values = branches(kink)
        cases = []
        for condition, value in zip((test, opposite(test)), values, strict=True):
            here = scope.given(condition)
            here.equal(kink, value)
            why = _show(here, replace(claim, {kink: value}), kinks - 1)
            cases.append(
                say("Let {}, so that {}. {}", in_words(condition), (kink, "=", value), why)
            )
        if kinks < _MOST_KINKS:
            cases.append(say("That settles both of these subcases."))
        return joined(cases)

    ways: list[Way] = [partial(show_sign, scope, gap, claim.data, None, DEPTH + 1), by_cases]
    return scope.draft.first(ways)


def _show_identity(scope: Scope, left: Term, right: Term) -> Text:
    """Both sides multiply out to one formula."""
    scope.equal(left, right)
    first, second = (plain(scope.region.normal(side)) for side in (left, right))
    if first is not second or size(first) > _LONG_IDENTITY:
        raise NoArgument
    scope.equal(left, first)
    return say("Multiplied out, each side is {}.", first)


def _refute(scope: Scope, claim: Term, failure: Fails) -> Text:
    try:
        point = {name: value.formula() for name, value in failure.counterexample.items()}
    except InputError:  # a root that has no formula
        raise NoArgument from None
    here = scope.at(point)

    def part_fails(part: Term) -> Text:
        if part.op != "compare":
            raise NoArgument
        here.require(opposite(substitute(part, point)))
        sides = [(without_zeros(side), substitute(side, point)) for side in part.args]
        chains = (
            x
            for x, side in zip(compared(here, *sides), part.args, strict=True)
            if side.args or side.names
        )
        return say(
            "Then {}, so {} fails.",
            series([*chains] or ["the two sides are numbers"]),
            without_zeros(part),
        )

    why = scope.draft.first(partial(part_fails, part) for part in conjuncts(claim))
    values = [(var(name), "=", value) for name, value in point.items()]
    return say("Take {}. {}", series(values), why) if values else why
