"""The first and the last sheet, which speak for the whole report."""
