"""Applies the cutoff to a list of new rows, and writes the rows that it selects."""
