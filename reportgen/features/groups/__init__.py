"""Ranks groups of rows, which the user names or a search finds."""
