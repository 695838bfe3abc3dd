"""These modules check whether a model still works: over periods, on a holdout, or since last time."""
