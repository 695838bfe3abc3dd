"""Makes the example data. All of it is synthetic: no row describes a real person.

Run `python examples/make_data.py [FOLDER]`. The seed is fixed, so the files come out the same each time.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

SEED = 7

# (educated, employed, married): positives, negatives
PEOPLE = {
    (0, 0, 0): (30, 30),
    (0, 0, 1): (22, 48),
    (0, 1, 0): (16, 74),
    (0, 1, 1): (8, 142),
    (1, 0, 0): (11, 39),
    (1, 0, 1): (6, 72),
    (1, 1, 0): (5, 195),
    (1, 1, 1): (2, 300),
}


def logistic(x: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-x))


def campaign(random: np.random.Generator, rows: int = 10_000) -> pd.DataFrame:
    """Two models, of which the new one sees more of each customer's true interest."""
    region = random.choice(["North", "South", "East", "West"], rows, p=[0.35, 0.3, 0.2, 0.15])
    seen, also_seen = random.normal(size=(2, rows))
    interest = -2.85 + 1.0 * seen + 0.75 * also_seen + 0.3 * (region == "North")
    responded = random.random(rows) < logistic(interest)
    return pd.DataFrame(
        {
            "customer": [f"{number:06d}" for number in range(1, rows + 1)],
            "month": random.choice([f"2026-{month:02d}" for month in range(1, 7)], rows),
            "region": region,
            "split": random.choice(["train", "test"], rows, p=[0.6, 0.4]),
            "old_model": logistic(-2.55 + 0.92 * seen).round(5),
            "new_model": logistic(interest + random.normal(0, 0.2, rows)).round(5),
            "responded": responded.astype(int),
            "revenue": (responded * random.lognormal(3.2, 0.6, rows)).round(2),
        }
    )


def people(random: np.random.Generator) -> pd.DataFrame:
    rows = [
        (*group, red) for group, counts in PEOPLE.items() for red, count in zip((1, 0), counts, strict=True)
        for _ in range(count)
    ]  # fmt: skip
    return pd.DataFrame(random.permutation(rows), columns=["educated", "employed", "married", "red"])


def loans(random: np.random.Generator, rows: int = 5_000) -> pd.DataFrame:
    """A scorecard on which low points mean high risk, sampled with too many defaults."""
    risk = random.normal(size=rows)
    status = np.where(random.random(rows) < logistic(-1.5 + 1.3 * risk), "default", "repaid")
    return pd.DataFrame({"points": np.round(640 - 55 * risk).astype(int), "status": status})


def leaves() -> pd.DataFrame:
    return pd.DataFrame(
        {"node": [3, 4, 7, 8, 10], "events": [96, 150, 88, 61, 25], "cases": [160, 480, 610, 950, 1300]}
    )


def experiment(random: np.random.Generator, rows: int = 12_000) -> pd.DataFrame:
    """An offer that helps those with high scores, and puts off those with low ones."""
    score, offered = random.random(rows), random.random(rows) < 0.5
    bought = random.random(rows) < 0.12 + offered * (0.2 * score**2 - 0.03)
    arm = np.where(offered, "offer", "none")
    return pd.DataFrame({"uplift_score": score.round(3), "arm": arm, "bought": bought.astype(int)})


