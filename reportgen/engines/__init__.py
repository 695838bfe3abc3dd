"""Counts tables that are too big for memory in DuckDB or Spark, which send back only a few thousand rows."""
