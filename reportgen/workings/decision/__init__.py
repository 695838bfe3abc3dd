"""Where to stop: the objective, the search for its best cutoff, and what that will earn on new rows."""
