"""symloss, SymPy, z3 and cvc5 on the same claims, in one run: ``python -m benchmarks.peers``."""

import argparse
import json
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from statistics import median

import symloss
from benchmarks import plain_sympy, smt
from benchmarks.timing import print_table, timed
from symloss.kernel.reading import read_claim

CORPUS = Path(__file__).parents[1] / "tests" / "corpus" / "inequalities.json"
PACKAGES = {"sympy": "sympy", "z3": "z3-solver", "cvc5": "cvc5", "symloss": None}
WARM_UP = [
    {"claim": "exp(t) + t**2 > 1", "where": ["t > 0"]},
    {"claim": "t**2 - t > 0", "where": ["0 < t < 2"]},
]


def _ask_symloss(case):
    return {"proved": True, "refuted": False}.get(
        symloss.prove(case["claim"], case["where"]).verdict
    )


def prepare(tool, case):
    """The peers' input is translated before the clock starts. symloss starts from the text."""
    if tool == "symloss":
        return partial(_ask_symloss, case)
    reading = read_claim(case)
    return plain_sympy.prepare(reading) if tool == "sympy" else smt.prepare(reading, tool)


def answers(tool, cases, seconds):
    for case in WARM_UP:
        prepare(tool, case)()
    return timed(lambda ask: ask(), [prepare(tool, case) for case in cases], seconds)


def summary(tool, results, ours, cases):
    truths = [case["truth"] for case in cases]
    right = [seconds for (x, seconds), truth in zip(results, truths, strict=True) if x == truth]
    unknown = sum(answer is None for answer, _ in results)
    ratios = [
        theirs / mine
        for (answer, theirs), (own, mine), truth in zip(results, ours, truths, strict=True)
        if answer == own == truth
    ]
    return [
        f"{tool} {version(PACKAGES[tool])}" if PACKAGES[tool] else tool,
        len(right),
        len(cases) - len(right) - unknown,
        unknown,
        f"{1000 * median(right):.1f} ms",
        f"{sum(seconds for _, seconds in results):.1f} s",
        f"{median(ratios):.1f}",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tools", nargs="*", default=list(PACKAGES), help="beside symloss")
    parser.add_argument("--seconds", type=float, default=2, help="of processor time for each claim")
    options = parser.parse_args()
    cases = json.loads(CORPUS.read_text(encoding="utf-8"))
    tools = list(dict.fromkeys([*options.tools, "symloss"]))
    if missing := [tool for tool in tools if not find_spec(tool)]:
        parser.error(f"{' and '.join(missing)} not found: pip install '.[benchmarks]'")
    with ProcessPoolExecutor(2) as pool:
        work = partial(answers, cases=cases, seconds=options.seconds)
        results = dict(zip(tools, pool.map(work, tools), strict=True))
    print_table(
        ["tool", "right", "wrong", "unknown", "median when right", "total", "time / symloss's"],
        [summary(tool, results[tool], results["symloss"], cases) for tool in reversed(tools)],
    )
    for tool in tools:
        pairs = zip(cases, results[tool], strict=True)
        if wrong := [case["id"] for case, (answer, _) in pairs if answer == (not case["truth"])]:
            print(f"\n{tool} is wrong on: {', '.join(wrong)}")


if __name__ == "__main__":
    main()
