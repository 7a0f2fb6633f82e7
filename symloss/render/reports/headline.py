"""What the plain sentences at the top of every loss's report share.

A sentence says only what follows from a checked finding. The last one gives the next command.
"""

from __future__ import annotations

import shlex
from collections.abc import Mapping

from symloss.kernel.classes.reading import ClassLosses
from symloss.kernel.findings import Fails, Written, assignment_of
from symloss.kernel.terms import FALSE
from symloss.losses.loss import Loss
from symloss.render.reports.formulas import condition
from symloss.render.reports.report import Command, Span
from symloss.render.text.counterexamples import parameters_in
from symloss.results.analysis import LossResult
from symloss.results.base import found_in
from symloss.results.verdict import Verdict, condition_of

Spans = tuple[Span, ...]


def percent(chance: float, unlike: float | None = None) -> str:
    """With as many digits as tell it from 0, from 1 and from the chance that it is ``unlike``.

    >>> percent(0.694), percent(0.9996), percent(0.902, unlike=0.9), percent(1)
    ('69%', '99.96%', '90.2%', '100%')
    """
    others: list[float] = [end for end in (0, 1) if end != chance]
    if unlike is not None and abs(unlike - chance) > 1e-14:
        others.append(unlike)
    for places in range(7):
        text = f"{100 * chance:.{places}f}"
        if all(text != f"{100 * x:.{places}f}" for x in others):
            return f"{text}%"
    side = "over" if chance > round(chance, 6) else "under"
    return f"just {side} {percent(round(chance, 6))}"


def qualified(
    verdict: Verdict, loss: Loss, *, yes: str, no: str, sometimes: str, unknown: str
) -> Spans:
    """A clause for a verdict: ``yes``, perhaps under its exact condition, or one of the others."""
    if verdict.verdict != "refuted":
        return (yes if verdict.verdict == "proved" else unknown,)
    region = condition_of(verdict)
    if region is None:
        return (sometimes if free_names(loss) else no,)
    if region.condition is FALSE:
        return (no,)
    return yes, " only if ", condition(region.condition)


def sentence(*spans: Span) -> Spans:
    """With a full stop, and a capital unless it starts with a formula."""
    first, *rest = spans
    if isinstance(first, str) and "(" not in first.split()[0]:
        first = first[0].upper() + first[1:]
    return first, *rest, "."


def free_names(loss: Loss) -> list[str]:
    """What needs a value before there can be numbers."""
    if isinstance(loss.meaning, ClassLosses):
        return [*(name for name in loss.parameters if name != "N"), *loss.meaning.loss.free]
    return list(loss.parameters)


def some_setting(result: LossResult) -> dict[str, Written]:
    """Values of the parameters: a counterexample's, or else the example.

    Those that have a value for each label get one label's: the counterexample's, or else the last.
    """
    found = _found_setting(result)
    lists = {x: values for x, values in result.loss.per_label.items() if x in found}
    rows = zip(*lists.values(), strict=True)
    labels = [dict(zip(lists, map(Written, row), strict=True)) for row in rows]
    for label in labels:
        if all(value.term is found[name].term for name, value in label.items()):
            return found | label
    own = {name: Written(values[-1]) for name, values in result.loss.per_label.items()}
    return found | {x: own[x] for x in own if x in result.loss.parameters}


def _found_setting(result: LossResult) -> dict[str, Written]:
    for verdict in result.properties.values():
        if failure := found_in(verdict.theorem, Fails):
            return parameters_in(result.loss, failure.counterexample)
    examples = (theorem.example for theorem in result.theorems if theorem.example)
    return parameters_in(result.loss, assignment_of(next(examples, {})))


def next_command(loss: Loss, command: str, *options: str, python: str) -> Command:
    """The command for this loss with more options; or, if it was not typed there, ``python``."""
    if loss.command_line is None:
        return Command(python)
    words = ["symloss", command, *loss.command_line, *options]
    return Command(" ".join(map(_quoted, words)))


