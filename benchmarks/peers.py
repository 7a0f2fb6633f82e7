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
from symloss.kernel.statements import ClaimStatement
from symloss.kernel.terms import all_of
from symloss.kernel.text.parser import parse_condition
from symloss.kernel.text.reading import Claim, read_claim
from symloss.search.budget import Budget, Unknown
from symloss.search.claims import decide

CORPUS = Path(__file__).parents[1] / "tests" / "corpus" / "inequalities.json"
PACKAGES = {"sympy": "sympy", "z3": "z3-solver", "cvc5": "cvc5"}
OURS = ("symloss, from text", "symloss, parsed")
_TRUTH = {"proved": True, "refuted": False}
WARM_UP = [
    {"claim": "exp(t) + t**2 > 1", "where": ["t > 0"]},
    {"claim": "t**2 - t > 0", "where": ["0 < t < 2"]},
]


def _from_text(case):
    try:
        return _TRUTH.get(symloss.prove(case["claim"], case["where"]).verdict)
    except symloss.InputError:
        return None


def _parsed(statement):
    outcome = decide(statement, Budget())
    return None if isinstance(outcome, Unknown) else _TRUTH[outcome.finding["verdict"]]


def prepare(tool, case):
    """Input is translated before the clock starts, except for symloss from text."""
    if tool == OURS[0]:
        return partial(_from_text, case)
    if tool == OURS[1]:
        try:
            statement = ClaimStatement({"claim": case["claim"], "where": case["where"]})
        except symloss.InputError:
            return lambda: None
        return partial(_parsed, statement)
    # The other tools get a claim that symloss refuses, such as one with an idle hypothesis.
    try:
        reading = read_claim(case)
    except symloss.InputError:
        domain = all_of(*map(parse_condition, case["where"]))
        reading = Claim(parse_condition(case["claim"]), domain, {})
    return plain_sympy.prepare(reading) if tool == "sympy" else smt.prepare(reading, tool)


def answers(tool, cases, seconds):
    for case in WARM_UP:
        prepare(tool, case)()
    return timed(lambda ask: ask(), [prepare(tool, case) for case in cases], seconds)


def _ratio(results, ours, truths):
    """The median, over the claims that both get right, of one's time over the other's."""
    rows = zip(results, ours, truths, strict=True)
    return median(theirs / mine for (x, theirs), (y, mine), truth in rows if x == y == truth)


def summary(tool, results, cases):
    truths, own = [case["truth"] for case in cases], results[tool]
    right = [seconds for (x, seconds), truth in zip(own, truths, strict=True) if x == truth]
    unknown = sum(answer is None for answer, _ in own)
    return [
        f"{tool} {version(PACKAGES[tool])}" if tool in PACKAGES else tool,
        len(right),
        len(cases) - len(right) - unknown,
        unknown,
        f"{1000 * median(right):.1f} ms",
        f"{sum(seconds for _, seconds in own):.1f} s",
        *(f"{_ratio(own, results[ours], truths):.1f}" for ours in OURS),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tools", nargs="*", default=list(PACKAGES), help="beside symloss")
    parser.add_argument("--seconds", type=float, default=2, help="of processor time for each claim")
    parser.add_argument(
        "--corpus", type=Path, default=CORPUS, help="a JSON list of id, claim, where and truth"
    )
    options = parser.parse_args()
    cases = json.loads(options.corpus.read_text(encoding="utf-8"))
    tools = [*OURS, *options.tools]
    if missing := [tool for tool in options.tools if not find_spec(tool)]:
        parser.error(f"{' and '.join(missing)} not found: pip install '.[benchmarks]'")
    with ProcessPoolExecutor(2) as pool:
        work = partial(answers, cases=cases, seconds=options.seconds)
        results = dict(zip(tools, pool.map(work, tools), strict=True))
    header = ["tool", "right", "wrong", "unknown", "median when right", "total"]
    print_table(
        [*header, "ratio to text", "ratio to parsed"],
        [summary(tool, results, cases) for tool in tools],
    )
    for tool in tools:
        pairs = zip(cases, results[tool], strict=True)
        if wrong := [case["id"] for case, (answer, _) in pairs if answer == (not case["truth"])]:
            print(f"\n{tool} is wrong on: {', '.join(wrong)}")


if __name__ == "__main__":
    main()
