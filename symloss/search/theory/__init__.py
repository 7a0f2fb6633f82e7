"""Searches for theorems about unknown functions, and for examples of their hypotheses."""
