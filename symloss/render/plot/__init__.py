"""Figures, and the panel with sliders."""
