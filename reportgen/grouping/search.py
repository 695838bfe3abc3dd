"""Grows a tree of groups, and keeps as many of its splits as hold up on other cases."""

import numpy as np

from reportgen.counting.folds import FOLDS
from reportgen.frozen import frozen
from reportgen.grouping.cases import first_cases
from reportgen.grouping.related_rows import deal_cases, design_effect
from reportgen.grouping.slots import Edges, Slotted
from reportgen.grouping.tree import Splits, Tree, grow, node_sums
from reportgen.sample import Floats, Integers, Sample

MOST_GROUPS = 32
MOST_SEARCHED = 60_000
_ONE_FOLD_FROM = 25_000  # cases; one fold of so many judges a size as well as five of fewer
_BEYOND_CHANCE = 2.8  # standard errors above an AUC of 0.5
_AUC_TOLERANCE = 0.002  # the AUC that fewer groups may give up


@frozen
class GroupSearch:
    most_groups: int
    smallest: int  # cases in a group
    edges: Edges
    must_beat_chance: bool = True

    def slotted(self, cases: Sample, rows: Integers) -> Slotted:
        return Slotted.of(cases, first_cases(cases, rows, MOST_SEARCHED), self.edges)

    def tree(self, cases: Slotted) -> Tree:
        """Return the smallest tree that ranks held-out cases about as well as any.

        It has just one group if no tree beats chance.
        """
        if (dealt := deal_cases(cases.positive, cases.cluster)) is None:
            return Tree()
        independent = len(cases) if cases.cluster is None else np.count_nonzero(np.bincount(cases.cluster))
        folds = [dealt == fold for fold in range(1 if independent >= _ONE_FOLD_FROM else FOLDS)]
        judged = []
        for fold in folds:
            training, others = cases.take(np.flatnonzero(~fold)), cases.take(np.flatnonzero(fold))
            splits = grow(training, self.most_groups, self.smallest * len(training) / len(cases))
            judged.append(_auc_by_tree_size(splits, training, others, self.most_groups))
        aucs, variances = np.mean(judged, axis=0)
        # Each case serves to fit and to judge, which on noise doubles the variance of a mean of folds.
        luck = np.sqrt(variances * (2 / len(folds) if len(folds) > 1 else 1))
        if self.must_beat_chance and not (aucs - 0.5 > _BEYOND_CHANCE * luck + 1e-9).any():
            return Tree()
        size = int(np.argmax(aucs >= aucs.max() - min(_AUC_TOLERANCE, abs(aucs.max() - 0.5) / 20))) + 1
        return Tree.of(cases, grow(cases, size, self.smallest))


def _auc_by_tree_size(
    splits: Splits, training: Slotted, others: Slotted, most_groups: int
) -> tuple[Floats, Floats]:
    """Return the AUC on the other cases for each number of groups, and its variance on pure noise."""
    fitted_positives, fitted_negatives = node_sums(training, splits)
    rate = fitted_positives / (fitted_positives + fitted_negatives)
    is_leaf = np.arange(len(rate)) <= 2 * np.arange(most_groups)[:, None]
    for number, (node, _) in enumerate(splits):
        is_leaf[number + 1 :, node] = False
    positives, negatives = (is_leaf * sums for sums in node_sums(others, splits))
    wins = (np.sign(rate[:, None] - rate) + 1) / 2
    pairs = positives.sum(axis=1) * negatives.sum(axis=1)
    aucs = (np.einsum("sp,pn->sn", positives, wins) * negatives).sum(axis=1) / pairs
    shares = (positives + negatives) / others.weights.sum()
    classes = (others.weights[flags] for flags in (others.positive, ~others.positive))
    spread = sum((weights**2).sum() / weights.sum() ** 2 for weights in classes)
    if others.cluster is not None:
        spread *= design_effect(others.positive, others.weights, others.weights**2, others.cluster)
    return aucs, (1 - (shares**3).sum(axis=1)).clip(0) / 12 * spread
