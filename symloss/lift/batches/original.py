"""Lets a comparison run code that couples a batch, which no per-example formula can stand for."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from symloss.lift.batches.checking import holding
from symloss.lift.calling.subject import CodeFailed, Subject


@dataclass(frozen=True, eq=False)
class Runnable:
    """The original code, in the layout that it was read for."""

    subject: Subject
    parameters: Mapping[str, float]

    def __call__(self, chances: Sequence[Any], labels: Sequence[Sequence[int]]) -> float:
        subject = holding(self.subject, len(labels[0]))
        outputs = np.array(chances, dtype=float).reshape(np.size(labels), -1)
        if subject.output == "z":
            outputs = np.log(outputs / (1 - outputs) if subject.classes is None else outputs)
        try:
            dtype = subject.finest_dtype(self.parameters)
            return subject.run(outputs, np.ravel(labels), self.parameters, dtype)[0]
        except CodeFailed:
            return math.nan

    def __reduce__(self) -> tuple[Any, ...]:
        return type(None), ()  # code does not travel to another process, or into JSON
