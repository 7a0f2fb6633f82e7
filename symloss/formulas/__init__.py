"""Untrusted tools on terms: printing, simplifying, differentiating and splitting at kinks."""

from symloss.formulas.advice import advise
from symloss.kernel.text.source import Source

# The kernel imports nothing from outside, so it is handed the advice that goes with its refusals.
Source.adviser = advise
