"""``symloss prove`` and ``symloss verify``."""

from __future__ import annotations

import sys
from pathlib import Path

import click

from symloss.analysis import claims
from symloss.cli import terminal
from symloss.cli.common import (
    REFUTED,
    FormulaCommand,
    exit_status,
    json_option,
    print_json,
    result_options,
    save_certificate,
    where_option,
)
from symloss.cli.examples import example_option
from symloss.formulas.latex.tokens import is_latex
from symloss.kernel.errors import InputError, Rejected
from symloss.losses.text import as_text
from symloss.render.reports.verdict import certificate_report, claim_report
from symloss.results.verdict import SCHEMA, Verdict


@click.command(cls=FormulaCommand)
@click.argument("claim")
@where_option
@click.option("--find", metavar="NAME", help="Find the values of a parameter for which it holds.")
@click.option("--proof", is_flag=True, help="Print a written proof in place of the report.")
@click.option(
    "-o",
    "file",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Save a written proof, as .tex, .md or .txt.",
)
@example_option
@result_options
def prove(
    claim: str,
    where: tuple[str, ...],
    find: str | None,
    proof: bool,
    file: Path | None,
    example: dict[str, str],
    as_json: bool,
    timeout: float | None,
    certificate: Path | None,
) -> None:
    """Prove that CLAIM is defined and true at every point, or find a point where it is not.

    A name that --where does not bound ranges over all real numbers. A proof comes with a point of
    the range, which shows that the range is not empty.

    \b
      symloss prove "log(x) <= x - 1" --where "x>0"
      symloss prove "log(1 + x) <= c*x" --where "x>0" --find c
    """
    if proof and as_json:
        raise InputError("--proof and --json both print to stdout\nSave the proof with -o FILE.")
    style = _style_of(file)
    with terminal.progress(not as_json) as step:
        step("searching")
        verdict = claims.prove(claim, where, find=find, example=example, timeout=timeout)
    rewritten = [as_text(text) for text in (claim, *where) if is_latex(text)]
    is_written = (proof or file is not None) and verdict.theorem is not None
    if is_written:
        _write_proof(verdict, style, file, timeout)
    if as_json:
        read_as = {"read_as": rewritten} if rewritten else {}
        print_json({"schema": SCHEMA, **verdict.to_dict(), **read_as})
    elif file is not None or not is_written:
        terminal.emit(str(claim_report(verdict, rewritten)))
    if certificate:
        save_certificate(certificate, verdict.certificate)
    sys.exit(exit_status([verdict.verdict]))


# These two import what they need when they run, since a plain ``prove`` should start quickly.


def _style_of(file: Path | None) -> str:
    if file is None:
        return "text"
    from symloss.cli.documents import choose_style

    return choose_style(None, file, False, ("text", "markdown", "latex"))


def _write_proof(verdict: Verdict, style: str, file: Path | None, timeout: float | None) -> None:
    from symloss.api import derive
    from symloss.cli.documents import deliver

    deliver(getattr(derive(verdict, timeout=timeout), f"to_{style}")(), file)


@click.command()
@click.argument("certificate", type=click.Path(dir_okay=False))
@json_option
def verify(certificate: str, as_json: bool) -> None:
    """Check CERTIFICATE with the kernel alone, and print what it establishes.

    Exits with 0 if it checks, be it a proof or a refutation, and with 1 if it does not.
    """
    try:
        theorems = claims.verify(certificate)
    except Rejected as error:
        click.echo(f"rejected: {error}", err=True)
        if as_json:
            print_json({"schema": SCHEMA, "checks": False, "reason": str(error)})
        sys.exit(REFUTED)
    if as_json:
        findings = [{**theorem.finding, "lemmas": theorem.lemmas} for theorem in theorems]
        statement = {**theorems[0].statement.spec, "example": theorems[0].example}
        print_json({"schema": SCHEMA, "checks": True, **statement, "findings": findings})
    else:
        terminal.emit(str(certificate_report(theorems)))
