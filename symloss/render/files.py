"""Writes output files so that a failure never leaves half of one."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from symloss.kernel.errors import InputError


def write_file(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Replace the file's content all at once. Text is written as UTF-8."""
    data = content.encode() if isinstance(content, str) else content
    try:
        if Path(path).exists() and not Path(path).is_file():
            Path(path).write_bytes(data)  # a pipe or a device, which cannot be replaced
        else:
            _replace(Path(path).resolve(), data)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def _replace(target: Path, data: bytes) -> None:
    draft = target.with_name(f".symloss-{os.urandom(6).hex()}")
    try:
        draft.write_bytes(data)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
