"""The JSON of every named loss matches its snapshot, so that no change alters it unnoticed.

After a change that is meant to, write the snapshot again and read its diff:

    python -m tests.analysis.test_catalog
"""

import json
from pathlib import Path

import pytest

import symloss
from symloss.losses.catalog import CATALOG, CLASS_CATALOG

SNAPSHOT = Path(__file__).with_name("catalog.json")
CASES = [*CATALOG, *(f"{name} --classes 3" for name in CLASS_CATALOG)]


def answer(case):
    name, _, classes = case.partition(" --classes ")
    return symloss.analyze(name, classes=classes or None).to_dict()


@pytest.mark.parametrize("case", CASES)
def test_the_json_is_as_in_the_snapshot(case):
    assert answer(case) == json.loads(SNAPSHOT.read_text(encoding="utf-8"))[case]


if __name__ == "__main__":
    rows = [f"{json.dumps(case)}: {json.dumps(answer(case))}" for case in CASES]
    SNAPSHOT.write_text("{\n" + ",\n".join(rows) + "\n}\n", encoding="utf-8")
