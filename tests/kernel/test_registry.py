"""Every rule has a test of a false use, and everything that is trusted is documented."""

import ast
import inspect
import re
from pathlib import Path

import pytest

from symloss.kernel import certificate
from symloss.kernel.proofs import RULES

ROOT = Path(__file__).parents[2]
KERNEL = Path(certificate.__file__).parent


def misused_rules():
    """The names given to ``pytest.mark.false_use``, or to the helpers in uses.py that apply it."""
    for path in (ROOT / "tests").rglob("test_*.py"):
        text = path.read_text(encoding="utf-8")
        for node in ast.walk(ast.parse(text)) if "false_use" in text else ():
            match node:
                case ast.Call(func=ast.Attribute(attr="false_use"), args=args):
                    yield from (arg.value for arg in args if isinstance(arg, ast.Constant))
                case ast.Call(
                    func=ast.Name(id="false_use" | "misuse"), args=[ast.Constant(value=name), *_]
                ):
                    yield name


def first_column(heading):
    page = (ROOT / "docs" / "trust.md").read_text(encoding="utf-8")
    section = page.partition(f"## {heading}\n")[2].partition("\n## ")[0]
    return re.findall(r"^\| (.+?) \|", section, re.MULTILINE)[1:]


def test_every_rule_has_a_test_of_a_false_use():
    assert sorted(RULES.keys() - set(misused_rules())) == []


def headings(name):
    return re.findall(r"^(Conclusion|Premises|Side conditions|Why):", inference(name), re.MULTILINE)


def inference(name):
    return inspect.getdoc(RULES[name].premises)


@pytest.mark.parametrize("name", sorted(RULES))
def test_a_rule_is_written_as_an_inference(name):
    title, gap, first, *_ = inference(name).splitlines()
    assert title.endswith(".")
    assert gap == ""
    assert first.startswith("Conclusion:")
    assert headings(name) in (
        ["Conclusion", "Premises", "Why"],
        ["Conclusion", "Premises", "Side conditions", "Why"],
    )


@pytest.mark.parametrize("name", sorted(RULES))
def test_a_rule_names_the_lemmas_that_it_lists_and_no_other(name):
    text = " ".join(inference(name).lower().split())
    named = {lemma for lemma in first_column("Lemmas") if lemma.lower() in text}
    assert named == set(RULES[name].lemmas)


def test_the_documented_lemmas_are_those_that_the_rules_use():
    used = {lemma for rule in RULES.values() for lemma in rule.lemmas}
    assert sorted(first_column("Lemmas")) == sorted(used)


def test_the_documented_files_are_the_kernel():
    listed = re.findall(r"`(.+?)`", " ".join(first_column("The kernel")))
    parts = [path.name + "/" * path.is_dir() for path in KERNEL.iterdir()]
    assert sorted(listed) == sorted(part for part in parts if not part.startswith(("_", ".")))
