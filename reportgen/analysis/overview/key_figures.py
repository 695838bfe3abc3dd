"""This module builds the public `summary` table."""

from collections.abc import Iterator

import numpy as np

from reportgen.counting.significance import auc_interval
from reportgen.counting.source import TallyAndStatistics
from reportgen.formulas.expression import Constant
from reportgen.report.records import Records
from reportgen.workings.ranking import gini_of
from reportgen.workings.study import Study
from reportgen.workings.totals import Totals


def ranking_figures(counted: TallyAndStatistics, totals: Totals) -> dict[str, float]:
    """Return the columns that `summary`, `segments` and `periods` share."""
    statistics = counted.statistics
    auc = np.array([statistics.auc, *auc_interval(statistics.auc, statistics.auc_variance)])
    figures = {
        "rows": totals.rows.value,
        "positives": totals.positives.value,
        "base_rate": totals.base_rate.value,
    }
    for name, values in (("auc", auc), ("gini", gini_of(Constant(auc)).value)):
        figures |= dict(zip((name, f"{name}_low", f"{name}_high"), values, strict=True))
    return figures | {"ks": statistics.ks, "average_precision": statistics.average_precision}


def summary_records(study: Study) -> Iterator[Records]:
    for ranking in study.every_ranking:
        totals = ranking.curve.totals
        figures = ranking_figures(ranking.counted, totals)
        if not study.settings.is_labelled:
            figures |= {"positives": np.nan, "base_rate": np.nan}
        if totals.amount is not None:
            figures["amount"] = totals.amount.value
        if totals.correction is not None and totals.correction.applies.value:
            figures["positives_counted"] = totals.correction.positives_counted.value
        yield Records("summary", ranking.keys, figures)
