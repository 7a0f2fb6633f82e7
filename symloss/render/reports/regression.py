"""The report on a regression loss."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from fractions import Fraction

from symloss.formulas.polish import with_signs
from symloss.formulas.printing import extended, show
from symloss.kernel.findings import Fails, texts_of
from symloss.kernel.terms import substitute, var
from symloss.kernel.text.parser import parse_formula
from symloss.losses.regression import REGRESSION_PROPERTIES
from symloss.numeric.evaluation import decimal, evaluate
from symloss.render.reports.formulas import equation_rows
from symloss.render.reports.headline import next_command, qualified, sentence
from symloss.render.reports.loss import definition_of
from symloss.render.reports.report import Expression, Report, Row, Section, Span, Words
from symloss.render.reports.steps import as_steps
from symloss.render.reports.verdict import answer, point
from symloss.results.base import found_in
from symloss.results.regression import Minimisers, RegressionAnalysis, Statistic
from symloss.results.verdict import Verdict, condition_of

Spans = tuple[Span, ...]


def report(result: RegressionAnalysis) -> Report:
    loss = result.loss
    parts = [
        Section(lines=[definition_of(loss), result.problem.sentence]),
        Section(lines=list(_headline(result))),
        Section(lines=result.notes),
        Section("What it learns", list(_learns(result))),
        Section("Verdicts", list(_verdicts(result))),
        Section("Derivation", list(_derivation(result)), aligned=False),
    ]
    return Report([section for section in parts if section.lines or section.rows])


def _formula(text: str | None) -> Expression:
    return Expression(str(text), parse_formula(str(text)))


def in_words(statistic: Statistic) -> Spans:
    """A named statistic, without its link.

    >>> words = in_words(Statistic("quantile", "z", "y", "1/y", "9/10"))
    >>> "".join(getattr(part, "text", part) for part in words)
    'the 0.9 quantile of y with each label weighted by 1/y'
    """
    name: Spans = ("the mean",)
    if statistic.level == "1/2":
        name = ("the median",) if statistic.kind == "quantile" else name
    elif statistic.level is not None:
        level = _level(statistic.level)
        is_short = " " not in level.text and "/" not in level.text
        kind = statistic.kind
        name = ("the ", level, f" {kind}") if is_short else (f"the {kind} at level ", level)
    words = (*name, " of ", _formula(statistic.of))
    if statistic.weight == "1":
        return words
    return *words, " with each label weighted by ", _formula(as_steps(str(statistic.weight)))


def _level(text: str) -> Expression:
    """As a decimal, if it is a short one."""
    term = parse_formula(text)
    if term.op == "num" and 10**6 % int(term.data.q) == 0:
        return Expression(str(float(Fraction(text))))
    return Expression(text, term)


def _sentences(result: RegressionAnalysis) -> list[Words]:
    statistics = result.statistics
    alone = len(statistics) == 1
    sentences: list[Words] = []
    for name, statistic in statistics.items():
        said = _said(name, statistic, is_alone=alone)
        is_implicit = statistic is not None and (statistic.clipped or statistic).kind == "implicit"
        if is_implicit and result.properties["convex"].verdict != "proved":
            said = (*said, ", if it has an optimum inside its range")
        sentences.append(sentence(*said))
    return sentences


def summary(result: RegressionAnalysis) -> str:
    """What each output learns, in a plain sentence."""
    return str(Report([Section(lines=_sentences(result))]))


def _headline(result: RegressionAnalysis) -> Iterator[Words]:
    yield from _sentences(result)
    for name, what in (("learns_mean", "mean"), ("learns_median", "median")):
        region = condition_of(result.properties[name])
        if region is not None and region.text != "False":
            words = dict.fromkeys(("no", "sometimes", "unknown"), "")
            yes = f"it learns the {what}"
            yield sentence(*qualified(result.properties[name], result.loss, yes=yes, **words))
    if (advice := _about_the_mean(result)) is not None:
        yield advice


def _said(output: str, statistic: Statistic | None, *, is_alone: bool) -> Spans:
    subject: Spans = ("it",) if is_alone else (Expression(output, var(output)),)
    if statistic is None:
        return "what ", *subject, " learns was not found"
    named = statistic.clipped or statistic
    if named.kind == "implicit":
        return *subject, " learns the implicit statistic that its f' condition defines"
    if named.link == output:
        said = (*subject, " learns ", *in_words(named))
    else:
        said = (_formula(named.link), " learns ", *in_words(named))
    if statistic.clipped:
        limit = f"the range of {output} allows" if named.link == output else "it can"
        return *said, f", as nearly as {limit}"
    if named.leans is None:
        return said
    if named.of == "y" or named.link == _with_output(str(named.of), output):
        return *said, f", so it forecasts {named.leans}"
    return *said, f", so undoing the transform forecasts {named.leans}"


def _with_output(of: str, output: str) -> str:
    return show(substitute(parse_formula(of), {"y": var(output)}))


def _about_the_mean(result: RegressionAnalysis) -> Words | None:
    loss, formula = result.loss, result.mean_formula
    if formula is None:
        if result.mean_recoverable.verdict != "refuted" or loss.parameters:
            return None
        return "No map takes its output back to the mean."
    if formula in result.statistics:
        return None
    if loss.parameters:
        return sentence("to get the mean, take ", _formula(formula))
    command = next_command(loss, "export", python="symloss.export(result.loss)")
    return "To get the mean, take ", _formula(formula), ". For code: ", command


def _learns(result: RegressionAnalysis) -> Iterator[Row]:
    reasons = result.to_dict()["reasons"]
    for output, statistic in result.statistics.items():
        label = f"The optimal {output}" if result.loss.outputs else "The optimal output"
        if statistic is None:
            reason = reasons[f"statistic of {output}" if result.loss.outputs else "statistic"]
            yield Row(label, f"unknown: {reason}")
        elif (named := statistic.clipped or statistic).kind == "implicit":
            yield Row(label, _implicit(result.properties["convex"]))
        else:
            relation = " is as close as it can be to " if statistic.clipped else " is "
            yield Row(label, (_formula(named.link), relation, *in_words(named), ", proved"))
    for labels, optima in result.optima.items():
        label = f"  at y = {labels if len(labels) < 30 else labels[:26] + '...'}"
        for index, (output, best) in enumerate(optima.items()):
            yield Row("" if index else label, _minimisers(output, best))
        if f"at {labels}" in reasons:
            yield Row("" if optima else label, reasons[f"at {labels}"])
    if result.mean_recoverable.applicable:
        yield Row("To get the mean", _recovery(result))


def _implicit(convex: Verdict) -> str:
    if convex.verdict == "proved":
        return (
            "it is where the f' condition's mean crosses 0, or else at an end of its range, proved"
        )
    return "a smooth interior minimiser solves the f' condition, proved; other outputs may too"


def _minimisers(output: str, best: Minimisers) -> str:
    parts = [
        _number(low) if low == high else f"anything in [{_number(low)}, {_number(high)}]"
        for low, high in best.intervals
    ]
    return f"{output}* = {' or '.join(parts)}" + ("" if best.certified else ", numerical")


def _number(text: str) -> str:
    """In decimals, after its formula if that is short and says more."""
    value = evaluate(extended(text))
    digits = decimal(value)
    is_decimal = "." in text or len(digits) < 12
    return digits if is_decimal or len(text) > 40 else f"{text} = {digits}"


def _recovery(result: RegressionAnalysis) -> Words:
    if (formula := result.mean_formula) is not None:
        return "take ", _formula(formula), ", proved"
    failure = found_in(result.mean_recoverable.theorem, Fails)
    if failure is None:
        return f"unknown: {result.mean_recoverable.reason}"
    values = texts_of(failure.counterexample)
    lead = "not always possible" if result.loss.parameters else "no map does"
    return f"{lead}, proved: ", *_setting(result, values), no_map(result)


def no_map(result: RegressionAnalysis) -> str:
    """The two distributions that show that no map gives the mean."""
    values = result.mean_recoverable.failing_values() or {}
    return (
        f"{result.loss.output} = {values['z']} is best both when y is always {values['y']} and "
        f"when {_distribution(values)}"
    )


def _setting(result: RegressionAnalysis, values: Mapping[str, str]) -> Spans:
    setting = {name: values[name] for name in result.loss.parameters}
    return ("at ", *point(setting), ", ") if setting else ()


def _distribution(values: Mapping[str, str]) -> str:
    low, high, p = values["y_low"], values["y_high"], values["p_high"]
    if low == high:
        return f"y is always {low}"
    if p == "1/2":
        return f"y is {low} or {high}, equally often"
    chance = p if len(p) < 12 else f"about {decimal(evaluate(p), 6)}"
    return f"y is {high} with chance {chance} and else {low}"


def explained(result: RegressionAnalysis, failure: Fails) -> Spans:
    """A counterexample in words."""
    values, z = texts_of(failure.counterexample), result.loss.output
    if failure.name != "convex":
        target = "the mean" if failure.name == "learns_mean" else "the median"
        if failure.name == "learns_median" and values["p_high"] == "1/2":
            target = "a median"
        words = f"if {_distribution(values)}, "
        if "z_other" in values:
            other = f"{z} = {values['z_other']}"
            words += f"{other} {_outcome(failure)} {target}, {values['z']}"
        else:
            words += f"{target}, {values['z']}, is no minimiser"
    elif "middle" in values:
        words = "for y = {y}, the loss at {middle} is above its chord from {left} to {right}"
        words = words.format(**values)
    elif "left" in values:
        words = "for y = {y}, the slope is lower at {right} than at {left}".format(**values)
    else:
        words = f"for y = {values['y']}, the Hessian is negative at {z} = {values['z']}"
    return *_setting(result, values), words


def _outcome(failure: Fails) -> str:
    """The kernel has shown that the other output does better, or ties and is not the statistic."""
    at = {name: evaluate(x.term) for name, x in failure.counterexample.items()}
    is_median = at["p_high"] == 0.5 and at["y_low"] <= at["z_other"] <= at["y_high"]
    if failure.name == "learns_median" and is_median:
        return "does better than"
    return "does at least as well as"


def _verdicts(result: RegressionAnalysis) -> Iterator[Row]:
    for name, verdict in result.properties.items():
        if verdict.applicable:
            failure = found_in(verdict.theorem, Fails)
            why = None if failure is None else explained(result, failure)
            words = answer(verdict, has_parameters=bool(result.loss.parameters), why=why)
            yield Row(REGRESSION_PROPERTIES[name].question, words)


def _derivation(result: RegressionAnalysis) -> Iterator[Row]:
    loss = result.loss
    for output, slope in result.slopes.items():
        suffix = f" in {output}" if loss.outputs else ""
        after = ("; its mean over y is 0",)
        shown = with_signs(slope)
        yield from equation_rows(f"f' condition{suffix}", Expression("V"), shown, loss, after)
        hessian = result.hessians[output]
        yield from equation_rows(f"Hessian{suffix}", Expression("H"), hessian, loss)
    check = result.cross_check
    agrees = f"mpmath agrees to {check.digits} digits"
    yield Row(
        "cross-check", agrees if check.status == "agrees" else f"inconclusive: {check.reason}"
    )
