"""Floating-point evaluation and minimisation. Nothing here is a proof."""
