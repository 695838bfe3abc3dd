"""Profit along the ranking. Around a very shallow stop it is drawn close up."""

from collections.abc import Sequence

from reportgen.analysis.shared import plots
from reportgen.analysis.shared.intervals import band
from reportgen.analysis.shared.stop_plots import picked_words, with_point
from reportgen.formulas.cells import Column
from reportgen.formulas.expression import Expr
from reportgen.formulas.formats import WHOLE
from reportgen.formulas.functions import all_of, or_else, when
from reportgen.report.charts import Axis, Chart, Series
from reportgen.workings.at_depth import AtDepth
from reportgen.workings.ranking import Ranking
from reportgen.workings.study import Study
from reportgen.workings.words import capital


def _grid(study: Study, ranking: Ranking) -> AtDepth[Column]:
    return ranking.grid if study.close_ups is None else study.close_ups[ranking]


def _axis(study: Study) -> Axis:
    return plots.depth_axis(study.words) if study.close_ups is None else plots.close_up_axis(study)


def profit_chart(study: Study) -> Chart:
    """Of whichever ranking is picked. Until there are prices, it shows what each depth reaches."""
    lead, objective = study.lead, study.objective
    name, is_priced = capital(objective.action.earning), objective.priced.value

    def curve(ranking: Ranking) -> Expr:
        grid = _grid(study, ranking)
        profit = ranking.audience.profits_along(grid, ranking.topic("Curves"))
        if not ranking.audience.is_list:
            outlook, scale = study.outlook(ranking), ranking.audience.scale
            profit = outlook.curve_to_draw(
                lambda top: objective.profit(top) * scale, profit, outlook.profit.held_out_leads
            )
        return when(objective.priced, profit, ranking.curve.outcome.gained(grid.selection))

    def depth(ranking: Ranking) -> Expr:
        on_the_curve = ranking.audience.selected(ranking.stop.position) / ranking.stop.selection.whole.rows
        return when(objective.priced, on_the_curve, ranking.stop.depth)

    def height(ranking: Ranking) -> Expr:
        gained = ranking.curve.outcome.gained(ranking.stop.in_data)
        return when(objective.priced, study.outlook(ranking).profit.leading, gained)

    format = lead.money if is_priced else WHOLE
    profits = lead.topic("Curves").column(f"{name}, as drawn", study.chosen(name, curve, format), format)
    interval = None
    if is_priced and not (lead.audience.is_list or study.cross_validation or study.close_ups):
        same = all_of(lead.same_decision, study.is_picked(lead))
        interval = band(lead.topic("Curves"), profits, lead.bootstrap.profit_band(lead.audience.scale), same)
    cuts = picked_words(study, lambda ranking: plots.cut_at_each_depth(ranking, _grid(study, ranking)))
    chart = Chart(
        name if is_priced else "What each depth brings",
        f"{name} at each depth of the ranking.",
        _axis(study),
        Axis(
            name if is_priced else f"{capital(study.words.gained)} reached; with prices, {name.lower()}",
            format,
        ),
        (Series(name, _grid(study, lead).depth, profits, interval=interval, hover=cuts),),
    )
    return with_point(study, chart, depth, height)


def profits_chart(study: Study, rankings: Sequence[Ranking]) -> Chart:
    """In the data, where models are compared."""
    name = capital(study.objective.action.earning)

    def series(colour: int, ranking: Ranking) -> Series:
        grid, topic = _grid(study, ranking), ranking.topic("Curves")
        profits = topic.column(
            name, or_else(ranking.trial.audience.profits_along(grid, topic) * 1, 0), ranking.money
        )
        return Series(
            ranking.name, grid.depth, profits, colour=colour, hover=plots.cut_at_each_depth(ranking, grid)
        )

    return Chart(
        name,
        f"Each ranking's {name.lower()} at each depth. It is flat until prices are typed.",
        _axis(study),
        Axis(name, rankings[0].money),
        tuple(series(colour, ranking) for colour, ranking in enumerate(rankings)),
    )
