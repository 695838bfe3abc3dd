"""This package turns rows into tallies, and works out the statistics that need every row or many draws."""
