"""Ranks each of several classes or labels against the rest, and averages them."""

from reportgen.core.study import Study, same_data
from reportgen.features.columns import across, labels, side_by_side
from reportgen.features.contribution import Contribution
from reportgen.formulas.cells import Column
from reportgen.formulas.expression import Expr
from reportgen.formulas.formats import STATISTIC
from reportgen.formulas.functions import look_up, statistic, sum_of_products, total
from reportgen.formulas.text import say
from reportgen.report.blocks import EVERYWHERE, Records, Sentence, Table
from reportgen.report.description import Section


def analyse(study: Study) -> Contribution:
    rankings = study.rankings
    if not study.has_classes or len(rankings) < 2:
        return Contribution()
    table, depth = side_by_side(study, rankings)
    precision = across(
        "Average precision",
        rankings,
        lambda ranking: ranking.quality.average_precision,
        STATISTIC,
        "average_precision",
    )
    table = Table((*table.columns, precision), media=table.media)
    positives = table.columns[len(rankings[0].keys) + 1]

    def averaged(column: Column) -> Column:
        means: list[Expr] = [
            total(column) / len(rankings),
            sum_of_products(column, positives) / total(positives),
        ]
        if column.key not in ("gain", "cumulative_lift"):  # the others can go out of date, and SUM skips text
            means = [statistic(mean, same_data(rankings)) for mean in means]
        return across(column.label, means, lambda mean: mean, column.format, column.key)

    figures = [averaged(column) for column in table.columns if column.key]
    averages = Table(
        (labels("Average", ["macro", "weighted"], "average"), *figures), title="Averages", media=table.media
    )
    name, noun = ("Classes", "classes") if study.settings.class_scores else ("Labels", "labels")
    guide = (
        f"Each of the {noun} is ranked against the rest. The macro average counts them all equally, and the "
        "weighted average counts each by its number of positives."
    )
    sentence = say(
        "The average AUC of the {count} {noun} is {auc}, where 0.5 is random and 1 is perfect.",
        count=str(len(rankings)),
        noun=noun,
        auc=STATISTIC.spell(look_up(figures[0], 1)),
    )
    return Contribution(
        [Section(name, name, guide, (table, depth, averages))],
        [Records.of_table("averages", study.split_keys, averages)],
        background=[Sentence(statistic(sentence, same_data(rankings)), media=EVERYWHERE)],
    )
