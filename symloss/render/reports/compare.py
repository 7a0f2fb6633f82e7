"""The report of a comparison."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import Any

from symloss.kernel.classes.statement import items_of
from symloss.numeric.evaluation import evaluate
from symloss.render.reports.loss import definition_of
from symloss.render.reports.regression import in_words
from symloss.render.reports.report import Expression, Report, Row, Section, Words
from symloss.render.reports.verdict import point
from symloss.results.compare import Comparison
from symloss.results.verdict import assignment

_MEANINGS = {
    "identical": "the same value at every output",
    "rescaled": "the same optimum, and a step that differs by a constant factor",
    "same_optimum": "the same single minimiser at every posterior",
    "different": "they learn different outputs",
}


def report(comparison: Comparison) -> Report:
    first, second = comparison.losses
    is_shared = first.problem.sentence == second.problem.sentence
    lines: list[Words] = []
    for letter, loss in (("A", first), ("B", second)):
        lines.append((f"{letter}  ", definition_of(loss)))
        if not is_shared:
            lines.append(f"   {loss.problem.sentence}")
        lines += [f"   {note}" for note in loss.notes]
    if is_shared:
        lines.append(comparison.problem.sentence)
    if first.output != second.output and not first.regression:
        link = "sigmoid" if first.classes is None or first.independent else "softmax"
        lines.append(f"One is in a score and one in a probability, so q is read as {link}(z).")
    rows = list(_rows(comparison.to_dict()))
    for statistic in (comparison.statistics or {}).values():
        named = statistic.clipped or statistic
        relation = " is as close as it can be to " if statistic.clipped else " is "
        rows.insert(1, Row("  in both", (Expression(str(named.link)), relation, *in_words(named))))
    return Report([Section(lines=lines), Section("Comparison", rows, comparison.notes)])


def _rows(record: Mapping[str, Any]) -> Iterator[Row]:
    relation = record["relation"]
    if relation == "unknown":
        yield Row("relation", f"unknown: {record['reason']}")
    else:
        condition = f" with {assignment(record['matched'])}" if record["matched"] else ""
        meaning = "the same gradient" if record["factor"] == "1" else _MEANINGS[relation]
        if record["statistics"]:
            meaning = "the same minimisers for every distribution"
        yield Row("relation", f"{relation.replace('_', ' ')}{condition}, proved: {meaning}")
    if record["factor"] is not None:
        yield Row("  factor", _rescaling(record))
    if record["counterexample"] is not None:
        yield from _moved(record)
    elif record["unequal"] is not None and relation != "rescaled" and not record["matched"]:
        yield Row("  not identical", f"the values differ at {assignment(record['unequal'])}")
    for case in record["coincide"]:
        factor = f" by {case['factor']}" if case["factor"] else ""
        yield Row(
            f"  with {assignment(case['with'])}",
            f"{case['relation'].replace('_', ' ')}{factor}, proved",
        )


def _rescaling(record: Mapping[str, Any]) -> str:
    text = "A = B" if record["factor"] == "1" else f"A = ({record['factor']})*B"
    shifts = record["shifts"]
    if shifts is None:
        return f"{text} + a constant for each label"
    if len(set(shifts)) == 1:
        return text if shifts[0] == "0" else f"{text} + ({shifts[0]})"
    return f"{text} + a shift for each label: {', '.join(shifts)}"


def _floats(text: str) -> list[float]:
    return [float(evaluate(item)) for item in items_of(text)]


def _rounded(text: str) -> str:
    return f"[{', '.join(f'{x:.4g}' for x in _floats(text))}]"


def _moved_classes(record: Mapping[str, Any]) -> Iterator[Row]:
    names = [loss["output"] if "independent" in loss else "q" for loss in record["losses"]]
    for letter, name, text in zip("AB", names, record["optima"], strict=True):
        if text is None:
            yield Row(f"    {letter} does better at", f"q = {_rounded(record['better'])}")
        else:
            yield Row(f"    {letter} learns", f"{name}* = {_rounded(text)}")
    if names == ["q", "q"] and None not in record["optima"]:
        gap = max(abs(a - b) for a, b in zip(*map(_floats, record["optima"]), strict=True))
        yield Row("    the optimum moves", f"by up to {gap:.3g} in one class")


def _moved_statistic(record: Mapping[str, Any]) -> Iterator[Row]:
    setting = dict(record["counterexample"])
    labels, weights = (items_of(setting.pop(key)) for key in ("y", "weights"))
    often = "equally likely" if len(set(weights)) == 1 else f"in the ratio {' : '.join(weights)}"
    lead = (*point(setting), ", and ") if setting else ()
    yield Row("  counterexample", (*lead, f"the labels {', '.join(labels)}, {often}"))
    optima = [_floats(text) for text in record["optima"]]
    # As many digits as tell the two apart.
    for digits in range(6, 17):
        texts = [[f"{x:.{digits}g}".replace("inf", "oo") for x in ends] for ends in optima]
        if texts[0] != texts[1]:
            break
    for letter, (low, high) in zip("AB", texts, strict=True):
        where = f"= {low}" if low == high else f"from {low} to {high}"
        yield Row(f"    {letter} learns", f"{record['differs_in']}* {where}")


def _moved(record: Mapping[str, Any]) -> Iterator[Row]:
    if record["differs_in"]:
        yield from _moved_statistic(record)
        return
    yield Row("  counterexample", point(record["counterexample"]))
    if "classes" in record["losses"][0]:
        yield from _moved_classes(record)
        return
    if None in record["optima"]:
        index = 1 if record["optima"][0] is None else 0
        able, unable = ("A", "B") if index == 0 else ("B", "A")
        name = "q" if all(loss["output"] == "q" for loss in record["losses"]) else "z"
        value = float(evaluate(record["optima"][index]))
        yield Row(f"    {able} can learn", f"{name} = {value:.9g}, and {unable} cannot")
        return
    values = [float(evaluate(text)) for text in record["optima"]]
    outputs = [loss["output"] for loss in record["losses"]]
    shares = [
        x if o == "q" else (1 + math.tanh(x / 2)) / 2 for x, o in zip(values, outputs, strict=True)
    ]
    digits = next((n for n in range(6, 16) if len({f"{x:.{n}g}" for x in shares}) == 2), 6)
    for letter, output, value, share in zip("AB", outputs, values, shares, strict=True):
        also = f", so sigmoid(z*) = {share:.{digits}g}" if output == "z" else ""
        yield Row(f"    {letter} learns", f"{output}* = {value:.{digits}g}{also}")
    yield Row(
        "    the optimum moves", f"by {shares[0] - shares[1]:+.3g} from B to A, as a probability"
    )
    if all(record["thresholds"]) and len(set(record["thresholds"])) == 2:
        first, second = (f"{float(evaluate(text)):.4g}" for text in record["thresholds"])
        yield Row("    the decision flips", f"at p = {first} for A, and at p = {second} for B")
