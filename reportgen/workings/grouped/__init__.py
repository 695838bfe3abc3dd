"""This package holds the calculations that only a ranking of groups needs."""
