"""Intervals with rational ends."""

from __future__ import annotations

from typing import NamedTuple

from flint import fmpq

from symloss.kernel.terms import NEG, POS, ZERO


class Span(NamedTuple):
    """An interval with rational ends. None is an infinite end."""

    low: fmpq | None = None
    high: fmpq | None = None
    low_closed: bool = False
    high_closed: bool = False

    def meet(self, point: fmpq, side: int) -> Span:
        """The part where x - point has one of the signs ``side``."""
        span, closed = self, bool(side & ZERO)
        if not side & NEG and (
            span.low is None or (point, not closed) > (span.low, not span.low_closed)
        ):
            span = span._replace(low=point, low_closed=closed)
        if not side & POS and (
            span.high is None or (point, closed) < (span.high, span.high_closed)
        ):
            span = span._replace(high=point, high_closed=closed)
        return span
