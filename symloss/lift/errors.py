"""The ways in which code can fail to become a formula."""

from __future__ import annotations

import traceback
from pathlib import Path

from symloss.kernel.errors import InputError

_PACKAGE = Path(__file__).parents[1]
_FRAMEWORKS = ("torch", "jax", "jaxlib", "numpy")
TENSORFLOW = (
    "symloss reads PyTorch, JAX and NumPy code, and not TensorFlow's. Keras 3 runs on the first "
    "two: set KERAS_BACKEND=torch or KERAS_BACKEND=jax, import keras in place of tf.keras, and "
    "write keras.ops in place of tf. and K. Or give the loss as a formula."
)


class LiftError(InputError):
    """The code cannot be read as a per-example formula. The message names the cause."""


class BatchCoupled(LiftError):
    """What one example contributes depends on the rest of its batch.

    ``optima[p][size]`` is the probability that a constant predictor learns at posterior ``p``
    with batches of that size, or in one ``"full"`` batch.
    It is measured on the original code, not proved.
    """

    def __init__(
        self, message: str, optima: dict[float, dict[int | str, float]] | None = None
    ) -> None:
        super().__init__(message)
        self.optima = optima or {}


class NotAlike(LiftError):
    """The code is not one formula for all its classes, even with a constant for each."""


def _place(frames: traceback.StackSummary) -> str:
    """The innermost line of the user's own code, as `` (file.py, line 3)``. If the code is all a
    library's, it is the innermost line that is not the framework's."""
    in_library = ""
    for frame in reversed(frames):
        path = Path(frame.filename)
        if frame.name == "evaluate_batch" and _PACKAGE in path.parents:
            break
        if not path.is_file() or _PACKAGE in path.parents or _is_standard(path):
            continue
        if "site-packages" not in path.parts:
            return f" ({path.name}, line {frame.lineno})"
        inside = path.parts[path.parts.index("site-packages") + 1 :]
        if not in_library and inside[0] not in _FRAMEWORKS:
            in_library = f" ({'/'.join(inside)}, line {frame.lineno})"
    return in_library


def _is_standard(path: Path) -> bool:
    return Path(traceback.__file__).parent in path.parents and "site-packages" not in path.parts


def refusal(cause: str, advice: str) -> LiftError:
    """An error about the operation that the code is running now."""
    frames = traceback.extract_stack()
    inside = any(frame.name == "evaluate_batch" for frame in frames)
    return LiftError(f"{cause}{_place(frames) if inside else ''}. {advice}")


def escape(through: str) -> LiftError:
    return refusal(
        f"a value that depends on the output or on a parameter leaves the framework in {through}",
        "It would be frozen into the formula as a constant. Keep it in an array.",
    )


def unknown_operation(name: str) -> LiftError:
    return refusal(
        f"symloss has no rule for the operation {name}",
        "Write that step with elementary operations, or give the loss as a formula.",
    )


def random_operation(name: str) -> LiftError:
    return refusal(
        f"the operation {name} is random",
        "The code is not one fixed loss. Turn the noise off, or give its expectation as a formula.",
    )


def ranks_the_batch() -> LiftError:
    return BatchCoupled(
        *refusal(
            "the code sorts the examples of a batch, as hard-example mining does",
            "A small batch may keep them all, but in a large one an example's share depends on "
            "the others. No per-example formula describes it: analyse the loss that is mined.",
        ).args
    )


def couples_real_labels(name: str, causes: str) -> BatchCoupled:
    return BatchCoupled(
        f"{name} couples the examples of a batch: what one example contributes depends on the "
        f"others' {causes}. No per-example formula describes it.\n"
        "With real labels, such code is read only if it is an increasing function of one sum "
        "over the batch, as RMSE is. Analyse each of its terms on its own.\n"
        "A norm over the entries of one example couples them too, and so does a column of shape "
        "(B, 1) that is broadcast against (B,)."
    )


def describe(error: BaseException) -> str:
    """An exception from the user's code, on one line."""
    first = next(iter(str(error).strip().splitlines()), "")[:200]
    return f"{type(error).__name__}: {first}{_place(traceback.extract_tb(error.__traceback__))}"
