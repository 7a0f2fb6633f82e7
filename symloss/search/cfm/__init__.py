"""Searches for theorems about a figure of merit."""
