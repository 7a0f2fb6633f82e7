"""Proves and refutes claims about unknown functions."""
