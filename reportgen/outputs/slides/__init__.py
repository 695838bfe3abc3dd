"""The slides of a description, as a PowerPoint file."""
