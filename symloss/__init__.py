"""Says what a model trained on a loss learns, and proves it.

>>> import symloss
>>> symloss.analyze("(q-y)**2").proper
<proved>

Each name is imported when it is first used, so importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from symloss.analysis.binary.construction import Construction as Construction
    from symloss.analysis.binary.construction import construct as construct
    from symloss.analysis.binary.decomposition import Decomposition as Decomposition
    from symloss.analysis.binary.decomposition import decompose as decompose
    from symloss.analysis.calculation import Calculation as Calculation
    from symloss.analysis.calculation import calculate as calculate
    from symloss.analysis.cfm.driver import cfm as cfm
    from symloss.analysis.claims import prove as prove
    from symloss.analysis.claims import verify as verify
    from symloss.analysis.theory.driver import Theory as Theory
    from symloss.api import analyze as analyze
    from symloss.api import check_objective as check_objective
    from symloss.api import compare as compare
    from symloss.api import derive as derive
    from symloss.api import explore as explore
    from symloss.api import export as export
    from symloss.api import plot as plot
    from symloss.api import table as table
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
    from symloss.render.derive.derivation import Derivation as Derivation
    from symloss.render.table.table import Table as Table
    from symloss.results.binary import Analysis as Analysis
    from symloss.results.boosting import ObjectiveCheck as ObjectiveCheck
    from symloss.results.cfm import FigureOfMerit as FigureOfMerit
    from symloss.results.classes import ClassAnalysis as ClassAnalysis
    from symloss.results.compare import Comparison as Comparison
    from symloss.results.errors import Contradiction as Contradiction
    from symloss.results.errors import NoPosteriorMap as NoPosteriorMap
    from symloss.results.errors import Undecided as Undecided
    from symloss.results.regression import RegressionAnalysis as RegressionAnalysis
    from symloss.results.verdict import Verdict as Verdict

_HOMES = {
    "analyze": "api",
    "compare": "api",
    "check_objective": "api",
    "export": "api",
    "cfm": "analysis.cfm.driver",
    "derive": "api",
    "table": "api",
    "plot": "api",
    "explore": "api",
    "Derivation": "render.derive.derivation",
    "Table": "render.table.table",
    "from_code": "lift.lifting",
    "prove": "analysis.claims",
    "verify": "analysis.claims",
    "calculate": "analysis.calculation",
    "Calculation": "analysis.calculation",
    "RegressionAnalysis": "results.regression",
    "Loss": "losses.loss",
    "Problem": "losses.problem",
    "Ambiguous": "losses.problem",
    "CATALOG": "losses.catalog",
    "Analysis": "results.binary",
    "ClassAnalysis": "results.classes",
    "Comparison": "results.compare",
    "ObjectiveCheck": "results.boosting",
    "FigureOfMerit": "results.cfm",
    "Lifted": "lift.lifted",
    "LiftError": "lift.errors",
    "BatchCoupled": "lift.errors",
    "construct": "analysis.binary.construction",
    "Construction": "analysis.binary.construction",
    "decompose": "analysis.binary.decomposition",
    "Decomposition": "analysis.binary.decomposition",
    "Theory": "analysis.theory.driver",
    "Verdict": "results.verdict",
    "SymlossError": "kernel.errors",
    "InputError": "kernel.errors",
    "Rejected": "kernel.errors",
    "NoPosteriorMap": "results.errors",
    "Undecided": "results.errors",
    "Contradiction": "results.errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'symloss' has no attribute {name!r}")
    return getattr(import_module(f"symloss.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(__all__)
