"""Runs one report: it reads the data, ranks it, and returns the description that the outputs draw."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reportgen.core.sources import Source
from reportgen.core.study import Study
from reportgen.dataset import Dataset, NewRows
from reportgen.describe import describe, needs_of
from reportgen.errors import InputError, quoted
from reportgen.options.combinations import check_combination
from reportgen.options.parsing import implied_action, overlaid, with_threshold_as_score
from reportgen.options.settings import Settings, parse_options
from reportgen.options.stored_names import EarlierReport
from reportgen.outputs.saving import branding_of
from reportgen.prepare import prepare
from reportgen.reading.engines.choosing import UnservedError, choose_engine, engine_needed
from reportgen.reading.in_memory import read_dataset
from reportgen.report.description import Description

if TYPE_CHECKING:
    from reportgen.features.contact_list.files import ContactList

Progress = Callable[[float], None]  # is told the share of the work that is done


@dataclass(frozen=True)
class BuiltReport:
    description: Description
    study: Study
    contacts: "ContactList | None" = None


def settings_from(options: Mapping[str, Any], tell: Callable[[str], None] = lambda _: None) -> Settings:
    """Combine the options with any settings files. An option wins over a file, and `tell` is told so."""
    given = outright = parse_options(options)
    if "settings" in given:
        from reportgen.reading.stored_files import read_settings

        for path in reversed(given["settings"]):
            saved = read_settings(path)
            given = overlaid(saved, given)
            for name, value in saved.items():
                if value is not None and _differs(given.get(name), value):
                    is_outright = _differs(overlaid(saved, outright).get(name), value)
                    winner = "the command line" if is_outright else "a later settings file"
                    setting = f"The setting {name} in {quoted(path.name)}"
                    tell(f"{setting} is not used, because {winner} overrides it.")
    settings = Settings(
        **{"action": implied_action(given), **with_threshold_as_score(given)}, bins_are_given="bins" in given
    )
    check_combination(settings)
    return settings


def _differs(given: Any, saved: Any) -> bool:
    """Compare two settings. A frame, which would be compared cell by cell, is never what a file saved."""
    return hasattr(given, "columns") or bool(given != saved)


def build_from(data: Any, settings: Settings, progress: Progress | None = None) -> BuiltReport:
    branding, made, earlier = branding_of(settings), _now(), _earlier_report(settings)
    reading, searching = _stages_of(progress, settings)

    def built(rows: Dataset | Source, settled: Settings) -> BuiltReport:
        groups = None
        if isinstance(rows, Dataset) and rows.pending is not None:
            from reportgen.reading.young_periods import without_young_periods

            rows = without_young_periods(rows, settled)
        if isinstance(rows, Dataset) and (settled.group_by or settled.find_groups):
            from reportgen.features.groups.fitting import group_rows

            rows, groups = group_rows(_with_returned_counts(rows, settled), settled, searching)
        if settled.contacts is None:
            study = replace(prepare(rows, settled, needs_of, group_counts=groups), earlier=earlier)
            return BuiltReport(describe(study, branding, made), study)
        from reportgen.features.contact_list.files import contact_list
        from reportgen.features.contact_list.reading import read_list

        scores = [model.score_column for model in rows.models if model.score_column]
        list_rows = read_list(
            settled.contacts, settled, scores=scores, columns=groups.reads if groups else {}
        )
        name = settled.contacts.name if isinstance(settled.contacts, Path) else "the contact list"
        places = None
        if groups is not None:
            from reportgen.features.groups.placing import place_list

            places = place_list(groups, list_rows.columns, int(list_rows.is_data.sum()), name)
        new_rows = NewRows(name, list_rows.scores, places)
        study = replace(prepare(rows, settled, needs_of, new_rows, groups), earlier=earlier)
        return BuiltReport(describe(study, branding, made), study, contact_list(study, list_rows, new_rows))

    if (engine := engine_needed(settings.outcomes)[1]) is not None:
        from reportgen.reading.engines.opening import fetched_outcomes

        settings = replace(settings, outcomes=fetched_outcomes(engine, settings))
    if (choice := choose_engine(data, settings)) != "memory":
        from reportgen.reading.engines.opening import opened

        try:
            with opened(choice, data, settings, reading) as (source, settled):
                return built(source, settled)
        except UnservedError:
            if choice != "duckdb if it can":
                raise
    return built(*read_dataset(data, settings, reading))


def _stages_of(progress: Progress | None, settings: Settings) -> tuple[Progress | None, Progress | None]:
    """Give the first half of the progress to reading, and the second to the search, if there is one."""
    if progress is None or not settings.find_groups:
        return progress, None
    return lambda done: progress(done / 2), lambda done: progress((1 + done) / 2)


def _earlier_report(settings: Settings) -> EarlierReport | None:
    if settings.previous is None:
        return None
    from reportgen.reading.stored_files import read_earlier

    return read_earlier(settings.previous)


def _with_returned_counts(data: Dataset, settings: Settings) -> Dataset:
    if not settings.settings:
        return data
    from reportgen.features.groups.calculation import recounted
    from reportgen.reading.stored_files import read_edited_counts

    typed = read_edited_counts(settings.settings)
    return data if typed is None else recounted(data, typed, settings)


def _now() -> datetime:
    """Return the time of the run. Setting SOURCE_DATE_EPOCH fixes it, so that each run gives the same
    bytes.
    """
    epoch = os.environ.get("SOURCE_DATE_EPOCH")
    try:
        return datetime.fromtimestamp(int(epoch), UTC) if epoch else datetime.now(UTC)
    except (ValueError, OverflowError, OSError):
        raise InputError(f"SOURCE_DATE_EPOCH must be a number of seconds, not {quoted(epoch)}.") from None
