"""Detects and explains losses in which an example's share depends on the rest of its batch."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from symloss.lift.calling.layouts import Layout
from symloss.lift.calling.state import refuse_if_stateful
from symloss.lift.calling.subject import CodeFailed, Subject
from symloss.lift.errors import BatchCoupled, LiftError
from symloss.lift.frameworks.frontend import Floats
from symloss.numeric.bigfloat import boundary

_TRIALS = 4
_POSTERIORS = (0.1, 0.9)
_SIZES: tuple[int | str, ...] = (1, 2, 8, 32, 256, "full")
_FULL = 960  # one batch that holds each label in its exact proportion
_MOST_COLUMNS = 5000
_REACH = 12.0  # the logits between which an optimum is sought

Optima = dict[float, dict[int | str, float]]
Examples = tuple[Floats, Any]  # a row of outputs and a label for each


class Batches:
    """Experiments on the original code with several examples at once."""

    def __init__(self, subject: Subject, parameters: Mapping[str, float]) -> None:
        self.subject, self.parameters = subject, parameters
        self.dtype = subject.finest_dtype(parameters)
        self.generator = np.random.default_rng(1)

    def draw(self, count: int) -> Examples:
        labels = self.generator.permutation(np.resize(self.subject.labels, 2 * count))[:count]
        return self.subject.random_outputs(self.generator, count), labels

    def effect(self, outputs: Floats, labels: Any, row: int, moved: Floats) -> tuple[Floats, float]:
        """A row's gradient, or else what moving it adds to the loss; and the rounding in that."""
        total, gradient = self.subject.run(outputs, labels, self.parameters, self.dtype)
        if gradient is not None:
            with np.errstate(all="ignore"):  # code may cast to float32 on the way
                narrow = np.array_equal(gradient, gradient.astype(np.float32))
            size = np.abs(gradient[row]).max() + np.median(np.abs(gradient)) / 50
            return gradient[row], float(size) * (5e-5 if narrow else 1e-10)
        outputs = outputs.copy()
        outputs[row] = moved
        after = self.subject.run(outputs, labels, self.parameters, self.dtype)[0]
        noise = 1e3 * float(np.finfo(self.dtype).eps) * abs(total)
        return np.array([after - total]), noise + 5e-5 * abs(after - total)

    def refuse_if_random(self) -> None:
        batch = self.draw(64)

        def run(subject: Subject) -> float:
            return subject.run(*batch, self.parameters, self.dtype)[0]

        runs = [run(self.subject) for _ in range(3)]
        if not np.allclose(runs, runs[0], rtol=1e-9, atol=0, equal_nan=True):
            point = {**dict(zip(self.subject.names, batch[0][0], strict=True)), **self.parameters}
            self.subject.for_one_example(self.parameters).trace(point, 0)  # names the operation
            raise LiftError(
                f"{self.subject.name} gives different results on the same input: it is random, or "
                "it keeps state between calls. The code is not one fixed loss."
            )
        if math.isfinite(runs[0]):
            refuse_if_stateful(self.subject, run)

    def differ(self, first: Examples, second: Examples, moved: Floats) -> bool:
        """Whether the first example, which the batches share, adds something else to each."""
        (before, noise), (after, more) = (self.effect(*b, 0, moved) for b in (first, second))
        with np.errstate(invalid="ignore"):  # both may be infinite
            return bool(np.abs(after - before).max() > noise + more)

    def causes(self) -> list[str]:
        """Which of the others' "outputs" and "labels" change what the first example adds."""
        found = set()
        counts = [self.subject.batch_size] * _TRIALS
        if not self.subject.layout.spread:
            counts.append(64)
        for count in counts:
            (outputs, labels), (others, _) = self.draw(count), self.draw(count)
            moved, others[0] = others[0].copy(), outputs[0]
            relabelled = labels.copy()
            relabelled[1:] = (labels[1:] + 1) % len(self.subject.labels)
            relabelled[-1] = labels[-1]
            for cause, batch in (("outputs", (others, labels)), ("labels", (outputs, relabelled))):
                if self.differ((outputs, labels), batch, moved):
                    found.add(cause)
        return sorted(found, reverse=True)

    def pools(self, count: int) -> bool:
        """Whether so many examples are coupled, and give the same total in any order."""
        (outputs, labels), (others, relabelled) = self.draw(count), self.draw(count)
        labels, order = np.resize(self.subject.labels, count), self.generator.permutation(count)
        total, shuffled = (
            self.subject.run(outputs[rows], labels[rows], self.parameters, self.dtype)[0]
            for rows in (np.arange(count), order)
        )
        if not math.isclose(total, shuffled, rel_tol=1e-5, abs_tol=1e-7):
            return False
        # In the second batch the labels have other shares, and still each is there.
        kinds = len(self.subject.labels)
        relabelled[:kinds], relabelled[kinds:] = labels[:kinds], labels[0]
        return any(
            self.differ(
                (np.roll(outputs, -k, 0), np.roll(labels, -k)),
                (np.vstack([outputs[k], np.roll(others, -k, 0)[1:]]), np.roll(relabelled, -k)),
                others[k],
            )
            for k in (0, 1, kinds - 1)
        )

    def couples_at(self, label: int, row: Sequence[float]) -> bool:
        """Whether a batch that is full of this example acts unlike an ordinary one.

        A switch on the batch's mean or maximum shows only there.
        """
        size = self.subject.batch_size
        for first_too in (False, True):
            (outputs, labels), (moved, _) = self.draw(size), self.draw(1)
            if first_too:
                outputs[0], labels[0] = row, label
            others, relabelled = outputs.copy(), labels.copy()
            others[1:], relabelled[1:] = row, label
            if self.differ((outputs, labels), (others, relabelled), moved[0]):
                return True
        return False

    def shares_one_factor(self) -> bool:
        """Whether the rest of the batch leaves the ratio of two examples' effects alone."""
        for _ in range(_TRIALS):
            (outputs, labels), (others, relabelled) = (
                self.draw(self.subject.batch_size) for _ in range(2)
            )
            labels[:2] = self.subject.labels[:2]
            others[:2], relabelled[:2] = outputs[:2], labels[:2]
            (a, b), (c, d) = (
                [self.effect(*batch, row, outputs[row] * (1 - 1e-6))[0][0] for row in (0, 1)]
                for batch in ((outputs, labels), (others, relabelled))
            )
            if not (a * c > 0 and math.isclose(a * d, b * c, rel_tol=1e-3)):
                return False
        return True

    def _slope(self, score: float, positives: int, size: int) -> float:
        """The batch loss's slope when every example has this logit for the class 1."""
        subject = self.subject

        def run(t: float) -> tuple[float, Floats | None]:
            if subject.classes is None:
                row = np.array([t])
            else:
                negligible = [-40] * (subject.classes - 2)  # only the classes 0 and 1 compete
                row = np.array([0, t, *negligible])
            if subject.output == "q":
                row = np.exp(row) / (1 + math.exp(t))
            labels = np.random.default_rng(positives).permutation(size) < positives
            outputs = np.tile(row, (size, 1))
            return subject.run(outputs, labels.astype(int), self.parameters, self.dtype)

        total, gradient = run(score)
        if gradient is None:
            return (run(score + 1e-4)[0] - total) / 1e-4
        sums = gradient.sum(0)
        return float(sums[0] if subject.classes is None else sums[1] - sums[0])

    def optimum(self, posterior: float, batch: int | str) -> float:
        """Where the expected gradient of a constant predictor vanishes, as a probability."""
        size, chances = _FULL, {round(posterior * _FULL): 1.0}
        if isinstance(batch, int):
            size = batch
            chances = {
                k: math.comb(size, k) * posterior**k * (1 - posterior) ** (size - k)
                for k in range(size + 1)
            }

        def expected(score: float) -> float:
            return sum(c * self._slope(score, k, size) for k, c in chances.items() if c > 1e-6)

        try:
            low = boundary(-_REACH, _REACH, lambda score: expected(score) < 0, 9)
            step = 2 * _REACH / 2**9
            before, after = expected(low), expected(low + step)
        except CodeFailed:
            return math.nan
        if before < 0 <= after:
            low -= step * before / (after - before)
        return math.nan if math.isnan(before) else 1 / (1 + math.exp(-low))

    def diagnosis_at_scale(self, inputs: str, advice: str) -> BatchCoupled:
        """For coupling that was seen on larger ``inputs`` than those of this subject."""
        try:
            causes = self.causes()
        except CodeFailed:
            causes = []
        if causes:
            return self.diagnosis(causes, f" It was seen on {inputs}.{advice}")
        text = [
            f"{self.subject.name} couples the examples of a batch: on {inputs}, what one example "
            "contributes depends on the others. No per-example formula describes it.",
            "A small batch hides this, as with a cap on a count, mining above some size, or "
            f"weights that are pooled from neighbouring pixels.{advice}",
        ]
        return (
            BatchCoupled("\n".join(text)) if self.subject.layout.spread else _Measurable(text, self)
        )

    def diagnosis(self, causes: Sequence[str], seen: str = "") -> BatchCoupled:
        subject = self.subject
        text = [
            f"{subject.name} couples the examples of a batch: what one example contributes "
            f"depends on the others' {' and '.join(causes)}. No per-example formula describes it."
            + seen
        ]
        if subject.layout.width == 1 and self.shares_one_factor():
            text.append(
                "Every gradient in a batch is scaled by one shared factor, as when a weight is "
                "applied or normalised after the mean. In one full batch that factor only rescales "
                "the step, and favours no example over another; in small batches it also moves "
                "the optimum. Apply weights to each example, and reduce last with a plain "
                "sum or mean (reduction='none' or 'sum')."
            )
        else:
            text.append(
                "The best output for an example then depends on the batch that it is in, "
                "and need not be a function of its posterior."
            )
        return _Measurable(text, self)

    def table(self) -> tuple[list[str], Optima]:
        """What a constant predictor learns, unless that is the same whatever the posterior."""
        subject = self.subject
        sizes = [n for n in _SIZES if isinstance(n, str) or n >= subject.layout.width]
        optima = {p: {n: self.optimum(p, n) for n in sizes} for p in _POSTERIORS}
        cells = {p: "".join(f"{q:>7.3f}" for q in row.values()) for p, row in optima.items()}
        if len(set(cells.values())) == 1:
            return [], optima
        among = "" if subject.classes in (None, 2) else ", among the classes 0 and 1"
        text = [f"What a constant predictor learns{among} (measured, not proved):"]
        text.append("  batch size" + "".join(f"{n:>7}" for n in sizes))
        return text + [f"  p = {p:<6}{row}" for p, row in cells.items()], optima


