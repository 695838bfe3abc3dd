"""The frozen description of a report. Analyses build it; writers draw it and compute nothing."""
