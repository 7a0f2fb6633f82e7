"""The tests that have to kill each module's mutants, and the mutants that weaken no check."""

import tomllib
from pathlib import Path

import symloss.kernel

KERNEL = Path(symloss.kernel.__file__).parent

_TEXT = "kernel/text/test_meanings kernel/text/test_parser kernel/text/test_reading"
_CERTIFICATES = (
    "kernel/test_certificates kernel/test_examples kernel/test_findings kernel/test_kinds "
    "kernel/test_roots kernel/regression/test_statement"
)
_BINARY_RULES = "kernel/binary/test_minimiser_rules kernel/binary/test_property_rules"
_BINARY_RULES += " kernel/binary/test_theory_rules"
_CLASS_RULES = "kernel/classes/test_rules kernel/classes/test_guards kernel/classes/test_premises"
_DECISIONS = (
    "kernel/classes/test_decisions kernel/classes/test_decision_checks kernel/classes/test_kinks "
    "kernel/classes/test_optimum kernel/classes/test_statements kernel/classes/test_variants"
)
_THEORY = "kernel/theory/test_rules kernel/theory/test_language kernel/theory/test_statement"
_KILLERS = {
    "text/source text/parser text/reading": _TEXT,
    "meter": "kernel/test_meter",
    "proofs": "kernel/test_rules kernel/test_kinds",
    "rules": "kernel/test_rules",
    "roots": "kernel/test_roots",
    "findings statements encoding certificate binary/statement": _CERTIFICATES,
    "functions": "kernel/test_identities kernel/test_evaluation kernel/test_limits",
    "balls germs": "kernel/test_limits kernel/test_identities",
    "signs atoms calculus normal context spans": "kernel/test_evaluation kernel/test_identities",
    "terms algebra": "kernel/test_evaluation kernel/test_sizes robustness/test_memory",
    "binary/shapes binary/minimisers binary/properties binary/property_rules": _BINARY_RULES,
    "binary/sigmoid": "kernel/binary/test_property_rules",
    "compare/statement compare/findings compare/rules compare/pairs": (
        "kernel/compare/test_statement kernel/compare/test_regression kernel/test_examples"
    ),
    "cfm/statement cfm/findings cfm/rules": "kernel/cfm/test_rules",
    "text/claims": "kernel/text/test_derivatives analysis/test_calculation",
    "theory/language theory/lemmas theory/logic theory/results": _THEORY,
    "theory/reading": "kernel/theory/test_reading",
    "theory/statement theory/witness": (
        "kernel/theory/test_statement analysis/theory/test_examples "
        "analysis/theory/test_assumed_derivatives"
    ),
    "classes/binary classes/claims classes/closed classes/separable classes/slopes": _CLASS_RULES,
    "classes/composition classes/coupled classes/rewriting": (
        f"{_CLASS_RULES} kernel/classes/test_decisions kernel/classes/test_decision_checks"
    ),
    "classes/model classes/statement": (
        f"{_CLASS_RULES} kernel/classes/test_statements kernel/classes/test_noise "
        "kernel/test_examples"
    ),
    "regression/minimisers regression/model regression/properties regression/statistics": (
        "kernel/regression/test_rules kernel/regression/test_statement"
    ),
    "regression/findings regression/pieces regression/reading regression/statement": (
        "kernel/regression/test_statement kernel/regression/test_rules"
    ),
    "binary/findings binary/theory": "kernel/binary/test_theory_rules",
    "compare/regression": "kernel/compare/test_regression",
    "classes/decisions classes/findings classes/kinks classes/lists classes/noise": _DECISIONS,
    "classes/pairs classes/stationary classes/variants": _DECISIONS,
    "classes/optimum/boxes classes/optimum/ranges classes/optimum/rules classes/optimum/written": (
        "kernel/classes/test_optimum kernel/classes/test_optimum_checks"
    ),
    "classes/scores": "kernel/classes/test_scores",
    "classes/sums": f"{_CLASS_RULES} kernel/classes/test_sums",
    "classes/language classes/reading classes/shifts": (
        "kernel/classes/test_reading kernel/classes/test_statements kernel/classes/test_noise"
    ),
}
# No proof rests on these, and a mutant of their locks would wait for ever.
NOT_MUTATED = ("caching", "precision")
TESTS = {module: tests.split() for modules, tests in _KILLERS.items() for module in modules.split()}


def files_for(module):
    return [Path(__file__).parents[1] / f"{name}.py" for name in TESTS[module]]


def harmless():
    """The reason why each listed mutant weakens no check."""
    return {
        name: reason
        for file in Path(__file__).parent.glob("harmless*.toml")
        for reason, names in tomllib.loads(file.read_text("utf-8")).items()
        for name in names
    }
