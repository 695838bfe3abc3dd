"""Files and frames become a header and rows of cells."""
