"""Reads and sorts tables that do not fit in memory, with DuckDB or Spark."""