class _Measurable(BatchCoupled):
    """A refusal whose measurements are slow, and so wait until it is known to be final."""

    def __init__(self, text: Sequence[str], batches: Batches) -> None:
        super().__init__("\n".join(text))
        self.batches = batches

    def __reduce__(self) -> tuple[Any, ...]:
        return BatchCoupled, self.args


def with_measurements(refusal: BatchCoupled, reason: str) -> BatchCoupled:
    """The refusal with a further reason, and with a table of what is learned if that tells much."""
    text = [str(refusal), reason]
    if not isinstance(refusal, _Measurable):
        return BatchCoupled("\n".join(text))
    batches = refusal.batches
    table, optima = batches.table()
    if batches.subject.classes is None and _takes_class_rows(batches.subject, batches.parameters):
        table.append("If it takes a row of scores for each example, add --classes N.")
    return BatchCoupled("\n".join([*text, *table]), optima)


def _takes_class_rows(subject: Subject, parameters: Mapping[str, float]) -> bool:
    layout = Layout(2, integer_targets=True, extra=-1)
    return replace(subject, classes=3, layout=layout).accepts(parameters, 4, subject.dtype)


def ignores_labels(
    subject: Subject, parameters: Mapping[str, float], count: int, dtype: str
) -> bool:
    """Whether the total is the same however the targets are dealt out among a batch's items."""
    generator = np.random.default_rng(4)
    outputs = subject.random_outputs(generator, count)
    labels = generator.permutation(np.resize(subject.labels, count))
    items = labels.reshape(-1, subject.layout.width)
    totals = [
        subject.run(outputs, np.roll(items, shift, axis=0).ravel(), parameters, dtype)[0]
        for shift in range(4)
    ]
    with np.errstate(all="ignore"):  # code may cast to float32 on the way
        narrow = np.array_equal(totals, np.array(totals, np.float32))
    return bool(np.allclose(totals, totals[0], rtol=1e-6 if narrow else 1e-11, atol=0))


