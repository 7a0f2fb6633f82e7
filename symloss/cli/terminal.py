"""Colours, a spinner and the results so far, if the output goes to a terminal."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from symloss.search.watch import current_watch

if TYPE_CHECKING:
    from rich.text import Text

_COLOURS = {
    r"(?m)(?:^|(?<=  ))(?:yes, )?proved\b": "green",
    r"(?m)(?:^|(?<=  ))(?:no, |never, |not always, )?refuted\b": "red",
    r"(?m)(?<=  )only if\b": "cyan",
    r"(?m)(?:^|(?<=  ))unknown\b": "yellow",
}


def emit(text: str) -> None:
    """Print a report, with its verdicts in colour on a terminal."""
    if not sys.stdout.isatty():
        print(text)
        return
    from rich.console import Console

    Console(soft_wrap=True).print(_coloured(text))


def _coloured(text: str, **layout: Any) -> Text:
    from rich.text import Text

    styled = Text(text, **layout)
    for pattern, colour in _COLOURS.items():
        styled.highlight_regex(pattern, colour)
    return styled


@contextmanager
def progress(wanted: bool = True) -> Iterator[Callable[[str], object]]:
    """A function that shows the current step beside a spinner, if stderr is a terminal.

    Above the spinner, the results fill in as they are settled. All of it goes when the block ends.
    """
    if not (wanted and sys.stderr.isatty()):
        yield lambda step: None
        return
    from rich.console import Console, Group
    from rich.live import Live
    from rich.spinner import Spinner
    from rich.text import Text

    from symloss.render.reports.settled import settled_lines

    console, watch = Console(stderr=True), current_watch()
    spinner = Spinner("dots", Text("starting"))
    with Live(spinner, console=console, transient=True, refresh_per_second=12) as live:

        def show_settled() -> None:
            lines = settled_lines(watch.settled)[-max(1, console.height - 2) :]
            rows = (_coloured(line, no_wrap=True, overflow="ellipsis") for line in lines)
            live.update(Group(*rows, spinner))

        watch.on_change = show_settled
        try:
            yield lambda step: spinner.update(text=Text(step))
        finally:
            watch.on_change = lambda: None
