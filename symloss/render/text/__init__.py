"""Formulas and sentences as plain text, Markdown and LaTeX."""
