"""Compares two losses."""
