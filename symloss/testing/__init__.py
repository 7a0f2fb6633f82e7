"""Assertions for a test suite: ``from symloss.testing import assert_property``.

Each name is imported when it is first used, so that the pytest plugin stays light.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from symloss.testing.assertions import assert_lacks as assert_lacks
    from symloss.testing.assertions import assert_optimum as assert_optimum
    from symloss.testing.assertions import assert_property as assert_property
    from symloss.testing.assertions import assert_proved as assert_proved
    from symloss.testing.assertions import assert_refuted as assert_refuted
    from symloss.testing.assertions import assert_unproved as assert_unproved
    from symloss.testing.assertions import assume as assume
    from symloss.testing.code import assert_implements as assert_implements

_HOMES = {
    "assert_proved": "assertions",
    "assert_refuted": "assertions",
    "assert_unproved": "assertions",
    "assert_property": "assertions",
    "assert_lacks": "assertions",
    "assert_optimum": "assertions",
    "assume": "assertions",
    "assert_implements": "code",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'symloss.testing' has no attribute {name!r}")
    return getattr(import_module(f"symloss.testing.{_HOMES[name]}"), name)
