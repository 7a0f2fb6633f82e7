"""Proves the sign of a formula over a region."""
