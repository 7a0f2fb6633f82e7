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
CORRECTED = """
    HP-3 HP-4 HP-grad HP-10 HP-11 HP-12 HP-12-incr HP-13 HP-3.1-iff HP-mlp HP-15 HP-19 HP-21-min
    HP-21-zero HP-22 HP-23-info HP-3.4-nec HP-3.4.1-root HP-3.4.1-Rinf HP-3.4.1-rank HP-25 HP-31
    HP-32-min HP-26-zero HP-39 HP-40 HP-40-min HP-35-zero HP-44 HP-4-pos HP-4-nograd HP-4-kink
    HP-4-noform HP-tab3 HP-4-goal HP-4-noprob HP-4.1 HP-47 HP-48 HP-49 HP-4.2-any HP-4.2-nonlin
    HP-4.2-onlyif HP-4.2-equal HP-4.2-boundary HP-4.2-fail HP-50 HP-53 HP-54 HP-5-case2 HP-6-nec
    GMS-2 GMS-3-nec GMS-3-extremum GMS-4-nec GMS-pole GMS-ML-2 GMS-6 GMS-6-MMI GMS-ML-all
    GMS-MDL GMS-model
""".split()  # noqa: SIM905
DAMAGED_IN_OUR_COPY = {"HP-31", "HP-39", "HP-44", "HP-50", "HP-53", "HP-54"}
FOLDER = Path(__file__).parent


def reported(folder, *options):
    """The papers' ids in the report. The proofs are only set up here, since they run anyway."""
    report = folder / "claims.json"
    command = ["pytest", str(FOLDER), "--setup-only", "-q", "--symloss-report", str(report)]
    subprocess.run([sys.executable, "-m", *command, *options], check=True, capture_output=True)
    ids = (claim["id"] for claim in json.loads(report.read_text(encoding="utf-8"))["claims"])
    return sorted(name for name in ids if not name.startswith("D-"))


def test_the_report_holds_all_109_claims(tmp_path):
    assert len({*AS_PRINTED, *CORRECTED}) == 109
    assert reported(tmp_path) == sorted(AS_PRINTED + CORRECTED)


def test_just_the_false_and_the_incomplete_ones_are_corrected(tmp_path):
    assert reported(tmp_path, "-m", "claim(corrected=True)") == sorted(CORRECTED)


def test_the_errata_list_those_that_are_not_damage_to_our_copy():
    page = (FOLDER.parent / "docs" / "errata.md").read_text(encoding="utf-8")
    cells = re.findall(r"^\| ((?:HP|GMS)-.+?) \|", page, re.MULTILINE)
    listed = [name for cell in cells for name in cell.split(", ")]
    assert sorted(listed) == sorted(set(CORRECTED) - DAMAGED_IN_OUR_COPY)
