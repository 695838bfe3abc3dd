"""Where to stop, by trying every cutoff in exact fractions. Nothing here imports reportgen."""

from dataclasses import dataclass
from fractions import Fraction
from math import floor

TARGETS = ("min_recall", "max_fpr", "min_precision", "max_bad_rate")


def exact(number):
    return Fraction(str(number))


@dataclass(frozen=True)
class Cut:
    tp: Fraction
    fp: Fraction
    fn: Fraction
    tn: Fraction
    threshold: float | None
    amounts: tuple  # of the positives selected, of all selected, and of all the rest

    @property
    def rows(self):
        return self.tp + self.fp

    def rate(self, target):
        """None where it is a share of nothing, or nothing is selected to take it of."""
        part, base = {
            "min_recall": (self.tp, self.tp + self.fn),
            "max_fpr": (self.fp, self.fp + self.tn),
            "min_precision": (self.tp, self.rows),
            "max_bad_rate": (self.fn, self.fn + self.tn),
        }[target]
        return part / base if base and (self.rows or target == "max_bad_rate") else None

    def profit(self, options):
        prices = {name: exact(value) for name, value in options.items() if isinstance(value, int | float)}
        if options.get("action") == "approve":
            if "good_profit" in prices:
                return self.tn * prices["good_profit"] - self.fn * prices["bad_loss"]
            return self.amounts[2] if "amount" in options else None
        each = prices.get("value", prices.get("miss_cost"))
        if (each is None and "amount" not in options) or not {"cost", "false_alarm_cost"} & set(prices):
            return None
        earned = self.amounts[0] if each is None else self.tp * each
        return earned - self.rows * prices.get("cost", 0) - self.fp * prices.get("false_alarm_cost", 0)


def cuts(y, s, amounts, limit):
    """Nobody, each threshold within the limit, and the limit itself, where it takes its share of a tie."""
    ties = {}
    for label, score, amount in zip(y, s, amounts, strict=True):
        sums = ties.setdefault(score, [0, 0, 0, 0])
        for at, value in enumerate((label, 1 - label, exact(amount) * label, exact(amount))):
            sums[at] += value
    whole = [Fraction(sum(each)) for each in zip(*ties.values(), strict=True)]
    so_far, threshold, found = [Fraction(0)] * 4, None, []
    for score in [None, *sorted(ties, reverse=True)]:
        if score is not None:
            share = min(1, (limit - so_far[0] - so_far[1]) / sum(ties[score][:2]))
            if share <= 0:
                break
            so_far, threshold = [a + share * b for a, b in zip(so_far, ties[score], strict=True)], score
        tp, fp, of_positives, of_all = so_far
        found.append(
            Cut(tp, fp, whole[0] - tp, whole[1] - fp, threshold, (of_positives, of_all, whole[3] - of_all))
        )
    return found


def stop(y, s, options, amounts=None):
    """The cut, and whether it meets the target."""
    limit = Fraction(min(len(y), options.get("capacity", len(y))))
    if options.get("budget") is not None and options["cost"]:
        limit = min(limit, floor(exact(options["budget"]) / exact(options["cost"])))
    every = cuts(y, s, amounts or [0] * len(y), limit)
    if "threshold" in options:
        passing = sum(score >= options["threshold"] for score in s)
        return max((cut for cut in every if cut.rows <= passing), key=lambda cut: cut.rows), passing <= limit
    target, is_met = next((name for name in TARGETS if name in options), None), True
    if target is not None:
        sign, level = 1 if target.startswith("min") else -1, exact(options[target])
        rates = [sign * cut.rate(target) for cut in every if cut.rate(target) is not None]
        nearest = min(max(rates, default=0 if target == "min_recall" else 1), sign * level)
        is_met = nearest == sign * level

        def meets(cut):
            if cut.rate(target) is None:
                return target != "min_recall" or nearest <= 0
            return sign * cut.rate(target) >= nearest

        every = list(filter(meets, every))
    if every[0].profit(options) is not None:
        return max(every, key=lambda cut: cut.profit(options)), is_met
    return every[0 if target in ("min_recall", "max_bad_rate") else -1], is_met
