"""Turns files and frames into a header and rows of cells."""
