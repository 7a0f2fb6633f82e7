"""Checks that a relation between losses that look like regression holds for real labels too."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from symloss.analysis import tasks
from symloss.analysis.claims import prove
from symloss.analysis.compare.binary import compare_losses
from symloss.formulas.printing import show
from symloss.kernel.proofs import conjuncts
from symloss.kernel.terms import HALF, NIL, TRUE, Term, all_of, compare, substitute
from symloss.kernel.text.parser import parse_formula
from symloss.kernel.text.reading import tests_label
from symloss.kernel.text.source import Source
from symloss.losses import evidence
from symloss.losses.catalog import look_up
from symloss.losses.labels import REAL_LABEL
from symloss.losses.loss import Loss
from symloss.losses.problem import (
    BINARY,
    REGRESSION,
    Ambiguous,
    DiffersElsewhere,
)
from symloss.losses.sharing import share
from symloss.numeric import bigfloat
from symloss.results.compare import LEVELS, Comparison

_OUTPUTS = {"z": (2, 0.5, -1.5, 4, 9, 30, 300), "q": (0.5, 0.25, 0.875)}
_LABELS = (1, -2, 5, 2, 0.5, 10, -0.5, 100, -100, 1e4)


def is_binary(loss: Loss) -> bool:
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


def namesake(loss: Loss) -> Loss | None:
    """The regression loss of the same name, if the catalog has one and nothing rules it out.

    >>> namesake(Loss("mse")).formula, namesake(Loss("hinge"))
    ('(z-y)**2', None)
    """
    if loss.problem.settled_by != "a catalog name" or loss.problem.task != "binary":
        return None
    name = str(loss.name)
    own, other = look_up(name), look_up(name, regression=True)
    if own is None or other is None or not other.regression or loss.noise or loss.targets:
        return None
    return Loss(name, [text for text in loss.where if text not in own.where], regression=True)


def prove_for_namesakes(
    comparison: Comparison, namesakes: Sequence[Loss], level: str, timeout: float | None
) -> Comparison:
    """Prove the relation again for the regression losses of the same names, or ask."""
    real = compare_losses(*share(namesakes, ()), timeout=timeout)
    is_as_close = real.relation in LEVELS[: LEVELS.index(level) + 1]
    if is_as_close and real.to_dict()["matched"] in ({}, comparison.to_dict()["matched"]):
        return comparison
    binary, regression = (x.relation.replace("_", " ") for x in (comparison, real))
    if real.to_dict()["matched"]:
        regression += " only at some values of the parameters"
    raise Ambiguous(
        f"for the labels 1 and 0 the relation is {binary}, but both names are those of regression "
        f"losses too, for which it is {regression}.",
        [BINARY, REGRESSION],
    )


def refuse_sigmoid(doubted: Loss, losses: Sequence[Loss]) -> None:
    """Beside a regression loss in z, the q of another may be z itself, and not sigmoid(z)."""
    other = losses[1] if doubted is losses[0] else losses[0]
    value = tasks.typed_value(other)
    if other.evidence.rival == "regression" or (value and evidence.follows_the_label(value)):
        raise Ambiguous(
            "both look like regression losses, but one is in a score z and one in a probability q.",
            [
                (
                    "If they take the same output,",
                    "write z in place of q, or give both one --output",
                ),
                ("If q is sigmoid(z), and the labels are 1 or 0, add", "--labels 1 0"),
            ],
        )


def prove_again(comparison: Comparison, level: str, timeout: float | None) -> Comparison:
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
