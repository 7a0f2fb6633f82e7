"""The peak memory of the whole command on each corpus case: ``python -m benchmarks.memory``."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from benchmarks.timing import print_table

CORPUS = Path(__file__).parents[1] / "tests" / "corpus"


def peak(case):
    """The resident megabytes of the command's largest process."""
    words = ["prove", case["claim"]] if "claim" in case else ["analyze", case["loss"]]
    words += [word for text in case["where"] for word in ("--where", text)]
    words += [word for p in case.get("optimum", {}) for word in ("--at", p)]
    command = [sys.executable, "-m", "symloss", *words, "--json", "--timeout", "30"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1, 3):
        raise RuntimeError(f"the command failed on {case['id']}")
    return usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), case["id"]


def main():
    rows = []
    for name in ("inequalities", "losses"):
        cases = json.loads((CORPUS / f"{name}.json").read_text(encoding="utf-8"))
        with ThreadPoolExecutor(2) as pool:
            peaks = list(pool.map(peak, cases))
        typical, (largest, case) = median(size for size, _ in peaks), max(peaks)
        rows.append([name, len(cases), f"{typical:.0f} MB", f"{largest:.0f} MB", case])
    print_table(["corpus", "cases", "median", "largest", "on"], rows)


if __name__ == "__main__":
    main()
