"""A loss, however it was given."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from numbers import Integral
from typing import TYPE_CHECKING, Any, TypeAlias

from symloss.kernel.classes.reading import ClassLosses, ShiftMatters, read_classes
from symloss.kernel.errors import InputError
from symloss.kernel.text.reading import PartialLosses, read_loss, several_classes
from symloss.kernel.text.source import Source
from symloss.losses import arithmetic
from symloss.losses.catalog import NAMES, look_up
from symloss.losses.display import Displayed
from symloss.losses.labels import Evidence
from symloss.losses.multilabel import one_label
from symloss.losses.problem import USUAL_LABELS, Labels, Problem, read_labels
from symloss.losses.scores import has_separate_terms
from symloss.losses.text import (
    Formula,
    Where,
    as_text,
    assumptions,
    conditions,
    in_own_symbols,
    loss_text,
    symbols_in,
    values_as_text,
)

if TYPE_CHECKING:
    import sympy

    from symloss.kernel.regression.reading import RegressionLoss

LossLike: TypeAlias = "Loss | str | sympy.Basic"


@dataclass(frozen=True, init=False)
class Loss(Displayed):
    """A loss in the label ``y`` and the output ``q`` or ``z``, with its parameters' ranges.

    ``formula`` is text, a SymPy expression or a catalog name. With ``form`` it is the function
    of ``u`` that the papers call ``"f"``, ``"f-prime"`` or ``"h-prime"``, or the ``"gradient"``
    of the loss in its output, or a function of the ``"margin"`` u = (2y - 1)z. ``targets`` replace
    the labels 1 and 0, and ``soft_targets`` says how: ``"substitute"`` or ``"mixture"``. ``noise``
    is the chance that a label is flipped, or that for 1 and that for 0. ``name`` and ``notes`` are
    shown in reports.

    With ``classes``, a number or ``"any"``, the label and the output are vectors. q is then on the
    simplex and z is read through softmax, unless the outputs are ``independent``. Scores that
    each have their own term of the loss are always independent. With ``sum_zero`` they add up to 0.
    A ``multilabel`` loss becomes the binary loss of one label: its ``problem`` keeps the number of
    classes, and ``per_label`` the parameters that have a value for each.

    With ``regression``, y and z are real numbers; ``outputs`` names several outputs.

    ``labels`` are the values of y for the positive and the negative class, if they are declared.
    ``example`` is a point of the range, for when the search finds none. ``origin`` is the problem
    of the code that the formula was read from, and ``evidence`` what it did with other labels.
    That code's ``framework``, and the ``command_line`` that named the loss, let a report say what
    to run next. Results in SymPy use the ``symbols`` that the loss was written in.

    >>> Loss("focal").parameters
    ('gamma',)
    >>> Loss("focal").given("gamma=2").where
    ('gamma>=0', 'gamma=2')
    """

    _kind = "loss"
    formula: str
    where: tuple[str, ...]
    form: str | None
    targets: tuple[str, ...] | None
    soft_targets: str | None
    classes: int | str | None
    independent: bool
    sum_zero: bool
    regression: bool
    outputs: tuple[str, ...]
    noise: tuple[str, ...]
    per_label: Mapping[str, tuple[str, ...]] = field(compare=False, repr=False)
    shift_matters: bool = field(compare=False, repr=False)
    labels: Labels | None
    example: Mapping[str, str] = field(compare=False, repr=False)
    origin: Problem | None = field(compare=False, repr=False)
    evidence: Evidence = field(compare=False, repr=False)
    name: str | None = field(compare=False)
    notes: tuple[str, ...] = field(compare=False, repr=False)
    framework: str | None = field(compare=False, repr=False)
    command_line: tuple[str, ...] | None = field(compare=False, repr=False)
    symbols: Mapping[str, Any] = field(compare=False, repr=False)
    meaning: PartialLosses | ClassLosses | RegressionLoss = field(compare=False, repr=False)

    def __init__(
        self,
        formula: Formula,
        where: Where = (),
        *,
        form: str | None = None,
        targets: Sequence[Formula] | None = None,
        soft_targets: str | None = None,
        classes: int | str | None = None,
        independent: bool = False,
        sum_zero: bool = False,
        multilabel: bool = False,
        regression: bool = False,
        outputs: str | Sequence[str] | None = None,
        noise: Formula | Sequence[Formula] | None = None,
        labels: Sequence[Formula] | None = None,
        example: Mapping[str, Formula] | None = None,
        per_label: Mapping[str, tuple[str, ...]] | None = None,
        origin: Problem | None = None,
        evidence: Evidence | None = None,
        name: str | None = None,
        notes: Iterable[str] = (),
        framework: str | None = None,
        command_line: tuple[str, ...] | None = None,
        symbols: Mapping[str, Any] | None = None,
    ) -> None:
        text, ranges, classes = loss_text(formula), conditions(where), class_count(classes)
        declared = None if labels is None else read_labels(labels)
        outputs = output_names(outputs)
        regression = bool(regression or outputs)
        if multilabel and classes is None:
            classes = "any"
        several = classes is not None and not (independent or targets or multilabel)
        if entry := look_up(text, several=several, regression=regression):
            if form not in (None, entry.form):
                raise InputError(f"{entry.name} is a catalog loss, and takes no --form")
            if regression and not entry.regression:
                raise InputError(
                    f"{entry.name} is a loss for classes, and takes no --regression\n"
                    "'symloss list --regression' shows the losses for real labels."
                )
            if entry.classes and classes is None:
                classes = "any"
            text, form, name = entry.formula, entry.form, name or entry.name
            ranges = entry.where + ranges
            regression, outputs = entry.regression, outputs or entry.outputs
            # A catalog formula is written for 1 and 0, whatever the user calls the two classes.
            origin = Problem("binary", _output_kind(text, form), settled_by="a catalog name")
        elif form is None and not outputs:
            _refuse_unknown_name(text)
        if isinstance(targets, str):
            raise InputError(f"targets is a pair, such as (0.9, 0.1), not {targets!r}")
        if regression:
            given = {"--classes": classes, "--labels": labels, "--targets": targets}
            _refuse_beside_regression(given | {"--noise": noise, "--soft-targets": soft_targets})
        if declared not in (None, USUAL_LABELS) and origin is None:
            if targets is not None:
                raise InputError("--labels and --targets both put numbers in place of y: keep one")
            if form not in (None, "gradient"):
                raise InputError(f"--form {form} has no y, so it takes no --labels")
            if multilabel:
                raise InputError("the labels of a multi-label loss are 1 and 0")
        if multilabel and classes is not None:
            text, ranges, per_label = one_label(text, ranges, classes)
            origin = origin or Problem("binary", _output_kind(text, form))
            origin = replace(origin, task="multilabel", classes=classes, settled_by="--multilabel")
            classes, independent = None, False
        if (independent or sum_zero) and classes is None:
            flag = "--independent" if independent else "--sum-zero"
            raise InputError(f"{flag} is for several classes: add --classes N, or any")
        if classes is not None and _counts_by_k(text, ranges):
            ranges += ("K=N",)
        roles = () if regression else "ypqzu"
        vars(self).update(
            formula=text,
            where=tuple(dict.fromkeys(assumptions(formula, besides=roles) + ranges)),
            form=form,
            targets=None if targets is None else tuple(map(as_text, targets)),
            soft_targets=soft_targets,
            classes=classes,
            independent=bool(independent),
            sum_zero=bool(sum_zero),
            regression=regression,
            outputs=outputs,
            noise=_noise_rates(noise, binary=classes is None),
            per_label=per_label or {},
            shift_matters=False,
            labels=declared,
            example=values_as_text(example or {}),
            origin=origin,
            evidence=evidence or Evidence(),
            name=name,
            notes=tuple(notes),
            framework=framework,
            command_line=command_line,
            symbols={**(symbols or {}), **symbols_in(formula, where, targets, noise)},
        )
        self._read()

    def _read(self) -> None:
        if self.regression:
            from symloss.kernel.regression.reading import read_regression

            vars(self).update(meaning=read_regression(self.spec))
        elif self.classes is None:
            vars(self).update(meaning=read_loss(self.spec))
        else:
            try:
                vars(self).update(meaning=read_classes(self.spec))
            except ShiftMatters:
                vars(self).update(meaning=read_classes(self.spec | {"independent": True}))
                # Scores that each have their own term are independent. Others go through softmax.
                separate = self.has_separate_scores
                vars(self).update(independent=separate, shift_matters=not separate)

    @classmethod
    def from_partials(
        cls, one: Formula, zero: Formula, where: Where = (), *, name: str | None = None
    ) -> Loss:
        """The loss that is ``one`` when y = 1 and ``zero`` when y = 0.

        >>> Loss.from_partials("-log(q)", "q").formula
        'where(y == 1, -log(q), q)'
        """
        first, second = as_text(one), as_text(zero)
        for text in (first, second):
            _ = Source(text).tree  # each must be a formula on its own
        assumed = assumptions(one, besides="yqz") + assumptions(zero, besides="yqz")
        return cls(
            f"where(y == 1, {first}, {second})",
            assumed + conditions(where),
            name=name,
            symbols=symbols_in(one, zero, where),
        )

    @property
    def expression(self) -> sympy.Expr:
        """The loss in SymPy, with the fixed parameters' values put in.

        >>> Loss("focal", "gamma=2").expression
        -q**2*(1 - y)*log(1 - q) - y*(1 - q)**2*log(q)
        """
        from symloss.algebra.bridge import expression, to_sympy

        value = expression(arithmetic.formula_of(self))
        fixed = {name: x for name, x in self.meaning.fixed.items() if x.op != "list"}
        values = {x: to_sympy(fixed[x.name]) for x in value.free_symbols if x.name in fixed}
        return in_own_symbols(value.xreplace(values), self.symbols)

    @property
    def partial_losses(self) -> tuple[sympy.Expr, sympy.Expr]:
        """A binary loss for the label 1 and for the label 0, in SymPy.

        >>> Loss("cross-entropy").partial_losses
        (-log(q), -log(1 - q))
        """
        from symloss.algebra.bridge import to_sympy

        if self.reading.slopes:
            raise InputError("this loss is known only by its slope, so it has no partial losses")
        one, zero = to_sympy(self.reading.one), to_sympy(self.reading.zero)
        return in_own_symbols(one, self.symbols), in_own_symbols(zero, self.symbols)

    def __add__(self, other: LossLike) -> Loss:
        """The sum of two losses for one problem.

        >>> (Loss("cross-entropy") + 2 * Loss("mse")).partial_losses[0]
        2*(q - 1)**2 - log(q)
        """
        if not isinstance(other, Loss):
            other = arithmetic.for_same_task(self, other)
        return arithmetic.plus(self, other)

    def __radd__(self, other: LossLike | int) -> Loss:
        return self if other == 0 else self + other  # sum() starts from 0

    def __mul__(self, factor: Formula) -> Loss:
        return arithmetic.times(self, factor)

    __rmul__ = __mul__

    def __truediv__(self, divisor: Formula) -> Loss:
        return self * f"1/({as_text(divisor)})"

    def __sub__(self, other: Loss) -> Loss:
        return self + other * -1

    def with_link(self, link: Formula) -> Loss:
        """The loss of another output. The link, a formula in that, stands for this loss's own.

        >>> Loss("mse").with_link("sigmoid(z)").formula
        '(sigmoid(z)-y)**2'
        """
        return arithmetic.with_link(self, link)

    def given(
        self,
        where: Where = (),
        *,
        example: Mapping[str, Formula] | None = None,
        notes: Iterable[str] = (),
        **options: Any,
    ) -> Loss:
        """The same loss under further conditions, or with other ``options`` of ``Loss``."""
        changed = {key: x for key, x in options.items() if x is not None and x is not False}
        if self.is_lifted:
            self._refuse_another_task(changed)
        if self.problem.task == "multilabel" and changed.pop("multilabel", False):
            changed.pop("classes", None)
        notes = tuple(dict.fromkeys((*self.notes, *notes)))
        if not (changed or conditions(where) or example):
            return self.annotated(notes=notes)
        changed["where"] = self.where + conditions(where)
        changed["example"] = {**self.example, **(example or {})}
        changed["symbols"] = {**self.symbols, **symbols_in(where)}
        changed |= {"notes": notes, "command_line": None}
        return Loss(**self._arguments() | changed)

    def annotated(self, **remarks: Any) -> Loss:
        """A copy with other ``notes``, or another ``framework`` or ``command_line``."""
        copy = object.__new__(Loss)
        vars(copy).update(vars(self), **remarks)
        return copy

    def _refuse_another_task(self, options: Mapping[str, Any]) -> None:
        problem = self.problem
        is_changed = (
            read_labels(options.get("labels", problem.labels)) != problem.labels
            or (options.get("regression") and problem.task != "regression")
            or (options.get("multilabel") and problem.task != "multilabel")
        )
        if is_changed:
            raise InputError("code is read with its task and its labels: give them to from_code")

    def _arguments(self) -> dict[str, Any]:
        """Those that build this loss again."""
        return {key: x for key, x in vars(self).items() if key not in ("meaning", "shift_matters")}

    @property
    def is_lifted(self) -> bool:
        """Whether the formula was read from code."""
        return self.origin is not None and bool(self.origin.output_arg or self.origin.pairs)

    @property
    def through_softmax(self) -> bool:
        """Whether results are about softmax(z)."""
        if self.classes is None or self.independent:
            return False
        return self.output == "z"

    @property
    def has_separate_scores(self) -> bool:
        """Whether it is a loss of N classes that is a sum of one term for each output."""
        return isinstance(self.meaning, ClassLosses) and has_separate_terms(self.meaning.loss)

    @property
    def problem(self) -> Problem:
        """The task, the labels and the kind of output that results about this loss hold for."""
        known = self.origin or Problem("binary", _output_kind(self.formula, self.form))
        known = replace(known, noise=self.noise)
        if self.regression:
            settled_by = known.settled_by or "--regression"
            known = replace(known, task="regression", output="value", settled_by=settled_by)
            return replace(known, outputs=self.outputs)
        if known.task in ("multilabel", "preference"):
            return known
        if self.form == "margin" and self.classes is None:
            return replace(known, task="preference", settled_by=known.settled_by or "--form margin")
        if self.labels is not None:
            known = replace(known, labels=self.labels, settled_by="--labels")
        elif self.classes is not None:
            known = replace(known, settled_by="--classes")
        return replace(
            known,
            task="binary" if self.classes is None else "classes",
            classes=self.classes,
            independent=self.independent,
            sum_zero=self.sum_zero,
        )

    @property
    def is_binary(self) -> bool:
        """Whether it has two partial losses, as a preference and one of several labels have too."""
        return isinstance(self.meaning, PartialLosses)

    @property
    def reading(self) -> PartialLosses:
        """The two partial losses. Raises ``InputError`` unless the loss is binary."""
        if isinstance(self.meaning, ClassLosses):
            raise several_classes()
        if not isinstance(self.meaning, PartialLosses):
            raise InputError("this is for a binary loss; a regression loss goes to analyze")
        return self.meaning

    @property
    def output(self) -> str:
        """``"q"`` for a probability, or ``"z"`` for a score."""
        return self.meaning.output

    @property
    def parameters(self) -> tuple[str, ...]:
        """The names that are not fixed."""
        return self.meaning.parameters

    @property
    def spec(self) -> dict[str, Any]:
        """The statement at the top of a certificate."""
        kind = "regression" if self.regression else "loss"
        spec: dict[str, Any] = {kind: self.formula, "where": list(self.where)}
        targets = None if self.targets is None else list(self.targets)
        options: dict[str, Any] = {"form": self.form, "targets": targets}
        options |= {"soft_targets": self.soft_targets}
        if self.labels and self.labels != USUAL_LABELS and self.origin is None:
            # To the kernel, other labels are targets that stand in for y.
            options |= {"targets": list(self.labels), "soft_targets": "substitute"}
        options |= {"classes": self.classes, "independent": self.independent or None}
        options |= {"shift": "matters" if self.shift_matters else None}
        options |= {"sum_zero": self.sum_zero or None, "outputs": list(self.outputs) or None}
        options |= {"noise": list(self.noise) or None}
        return spec | {key: value for key, value in options.items() if value is not None}

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self._arguments(),)


def class_count(classes: Any) -> Any:
    """A number of classes as an int, however it was typed. The reading refuses anything else."""
    if isinstance(classes, str):
        return int(classes) if re.fullmatch(r"\s*\d{1,9}\s*", classes) else classes.strip().lower()
    return int(classes) if isinstance(classes, Integral) else classes


def output_names(outputs: str | Sequence[str] | None) -> tuple[str, ...]:
    """The names of a model's outputs, given as a list or with commas between them.

    >>> output_names("mean, variance")
    ('mean', 'variance')
    """
    if isinstance(outputs, str):
        return tuple(outputs.replace(",", " ").split())
    return tuple(map(str, outputs or ()))


def _noise_rates(noise: Any, *, binary: bool) -> tuple[str, ...]:
    """The chance of a flip: for the label 1 and for the label 0, or with classes for any label."""
    if noise is None:
        return ()
    rates = tuple(map(as_text, noise if isinstance(noise, list | tuple) else [noise]))
    if len(rates) > 2 or (len(rates) == 2 and not binary):
        raise InputError("--noise takes one rate, or for two labels the rate for 1 and that for 0")
    return rates * 2 if binary and len(rates) == 1 else rates


def _refuse_beside_regression(options: Mapping[str, Any]) -> None:
    for flag, value in options.items():
        if value is not None and value != ():
            raise InputError(f"{flag} is for classes, and a regression loss has real labels")


def _output_kind(formula: str, form: str | None) -> str:
    return "logit" if form == "margin" or "z" in Source(formula).names else "probability"


def _counts_by_k(text: str, where: tuple[str, ...]) -> bool:
    """Whether the formula has a K that no condition mentions: many papers' name for N."""
    tokens = (token.text for condition in where for token in Source(condition).tokens)
    return "K" in Source(text).names and "K" not in tokens


def _restore(arguments: dict[str, Any]) -> Loss:
    return Loss(**arguments)


def as_loss(loss: LossLike, where: Where = ()) -> Loss:
    """What every function that takes a loss makes of its argument."""
    if isinstance(loss, Loss):
        extra = conditions(where)
        return loss.given(extra) if extra else loss
    return Loss(loss, where)


def _refuse_unknown_name(text: str) -> None:
    words = re.split(r"[-_ ]", text.strip().lower())
    if re.fullmatch(r"[A-Za-z][\w -]{1,60}", text.strip()) and not {"q", "z", "y"} & set(words):
        close = get_close_matches("-".join(words), NAMES, 1)
        hint = f"Did you mean {close[0]}? " if close else ""
        raise InputError(
            f"{text.strip()} is neither a formula in y and q or z, nor in the catalog\n"
            f"{hint}'symloss list' shows the catalog."
        )
