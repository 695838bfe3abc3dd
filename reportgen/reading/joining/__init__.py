"""Ids: the check for repeats, and the outcomes that a second file holds."""
