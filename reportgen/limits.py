"""Sizes past which input is refused. All are far above real use."""

BINS = 1_000
BINS_OF_ALL_CLASSES = 10_000  # each class has a table of its own
THRESHOLDS = 10_000
GROUPS = 50_000
GROUP_COLUMNS = 30
MODELS = 10
CLASSES = 50
SPLITS = 5
SEGMENTS = 200
PERIODS = 400
COLUMNS = 16_384
CELLS_FROM_ENGINE = 100_000_000  # for what an engine cannot count in place
DISTINCT_TEXTS = 200_000
WORKBOOK_CELLS = 50_000_000
LINE_BYTES = 10_000_000
BLANK_ROWS = 2_000_000  # a spreadsheet can export all its 1,048,576 rows
UNPACKED_BYTES, UNPACKED_RATIO = 200_000_000, 100  # a packed file may pass either, but not both
UNPACKED_WORKBOOK_BYTES = 1_000_000_000
LOGO_BYTES = 50_000
MEASURE = 1e50  # of a count, weight or amount: squares and sums of anything larger could overflow
EXACT_INTEGER = 2**53  # past it, different integers can become one float
