"""This package writes the slides of a report as a PowerPoint file."""
