"""Loads a user's code, and finds how to call it."""
