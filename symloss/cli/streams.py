"""Standard streams that cannot stop a command halfway.

A command saves its certificate and chooses its exit status after it has printed. It must still do
both when the reader, such as ``head``, has gone, or the disk is full.
"""

from __future__ import annotations

import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

# Windows reports a closed pipe as an invalid argument.
_READER_GONE = (errno.EPIPE, errno.EINVAL) if os.name == "nt" else (errno.EPIPE,)


class _Forgiving(io.FileIO):
    """Drops everything from the first write that fails, and keeps that error."""

    error: OSError | None = None

    def write(self, data: Any, /) -> int:
        rest = memoryview(data)
        while rest and self.error is None:
            try:
                rest = rest[os.write(self.fileno(), rest) :]
            except OSError as error:
                self.error = error
        return len(data)


@contextmanager
def forgiving(name: str) -> Iterator[list[OSError]]:
    """Guard ``"stdout"`` or ``"stderr"``. Afterwards, the list has any error that lost output."""
    errors: list[OSError] = []
    original = getattr(sys, name)
    if original is None:  # the shell closed it, as with >&-
        file = _Forgiving(os.devnull, "w")
    elif original is getattr(sys, f"__{name}__") and not original.isatty():
        original.flush()
        file = _Forgiving(original.fileno(), "w", closefd=False)
    else:  # a terminal, or a stream of the program that calls us
        yield errors
        return
    guarded = io.TextIOWrapper(
        file,  # with no buffer between, which would write its content again after a Ctrl-C
        encoding=getattr(original, "encoding", "utf-8"),
        errors="backslashreplace",
        line_buffering=True,
    )
    setattr(sys, name, guarded)
    try:
        yield errors
    finally:
        setattr(sys, name, original)
        guarded.flush()
        if file.error is not None and file.error.errno not in _READER_GONE:
            errors.append(file.error)
