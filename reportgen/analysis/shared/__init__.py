"""This package holds the pieces that several analyses are built from."""
