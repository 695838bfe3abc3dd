"""Rows to tallies, and the statistics that need every row or many draws. Numpy only."""
