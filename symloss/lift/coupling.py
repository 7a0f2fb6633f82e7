"""Detects and explains losses in which an example's share depends on the rest of its batch."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from symloss.lift.errors import BatchCoupled, LiftError
from symloss.lift.frontend import Floats
from symloss.lift.numeric import boundary
from symloss.lift.subject import CodeFailed, Subject

_TRIALS = 4
_POSTERIORS = (0.1, 0.9)
_SIZES: tuple[int | str, ...] = (1, 2, 8, 32, 256, "full")
_FULL = 1000  # one batch that holds each label in its exact proportion
_REACH = 12.0  # the logits between which an optimum is sought


class Batches:
    """Experiments on the original code with several examples at once."""

    def __init__(self, subject: Subject, parameters: Mapping[str, float]) -> None:
        self.subject, self.parameters = subject, parameters
        self.dtype = subject.finest_dtype(parameters)
        self.generator = np.random.default_rng(1)

    def draw(self, count: int) -> tuple[Floats, Any]:
        labels = self.generator.permutation(np.resize(self.subject.labels, 2 * count))[:count]
        return self.subject.random_outputs(self.generator, count), labels

    def effect(self, outputs: Floats, labels: Any, row: int, moved: Floats) -> tuple[Floats, float]:
        """A row's gradient, or else what moving it adds to the loss; and the rounding in that."""
        total, gradient = self.subject.run(outputs, labels, self.parameters, self.dtype)
        if gradient is not None:
            return gradient[row], 1e-6 * float(np.median(np.abs(gradient)))
        outputs = outputs.copy()
        outputs[row] = moved
        after = self.subject.run(outputs, labels, self.parameters, self.dtype)[0]
        return np.array([after - total]), 1e3 * float(np.finfo(self.dtype).eps) * abs(total)

    def refuse_if_random(self) -> None:
        batch = self.draw(64)
        runs = [self.subject.run(*batch, self.parameters, self.dtype)[0] for _ in range(3)]
        if not np.allclose(runs, runs[0], rtol=1e-9, atol=0, equal_nan=True):
            point = {**dict(zip(self.subject.names, batch[0][0], strict=True)), **self.parameters}
            self.subject.for_one_example(self.parameters).trace(point, 0)  # names the operation
            raise LiftError(
                f"{self.subject.name} gives different results on the same input: it is random, or "
                "it keeps state between calls. The code is not one fixed loss."
            )

    def causes(self, extremes: Sequence[Sequence[float]] = ()) -> list[str]:
        """Which of the others' "outputs" and "labels" change what the first example adds."""
        found = set()
        size = self.subject.batch_size
        for count, extreme in [
            *[(size, None)] * _TRIALS,
            (64, None),
            *((size, e) for e in extremes),
        ]:
            (outputs, labels), (others, _) = self.draw(count), self.draw(count)
            moved, others[0] = others[0].copy(), outputs[0]
            if extreme is not None:
                others[1:] = extreme
            relabelled = labels.copy()
            relabelled[1:] = (labels[1:] + 1) % len(self.subject.labels)
            relabelled[-1] = labels[-1]
            before, noise = self.effect(outputs, labels, 0, moved)
            for cause, batch in (("outputs", (others, labels)), ("labels", (outputs, relabelled))):
                after, more = self.effect(*batch, 0, moved)
                slack = 1e-4 * np.abs(before).max() + noise + more
                if np.abs(after - before).max() > slack:
                    found.add(cause)
        return sorted(found, reverse=True)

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
            row = np.array(
                [t] if subject.classes is None else [0, t, *[-40] * (subject.classes - 2)]
            )
            if subject.output == "q":
                row = np.exp(row) / (1 + math.exp(t))
            labels = np.arange(size) < positives
            return subject.run(np.tile(row, (size, 1)), labels * 1, self.parameters, self.dtype)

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

    def diagnosis(self, causes: Sequence[str]) -> BatchCoupled:
        subject = self.subject
        text = [
            f"{subject.name} couples the examples of a batch: what one example contributes "
            f"depends on the others' {' and '.join(causes)}. No per-example formula describes it."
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
                "The best output for an example then depends on the batch that it is in, as with "
                "Dice or ranking losses, and need not be a function of its posterior."
            )
        sizes = _SIZES[subject.layout.width - 1 :]
        optima = {p: {n: self.optimum(p, n) for n in sizes} for p in _POSTERIORS}
        among = "" if subject.classes in (None, 2) else ", among the classes 0 and 1"
        text.append(f"What a constant predictor learns{among} (measured, not proved):")
        text.append("  batch size" + "".join(f"{n:>7}" for n in optima[_POSTERIORS[0]]))
        for p, row in optima.items():
            text.append(f"  p = {p:<6}" + "".join(f"{q:>7.3f}" for q in row.values()))
        if subject.classes is None and _takes_class_rows(subject, self.parameters):
            text.append("If it takes a row of scores for each example, add --classes N.")
        return BatchCoupled("\n".join(text), optima)


def _takes_class_rows(subject: Subject, parameters: Mapping[str, float]) -> bool:
    layout = replace(subject.layout, rank=2, integer_targets=True, width=1)
    return replace(subject, classes=3, layout=layout).accepts(parameters, 4, subject.dtype)


def coupled(subject: Subject, parameters: Mapping[str, float]) -> tuple[Batches, list[str]] | None:
    """The experiments that show coupling, between rows or between the pixels of a row."""
    views = [subject]
    if subject.classes is None or subject.layout.rank == 4:
        layout = replace(subject.layout, rank=max(subject.layout.rank, 2), width=2)
        views.append(replace(subject, layout=layout))
    for view in views:
        if view is subject or all(
            view.accepts(parameters, n, view.dtype) for n in (view.batch_size, 64)
        ):
            batches = Batches(view, parameters)
            batches.refuse_if_random()
            if causes := batches.causes():
                return batches, causes
    return None
