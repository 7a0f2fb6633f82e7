"""The public functions that take a loss in any form, and pick the kind of problem for it.

Each imports its driver only when it runs. The ``options`` of each are those of ``analyze``.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, TypeAlias

from symloss.analysis.drivers import analyze_loss as analyze_loss
from symloss.analysis.operands import Operand, as_pair, resolve
from symloss.analysis.tasks import refuse_rival
from symloss.kernel.errors import InputError
from symloss.losses.text import Formula, Where, conditions
from symloss.results.errors import NoPosteriorMap, Undecided

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from symloss.analysis.documents.rows import Losses, Subject
    from symloss.render.derive.derivation import Derivation
    from symloss.render.table.table import Table
    from symloss.render.text.notation import Symbols
    from symloss.results.binary import Analysis
    from symloss.results.boosting import ObjectiveCheck
    from symloss.results.classes import ClassAnalysis
    from symloss.results.compare import Comparison
    from symloss.results.regression import RegressionAnalysis
    from symloss.results.verdict import Verdict

Progress: TypeAlias = Callable[[str], object]


def analyze(
    loss: Operand,
    where: Where = (),
    *,
    output: str | None = None,
    classes: int | str | None = None,
    independent: bool = False,
    at: Any = (),
    all: bool = False,
    timeout: float | None = None,
    progress: Progress = lambda step: None,
    **options: Any,
) -> Analysis | ClassAnalysis | RegressionAnalysis:
    """Say what a model trained on the loss learns, and prove it.

    The loss is a formula, a catalog name, a ``Loss``, the result of ``from_code``, or code whose
    ``output`` is a ``"probability"``, a ``"logit"`` or a ``"log-probability"``. ``at`` lists
    posteriors at which to certify the optimum. After ``timeout`` seconds, what is not settled is
    unknown. ``progress`` is called with a few words as each step starts. ``classes`` and
    ``independent`` are as for ``Loss``, and with them a posterior is a list; with ``regression``,
    ``at`` takes lists of labels. ``all`` adds the loss's theory to the report. The other
    ``options`` are those of ``Loss`` and of ``from_code``. Raises ``Ambiguous`` if the loss has
    several natural readings, and the options do not choose one.

    >>> analyze(lambda q, y: (q - y) ** 2, output="probability").proper
    <proved>
    """
    subject = resolve(
        loss, conditions(where), output=output, classes=classes, independent=independent, **options
    )
    return analyze_loss(subject, theory=all, at=at, timeout=timeout, progress=progress)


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

    kinds = [output] if output else []
    pair = as_pair(
        first,
        second,
        conditions(where),
        kinds,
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
    regression: bool = False,
    at: Any = (),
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
    declares a binary task, such as ``(1, -1)``. With ``regression`` the labels are real numbers,
    ``where`` may bound y and z, and ``at`` takes lists of labels, as for ``analyze``. Code is
    checked for both libraries, or for one ``library``: "xgboost" or "lightgbm". Raises
    ``Ambiguous`` if the verdict depends on one of these that was left out.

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
        regression=regression,
        at=at,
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

    ``to`` is ``"numpy"``, ``"torch"`` or ``"jax"``. The code does not need symloss. For a
    regression loss the function is ``to_mean``, which gives the mean label.

    >>> namespace = {}
    >>> exec(export("weighted-cross-entropy", "w=4"), namespace)
    >>> float(namespace["to_probability"](0.5))
    0.2
    """
    from symloss.analysis.export import check_exportable, export_binary, export_classes

    subject = resolve(
        loss, conditions(where), output=output, classes=classes, independent=independent, **options
    )
    refuse_rival(subject)
    driver = export_binary if subject.classes is None else export_classes
    if subject.per_label:
        from symloss.analysis.multilabel import export_labels

        driver = export_labels
    else:
        check_exportable(subject, to)
    if subject.regression:
        from symloss.analysis.regression.export import export_mean

        driver = export_mean
    try:
        return driver(subject, to, timeout)
    except (NoPosteriorMap, Undecided) as error:
        advice = [note for note in subject.notes if "--ignore-clamps" in note]
        raise type(error)("\n".join([str(error), *advice])) from None


