"""Builds the example paper as paper/build/paper.pdf. It needs pdflatex and the plot extra."""

import subprocess
import sys
from pathlib import Path

import symloss

HERE = Path(__file__).parent
BUILD = HERE / "build"
POWER = "w*y*(1 - q**a)/a + (1 - y)*(1 - (1 - q)**a)/a"
MARGINS = {
    "hinge": "hinge",
    "squared hinge": "squared-hinge",
    "exponential": "exponential",
    "logistic": "logistic",
    "sigmoid": "sigmoid-loss",
}


def write_parts() -> None:
    margins = {label: symloss.analyze(name, all=True) for label, name in MARGINS.items()}
    parts = {
        "binary": symloss.derive(
            POWER,
            ["0 < a < 1", "w > 0"],
            results="convex,optimum,posterior,proper,calibrated",
            title="A weighted power loss",
            label="prop:power",
        ),
        "classes": symloss.derive(
            "weighted-cross-entropy",
            classes="any",
            results="optimum,posterior,convex",
            title="Weighted cross entropy",
            label="prop:classes",
        ),
        "regression": symloss.derive(
            "(z - y)**2/y",
            "y > 0",
            regression=True,
            results="optimum,learns_mean,convex",
            title="Relative squared error",
            label="prop:relative",
        ),
        "inequality": symloss.derive(
            symloss.prove("log(1 + x) < x", "x > 0"), label="prop:tangent"
        ),
    }
    for name, part in parts.items():
        (BUILD / f"{name}.tex").write_text(part.to_latex())
    (BUILD / "table.tex").write_text(symloss.table(margins, columns="theory").to_latex(width=400))
    optimum = symloss.plot(POWER, "w = 2", vary={"a": ["1/10", "1/2", "9/10"]})
    optimum.savefig(BUILD / "optimum.pdf")
    symloss.plot(margins, kind="psi").savefig(BUILD / "psi.pdf")


def typeset() -> None:
    command = ["pdflatex", "-interaction=nonstopmode", "-output-directory=build", "paper.tex"]
    for _ in range(2):  # the second run fills in the references
        run = subprocess.run(command, cwd=HERE, capture_output=True, text=True, check=False)
    if run.returncode or "Overfull" in run.stdout or "undefined" in run.stdout:
        sys.exit(run.stdout)


if __name__ == "__main__":
    BUILD.mkdir(exist_ok=True)
    write_parts()
    typeset()
    print(BUILD / "paper.pdf")
