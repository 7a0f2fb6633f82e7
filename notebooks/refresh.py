"""Runs notebooks and stores their outputs: ``python notebooks/refresh.py [NOTEBOOK...]``."""

import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient


def executed(path):
    """The notebook with fresh outputs, and with nothing that differs from one run to the next."""
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(
        notebook,
        timeout=600,
        record_timing=False,
        store_widget_state=False,
        coalesce_streams=True,
        resources={"metadata": {"path": str(path.parent)}},
    ).execute()
    notebook.metadata.language_info = {"name": "python"}
    for cell in notebook.cells:
        for output in cell.get("outputs", []):  # a stored widget is its picture
            output.get("data", {}).pop("application/vnd.jupyter.widget-view+json", None)
    return notebook


if __name__ == "__main__":
    for path in map(Path, sys.argv[1:] or sorted(Path(__file__).parent.glob("*.ipynb"))):
        nbformat.write(executed(path), path)
        print(path)
