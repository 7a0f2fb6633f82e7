"""The search for what a regression loss learns."""
