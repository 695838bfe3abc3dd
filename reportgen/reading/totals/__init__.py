"""Finds the rows that are sums of other rows."""
