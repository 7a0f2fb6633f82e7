"""Checks a boosting objective."""
