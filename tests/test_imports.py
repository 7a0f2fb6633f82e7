"""No module imports itself by way of others, even inside a function."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parents[1]
DISPLAY_HOOK = "symloss.losses.display"


def imported(node):
    """The dotted names that are imported when the code runs."""
    if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
        return
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    if isinstance(node, ast.ImportFrom):
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    for child in ast.iter_child_nodes(node):
        yield from imported(child)


def test_the_display_hook_is_the_only_cycle():
    paths = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
        for path in (ROOT / "symloss").rglob("*.py")
    }
    graph = {}
    for module, path in paths.items():
        names = imported(ast.parse(path.read_bytes()))
        graph[module] = {name if name in paths else name.rpartition(".")[0] for name in names}
    assert "symloss.render.reports.markdown" in graph.pop(DISPLAY_HOOK)
    order = list(TopologicalSorter(graph).static_order())  # a cycle raises, and is named
    assert order.index("symloss.kernel.terms") < order.index("symloss.api")
