"""The answer in words. Each sentence is a formula, so it follows the inputs and the counts."""

from reportgen.formulas.expression import Expr
from reportgen.formulas.formats import ONE_DECIMAL, TEXT, WHOLE, spell_share
from reportgen.formulas.functions import absolute, all_of, any_of, is_number, not_, when
from reportgen.formulas.text import joined, plain, say
from reportgen.workings.confusion import cumulative_lift
from reportgen.workings.cross_validation import CrossValidation
from reportgen.workings.ranking import Ranking
from reportgen.workings.study import Study

SENTENCE = TEXT.saying("These counts give no ranking: it needs both positives and negatives.")


def headline(study: Study) -> Expr:
    return study.chosen("Answer", lambda ranking: _answer(study, ranking), SENTENCE)


def context(study: Study) -> Expr:
    """What the headline must be read against: the base rate, or the rates of the two arms."""
    return study.chosen("Context", lambda ranking: _context(study, ranking))


def caveat(study: Study) -> Expr:
    unseen = "These figures hold only for rows that the model never saw in training."
    if study.in_sample:
        unseen = "Figures hold only for rows that the ranking never saw: here, the cross-validated ones."
    chosen = " The best stop is chosen on the same rows that measure it, so its profit leans a little high."
    return joined(unseen, when(study.lead.stop.priced, chosen, ""))


def _answer(study: Study, ranking: Ranking) -> Expr:
    answer = when(ranking.stop.priced, _best_stop(study, ranking), _without_prices(study, ranking))
    folds = study.cross_validation
    if folds is not None:
        if folds.ranking_flatters:
            rosy = joined("In-sample only, so too rosy: ", answer)
            answer = when(
                ranking.same_data, when(ranking.stop.priced, answer, _honest_gain(study, folds)), rosy
            )
        answer = when(folds.profit_flatters, _honest_profit(study, folds), answer)
    return joined(answer, _which(study, ranking))


def _which(study: Study, ranking: Ranking) -> str:
    """The ranking that the answer is about, where there are several."""
    model = plain(ranking.model.name, 40)
    parts = [f"for {model}" if study.has_classes else f"by {model}"] if "model" in ranking.keys else []
    parts += [] if ranking.split is None else [f"on the {plain(ranking.split, 40)} rows"]
    return (
        f" (Ranked {', '.join(parts)}.)"
        if "model" in ranking.keys
        else f" (Measured {parts[0]}.)"
        if parts
        else ""
    )


def _without_prices(study: Study, ranking: Ranking) -> Expr:
    """The chosen depth, or as deep as a budget or capacity allows."""
    reading, curve, limit = ranking.at_depth, ranking.curve, ranking.stop.reach.rows_allowed
    is_limited = all_of(
        limit > 0,
        limit < curve.totals.rows * (1 - 1e-9),
        any_of(not_(is_number(ranking.inputs.depth)), limit < reading.contacts),
    )
    topic = ranking.topic("Headline without prices")
    limited = topic.cell("A limit sets the depth", is_limited, TEXT)
    depth = topic.cell("Depth", when(limited, limit / curve.totals.rows, reading.depth), reading.depth.format)
    gained = topic.cell(
        "Gained",
        when(limited, ranking.stop.at_limit.read(curve.gained), reading.gained),
        reading.gained.format,
    )
    top = say(
        "the top {depth}{why}",
        depth=spell_share(depth),
        why=when(limited, ", all that the limits allow,", ""),
    )
    if study.is_uplift:
        scale = ranking.stop.reach.scale
        return say(
            "Contact {top} and you {change} {noun}; contact everyone and you {total}.",
            top=top,
            change=_change(gained * scale),
            noun=study.words.positives,
            total=_change(curve.total_gained * scale),
        )
    gain = curve.gain_of(gained)
    return say(
        "Contact {top} and you reach {gain} of {noun}, {lift} times what random picking would.",
        top=top,
        gain=spell_share(gain),
        noun=study.words.gained,
        lift=ONE_DECIMAL.spell(cumulative_lift(gain, depth)),
    )


def _change(extra: Expr) -> Expr:
    return joined(when(extra < 0, "lose ", "add "), WHOLE.spell(absolute(extra)))


def _best_stop(study: Study, ranking: Ranking) -> Expr:
    stop, words = ranking.stop, study.words
    if study.is_uplift:
        outcome = say("{change} {noun}", change=_change(stop.gained), noun=words.positives)
    else:
        outcome = say("reach {gain} of {noun}", gain=spell_share(stop.gain), noun=words.gained)
    count = ranking.curve.totals.rows.format if stop.reach.size.value < 100 else WHOLE
    contact = say(
        "Contact the top {depth} ({contacts} of {size} {rows}) and you {outcome}, for {a} profit of "
        "{profit}.",
        depth=spell_share(stop.depth),
        contacts=count.spell(stop.contacts),
        size=count.spell(stop.reach.size),
        rows=words.rows,
        outcome=outcome,
        a="an extra" if study.is_uplift else "a",
        profit=stop.money.spell(stop.profit),
    )
    why = when(
        stop.is_limited,
        "the budget or capacity allows no contact that pays",
        "at these prices, no contact pays",
    )
    return when(stop.rows > 0, contact, say("Contact nobody: {why}.", why=why))


def _honest_gain(study: Study, folds: CrossValidation) -> Expr:
    reading = study.lead.at_depth
    return say(
        "On new {rows}, expect the top {depth} to hold {gain} of {gained}, {lift} times what random "
        "picking would. The in-sample figure, {rosy}, flatters.",
        rows=study.words.rows,
        depth=spell_share(reading.depth),
        gain=spell_share(folds.gain),
        gained=study.words.gained,
        lift=ONE_DECIMAL.spell(folds.lift),
        rosy=spell_share(reading.gain),
    )


def _honest_profit(study: Study, folds: CrossValidation) -> Expr:
    stop = study.lead.stop
    return say(
        "On new {rows}, expect a {result} of {profit} from this ranking. "
        "The in-sample profit, {rosy} from the top {depth}, flatters.",
        rows=study.words.rows,
        result=when(folds.profit < 0, "loss", "profit"),
        profit=stop.money.spell(absolute(folds.profit)),
        rosy=stop.money.spell(stop.profit),
        depth=spell_share(stop.depth),
    )


def _context(study: Study, ranking: Ranking) -> Expr:
    totals, words, arms = ranking.curve.totals, study.words, ranking.curve.arms
    if arms is not None:
        rate = totals.base_rate.format
        treated, control = arms.overall_rates
        return say(
            "The rate is {treated} among treated {rows} and {control} among the controls. The Qini chart "
            "counts the treated alone, so it reads lower than contacting everyone selected.",
            treated=rate.spell(treated),
            rows=words.rows,
            control=rate.spell(control),
        )
    rows = totals.rows.format.spell(totals.rows)
    if totals.amount is not None and not study.has_responses:
        amount = ranking.money.spell(totals.amount)
        return say(
            "In all, {rows} {noun} hold {amount} of {name}.",
            rows=rows,
            noun=words.rows,
            amount=amount,
            name=words.gained,
        )
    return say(
        "The base rate is {rate}: {positives} {positive_noun} among {rows} {noun}{weighted}{corrected}.",
        rate=spell_share(totals.base_rate),
        positives=totals.positives.format.spell(totals.positives),
        positive_noun=words.positives,
        rows=rows,
        noun=words.rows,
        weighted=", weighted" if words.weighted else "",
        corrected=""
        if totals.weights is None
        else when(study.inputs.base_rate_given, ", corrected to the true rate", ""),
    )
