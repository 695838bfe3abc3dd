"""Expressions of named operations, which hold their value and which each output spells in its own way."""
