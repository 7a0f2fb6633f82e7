"""Says what a model trained on a loss learns, and proves it."""
