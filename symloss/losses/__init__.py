"""The ways to give a loss, and the catalog."""
