"""The ``false_use`` mark, which ties each of the kernel's rules to a test that misuses it."""

from pkgutil import resolve_name

import pytest

from symloss.kernel.certificate import STATEMENTS
from symloss.kernel.proofs import RULES

for statement in STATEMENTS.values():
    resolve_name(statement)  # registers its rules


def pytest_configure(config):
    config.addinivalue_line("markers", "false_use(*rules): the test rejects a false use of these")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """Fail a marked test that never applies a rule that it names."""
    names = {name for mark in item.iter_markers("false_use") for name in mark.args}
    originals, applied = {name: RULES[name] for name in names}, set()

    def watched(rule):
        def premises(*args):
            applied.add(rule.name)
            return rule.premises(*args)

        return rule._replace(premises=premises)

    RULES.update({name: watched(rule) for name, rule in originals.items()})
    try:
        result = yield
    finally:
        RULES.update(originals)
    assert applied == names, f"the test never applies {sorted(names - applied)}"
    return result
