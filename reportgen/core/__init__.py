"""Sorts and counts rows, and turns the counts into thresholds, deciles and a cutoff."""
