"""The sheets, sentences and findings of a grouped report."""
