"""The properties of a regression loss, as reports, tables and assertions word them."""

from __future__ import annotations

from symloss.losses.properties import Property

_TABLE = (
    Property(
        name="learns_mean",
        question="Does it learn the mean?",
        heading="Mean",
        legend="the mean is the only minimiser",
        title="The mean",
        has="the loss learns the mean",
        lacks="the loss does not learn the mean",
        statement="for every distribution, the mean is the only minimiser",
        observe=lambda landscape: iter(()),
    ),
    Property(
        name="learns_median",
        question="Does it learn the median?",
        heading="Median",
        legend="the minimisers are exactly the medians",
        title="The median",
        has="the loss learns the median",
        lacks="the loss does not learn the median",
        statement="for every distribution, the minimisers are exactly the medians",
        observe=lambda landscape: iter(()),
    ),
    Property(
        name="convex",
        question="Is the loss convex?",
        heading="Convex",
        title="Convexity",
        has="the loss is convex",
        lacks="the loss is not convex",
        statement="for every label, its slope in $x$ never decreases",
        observe=lambda landscape: iter(()),
    ),
)
REGRESSION_PROPERTIES = {entry.name: entry for entry in _TABLE}
