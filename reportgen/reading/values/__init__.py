"""Turns cells into numbers, texts and dates."""
