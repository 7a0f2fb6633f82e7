"""``prove`` and ``verify``. Neither loads SymPy."""

from __future__ import annotations

import os
import random
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from symloss.analysis.examples import check_range
from symloss.analysis.hypotheses import (
    conditions_that_bear,
    refuse_idle_names,
    refuse_tied_derivatives,
)
from symloss.analysis.lemmas import Using, real_lemmas
from symloss.formulas.printing import show
from symloss.kernel import certificate
from symloss.kernel.certificate import Theorem
from symloss.kernel.errors import InputError
from symloss.kernel.statements import ClaimStatement
from symloss.kernel.terms import Term, all_of, holds, negate, subterms
from symloss.kernel.text.reading import Claim, empty_range
from symloss.kernel.text.source import Source
from symloss.losses.names import refuse_ambiguous_names
from symloss.losses.text import Formula, Where, as_text, assumptions, conditions, symbols_in
from symloss.results.verdict import Verdict, assignment
from symloss.search.budget import Budget, Unknown
from symloss.search.claims import NO_EXAMPLE, Stuck, decide, find_point, is_empty
from symloss.search.conditions import written_fact
from symloss.search.crossings import find_root_example, refute_at_root
from symloss.search.points.grid import has_simple_point
from symloss.search.points.numbers import spell

_SAMPLES = 300
_LONGEST = 400  # characters of a goal that is worth showing


def prove(
    claim: Formula,
    where: Where = (),
    *,
    using: Using = (),
    find: str | None = None,
    example: Mapping[str, Formula] | None = None,
    timeout: float | None = None,
) -> Verdict:
    """Decide whether a claim is defined and true at every point that satisfies ``where``.

    A proof comes with a point of that range. If the search finds none, give one as ``example``.
    ``using`` gives proved claims as lemmas. With ``find``, a refuted claim also gets the exact
    condition on that parameter.

    >>> prove("log(x) <= x - 1", "x > 0")
    <proved>
    >>> prove("x/x == 1")
    <refuted at x = 0; the claim is undefined, since x/x has no value>
    >>> prove("log(1 + x) <= c*x", "x > 0", find="c").holds_iff
    c >= 1
    """
    budget = start_budget(timeout)
    text, ranges = as_text(claim), list(assumptions(claim) + conditions(where))
    statement = ClaimStatement({"claim": text, "where": ranges})
    refuse_ambiguous_names([text], ranges)
    refuse_idle_names(statement)
    parameter = None if find is None else _parameter(statement, find)
    verdict = _verdict(statement, using, example, budget)
    if parameter is not None and verdict.theorem and verdict.verdict == "refuted":
        verdict = _with_condition(statement, verdict.theorem, parameter, budget)
    symbols = symbols_in(claim, where)
    return replace(verdict, symbols=symbols) if symbols else verdict


def prove_in_range(
    claim: str, where: Sequence[str], *, using: Using, timeout: float | None
) -> Verdict:
    """``prove`` for one step of several, whose range may have conditions that it does not need."""
    statement = ClaimStatement({"claim": claim, "where": conditions_that_bear(claim, where)})
    refuse_ambiguous_names([claim], where)
    return _verdict(statement, using, None, start_budget(timeout))


def _verdict(
    statement: ClaimStatement, using: Using, example: Mapping[str, Formula] | None, budget: Budget
) -> Verdict:
    refuse_tied_derivatives(statement)
    lemmas = real_lemmas(using)
    check_range(statement, example, budget)
    outcome = decide(statement, budget, lemmas)
    if outcome is NO_EXAMPLE and find_root_example(statement, budget):
        outcome = decide(statement, budget, lemmas)
    if isinstance(outcome, Stuck):
        outcome = refute_at_root(statement, budget) or outcome
    if isinstance(outcome, Unknown):
        if (place := _place_without_derivative(statement.reading, budget)) is not None:
            return Verdict(
                reason=f"the chain rule gives no derivative at {assignment(place) or 'the kink'}, "
                "though there may be one; leave such points out of the range"
            )
        evidence = _evidence(statement.reading)
        return Verdict(reason=outcome.reason, evidence=evidence, remaining=_remaining(outcome))
    return Verdict(outcome, certificate=certificate.write(statement, [outcome]))


