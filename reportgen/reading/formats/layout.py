"""Reads the one table on a grid of cells, and refuses a grid that holds several."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from reportgen.options.file_options import FileOptions
from reportgen.reading.formats.grid import CellGrid
from reportgen.reading.formats.header import names_found
from reportgen.reading.formats.heading import Heading
from reportgen.reading.formats.row_kinds import BLANK, DATA, OTHER, PARTIAL, STRAY, RowKinds
from reportgen.reading.formats.several_tables import breaks, refuse_side_by_side, stacked_error
from reportgen.reading.formats.table import RawChunk, RawTable, check_blank_rows

HEADER_ROW, STRAY_TEXT = "a further row of the header", "a note among the data"


def table_on(grid: CellGrid, heading: Heading, wanted: Sequence[str], options: FileOptions) -> RawTable:
    refuse_side_by_side(grid, heading, wanted, options)
    header, body = heading.titles(wanted), heading.body
    row_kinds = RowKinds(heading.names, heading.sample)
    # Where one column is all that is wanted, a lone cell can be a whole record.
    has_strays = names_found(header, wanted) != 1

    def chunks(needed: Collection[int], floats: Collection[int]) -> Iterator[RawChunk]:
        kinds, blank = bytearray(), 0
        skipped = [(body.top - at, HEADER_ROW) for at in reversed(range(len(heading.below)))]
        for chunk in grid.chunks(body, floats):
            start, own = len(kinds), row_kinds.of(chunk.frame, kinds)
            kinds += own
            resumed = max(kinds.rfind(DATA, 0, max(start - 2, 0)), 0)
            has_rows = any(kind in own for kind in (DATA, PARTIAL, OTHER))
            has_gaps = has_rows and kinds.count(DATA, resumed) < len(kinds) - resumed
            if has_gaps and any(breaks(kinds, heading, resumed)):
                raise stacked_error(grid, heading, options)
            blank += own.count(BLANK) + has_strays * own.count(STRAY)
            check_blank_rows(blank, len(kinds))
            # Notes under the last row of data are told apart later, with the totals.
            among_data = own if chunk.fraction_read < 1 else own[: own.rfind(DATA) + 1]
            if has_strays and STRAY in among_data:
                strays = np.flatnonzero(np.frombuffer(among_data, np.uint8) == ord(STRAY))
                skipped += [(row, STRAY_TEXT) for row in (strays + body.top + start + 1).tolist()]
                is_kept = ~pl.int_range(pl.len()).is_in(strays)
                chunk = replace(chunk, frame=chunk.frame.select(pl.when(is_kept).then(pl.all())))
            yield replace(chunk, skipped=tuple(skipped), overlong=() if options.range else chunk.overlong)
            skipped = []

    return RawTable(header, body.top + 1, chunks)
