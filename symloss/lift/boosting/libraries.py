"""How XGBoost 3 and LightGBM 4 call an objective, and what they make of its result.

Neither library is imported. The tests of training compare this with the real ones.
"""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from symloss.lift.frameworks.frontend import Floats

NATIVE, SCIKIT = "native", "scikit-learn"


class TrainingSet:
    """The second argument of a native objective. ``used`` tells whether it was asked anything."""

    library = ""

    def __init__(self, labels: Any, weights: Any) -> None:
        self._labels, self._weights, self.used = labels, weights, False

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """So that ``isinstance(data, xgboost.DMatrix)`` answers as it does in training."""
        return getattr(sys.modules.get(self.library), type(self).__name__, type(self))

    def get_label(self) -> Any:
        self.used = True
        return self._labels

    def get_weight(self) -> Any:
        self.used = True
        return self._weights


class DMatrix(TrainingSet):
    """It hands out copies, and an empty array for whatever was not set."""

    library = "xgboost"

    def get_label(self) -> Any:
        return 1 * super().get_label()

    def get_weight(self) -> Any:
        weights = super().get_weight()
        return self._labels[:0] if weights is None else 1 * weights

    def get_base_margin(self) -> Any:
        return self._labels[:0]

    def get_float_info(self, field: str) -> Any:
        getters = {"label": self.get_label, "weight": self.get_weight}
        return getters.get(field, self.get_base_margin)()

    def num_row(self) -> int:
        return len(self._labels)


class Dataset(TrainingSet):
    """It hands out its own arrays, and None for whatever was not set."""

    library = "lightgbm"
    label = property(TrainingSet.get_label)
    weight = property(TrainingSet.get_weight)

    def get_init_score(self) -> None:
        return None

    def get_group(self) -> None:
        return None

    def get_field(self, field_name: str) -> Any:
        getters = {"label": self.get_label, "weight": self.get_weight}
        return getters.get(field_name, self.get_group)()

    def num_data(self) -> int:
        return len(self._labels)


@dataclass(frozen=True)
class Caller:
    """One library, through one of its interfaces."""

    library: str
    interface: str

    def training_set(self, labels: Any, weights: Any) -> TrainingSet:
        return (DMatrix if self.library == "xgboost" else Dataset)(labels, weights)

    def scores(self, raw: Floats) -> Any:
        """A copy of the raw scores, in the library's dtype and memory order."""
        if self.library == "xgboost":
            return np.array(raw, np.float32, order="C")
        return np.array(raw, np.float64, order="F")

    def call(
        self, function: Callable[..., Any], arguments: Mapping[str, Any], raw: Any, data: Any
    ) -> Any:
        """``arguments`` are bound as a lambda around the function would bind them."""
        if self.interface == NATIVE:
            return function(raw, data, **arguments)
        labels, weights = data.get_label(), data.get_weight()
        names = _open_parameters(function, arguments)
        if self.library == "xgboost":
            if len(weights) == 0:
                return function(labels, raw, **arguments)
            if "sample_weight" not in names:
                raise ValueError("the objective has no parameter named sample_weight")
            return function(labels, raw, sample_weight=weights, **arguments)
        if not 2 <= len(names) <= 4:
            raise TypeError(f"the objective must have 2, 3 or 4 parameters, and has {len(names)}")
        rest = [weights, None][: len(names) - 2]  # the weights and the groups
        if arguments:
            return function(labels, raw, **dict(zip(names[2:], rest, strict=True)), **arguments)
        return function(labels, raw, *rest)

    def arranged(self, values: Any, shape: tuple[int, ...]) -> Any:
        """g or h in the shape of the scores, as the library reads it."""
        if tuple(values.shape) == shape:
            return values
        if self.library == "xgboost" or len(shape) == 1:
            return values.reshape(shape)
        return values.T.reshape(shape[::-1]).T  # ravel(order="F"), read one class after another

    def accepted(self, values: Any, shape: tuple[int, ...], name: str) -> Floats:
        """g or h as the library trains on it. Raises where the library does."""
        pandas = sys.modules.get("pandas")
        series = pandas is not None and isinstance(values, pandas.Series)
        if self.library == "lightgbm" and len(shape) == 1 and (series or isinstance(values, list)):
            values = np.asarray(values)
        if not isinstance(values, np.ndarray):
            raise TypeError(f"{name} must be a NumPy array, not {type(values).__name__}")
        if self.library == "lightgbm" and len(shape) == 2:
            fits = True
        else:
            column = values.ndim == 2 and values.shape[1] == 1
            fits = values.ndim == 1 or column or values.shape == shape
        if not fits or values.size != np.prod(shape):
            raise ValueError(f"{name} has the shape {values.shape}, and the scores have {shape}")
        return np.asarray(self.arranged(values, shape), np.float32).astype(float)


def _open_parameters(function: Callable[..., Any], arguments: Mapping[str, Any]) -> list[str]:
    """The parameters that the library sees. A lambda would hide the other settings too."""
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except ValueError:  # a built-in function
        return ["y_true", "y_pred"]
    if arguments:
        later = [p for p in parameters[2:] if p.name not in arguments]
        later = [p for p in later if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        parameters[2:] = [p for p in later if p.default is p.empty or p.default is None]
    return [parameter.name for parameter in parameters]


def pair_in(result: Any) -> tuple[Any, Any]:
    """Both libraries unpack the result, so any iterable of two will do."""
    try:
        gradient, hessian = result
    except (TypeError, ValueError):
        raise TypeError("what it returned is not the pair (gradient, hessian)") from None
    return gradient, hessian
