"""This module shows each bin's lift in each period, as a heat map."""

import numpy as np

from reportgen.analysis.shared.breakdown import Breakdown
from reportgen.analysis.shared.columns import padded
from reportgen.counting.significance import Rates
from reportgen.formulas.cells import Column
from reportgen.formulas.expression import Constant
from reportgen.formulas.formats import LIFT
from reportgen.formulas.functions import statistic
from reportgen.formulas.text import plain
from reportgen.report.blocks import Table
from reportgen.report.records import Records
from reportgen.workings.cutting import Binning


def heat_map(breakdown: Breakdown, binning: Binning, folded: bool) -> Table:
    ranking = breakdown.ranking
    rates = np.full((len(breakdown.values), binning.bins), np.nan)
    for row, counted in enumerate(breakdown.counted_parts):
        if counted is not None:
            edges = binning.ends_in(counted.tally, ranking.weights)
            rates[row] = padded(Rates.of_bins(counted.tally, edges, ranking.weights).rate, binning.bins)
    columns = [breakdown.name_again()]
    for number, values in enumerate(rates.T):
        label = (
            f"{'Decile' if binning.bins == 10 else 'Bin'} {number + 1}"
            if binning.bands is None
            else plain(binning.bands.names[number], 24)
        )
        lift = Constant(values) / breakdown.base_rate
        columns.append(Column(label, statistic(lift, breakdown.same_data), LIFT, shading="heat"))
    return Table(
        tuple(columns),
        sampled=True,
        title=ranking.titled(f"{ranking.bins.noun} lift by period"),
        folded=folded,
    )


def heat_records(breakdown: Breakdown, heat: Table) -> Records:
    lifts = np.transpose([column.value for column in heat.columns[1:]])
    periods, bins = np.indices(lifts.shape).reshape(2, -1)
    columns = {
        "period": [breakdown.values[row] for row in periods],
        "bin": bins + 1,
        "bin_lift": lifts.ravel(),
    }
    return Records("period_bins", breakdown.ranking.keys, columns)
