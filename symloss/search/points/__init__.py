"""Proposes numbers, points and roots. None of it is proof."""
