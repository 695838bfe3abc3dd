"""The pieces that several analyses are built from."""
