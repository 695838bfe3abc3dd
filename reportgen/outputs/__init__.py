"""Writes a report's description as a workbook, a page, slides, a mail or text. It calculates no figure."""
