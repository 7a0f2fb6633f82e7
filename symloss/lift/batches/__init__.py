"""Reads code that is a function F of sums over a batch, and gives its effective loss."""
