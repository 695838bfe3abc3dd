"""This module says how the data was read, in words: the positive class, the direction and the arms."""

from reportgen.formulas.text import and_list, plain
from reportgen.workings.study import Study
from reportgen.workings.words import capital


def reading_of(study: Study) -> str:
    model, settings = study.lead.model, study.settings
    sentences = []
    if settings.class_scores:
        sentences.append(
            f"Each class of {_named(model.label_column)} is ranked against the rest by its own score."
        )
    elif study.has_classes:
        sentences.append("Each label is ranked by its own score.")
    elif (join := study.source.origin.join) and join.unlisted_are_negative:
        sentences.append(
            f"{capital(study.words.positives)} are the {study.words.rows} listed in {plain(join.name, 80)}."
        )
    elif settings.rate:
        sentences.append(
            f"{capital(study.words.positives)} are {_named(settings.rate)} times {_named(settings.total)}."
        )
    elif model.label_column is not None and model.positive_class is not None:
        sentences.append(
            f"{capital(study.words.positives)} have {_named(model.positive_class)} under "
            f"{_named(model.label_column)}."
        )
        if model.rest:
            sentences.append(f"{and_list([_named(label) for label in model.rest])} all count as negative.")
    elif settings.positives:
        sentences.append(f"{capital(study.words.positives)} are counted in {_named(settings.positives)}.")
    if study.groups is not None:
        sentences.append("Groups with the highest probability come first.")
    elif model.grades:
        sentences.append(
            f"The grades run from {_named(model.grades[0])}, first, to {_named(model.grades[-1])}."
        )
    elif study.has_ranking:
        low = [
            _named(ranking.model.score_column) for ranking in study.rankings if not ranking.tally.high_is_best
        ]
        if len(study.rankings) == 1:
            sentences.append(f"{'Low' if low else 'High'} {_named(model.score_column)} comes first.")
        else:
            everywhere = len(low) == len(study.rankings)
            exceptions = f", except in {', '.join(low)}" if low and not everywhere else ""
            sentences.append(f"{'Low' if everywhere else 'High'} scores come first{exceptions}.")
    roles = study.source.roles
    if roles.treated is not None:
        sentences.append(f"Treated is {_named(roles.treated)}, and control is {_named(roles.control)}.")
    return " ".join(sentences)


def _named(users_text: str | None) -> str:
    return f"“{plain(users_text or '', 40)}”"
