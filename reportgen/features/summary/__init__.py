"""Gives the answer: the headline, the figures at the cutoff, the findings, and the first sheet."""
