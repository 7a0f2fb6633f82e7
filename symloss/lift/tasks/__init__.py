"""Reads code for each task. Each binds it, traces it, and tests the result against it."""
