"""One file for each question. Each turns the study into sections, public tables and findings."""
