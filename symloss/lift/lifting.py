"""From a callable to a formula: checks the options, and reads the code for its task."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from symloss.kernel.errors import InputError
from symloss.lift.calling.code import Entry, is_reference, load
from symloss.lift.calling.options import Request, output_kind, read_pairs, read_shapes
from symloss.lift.calling.state import preserved
from symloss.lift.checking.output_kind import refuse_logits, with_doubt_on_output
from symloss.lift.lifted import Lifted
from symloss.lift.tasks.classification import lift_classification
from symloss.lift.tasks.multilabel import lift_multilabel
from symloss.lift.tasks.pairs import lift_pairs
from symloss.lift.tasks.regression import lift_regression
from symloss.losses.loss import output_names
from symloss.losses.problem import read_labels
from symloss.losses.text import Where, conditions


def as_callable(code: Callable[..., Any] | str) -> Callable[..., Any]:
    if isinstance(code, str) and is_reference(code):
        return load(code)
    if not callable(code):
        raise InputError(f"code is a callable or 'file.py:name', not {code!r}")
    return code


def from_code(
    code: Callable[..., Any] | str,
    where: Where = (),
    *,
    output: str | None = None,
    classes: int | None = None,
    multilabel: bool = False,
    regression: bool = False,
    outputs: str | Sequence[str] | None = None,
    pairs: Sequence[Sequence[str]] | None = None,
    per_example: str | Sequence[str] | None = None,
    shapes: Sequence[Sequence[int] | str] | None = None,
    arguments: Mapping[str, Any] | None = None,
    labels: Sequence[float] | None = None,
    output_arg: str | None = None,
    target_arg: str | None = None,
    entry: Entry | None = None,
    dtype: str | None = None,
    target_dtype: str | None = None,
    ignore_clamps: bool = False,
) -> Lifted:
    """Read the formula that PyTorch, JAX or NumPy code computes from an output and a target.

    ``output`` is ``"probability"``, ``"logit"`` or ``"log-probability"``. ``arguments`` are passed
    by name, and those that ``where`` bounds, or whose value is a SymPy symbol, stay symbolic.
    ``labels`` are the targets that the code expects for the positive and the negative class.
    ``output_arg`` and ``target_arg`` name its two arguments, and ``entry`` the part of its result
    that is the loss. ``regression`` says that the label is a real number, and ``outputs`` names the
    model's outputs if it has several. ``pairs`` names the arguments for the preferred item's score
    and the other's. With ``multilabel``, each of the ``classes`` has its own label. ``per_example``
    names further arguments that have a value for each example. ``shapes`` holds the only shape of
    the outputs, such as ``"B,C,H,W"``, and perhaps that of the targets.
    ``target_dtype`` is ``"float"``, ``"integer"`` or ``"boolean"``, for code
    whose loss depends on it. Raises ``LiftError`` when no per-example formula can be vouched for.

    >>> from_code(lambda q, y: abs(q - y) ** 3, output="probability").value
    'where(y == 1, (1 - q)**3, q**3)'
    """
    request = Request(
        where=conditions(where),
        output=output_kind(output, regression=regression or bool(outputs), pairs=bool(pairs)),
        classes=classes,
        multilabel=multilabel,
        regression=regression or bool(outputs) or output == "value",
        outputs=output_names(outputs),
        pairs=read_pairs(pairs or ()),
        per_example=output_names(per_example),
        shapes=read_shapes(shapes or (), None if multilabel else classes),
        arguments=arguments or {},
        labels=None if labels is None else read_labels(labels),
        output_arg=output_arg,
        target_arg=target_arg,
        entry=entry,
        dtype=dtype,
        target_dtype=target_dtype,
        ignore_clamps=ignore_clamps,
    )
    function = as_callable(code)
    with preserved(function):
        if request.regression:
            return lift_regression(function, request)
        if request.pairs:
            return lift_pairs(function, request)
        refuse_logits(function, request)
        lift = lift_multilabel if request.multilabel else lift_classification
        return with_doubt_on_output(lift(function, request))
