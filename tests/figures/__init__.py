"""Every public column and every chart, against values worked out another way.

Each module in `columns/` and `charts/` is found automatically. To cover a new column:

    @column_oracle("bins", SCORED, WEIGHTED)
    def odds(case, row):
        in_bin = case.ranked(row).bin(row["bin"], case.bins)
        return {"odds": in_bin.positives / (in_bin.rows - in_bin.positives)}

To cover a new chart, or a new series in an old one:

    @chart_oracle(GAIN, SCORED)
    def gain(case, chart):
        return {"Gain": Curve(lambda depth: case.lead.top(depth).gain)}

`cases.py` has the inputs, `ranked.py` the definitions, and `expecting.py` what an oracle may return.
"""
