"""Tests a lifted formula against the original, and probes the original."""
