"""Takes out the rows that are not data."""
