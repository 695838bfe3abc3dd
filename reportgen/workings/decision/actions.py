"""An action is what is done with the top of the ranking. Each has its own prices and words."""

from collections.abc import Iterator

from reportgen.formulas.expression import Constant, Expr
from reportgen.formulas.formats import PERCENT, WHOLE, for_counts, spell_share
from reportgen.formulas.text import joined, say
from reportgen.options.settings import Settings
from reportgen.workings.decision.prices import CostAndValue, ErrorCosts, OwnResults, Prices, ProfitAndLoss
from reportgen.workings.outcomes.outcome import NamedFigure, Outcome
from reportgen.workings.selection import Selection
from reportgen.workings.words import Words, capital


class Action:
    """This action contacts the top rows. The others differ from it only where they say so."""

    name = "contact"
    verb = "Contact"
    selected = "Contacts"  # the rows at the top
    unit = "contact"
    act = "contact"  # what is done with the rows that the advice names
    done = "contacted"
    acted_done = "contacted"  # what becomes of the rows that the advice names
    meaning = "The top rows are contacted."
    at_the_limit = ", all that the limits allow,"
    earning = "profit"
    blanket_policy = "contacting everyone"
    nobody = "Contact nobody"
    matrix = ("{Positives} contacted", "Others contacted", "{Positives} missed", "Others left alone")
    top = "best"  # the rows that are ranked first
    acted = "Contacts"  # the rows that the advice names
    rate_name = "Response rate"  # among those
    reached = "reached"  # what became of the positives at the top
    rule_verb = "selects"
    rule_heading = "Rule"
    rule_opening = "The rule"
    limit_name = "Capacity"
    rule_names_the_rest = False
    rule_prefix = ""  # where nothing else says what the rule is for
    by_count = "the best"  # goes before a number of rows, where the rule's score is not known
    end = "top"  # of the ranking
    rate_key = "selected_rate"  # of `rate_name`, in the public tables
    columns: tuple[str, ...] = ()  # the readouts that it adds to the threshold table
    usual_targets: tuple[str, ...] = ()  # those that have an input cell even if the run has no target

    def __init__(self, words: Words) -> None:
        self.words = words

    def prices(self, settings: Settings) -> Prices:
        return CostAndValue(settings, self.words, self.unit)

    def acted_on(self, selection: Selection) -> Selection:
        """Return the rows that the advice names."""
        return selection

    @property
    def share_name(self) -> str:
        """Name the share that a reader types, and that runs along each chart."""
        return f"Share {self.acted_done}"

    def blanket(self, whole: Selection) -> Selection:
        """Return what is selected when everyone is contacted, reviewed or approved."""
        return whole

    def whom(self, selection: Selection, how_many: Expr | str) -> Expr:
        return say("the top {depth}{how_many}", depth=spell_share(selection.depth), how_many=how_many)

    def result(self, selection: Selection, outcome: Outcome, all_gained: Expr) -> Expr:
        """Return the words that follow "Contact the top 10%"."""
        return joined(" to ", outcome.reach(selection, self.words, all_gained))

    def comparison(self, selection: Selection, outcome: Outcome) -> Expr:
        """Return the words that follow the result where there are no prices."""
        return outcome.comparison(selection, self.words)

    def readouts(self, selection: Selection, outcome: Outcome) -> Iterator[NamedFigure]:
        yield NamedFigure("contacts", self.selected, selection.rows, WHOLE)
        yield from outcome.readouts(selection, self.words)

    def tiles(self, outcome: Outcome) -> tuple[str, ...]:
        return ("contacts", *outcome.tiles)


class ReviewAmounts(Action):
    """Without a label there is no precision or recall to speak of."""

    name = "review"
    verb = "Review"
    selected = acted = "Reviews"
    rate_name = "Precision"
    unit = "review"
    act = "review"
    done = acted_done = "reviewed"
    meaning = "The top rows are flagged for review."
    earning = "saving"
    blanket_policy = "reviewing everything"
    nobody = "Review nothing"


class Review(ReviewAmounts):
    matrix = ("{Positives} caught", "False alarms", "{Positives} missed", "Others let through")
    usual_targets = ("min_recall",)

    def prices(self, settings: Settings) -> Prices:
        by_errors = settings.cost is None and settings.value is None
        return ErrorCosts(settings, self.words) if by_errors else super().prices(settings)

    def result(self, selection: Selection, outcome: Outcome, all_gained: Expr) -> Expr:
        recall = spell_share(outcome.gain(selection))
        return say(" to catch {recall} of {positives}", recall=recall, positives=all_gained)

    def comparison(self, selection: Selection, outcome: Outcome) -> Expr:
        rate = spell_share(selection.rate)
        return say(". Of those reviewed, {rate} are {positives}", rate=rate, positives=self.words.positives)

    def readouts(self, selection: Selection, outcome: Outcome) -> Iterator[NamedFigure]:
        noun, caught = self.words.positives, selection.responses
        yield NamedFigure("contacts", self.selected, selection.rows, WHOLE)
        yield NamedFigure("positives", f"{capital(noun)} caught", caught, for_counts(caught.value))
        yield NamedFigure(
            "rate", "Hit rate (precision)", selection.rate, PERCENT, f"This share of reviews finds {noun}."
        )
        gain, lift = outcome.shares(selection, self.words)
        yield NamedFigure(
            gain.key, "Share caught (recall)", gain.figure, gain.format, f"This is a share of all {noun}."
        )
        yield lift

    def tiles(self, outcome: Outcome) -> tuple[str, ...]:
        return "contacts", "rate", "gain"


