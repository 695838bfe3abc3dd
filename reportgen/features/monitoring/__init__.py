"""Checks whether a ranking still works, over periods, over splits and against an earlier report."""
