"""This module checks every other split against the training rows."""

from functools import partial

from reportgen.analysis.checks.stability import scores_by
from reportgen.analysis.checks.tracks import Track, needed_of_part, track_of
from reportgen.analysis.checks.watching import watch
from reportgen.analysis.shared.predictions import Fit, Measures
from reportgen.counting.source import TallyAndStatistics
from reportgen.workings.ranking import Ranking
from reportgen.workings.study import Study


def tracks(study: Study) -> list[Track]:
    source, roles = study.source, study.source.roles
    parts = sorted(source.splits, key=lambda split: (split != roles.training) + (split == roles.holdout))

    def counted(ranking: Ranking) -> list[TallyAndStatistics | None]:
        if not study.has_responses:
            return [None] * len(parts)
        return [source.rank(ranking.number, split, partial(needed_of_part, ranking)) for split in parts]

    def fit(ranking: Ranking, part: int, measures: Measures) -> Fit | None:
        """Skip the training rows, which may be resampled, and to which the scores were fitted anyway."""
        splits = {each.split: each for each in study.every_ranking if each.number == ranking.number}
        own = splits[parts[part]]
        return Fit.of(own, measures) if part and measures[0] in own.tally else None

    scores = {ranking: scores_by(study, ranking, "split", parts, parts[0]) for ranking in study.rankings}
    watched = [watch(study, name, "split", scores[study.lead].stability) for name in study.settings.watch]
    return [
        track_of(study, "split", ranking, each, counted(ranking), watched, partial(fit, ranking))
        for ranking, each in scores.items()
    ]
