"""A figure of merit and its optimal margins, as an author states them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from symloss.kernel.cfm.findings import AllMargins, OnlyMargin
from symloss.kernel.cfm.statement import CfmStatement
from symloss.kernel.terms import TRUE, Term, var
from symloss.kernel.text.parser import Parser
from symloss.kernel.text.source import Source
from symloss.render.text.latex import applied, starred
from symloss.render.text.prose import Chain, Text, in_words, say
from symloss.render.text.statement import parameter_ranges
from symloss.results.cfm import FigureOfMerit

MARGIN, BEST = var("d"), starred("d")


class MarginCase(NamedTuple):
    """Where ``when`` holds, the optimal margins are just those that meet the ``condition``.

    There is one of them if it ``is_unique``, and ``value`` is its formula if it has one.
    """

    when: Term
    condition: Term
    is_unique: bool
    value: Term | None


def statement_of(result: FigureOfMerit) -> CfmStatement:
    record = result.to_dict()
    return CfmStatement({key: record[key] for key in CfmStatement.KEYS})


def sigma_definition(statement: CfmStatement) -> Chain:
    formula = Parser(Source(str(statement.spec["cfm"])), statement.reading.fixed).read_formula()
    return applied("sigma", MARGIN), "=", formula


def merit_hypotheses(statement: CfmStatement) -> list[Text]:
    return parameter_ranges(statement.reading)


def margin_cases(result: FigureOfMerit) -> Iterator[MarginCase]:
    """Those cases of the largest posterior for which the kernel has checked the margins."""
    for theorem in result.theorems:
        found = theorem.found
        if isinstance(found, OnlyMargin):
            value = None if found.margin is None else found.margin.term
            yield MarginCase(found.when.condition, found.condition.condition, True, value)
        elif isinstance(found, AllMargins):
            yield MarginCase(found.when.condition, found.condition.condition, False, None)


def margins_in_words(case: MarginCase) -> Text:
    if case.value is not None:
        words = say("the only optimal margin is {}", (BEST, "=", case.value))
    elif case.is_unique:
        words = say("the only optimal margin is the one with {}", in_words(case.condition))
    else:
        words = say("the optimal margins are those with {}", in_words(case.condition))
    return words if case.when is TRUE else say("if {}, {}", in_words(case.when), words)
