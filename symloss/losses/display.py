"""The display hook: the one place where a lower layer reaches up to ``render``."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, ClassVar

if TYPE_CHECKING:
    from symloss.render.reports.report import Report


class Displayed:
    """Shows itself as its report, in a terminal and in a notebook.

    ``_kind`` names the module of ``render.reports`` whose function ``report`` builds that. It is
    imported only when there is something to show.
    """

    _kind: ClassVar[str]

    def _report(self) -> Report:
        report: Report = import_module(f"symloss.render.reports.{self._kind}").report(self)
        return report

    def __repr__(self) -> str:
        return str(self._report())

    def _repr_markdown_(self) -> str:
        from symloss.render.reports.markdown import as_markdown

        return as_markdown(self._report())
