"""Checks of each period, split or run against a reference: the evidence, its status, and its words."""
