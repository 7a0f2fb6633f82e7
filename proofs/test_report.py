"""Every mathematical claim of the two papers has a proof, under its id and with its status."""

import json
import re
import subprocess
import sys
from pathlib import Path

AS_PRINTED = """
    HP-2-bayes HP-2-suff HP-7 HP-8 HP-9 HP-13-proper HP-capacity HP-scale HP-18 HP-20 HP-21
    HP-23 HP-24 HP-3.4-rank HP-3.4.1-R2 HP-3.4.1-id HP-3.4.1-R1 HP-fig2 HP-3.4.2 HP-3.4.2-rank
    HP-fn1 HP-28 HP-29 HP-3.5-equal HP-3.5-soft HP-3.5-rev HP-fig3 HP-30 HP-32 HP-weight HP-37
    HP-38 HP-43 HP-45 HP-46 HP-4.2-linear HP-51 HP-52 HP-5-case1 HP-5-PAC GMS-2-binary
    GMS-3-suff GMS-4-suff GMS-5 GMS-ex-MSE GMS-ex-CE GMS-ML-indep
""".split()  # noqa: SIM905
WITH_A_REMARK = """
    HP-4 HP-10 HP-mlp HP-19 HP-21-zero HP-26-zero HP-35-zero HP-22 HP-3.4.1-Rinf HP-25
    HP-4-noprob HP-4.2-nonlin GMS-3-extremum GMS-pole GMS-model
""".split()  # noqa: SIM905
CORRECTED = """
    HP-3 HP-grad HP-11 HP-12 HP-12-incr HP-13 HP-3.1-iff HP-15 HP-21-min HP-23-info HP-3.4-nec
    HP-3.4.1-root HP-3.4.1-rank HP-32-min HP-40 HP-40-min HP-4-pos HP-4-nograd HP-4-kink
    HP-4-noform HP-tab3 HP-4-goal HP-4.1 HP-47 HP-48 HP-49 HP-4.2-any HP-4.2-onlyif HP-4.2-equal
    HP-4.2-boundary HP-4.2-fail HP-5-case2 HP-6-nec GMS-2 GMS-3-nec GMS-4-nec GMS-ML-2 GMS-6
    GMS-6-MMI GMS-ML-all GMS-MDL
""".split()  # noqa: SIM905
DAMAGED_IN_OUR_COPY = ["HP-31", "HP-39", "HP-44", "HP-50", "HP-53", "HP-54"]
CLAIMS = AS_PRINTED + WITH_A_REMARK + CORRECTED + DAMAGED_IN_OUR_COPY
FOLDER = Path(__file__).parent


def reported(folder, *options):
    """The papers' ids in the report. The proofs are only set up here, since they run anyway."""
    report = folder / "claims.json"
    command = ["pytest", str(FOLDER), "--setup-only", "-q", "--symloss-report", str(report)]
    subprocess.run([sys.executable, "-m", *command, *options], check=True, capture_output=True)
    ids = (claim["id"] for claim in json.loads(report.read_text(encoding="utf-8"))["claims"])
    return sorted(name for name in ids if not name.startswith("D-"))


def test_the_report_holds_all_109_claims(tmp_path):
    assert len(set(CLAIMS)) == 109
    assert reported(tmp_path) == sorted(CLAIMS)


def test_just_the_false_and_the_incomplete_ones_are_corrected(tmp_path):
    assert reported(tmp_path, "-m", "claim(corrected=True)") == sorted(CORRECTED)


def listed(text):
    cells = re.findall(r"^\| ((?:HP|GMS)-.+?) \|", text, re.MULTILINE)
    return sorted(name for cell in cells for name in cell.split(", "))


def test_the_errata_fault_just_the_corrected_claims():
    page = (FOLDER.parent / "docs" / "errata.md").read_text(encoding="utf-8")
    faults, remarks = page.split("## Right, with a remark")
    assert listed(faults) == sorted(CORRECTED)
    assert listed(remarks) == sorted(WITH_A_REMARK)


def test_the_readme_has_the_counts():
    page = (FOLDER / "README.md").read_text(encoding="utf-8")
    counts = dict(re.findall(r"^\| `(\w+)` \| (\d+) \|", page, re.MULTILINE))
    proved = len(CLAIMS) - len(CORRECTED) - 1
    assert counts == {"proved": str(proved), "corrected": str(len(CORRECTED)), "assumed": "1"}
