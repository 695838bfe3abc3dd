"""One report of every kind, for the checks that each output must pass."""

import functools
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import reportgen
from benchmarks.repeated_ids import panel
from tests.support.samples import EXAMPLES, from_counts, grouped, report_of, scored

NASTY = ["=1+1", "<script>alert(1)</script>", "a*", "A?", "#N/A", "x\x00\x1b[31my", "Z" * 40_000, "Sheet1!A1"]
NASTY += ['"quoted" & {0}', "<r><t>rich</t></r>", "https://example.com", "@SUM(1)", "SORT(A1)", "007"]
OFFER = {"treatment": "arm", "treated": "offer"}


def example(name, **options):
    return lambda: reportgen.build(EXAMPLES / f"{name}.csv", **{"max_thresholds": 120, **options})


def campaign(**options):
    return example("campaign", **{"label": "responded", "score": "new_model", **options})


def wide():
    """3 models, 24 months and 20 segments."""
    data, random = scored(24_000), np.random.default_rng(5)
    data |= {name: data["s"] + random.normal(0, noise, 24_000) for name, noise in (("t", 0.5), ("u", 1))}
    data["month"] = [f"{2025 + month // 12}-{month % 12 + 1:02d}" for month in random.integers(0, 24, 24_000)]
    data["branch"] = [f"Branch {number}" for number in random.integers(1, 21, 24_000)]
    return report_of(data, score=["s", "t", "u"], period="month", segment="branch", cost=1, value=9)


