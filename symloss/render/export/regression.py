"""Writes the map from a regression model's outputs to the mean label as Python source."""

from __future__ import annotations

from keyword import iskeyword

from symloss.formulas.printing import plain, show
from symloss.kernel.terms import Term, substitute, var
from symloss.losses.loss import Loss
from symloss.render.export.source import DIALECTS, Writer, module

_TAKEN = frozenset({"np", "jnp", "jax", "torch", "math", "scipy"})


def mean_source(loss: Loss, link: Term, to: str) -> str:
    """The file that defines ``to_mean``, which takes each of the model's outputs."""
    dialect = DIALECTS[to]
    names = {
        name: f"{name}_" if iskeyword(name) or name in _TAKEN else name
        for name in loss.outputs or ("z",)
    }
    renamed = substitute(plain(link), {name: var(new) for name, new in names.items()})
    writer = Writer(dialect, renamed, prefix="_t")
    body = [f"{name} = {dialect.to_float.format(name)}" for name in sorted(renamed.names)]
    paragraphs = [
        "The mean label, from the outputs of a model that was trained on the loss below.",
        f"It is proved that {show(link)} is the mean of y at every minimiser of the risk, for "
        "every distribution of y. A model comes only as close to that as it has been trained.",
    ]
    body += [*writer.statements, f"return {writer.result}"]
    return module(to, loss, ", ".join(names.values()), paragraphs, body, "to_mean")
