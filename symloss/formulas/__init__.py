"""Untrusted tools on terms: printing, simplifying, differentiating and splitting at kinks."""
