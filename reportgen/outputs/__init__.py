"""Draws a description as files. Nothing here knows a metric by name."""
