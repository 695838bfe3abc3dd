from tests.figures.cases import AMOUNTS, CLASSES, CORRECTED, IN_MONEY, MODELS, RESPONSES, SCORED, WEIGHTED
from tests.figures.expecting import bootstrap_interval, bounds, column_oracle
from tests.figures.ranked import wilson


def bin_of(case, row):
    """The rows in a bin, and all the rows down to its end."""
    ranked = case.ranked(row)
    end = ranked.edges(case.bins, case.keep_ties)[int(row["bin"])]
    return ranked.bin(row["bin"], case.bins, case.keep_ties), ranked.first(end)


def place(case, table, row):
    """The columns that start every table of bins."""
    inside, so_far = bin_of(case, row)
    peers = case.rows_of(table, model=row.get("model"), split=row.get("split"))
    assert len(peers) == len(inside.of.edges(case.bins, case.keep_ties)) - 1
    scores = {"score_from": inside.scores[0], "score_to": inside.last_score}
    return {"bin": peers.index(row) + 1, "rows": inside.rows, "depth": so_far.depth, **scores}


def rate_interval(inside):
    return wilson(inside.rate, inside.effective_rows)


def gain_intervals(so_far, gain="gain", lift="cumulative_lift"):
    drawn = so_far.of.redrawn.top(so_far.depth)
    return bounds(gain, bootstrap_interval(drawn.gain)) | bounds(lift, bootstrap_interval(drawn.lift))


@column_oracle("bins", *RESPONSES)
def responses(case, row):
    inside, so_far = bin_of(case, row)
    return place(case, "bins", row) | {
        "positives": inside.positives,
        "rate": inside.rate,
        "bin_lift": inside.rate / inside.of.everyone.rate,
        "gain": so_far.gain,
        "cumulative_lift": so_far.lift,
        **bounds("rate", rate_interval(inside)),
    }


@column_oracle("bins", SCORED, WEIGHTED, CORRECTED)
def intervals(case, row):
    return gain_intervals(bin_of(case, row)[1])


@column_oracle("bins", IN_MONEY, AMOUNTS)
def in_money(case, row):
    inside, so_far = bin_of(case, row)
    figures = place(case, "bins", row) | {
        "amount": inside.amount,
        "amount_bin_lift": inside.amount_gain / inside.depth,
        "amount_gain": so_far.amount_gain,
        "amount_lift": so_far.amount_gain / so_far.depth,
    }
    return figures | (gain_intervals(so_far, "amount_gain", "amount_lift") if case is AMOUNTS else {})


@column_oracle("calibration", SCORED, WEIGHTED, CORRECTED, MODELS, CLASSES)
def predicted_and_observed(case, row):
    inside, _ = bin_of(case, row)
    predicted = inside.total(inside.of.score) / inside.rows
    return {
        "bin": place(case, "calibration", row)["bin"],
        "rows": inside.rows,
        "predicted": predicted,
        "observed": inside.rate,
        "gap": inside.rate - predicted,
        **bounds("observed", rate_interval(inside)),
    }
