"""Losses of N classes: their language, their meaning, and the rules that decide them."""
