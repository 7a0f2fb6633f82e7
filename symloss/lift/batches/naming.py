"""Gives the constants their letters, their ranges as conditions, and their explanations."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain, permutations

import numpy as np

from symloss.formulas.printing import show
from symloss.kernel.terms import NIL, ONE, Term, substitute, var
from symloss.lift.batches import datasets
from symloss.lift.batches.constants import Constants, Quantity
from symloss.lift.batches.sums import (
    count,
    factors,
    follows_outputs,
    is_linear,
    is_of_batch,
    product,
    rebuilt,
)
from symloss.lift.batches.writing import for_any_class, for_reading
from symloss.lift.tracing import building as al
from symloss.losses.batches import Constant

# Only the wording depends on these: the weights of false positives and false negatives.
_SCORES = {(0.5, 0.5): ("D", "the Dice score"), (1.0, 1.0): ("J", "the Jaccard index")}


@dataclass(frozen=True)
class Names:
    """``letters`` has the name of each constant, such as D, or D[2] for that of one class."""

    letters: dict[str, Term]
    constants: tuple[Constant, ...]
    where: tuple[str, ...]
    means: dict[str, tuple[Term, Term]]  # of each ratio, over the examples, for the class i


def named(
    constants: Constants,
    used: Collection[str],
    taken: Collection[str],
    output: str,
    *,
    vectors: bool,
) -> Names:
    """With ``vectors``, constants that differ only in their class are entries of one vector."""
    letters: dict[str, Term] = {}
    described: dict[str, Constant] = {}
    by_definition: dict[tuple[object, ...], str] = {}
    where: list[str] = []
    means: dict[str, tuple[Term, Term]] = {}
    order = sorted(used, key=lambda name: (constants.quantities[name].below is None, int(name[1:])))
    for name in order:
        quantity = constants.quantities[name]
        letter, meaning = _wording(constants, quantity, used)
        definition, owner = _definition(constants, quantity.term, output), quantity.owner
        is_entry = vectors and owner is not None
        if is_entry:
            definition = definition.replace(f"[{owner}]", "[i]")
        if owner is not None:
            meaning += " for the class i" if vectors else f" for the class {owner}"
            letter += "" if vectors else str(owner)
        key = definition, quantity.bounds
        if key not in by_definition:
            spares = chain([letter], (f"{letter}_{k}" for k in range(2, 999)))
            by_definition[key] = letter = next(x for x in spares if x not in (*taken, *described))
            title = f"{letter}[i]" if is_entry else letter
            described[letter] = Constant(title, meaning, definition, _range(title, quantity))
            where += filter(None, [_range(letter, quantity)])
            if (
                is_entry
                and owner is not None
                and is_linear(quantity.above)
                and is_linear(quantity.below or ONE)
            ):
                above, below = (
                    for_any_class(_summand(constants, x), owner)
                    for x in (quantity.above, quantity.below or ONE)
                )
                means[title] = above, below
        letter = by_definition[key]
        letters[name] = var(f"{letter}[{owner}]" if is_entry else letter)
    for ratio, mean in permutations(order, 2):
        for tie in constants.ties(ratio, mean):
            where.append(re.sub(r"\[\d+\]", "", show(substitute(tie, letters))))
    return Names(letters, tuple(described.values()), tuple(dict.fromkeys(where)), means)


def _range(name: str, quantity: Quantity) -> str | None:
    low, high = quantity.bounds
    if low is None:
        return None if high is None else f"{name} < {high}"
    return f"{name} > {low}" if high is None else f"{low} < {name} < {high}"


def _wording(constants: Constants, quantity: Quantity, used: Collection[str]) -> tuple[str, str]:
    if quantity.below is not None:
        letter, score = next(_scores(constants, quantity), ("R", "the ratio"))
        return letter, f"{score} that the model reaches"
    if not follows_outputs(quantity.above):
        if quantity.above.op == "var":
            return (
                "f",
                "the share of labels that are 1" if constants.binary else "the share of labels",
            )
        return "W", "the mean weight of a label"
    if any(constants.quantities[name].below is quantity.above for name in used):
        return "S", "that ratio's denominator"
    return "M", "a mean that the model reaches"


def _scores(constants: Constants, quantity: Quantity) -> Iterator[tuple[str, str]]:
    """The usual name of a ratio, if for sure outputs it is TP/(TP + a*FP + b*FN)."""
    data = datasets.decided(constants.sums.labels, constants.binary)
    values = constants.on(data)(quantity.term)[0]
    for own in (1, 0) if constants.binary else {quantity.owner} - {None}:
        hits = data.joint[:, own, own]
        errors = (
            np.stack([data.joint[:, own].sum(1), data.joint[:, :, own].sum(1)], 1) - hits[:, None]
        )
        wanted = hits / values - hits
        weights = np.linalg.lstsq(errors, wanted, rcond=None)[0]
        if np.allclose(errors @ weights, wanted, atol=1e-9):
            is_fixed = not quantity.term.names & constants.samples[0].keys()
            key = round(weights[0], 6), round(weights[1], 6)
            letter, score = _SCORES.get(key if is_fixed else (0, 0), ("T", "the Tversky index"))
            yield letter, score + (" of the background" if constants.binary and own == 0 else "")


def _definition(constants: Constants, term: Term, output: str) -> str:
    """The term, with each linear form written as the mean of what one example adds to it."""

    def spelt(node: Term) -> Term:
        if not is_of_batch(node):
            return node
        if is_linear(node):
            return var(f"mean({show(for_reading(_summand(constants, node), output))})")
        if node.op == "add":  # means with the same weight are shown as one
            groups: dict[Term, Term] = {}
            for part, number in al.parts(node).items():
                weight = product(
                    x for x in factors(part).items() if not follows_outputs(x[0]) and x[1] < 0
                )
                rest = product(factors(part / weight).items())
                groups[weight] = al.add(groups.get(weight, NIL), al.mul(number, rest))
            if len(groups) > 1 or ONE not in groups:
                return al.add(*(al.mul(spelt(x), spelt(weight)) for weight, x in groups.items()))
        return rebuilt(node, tuple(map(spelt, node.args)))

    return show(spelt(term))


def _summand(constants: Constants, linear: Term) -> Term:
    """What one example adds to a linear form, in its label y."""
    sums = constants.sums
    each = [sums.for_label(linear, label) for label in range(sums.labels)]
    if constants.binary:
        return al.add(each[0], al.mul(var("y"), al.sub(each[1], each[0])))
    owner = next((k for k in range(sums.labels) if count(k) is linear), None)
    if owner is not None:
        return var(f"y[{owner}]")
    # What most labels add is written once. Of two, it is that which has no constant part.
    tally = Counter(each)
    usual = max(each, key=lambda x: (tally[x], ONE not in al.parts(x), -len(al.parts(x))))
    if tally[usual] == 1 and sums.labels > 2:
        usual = NIL
    return al.add(usual, *(al.mul(var(f"y[{k}]"), al.sub(x, usual)) for k, x in enumerate(each)))
