"""The ``symloss`` command. Each subcommand's module is imported only when it runs."""

from __future__ import annotations

import atexit
import errno
import gc
import io
import sys
import traceback
from pkgutil import resolve_name
from typing import Any

import click

from symloss.cli.common import BAD_INPUT, INTERNAL_ERROR, INTERRUPTED
from symloss.cli.interrupts import insisting_on_ctrl_c, keeping_what_is_settled
from symloss.cli.streams import forgiving
from symloss.kernel.errors import InputError
from symloss.results.errors import Contradiction

# name: (module:function, the line in --help)
COMMANDS = {
    "analyze": ("analyze:analyze", "Say what a model trained on a loss learns."),
    "compare": ("compare:compare", "Say whether two losses are the same, and how they differ."),
    "lift": ("code:lift", "Show the formula that PyTorch, JAX or NumPy code computes."),
    "boosting": ("boosting:boosting", "Check a custom objective for XGBoost or LightGBM."),
    "export": ("export:export", "Write code that turns a model's outputs into probabilities."),
    "cfm": ("cfm:cfm", "Say what maximising a classification figure of merit learns."),
    "derive": ("derive:derive", "Write out the derivation, as text, Markdown or LaTeX."),
    "table": ("table:table", "Tabulate losses in LaTeX, Markdown or CSV."),
    "plot": ("plot:plot", "Plot the optimum, the posterior map or the risk."),
    "prove": ("claims:prove", "Prove or refute an inequality or an identity."),
    "verify": ("claims:verify", "Check a certificate."),
    "list": ("catalog:list_losses", "Show the catalog of named losses."),
}
_DERIVING = ("analyze", "derive")
# These print a report. The others write files, which a part of a result must not replace.
_REPORTING = ("analyze", "compare", "boosting", "cfm", "prove")
_DISK_FULL = (errno.ENOSPC, errno.EDQUOT)


class _Main(click.Group):
    def main(self, *args: Any, **options: Any) -> Any:
        """Every way of starting the command comes through here."""
        options["windows_expand_args"] = False  # or q*y would be a pattern of file names
        lost: list[OSError] = []
        with forgiving("stderr"), insisting_on_ctrl_c():
            try:
                with forgiving("stdout") as lost:
                    return super().main(*args, **options)
            finally:
                if lost:
                    click.echo(f"error: cannot write the output: {lost[0].strerror}", err=True)
                    sys.exit(BAD_INPUT)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = resolve_name(f"symloss.cli.{COMMANDS[cmd_name][0]}")
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        gc.set_threshold(100_000)  # terms hold no cycles, so collecting often only costs time
        atexit.register(gc.freeze)  # as would freeing them one by one at the end
        if args[0] in _DERIVING and not {"-h", "--help"} & set(args):
            resolve_name("symloss.algebra.worker:warm_up")()
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, line) for name, (_, line) in COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        """Keeps the exit status 1, which Python and click give to any failure, for "refuted"."""
        try:
            with keeping_what_is_settled(lambda: ctx.invoked_subcommand in _REPORTING):
                return super().invoke(ctx)
        except InputError as error:
            message, status = f"error: {error}", BAD_INPUT
        except Contradiction as error:
            message, status = f"INTERNAL ERROR: {error}", INTERNAL_ERROR
        except KeyboardInterrupt:
            message, status = "interrupted", INTERRUPTED
        except (click.ClickException, click.exceptions.Exit, click.Abort):
            raise
        except Exception as error:
            if isinstance(error, OSError) and error.errno in _DISK_FULL:
                message, status = f"error: {error.strerror}", BAD_INPUT
            else:
                message = f"{traceback.format_exc()}INTERNAL ERROR: this is a bug in symloss."
                status = INTERNAL_ERROR
        click.echo(message, err=True)
        raise click.exceptions.Exit(status)


@click.group(cls=_Main, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="symloss", message="%(package)s %(version)s")
def main() -> None:
    """Says what a model trained on a loss learns, and proves it.

    \b
      symloss analyze "abs(q-y)**R" --where "R>1"
      symloss prove "log(x) <= x - 1" --where "x>0"

    Exit status: 0 done or proved, 1 refuted, 2 bad input, 3 unknown, 4 internal error.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # reports repeat pasted Unicode
