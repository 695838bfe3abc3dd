"""Short ways to write a file and read it back."""

from reportgen.options.settings import Settings, parse_options
from reportgen.reading.in_memory import read_dataset


def settings(**options):
    return Settings(**parse_options(options))


def read(source, **options):
    return read_dataset(source, settings(**options))[0]


def scored(source, **options):
    return read(source, **{"label": "y", "score": "s", **options})


def counted(source, **options):
    return read(source, **{"group_by": "node", "positives": "events", "total": "cases", **options})


def pairs(dataset):
    return list(zip(dataset.sample.positive[0].tolist(), dataset.sample.scores[0].tolist(), strict=True))


def left_out(dataset):
    return {entry.reason: entry.first_rows for entry in dataset.origin.left_out}


def values_of(categories):
    return [categories.values[code] for code in categories.codes]


def keys_of(groups):
    return [groups.keys[code] for code in groups.codes]
