"""Chooses between given and found groups. This is the entry point for fitting them."""

from collections.abc import Callable

from reportgen.counting.group_counts import GroupCounts
from reportgen.options.settings import Settings
from reportgen.sample import Dataset


def group_rows(
    data: Dataset, settings: Settings, progress: Callable[[float], None] | None = None
) -> tuple[Dataset, GroupCounts]:
    """Return the data with each row placed in a group, and the groups' counts.

    A search for groups calls `progress` with the share of its work that is done, from 0 to 1.
    """
    if settings.find_groups:
        from reportgen.grouping.found import found_groups

        return found_groups(data, settings, progress or (lambda _: None))
    from reportgen.grouping.given import given_groups

    return given_groups(data, settings)