def customers(random: np.random.Generator, rows: int = 6_000) -> pd.DataFrame:
    """A raw export with no model: numbers, categories, a date, gaps, and columns that must not be used."""
    contract = random.choice(["monthly", "one year", "two years"], rows, p=[0.5, 0.3, 0.2])
    plan = random.choice(["basic", "family", "premium"], rows, p=[0.45, 0.35, 0.2])
    payment = random.choice(["card", "direct debit", "invoice"], rows, p=[0.35, 0.45, 0.2])
    joined = np.datetime64("2026-06-30") - random.integers(0, 2400, rows)
    age, calls = random.integers(18, 86, rows), random.poisson(1.2, rows)
    bill = (random.normal(30, 6, rows) + 18 * (plan == "family") + 35 * (plan == "premium")).round(2)
    rating = np.where(random.random(rows) < 0.3, np.nan, random.binomial(4, 0.65, rows) + 1)
    monthly = contract == "monthly"
    risk = (
        -3.9
        + monthly * (1.1 + 1.2 * (joined >= np.datetime64("2025-07-01")) + 0.7 * (bill >= 60))
        + 1.8 * (calls >= 3)
        + 1.2 * (rating <= 2)
        + 0.6 * (payment == "invoice")
        + 0.5 * (age < 30)
    )
    churned = random.random(rows) < logistic(risk)
    return pd.DataFrame(
        {
            "customer": [f"C{number:05d}" for number in range(1, rows + 1)],
            "joined": joined.astype(str),
            "age": age,
            "region": random.choice(["North", "South", "East", "West"], rows),
            "plan": plan,
            "contract": contract,
            "payment": payment,
            "monthly_bill": bill,
            "support_calls": calls,
            "rating": pd.array(rating, "Int64"),
            "exit_fee": np.where(churned & (random.random(rows) < 0.6), 25, 0),
            "churned": np.where(churned, "yes", "no"),
        }
    )


def mailing(random: np.random.Generator, rows: int = 12_000) -> pd.DataFrame:
    """A past mailing with a control group. Gold members buy rarely but spend the most.

    The offer moves those who have stayed away for six months or more, and nobody else.
    """
    tier = random.choice(["basic", "silver", "gold"], rows, p=[0.55, 0.3, 0.15])
    channel, months = random.choice(["shop", "web"], rows), random.integers(1, 13, rows)
    offered, of_tier = random.random(rows) < 0.5, [tier == "gold", tier == "silver"]
    bought = random.random(rows) < np.select(of_tier, [0.06, 0.1], 0.14) + offered * (months >= 6) * 0.09
    basket = np.select(of_tier, [120, 30], 8) * np.where(channel == "web", 1.4, 1)
    return pd.DataFrame(
        {
            "tier": tier,
            "channel": channel,
            "months_away": months,
            "arm": np.where(offered, "offer", "none"),
            "bought": bought.astype(int),
            "revenue": (bought * basket * random.gamma(4, 0.25, rows)).round(2),
        }
    )


def members(random: np.random.Generator, rows: int = 2_000) -> pd.DataFrame:
    """The list for the next mailing, which has no outcomes yet."""
    frame = mailing(random, rows)[["tier", "channel", "months_away"]]
    frame.insert(0, "member", [f"M{number:04d}" for number in range(1, rows + 1)])
    return frame


def payments(random: np.random.Generator, rows: int = 10_000) -> pd.DataFrame:
    """One week of card payments, of which about 2% are frauds, with a risk score from 0 to 1,000."""
    risk = random.normal(size=rows)
    return pd.DataFrame(
        {
            "risk": np.round(1000 * logistic(risk - 1)).astype(int),
            "amount": random.lognormal(4, 0.7, rows).round(2),
            "fraud": (random.random(rows) < logistic(-5.5 + 1.9 * risk)).astype(int),
        }
    )


def history(random: np.random.Generator, rows: int = 12_000) -> pd.DataFrame:
    """Six months of scores. In the last, many more come from the app, and no outcomes are in yet."""
    month = np.sort(random.integers(1, 7, rows))
    from_app = random.random(rows) < np.where(month == 6, 0.55, 0.15)
    score = logistic(-2.6 + random.normal(0, 0.9, rows) + 1.5 * from_app)
    return pd.DataFrame(
        {
            "month": [f"2026-{number:02d}" for number in month],
            "channel": np.where(from_app, "app", random.choice(["shop", "web"], rows)),
            "score": score.round(3),
            "responded": pd.array(np.where(month == 6, np.nan, random.random(rows) < score), "Int64"),
        }
    )


def main(folder: Path) -> None:
    random = np.random.default_rng(SEED)
    files = {
        "campaign": campaign(random),
        "people": people(random),
        "loans": loans(random),
        "leaves": leaves(),
        "experiment": experiment(random),
        "prospects": campaign(random, 2_000)[["customer", "region", "new_model"]],
        "customers": customers(random),
        "mailing": mailing(random),
        "members": members(random),
        "payments": payments(random),
        "history": history(random),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, frame in files.items():
        frame.to_csv(folder / f"{name}.csv", index=False, lineterminator="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
