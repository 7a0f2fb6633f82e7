"""The driver for a regression loss."""