def _place_without_derivative(reading: Claim, budget: Budget) -> dict[str, str] | None:
    """A point of the range at which a claim about the derivative of a kink has no value."""
    if not reading.kinked:
        return None
    undefined = all_of(negate(holds(reading.claim)), negate(reading.denial))
    point = find_point(undefined, budget, reading.domain)
    return None if point is None else {name: spell(value) for name, value in point.items()}


def _remaining(outcome: Unknown) -> tuple[str, ...]:
    if not isinstance(outcome, Stuck) or outcome.goal is None:
        return ()
    region, claim = outcome.goal
    facts = [show(written_fact(*fact)) for fact in region.facts if fact[0].names & claim.names]
    line = f"to show: {show(claim)}" + (f", where {', '.join(facts)}" if facts else "")
    return (line,) if len(line) <= _LONGEST else ()


def _parameter(statement: ClaimStatement, find: object) -> str:
    name = Source(str(find)).spelled
    if name not in statement.names:
        names = ", ".join(sorted(statement.names))
        raise InputError(
            f"--find names {name}, which is not free in the claim\n"
            + (f"Its names are: {names}." if names else "It has no names.")
        )
    return name


def _with_condition(
    statement: ClaimStatement, refutation: Theorem, name: str, budget: Budget
) -> Verdict:
    from symloss.search.parameter import condition_on

    budget.watch.add(refutation)
    region = condition_on(statement, name, budget)
    if isinstance(region, Unknown):
        reason = f"the condition on {name} is unknown: {region.reason}"
        content = certificate.write(statement, [refutation])
        return Verdict(refutation, reason=reason, certificate=content)
    content = certificate.write(statement, [refutation, region])
    return Verdict(refutation, region, certificate=content)


def verify(content: Mapping[str, Any] | str | os.PathLike[str]) -> list[Theorem]:
    """Check a certificate, or the file that holds one. Raises ``Rejected`` if it does not check.

    >>> [theorem.finding for theorem in verify(prove("exp(x) > 0").certificate)]
    [{'verdict': 'proved'}]
    """
    if not isinstance(content, str | os.PathLike):
        return certificate.verify(content)
    try:
        text = Path(content).read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {content}: {error.strerror}") from None
    return certificate.verify_json(text)


def start_budget(timeout: float | None) -> Budget:
    if timeout is not None and not 0 < timeout < 10**6:
        raise InputError(f"the timeout must be between 0 and 1000000 seconds, not {timeout}")
    return Budget(timeout)


def refuse_empty(domain: Term, where: list[str], budget: Budget) -> None:
    """Everything is true of an empty range, so one is always a mistake."""
    if (
        not has_simple_point(domain)
        and find_point(domain, budget) is None
        and is_empty(domain, budget)
    ):
        raise empty_range(where)


def _evidence(reading: Claim) -> str | None:
    """How the claim fares at seeded random points, of all sizes and near the range's bounds."""
    from symloss.numeric.evaluation import compiled, decimal, evaluate, mp

    generator = random.Random(0)
    names = sorted(reading.claim.names | reading.domain.names)
    anchors = [0, *(evaluate(t) for t in subterms(reading.domain) if t.op == "num")]
    size = sum(1 for _ in subterms(reading.claim))
    held = 0
    for _ in range(min(_SAMPLES, 20_000 // size) if names else 1):
        point = {
            name: generator.choice(anchors)
            + mp.mpf(generator.gauss() * 10 ** generator.uniform(-2, 1))
            for name in names
        }
        try:
            if not compiled(reading.domain)(point):
                continue
            holds = compiled(reading.claim)(point)
        except OverflowError:
            continue
        except ArithmeticError:
            holds = False
        if not holds:
            place = ", ".join(f"{name} = {decimal(value, 6)}" for name, value in point.items())
            return f"it seems to fail near {place}" if names else "it seems to fail"
        held += 1
    if not held:
        return None
    return f"it held at each of {held} sampled {'points' if held > 1 else 'point'}"
