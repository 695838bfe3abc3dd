"""This package draws a description as a page, as SVG charts and as an email. Nothing here knows a metric by
name.
"""
