"""The way in: rows and options give the same rows in groups, and the groups' counts."""

from reportgen.counting.group_counts import GroupCounts
from reportgen.options.settings import Settings
from reportgen.sample import Dataset


def group_rows(data: Dataset, settings: Settings) -> tuple[Dataset, GroupCounts]:
    if settings.find_groups:
        from reportgen.grouping.found import found_groups

        return found_groups(data, settings)
    from reportgen.grouping.given import given_groups

    return given_groups(data, settings)
