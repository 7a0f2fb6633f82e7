"""Runs every notebook, whose cells hold the assertions, and checks what is stored of each."""

import json
import re
import runpy
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[2] / "notebooks"
NOTEBOOKS = pytest.mark.parametrize("path", sorted(FOLDER.glob("*.ipynb")), ids=lambda x: x.stem)


@NOTEBOOKS
def test_it_runs_without_errors_or_warnings(path, monkeypatch):
    packages = ["nbclient", "ipykernel", "ipywidgets", "matplotlib"]
    for package in packages + ["torch"] * ("import torch" in path.read_text(encoding="utf-8")):
        pytest.importorskip(package)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    notebook = runpy.run_path(str(FOLDER / "refresh.py"))["executed"](path)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert outputs
    assert [output.text for output in outputs if "Warning" in output.get("text", "")] == []


@NOTEBOOKS
def test_it_is_stored_with_outputs_and_assertions(path):
    text = path.read_text(encoding="utf-8")
    cells = [cell for cell in json.loads(text)["cells"] if cell["cell_type"] == "code"]
    assert [cell["execution_count"] for cell in cells] == list(range(1, len(cells) + 1))
    assert any(cell["outputs"] for cell in cells)
    assert any("assert " in "".join(cell["source"]) for cell in cells)
    assert not re.search(r"[\s\"'(]/(tmp|home|root|usr)/", text)
