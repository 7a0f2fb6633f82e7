"""Posterior maps as Python source."""
