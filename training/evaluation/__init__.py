"""Scores, validation sets, and the window paper's experiments."""
