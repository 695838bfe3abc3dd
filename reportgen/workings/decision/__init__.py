"""This package finds the best cutoff, and works out what it will earn on new rows."""
