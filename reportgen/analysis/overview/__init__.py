"""This package builds the first and the last sheet, which speak for the whole report."""
