"""Joins the exported maps for several kinds of label into one for a whole row of outputs."""

from __future__ import annotations

from collections.abc import Sequence

from symloss.losses.loss import Loss
from symloss.render.export.source import DIALECTS, FUNCTION, argument, intake


def labels_source(loss: Loss, sources: Sequence[str], kinds: Sequence[int], to: str) -> str:
    """``sources`` are whole modules, and ``kinds`` says which of them each label takes."""
    imports: dict[str, None] = {}
    functions = []
    for number, source in enumerate(sources):
        head, _, rest = source.partition(f"def {FUNCTION}(")
        imports |= dict.fromkeys(filter(None, head.splitlines()))
        functions.append(f"def _kind_{number}({rest.rstrip()}")
    x = argument(loss)
    joined = f'''def {FUNCTION}({x}):
    """Turn outputs into probabilities. The last axis is that of the {len(kinds)} labels."""
    {intake(x, x, to).splitlines()[0]}
    maps = [{", ".join(f"_kind_{kind}" for kind in kinds)}]
    if {x}.shape[-1] != len(maps):
        raise ValueError(f"the last axis should have {{len(maps)}} labels")
    return {DIALECTS[to].module}.stack([own({x}[..., i]) for i, own in enumerate(maps)], -1)'''
    return "\n\n\n".join(["\n".join(imports), *functions, joined]) + "\n"
