"""Analyses a loss of N classes."""
