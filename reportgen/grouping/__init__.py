"""Fits groups on the training rows, and places any other rows in them."""
