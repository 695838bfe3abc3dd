"""The workings that only a ranking of groups has."""
