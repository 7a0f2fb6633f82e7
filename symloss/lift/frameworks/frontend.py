"""What each framework's front end provides."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from symloss.lift.calling.code import Code
from symloss.lift.tracing.interpreter import Terms, Tracer

Floats = NDArray[np.float64]
Shape = tuple[int, ...]


@dataclass(frozen=True)
class Batch:
    """Concrete inputs. Float targets and the parameters take the outputs' dtype."""

    outputs: NDArray[Any]
    targets: NDArray[Any]
    parameters: Mapping[str, float]


class Frontend(Protocol):
    """Both methods give the sum of what the code returns, and its gradient in the outputs."""

    code: Code
    title: str
    default_dtype: str
    compiles: bool  # each new shape costs far more than another run
    result_shapes: dict[tuple[Shape, Shape], Shape]  # by the shapes of the outputs and targets

    def __init__(self, code: Code) -> None: ...

    def run(self, batch: Batch) -> tuple[float, Floats | None]:
        """Run the original, untouched."""

    def trace(self, batch: Batch, symbols: Terms, tracer: Tracer) -> tuple[Terms, Terms | None]:
        """Run it with ``symbols`` standing for the outputs, and a name for each parameter."""


def wrong_result(result: object, expected: str) -> TypeError:
    kind = type(result).__name__ + (
        ' without the key "loss"' if isinstance(result, Mapping) else ""
    )
    return TypeError(f"it returned a {kind}, where the loss should be {expected}")
