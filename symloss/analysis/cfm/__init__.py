"""Analyses a classification figure of merit."""
