"""This package holds the calculation that every analysis shares: totals, curves, bins and the cutoff.

Each step is written once, as expressions. Placed in a workbook they are its formulas; left unplaced they
are plain numpy, which is how `gains_table`, the folds and the periods use them.
"""
