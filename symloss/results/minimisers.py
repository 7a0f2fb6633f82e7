"""Reads the least and the greatest minimiser off the cases that the kernel has checked."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from symloss.formulas.printing import show
from symloss.kernel.binary.findings import Case, Interval
from symloss.kernel.findings import Written
from symloss.kernel.terms import Term, any_of, call


def only_case(optimum: Written) -> Case:
    """The case of a minimiser that is unique, and has one formula throughout."""
    return Case(Written("True"), (Interval(optimum, optimum),))


def extreme(cases: Sequence[Case] | None, end: int) -> Term | None:
    """The least (``end`` 0) or the greatest (-1) minimiser, if there is one in every case.

    >>> show(extreme([only_case(Written("2*p - 1"))], 0))
    '2*p - 1'
    """
    if cases is None:
        return None
    conditions: dict[Term, list[Term]] = {}
    for case in cases:
        if not case.intervals or case.intervals[end].brackets[end] in "()":
            return None
        interval = case.intervals[end]
        bound = interval.high if end else interval.low
        conditions.setdefault(bound.term, []).append(case.when.condition)
    # The cases cover the range, so the one with the most to say needs no test.
    *others, whole = sorted(conditions, key=lambda value: len(conditions[value]))
    for value in reversed(others):
        whole = call("where", any_of(*conditions[value]), value, whole)
    return whole


def record_of(cases: Sequence[Case] | None) -> dict[str, Any]:
    """The keys of the JSON's ``optimum`` that tell of every minimiser."""
    if cases is None:
        return dict.fromkeys(("least", "greatest", "all_between", "cases"))
    least, greatest = (extreme(cases, end) for end in (0, -1))
    return {
        "least": None if least is None else show(least),
        "greatest": None if greatest is None else show(greatest),
        "all_between": all(case.is_interval for case in cases),
        "cases": [
            {"when": case.when.text, "minimisers": list(map(_interval, case.intervals))}
            for case in cases
        ],
    }


def _interval(interval: Interval) -> dict[str, str]:
    return {"low": interval.low.text, "high": interval.high.text, "brackets": interval.brackets}
