"""Builds a formula from the steps of a program."""
