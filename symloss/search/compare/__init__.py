"""Searches for theorems about two losses."""
