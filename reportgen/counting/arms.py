"""This module works out uplift from the counts of a treated arm and a control arm.

It uses only arithmetic operators, so the same functions serve arrays and cell formulas.
"""

from collections.abc import Mapping
from typing import Protocol, Self, TypeVar

import numpy as np

from reportgen.counting.tally import AMOUNT_OF, ARMS, EXTRA_AMOUNT, EXTRA_RESPONSES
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


def has_arm_amounts(measures: Mapping[str, object]) -> bool:
    return AMOUNT_OF[ARMS[0]] in measures


def qini_curves(running: Mapping[str, Floats], of_amount: bool) -> tuple[Floats, Floats]:
    """Return the Qini curve, and the extra responses or amount, which is 0 until both arms have a row."""
    treated, control = (running[ARMS[at]] + running[ARMS[at + 1]] for at in (0, 2))
    of_treated, of_control = (
        running[AMOUNT_OF[ARMS[at]]] + running.get(AMOUNT_OF[ARMS[at + 1]], 0)
        if of_amount
        else running[ARMS[at]]
        for at in (0, 2)
    )
    with np.errstate(invalid="ignore", divide="ignore"):
        value: Floats = qini(of_treated, treated, of_control, control)
        extra: Floats = extra_responses(value, treated, control)
    value[control == 0] = 0
    extra[(control == 0) | (treated == 0)] = 0
    return value, extra


def judged_qini(running: Mapping[str, Floats]) -> Floats:
    """Return the Qini curve that a ranking is judged by: that of the amounts, if there are any."""
    return qini_curves(running, has_arm_amounts(running))[0]


def extra_curves(running: Mapping[str, Floats]) -> dict[str, Floats]:
    """Return the running extra responses and, if there are amounts, the running extra amount."""
    names = (EXTRA_RESPONSES, EXTRA_AMOUNT) if has_arm_amounts(running) else (EXTRA_RESPONSES,)
    return {name: qini_curves(running, name == EXTRA_AMOUNT)[1] for name in names}
