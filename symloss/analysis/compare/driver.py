"""Compares two losses, and checks that the relation survives each natural reading of the labels."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from symloss.analysis import tasks
from symloss.analysis.claims import prove, start_budget
from symloss.analysis.compare.binary import compare_losses
from symloss.formulas.printing import show
from symloss.kernel.errors import InputError
from symloss.kernel.proofs import conjuncts
from symloss.kernel.terms import HALF, NIL, TRUE, Term, all_of, compare, substitute
from symloss.kernel.text.parser import parse_formula
from symloss.kernel.text.reading import tests_label
from symloss.kernel.text.source import Source
from symloss.losses import evidence
from symloss.losses.labels import REAL_LABEL, OtherLabel
from symloss.losses.loss import Loss
from symloss.losses.problem import BINARY, MULTILABEL, ONE_CLASS, REGRESSION, Ambiguous
from symloss.losses.sharing import share
from symloss.numeric import bigfloat
from symloss.results.compare import LEVELS, Comparison

_OUTPUTS = {"z": (2, 0.5, -1.5, 4, 9, 30, 300), "q": (0.5, 0.25, 0.875)}
_LABELS = (1, -2, 5, 2, 0.5, 10, -0.5, 100, -100, 1e4)


class DiffersElsewhere(Ambiguous):
    """Two losses agree on the problem's labels, and were seen to differ on another label."""


def compare_pair(
    first: Loss,
    second: Loss,
    *,
    needed: str | None = None,
    at: Any = None,
    timeout: float | None = None,
    progress: Callable[[str], object] = lambda step: None,
) -> Comparison:
    """The comparison, unless labels of another kind would change it.

    A gate says which relation is ``needed``. Only that one then has to survive.
    """
    losses = (first, second)
    rivals = [tasks.rival_of(loss) for loss in losses]
    for loss, rival in zip(losses, rivals, strict=True):
        if rival is not None and rival not in ("regression", "multilabel"):
            raise tasks.question(loss, rival)
    budget = start_budget(timeout)
    if first.shift_matters or second.shift_matters:
        comparison = _as_scores(losses, timeout, progress)
    else:
        comparison = compare_losses(first, second, at=at, timeout=timeout, progress=progress)
    if any(loss.labels is not None for loss in losses):
        return comparison
    if comparison.relation not in LEVELS:
        # Two labels that tell the losses apart are real labels too, if the outputs are the same.
        if "regression" in rivals and first.output != second.output:
            _refuse_sigmoid(losses[rivals.index("regression")], losses)
        return comparison
    level = max(comparison.relation, needed or comparison.relation, key=LEVELS.index)
    doubted = [loss for loss, rival in zip(losses, rivals, strict=True) if rival == "regression"]
    if doubted and (any(loss.is_lifted for loss in doubted) or not any(map(_is_binary, losses))):
        progress("comparing them for real labels")
        return _for_real_labels(comparison, level, budget.remaining())
    _refuse_other_labels(comparison, level)
    # A formula does not say what it would do with several labels, so no such test was made of it.
    if "multilabel" in rivals and not all(loss.is_lifted for loss in losses):
        raise tasks.question(losses[rivals.index("multilabel")], "multilabel")
    return comparison


def _as_scores(
    losses: Sequence[Loss], timeout: float | None, progress: Callable[[str], object]
) -> Comparison:
    """Compare the scores themselves. Different scores may still have the same softmax."""
    if not all(loss.through_softmax for loss in losses):
        raise InputError(
            "one loss changes when all its scores shift, so the other must be in those scores "
            "too: write softmax(z) for q, or add --independent if the scores are"
        )
    first, second = (loss.given(independent=True) for loss in losses)
    found = compare_losses(first, second, timeout=timeout, progress=progress)
    found = replace(found, losses=(losses[0], losses[1]))
    if found.relation != "different":
        return found
    reason = "their best scores differ, but it was not decided whether their softmax does"
    return replace(found, reason=reason, _main=None, _others=())


def _is_binary(loss: Loss) -> bool:
    """Whether a formula plainly speaks of two classes."""
    if loss.is_lifted:
        return False
    if loss.origin is not None:
        return True  # it is from the catalog
    # A regression loss may test its label too, but it gives 2 and 5 different losses.
    value = tasks.typed_value(loss)
    return tests_label(Source(loss.formula)) and (
        value is None or evidence.treats_alike(value, 2, 5, loss.problem.output)
    )


def _refuse_sigmoid(doubted: Loss, losses: Sequence[Loss]) -> None:
    """Beside a regression loss in z, the q of another may be z itself, and not sigmoid(z)."""
    other = losses[1] if doubted is losses[0] else losses[0]
    value = tasks.typed_value(other)
    if value is not None and evidence.follows_the_label(value):
        raise Ambiguous(
            "both look like regression losses, but one is in a score z and one in a probability q.",
            [
                ("If they take the same output,", "write z in place of q, in a formula"),
                ("If q is sigmoid(z), and the labels are 1 or 0, add", "--labels 1 0"),
            ],
        )


def _for_real_labels(comparison: Comparison, level: str, timeout: float | None) -> Comparison:
    """Prove the relation again with a parameter for the label, or ask."""
    record = comparison.to_dict()
    said = f"for the labels 1 and 0 the relation is {comparison.relation.replace('_', ' ')}"
    wider = [loss for side in comparison.losses for loss in tasks.for_real_labels(side)]
    if len(wider) == 2 and len({(loss.output, loss.form) for loss in wider}) == 1:
        wider = share(share(wider, ()), [f"{k}={text}" for k, text in record["matched"].items()])
        for relation, claim in _claims(wider, record, level):
            if prove(show(claim), _range(wider), timeout=timeout).verdict == "proved":
                bounds = [text for text in wider[0].where if REAL_LABEL in text]
                labels = " and ".join(bounds).replace(REAL_LABEL, "y") or "y"
                note = f"For every real label {labels} they are {relation} too, proved."
                return replace(comparison, notes=(note,))
        if witness := _difference(wider, level):
            raise DiffersElsewhere(f"{said}, but {witness}.", [BINARY, REGRESSION])
    doubt = f"{said}, but a loss looks like regression, and nothing was proved for other labels."
    raise Ambiguous(doubt, [BINARY, REGRESSION])


