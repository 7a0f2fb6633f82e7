"""Assertions for a test suite: ``from symloss.testing import assert_property``.

Each name is imported when it is first used, so that the pytest plugin stays light.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from symloss.testing.assertions import assert_proved as assert_proved
    from symloss.testing.assertions import assert_refuted as assert_refuted
    from symloss.testing.assertions import assert_unproved as assert_unproved
    from symloss.testing.assertions import assume as assume
    from symloss.testing.code import assert_implements as assert_implements
    from symloss.testing.losses import assert_exactly_when as assert_exactly_when
    from symloss.testing.losses import assert_lacks as assert_lacks
    from symloss.testing.losses import assert_never as assert_never
    from symloss.testing.losses import assert_optimum as assert_optimum
    from symloss.testing.losses import assert_property as assert_property
    from symloss.testing.regression import assert_statistic as assert_statistic

_HOMES = {
    "assert_proved": "assertions",
    "assert_refuted": "assertions",
    "assert_unproved": "assertions",
    "assert_property": "losses",
    "assert_lacks": "losses",
    "assert_never": "losses",
    "assert_exactly_when": "losses",
    "assert_optimum": "losses",
    "assert_statistic": "regression",
    "assume": "assertions",
    "assert_implements": "code",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'symloss.testing' has no attribute {name!r}")
    return getattr(import_module(f"symloss.testing.{_HOMES[name]}"), name)
