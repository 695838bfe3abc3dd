"""Builds the models that the options describe, and finds the positive rows for each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.errors import InputError, quoted
from reportgen.options.settings import Settings
from reportgen.reading.roles.labels import Classes, choose_classes, one_class_error, stray_problem
from reportgen.reading.roles.names import NOT_PREDICTED, class_and_column, resolve_directions
from reportgen.reading.values.rows import RowFilter
from reportgen.reading.values.texts import TextColumn
from reportgen.sample import Dataset, Flags, Model


@dataclass(frozen=True)
class LabelledModels:
    models: tuple[Model, ...]
    positive: tuple[Flags, ...]  # per model; empty without a label
    unlabelled: dict[str, Flags]  # per label column


def plan_models(settings: Settings, header: Sequence[str]) -> list[Model]:
    """List the models to rank by. Their `positive_class` is still spelt as the user typed it."""
    label = settings.label[0] if settings.label else None
    if settings.group_by or settings.find_groups:
        resolve_directions(settings.direction, [])
        return [Model("groups", None, label, settings.positive)]
    if not settings.score and not settings.class_scores:  # an experiment, with nothing to rank by
        return [Model("contact", None, label, settings.positive)]
    if settings.class_scores:
        classes = [class_and_column(entry, header) for entry in settings.class_scores]
        models = [Model(name, column, label, name) for name, column in classes]
    elif len(settings.label) > 1:
        pairs = zip(settings.label, settings.score, strict=True)
        models = [Model(label, score, label, settings.positive) for label, score in pairs]
    else:
        models = [Model(score, score, label, settings.positive) for score in settings.score]
    if grades := settings.order:
        scores = tuple(map(float, range(1, len(grades) + 1)))
        return [replace(model, direction="high", band_scores=scores, grades=grades) for model in models]
    directions = resolve_directions(settings.direction, [(m.name, m.score_column or "") for m in models])
    return [replace(model, direction=direction) for model, direction in zip(models, directions, strict=True)]


def read_outcomes(
    planned: Sequence[Model], texts: Mapping[str, TextColumn], rows: RowFilter, settings: Settings
) -> LabelledModels:
    if not settings.label:
        return LabelledModels(tuple(replace(model, positive_class=None) for model in planned), (), {})
    known: dict[tuple[str, str | None], tuple[Classes, Flags]] = {}
    unlabelled: dict[str, Flags] = {}
    models, positive = [], []
    for model in planned:
        column = texts[model.label_column or ""]
        if (key := (column.name, model.positive_class)) not in known:
            classes = classes_of(column, model.positive_class, rows, settings)
            known[key] = classes, column.among(classes.positive)
            missing = column.among(classes.missing)
            unlabelled[column.name] = missing & unlabelled.get(column.name, missing)
        models.append(replace(model, positive_class=known[key][0].positive_class, rest=known[key][0].rest))
        positive.append(known[key][1])
    return LabelledModels(tuple(models), tuple(positive), unlabelled)


def classes_of(column: TextColumn, positive: str | None, rows: RowFilter, settings: Settings) -> Classes:
    flag = "--class-scores CLASS=COLUMN" if settings.class_scores else "--positive"
    found = column.found(rows.in_use)
    classes = choose_classes(found, positive, column.name, flag)
    if classes.stray and not settings.class_scores:
        place = rows.first(column.among(classes.stray)) or 0
        raise rows.error(place, column.name, stray_problem(column.text_at(place), found, flag))
    if classes.rest and settings.predicted not in (None, NOT_PREDICTED):
        raise InputError(
            f"--predicted needs two classes, and {quoted(column.name)} has more. Give each its own "
            "probability with --class-scores.",
            column=column.name,
        )
    return classes


def check_both_sides(dataset: Dataset, empty_labels: Mapping[str, int], settings: Settings) -> None:
    """Check that the data and each split have both classes, and that an experiment has both arms."""
    sample = dataset.sample
    counts = None if sample.weight is None else sample.weight > 0
    if counts is not None and not counts.any():
        raise InputError("Every row has a count or weight of 0, so there is nothing to report on.")
    qualifier = "" if counts is None or counts.all() else " with a count or weight above 0"
    for model, positive in zip(dataset.models, sample.positive, strict=False):
        column = model.label_column or settings.positives or ""
        if detail := _describe_single_class(positive, counts, model, qualifier):
            if model.label_column is None:
                raise InputError(
                    f"The counts have only one class: {detail}. Gain and lift need both positives and "
                    f"negatives. Check that {quoted(column)} is the right column for --positives.",
                    column=column,
                )
            raise one_class_error(column, detail, empty_labels[column])
        for code, value in enumerate(sample.split.values if sample.split else ()):
            assert sample.split is not None
            inside = sample.split.codes == code
            if detail := _describe_single_class(
                positive, inside if counts is None else inside & counts, model, qualifier
            ):
                raise InputError(
                    f"Where {quoted(settings.split)} is {quoted(value)}, {quoted(column)} has only one "
                    f"class: {detail}. Each part of a split needs both positives and negatives.",
                    option="split",
                    column=column,
                )
    if sample.treated is not None:
        for arm, flags in ((dataset.roles.treated, sample.treated), (dataset.roles.control, ~sample.treated)):
            if not (flags if counts is None else flags & counts).any():
                raise InputError(
                    f"No usable row{qualifier} has {quoted(arm)} in {quoted(settings.treatment)}. "
                    "Uplift needs treated and control rows.",
                    option="treatment",
                    column=settings.treatment,
                )


def _describe_single_class(positive: Flags, among: Flags | None, model: Model, qualifier: str) -> str | None:
    flags = positive if among is None else positive[among]
    positives = np.count_nonzero(flags)
    if 0 < positives < len(flags):
        return None
    name = "positive" if model.positive_class is None else quoted(model.positive_class)
    return f"{'every' if positives else 'no'} row{qualifier} is {name}"
