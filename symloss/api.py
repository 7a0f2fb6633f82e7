"""The public functions that take code as well as formulas."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from symloss.analysis.binary import driver
from symloss.analysis.operands import Operand, as_pair, resolve
from symloss.analysis.tasks import refuse_rival
from symloss.losses.text import Formula, Where, conditions

if TYPE_CHECKING:
    from symloss.analysis.classes.driver import ClassAnalysis
    from symloss.results.binary import Analysis
    from symloss.results.boosting import ObjectiveCheck
    from symloss.results.compare import Comparison

Progress: TypeAlias = Callable[[str], object]


def analyze(
    loss: Operand,
    where: Where = (),
    *,
    output: str | None = None,
    classes: int | str | None = None,
    independent: bool = False,
    at: Any = (),
    timeout: float | None = None,
    progress: Progress = lambda step: None,
    **options: Any,
) -> Analysis | ClassAnalysis:
    """Say what a model trained on the loss learns, and prove it.

    The loss is a formula, a catalog name, a ``Loss``, the result of ``from_code``, or code whose
    ``output`` is a ``"probability"``, a ``"logit"`` or a ``"log-probability"``. ``at`` lists
    posteriors at which to certify the optimum. After ``timeout`` seconds, what is not settled is
    unknown. ``progress`` is called with a few words as each step starts. ``classes`` and
    ``independent`` are as for ``Loss``, and with them a posterior is a list. The other ``options``
    are ``labels``, ``example`` and those of ``from_code``. Raises ``Ambiguous`` if the loss has
    several natural readings, and the options do not choose one.

    >>> analyze(lambda q, y: (q - y) ** 2, output="probability").proper
    <proved>
    """
    subject = resolve(
        loss, conditions(where), output=output, classes=classes, independent=independent, **options
    )
    if subject.classes is None:
        return driver.analyze(subject, at=at, timeout=timeout, progress=progress)
    from symloss.analysis.classes.driver import analyze as analyze_classes

    return analyze_classes(subject, at=at, timeout=timeout, progress=progress)


def compare(
    first: Operand,
    second: Operand,
    where: Where = (),
    *,
    output: str | None = None,
    classes: int | None = None,
    independent: bool = False,
    at: Any = None,
    timeout: float | None = None,
    progress: Progress = lambda step: None,
    **options: Any,
) -> Comparison:
    """Prove two losses identical, rescaled, alike in their optimum, or different.

    A name that both use is one parameter. Parameters that only the second has are given the values
    that make it match, if there are any. ``at`` is a posterior to try as the counterexample. The
    ``options`` are those of ``analyze``.

    >>> result = compare("-3*y*log(q) - 6*(1-y)*log(1-q)", "weighted-cross-entropy")
    >>> result.relation, result.factor, result.matched
    ('rescaled', 6, {'w': 1/2})
    """
    from symloss.analysis.compare.driver import compare_pair

    outputs = [output] if output else []
    pair = as_pair(
        first,
        second,
        conditions(where),
        outputs,
        classes=classes,
        independent=independent,
        **options,
    )
    return compare_pair(*pair, at=at, timeout=timeout, progress=progress)


def check_objective(
    objective: Callable[..., Any] | str | Sequence[Formula],
    where: Where = (),
    *,
    loss: Operand | None = None,
    link: str | None = None,
    labels: Sequence[Formula] | None = None,
    library: str | None = None,
    classes: int | None = None,
    arguments: Mapping[str, Any] | None = None,
    example: Mapping[str, Formula] | None = None,
    timeout: float | None = None,
    progress: Progress = lambda step: None,
) -> ObjectiveCheck:
    """Check a custom objective for XGBoost or LightGBM: what it learns, and its Hessian.

    The objective is a function that returns (gradient, Hessian), or those two formulas in the label
    ``y`` and the raw score ``z``. With a ``loss``, the gradient is checked against it; ``link``
    ("sigmoid", "exp" or "identity") turns the raw score into that loss's prediction. ``labels``
    declares a binary task, such as ``(1, -1)``. Code is checked for both libraries, or for one
    ``library``: "xgboost" or "lightgbm". Raises ``Ambiguous`` if the verdict depends on one of
    these that was left out.

    >>> check_objective(("q - y", "1/4"), loss="cross-entropy").hessian
    'upper_bound'
    """
    from symloss.analysis.boosting.driver import check

    return check(
        objective,
        conditions(where),
        loss=loss,
        link=link,
        labels=labels,
        library=library,
        classes=classes,
        arguments=arguments,
        example=example,
        timeout=timeout,
        progress=progress,
    )


def export(
    loss: Operand,
    where: Where = (),
    *,
    to: str = "numpy",
    output: str | None = None,
    classes: int | str | None = None,
    independent: bool = False,
    timeout: float | None = None,
    **options: Any,
) -> str:
    """Python source for ``to_probability``, which turns the model's outputs into posteriors.

    ``to`` is ``"numpy"``, ``"torch"`` or ``"jax"``. The code does not need symloss.

    >>> namespace = {}
    >>> exec(export("weighted-cross-entropy", "w=4"), namespace)
    >>> float(namespace["to_probability"](0.5))
    0.2
    """
    from symloss.render.export import binary as writer

    subject = resolve(
        loss, conditions(where), output=output, classes=classes, independent=independent, **options
    )
    refuse_rival(subject)
    return writer.export(subject, to, timeout)
