"""A calculation that is built one checked step at a time."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from symloss.analysis.claims import prove_in_range
from symloss.analysis.lemmas import Using
from symloss.kernel import signs
from symloss.kernel.caching import cached_property
from symloss.kernel.errors import InputError
from symloss.kernel.terms import RELATIONS, ZERO
from symloss.losses.text import (
    Formula,
    Where,
    as_text,
    assumptions,
    conditions,
    in_own_symbols,
    symbols_in,
)
from symloss.results.calculation import Line, Steps
from symloss.results.verdict import Verdict, symbolic

if TYPE_CHECKING:
    import sympy

    from symloss.analysis.theory.driver import Theory

_SPELLINGS = {"=": "==", r"\le": "<=", r"\leq": "<=", r"\ge": ">=", r"\geq": ">="}
_SYMBOLS = {allowed: symbol for symbol, allowed in RELATIONS.items() if symbol != "!="}


@dataclass(frozen=True, repr=False)
class Calculation(Steps):
    """A chain of equations and inequalities. ``step`` gives a longer one, and changes nothing.

    It is true if every step was accepted. A step that is refuted or unknown ends the chain.

    >>> start = calculate("x + 1/x", "x > 0")
    >>> start.step("=", "2 + (x - 1)**2/x").step(">=", 2)
    For x > 0:
    <BLANKLINE>
    x + 1/x
      = 2 + (x - 1)**2/x  proved
      ≥ 2                 proved
    >>> start.step(">", 2).steps[-1].verdict
    <refuted at x = 1>
    """

    theory: Theory | None = None
    symbols: Mapping[str, Any] = field(default_factory=dict, compare=False)

    def step(
        self,
        relation: str,
        formula: Formula,
        *,
        using: Using = (),
        because: str = "",
        timeout: float | None = None,
    ) -> Calculation:
        """Check that the last formula is ``"="``, ``"<"``, ``"<="``, ``">"`` or ``">="`` this one.

        ``using`` gives lemmas. ``because`` is a remark, which is shown and is not checked.
        """
        self._require_accepted("go on from the calculation before it")
        relation = _SPELLINGS.get(relation, relation)
        if relation not in _SYMBOLS.values():
            raise InputError(f"a step's relation is =, <, <=, > or >=, not {relation!r}")
        if _overall([*(line.relation for line in self.steps), relation]) is None:
            raise InputError(f"a step with {relation} cannot follow one that goes the other way")
        text = as_text(formula, self.theory.names if self.theory else ())
        where = tuple(dict.fromkeys(self.where + assumptions(formula)))
        longer = replace(self, where=where, symbols={**self.symbols, **symbols_in(formula)})
        verdict = longer._prove(f"({self.last}) {relation} ({text})", using, timeout)
        return replace(longer, steps=(*self.steps, Line(relation, text, verdict, because)))

    @property
    def expression(self) -> sympy.Expr:
        """The last formula in SymPy, from which to work out the next."""
        value = self.theory.derive(self.last) if self.theory else symbolic(self.last)
        return in_own_symbols(value, self.symbols)

    @cached_property
    def verdict(self) -> Verdict:
        """The first formula against the last, which the kernel proves from the steps."""
        self._require_accepted("there is no conclusion")
        relation = _overall([line.relation for line in self.steps])
        lemmas = [line.verdict for line in self.steps]
        return self._prove(f"({self.start}) {relation} ({self.last})", lemmas, None)

    def _require_accepted(self, consequence: str) -> None:
        if self.steps and self.steps[-1].verdict.verdict != "proved":
            raise InputError(f"the last step is {self.steps[-1].verdict}; {consequence}")

    def _prove(self, claim: str, using: Using, timeout: float | None) -> Verdict:
        if self.theory is None:
            verdict = prove_in_range(claim, self.where, using=using, timeout=timeout)
        else:
            verdict = self.theory.prove(claim, self.where, using=using, timeout=timeout)
        return replace(verdict, symbols=self.symbols)


def calculate(formula: Formula, where: Where = ()) -> Calculation:
    """Start a calculation from a formula, for all values that satisfy ``where``.

    >>> calculate("log(x) - x", "x > 0").step("<=", -1).verdict
    <proved>
    """
    given = assumptions(formula) + conditions(where)
    return Calculation(as_text(formula), given, symbols=symbols_in(formula, where))


def _overall(relations: list[str]) -> str | None:
    """The relation between the ends of a chain, or None if it goes both up and down."""
    total = ZERO
    for relation in relations:
        total = signs.total(total, RELATIONS[relation])
    return _SYMBOLS.get(total)
