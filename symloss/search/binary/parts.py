"""The search about a binary loss that is part of a larger one."""

from __future__ import annotations

from symloss.kernel.binary.shapes import Shape, at
from symloss.kernel.binary.statement import LossStatement
from symloss.kernel.terms import TRUE, Term, var
from symloss.kernel.text.reading import PartialLosses
from symloss.search.binary.prover import LossProver
from symloss.search.binary.study import BinaryStudy


class _Part(LossStatement):
    """It has no text, so no certificate can state it."""

    def __init__(self, loss: Shape, domain: Term) -> None:
        one, zero = (at(loss.given(label), var(loss.output)) for label in (1, 0))
        self.spec, self.loss = {}, loss
        self.reading = PartialLosses(loss.output, one, zero, loss.slopes, domain, {})


class PartStudy(BinaryStudy):
    """Studies one output's term in a loss of N classes, or such a loss along a line.

    Its theorems are never reported. They suggest findings about the whole loss, and their proofs
    stay with the whole's prover, which needs them again for those findings.
    """

    _lack = None  # the range is the whole loss's, which has its own example

    def __init__(self, prover: LossProver, loss: Shape, domain: Term = TRUE) -> None:
        super().__init__(_Part(loss, domain), prover.budget, prover)
