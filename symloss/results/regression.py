"""The result of ``analyze`` for a regression loss."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from symloss.formulas.printing import show
from symloss.kernel.certificate import Theorem
from symloss.kernel.regression.findings import Leans, Learns, Stationary
from symloss.kernel.statements import Statement
from symloss.kernel.terms import Term
from symloss.losses.loss import Loss
from symloss.results.base import found_in, reasons_of
from symloss.results.symbols import in_users_symbols
from symloss.results.verdict import SCHEMA, CrossCheck, Verdict, symbolic
from symloss.results.verdicts_by_name import VerdictsByName
from symloss.search.study import Outcome

if TYPE_CHECKING:
    import sympy


@dataclass(frozen=True)
class Statistic:
    """An output is a minimiser just when its ``link`` is this statistic. The formulas are text.

    The ``kind`` is a ``"mean"``, or a ``"quantile"`` or an ``"expectile"`` at ``level``, of the
    formula ``of`` in y, with each label's chance multiplied by ``weight``. Or it is ``"implicit"``:
    then ``equation`` is V in the f' condition E[V] = 0, and ``clipped`` may be a statistic that the
    output follows as far as its range allows. ``leans`` is ``"low"`` or ``"high"`` if the weight or
    the transform is proved to move the statistic only that way.

    >>> from symloss import analyze
    >>> statistic = analyze("abs(z-y)/y", "y>0", regression=True).statistic
    >>> statistic.kind, statistic.level, statistic.weight, statistic.leans
    ('quantile', '1/2', '1/y', 'low')
    """

    kind: Literal["mean", "quantile", "expectile", "implicit"]
    link: str | None = None
    of: str | None = None
    weight: str | None = None
    level: str | None = None
    equation: str | None = None
    clipped: Statistic | None = None
    leans: Literal["low", "high"] | None = None

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class Minimisers:
    """The best values of one output for some labels: closed ``intervals``, in order, as text.

    An end is exact, or has 30 digits. If they are not ``certified``, they were found in floating
    point, and nothing is proved of them. ``float()`` gives the only minimiser.

    >>> from symloss import analyze
    >>> best = analyze("abs(z-y)", regression=True).optimum_at([1, 2, 4, 9])
    >>> best.least, best.greatest, best.certified
    (2, 4, True)
    """

    intervals: tuple[tuple[str, str], ...]
    certified: bool
    theorem: Theorem | None = field(default=None, compare=False)

    @property
    def least(self) -> sympy.Expr:
        return symbolic_number(self.intervals[0][0])

    @property
    def greatest(self) -> sympy.Expr:
        return symbolic_number(self.intervals[-1][1])

    def __float__(self) -> float:
        if self.intervals[0][0] != self.intervals[-1][1]:
            raise ValueError(f"the minimisers are {self}: take .least or .greatest")
        return float(self.least)

    def __str__(self) -> str:
        parts = [low if low == high else f"[{low}, {high}]" for low, high in self.intervals]
        return " or ".join(parts)

    def __repr__(self) -> str:
        return f"<{self}, {'certified' if self.certified else 'numerical'}>"


def symbolic_number(text: str) -> Any:
    """A decimal as a SymPy float, and anything else exactly."""
    import sympy

    is_decimal = "." in text and text.lstrip("-").replace(".", "").partition("e")[0].isdigit()
    return sympy.Float(text) if is_decimal else symbolic(text)


Optima = Mapping[str, Minimisers]  # by output


@dataclass(frozen=True, repr=False, eq=False)
class RegressionAnalysis(VerdictsByName):
    """What a model trained on a regression loss learns.

    ``properties`` maps ``learns_mean``, ``learns_median`` and ``convex`` to their verdicts, and so
    do the attributes of those names. ``mean_recoverable`` is the verdict on whether some map takes
    the output to the mean. ``optima`` holds the minimisers for each list of labels in ``at``, by
    output. ``slopes`` and ``hessians`` are one label's, by output, as terms.

    >>> from symloss import analyze
    >>> result = analyze("exp(z) - y*z", "y>=0", regression=True)
    >>> result.learns_mean.verdict, result.statistic.kind, result.mean
    ('refuted', 'mean', exp(z))
    """

    _kind = "regression"
    loss: Loss
    properties: Mapping[str, Verdict]
    mean_recoverable: Verdict
    optima: Mapping[str, Optima]
    slopes: Mapping[str, Term]
    hessians: Mapping[str, Term]
    cross_check: CrossCheck
    notes: tuple[str, ...]
    _statement: Statement
    _statistics: Mapping[str, Outcome]  # by output
    _equations: Mapping[str, Outcome]  # for those outputs whose statistic is implicit
    _leanings: Mapping[str, Outcome]
    _at: Mapping[str, Outcome]
    _solve: Callable[[Any, Any, float | None], Optima]  # labels, weights and a timeout

    @property
    def statistics(self) -> dict[str, Statistic | None]:
        """What each output learns, by its name. None where nothing was proved."""
        return {name: self._statistic(name) for name in self._statistics}

    @property
    def statistic(self) -> Any:
        """The ``Statistic`` that z learns, or None. With named outputs, ``statistics``."""
        return self._by_output(self.statistics)

    @property
    @in_users_symbols
    def mean(self) -> sympy.Expr | None:
        """The formula in the output that is proved to give the mean of y at every minimiser."""
        return symbolic(self.mean_formula)

    @property
    def mean_formula(self) -> str | None:
        """``mean``, as text."""
        found = found_in(self.mean_recoverable.theorem, Learns)
        return None if found is None else found.link.text

    @property
    @in_users_symbols
    def slope(self) -> Any:
        """One label's derivative in the output, away from kinks. The risk's is its mean."""
        return self._by_output({name: symbolic(show(x)) for name, x in self.slopes.items()})

    @property
    @in_users_symbols
    def hessian(self) -> Any:
        """One label's second derivative in the output, away from kinks."""
        return self._by_output({name: symbolic(show(x)) for name, x in self.hessians.items()})

    def optimum_at(self, labels: Any, weights: Any = None, *, timeout: float | None = None) -> Any:
        """The ``Minimisers`` for a list, an array or a pandas column of labels.

        With named outputs it is a dict of them. They are certified if there are few distinct
        labels and a proof is found, and otherwise numerical.
        """
        return self._by_output(self._solve(labels, weights, timeout))

    def _by_output(self, values: Mapping[str, Any]) -> Any:
        return dict(values) if self.loss.outputs else values["z"]

    def _statistic(self, output: str) -> Statistic | None:
        learns = found_in(self._statistics[output], Learns)
        stationary = found_in(self._equations.get(output), Stationary)
        equation = None if stationary is None else stationary.equation.text
        if learns is None:
            return None if equation is None else Statistic("implicit", equation=equation)
        leaning = found_in(self._leanings.get(output), Leans)
        named = Statistic(
            learns.kind,  # type: ignore[arg-type]
            learns.link.text,
            learns.of.text,
            learns.weight.text,
            None if learns.level is None else learns.level.text,
            leans=None if leaning is None else "low" if leaning.side < 0 else "high",
        )
        return Statistic("implicit", equation=equation, clipped=named) if learns.clipped else named

    def _outcomes(self) -> Iterator[Outcome | None]:
        for verdict in (*self.properties.values(), self.mean_recoverable):
            yield from (verdict.theorem, verdict.region)
        for outcomes in (self._statistics, self._equations, self._leanings, self._at):
            yield from outcomes.values()

    def _ends(self, optima: Optima, *, certified: bool) -> Any:
        """The least and the greatest minimiser of each output, if they are of this standing."""
        from symloss.numeric.evaluation import decimal, evaluate

        if not optima or any(best.certified != certified for best in optima.values()):
            return None
        ends = {name: (x.intervals[0][0], x.intervals[-1][1]) for name, x in optima.items()}
        return self._by_output(
            {name: [decimal(evaluate(end)) for end in pair] for name, pair in ends.items()}
        )

    def to_dict(self) -> dict[str, Any]:
        """The JSON output of ``symloss analyze --regression``."""
        loss, statistics = self.loss, self.statistics
        unanswered = {
            f"statistic of {name}" if loss.outputs else "statistic": self._equations[name]
            for name, statistic in statistics.items()
            if statistic is None
        }
        unanswered |= {f"at {labels}": outcome for labels, outcome in self._at.items()}
        numerical = {key: self._ends(x, certified=False) for key, x in self.optima.items()}
        return {
            "schema": SCHEMA,
            **loss.spec,
            "loss": loss.formula,
            "regression": True,
            "name": loss.name,
            "problem": self.problem.to_dict(),
            "output": loss.output,
            "parameters": list(loss.parameters),
            "example": self._statement.example_values,
            "notes": list(self.notes),
            "properties": {name: verdict.to_dict() for name, verdict in self.properties.items()},
            "statistic": self._by_output({k: x and x.to_dict() for k, x in statistics.items()}),
            "mean": {"formula": self.mean_formula, **self.mean_recoverable.to_dict()},
            "slope": self._by_output({name: show(x) for name, x in self.slopes.items()}),
            "hessian": self._by_output({name: show(x) for name, x in self.hessians.items()}),
            "optimum": {
                "at": {key: self._ends(x, certified=True) for key, x in self.optima.items()},
                "intervals": {
                    key: self._by_output({k: list(map(list, x.intervals)) for k, x in best.items()})
                    for key, best in self.optima.items()
                    if self._ends(best, certified=True)
                },
                "numerical": {key: ends for key, ends in numerical.items() if ends},
            },
            "reasons": reasons_of(unanswered),
            "cross_check": asdict(self.cross_check),
            "lemmas": self.lemmas,
        }
