"""Sorts and counts rows, and works the counts into thresholds, deciles and a cutoff. It imports no feature."""
