"""Analyses, constructs and decomposes a binary loss."""
