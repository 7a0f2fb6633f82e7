"""The proved posterior map of a loss of N classes, as a function that does not need symloss."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from symloss.kernel.classes.model import Classes, depends_on_label, rewrite
from symloss.kernel.classes.statement import ClassStatement
from symloss.kernel.findings import Bounds
from symloss.kernel.terms import Term, subterms, var
from symloss.losses.loss import Loss
from symloss.numeric import bigfloat
from symloss.numeric.evaluation import decimal, evaluate
from symloss.render.export.source import (
    DIALECTS,
    GOOD,
    MARGIN,
    Writer,
    accuracy,
    argument,
    compiled,
    intake,
    kept_inside,
    literal,
    module,
    quietly,
)
from symloss.results.errors import Undecided

Clip = tuple[float, float]
_CLIPS: dict[str, list[Clip]] = {  # the widest of each is for float64, to measure the others by
    "q": [(1e-60, 1 - 1e-15), *product((1e-30, 1e-12, 1e-7), (1 - 2**-24, 1 - 1e-6, 1 - 1e-4))],
    "z": [(-reach, reach) for reach in (100.0, 80.0, 30.0, 16.0, 8.0)],
}
_KINDS = {"probability": "outputs q", "log-probability": "outputs log(q)", "logit": "raw scores z"}


def _steps(posterior: Term, loss: Classes, to: str) -> list[str]:
    """Statements that compute p, with one for each list and each sum over the classes."""
    dialect, lines = DIALECTS[to], []
    x = "q" if loss.softmax else loss.output
    names: dict[object, Term] = {}

    def assign(name: str, term: Term, template: str = "{}") -> Term:
        writer = Writer(dialect, rewrite(term, lower), prefix=f"{name}_")
        lines.extend([*writer.statements, f"{name} = {template.format(writer.result)}"])
        return var(name)

    def lower(node: Term) -> Term | None:
        if node.op == "entry" and node.args and node.args not in names:
            names[node.args] = var(f"w{len(names)}")
            numbers = ", ".join(literal(bigfloat.value(entry, {})) for entry in node.args)
            lines.append(f"{names[node.args].data} = {dialect.like.format(f'[{numbers}]', x)}")
        if node.op == "entry":
            return names[node.args] if node.args else var(x)
        if node.op == "over" and node not in names:
            if node.data != ("sum", True) or depends_on_label(node):
                raise Undecided("the posterior map has a reduction that cannot be exported")
            names[node] = var(f"s{len(names)}")
            assign(names[node].data, node.args[0], "({}).sum(-1, keepdims=True)")
        return names.get(node)

    if "N" in posterior.names:
        lines.append(f"N = {x}.shape[-1]")
    assign("p", posterior)
    return lines


@dataclass(frozen=True)
class _Plan:
    """Evaluate ``posterior`` on the outputs within ``clip``, with the classes moved to the end.

    ``overshoots`` says that the formula leaves [0, 1] at some outputs.
    """

    argument: str
    loss: Classes
    posterior: Term
    clip: Clip
    overshoots: bool = False

    @property
    def signature(self) -> str:
        return f"{self.argument}, axis=None"

    @property
    def count(self) -> int | None:
        return None if self.loss.size.names else self.loss.count

    @property
    def is_entrywise(self) -> bool:
        """Whether each result depends on its own output alone, in the same way for each class."""
        parts = subterms(self.posterior)
        couples = any(x.op == "over" or (x.op == "entry" and x.args) for x in parts)
        return self.loss.independent and not couples and "N" not in self.posterior.names

    def axis_sentence(self) -> str:
        if self.is_entrywise:
            return "Each output is mapped by itself, so `axis` makes no difference."
        if self.count is None:
            return (
                "`axis` is that of the classes. With one or two axes it is the last by default, "
                "and with more it must be given."
            )
        return (
            f"`axis` is that of the {self.count} classes. It is the last by default, but must be "
            f"given if there are more than two axes and axis 1 has length {self.count}."
        )

    def _axis_checks(self) -> list[str]:
        """Images have their classes along axis 1 and sequences along the last, so never guess."""
        x = self.loss.output
        doubt = f"{x}.ndim > 2"
        if self.count is not None:
            doubt += f" and {x}.shape[1] == {self.count}"
        lines = [
            "if axis is None:",
            f"    if {doubt}:",
            '        raise ValueError("say where the classes lie: pass axis=1 or axis=-1")',
            "    axis = -1",
        ]
        if self.count is not None:
            message = f"axis {{axis}} does not hold {self.count} classes: pass theirs as axis="
            lines += [f"if {x}.shape[axis] != {self.count}:", f'    raise ValueError(f"{message}")']
        return lines

    def formula(self, to: str) -> list[str]:
        """Statements that compute p, before it is brought into its range."""
        dialect, loss = DIALECTS[to], self.loss
        lines = [intake(self.argument, loss.output, to)]
        if not self.is_entrywise:
            lines += self._axis_checks()
            lines.append(f"{loss.output} = {dialect.module}.moveaxis({loss.output}, axis, -1)")
        if loss.softmax:
            lines.append(dialect.softmax)
        x = "q" if loss.softmax else loss.output
        lines.append(f"{x} = {dialect.module}.clip({x}, {', '.join(map(literal, self.clip))})")
        return lines + quietly(_steps(self.posterior, loss, to), to)

    def body(self, to: str) -> list[str]:
        library, lines = DIALECTS[to].module, self.formula(to)
        low = high = None
        if self.overshoots:
            low, high = literal(MARGIN), literal(1 - MARGIN)
        if not self.loss.independent:
            lines += [f"p = {library}.clip(p, 0, 1)", "p = p / p.sum(-1, keepdims=True)"]
            if self.overshoots:  # the classes share the margin, so that the sum stays 1
                low = f"{low} / p.shape[-1]"
        lines += kept_inside(low, high, to)
        result = "p" if self.is_entrywise else f"{library}.moveaxis(p, -1, axis)"
        return [*lines, f"return {result}"]

    def run(self, outputs: np.ndarray) -> np.ndarray:
        return np.asarray(compiled(self.signature, self.body("numpy"))(outputs))


def _test_rows(loss: Classes, *, logarithms: bool) -> np.ndarray:
    if loss.size.names:
        count = 4  # the number of classes is free
    elif loss.symmetric:
        count = min(loss.count, 1000)
    else:
        count = loss.count
    scores = np.random.default_rng(0).normal(size=(min(300, 10 + 10**6 // count), count))
    scores *= np.geomspace(0.1, 300, len(scores))[:, None]
    if loss.output == "q":
        total = np.logaddexp.reduce(scores, 1, keepdims=True)
        scores -= np.logaddexp(0, scores) if loss.independent else total
        if not logarithms:
            scores = np.exp(scores)
    return scores.astype(np.float32)


def _what_is_proved(within: Bounds | None) -> str:
    if within is None:
        return (
            "symloss proved that this map undoes the loss's optimum wherever no output is at an "
            "end of its range. It proved nothing of a posterior that puts an output there."
        )
    low, high = (decimal(evaluate(bound.term), 12) for bound in within)
    return (
        "symloss proved that this map undoes the loss's optimum wherever every class's "
        f"probability q is strictly between {low} and {high}. It proved nothing of a posterior "
        "that puts one outside, where the loss is clamped or no longer favours the label."
    )


def classes_source(
    loss: Loss, statement: ClassStatement, posterior: Term, to: str, within: Bounds | None = None
) -> str:
    """Python source for ``to_probability``.

    ``posterior`` is the map, for any one class, and holds for the outputs ``within`` some bounds.
    """
    classes, reported = statement.loss, statement.reported
    given, (widest, *clips) = argument(loss), _CLIPS[reported]
    if within is not None:  # beyond its upper bound the map may have a pole
        top = float(evaluate(within[1].term))
        widest, *clips = [(low, min(high, top)) for low, high in (widest, *clips)]
    rows = _test_rows(classes, logarithms=given == "log_q")

    exact = _Plan(given, classes, posterior, widest)
    raw = compiled(exact.signature, [*exact.formula("numpy"), "return p"])(rows.astype(float))
    exact = replace(exact, overshoots=bool(np.any((raw < -MARGIN) | (raw > 1 + MARGIN))))
    truth = exact.run(rows.astype(float))

    errors = {}
    for clip in clips:
        gaps = np.abs(replace(exact, clip=clip).run(rows) - truth)
        errors[clip] = float(np.nan_to_num(gaps, nan=1).max())
    good = max(2 * min(errors.values()), GOOD)
    plan = replace(exact, clip=next(clip for clip in clips if errors[clip] <= good))

    total = "" if classes.independent else ", and add up to 1 over the classes"
    paragraphs = [
        f"Turn the model's {_KINDS[loss.problem.output]} into the classes' posteriors.",
        plan.axis_sentence(),
        f"{_what_is_proved(within)} It assumes that training reached the optimum.",
        f"Results are strictly inside (0, 1), in float32 or wider{total}. "
        + accuracy(errors[plan.clip]),
    ]
    return module(to, loss, plan.signature, paragraphs, plan.body(to))
