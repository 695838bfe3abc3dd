"""Live remarks on the stop: what sets it, how exact it is, and how much hangs on it."""

from reportgen.analysis.shared.columns import interval_text
from reportgen.formulas.cells import Cell
from reportgen.formulas.expression import Constant, Expr
from reportgen.formulas.formats import PERCENT, WHOLE, for_counts, spell_share
from reportgen.formulas.functions import all_of, is_number, not_, when
from reportgen.formulas.text import joined, say
from reportgen.workings.ranking import ENOUGH_ROWS, Ranking
from reportgen.workings.words import capital

ROUNDED = "Shown rounded, so hand over the rule."


def what_sets_it(ranking: Ranking) -> Expr:
    stop, cutoff, objective = ranking.stop, ranking.cutoff, ranking.objective
    target = objective.target
    asked = when(
        target.is_threshold, "This is the threshold given.", say("The target is {words}.", words=target.words)
    )
    unlimited = when(objective.by_profit, "No limit stands in the way.", "The chosen depth sets this stop.")
    limited = say("The {limit} sets this stop.", limit=objective.limit_that_binds(stop.selection.whole.rows))
    reason = when(stop.is_limited, limited, when(target.is_set, "", unlimited))
    tie = say(
        " Of the {tied} at the last score, only {taken} are {done}.",
        tied=WHOLE.spell(cutoff.tied),
        taken=WHOLE.spell(cutoff.tied_taken),
        done=objective.action.done,
    )
    offer = f"Type {objective.prices.invitation}, a target or a limit to find a stop."
    decided = joined(when(target.is_set, joined(asked, " "), ""), reason)
    return joined(when(objective.decides, decided, offer), when(cutoff.tied > 0, tie, ""))


def precision(ranking: Ranking) -> Expr:
    """A thinned table holds this run's stop, and the unconstrained one for any prices."""
    stop, objective = ranking.stop, ranking.objective
    if ranking.curve.merged is None:
        return Constant(ROUNDED)
    on_the_hull = all_of(objective.by_profit, not_(objective.target.is_set), not_(stop.is_limited))
    if ranking.curve.amount is not None:  # its hull moves with the base rate
        on_the_hull = all_of(on_the_hull, ranking.same_data)
    exact: Expr = Constant(f"Exact, over every score. {ROUNDED}")
    later = exact
    if shortfall := ranking.counted.statistics.hull_shortfall:
        later = Constant(
            f"Short of the best by at most {shortfall * 100:.2g}% of all there is to earn: rerun for exact."
        )
    between = "Interpolated between kept thresholds: rerun for exact."
    return when(ranking.same_decision, exact, when(on_the_hull, later, between))


def near_best(ranking: Ranking) -> Expr:
    first, final = ranking.stop.near_best
    if ranking.audience.is_list:
        return Constant("")
    about = "" if ranking.curve.merged is None else when(ranking.same_decision, "", "about ")
    text = say(
        "Within 5% of the best from {about}{first} to {final}.",
        about=about,
        first=spell_share(first),
        final=spell_share(final),
    )
    return when(all_of(is_number(first), is_number(final)), text, "")


def in_the_data(ranking: Ranking, cell: Cell, meaning: str) -> Expr:
    """With a true base rate, also the count that the file really holds."""
    totals, plain = ranking.curve.totals, f"{meaning}, among the {ranking.words.rows} in the data."
    if totals.correction is None or totals.weights is None:
        return Constant(plain)
    counted = cell.content / totals.weights[cell.key in ("fp", "tn")]
    corrected = say(
        "{meaning}, at the true base rate. The data holds {counted}.",
        meaning=meaning,
        counted=for_counts(totals.correction.positives_counted.value).spell(counted),
    )
    return when(totals.correction.applies, corrected, plain)


def profit_interval(ranking: Ranking) -> Expr:
    objective = ranking.objective
    interval: Expr = Constant("Rerun with these prices for an interval.")
    if objective.priced.value:
        interval = interval_text(ranking.stop_profit_interval, ranking.money, ranking.same_decision)
    thin = f"Very rough: it rests on fewer than {ENOUGH_ROWS} rows of data."
    offer = f"Type {objective.prices.invitation} above."
    return when(objective.priced, when(ranking.stop_is_thin, thin, interval), offer)


def economics(ranking: Ranking) -> Expr:
    stop, objective, money = ranking.stop, ranking.objective, ranking.money
    action, rate = objective.action, ranking.curve.totals.base_rate.format

    def known(figure: Expr, sentence: str, shown: Expr) -> Expr:
        return when(is_number(figure), say(sentence, figure=shown), "")

    return_on_spend = stop.profit / stop.spend
    sentences = (
        say(
            "{policy} gives {profit}.",
            policy=capital(action.blanket_policy),
            profit=money.spell(stop.blanket_profit),
        ),
        when(
            all_of(is_number(stop.spend), stop.spend > 0),
            say(" The return on spend is {figure}.", figure=PERCENT.spell(return_on_spend)),
            "",
        ),
        known(
            stop.break_even_rate,
            f" A {action.unit} pays where the {ranking.curve.outcome.rate_name} is above {{figure}}.",
            rate.spell(stop.break_even_rate),
        ),
    )
    return when(objective.priced, joined(*sentences), "")
