"""Distillation without labels, in which a teacher's scores are the only target.

If the loss mixes the classes' losses by the teacher's probabilities, then training on it is
training on labels that are drawn from those. So it is read with a teacher that is certain.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from symloss.lift.calling.feeds import CertainTeacher
from symloss.lift.calling.options import Arguments, Request
from symloss.lift.calling.roles import is_probability, is_teacher
from symloss.lift.calling.subject import Subject
from symloss.lift.checking.other_labels import Experiment
from symloss.lift.errors import LiftError
from symloss.losses.notes import Caveat

_SCORES = ((0.5, -1.25, 1.75), (-2.0, 0.75, 0.25), (3.5, 1.0, -0.5))


def is_taught(given: Arguments, request: Request) -> bool:
    """Whether a teacher's scores stand where the label would. Its probabilities are soft labels."""
    name = given.code.roles.target
    is_named = name in request.per_example or is_teacher(name)
    if not is_named or is_probability(name) or request.labels is not None:
        return False
    subject = replace(request, target_dtype="float").bind(given.code, given.samples[0])
    experiment = Experiment(subject, given.samples[0])
    first, second = (experiment.row(label) for label in subject.labels[:2])

    def mixes(share: float) -> bool:
        parts = [(share, first), (1 - share, second)]
        return experiment.pulls_as(share * first + (1 - share) * second, parts)

    # A loss of probabilities is linear in them, as far out as it runs. One of scores levels off.
    runs_beyond = experiment.pull(9 * first - 8 * second) is not None
    return not mixes(0.75) or (runs_beyond and not mixes(9))


def with_teacher_as_label(given: Arguments, request: Request) -> Arguments:
    """``request`` has to ask for float targets."""
    plain, name = given.code, given.code.roles.target
    given = given.fed(CertainTeacher(has_classes=request.classes is not None))
    subject = request.bind(given.code, given.samples[0])
    temperatures = [_temperature(subject, subject.with_code(plain), x) for x in given.samples]
    if None in temperatures:
        raise LiftError(
            f"{subject.name} is no cross entropy or divergence from the probabilities of {name}: "
            "it does not mix the classes' losses by a softmax or a sigmoid of it.\n"
            f"If it matches the scores themselves, use --regression --target-arg {name}."
        )
    texts = {f"{temperature:.4g}" for temperature in temperatures if temperature}
    scores = name if texts == {"1"} else f"{name}/{texts.pop() if len(texts) == 1 else 'T'}"
    link = "sigmoid" if request.classes is None else "softmax"
    note = (
        f"The teacher takes the place of the labels: p stands for {link}({scores}), by which the "
        "code was seen to mix the classes' losses."
    )
    return replace(given, notes=(*given.notes, Caveat(note)))


def _temperature(certain: Subject, plain: Subject, parameters: Mapping[str, float]) -> float | None:
    """The T for which scores t pull as the classes do, mixed by softmax(t/T)."""
    hard, soft = Experiment(certain, parameters), Experiment(plain, parameters)
    is_binary = certain.classes is None
    rows = np.array([[1.0], [0.0]]) if is_binary else np.eye(len(certain.names))
    counts = np.array((1, 1) if is_binary else certain.counts)
    pulls = [pull for row in rows if (pull := hard.pull(row)) is not None]
    if len(pulls) < len(rows):
        raise LiftError(
            f"{certain.name} is NaN for a teacher who is certain, as a divergence from "
            "log-probabilities is. Give the same loss of the teacher's probabilities, as with "
            "log_target=False."
        )
    found = []
    for listed in _SCORES:
        scores = np.array([listed[0], 0]) if is_binary else np.resize(listed, len(rows))
        pull = soft.pull(scores[:1] if is_binary else scores)
        if pull is None:
            return None
        shares = np.linalg.lstsq(np.array(pulls).T, pull, rcond=None)[0]
        if not (shares > 0).all():
            return None
        found.append((scores[0] - scores[1]) / np.log(shares[0] / shares[1]))
        weights = counts * np.exp(scores / found[0])
        expected = weights / weights.sum() @ pulls
        if not (found[0] > 0 and np.abs(pull - expected).max() <= 1e-4 * np.abs(pulls).max()):
            return None
    return float(found[0])