def second_table():
    """One of two tables in a Czech export, with a second header row and a stray note."""
    header = "kraj;osloveno;kupci\nnázev;počet;počet\n"
    first, second = (
        "Plzeňský;400;90\nÚstecký;300;20\n",
        "Plzeňský;200;40\n;méně než 150;\nÚstecký;140;9\nZlínský;90;3\n",
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "kraje.csv"
        path.write_text(f"Březen\n{header}{first}\nKvěten\n{header}{second}", "cp1250")
        return reportgen.build(path, range="A8:C13", group_by="kraj", positives="kupci", total="osloveno")


def classes():
    random = np.random.default_rng(2)
    kind = random.integers(0, 3, 900)
    scores = np.exp(random.normal(size=(900, 3)) + np.eye(3)[kind])
    columns = dict(zip(("1", "b*", "c"), (scores / scores.sum(axis=1, keepdims=True)).T, strict=True))
    data = {"y": np.array(list(columns))[kind], **columns}
    return reportgen.build(data, label="y", class_scores=list(columns), max_thresholds=50, model="b*")


def noise(seed=0, **options):
    """500 groups that say nothing about the outcome."""
    random = np.random.default_rng(seed)
    data = {"g": random.integers(0, 500, 2000), "y": (random.random(2000) < 0.1).astype(int)}
    return reportgen.build(data, label="y", group_by="g", **options)


def many_groups():
    counts = np.random.default_rng(4).integers(0, 60, (1200, 2))
    return grouped(
        {f"g{at}": tuple(pair) for at, pair in enumerate(counts)}, max_thresholds=60, cost=1, value=2
    )


def nasty_groups():
    random = np.random.default_rng(6)
    data = {"=g<b>": random.choice(NASTY, 600), "y": random.choice(["=yes", "<no>"], 600)}
    words = {"title": NASTY[1], "row_noun": NASTY[7], "positive_noun": NASTY[8], "currency": '"<{'}
    return reportgen.build(data, label="y", positive="=yes", group_by=["=g<b>"], cost=1, value=2, **words)


def nasty_scores():
    data, random = scored(600, base_rate=0.4), np.random.default_rng(6)
    models = ["=a!B2[*]'", "<script>" + "Z" * 300]
    data |= dict.fromkeys(models, data["s"]) | {"part": random.choice(NASTY, 600)}
    return report_of(data, score=models, segment="part", max_thresholds=20)


def repeated_ids(seed=0, **options):
    """Two equally good models on 300 accounts that come back in each of 12 months."""
    account, (first, second), positive = panel(np.random.default_rng(seed), 300, 12)
    data = {"account": account, "y": positive, "s": first, "t": second}
    data["month"] = np.repeat([f"2026-{month:02d}" for month in range(1, 13)], 300)
    return report_of(data, **{"score": ["s", "t"], "id": "account", "period": "month", **options})


def pending_and_one_class():
    data = scored(900)
    month = np.repeat(["Jan 2026", "Feb 2026", "Mar 2026"], 300)
    labels = [None if when == "Mar 2026" else y for when, y in zip(month, data["y"], strict=True)]
    part = np.where((data["y"] == 0) & (np.arange(900) % 9 == 0), "quiet", "rest")
    return report_of(data | {"y": labels, "month": month, "part": part}, period="month", segment="part")


def checked():
    """Own bands, a watched input and an earlier report. The last month has lost scores and responders."""
    data = pd.read_csv(EXAMPLES / "campaign.csv")
    options = {"label": "responded", "score": "new_model", "cost": 2, "value": 30, "max_thresholds": 60}
    broken = (data.month == "2026-06") & (data.region != "South")
    data = data.assign(
        new_model=data.new_model.mask(broken & (data.split == "test")),
        responded=data.responded.mask(broken, 0),
    )
    with tempfile.TemporaryDirectory() as folder:
        reportgen.build(data[data.month < "2026-04"], **options).to_excel(
            earlier := Path(folder, "last.xlsx")
        )
        watched = {"period": "month", "watch": "old_model,split", "edges": "0.05,0.1,0.2,0.95"}
        return reportgen.build(data, **options, **watched, previous=earlier)


def joined():
    """Scores with gaps, and a list of responders of whom some are strangers."""
    data = pd.read_csv(EXAMPLES / "campaign.csv", nrows=3_000)
    responders = data.query("responded == 1")[["customer", "revenue"]]
    scores = data[["customer"]].assign(
        score=data["new_model"].mask(data["revenue"] > data["revenue"].quantile(0.98))
    )
    return reportgen.build(
        scores[:2_500], id="customer", outcomes=responders, amount="revenue", max_thresholds=60
    )


GALLERY = {
    "joined": joined,
    "scored": campaign(),
    "priced": campaign(cost=2, value=30, budget=3001, population=50_000, currency="EUR", amount="revenue"),
    "groups": example("people", label="red", group_by="educated,employed,married", cost=1, value=8),
    "leaves": example("leaves", group_by="node", positives="events", total="cases", ties="keep", bins=20),
    "scorecard": example(
        "loans", label="status", positive="default", score="points", direction="low", base_rate=0.04, bins=20
    ),
    "compared": campaign(score=["new_model", "old_model"], split="split", cost=2, amount="revenue"),
    "monitored": campaign(segment="region", period="month", base_rate=0.05, cost=1, value=30),
    "checked": checked,
    "grades": lambda: reportgen.build(
        {
            "grade": ["A", "B", "C", "A", "B", "C"],
            "year": [2024] * 3 + [2025] * 3,
            "bad": [1, 9, 30, 2, 25, 28],
            "n": [300] * 6,
        },
        **{"score": "grade", "order": "D,C,B,A", "positives": "bad", "total": "n", "period": "year"},
        **{"good_profit": 1, "bad_loss": 20},
    ),
    "fitted_groups": campaign(score=None, group_by="region,month", split="split", segment="region"),
    "amounts": campaign(label=None, amount="revenue", cost=2),
    "uplift": example(
        "experiment", label="bought", score="uplift_score", treatment="arm", treated="offer", cost=1, value=30
    ),
    "approve": example(
        "loans",
        label="status",
        positive="default",
        score="points",
        direction="low",
        good_profit=300,
        bad_loss=2000,
        max_bad_rate=0.08,
    ),
    "review": campaign(false_alarm_cost=4, amount="revenue", min_recall=0.5, capacity=1500),
    "list": campaign(
        score=["old_model", "new_model"],
        contacts=EXAMPLES / "prospects.csv",
        cost=2,
        value=30,
        budget=901,
        hold_back=0.1,
    ),
    "follow_up": example("experiment", label="bought", treatment="arm", treated="offer", cost=1, value=30),
    "found": example("customers", label="churned", find_groups=True, max_groups=8, cost=5, value=20),
    "groups_by_amount": example("mailing", group_by="tier,channel", amount="revenue", cost=2.5),
    "groups_by_loss": lambda: reportgen.build(
        pd.read_csv(EXAMPLES / "mailing.csv").eval("result = 4 - revenue"),
        **{"group_by": "tier,channel", "amount": "result", "action": "approve"},
    ),
    "groups_by_uplift": example(
        "mailing",
        label="bought",
        group_by="tier,months_away",
        band="months_away=6",
        cost=1,
        value=30,
        **OFFER,
    ),
    "found_by_uplift": example(
        "mailing", amount="revenue", find_groups=True, cost=2, contacts=EXAMPLES / "members.csv", **OFFER
    ),
    "pooled": example(
        "customers",
        label="churned",
        group_by="contract,age,rating",
        band=["age", "rating=3"],
        min_group=100,
        good_profit=5,
        bad_loss=30,
    ),
    "weighted": lambda: report_of(
        scored(300) | {"w": np.geomspace(0.01, 3, 300)}, weight="w", cost=9, value=1
    ),
    "tiny": lambda: report_of(from_counts((2, 1, 0), (1, 0, 1)), cost=0, value=0),
    "empty_group": lambda: grouped({"a": (0, 0), "b": (1, 2), "c": (2, 4), "d": (0, 3)}),
    "noise": lambda: noise(cost=1, value=5),
    "second_table": second_table,
    "classes": classes,
    "many_groups": many_groups,
    "nasty_groups": nasty_groups,
    "nasty_scores": nasty_scores,
    "pending": pending_and_one_class,
    "wide": wide,
    "repeated_ids": lambda: repeated_ids(max_thresholds=40),
}


@functools.cache
def built(name):
    """Return a report of the gallery. All tests share it, so none may change it."""
    return GALLERY[name]()


# These differ from the others in how the data was read or counted, and not in what is drawn.
DRAWN_ALIKE = {"joined", "second_table", "repeated_ids", "leaves", "pooled", "many_groups"}
DISTINCT = [name for name in GALLERY if name not in DRAWN_ALIKE]
