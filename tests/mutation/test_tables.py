"""The tables of mutation testing are in step with the kernel."""

from tests.mutation.mutants import mutants
from tests.mutation.tables import KERNEL, NOT_MUTATED, TESTS, files_for, harmless


def test_every_module_with_a_function_has_tests_to_kill_its_mutants():
    modules = [
        path.relative_to(KERNEL).with_suffix("").as_posix()
        for path in KERNEL.rglob("*.py")
        if "def " in path.read_text(encoding="utf-8")
    ]
    assert sorted(modules) == sorted([*TESTS, *NOT_MUTATED])
    assert [path for module in TESTS for path in files_for(module) if not path.exists()] == []


def test_every_harmless_entry_names_a_mutant():
    names = {m.name for module in TESTS for m in mutants(module, KERNEL / f"{module}.py")}
    assert sorted(harmless().keys() - names) == []
