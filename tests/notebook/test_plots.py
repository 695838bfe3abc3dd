"""Matplotlib draws the figures of the report's own tables, and follows scikit-learn's display habits."""

import io

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

from reportgen import InputError, plot_gain, plot_lift
from reportgen.report.description import charts_by_name
from tests.support.gallery import DISTINCT, built, campaign
from tests.support.samples import first, report_of, scored

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture
def ax():
    return Figure().subplots()


def line(ax, label):
    (found,) = (each for each in ax.lines if each.get_label() == label)
    return found.get_xydata().T


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


@pytest.mark.parametrize(("plot", "figure"), [(plot_gain, "gain"), (plot_lift, "cumulative_lift")])
@pytest.mark.parametrize(("rows", "decimals"), [(37, 0), (20_000, 1), (20_000, None)])
def test_a_curve_from_arrays_passes_through_the_bins(ax, plot, figure, rows, decimals):
    data = scored(rows, base_rate=0.3, separation=-1, decimals=decimals)
    labels, weights = np.where(data["y"], "bad", "good"), np.linspace(0.5, 2, rows)
    shared = {"sample_weight": weights, "direction": "low"}
    assert plot(labels, data["s"], ax=ax, name="model", pos_label="bad", **shared) is ax
    bins, (x, y) = report_of(data, bins=20, **shared).tables["bins"], line(ax, "model")
    assert np.interp(bins.depth, x, y) == pytest.approx(bins[figure].to_numpy())
    assert len(x) < 3000


@pytest.mark.parametrize("plot", [plot_gain, plot_lift])
def test_a_second_model_takes_the_next_colour_of_the_users_style(plot, monkeypatch):
    monkeypatch.setattr(pyplot, "show", pytest.fail)
    weak, strong = scored(500), scored(500, separation=3)
    with matplotlib.rc_context({"axes.prop_cycle": "cycler(color='rgb')", "lines.linewidth": 4}):
        before = dict(matplotlib.rcParams)
        ax = plot(*weak.values(), name="weak")
        ax.set_title("Mine")
        plot(*strong.values(), name="strong", ax=ax)
        assert dict(matplotlib.rcParams) | {"backend": None} == before | {"backend": None}
    pyplot.close(ax.figure)
    assert legend(ax) == ["weak", "strong", "At random"] and ax.get_title() == "Mine"
    assert [(each.get_color(), each.get_linewidth()) for each in ax.lines[::2]] == [("r", 4), ("g", 4)]
    assert ax.get_ylim()[1] >= line(ax, "strong")[1].max()


def test_a_report_and_arrays_share_one_random_line(ax):
    data = scored(500)
    plot_gain(*data.values(), ax=report_of(data).plot(ax=ax), name="again")
    assert legend(ax).count("At random") == 1


def test_the_charts_of_a_report_show_its_tables():
    report = campaign(cost=2, value=30)()
    bins, decision = report.tables["bins"], first(report, "decision")
    gain, profit, bars = (
        report.plot(name, Figure().subplots()) for name in ("gain", "profit", "decile_lift")
    )
    assert np.interp(bins.depth, *line(gain, "Gain")) == pytest.approx(bins.gain.to_numpy())
    assert line(profit, "The cutoff").ravel() == pytest.approx([decision.depth, decision.profit])
    assert [bar.get_height() for bar in bars.patches] == pytest.approx(bins.bin_lift.tolist())
    with pytest.raises(InputError, match=r"Did you mean 'lift'.*Its charts are 'gain', 'profit'"):
        report.plot("lifts")


# Laying a chart out is slow, so it is done for the reports with odd text, odd numbers or charts of their own.
LAID_OUT = {"nasty_groups", "nasty_scores", "tiny", "empty_group", "monitored", "uplift", "follow_up"}


@pytest.mark.parametrize("kind", sorted(set(DISTINCT) - {"wide"}))
def test_every_chart_is_drawn_with_every_series(kind):
    report = built(kind)
    charts = charts_by_name(report.description)
    assert report.charts == list(charts)
    assert "gain" in charts or {"amount", "qini"} & set(charts) or kind == "follow_up"
    for name, chart in charts.items():
        ax = report.plot(name, Figure().subplots())
        if kind in LAID_OUT:
            ax.figure.draw_without_rendering()
        drawn = [each.get_ydata() for each in ax.lines] + [each.datavalues for each in ax.containers]
        for series in chart.series:
            values = np.atleast_1d(series.y.value).astype(float)
            if np.isfinite(values).any() and (chart.by_category or np.isfinite(series.x.value).any()):
                assert any(np.array_equal(values, each, equal_nan=True) for each in drawn), (
                    name,
                    series.name,
                )


def test_names_stay_text(ax):
    for name in ("_first", r"$5 or \oops{ $10"):
        plot_gain([1, 0], [2, 1], ax=ax, name=name)
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(picture := io.StringIO(), format="svg")
    assert "_first<" in picture.getvalue() and r">$5 or \oops{ $10<" in picture.getvalue()


def test_ticks_keep_their_digits_after_a_zoom(ax):
    plot_gain([1, 0], [2, 1], ax=ax).set_xticks([0, 0.025, 0.05])
    assert [each.get_text() for each in ax.get_xticklabels()] == ["0.0%", "2.5%", "5.0%"]
