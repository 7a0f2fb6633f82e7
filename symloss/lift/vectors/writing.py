"""Writes vector terms, and lists of numbers, in the language of ``--classes``."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from symloss.formulas.printing import show
from symloss.formulas.transform import transform
from symloss.kernel.terms import Term, call, subterms, var
from symloss.lift.tracing import building as al
from symloss.lift.tracing.constants import read_float
from symloss.lift.vectors.generalising import at_label, in_order

_NAMES = {"largest": "max", "smallest": "min"}
_FEW_NUMBERS = 200  # more different ones than this were measured, and not written by hand


def text(term: Term) -> str:
    """The formula, with softmax and logsumexp where they fit.

    >>> z = var("z")
    >>> text(call("exp", var("z[y]")) / call("sum", call("exp", z)) + call("largest", z))
    'max(z) + softmax(z)[y]'
    """
    term = al.replace(term, {})
    while (spelt := next(filter(None, _with_softmax(term)), None)) is not None:
        term = spelt
    return show(transform(term, lambda t: Term(_NAMES[t.op], t.args) if t.op in _NAMES else t))


def _with_softmax(term: Term) -> list[Term | None]:
    """For each sum of exponentials, the term without it if that is possible."""
    parts = list(subterms(term))
    owned = frozenset(name.removesuffix("[y]") for name in term.names if name.endswith("[y]"))
    found: list[Term | None] = []
    for total in (part for part in parts if part.op == "sum" and part.args[0].op == "exp"):
        scores = total.args[0].args[0]
        written = text(scores)
        whole = call("exp", var(f"logsumexp({written})"))
        names = {
            at_label(in_order(scores), owned): f"softmax({written})[y]",
            in_order(scores): f"softmax({written})",
        }
        shares = {
            part: al.mul(var(names[in_order(part.args[0])]), whole)
            for part in parts
            if part.op == "exp" and in_order(part.args[0]) in names
        }
        spelt = al.replace(term, shares | {total: whole})
        found.append(None if whole in subterms(spelt) else spelt)
    return found


def listed(name: str, entries: NDArray[Any]) -> str:
    """The condition that gives a vector its entries.

    >>> listed("w", np.array([1, 0.1, 1 / 3], dtype=np.float32))
    'w=[1, 0.1, 1/3]'
    """
    distinct, places = np.unique(entries, return_inverse=True)
    texts = [decimal.removesuffix(".0") for decimal in distinct.astype(str).tolist()]
    if len(distinct) <= _FEW_NUMBERS:
        for k, entry in enumerate(distinct.tolist()):
            number = read_float(entry, entries.dtype.type)[0]
            if number.op == "num":
                texts[k] = min(texts[k], show(number), key=len)
    return f"{name}=[{', '.join(texts[k] for k in places.tolist())}]"
