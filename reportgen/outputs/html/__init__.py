"""Writes a report's description as an HTML page, with SVG charts and a script that follows edits."""
