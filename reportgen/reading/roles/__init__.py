"""Decides which column is the label, the score and so on, and what their values mean."""
