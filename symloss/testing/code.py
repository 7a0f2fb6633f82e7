"""The assertion that pins an implementation to a formula."""

from __future__ import annotations

from typing import Any

from symloss.analysis.compare.driver import compare_pair
from symloss.analysis.operands import Operand, as_pair
from symloss.losses.problem import DiffersElsewhere
from symloss.losses.text import Where, conditions
from symloss.results.compare import Comparison, level_named
from symloss.results.verdict import assignment
from symloss.testing.assertions import _failure, _record

__tracebackhide__ = True


def assert_implements(
    code: Operand,
    formula: Operand,
    where: Where = (),
    *,
    relation: str = "identical",
    output: str | None = None,
    timeout: float | None = None,
    **options: Any,
) -> Comparison:
    """The code computes the formula, for every value of the parameters.

    ``relation`` may be loosened to ``"rescaled"`` or ``"same_optimum"``. ``output`` and the other
    ``options`` are those of ``from_code``. The comparison is proved; the lift is tested.

    >>> assert_implements(lambda q, y: (y - q) ** 2, "mse", output="probability").relation
    'identical'
    """
    level = level_named(relation)
    pair = as_pair(code, formula, conditions(where), [output] if output else [], **options)
    try:
        comparison = compare_pair(*pair, needed=level, timeout=timeout)
    except DiffersElsewhere as difference:
        raise _failure(str(difference)) from None
    if (status := comparison.meets(level)) == "proved":
        _record("proved", comparison.theorems[0])
        return comparison
    lines = [
        f"{status}: the claim that the relation is {level.replace('_', ' ')}",
        repr(comparison),
    ]
    if matched := comparison.to_dict()["matched"]:
        lines.append(f"If {assignment(matched)} is what was meant, say so in where=.")
    raise _failure("\n".join(lines))