def _claims(
    losses: Sequence[Loss], record: Mapping[str, Any], level: str
) -> Iterator[tuple[str, Term]]:
    """Identities that each give the relation for any distribution of real labels."""
    first, second = (loss.reading.one for loss in losses)
    if record["relation"] == "identical":
        yield "identical", compare(first, "==", second)
    if level != "identical" and record["relation"] != "same_optimum":
        gap = first - parse_formula(record["factor"] or "1") * second
        centre = {losses[0].output: HALF if losses[0].output == "q" else NIL}
        shift = NIL if losses[0].reading.slopes else substitute(gap, centre)
        yield "rescaled", compare(gap, "==", shift)


def _domain(losses: Sequence[Loss]) -> Term:
    return all_of(*(loss.reading.domain for loss in losses))


def _range(losses: Sequence[Loss]) -> list[str]:
    """The conditions on the parameters, the label and the output. q stands for any mean."""
    conditions = [show(part) for part in conjuncts(_domain(losses)) if part is not TRUE]
    return [*conditions, "q > 0"] if losses[0].output == "q" else conditions


def _difference(losses: Sequence[Loss], level: str) -> str | None:
    """A real label at which the values, or for a looser relation the slopes, do not fit."""
    names = sorted({name for loss in losses for name in loss.parameters})
    parameters, output = tasks.generic_point(names, _domain(losses)), losses[0].output
    if losses[0].reading.slopes:
        return None
    terms, ratio = [loss.reading.one for loss in losses], None
    for x, label in product(_OUTPUTS[output], _LABELS):
        point = {output: x} | parameters | {REAL_LABEL: label}
        if not bigfloat.is_true(_domain(losses), point):
            continue
        place = ", ".join(f"{name} = {v:g}" for name, v in point.items()).replace(REAL_LABEL, "y")
        if level == "identical":
            a, b = (bigfloat.value(term, point) for term in terms)
            if not bigfloat.close(a, b, 1e-9):
                return f"at {place} they differ: A is {a:.7g} and B is {b:.7g}"
            continue
        a, b = (bigfloat.slope(term, point, output) for term in terms)
        if ratio is None and abs(b) > 1e-9:
            ratio, before = a / b, f"{a:.7g} and {b:.7g} at {place}"
        elif ratio is not None and not bigfloat.close(a, ratio * b, 1e-9, 1e-9):
            return (
                f"their slopes are not in proportion: {before}, and {a:.7g} and {b:.7g} at {place}"
            )
    return None


def _refuse_other_labels(comparison: Comparison, level: str) -> None:
    """Two pieces of code must agree on each other label that one of them is made for."""
    first, second = comparison.losses
    hard = any(map(_tests_for_equality, comparison.losses))
    theirs = {(other.kind, other.label): other for other in second.evidence.other_labels}
    comparable = first.problem.output == second.problem.output and first.where == second.where
    for mine in sorted(first.evidence.other_labels, key=lambda label: label.kind != "several"):
        other = theirs.get((mine.kind, mine.label))
        if other is None or not _conflict(mine, other, level, comparable=comparable):
            continue
        if hard and not (mine.kind == "padding" and (mine.natural or other.natural)):
            continue
        said = f"for the labels of its problem the relation is {comparison.relation}"
        witness = f"in A {mine.name} {mine.fate}, and in B it {other.fate}"
        if comparable and mine.kind != "padding":
            place = ", ".join(f"{x:.6g}" for x in mine.output)
            witness += (
                f": at {first.output} = {place}, A is {mine.value:.7g} and B {other.value:.7g}"
            )
        reading = MULTILABEL if mine.kind == "several" else ("If that label occurs:", "they differ")
        declare = BINARY if first.classes is None else ONE_CLASS
        doubt = f"{said.replace('_', ' ')}, but the two differ on another label.\n{witness}."
        raise DiffersElsewhere(doubt, [declare, reading])


def _tests_for_equality(loss: Loss) -> bool:
    """Whether binary code asks if y == 1, and so says that its labels are hard.

    Code that expects soft labels never takes one for the class that it is further from.
    """
    for other in loss.evidence.other_labels:
        if other.kind == "soft" and loss.classes is None:
            return other.treatment == "ignored" or other.replaced_by == 0
    return False


def _conflict(mine: OtherLabel, other: OtherLabel, level: str, *, comparable: bool) -> bool:
    treatments = {mine.treatment, other.treatment}
    if "refused" in treatments:
        return False  # an error misleads nobody
    if mine.kind == "padding":
        return "ignored" in treatments and len(treatments) == 2
    hardened = mine.kind == "soft" and "replaced" in treatments
    if not (mine.natural or other.natural or hardened):
        return False
    if (mine.treatment, mine.replaced_by) != (other.treatment, other.replaced_by):
        return True
    if mine.treatment != "other" or not comparable or len(mine.pull) != len(other.pull):
        return False
    return level != "same_optimum" and math.dist(_unit(mine.pull), _unit(other.pull)) > 1e-3


def _unit(vector: Sequence[float]) -> list[float]:
    length = math.hypot(*vector)
    return [x / length for x in vector]
