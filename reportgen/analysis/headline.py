"""The answer in words. Each sentence is a formula, so it follows the inputs and the counts."""

from reportgen.report.expression import Expr
from reportgen.report.formats import ONE_DECIMAL, TEXT, WHOLE, spell_share
from reportgen.report.functions import when
from reportgen.report.text import joined, plain, say
from reportgen.workings.cross_validation import CrossValidation
from reportgen.workings.study import Study
from reportgen.workings.view import View

UNSEEN_ONLY = "These figures hold only for rows that the model never saw in training."
CHOSEN_HERE = "The best stop is chosen on the same rows that measure it, so its profit leans a little high."
SENTENCE = TEXT.saying("These counts give no ranking: it needs both positives and negatives.")


def headline(study: Study) -> Expr:
    return study.chosen("Answer", lambda view: _answer(study, view), SENTENCE)


def context(study: Study) -> Expr:
    """What the headline must be read against: the base rate, or the rates of the two arms."""
    return study.chosen("Context", lambda view: _context(study, view))


def _answer(study: Study, view: View) -> Expr:
    answer = when(view.stop.priced, _best_stop(study, view), _at_depth(study, view))
    if study.honest is not None:
        answer = when(
            view.same_data, _honest(study, study.honest), joined("In-sample only, so too rosy: ", answer)
        )
    return joined(f"{view.name}: " if view.keys else "", answer)


def _at_depth(study: Study, view: View) -> Expr:
    reading, words = view.at_depth, study.words
    if study.is_uplift:
        return say(
            "Contact the top {depth} and you cause {extra} extra {positives}; contacting everyone causes "
            "{total}.",
            depth=spell_share(reading.depth),
            extra=WHOLE.spell(reading.gained * view.stop.reach.scale),
            positives=words.positives,
            total=WHOLE.spell(view.curve.total_gained * view.stop.reach.scale),
        )
    return say(
        "Contact the top {depth} and you reach {gain} of {gained}, {lift} times what random picking would.",
        depth=spell_share(reading.depth),
        gain=spell_share(reading.gain),
        gained=words.gained,
        lift=ONE_DECIMAL.spell(reading.lift),
    )


def _best_stop(study: Study, view: View) -> Expr:
    stop, words = view.stop, study.words
    if study.is_uplift:
        outcome = say("cause {extra} extra {noun}", extra=WHOLE.spell(stop.gained), noun=words.positives)
    else:
        outcome = say("reach {gain} of {noun}", gain=spell_share(stop.gain), noun=words.gained)
    contact = say(
        "Contact the top {depth} ({contacts} {rows}) and you {outcome}, for {a} profit of {profit}.",
        depth=spell_share(stop.depth),
        contacts=WHOLE.spell(stop.contacts),
        rows=words.rows,
        outcome=outcome,
        a="an extra" if study.is_uplift else "a",
        profit=stop.money.spell(stop.profit),
    )
    return when(stop.rows > 0, contact, "Contact nobody: at these prices and limits, no contact pays.")


def _honest(study: Study, folds: CrossValidation) -> Expr:
    view, stop = study.lead, study.lead.stop
    at_depth = say(
        "On new {rows}, expect the top {depth} to hold {gain} of {gained}, {lift} times what random "
        "picking would. The in-sample figure, {rosy}, flatters.",
        rows=study.words.rows,
        depth=spell_share(view.at_depth.depth),
        gain=spell_share(folds.gain),
        gained=study.words.gained,
        lift=ONE_DECIMAL.spell(folds.lift),
        rosy=spell_share(view.at_depth.gain),
    )
    priced = say(
        "On new {rows}, expect a {result} of {profit} from this ranking. "
        "The in-sample profit, {rosy} from the top {depth}, flatters.",
        rows=study.words.rows,
        result=when(folds.profit < 0, "loss", "profit"),
        profit=stop.money.spell(when(folds.profit < 0, 0 - folds.profit, folds.profit)),
        rosy=stop.money.spell(stop.profit),
        depth=spell_share(stop.depth),
    )
    return when(stop.priced, when(stop.rows > 0, priced, _best_stop(study, view)), at_depth)


def _context(study: Study, view: View) -> Expr:
    totals, words, arms = view.curve.totals, study.words, view.curve.arms
    if arms is not None:
        rate = totals.base_rate.format
        treated, control = arms.overall_rates
        return say(
            "The rate is {treated} among treated {rows} and {control} among the controls.",
            treated=rate.spell(treated),
            rows=words.rows,
            control=rate.spell(control),
        )
    rows = totals.rows.format.spell(totals.rows)
    if totals.amount is not None and not study.has_responses:
        amount = view.money.spell(totals.amount)
        return say(
            "In all, {rows} {noun} hold {amount} of {name}.",
            rows=rows,
            noun=words.rows,
            amount=amount,
            name=words.gained,
        )
    return say(
        "The base rate is {rate}: {positives} {positive_noun} among {rows} {noun}{corrected}.",
        rate=spell_share(totals.base_rate),
        positives=totals.positives.format.spell(totals.positives),
        positive_noun=words.positives,
        rows=rows,
        noun=words.rows,
        corrected=""
        if totals.weights is None
        else when(study.inputs.base_rate_given, ", corrected to the true rate", ""),
    )


def reading_of(study: Study) -> str:
    """How the data was read: the positive class and the direction, in words."""
    model, settings = study.lead.model, study.settings
    sentences = []
    if settings.class_scores:
        sentences.append(
            f"Each class of {_named(model.label_column)} is ranked against the rest by its own score."
        )
    elif study.has_classes:
        sentences.append("Each label is ranked by its own score.")
    elif model.label_column is not None and model.positive_class is not None:
        sentences.append(f"A positive is {_named(model.label_column)} = {_named(model.positive_class)}.")
    elif settings.positives:
        sentences.append(f"Positives are counted in {_named(settings.positives)}.")
    if study.groups is not None:
        sentences.append("Groups with the highest probability come first.")
    else:
        low = [_named(view.model.score_column) for view in study.views if not view.tally.high_is_best]
        if len(study.views) == 1:
            sentences.append(f"{'Low' if low else 'High'} {_named(model.score_column)} comes first.")
        else:
            everywhere = len(low) == len(study.views)
            exceptions = f", except in {', '.join(low)}" if low and not everywhere else ""
            sentences.append(f"{'Low' if everywhere else 'High'} scores come first{exceptions}.")
    roles = study.source.roles
    if roles.treated is not None:
        sentences.append(f"Treated is {_named(roles.treated)}, and control is {_named(roles.control)}.")
    return " ".join(sentences)


def _named(users_text: str | None) -> str:
    return f"“{plain(users_text or '', 40)}”"
