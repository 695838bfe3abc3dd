"""Checks ids for repeats, and joins the outcomes from a second file."""
