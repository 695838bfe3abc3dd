"""This package makes the sheets, sentences and findings of a grouped report."""
