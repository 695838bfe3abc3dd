"""Small seeded inputs, each with the report made from it and the same rows for the oracles."""

import io
from functools import cached_property

import numpy as np

import reportgen
from tests.figures.ranked import Ranked


def as_list(option):
    return [option] if isinstance(option, str) else list(option or [])


class Case:
    def __init__(self, name, data, **options):
        self.name, self.data, self.options = name, data, options
        self.bins = options.get("bins", 10)
        self.keep_ties = options.get("ties") == "keep"
        self.models = as_list(options.get("class_scores") or options.get("score"))
        self._rankings = {}

    def __repr__(self):
        return self.name

    @cached_property
    def report(self):
        return reportgen.build(self.data, **self.options)

    @cached_property
    def tables(self):
        return self.report.to_dict()["tables"]

    @cached_property
    def workbook(self):
        self.report.to_excel(file := io.BytesIO())
        return file.getvalue()

    @cached_property
    def page(self):
        self.report.to_html(file := io.BytesIO())
        return file.getvalue().decode()

    def rows_of(self, table, **keys):
        """The rows of a public table with these keys. A key that the table lacks is passed over."""
        rows = self.tables[table]
        return [row for row in rows if all(row.get(key, value) == value for key, value in keys.items())]

    def column(self, option, split=None):
        """The column that an option names, within one split: by default the holdout."""
        name = self.options.get(option)
        return None if name is None else self.data[name][self._in(split)]

    def _in(self, split):
        return (
            self.data[self.options["split"]] == (split or "test") if "split" in self.options else slice(None)
        )

    @property
    def lead(self):
        return self.ranked({})

    def ranked(self, row):
        """The ranking that a row of a public table is about, by its `model` and `split`."""
        model = row.get("model") or self.options.get("model") or next(iter(self.models), None)
        key = model, row.get("split") or "test"
        if key not in self._rankings:
            self._rankings[key] = self._rank(*key)
        return self._rankings[key]

    def _rank(self, model, split):
        options = self.options
        score = (self.data[model] if model else self.probabilities)[self._in(split)]
        label, weight = self.column("label", split), self.column("weight", split)
        positive = model if "class_scores" in options else 1
        return Ranked(
            y=np.ones(len(score)) if label is None else (label == positive).astype(float),
            score=score,
            counted=np.ones(len(score)) if weight is None else weight,
            amounts=self.column("amount", split),
            treated=self.column("treatment", split) == options["treated"] if "treated" in options else None,
            sign=-1 if options.get("direction") == "low" else 1,
            true_rate=options.get("base_rate"),
            by_weight="weight" in options or "base_rate" in options,
            labelled=label is not None,
        )

    @property
    def probabilities(self):
        """Each row's group's positive rate, amount per row or uplift, among the training rows."""
        groups, fitted_groups = self.data[self.options["group_by"]], self.column("group_by", "train")
        y = self.column("amount" if "amount" in self.options else "label", "train")

        def figure(inside):
            if "treated" not in self.options:
                return y[inside].mean()
            treated = self.column("treatment", "train") == self.options["treated"]
            return y[inside & treated].mean() - y[inside & ~treated].mean()

        rates = {group: figure(fitted_groups == group) for group in set(groups)}
        return np.array([round(rates[group], 12) for group in groups])


def customers(rows=1503, seed=1):
    """Two models of unlike skill, with ties, and a column for every option that takes one."""
    random = np.random.default_rng(seed)
    merit = random.normal(size=rows)

    def chance(log_odds):
        return 1 / (1 + np.exp(-log_odds))

    y = (random.random(rows) < chance(1.2 * merit - 1.4)).astype(int)
    month = random.integers(1, 4, rows)
    offered = random.random(rows) < 0.6
    return {
        "y": y,
        "new": chance(merit - 1.4 + 0.1 * month).round(2),
        "old": chance(0.6 * merit + random.normal(0, 0.6, rows) - 1.2).round(2),
        "third": chance(0.8 * merit + random.normal(0, 0.4, rows) - 1.2).round(2),
        "points": (600 - 40 * merit).round(),
        "grade": np.array([f"grade {each:.0f}" for each in merit.clip(-2, 2).round() + 2]),
        "coarse": merit.round(0) + 5,
        "weight": random.lognormal(0, 0.4, rows),
        "spent": y * random.gamma(6, 5, rows).round(2),
        "sample": np.where(random.random(rows) < 0.6, "test", "train"),
        "region": random.choice(["East", "North", "West"], rows, p=[0.25, 0.45, 0.3]),
        "month": np.array([f"2026-{each:02d}" for each in month]),
        "cell": np.array(
            [
                f"c{a:+.0f}{b}"
                for a, b in zip(merit.clip(-1, 1).round() + 0, random.integers(0, 14, rows), strict=True)
            ]
        ),
        "arm": np.where(offered, "offer", "none"),
        "bought": (random.random(rows) < 0.3 + offered * 0.25 * np.tanh(merit + 0.4)).astype(int),
    }


def three_classes():
    random = np.random.default_rng(2)
    kind = random.choice(3, 900, p=[0.5, 0.3, 0.2])
    scores = np.exp(random.normal(size=(900, 3)) + np.diag([0.6, 1, 1.6])[kind])
    scores = (scores / scores.sum(axis=1, keepdims=True)).round(2)
    return {"y": np.array(["a", "b", "c"])[kind], **dict(zip("abc", scores.T, strict=True))}


CUSTOMERS = customers()
PRICES = {"cost": 2, "value": 7}


def case(name, **options):
    given = {"label": "y", "score": "new", **options}
    return Case(name, CUSTOMERS, **{option: value for option, value in given.items() if value is not None})


SCORED = case("scored", **PRICES)
UNPRICED = case("unpriced", score="points", direction="low", depth=0.25, bins=7)
THINNED = case("thinned", score="points", direction="low", max_thresholds=20, bins=7, **PRICES)
WEIGHTED = case("weighted", weight="weight", population=20_000, **PRICES)
CORRECTED = case("corrected", base_rate=0.08, cost=1, value=9)
LIMITED = case("limited", score="coarse", ties="keep", budget=500, **PRICES)
IN_MONEY = case("in money", amount="spent", cost=9)
AMOUNTS = case("amounts", label=None, amount="spent", cost=9)
MODELS = case("models", score=["new", "old", "third"], model="new", split="sample", **PRICES)
MONITORED = case("monitored", segment="region", period="month", bins=5, **PRICES)
GROUPS = case("groups", score=None, group_by="cell", **PRICES)
HELD_OUT_GROUPS = case("held-out groups", score=None, group_by="cell", split="sample", **PRICES)
UPLIFT = case("uplift", label="bought", treatment="arm", treated="offer", bins=5, cost=1, value=8)
BY_MERIT = {"score": None, "group_by": "grade"}
GROUPS_BY_AMOUNT = case("groups by amount", amount="spent", cost=6, **BY_MERIT)
GROUPS_BY_UPLIFT = case(
    "groups by uplift", label="bought", treatment="arm", treated="offer", bins=5, cost=1, value=8, **BY_MERIT
)
CLASSES = Case("classes", three_classes(), label="y", class_scores=["a", "b", "c"], model="b")

PRICED = (SCORED, WEIGHTED, CORRECTED, LIMITED, THINNED, IN_MONEY, MODELS, GROUPS, HELD_OUT_GROUPS)
RESPONSES = (*PRICED, UNPRICED, CLASSES)
