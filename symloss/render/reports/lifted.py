"""The report on a lift."""

from __future__ import annotations

from symloss.lift.lifted import Lifted
from symloss.losses.labels import RIVALS
from symloss.losses.problem import Ambiguous
from symloss.render.reports.report import Expression, OwnLine, Report, Section, Words


def report(lifted: Lifted) -> Report:
    where = f", where {', '.join(lifted.where)}" if lifted.where else ""
    lines: list[Words] = [(f"{lifted.name}: ", OwnLine(Expression(lifted.value)), where)]
    if lifted.mismatch is not None and lifted.gradient is not None and lifted.classes is None:
        lines.append(("gradient: ", Expression(lifted.gradient[0])))
    if lifted.potential is not None:
        lines.append(("the loss that has its gradient: ", Expression(lifted.potential)))
    lines.append(lifted.problem.sentence)
    if lifted.evidence.rival is not None and not lifted.evidence.has_separate_labels:
        doubt, readings = RIVALS[lifted.evidence.rival]
        question = Ambiguous(f"This formula is for that problem only. The code {doubt}.", readings)
        lines += str(question).split("\n")
    return Report([Section(lines=[*lines, *lifted.sentences()])])