def derive(
    loss: Subject | Verdict,
    where: Where = (),
    *,
    output: str | None = None,
    all: bool = False,
    results: str | Iterable[str] | None = None,
    title: str | None = None,
    label: str | None = None,
    write: Mapping[str, Formula] | None = None,
    symbols: Symbols = None,
    timeout: float | None = None,
    progress: Progress = lambda step: None,
    **options: Any,
) -> Derivation:
    """A proposition and its written proof: of what a loss learns, or of a claim's verdict.

    The loss is anything that ``analyze`` takes, or its result; or with ``cfm=True`` a figure of
    merit, as in ``table``, ``plot`` and ``explore`` too. ``all`` adds the loss's theory.
    ``results`` names those to state. ``write`` gives your own form of a formula, by the result's
    name, which is then proved equal. ``title`` and ``label`` are the proposition's.
    ``symbols`` is the notation ``"hp"`` or ``"gms"``, or a mapping from names to new names or TeX.

    >>> "C'(s) = 2*(s - p)" in derive("mse", symbols={"q": "s"}).to_text()
    True
    """
    from symloss.analysis.documents.derive import Choices, derive_row, derive_verdict
    from symloss.analysis.documents.rows import row_for
    from symloss.results import verdict

    choices = Choices(results, title, label, write or {})
    if isinstance(loss, verdict.Verdict):
        return derive_verdict(loss, symbols, choices, timeout)
    row = row_for(loss, conditions(where), output=output, **options)
    return derive_row(row, symbols, choices, theory=all, timeout=timeout, progress=progress)


def table(
    losses: Losses,
    where: Where = (),
    *,
    columns: str | Iterable[str] | None = None,
    output: str | None = None,
    symbols: Symbols = None,
    timeout: float | None = None,
    progress: Progress = lambda step: None,
    **options: Any,
) -> Table:
    """A row for each loss: of a list, a mapping from labels to losses, or a TOML file.

    >>> table(["mse", "minkowski"], columns=["proper", "convex"])
    loss,assumptions,proper,convex
    mse,,proved,proved
    minkowski,R > 1,iff R = 2,proved
    """
    from symloss.analysis.documents.rows import rows_of
    from symloss.analysis.documents.table import tabulate

    rows = rows_of(losses, conditions(where), output=output, **options)
    return tabulate(rows, columns, symbols, timeout, progress)


def plot(
    losses: Losses,
    where: Where = (),
    *,
    kind: str = "optimum",
    vary: Mapping[str, Iterable[Formula]] | None = None,
    at: Formula | Iterable[Formula] = (),
    output: str | None = None,
    symbols: Symbols = None,
    ax: Axes | None = None,
    timeout: float | None = None,
    **options: Any,
) -> Figure:
    """Draw the ``"optimum"``, the ``"posterior"`` map, the ``"risk"``, the ``"loss"`` or ``"psi"``.

    ``at`` holds the posteriors of the risk, or the labels of a regression loss. ``vary`` maps
    parameters to their values, and each value gets a curve. The drawing goes on ``ax`` if that is
    given, and the matplotlib figure is returned.

    >>> figure = plot("minkowski", vary={"R": [1.5, 2, 4]})
    >>> len(figure.axes)
    1
    """
    _require("plot", "matplotlib")
    from symloss.analysis.documents.plot import as_texts, plot_rows
    from symloss.analysis.documents.rows import rows_of

    values = {name: as_texts(given) for name, given in (vary or {}).items()}
    rows = rows_of(losses, conditions(where), values, output=output, **options)
    return plot_rows(rows, kind, values, at, symbols, ax, timeout)


def explore(
    loss: Subject,
    where: Where = (),
    *,
    output: str | None = None,
    timeout: float | None = None,
    **options: Any,
) -> Any:
    """An ipywidgets panel with sliders for p and the parameters, a live plot and the verdicts.

    The proofs are found once, for the whole range. ``sliders`` maps each name to its slider.

    >>> panel = explore("focal")
    >>> panel.sliders["gamma"].value = 2
    """
    _require("notebook", "matplotlib", "ipywidgets")
    from symloss.analysis.documents.explore import explore_row
    from symloss.analysis.documents.rows import row_for

    return explore_row(row_for(loss, conditions(where), output=output, **options), timeout)


def _require(extra: str, *packages: str) -> None:
    for package in packages:
        if find_spec(package) is None:
            raise InputError(
                f"this needs {package}, which comes with the extra symloss[{extra}]\n"
                f"Install it with: pip install {package}"
            )
