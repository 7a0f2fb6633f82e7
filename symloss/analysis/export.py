"""``export``: proves the posterior map that is to be written as code."""

from __future__ import annotations

from symloss.analysis.binary.driver import analyze
from symloss.analysis.claims import start_budget
from symloss.analysis.classes.driver import class_study
from symloss.kernel.classes.reading import ClassLosses
from symloss.kernel.errors import InputError
from symloss.kernel.findings import PosteriorMap
from symloss.losses.loss import Loss
from symloss.numeric import bigfloat
from symloss.render.export.binary import binary_source
from symloss.render.export.classes import classes_source
from symloss.render.export.source import DIALECTS
from symloss.results.binary import terms_of
from symloss.results.errors import NoPosteriorMap, Undecided
from symloss.search.budget import Unknown


def check_exportable(loss: Loss, to: str) -> None:
    if to not in DIALECTS:
        raise InputError(f"--to must be one of {', '.join(DIALECTS)}, not {to!r}")
    missing = [f"{name}=VALUE" for name in loss.parameters if name != "N" or not loss.classes]
    if isinstance(loss.meaning, ClassLosses):
        missing += [f'"{name}=[...]"' for name in loss.meaning.loss.free]
    if missing:
        flags = " ".join(f"--where {pin}" for pin in missing)
        raise InputError(f"an exported map needs the values that training used: add {flags}")


def export_binary(loss: Loss, to: str, timeout: float | None) -> str:
    analysis = analyze(loss, timeout=timeout)
    terms = terms_of(analysis)
    if analysis.no_posterior_map:
        cases = "; ".join(map(str, analysis.minimisers or ()))
        raise NoPosteriorMap(
            "there is no map to export: no map recovers the posterior, since the optimum is "
            f"{loss.output} = {cases}"
        )
    if "posterior" not in terms:
        ranks = analysis.properties["rank_preserving"]
        if ranks.verdict == "refuted":
            raise NoPosteriorMap(
                "there is no map to export: the optimum does not rise strictly with the "
                f"posterior ({ranks}), and no map was found for part of its range"
            )
        reason = analysis.to_dict()["reasons"]["posterior"]
        raise Undecided(f"no posterior map was proved: {reason}")
    low, high = (bigfloat.value(terms[end], {}) for end in ("low", "high"))
    for share in (0.5, 0.6, 0.3):  # there may be a tie in the very middle
        if (centre := analysis.optimum_at(f"{low + (high - low) * share:.12f}")) is not None:
            return binary_source(analysis, float(centre), to)
    raise Undecided("the optimum in the middle of the posterior map's range was not found")


def export_classes(loss: Loss, to: str, timeout: float | None) -> str:
    study = class_study(loss, start_budget(timeout))
    if isinstance(outcome := study.posterior(), Unknown):
        raise Undecided(f"no posterior map was proved: {outcome.reason}")
    statement, found = study.statement, outcome.found_as(PosteriorMap)
    posterior = statement.entry_formula(found.formula.text, statement.reported)
    return classes_source(loss, statement, posterior, to, found.on)
