"""The report on a lift."""

from __future__ import annotations

from symloss.lift.lifted import Lifted
from symloss.losses.labels import RIVALS, readings_of
from symloss.losses.problem import Ambiguous
from symloss.render.reports.report import Expression, OwnLine, Report, Section, Words


def report(lifted: Lifted) -> Report:
    where = f", where {', '.join(lifted.where)}" if lifted.where else ""
    lines: list[Words] = [(f"{lifted.name}: ", OwnLine(Expression(lifted.value)), where)]
    if lifted.mismatch is not None and lifted.classes is None:
        lines += [("gradient: ", Expression(slope)) for slope in lifted.gradient or ()]
    if lifted.potential is not None:
        lines.append(("the loss that has its gradient: ", Expression(lifted.potential)))
    lines.append(lifted.problem.sentence)
    if lifted.evidence.rival is not None and not lifted.evidence.has_separate_labels:
        doubt, _ = RIVALS[lifted.evidence.rival]
        readings = readings_of(lifted.evidence.rival, lifted.problem)
        question = Ambiguous(f"This formula is for that problem only. The code {doubt}.", readings)
        lines += str(question).split("\n")
    return Report([Section(lines=[*lines, *lifted.sentences()])])
