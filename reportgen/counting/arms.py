"""This module works out uplift from the counts of a treated arm and a control arm.

It uses only arithmetic operators, so the same functions serve arrays and cell formulas.
"""

from typing import Protocol, Self, TypeVar

import numpy as np

from reportgen.counting.tally import ARMS, Tally
from reportgen.sample import Floats


class Arithmetic(Protocol):
    def __add__(self, other: Self, /) -> Self: ...
    def __sub__(self, other: Self, /) -> Self: ...
    def __mul__(self, other: Self, /) -> Self: ...
    def __truediv__(self, other: Self, /) -> Self: ...


Number = TypeVar("Number", bound=Arithmetic)


def qini(treated_positives: Number, treated: Number, control_positives: Number, control: Number) -> Number:
    """Return Radcliffe's Qini value, which is the number of extra responses among the treated rows."""
    return treated_positives - control_positives * treated / control


def extra_responses(qini_value: Number, treated: Number, control: Number) -> Number:
    """Return the extra responses to expect if every selected row were contacted."""
    return qini_value * (treated + control) / treated


def qini_curves(*arms: Floats) -> tuple[Floats, Floats]:
    """Return the Qini curve and the extra responses, given running counts in the order of ARMS.

    The extra responses are 0 until both arms have a row.
    """
    treated_positives, treated_negatives, control_positives, control_negatives = arms
    treated, control = treated_positives + treated_negatives, control_positives + control_negatives
    with np.errstate(invalid="ignore", divide="ignore"):
        value: Floats = qini(treated_positives, treated, control_positives, control)
        extra: Floats = extra_responses(value, treated, control)
    value[control == 0] = 0
    extra[(control == 0) | (treated == 0)] = 0
    return value, extra


def qini_curves_of(tally: Tally) -> tuple[Floats, Floats]:
    return qini_curves(*(tally.running[arm] for arm in ARMS))
