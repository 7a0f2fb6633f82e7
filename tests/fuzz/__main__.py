"""Long runs of a fuzzer: ``python -m tests.fuzz claims 20000``. Each case has a seed of its own."""

import argparse
import faulthandler
import importlib
import random
import resource
import sys
import time
import traceback
from collections import Counter

from symloss.search import budget

FUZZERS = (
    "claims",
    "losses",
    "classes",
    "regression",
    "evaluation",
    "forgeries",
    "certificates",
    "texts",
)
MAX_MEMORY = 2**31  # bytes of address space
MAX_SECONDS = 120  # of processor time for one case


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz", description=__doc__)
    parser.add_argument("fuzzer", choices=FUZZERS)
    parser.add_argument("cases", type=int)
    parser.add_argument("--first", type=int, default=0, help="the seed of the first case")
    parser.add_argument("--seconds", type=float, help="for each search, in place of the usual")
    options = parser.parse_args()
    fuzzer = importlib.import_module(f"tests.fuzz.{options.fuzzer}")
    if options.seconds is not None:
        if not hasattr(fuzzer, "SECONDS"):
            parser.error(f"{options.fuzzer} takes no --seconds")
        fuzzer.SECONDS = options.seconds
    resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))
    faulthandler.enable()
    budget.monotonic = time.process_time  # so that a busy machine decides as many cases
    counts, slowest = Counter(), (0.0, 0)
    for done, seed in enumerate(range(options.first, options.first + options.cases), 1):
        start = time.process_time()
        # The operating system stops a case that hangs, even inside a library.
        resource.setrlimit(resource.RLIMIT_CPU, (int(start) + MAX_SECONDS, resource.RLIM_INFINITY))
        try:
            counts.update(fuzzer.run(random.Random(seed)))
        except Exception as error:
            counts["WRONG" if isinstance(error, AssertionError) else "CRASHED"] += 1
            print(f"seed {seed}:", traceback.format_exc(-3), flush=True)
        slowest = max(slowest, (time.process_time() - start, seed))
        if done % 250 == 0 or done == options.cases:
            tally = ", ".join(f"{count} {outcome}" for outcome, count in sorted(counts.items()))
            print(
                f"{done} cases: {tally}; slowest {slowest[0]:.1f} s (seed {slowest[1]})", flush=True
            )
    return int(counts["WRONG"] + counts["CRASHED"] > 0)


if __name__ == "__main__":
    sys.exit(main())
