"""Searches for theorems about one binary loss."""
