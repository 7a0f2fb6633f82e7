"""Analyses the losses for a derivation, a table, a plot or a panel."""
