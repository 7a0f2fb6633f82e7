"""Finds the loss inside an increasing function of its sum over a batch, as RMSE and WAPE are.

The trace is of one example beside others that are constants. Its outer steps are peeled off one
by one, and each stage is a candidate, which has to be tested on the original.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator

from symloss.kernel.terms import NEG, NIL, Term
from symloss.lift.tracing import building as al
from symloss.lift.tracing.signs import sign


def inner_losses(term: Term, outputs: Collection[str]) -> Iterator[Term]:
    """Terms in which the whole is monotonic, the outermost first. Their sign is left open.

    >>> from symloss.kernel.terms import call, var
    >>> [*inner_losses(call("sqrt", al.add(al.div(al.power(var("z"), 2), 3), 5)), {"z"})][-1]
    ipow(2, z)
    """

    def varies(part: Term) -> bool:
        return not part.names.isdisjoint(outputs)

    amounts = {part: amount for part, amount in al.parts(term).items() if varies(part)}
    if not amounts:
        return
    largest = max(map(abs, amounts.values()))
    plain = al.add(*(al.mul(amount / largest, part) for part, amount in amounts.items()))
    yield plain
    if len(amounts) > 1:
        return
    (part,) = amounts
    varying = [arg for arg in part.args if varies(arg)]
    if part.op == "where" and not varies(part.args[0]):
        # Some labels are left out of the mean.
        test, then, otherwise = part.args
        if len(varying) == 1:
            for inner in inner_losses(varying[0], outputs):
                yield al.where(
                    test, inner if varies(then) else NIL, inner if varies(otherwise) else NIL
                )
    elif len(varying) == 1 and _is_monotonic(part, varying[0]):
        yield from inner_losses(varying[0], outputs)


def _is_monotonic(term: Term, arg: Term) -> bool:
    if term.op == "ipow":
        return term.data % 2 == 1 or not sign(arg) & NEG
    if term.op == "div":
        return arg is term.args[0] or not sign(arg) & NEG
    return term.op in ("mul", "sqrt", "log", "exp") or (term.op == "pow" and arg is term.args[0])
