"""Columns that are worked out from others, and further ones that features ask for."""