def rewards_the_label(subject: Subject, parameters: Mapping[str, float]) -> bool:
    """Whether, of two classes, a high score for each is better for its label than for the other."""
    classes, count = len(subject.names), subject.batch_size
    rows = 2 * np.eye(classes)
    if subject.output == "q":
        rows = np.exp(rows) / np.exp(rows).sum(axis=1, keepdims=True)

    def total(high: int, label: int) -> float:
        outputs = np.tile(rows[high], (count, 1))
        return subject.run(outputs, [label] * count, parameters, subject.dtype)[0]

    for a, b in ((0, 1), (classes - 2, classes - 1)):
        right, wrong = total(a, a) + total(b, b), total(a, b) + total(b, a)
        if not wrong - right > 1e-4 * abs(right):
            return False
    return True


def coupled(subject: Subject, parameters: Mapping[str, float]) -> tuple[Batches, list[str]] | None:
    """The experiments that show coupling in small batches. survey.py tries large ones."""
    if subject.classes is None:
        _refuse_columns(subject, parameters)
    batches = Batches(subject, parameters)
    batches.refuse_if_random()
    if causes := batches.causes():
        return batches, causes
    return None


def _refuse_columns(subject: Subject, parameters: Mapping[str, float]) -> None:
    """Code with a weight for each of N labels also runs on one column, by broadcasting it."""
    for rank in (2, 4):
        wide = replace(subject, layout=Layout(rank, integer_targets=False))
        try:
            replace(wide, classes=7).try_batch(parameters, 11, subject.dtype)
        except CodeFailed as error:
            # A shape error names the size that was wanted.
            sizes = set(map(int, re.findall(r"\b\d+\b", str(error.__cause__)))) - {0, 1, 7}
            for count in sorted(size for size in sizes if size <= _MOST_COLUMNS):
                rows = 13 if count in (10, 11) else 11
                runs = (
                    replace(wide, classes=n).accepts(parameters, rows, subject.dtype)
                    for n in (count, count + 1)
                )
                if next(runs) and not next(runs):
                    raise LiftError(
                        f"{subject.name} is written for {count} outputs an example, as when each "
                        f"label has its own weight. Add --classes {count} --multilabel, or give "
                        "it the weight of one label."
                    ) from None
