"""Tests a vector term against the original with all N outputs different, for each label.

The trace saw two labels, and outputs that were equal for most classes. This finds what that hides:
a weight or a special rule for some label, and any step that depends on the classes' order.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symloss.kernel.terms import Term
from symloss.lift.calling.layouts import other_shapes
from symloss.lift.calling.state import whole_numbers_in
from symloss.lift.calling.subject import CodeFailed, Subject
from symloss.lift.errors import NotAlike
from symloss.lift.frameworks.frontend import Floats
from symloss.lift.vectors.evaluation import Evaluation
from symloss.lift.vectors.groups import GROUPS, Groups

Labels = NDArray[np.intp]
_TOLERANCE = 2e-4  # leaves room for code that casts to float32 on the way
_ROUNDING = 1e-6  # of a gradient in float32, beside the largest in its batch
_NUMBERS = 2**22  # outputs in all, up to which every label is tested
_NUMBERS_IF_NEEDED = 2**28  # the same, once it is known that labels differ
_FEWEST_LABELS = 24
_BATCH = 2**17  # outputs
_COMPANIES = (11, 67, 521, 4099)  # examples in a batch


class LabelTests:
    """Measures by what factor the code's loss for each label is the term's.

    The factor is relative to that of the label that was traced. It is found from autograd's
    gradient if ``by_gradient``, and otherwise from the value.
    """

    def __init__(
        self,
        subject: Subject,
        groups: Groups,
        term: Term,
        parameters: Mapping[str, float],
        by_gradient: bool,
    ) -> None:
        self.groups, self.term, self.by_gradient = groups, term, by_gradient
        self.parameters, self.dtype = parameters, subject.finest_dtype(parameters)
        whole = subject.with_code(replace(subject.frontend.code, groups=None))
        self.subject = replace(whole, classes=groups.size)
        self.generator = np.random.default_rng(5)
        self.factors: dict[int, float] = {}

    def weights(self) -> Floats:
        """The factor of each label. Raises ``NotAlike`` if some label's loss is no multiple."""
        size = self.groups.size
        sample = self.generator.permutation(size)[: max(_NUMBERS // size, _FEWEST_LABELS)]
        near = {k + step for k in (0, size - 1, *self.mentioned()) for step in (-1, 0, 1)}
        wanted = [*near, *sample.tolist()]
        self._measure(wanted)
        # A second look, in other company and with the label's output among the largest.
        unseen = [k for k in wanted if k not in self.factors]
        again = [*self._special()[: 4 * _FEWEST_LABELS], *wanted[: 2 * _FEWEST_LABELS], *unseen]
        self._measure(again, ahead=True)
        if not self.factors:
            raise NotAlike("it is flat at ordinary outputs, so its labels cannot be compared")
        beside = {k + step for k in self._special() for step in (-1, 1)}
        if any(0 <= k < size and k not in self.factors for k in beside):
            if size**2 > _NUMBERS_IF_NEEDED:
                raise NotAlike("it weighs its labels in a way that the trace does not show")
            self._measure(range(size))
        weights = np.ones(size)
        special = self._special()
        weights[special] = [self.factors[k] for k in special]
        return weights

    def in_any_company(self, weights: Floats) -> int:
        """Test that the labels keep their weights, however often each is in a batch, and return
        the size of the largest. Raises ``NotAlike`` if they do not."""
        sizes = [rows for rows in _COMPANIES if rows * self.groups.size <= _NUMBERS // 4] or [11]
        for rows in sizes:
            self._in_company(self.subject, rows + (rows == self.groups.size), weights)
        return sizes[-1]

    def holds_for_images(self, weights: Floats) -> bool:
        """Whether the pixels of sequences and images count in the same way, if it takes them."""
        own = self.subject.layout
        for layout in other_shapes(own, binary=False):
            is_alike = (layout.integer_targets, layout.extra) == (own.integer_targets, own.extra)
            if is_alike and layout.spread and layout.rank <= 4:
                try:
                    self._in_company(
                        replace(self.subject, layout=layout), 3 * layout.width, weights
                    )
                except NotAlike:
                    return False
                except CodeFailed:
                    continue
        return True

    def _in_company(self, subject: Subject, rows: int, weights: Floats) -> None:
        few = np.array([*self.groups.places, *self.generator.integers(self.groups.size, size=2)])
        for shares in ([0.02, 0.7, 0.2, 0.04, 0.04], [0.6, 0.02, 0.08, 0.1, 0.2]):
            labels = self.generator.choice(few, rows, p=shares)
            labels[0] = few[0]
            found = self._from_gradient(subject, labels, ahead=False)
            expected = weights[labels] / weights[few[0]]
            wrong = np.abs(found - expected) > _TOLERANCE * expected
            if wrong.any():
                raise self._difference(int(labels[wrong.argmax()]))

    def mentioned(self) -> list[int]:
        """The trace shows what the framework is given. NumPy compares plain labels unseen."""
        numbers = self.groups.mentioned | set(whole_numbers_in(self.subject.frontend.code))
        return sorted(k for k in numbers if 0 <= k < self.groups.size)[: 8 * _FEWEST_LABELS]

    def _special(self) -> list[int]:
        return [k for k, factor in self.factors.items() if abs(factor - 1) > _TOLERANCE / 10]

    def _measure(self, labels: Iterable[int], ahead: bool = False) -> None:
        size = self.groups.size
        wanted = [k for k in dict.fromkeys(labels) if 0 <= k < size]
        wanted = [k for k in wanted if ahead or k not in self.factors]
        if size < _FEWEST_LABELS:
            wanted *= 4  # with few labels, each is tried at several outputs
        rows = self._rows(len(wanted))
        for start in range(0, len(wanted), rows - 1):
            chunk = wanted[start : start + rows - 1]
            # Each batch has the same shape, and starts with the label that was traced.
            batch = np.array([self.groups.places[0], *np.resize(chunk, rows - 1)])
            if self.by_gradient:
                found = self._from_gradient(self.subject, batch, ahead)
            else:
                found = self._from_values(batch, ahead)
            for label, factor in zip(batch.tolist(), found.tolist(), strict=True):
                if math.isnan(factor):
                    continue  # neither the code nor the term has a slope here
                known = self.factors.setdefault(label, factor)
                if not math.isclose(known, factor, rel_tol=_TOLERANCE):
                    raise self._difference(label)

    def _rows(self, count: int) -> int:
        rows = min(max(_BATCH // self.groups.size, 8), 8 * (count // 8 + 1))
        return rows + 8 * (rows == self.groups.size)

    def _outputs(self, labels: Labels, ahead: bool) -> Floats:
        """Different for every class. If it is ``ahead``, the label's class has up to half of the
        probability, however many there are."""
        size = self.groups.size
        scores = self.generator.uniform(-2, 2, (len(labels), size))
        lead = self.generator.random(len(labels)) * (1 + math.log(size) if ahead else -1)
        scores[np.arange(len(labels)), labels] = lead - 1
        if self.subject.output == "q":
            scores = np.exp(scores)
            scores /= scores.sum(axis=1, keepdims=True)
        return scores.astype(np.float32).astype(float)

    def _formula(self, outputs: Floats, labels: Labels) -> Evaluation:
        lists = {name: entries.astype(float) for name, entries in self.groups.lists.items()}
        for name in (key.removesuffix("[0]") for key in self.parameters if key.endswith("[0]")):
            if name not in lists:  # an input for each example, such as a teacher's scores
                entries = [self.parameters[f"{name}[{k}]"] for k in range(GROUPS)]
                lists[name] = self.groups.spread(np.array([entries]))[0]
        point: dict[str, Any] = {**self.parameters, **lists, self.subject.output: outputs}
        return Evaluation(self.term, point, labels, self.groups.size)

    def _from_gradient(self, subject: Subject, labels: Labels, ahead: bool) -> Floats:
        outputs = self._outputs(labels, ahead)
        actual = subject.run(outputs, labels, self.parameters, self.dtype)[1]
        assert actual is not None
        expected = self._formula(outputs, labels).gradient(self.subject.output)
        if self.subject.output == "q":  # so that the smallest shares do not outweigh the others
            actual, expected = actual * outputs, expected * outputs
        # Where the label wins by far, its gradient is what is left of a difference.
        rounding = _ROUNDING * np.abs(actual).max() if ahead else 0.0
        return self._relative(labels, actual, expected, rounding)

    def _from_values(self, labels: Labels, ahead: bool) -> Floats:
        """By how the loss of one example changes, from one output to two others."""
        subject = self.subject
        actual, expected = np.zeros((2, len(labels), 3))
        for k in range(3):
            outputs = self._outputs(labels, ahead)
            expected[:, k] = self._formula(outputs, labels).values[:, 0]
            for i, (row, label) in enumerate(zip(outputs, labels, strict=True)):
                alone = np.tile(row, (subject.copies, 1)), [label] * subject.copies
                actual[i, k] = subject.run(*alone, self.parameters, self.dtype)[0]
        rounding = 8 * np.finfo(self.dtype).eps * np.abs(actual).max(axis=1)
        actual, expected = (x[:, 1:] - x[:, :1] for x in (actual, expected))
        return self._relative(labels, actual, expected, rounding)

    def _relative(self, labels: Labels, actual: Floats, expected: Floats, rounding: Any) -> Floats:
        """For each row, the factor between the two over that of the first row. It is NaN where
        the term is flat, or where the ``rounding`` in the code leaves too few digits of it."""
        with np.errstate(all="ignore"):
            factors = (actual * expected).sum(axis=1) / (expected * expected).sum(axis=1)
            scaled = np.nan_to_num(factors)[:, None] * expected
            sizes = np.abs(scaled)
            slack = _TOLERANCE * (sizes + sizes.mean(axis=1, keepdims=True))
            agree = (np.abs(actual - scaled) <= slack + np.reshape(rounding, (-1, 1))).all(axis=1)
            factors[sizes.max(axis=1) * _TOLERANCE < rounding] = math.nan
            agree &= ~(factors < 0)
            if not agree.all():
                raise self._difference(int(labels[agree.argmin()]))
            return np.asarray(factors / factors[0] if factors[0] > 0 else factors * math.nan)

    def _difference(self, label: int) -> NotAlike:
        return NotAlike(f"for the label {label}, it is not the formula that other labels give")
