"""Checks that two pieces of code treat soft, padded and multiple labels alike."""

from __future__ import annotations

import math
from collections.abc import Sequence

from symloss.analysis.tasks import typed_value
from symloss.losses.labels import OtherLabel
from symloss.losses.loss import Loss
from symloss.losses.problem import (
    BINARY,
    MULTILABEL,
    ONE_CLASS,
    DiffersElsewhere,
)
from symloss.results.compare import Comparison

_IF_IT_OCCURS = ("If that label occurs:", "they differ")


def refuse_differences(comparison: Comparison, level: str) -> None:
    """Two pieces of code must agree on each other label that one of them is made for."""
    first, second = comparison.losses
    if first.is_lifted != second.is_lifted:
        _refuse_fading(comparison, level)
        return
    hard = any(map(_tests_for_equality, comparison.losses))
    theirs = {(other.kind, other.label): other for other in second.evidence.other_labels}
    comparable = first.problem.output == second.problem.output and first.where == second.where
    for mine in sorted(first.evidence.other_labels, key=lambda label: label.kind != "several"):
        other = theirs.get((mine.kind, mine.label))
        if other is None or not _conflict(mine, other, level, comparable=comparable):
            continue
        if hard and not (_is_singled_out(mine) or _is_singled_out(other)):
            continue
        said = f"for the labels of its problem the relation is {comparison.relation}"
        witness = f"in A {mine.name} {mine.fate}, and in B it {other.fate}"
        if comparable and mine.kind != "padding":
            place = ", ".join(f"{x:.6g}" for x in mine.output)
            witness += (
                f": at {first.output} = {place}, A is {mine.value:.7g} and B {other.value:.7g}"
            )
        reading = MULTILABEL if mine.kind == "several" else _IF_IT_OCCURS
        declare = BINARY if first.classes is None else ONE_CLASS
        doubt = f"{said.replace('_', ' ')}, but the two differ on another label.\n{witness}."
        raise DiffersElsewhere(doubt, [declare, reading])


def _refuse_fading(comparison: Comparison, level: str) -> None:
    """A formula whose negatives fade as y nears 1 spells out what a soft label is to cost."""
    code, formula = sorted(comparison.losses, key=lambda loss: not loss.is_lifted)
    soft = next((other for other in code.evidence.other_labels if other.kind == "soft"), None)
    value = None if formula.origin is not None else typed_value(formula)
    if level != "identical" or value is None or soft is None or soft.value is None:
        return
    if code.parameters or formula.parameters or formula.form is not None:
        return  # their values were not taken at one setting
    (output,) = soft.output
    if (code.output, formula.output) == ("z", "q"):
        output = 1 / (1 + math.exp(-output))
    elif (code.output, formula.output) == ("q", "z"):
        output = math.log(output / (1 - output))
    fades = abs(value(output, 0.999)) < 1e-2 * min(abs(value(output, y)) for y in (0, 1))
    expected = value(output, float(soft.label))
    if (fades or soft.treatment == "faded") and not math.isclose(
        soft.value, expected, rel_tol=1e-4
    ):
        doubt = (
            f"for the labels 1 and 0 they are identical, but they differ on {soft.name}: at "
            f"{formula.output} = {output:.6g} the code gives {soft.value:.7g} and the formula "
            f"{expected:.7g}."
        )
        raise DiffersElsewhere(doubt, [BINARY, _IF_IT_OCCURS])


def _is_singled_out(other: OtherLabel) -> bool:
    """Whether code provides for this label, though it tests its labels for equality."""
    return other.treatment == "faded" or (other.kind == "padding" and other.natural)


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
    is_meant = mine.natural or other.natural or mine.kind == "background" or "faded" in treatments
    if not (is_meant or hardened):
        return False
    if (mine.treatment, mine.replaced_by) != (other.treatment, other.replaced_by):
        return True
    if mine.treatment not in ("other", "faded") or not comparable:
        return False
    if len(mine.pull) != len(other.pull):  # one has gradients, and the other only values
        values = mine.value or 0.0, other.value or 0.0
        return level == "identical" and not math.isclose(*values, rel_tol=1e-4)
    return level != "same_optimum" and math.dist(_unit(mine.pull), _unit(other.pull)) > 1e-3


def _unit(vector: Sequence[float]) -> list[float]:
    length = math.hypot(*vector)
    return [x / length for x in vector]
