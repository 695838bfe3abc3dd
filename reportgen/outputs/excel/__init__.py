"""Draws a description as a workbook. Nothing here knows a metric by name."""
