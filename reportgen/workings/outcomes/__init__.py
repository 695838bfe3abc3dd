"""What a ranking is after: responses, an amount, or uplift. Each kind has its own columns and words."""
