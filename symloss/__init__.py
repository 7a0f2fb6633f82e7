"""Says what a model trained on a loss learns, and proves it.

>>> import symloss
>>> symloss.analyze("(q-y)**2").proper
<proved>

Each name is imported when it is first used, so importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from symloss.analysis.account import Analysis as Analysis
    from symloss.analysis.claims import prove as prove
    from symloss.analysis.claims import verify as verify
    from symloss.analysis.classes import ClassAnalysis as ClassAnalysis
    from symloss.analysis.construction import Construction as Construction
    from symloss.analysis.construction import construct as construct
    from symloss.analysis.decomposition import Decomposition as Decomposition
    from symloss.analysis.decomposition import decompose as decompose
    from symloss.analysis.errors import Contradiction as Contradiction
    from symloss.analysis.errors import Undecided as Undecided
    from symloss.analysis.figure import FigureOfMerit as FigureOfMerit
    from symloss.analysis.merit import cfm as cfm
    from symloss.analysis.objective import ObjectiveCheck as ObjectiveCheck
    from symloss.analysis.relation import Comparison as Comparison
    from symloss.analysis.results import Verdict as Verdict
    from symloss.analysis.theory import Theory as Theory
    from symloss.api import analyze as analyze
    from symloss.api import check_objective as check_objective
    from symloss.api import compare as compare
    from symloss.api import export as export
    from symloss.kernel.errors import InputError as InputError
    from symloss.kernel.errors import Rejected as Rejected
    from symloss.kernel.errors import SymlossError as SymlossError
    from symloss.lift.errors import BatchCoupled as BatchCoupled
    from symloss.lift.errors import LiftError as LiftError
    from symloss.lift.lifted import Lifted as Lifted
    from symloss.lift.lifting import from_code as from_code
    from symloss.losses.catalog import CATALOG as CATALOG
    from symloss.losses.loss import Loss as Loss
    from symloss.losses.problem import Ambiguous as Ambiguous
    from symloss.losses.problem import Problem as Problem
    from symloss.render.api import derive as derive
    from symloss.render.api import explore as explore
    from symloss.render.api import plot as plot
    from symloss.render.api import table as table
    from symloss.render.derivation import Derivation as Derivation
    from symloss.render.export import NoPosteriorMap as NoPosteriorMap
    from symloss.render.table import Table as Table

_HOMES = {
    "analyze": "api",
    "compare": "api",
    "check_objective": "api",
    "export": "api",
    "cfm": "analysis.merit",
    "derive": "render.api",
    "table": "render.api",
    "plot": "render.api",
    "explore": "render.api",
    "Derivation": "render.derivation",
    "Table": "render.table",
    "from_code": "lift.lifting",
    "prove": "analysis.claims",
    "verify": "analysis.claims",
    "Loss": "losses.loss",
    "Problem": "losses.problem",
    "Ambiguous": "losses.problem",
    "CATALOG": "losses.catalog",
    "Analysis": "analysis.account",
    "ClassAnalysis": "analysis.classes",
    "Comparison": "analysis.relation",
    "ObjectiveCheck": "analysis.objective",
    "FigureOfMerit": "analysis.figure",
    "Lifted": "lift.lifted",
    "LiftError": "lift.errors",
    "BatchCoupled": "lift.errors",
    "construct": "analysis.construction",
    "Construction": "analysis.construction",
    "decompose": "analysis.decomposition",
    "Decomposition": "analysis.decomposition",
    "Theory": "analysis.theory",
    "Verdict": "analysis.results",
    "SymlossError": "kernel.errors",
    "InputError": "kernel.errors",
    "Rejected": "kernel.errors",
    "NoPosteriorMap": "render.export",
    "Undecided": "analysis.errors",
    "Contradiction": "analysis.errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'symloss' has no attribute {name!r}")
    return getattr(import_module(f"symloss.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
