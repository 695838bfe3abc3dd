"""A ranking looks for responses, an amount or uplift. Each kind has its own columns and words."""
