"""The stable codes of findings, most important first."""

CODES = (
    "no_better_than_random",
    "too_good",
    "overfit",
    "drift",
    "contact_does_harm",
    "few_positives",
    "thin_arms",
    "rank_reversal",
    "few_scores",
    "small_groups",
    "unseen_groups",
    "small_segments",
    "rows_left_out",
    "better_model",
    "too_close_to_call",
    "returns_flatten",
    "psi_smoothed",
    "tie_at_edge",
)
