"""Chooses between given and found groups. This is the entry point for fitting them."""

from reportgen.counting.group_counts import GroupCounts
from reportgen.options.settings import Settings
from reportgen.sample import Dataset


def group_rows(data: Dataset, settings: Settings) -> tuple[Dataset, GroupCounts]:
    """Return the data with each row placed in a group, and the groups' counts."""
    if settings.find_groups:
        from reportgen.grouping.found import found_groups

        return found_groups(data, settings)
    from reportgen.grouping.given import given_groups

    return given_groups(data, settings)
