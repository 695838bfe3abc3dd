"""Names in a workbook that a later run reads, besides those of the input cells. They must never change."""

INPUT_SLIP = "slip_among_inputs"
