"""Keeps the caches from growing for as long as a process goes on to new problems.

Each cache holds a limited number of entries, but an entry such as a context has tables of its own,
which grow while it is in use. Nearly all of that is terms, so their number measures it.
"""

from __future__ import annotations

import sys

from symloss.kernel.terms import terms_in_use

MAX_CACHED_TERMS = 20_000  # about 50 MB, with all that the caches know about them

_kept = 0  # terms that outlived the last clearing, such as those in the user's results


def trim_caches() -> None:
    """Empty the caches if they have grown large. That changes no result, and costs little time."""
    global _kept
    in_use = terms_in_use()
    if in_use > _kept + MAX_CACHED_TERMS:
        clear_caches()
        _kept = terms_in_use()
    else:
        _kept = min(_kept, in_use)


def clear_caches() -> None:
    """Empty every ``lru_cache`` at the top level of one of symloss's modules."""
    for name, module in sys.modules.copy().items():
        if name.startswith("symloss."):
            for value in vars(module).copy().values():
                if hasattr(type(value), "cache_clear") and value.cache_info().maxsize is not None:
                    value.cache_clear()
