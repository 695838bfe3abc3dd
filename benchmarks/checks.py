"""How often do the checks raise an alarm, on broken models and on stable ones?

Run `python -m benchmarks.checks [RUNS]`. Months are drawn as counts, so a million rows cost no more than a
thousand, and only the checks are worked out, not the whole report.
"""

import sys
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy.special import expit, logit, ndtr

from reportgen.features import calibration
from reportgen.features.monitoring import periods
from reportgen.features.monitoring.sheet import checks
from reportgen.pipeline import settings_from
from reportgen.prepare import prepare
from reportgen.reading.in_memory import read_dataset

EDGES = np.linspace(-5, 10, 301)  # of the signal, which is standard normal among the negatives
SIGNAL = (EDGES[1:] + EDGES[:-1]) / 2
OPTIONS = {
    "label": "y",
    "score": "s",
    "count": "n",
    "period": "month",
    "direction": "high",
    "max_thresholds": 2,
    "totals": "keep",
}
GINI_OF_A_HALF = 0.954


@dataclass(frozen=True)
class Month:
    """The score is the true probability, for a month like the default one."""

    rows: int = 20_000
    rate: float = 0.01
    separation: float = GINI_OF_A_HALF
    believed_rate: float | None = None  # what the scores assume, if not `rate`
    shift: float = 0.0
    shuffled_below: float | None = None  # scores under this signal say nothing
    top_slips_to: float | None = None  # positives above this signal fall to just under it
    unscored: float = 0.0
    empty_input: float = 0.22

    def draw(self, random):
        chances = np.diff([ndtr(EDGES), ndtr(EDGES - self.separation)]) * [[1 - self.rate], [self.rate]]
        if self.shuffled_below is not None:
            low = self.shuffled_below > SIGNAL
            chances[:, low] = (
                np.outer(chances[:, low].sum(axis=1), chances[:, low].sum(axis=0)) / chances[:, low].sum()
            )
        if self.top_slips_to is not None:
            top = self.top_slips_to < SIGNAL
            chances[1, np.argmax(top) - 1] += chances[1, top].sum()
            chances[1, top] = 0
        inputs = np.append(np.full(3, (1 - self.empty_input) / 3), self.empty_input)
        cells = np.einsum("ys,i,k->ysik", chances, inputs, [1 - self.unscored, self.unscored])
        counts = random.multinomial(self.rows, cells.ravel() / cells.sum()).reshape(cells.shape)
        y, signal, value, is_unscored = np.nonzero(counts)
        evidence = self.separation * (SIGNAL[signal] + self.shift) - self.separation**2 / 2
        score = np.where(is_unscored, np.nan, expit(logit(self.believed_rate or self.rate) + evidence))
        return {"y": y, "s": score, "x": np.array(["a", "b", "c", ""])[value], "n": counts[counts > 0]}


def months(random, *kinds):
    named = (
        kind.draw(random) | {"month": f"{2025 + at // 12}-{at % 12 + 1:02d}"} for at, kind in enumerate(kinds)
    )
    return pl.concat(pl.DataFrame(each) for each in named)


USUAL, COMMON = Month(), Month(rate=0.05)
FRAUD = Month(rows=200_000, rate=0.001, separation=3.15)
# What happens in the last of six months: the usual month, the last, options, and the codes to raise.
BREAKS = {
    "Scores below the top decile are shuffled": (
        USUAL,
        replace(USUAL, shuffled_below=1.3),
        {},
        ["ranking_decay"],
    ),
    "Defaults go from 1% to 2%, with the same PDs": (
        USUAL,
        Month(rate=0.02, believed_rate=0.01),
        {},
        ["rate_shift", "miscalibrated"],
    ),
    "The same ROC, base rate 5% to 10%": (COMMON, Month(rate=0.1, believed_rate=0.05), {}, ["rate_shift"]),
    "Scores shift by 0.48 standard deviations": (USUAL, Month(shift=0.48), {}, ["score_shift"]),
    "40% of scores are missing": (USUAL, Month(unscored=0.4), {}, ["missing_scores"]),
    "60% of responders vanish": (USUAL, Month(rate=0.004, believed_rate=0.01), {}, ["rate_shift"]),
    "Frauds leave the top 200 of 200,000 rows, but not the top decile": (
        FRAUD,
        replace(FRAUD, top_slips_to=2.5),
        {"capacity": 1200},
        ["stop_decay"],
    ),
    "An input's empty share goes from 22% to 77%": (
        USUAL,
        Month(empty_input=0.77),
        {"watch": "x"},
        ["input_shift"],
    ),
}


def study_of(data, **options):
    return prepare(*read_dataset(data, settings_from(OPTIONS | options)), lambda _: ())


def raised(data, **options):
    study = study_of(data, **options)
    tracks = periods.tracks_of(study, periods.count(study))
    return {each.finding.code for each in checks(study, list(tracks.values())).findings}


def alarms(name, runs):
    """How often the codes that should come do, with `drift`; and how often `ranking_decay` does."""
    usual, last, options, codes = BREAKS[name]
    random = np.random.default_rng([5, list(BREAKS).index(name)])
    found = [raised(months(random, *[usual] * 5, last), **options) for _ in range(runs)]
    return np.mean([({"drift", *codes} <= each, "ranking_decay" in each) for each in found], axis=0)


def false_drift(count, rows, runs, **options):
    """With a watched input, so that all eight checks can raise it."""
    random, month = np.random.default_rng([6, count, rows]), Month(rows, rate=0.1, separation=1.2)
    return np.mean(
        ["drift" in raised(months(random, *[month] * count), watch="x", **options) for _ in range(runs)]
    )


def miscalibration_alarms(month, runs):
    random = np.random.default_rng(7)
    studies = (study_of(month.draw(random), period=None) for _ in range(runs))
    return np.mean([bool(calibration.analyse(study).findings) for study in studies])


def main(runs):
    print(
        "| The last of six months | Raises `drift` and | Share of runs | `ranking_decay` |\n|---|---|---|---|"
    )
    for name, (*_, codes) in BREAKS.items():
        share, decay = alarms(name, runs // 2)
        print(f"| {name} | `{'`, `'.join(codes)}` | {share:.1%} | {decay:.1%} |", flush=True)
    sizes = (100, 1000, 20_000, 1_000_000)
    print(
        f"\n| Periods | {' | '.join(f'{rows:,} rows each' for rows in sizes)} |\n|---{'|---' * len(sizes)}|"
    )
    for count in (2, 6, 24):
        shares = (false_drift(count, rows, runs if rows <= 1000 else runs // 4) for rows in sizes)
        print(f"| {count} | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)
    low, right = Month(rate=357 / 20_000, believed_rate=114 / 20_000), Month(rows=2000, rate=0.05)
    print(f"\nNo periods, a PD three times too low: {miscalibration_alarms(low, runs // 2):.1%}")
    print(f"No periods, a right PD on 2,000 rows: {miscalibration_alarms(right, runs):.1%}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 400)
