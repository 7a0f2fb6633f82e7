"""Tells a loss with one term for each score from one that couples the scores."""

from __future__ import annotations

from symloss.kernel.classes.model import Classes, entries_in
from symloss.kernel.terms import Term, subterms


def has_separate_terms(loss: Classes) -> bool:
    """Whether the loss is, as written, a sum of terms that each hold one output."""

    def outputs_in(term: Term) -> set[Term]:
        return {entry for entry in entries_in(term) if entry.data[0] == loss.output}

    def is_separate(term: Term) -> bool:
        reduces = any(part.op == "over" and outputs_in(part) for part in subterms(term))
        if not reduces and len(outputs_in(term)) <= 1:
            return True
        varying = [arg for arg in term.args if outputs_in(arg)]
        match term.op:
            case "add":
                is_linear = True
            case "mul":
                is_linear = len(varying) == 1
            case "div":
                is_linear = not outputs_in(term.args[1])
            case "where":
                is_linear = not outputs_in(term.args[0])
            case "over":
                is_linear = term.data[0] == "sum"
            case _:
                is_linear = False
        return is_linear and all(map(is_separate, varying))

    return all(map(is_separate, loss.bodies))
