"""Each module here turns the study into sections, public tables and findings on one question."""
