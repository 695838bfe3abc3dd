"""Turns files, frames and arrays into clean columns."""
