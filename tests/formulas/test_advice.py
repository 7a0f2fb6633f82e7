"""The advice on refused text lies outside the kernel, which refuses the same text without it."""

import ast
import subprocess
import sys
from pathlib import Path

import symloss.kernel
from symloss.formulas import advice

KERNEL = Path(symloss.kernel.__file__).parent


def test_each_kind_of_mistake_that_the_kernel_names_has_advice():
    named = set()
    for path in KERNEL.parent.rglob("*.py"):
        text = path.read_text(encoding="utf-8")
        if ".mistake(" in text:
            for node in ast.walk(ast.parse(text)):
                match node:
                    case ast.Call(func=ast.Attribute(attr="mistake"), args=[kind, *_]):
                        named.add(kind.value)
    assert named == {*advice._FIXED, *advice._WORDED, "missing role"}


def test_the_kernel_alone_says_what_is_wrong_and_where():
    code = "from symloss.kernel.text.parser import parse_formula; parse_formula('1 + Log(q)')"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert run.stderr.endswith("unknown function Log\n  1 + Log(q)\n      ^^^\n")
