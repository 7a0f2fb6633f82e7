"""What a problem holds when its loss couples the examples of a batch through their means."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

# The loss of a batch, from the model's probabilities and the labels, each by image and by pixel.
Original = Callable[[Sequence[Any], Sequence[Sequence[int]]], float]

# These are about the loss as a function of all outputs at once. The effective loss has the same
# gradient as a batch's loss, but if its constants move with the outputs, another curvature.
OF_CURVATURE = ("convex", "hessian_positive")
NO_CURVATURE = "the effective loss has the gradient of the code, but not its curvature"


@dataclass(frozen=True)
class Constant:
    """A number that the data set and the trained model settle, such as the Dice score reached.

    ``definition`` gives it in means over the examples, and ``range`` bounds it.

    >>> print(Constant("f", "the share of labels that are 1", "mean(y)", "0 < f < 1"))
    f is the share of labels that are 1: mean(y), with 0 < f < 1.
    """

    name: str
    meaning: str
    definition: str
    range: str | None

    def __str__(self) -> str:
        bounds = f", with {self.range}" if self.range else ""
        return f"{self.name} is {self.meaning}: {self.definition}{bounds}."


@dataclass(frozen=True)
class LargeBatch:
    """Results are about the effective loss, which each output minimises when batches are large.

    The code takes its means ``over`` the batch, or over each image. ``is_linear`` says that its
    weights come from the labels alone, so that it curves as the effective loss does.

    >>> print(LargeBatch("batch"))
    results are for large batches
    """

    over: Literal["batch", "image"]
    constants: tuple[Constant, ...] = ()
    is_linear: bool = True

    def __str__(self) -> str:
        if self.over == "image":
            return "results are for large batches of pixels: those of one image, on its own"
        return "results are for large batches"

    def decides(self, name: str) -> bool:
        """Whether the effective loss can settle this property of the code."""
        return self.is_linear or name not in OF_CURVATURE

    def sentences(self) -> Iterator[str]:
        """What a report has to say before its verdicts can be read."""
        yield (
            f"The code couples examples through means over {self._unit}. One example barely moves "
            "a mean of many, so each output minimises this effective loss."
        )
        yield from (f"  {constant}" for constant in self.constants)
        if not self.constants:
            yield "In small batches the optimum moves: one example on its own is its own mean."
        if self.over == "image":
            yield (
                "Each image has its own means. The results take them as settled by the image, "
                "which fails where a whole object is in doubt, and not only some of its pixels."
            )
        if not self.is_linear:
            yield "The effective loss has the code's gradient only, so convexity is not decided."

    @property
    def _unit(self) -> str:
        return "each image" if self.over == "image" else "the batch"
