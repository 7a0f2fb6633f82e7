"""Runs symloss from a fresh clone, with nothing installed but Python 3.11 or later.

    python3 run.py analyze "(q-y)**2"     any symloss command
    python3 run.py test [pytest options]  the tests, the proofs and the examples in the docs
    python3 run.py test --quick           the quick tier

The first run installs into .venv beside this file, or into the folder named by SYMLOSS_VENV.
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = Path(os.environ.get("SYMLOSS_VENV", ROOT / ".venv")).resolve()
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(extras: str) -> None:
    """Install the checkout, unless that was done since it moved or its requirements changed."""
    state = (ROOT / "pyproject.toml").read_bytes() + f"{ROOT}{extras}".encode()
    stamp = VENV / f"installed-{hashlib.sha256(state).hexdigest()[:16]}"
    if stamp.exists():
        return
    print(f"Installing symloss into {VENV}", file=sys.stderr)
    if not PYTHON.exists():
        venv.create(VENV, with_pip=True)
    pip = [PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if subprocess.call([*pip, "--editable", f".{extras}"], cwd=ROOT, stdout=sys.stderr):
        sys.exit(f"The installation failed. If {VENV} is damaged, delete it and try again.")
    # pip does this for a copy, and where PYTHONDONTWRITEBYTECODE is set nothing else would.
    subprocess.call([PYTHON, "-m", "compileall", "-qq", ROOT / "symloss"])
    stamp.touch()


def main(arguments: list[str]) -> int:
    if arguments[:1] == ["test"]:
        install("[test]")
        pytest = [PYTHON, "-m", "pytest", "--numprocesses=auto", "--maxprocesses=4"]
        return subprocess.call([*pytest, *arguments[1:]], cwd=ROOT)
    install("")
    return subprocess.call([PYTHON, "-P", "-m", "symloss", *arguments])


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("symloss needs Python 3.11 or later.")
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
