"""Output files are replaced whole or not at all."""

from pathlib import Path

import pytest

from symloss import InputError
from symloss.render.files import write_file


def test_a_file_is_replaced_and_keeps_its_mode(tmp_path):
    path = tmp_path / "out"
    path.write_text("old")
    path.chmod(0o600)
    mode = path.stat().st_mode
    write_file(path, "né")
    assert (path.read_bytes(), path.stat().st_mode) == ("né".encode(), mode)


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path, monkeypatch):
    def disk_full(draft, data):
        draft.write_text("ha")
        raise OSError(28, "No space left on device")

    path = tmp_path / "out"
    path.write_text("old")
    monkeypatch.setattr(Path, "write_bytes", disk_full)
    with pytest.raises(InputError, match="No space left"):
        write_file(path, "new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
