"""Colours and a spinner, if the output goes to a terminal."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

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
    from rich.text import Text

    styled = Text(text)
    for pattern, colour in _COLOURS.items():
        styled.highlight_regex(pattern, colour)
    Console(soft_wrap=True).print(styled)


@contextmanager
def progress(wanted: bool = True) -> Iterator[Callable[[str], object]]:
    """A function that shows the current step beside a spinner, if stderr is a terminal."""
    if not (wanted and sys.stderr.isatty()):
        yield lambda step: None
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("starting") as status:
        yield lambda step: status.update(Text(step))
