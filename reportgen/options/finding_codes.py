"""The stable codes of findings, most important first."""

from reportgen.options.checks import CHECKS

CODES = (
    "target_not_met",
    "no_better_than_random",
    "too_good",
    "overfit",
    "drift",
    *CHECKS,
    "contact_does_harm",
    "weak_segments",
    "few_positives",
    "thin_stop",
    "amounts_ignored",
    "amounts_cancel",
    "thin_arms",
    "rank_reversal",
    "few_scores",
    "small_groups",
    "unseen_groups",
    "small_segments",
    "poor_match",
    "left_out_differ",
    "rows_left_out",
    "spellings_merged",
    "curves_cross",
    "better_model",
    "too_close_to_call",
    "returns_flatten",
    "psi_smoothed",
    "tie_at_edge",
)