class ApproveAmounts(Action):
    """The top rows are declined. Without a label there is no bad rate, only each row's own result."""

    name = "approve"
    verb = "Approve"
    selected = "Declined"
    unit = "decline"
    act = "approval"
    done = "declined"
    acted_done = "approved"
    meaning = "The top rows are declined, and all others approved."
    at_the_limit = ""
    blanket_policy = "approving everyone"
    nobody = "Approve nobody"
    top = "riskiest"
    acted = "Approved"
    rate_name = "Bad rate"
    reached = "declined"
    rule_verb = "approves"
    rule_heading = "Whom to approve"
    rule_opening = "Approve"
    limit_name = "Most to decline"
    rule_names_the_rest = True
    rule_prefix = "approve "
    by_count = "all but the first"
    end = "riskiest"
    rate_key = "bad_rate"
    columns = ("approval_rate", "bad_rate")

    def prices(self, settings: Settings) -> Prices:
        return OwnResults(settings, self.words)

    def acted_on(self, selection: Selection) -> Selection:
        return selection.rest

    def blanket(self, whole: Selection) -> Selection:
        return whole.nobody

    def whom(self, selection: Selection, how_many: Expr | str) -> Expr:
        return say("the safest {depth}{how_many}", depth=spell_share(selection.rest.depth), how_many=how_many)

    def result(self, selection: Selection, outcome: Outcome, all_gained: Expr) -> Expr:
        return Constant("")

    def readouts(self, selection: Selection, outcome: Outcome) -> Iterator[NamedFigure]:
        yield NamedFigure("approved", "Approved", selection.rest.rows, WHOLE)
        yield NamedFigure("approval_rate", "Share approved", selection.rest.depth, PERCENT)
        yield from super().readouts(selection, outcome)

    def tiles(self, outcome: Outcome) -> tuple[str, ...]:
        return "approved", "approval_rate", "contacts"


class Approve(ApproveAmounts):
    matrix = ("{Positives} declined", "Good loans declined", "{Positives} approved", "Good loans approved")
    usual_targets = ("max_bad_rate",)

    def prices(self, settings: Settings) -> Prices:
        by_amounts = settings.amount and settings.good_profit is None and settings.bad_loss is None
        return super().prices(settings) if by_amounts else ProfitAndLoss(settings, self.words)

    def result(self, selection: Selection, outcome: Outcome, all_gained: Expr) -> Expr:
        return say(" at a bad rate of {rate}", rate=spell_share(selection.rest.rate))

    def comparison(self, selection: Selection, outcome: Outcome) -> Expr:
        return say(", against {rate} if all were approved", rate=spell_share(selection.whole.rate))

    def readouts(self, selection: Selection, outcome: Outcome) -> Iterator[NamedFigure]:
        noun, rate, declined = self.words.positives, outcome.totals.base_rate.format, selection.responses
        approved, approval_rate, contacts, *_ = super().readouts(selection, outcome)
        note = say("Approving everyone gives {rate}.", rate=rate.spell(selection.whole.rate))
        yield from (
            approved,
            approval_rate,
            NamedFigure("bad_rate", "Bad rate", selection.rest.rate, rate, note),
        )
        yield contacts
        yield NamedFigure("positives", f"{capital(noun)} declined", declined, for_counts(declined.value))
        yield NamedFigure("rate", "Bad rate of the declined", selection.rate, rate)
        gain, lift = outcome.shares(selection, self.words)
        yield NamedFigure(gain.key, f"{capital(noun)} avoided", gain.figure, gain.format, gain.note)
        yield NamedFigure(
            lift.key,
            "Times riskier than average (lift)",
            lift.figure,
            lift.format,
            "This is for those declined.",
        )

    def tiles(self, outcome: Outcome) -> tuple[str, ...]:
        return "approved", "bad_rate", "gain"


def action_of(settings: Settings, words: Words) -> Action:
    actions = (Action, Review, Approve) if settings.is_labelled else (Action, ReviewAmounts, ApproveAmounts)
    return next(action for action in actions if action.name == settings.action)(words)
