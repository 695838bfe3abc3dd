"""Tables too big for memory: DuckDB or Spark does the counting, and a few thousand rows come back."""
