"""A raw table with known groups, and two databases to run conditions in."""

import sqlite3

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.dataset import Categories, Dataset, Numbers, Origin, Roles, Sample, Scoring
from reportgen.features.groups.fitting import combine
from reportgen.options.settings import Settings

AWKWARD = ["O'Brien", 'say "hi"', "x'); DROP TABLE t; --", "50%_\\", "=1+1", "plain"]


def raw_table(rows=1500, seed=0):
    """The rate is raised by age 60 or over, by two of the kinds, by an empty debt, and by a recent date."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": random.integers(18, 90, rows),
            'the "kind"': random.choice([*AWKWARD, None], rows),
            "debt": np.where(random.random(rows) < 0.2, np.nan, random.lognormal(8, 1, rows).round(2)),
            "joined": (np.datetime64("2022-01-01") + random.integers(0, 1400, rows).astype("m8[D]")).astype(
                str
            ),
            "noise": random.normal(size=rows).round(3),
        }
    )
    raised = [
        frame.age >= 60,
        frame['the "kind"'].isin(AWKWARD[:2]),
        frame.debt.isna(),
        frame.joined >= "2025",
    ]
    log_odds = -3.2 + np.dot([2.2, 1.5, 1.5, 1.5], np.array(raised, float))
    return frame.assign(y=(random.random(rows) < 1 / (1 + np.exp(-log_odds))).astype(int))


def found(data, **options):
    return reportgen.build(data, **{"label": "y", "find_groups": True, **options})


def columns_of(frame):
    def column(cells):
        if pd.api.types.is_numeric_dtype(cells):
            return Numbers(cells.to_numpy(float))
        codes, values = pd.factorize(cells.astype(object).fillna("(empty)").astype(str), sort=True)
        return Categories(codes, tuple(values), list(values).index("(empty)") if cells.isna().any() else None)

    return {name: column(frame[name]) for name in frame}


def dataset_of(frame, rows, holdout=None, **options):
    """Return the data and the settings for `group_rows`. `rows` may hold arrays of positive, amount, treated,
    weight and cluster. Groups are found, unless `group_by` is given."""
    weight, amount = rows.get("weight"), rows.get("amount")
    amount = amount if amount is None or weight is None else amount * weight
    columns, split = columns_of(frame), None
    if holdout is not None:
        split = Categories(np.isin(np.arange(len(frame)), holdout) * 1, ("train", "test"))
    given = {name: columns[name] for name in options.get("group_by", ())}
    sample = Sample(
        scores=(),
        positive=(rows["positive"],) if "positive" in rows else (),
        groups=combine(given, dict.fromkeys(given, ())) if given else None,
        weight=weight,
        weight_squared=None if weight is None else weight**2,
        amount=amount,
        amount_squared=None if amount is None else amount**2,
        treated=rows.get("treated"),
        split=split,
        negatives_have_amounts=options.get("action") == "approve" and "positive" in rows,
        cluster=rows.get("cluster"),
        columns=columns,
    )
    origin = Origin("frame", None, len(frame), len(frame), Scoring("all", "", len(frame), {}))
    named = {
        option: "(given)" for option, key in (("amount", "amount"), ("treatment", "treated")) if key in rows
    }
    settings = Settings(find_groups=not given, **named, **options)
    return Dataset(origin, (), Roles() if split is None else Roles("train", "test"), sample), settings


def in_sqlite(frame):
    database = sqlite3.connect(":memory:")
    frame.assign(place=np.arange(len(frame))).to_sql("t", database, index=False)
    return _selector(database)


def in_duckdb(frame):
    database = pytest.importorskip("duckdb").connect()
    database.register("t", frame.assign(place=np.arange(len(frame))))
    return _selector(database)


def _selector(database):
    return lambda condition: [
        row for (row,) in database.execute(f"SELECT place FROM t WHERE {condition}").fetchall()
    ]


def places_by_sql(frame, conditions, database=in_sqlite):
    """Each row's group. It fails unless exactly one condition holds for each."""
    select, places = database(frame), np.full(len(frame), -1)
    for place, condition in enumerate(conditions):
        rows = select(condition)
        assert (places[rows] == -1).all(), condition
        places[rows] = place
    assert (places >= 0).all()
    return places


def assert_counted_by_sql(frame, groups, database=in_sqlite):
    places = places_by_sql(frame, groups.condition, database)
    assert np.bincount(places, minlength=len(groups)).tolist() == groups.rows.tolist()
    assert np.bincount(places, frame.y, len(groups)).tolist() == groups.positives.tolist()
