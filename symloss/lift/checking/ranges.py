"""The ranges of a regression loss's label and outputs: where to test it, and where it fails."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product

from symloss.formulas.printing import show
from symloss.kernel.errors import InputError
from symloss.kernel.proofs import conjuncts
from symloss.kernel.regression.reading import read_regression
from symloss.kernel.terms import TRUE, Term, all_of, var
from symloss.kernel.text.reading import empty_range, read_where
from symloss.lift.calling.reals import LABEL, Interval, RealSubject
from symloss.lift.calling.subject import CodeFailed
from symloss.lift.checking.sampling import Line
from symloss.lift.errors import LiftError
from symloss.losses.sharing import names_in
from symloss.numeric import bigfloat
from symloss.numeric.bigfloat import Real

_LABEL_SHARES = (0.34375, -0.53125, 0.84375, -0.15625, 0.109375, -0.90625, 0.59375)
_PROBES = (-3.5, -1.375, -1.0, -0.625, 0.0, 0.375, 1.0, 1.375, 3.5)
# The usual ranges, widest first.
_USUAL = (
    "{}>-1",
    "{}>=0",
    "{}>0",
    "{}>=1",
    "{}>1",
    "{}>2",
    "{}<1",
    "{}<0",
    "-1<={}<=1",
    "-1<{}<1",
    "0<={}<=1",
    "0<{}<1",
)


@dataclass(frozen=True)
class Ranges:
    """What ``where`` says of the label and each output: a condition, and an interval around it."""

    where: tuple[str, ...]
    conditions: Mapping[str, Term]
    intervals: Mapping[str, Interval]

    @property
    def domain(self) -> Term:
        return all_of(*self.conditions.values())

    @property
    def outputs(self) -> dict[str, Interval]:
        return {name: x for name, x in self.intervals.items() if name != LABEL}

    def allows(self, name: str, value: float) -> bool:
        return bigfloat.is_true(self.conditions[name], {name: value})

    @property
    def special_labels(self) -> list[float]:
        """Those that code often treats on their own: 0, and the ends of the range."""
        interval = self.intervals[LABEL]
        candidates = dict.fromkeys((0.0, interval.low, interval.high))
        return [y for y in candidates if math.isfinite(y) and self.allows(LABEL, y)]

    @property
    def ordinary_labels(self) -> list[float]:
        interval = self.intervals[LABEL]
        values = (interval.rounded(interval.ordinary(share)) for share in _LABEL_SHARES)
        return [y for y in values if self.allows(LABEL, y)]


def read_ranges(where: Sequence[str], bounds: Sequence[str], outputs: Sequence[str]) -> Ranges:
    """``bounds`` are the conditions on the label and the outputs, and ``where`` has the others."""
    names = {LABEL, *outputs}.union(*map(names_in, where))
    spec = {"regression": " + ".join(sorted(names)), "where": [*where, *bounds]}
    read = read_regression(spec | {"outputs": list(outputs)})
    conditions = {name: x.contains(var(name)) for name, x in read.ranges.items()}
    conditions[LABEL] = read.labels
    for name, condition in conditions.items():
        if others := sorted(condition.names - {name}):
            raise InputError(
                f"the range of {name} depends on {others[0]}\n"
                f"Code is tested in one range, so give {others[0]} a value, or use a number."
            )

    def end(term: Term) -> float:
        return math.copysign(math.inf, term.data) if term.op == "oo" else bigfloat.value(term, {})

    intervals = {name: Interval(end(x.low), end(x.high)) for name, x in read.ranges.items()}
    if not all(interval.low < interval.high for interval in intervals.values()):
        raise empty_range(list(bounds))
    if any(names_in(text) & read.fixed.keys() for text in bounds):
        bounds = [
            show(c) for whole in conditions.values() for c in conjuncts(whole) if c is not TRUE
        ]
    ranges = Ranges(tuple(bounds), conditions, intervals)
    if len(ranges.ordinary_labels) < 2:
        raise InputError("code is read for an interval of labels: bound y, as in y>0 or 0<=y<=1")
    return ranges


def renamed(condition: str, names: Mapping[str, str]) -> str:
    """The condition with other words for some names.

    >>> renamed("0 < target <= 1e3", {"target": "y", "e3": "z"})
    '0 < y <= 1e3'
    """
    return re.sub(r"\b[^\W\d]\w*", lambda word: names.get(word[0], word[0]), condition)


@dataclass(frozen=True)
class RangeLine(Line):
    """The points at which one variable runs through its interval, and ``parameters`` hold the rest.

    The variable is the output ``names[index]``, or the label if ``moves_label``.
    """

    interval: Interval = field(default_factory=Interval)
    moves_label: bool = False

    @property
    def name(self) -> str:
        return LABEL if self.moves_label else self.names[self.index]

    @property
    def is_probability(self) -> bool:
        return False

    def at(self, t: float) -> dict[str, Real]:
        value = self.interval.nearest(self.interval.at(t), "float64")
        return {**self.parameters, self.name: value}

    def describe(self, t: float) -> str:
        return f"{self.interval.at(t):.6g}".replace("inf", "oo")


def _is_defined(subject: RealSubject, point: Mapping[str, float], dtype: str) -> bool:
    try:
        return math.isfinite(subject.run_one(point, 0, dtype)[0])
    except CodeFailed:
        return False


def safest(ranges: Ranges) -> Iterator[dict[str, Interval]]:
    """Parts of the ranges in which code is likeliest to run, and then the whole of them."""
    for low, high in ((0.25, 0.75), (2.25, 3.75)):
        yield {
            name: Interval(low, high) if whole.low <= low and high <= whole.high else whole
            for name, whole in ranges.intervals.items()
        }
    yield dict(ranges.intervals)


def refuse_undefined(subject: RealSubject, ranges: Ranges, parameters: Mapping[str, float]) -> None:
    """Stop, with the --where to add, if the code fails at a label or an output in the range."""
    dtype = subject.finest_dtype(parameters)
    starts = (
        {name: x.ordinary(sign * (0.1 + 0.07 * k)) for k, (name, x) in enumerate(part.items())}
        for part, sign in product(safest(ranges), (1, -1))
    )
    start = next((p for p in starts if _is_defined(subject, {**parameters, **p}, dtype)), None)
    if start is None:
        raise LiftError(
            f"{subject.name} is NaN or infinite at every label and output that was tried. Bound "
            f"them to where it is defined, as in --where 'y>0' --where '{subject.names[0]}>0'."
        )
    places, bounds = [], []
    for name, interval in ranges.intervals.items():
        # An output need not reach an end of its range: the end may be a limit.
        values = [x for x in _PROBES if interval.low < x < interval.high]
        values += ranges.special_labels if name == LABEL else []
        failing = [
            x
            for x in values
            if ranges.allows(name, x)
            and not _is_defined(subject, {**parameters, **start, name: x}, dtype)
        ]
        if failing:
            role = "the label" if name == LABEL else "the output"
            places.append(f"{role} {name} = {min(failing, key=abs):g}")
            bounds.append(_usual_range(name, start[name], failing))
    if places:
        flags = " ".join(f'--where "{bound}"' for bound in bounds if bound)
        advice = f"add {flags}" if all(bounds) else "bound it with --where"
        raise LiftError(
            f"{subject.name} is undefined at {' and at '.join(places)}\n"
            f"Say what range it is for: {advice}"
        )


def _usual_range(name: str, inside: float, outside: Sequence[float]) -> str | None:
    for pattern in _USUAL:
        if "=" in pattern and name != LABEL:
            continue
        _, condition = read_where([pattern.format(name)], {name})
        first, *others = (bigfloat.is_true(condition, {name: x}) for x in (inside, *outside))
        if first and not any(others):
            return pattern.format(name)
    return None
