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
from symloss.losses.catalog import NAMES, look_up
from symloss.losses.display import Displayed
from symloss.losses.labels import Evidence
from symloss.losses.problem import USUAL_LABELS, Labels, Problem, read_labels
from symloss.losses.scores import has_separate_terms
from symloss.losses.text import Formula, Where, as_text, assumptions, conditions, values_as_text

if TYPE_CHECKING:
    import sympy

LossLike: TypeAlias = "Loss | str | sympy.Basic"


@dataclass(frozen=True, init=False)
class Loss(Displayed):
    """A loss in the label ``y`` and the output ``q`` or ``z``, with its parameters' ranges.

    ``formula`` is text, a SymPy expression or a catalog name. With ``form`` it is the function
    of ``u`` that the papers call ``"f"``, ``"f-prime"`` or ``"h-prime"``, or the ``"gradient"``
    of the loss in its output. ``targets`` replace the labels 1 and 0, and ``soft_targets`` says
    how: ``"substitute"`` or ``"mixture"``. ``name`` and ``notes`` are shown in reports.

    With ``classes``, a number or ``"any"``, the label and the output are vectors. q is then on the
    simplex and z is read through softmax, unless the outputs are ``independent``. Scores that
    each have their own term of the loss are always independent.

    ``labels`` are the values of y for the positive and the negative class, if they are declared.
    ``example`` is a point of the range, for when the search finds none. ``origin`` is the problem
    of the code that the formula was read from, and ``evidence`` what it did with other labels.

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
    shift_matters: bool = field(compare=False, repr=False)
    labels: Labels | None
    example: Mapping[str, str] = field(compare=False, repr=False)
    origin: Problem | None = field(compare=False, repr=False)
    evidence: Evidence = field(compare=False, repr=False)
    name: str | None = field(compare=False)
    notes: tuple[str, ...] = field(compare=False, repr=False)
    meaning: PartialLosses | ClassLosses = field(compare=False, repr=False)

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
        labels: Sequence[Formula] | None = None,
        example: Mapping[str, Formula] | None = None,
        origin: Problem | None = None,
        evidence: Evidence | None = None,
        name: str | None = None,
        notes: Iterable[str] = (),
    ) -> None:
        text, ranges, classes = as_text(formula), conditions(where), class_count(classes)
        declared = None if labels is None else read_labels(labels)
        if entry := look_up(text, several=classes is not None and not (independent or targets)):
            if entry.classes and classes is None:
                classes = "any"
            if form not in (None, entry.form):
                raise InputError(f"{entry.name} is a catalog loss, and takes no --form")
            text, form, name = entry.formula, entry.form, name or entry.name
            ranges = entry.where + ranges
            # A catalog formula is written for 1 and 0, whatever the user calls the two classes.
            origin = Problem("binary", _output_kind(text), settled_by="a catalog name")
        elif form is None:
            _refuse_unknown_name(text)
        if isinstance(targets, str):
            raise InputError(f"targets is a pair, such as (0.9, 0.1), not {targets!r}")
        if declared not in (None, USUAL_LABELS) and origin is None:
            if targets is not None:
                raise InputError("--labels and --targets both put numbers in place of y: keep one")
            if form not in (None, "gradient"):
                raise InputError(f"--form {form} has no y, so it takes no --labels")
        if independent and classes is None:
            raise InputError("--independent is for several classes: add --classes N, or any")
        if classes is not None and _counts_by_k(text, ranges):
            ranges += ("K=N",)
        vars(self).update(
            formula=text,
            where=tuple(dict.fromkeys(assumptions(formula, besides="ypqzu") + ranges)),
            form=form,
            targets=None if targets is None else tuple(map(as_text, targets)),
            soft_targets=soft_targets,
            classes=classes,
            independent=bool(independent),
            shift_matters=False,
            labels=declared,
            example=values_as_text(example or {}),
            origin=origin,
            evidence=evidence or Evidence(),
            name=name,
            notes=tuple(notes),
        )
        try:
            vars(self).update(meaning=(read_loss if classes is None else read_classes)(self.spec))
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
        return cls(f"where(y == 1, {first}, {second})", assumed + conditions(where), name=name)

    def given(
        self,
        where: Where = (),
        *,
        targets: Sequence[Formula] | None = None,
        soft_targets: str | None = None,
        classes: int | str | None = None,
        independent: bool = False,
        labels: Sequence[Formula] | None = None,
        example: Mapping[str, Formula] | None = None,
        notes: Iterable[str] = (),
    ) -> Loss:
        """The same loss under further conditions, or with other targets, classes or labels."""
        if labels is not None and self.is_lifted and read_labels(labels) != self.problem.labels:
            raise InputError("code is read with its labels: give them to from_code")
        return Loss(
            self.formula,
            self.where + conditions(where),
            form=self.form,
            targets=self.targets if targets is None else targets,
            soft_targets=soft_targets or self.soft_targets,
            classes=self.classes if classes is None else classes,
            independent=independent or self.independent,
            labels=self.labels if labels is None else labels,
            example={**self.example, **(example or {})},
            origin=self.origin,
            evidence=self.evidence,
            name=self.name,
            notes=dict.fromkeys((*self.notes, *notes)),
        )

    @property
    def is_lifted(self) -> bool:
        """Whether the formula was read from code."""
        return self.origin is not None and self.origin.output_arg is not None

    @property
    def through_softmax(self) -> bool:
        """Whether results are about softmax(z)."""
        return self.classes is not None and self.output == "z" and not self.independent

    @property
    def has_separate_scores(self) -> bool:
        """Whether it is a loss of N classes that is a sum of one term for each output."""
        return isinstance(self.meaning, ClassLosses) and has_separate_terms(self.meaning.loss)

    @property
    def problem(self) -> Problem:
        """The task, the labels and the kind of output that results about this loss hold for."""
        known = self.origin or Problem("binary", _output_kind(self.formula))
        if self.labels is not None:
            known = replace(known, labels=self.labels, settled_by="--labels")
        elif self.classes is not None:
            known = replace(known, settled_by="--classes")
        return replace(
            known,
            task="binary" if self.classes is None else "classes",
            classes=self.classes,
            independent=self.independent,
        )

    @property
    def reading(self) -> PartialLosses:
        """The two partial losses. Raises ``InputError`` for a loss of several classes."""
        if isinstance(self.meaning, ClassLosses):
            raise several_classes()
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
        spec: dict[str, Any] = {"loss": self.formula, "where": list(self.where)}
        targets = None if self.targets is None else list(self.targets)
        options: dict[str, Any] = {"form": self.form, "targets": targets}
        options |= {"soft_targets": self.soft_targets}
        if self.labels and self.labels != USUAL_LABELS and self.origin is None:
            # To the kernel, other labels are targets that stand in for y.
            options |= {"targets": list(self.labels), "soft_targets": "substitute"}
        options |= {"classes": self.classes, "independent": self.independent or None}
        options |= {"shift": "matters" if self.shift_matters else None}
        return spec | {key: value for key, value in options.items() if value is not None}

    def __reduce__(self) -> tuple[Any, ...]:
        derived = ("meaning", "shift_matters")
        return _restore, ({key: x for key, x in vars(self).items() if key not in derived},)


def class_count(classes: Any) -> Any:
    """A number of classes as an int, however it was typed. The reading refuses anything else."""
    if isinstance(classes, str):
        return int(classes) if re.fullmatch(r"\s*\d{1,9}\s*", classes) else classes.strip().lower()
    return int(classes) if isinstance(classes, Integral) else classes


def _output_kind(formula: str) -> str:
    return "logit" if "z" in Source(formula).names else "probability"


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
