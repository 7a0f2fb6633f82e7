"""The problem that a result is about: the labels, and what the model's output is."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from fractions import Fraction
from numbers import Real
from typing import Any, Literal

from symloss.kernel.errors import InputError
from symloss.losses.batches import LargeBatch

Task = Literal["binary", "classes", "multilabel", "regression", "preference"]
Labels = tuple[str, str]

USUAL_LABELS: Labels = ("1", "0")
# Each kind of output, and the variable that stands for it in formulas.
OUTPUTS = {"probability": "q", "logit": "z", "log-probability": "q", "value": "z"}


@dataclass(frozen=True)
class Problem:
    """A verdict holds for one problem: a loss, its labels and a kind of output.

    ``labels`` are the values of y for the positive and the negative class; with ``classes``, for
    the example's class and for the others. ``output_arg`` and ``target_arg`` name the arguments
    of code, and ``entry`` the part of its result that is the loss. ``shapes`` are those of the two
    arguments, if the loss depends on them. ``link`` turns a boosting objective's raw score into its
    prediction. ``outputs`` names a regression model's outputs, if it has several. ``pairs`` names
    the arguments of code for the preferred and the other item. With ``relative``, the second pair
    is a reference that is subtracted from the first. ``noise`` holds the chances that a label is
    flipped. ``settled_by`` says what showed the task. ``large_batch`` is set if the loss is the
    effective loss of code that couples a batch.

    >>> print(Problem("binary", "logit", ("1", "-1")))
    a binary loss of a logit z; labels are 1 or -1
    """

    task: Task
    output: str
    labels: Labels = USUAL_LABELS
    classes: int | str | None = None
    independent: bool = False
    output_arg: str | None = None
    target_arg: str | None = None
    entry: str | int | None = None
    shapes: tuple[str, ...] | None = None
    link: str | None = None
    settled_by: str | None = None
    outputs: tuple[str, ...] = ()
    pairs: tuple[tuple[str, str], ...] = ()
    noise: tuple[str, ...] = ()
    sum_zero: bool = False
    large_batch: LargeBatch | None = None
    relative: bool = False

    def __str__(self) -> str:
        parts = [self._task()]
        if self.noise:
            parts.append(self._noise())
        if self.large_batch is not None:
            parts.append(str(self.large_batch))
        if self.pairs:
            preferred, other = self.pairs[0]
            if self.relative:
                preferred, other = map(" - ".join, zip(*self.pairs[:2], strict=True))
            parts.append(f"the preferred item's score is `{preferred}` and the other's `{other}`")
        elif self.output_arg is not None:
            parts.append(f"the output is `{self.output_arg}` and the label `{self.target_arg}`")
        if self.shapes is not None:
            parts.append(f"their shapes are {self.shapes[0]} and {self.shapes[1]} only")
        if self.entry is not None:
            parts.append(f"the loss is entry {self.entry!r} of the result")
        if self.link is not None:
            parts.append(f"the link is {self.link}")
        return "; ".join(parts)

    def _task(self) -> str:
        match self.task:
            case "classes":
                return self._several()
            case "multilabel":
                count = "any number of" if self.classes == "any" else self.classes
                return (
                    f"a multi-label loss, with {self._one_output()} for each of {count} labels; "
                    "results are for each label, and p is its own probability"
                )
            case "regression":
                output = f"the outputs {', '.join(self.outputs)}" if self.outputs else "an output z"
                return f"a regression loss of {output}; the label y is a real number"
            case "preference":
                return (
                    "a loss of the margin z between two items, or two classes; "
                    "p is the chance that the first is preferred"
                )
        positive, negative = self.labels
        return f"a binary loss of {self._one_output()}; labels are {positive} or {negative}"

    def _one_output(self) -> str:
        return {
            "probability": "a probability q",
            "logit": "a logit z",
            "log-probability": "a log-probability log(q)",
        }[self.output]

    def _noise(self) -> str:
        if self.task == "classes":
            flips = f"a label is replaced by another class with chance {self.noise[0]}"
        elif self.noise[0] == self.noise[1]:
            flips = f"a label is flipped with chance {self.noise[0]}"
        else:
            flips = "a 1 is flipped with chance {} and a 0 with chance {}".format(*self.noise)
        return f"{flips}, and p is the clean posterior"

    def _several(self) -> str:
        if self.sum_zero:
            output = "scores z that add up to 0"
        elif self.output == "logit":
            output = "independent logits z" if self.independent else "logits z, read by softmax"
        else:
            output = "probabilities q" if self.output == "probability" else "log(q), with q"
            output += " independent" if self.independent else " on the simplex"
        count = "any number N of" if self.classes == "any" else self.classes
        text = f"a loss of {output}; each label is one of {count} classes"
        if self.labels != USUAL_LABELS:
            text += f", written as {self.labels[0]} among {self.labels[1]}s"
        return text

    @property
    def sentence(self) -> str:
        """The line with which reports state the problem."""
        return f"Problem: {self}."

    def to_dict(self) -> dict[str, Any]:
        """The value of ``"problem"`` in JSON output."""
        record = {**asdict(self), "labels": list(self.labels), "text": str(self)}
        if self.large_batch is not None:
            record["large_batch"]["constants"] = list(record["large_batch"]["constants"])
        record["pairs"] = [list(pair) for pair in self.pairs]
        for key in ("shapes", "outputs", "noise"):
            record[key] = list(record[key] or ())
        for key in ("shapes", "outputs", "pairs", "noise", "sum_zero", "large_batch", "relative"):
            if not record[key]:
                del record[key]
        return record


class Ambiguous(InputError):
    """The input has several natural readings, which would give different results.

    ``readings`` holds, for each, what it means and the option that chooses it.
    """

    def __init__(self, doubt: str, readings: Sequence[tuple[str, str]] = ()) -> None:
        self.doubt, self.readings = doubt, tuple(readings)
        width = max((len(meaning) for meaning, _ in readings), default=0)
        rows = [f"  {meaning:{width}}  {option}" for meaning, option in readings]
        super().__init__("\n".join([doubt, *rows]))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.doubt, self.readings)


class DiffersElsewhere(Ambiguous):
    """Two losses agree on the problem's labels, and were seen to differ on another label."""


BINARY = ("If the labels are 1 or 0, add", "--labels 1 0")
SIGNED = ("If the labels are 1 or -1, add", "--labels 1 -1")
ONE_CLASS = ("If each example has exactly one class, add", "--labels 1 0")
REGRESSION = ("If the labels are real numbers, add", "--regression")
MULTILABEL = ("If an example may have several, add", "--multilabel")
PAIR = ("If it compares two items' scores, add", "--pair A B")
MARGIN = ("If it is a loss of a margin, write it in u and add", "--form margin")


def read_labels(labels: Sequence[Any]) -> Labels:
    """Two different numbers, as text.

    >>> read_labels((1.0, -1))
    ('1', '-1')
    """
    mistake = InputError("labels are two different numbers: the positive class's, then the other's")
    if isinstance(labels, str) or not isinstance(labels, Sequence) or len(labels) != 2:
        raise mistake
    try:
        numbers = [float(x if isinstance(x, Real) else Fraction(x)) for x in labels]
    except (TypeError, ValueError, ArithmeticError):
        raise mistake from None
    if not all(map(math.isfinite, numbers)) or numbers[0] == numbers[1]:
        raise mistake
    positive, negative = (str(int(x)) if x.is_integer() else repr(x) for x in numbers)
    return positive, negative