def _quoted(word: str) -> str:
    """In double quotes, which every shell reads, unless the word has what they would not hide."""
    if shlex.quote(word) == word or not set(word).isdisjoint('"$`\\!\n'):
        return shlex.quote(word)
    return f'"{word}"'


def what_next(result: LossResult, *, truthful: str | None, has_map: bool) -> Spans | None:
    """``truthful`` names the proved property by which the output needs no correction."""
    loss = result.loss
    # A formula whose notes point to regression is exported or gated only with its labels.
    is_in_doubt = not loss.is_lifted and any("--regression" in note for note in result.notes)
    labels = ("--labels", "1", "0") if is_in_doubt else ()
    in_python = ", labels=(1, 0)" if labels else ""
    if truthful is not None:
        if loss.is_lifted and "--where" in (loss.command_line or ()):
            # A gate refuses a condition that would overwrite a setting of the code.
            return for_the_proof(loss)
        python = f'symloss.testing.assert_property(result.loss, "{truthful}"{in_python})'
        command = next_command(loss, "analyze", *labels, "--require", truthful, python=python)
        return "To keep it so in CI: ", command
    if set(free_names(loss)) - _settled_by_the_data(loss):
        return _to_get_numbers(loss, some_setting(result))
    if free_names(loss) and has_map:
        own = "each label's own" if loss.per_label else "your data's own"
        return (
            f"To get probabilities, use the map below with {own} {', '.join(free_names(loss))}.",
        )
    what = "the chances" if loss.problem.task == "preference" else "probabilities"
    if has_map:
        target = ("--to", loss.framework) if loss.framework in ("torch", "jax") else ()
        in_python += f', to="{loss.framework}"' if target else ""
        python = f"symloss.export(result.loss{in_python})"
        return f"To get {what}: ", next_command(loss, "export", *labels, *target, python=python)
    return another_loss(loss)


def for_the_proof(loss: Loss) -> Spans:
    command = next_command(loss, "derive", python="symloss.derive(result)")
    return "For the written proof: ", command


def another_loss(loss: Loss) -> Spans:
    what = "the chances" if loss.problem.task == "preference" else "probabilities"
    # With flipped labels even a proper loss learns the noisy posterior.
    kind = "has a map to them" if loss.noise else "learns them"
    return f"For {what}, train with a loss that {kind}: ", _a_proper_loss(loss)


def _settled_by_the_data(loss: Loss) -> set[str]:
    """The parameters that are no setting of the user's: a label's own, or a batch's mean."""
    batch = loss.problem.large_batch
    return {*loss.per_label, *(constant.name for constant in (batch.constants if batch else ()))}


def _to_get_numbers(loss: Loss, setting: Mapping[str, Written]) -> Spans | None:
    names = [name for name in free_names(loss) if name not in _settled_by_the_data(loss)]
    if not setting.keys() >= set(names):
        return None
    pins = [f"{name}={setting[name].text.replace(' ', '')}" for name in names]
    options = [word for pin in pins for word in ("--where", pin)]
    python = f"symloss.analyze(result.loss, {pins!r}".replace("'", '"')
    if "N" in setting and loss.classes == "any":
        options += ["--classes", setting["N"].text]
        python += f", classes={setting['N']}"
    own = "your own value" if len(names) == 1 else "your own values"
    return f"For numbers, put in {own}: ", next_command(
        loss, "analyze", *options, python=python + ")"
    )


def _a_proper_loss(loss: Loss) -> Command:
    name = "logistic" if loss.output == "z" else "cross-entropy"
    options: dict[str, object] = {}
    if loss.classes is not None:
        name = "softmax-cross-entropy" if loss.output == "z" else name
        options["classes"] = loss.classes
    if loss.command_line is None:
        options |= {"noise": loss.noise} if loss.noise else {}
        arguments = "".join(f", {key}={value!r}" for key, value in options.items())
        return Command(f'symloss.analyze("{name}"{arguments})')
    options |= {"noise": " ".join(map(_quoted, loss.noise))} if loss.noise else {}
    flags = "".join(f" --{key} {value}" for key, value in options.items())
    return Command(f"symloss analyze {name}{flags}")
