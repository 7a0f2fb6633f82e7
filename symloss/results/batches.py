"""The result of ``compare``, where a loss couples the examples of a batch."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

from symloss.results.compare import LEVELS, Comparison, Relation, level_named
from symloss.results.verdict import Status


@dataclass(frozen=True)
class BatchDifference:
    """A batch on which two pieces of code were seen to differ.

    ``labels`` has a row for each image. ``probabilities`` holds some sets of outputs for them,
    and ``values`` has A's and B's loss for each set. With one set, the values differ. With three,
    no positive factor and shift turn B's into A's. With two, the losses rank them oppositely.

    >>> BatchDifference([[1, 0]], [[[0.9, 0.2]]], [(0.14, 0.25)]).refutes
    'identical'
    """

    labels: list[list[int]]
    probabilities: list[Any]
    values: list[tuple[float, float]]

    @property
    def refutes(self) -> str:
        """The loosest relation that it rules out."""
        return "identical" if len(self.values) == 1 else "rescaled"

    @property
    def is_reversal(self) -> bool:
        return len(self.values) == 2


@dataclass(frozen=True, repr=False, eq=False)
class BatchComparison(Comparison):
    """Theorems are about the effective losses, and ``batch`` was seen by running the code.

    An effective loss is known up to a factor, so the closest relation is ``same_optimum``.
    Without a theorem, ``different`` means that the losses rank two sets of outputs oppositely.

    >>> from symloss import compare
    >>> def dice(q, y, smooth=0.0):
    ...     return 1 - (2 * (q * y).sum() + smooth) / (q.sum() + y.sum() + smooth)
    >>> compare(dice, lambda q, y: dice(q, y, 1.0), output="probability").meets("identical")
    'refuted'
    """

    _kind = "batches"
    batch: BatchDifference | None = None

    @property
    def relation(self) -> Relation:
        proved = super().relation
        if proved in LEVELS:
            return "same_optimum"
        return "different" if self.batch is not None and self.batch.is_reversal else proved

    @property
    def factor(self) -> None:
        return None

    def meets(self, relation: str) -> Status:
        wanted = level_named(relation)
        if self.batch is not None and LEVELS.index(wanted) <= LEVELS.index(self.batch.refutes):
            return "refuted"
        return super().meets(wanted)

    def to_dict(self) -> dict[str, Any]:
        batch = None if self.batch is None else asdict(self.batch) | {"refutes": self.batch.refutes}
        return super().to_dict() | {"factor": None, "shifts": None, "batch": batch}
