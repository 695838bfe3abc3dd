"""The top groups in words, for the summary."""

from collections.abc import Iterator

from reportgen.analysis.grouped.findings import SMALL_GROUP
from reportgen.analysis.grouped.results import GroupResults
from reportgen.formulas.expression import Constant, Expr
from reportgen.formulas.formats import LIFT, ONE_DECIMAL, WHOLE, spell_share
from reportgen.formulas.functions import all_of, greater, is_number, look_up, when
from reportgen.formulas.text import say
from reportgen.report.blocks import EVERYWHERE, Sentence
from reportgen.workings.grouped.chain import GroupChain
from reportgen.workings.study import Study

_TOP = ("Top group", "Second", "Third")
_RISKIEST = ("Riskiest group", "Second riskiest")


def who(study: Study, chain: GroupChain, results: GroupResults) -> Iterator[Sentence]:
    base_rate = chain.totals[chain.training].base_rate

    def sentence(title: str, position: Expr, is_above: bool) -> Sentence:
        probability = look_up(chain.ranked_probability, position)
        rows, rate, lift = (look_up(each, position) for each in (results.rows, results.rate, results.lift))
        figures = say(
            ": {count} {rows}, of which {rate} are {positives}, {lift} times the average{doubt}.",
            count=WHOLE.spell(rows),
            rows=study.words.rows,
            rate=spell_share(rate),
            positives=study.words.positives,
            lift=when(lift < 1, LIFT.spell(lift), ONE_DECIMAL.spell(lift)),
            doubt="" if study.words.weighted else when(rows < SMALL_GROUP, " (too few to be sure)", ""),
        )
        name = look_up(chain.names.ranked, position)
        text = say(
            "{title}, where {name}{figures}", title=title, name=name, figures=when(rows > 0, figures, ".")
        )
        stands_out = probability > base_rate + 1e-9 if is_above else probability < base_rate - 1e-9
        return Sentence(when(all_of(is_number(probability), stands_out), text, ""), media=EVERYWHERE)

    yield Sentence(_how_many(study, chain, results), media=EVERYWHERE)
    if results.approves:
        yield sentence("Safest group", greater(chain.ranked_groups, 1), is_above=False)
    for place, title in enumerate((_RISKIEST if results.approves else _TOP)[: len(chain.source.keys) - 1], 1):
        yield sentence(title, Constant(float(place)), is_above=True)


def _how_many(study: Study, chain: GroupChain, results: GroupResults) -> Expr:
    named = chain.ranked_groups - results.groups if results.approves else results.groups
    words = say(
        "{verb} the {end} {some} of the {all} groups{part}.",
        verb=study.objective.action.verb,
        end="safest" if results.approves else "top",
        some=WHOLE.spell(named),
        all=WHOLE.spell(chain.ranked_groups),
        part=when(results.is_cut, ", and part of the next" if results.approves else ", the last in part", ""),
    )
    return when(all_of(named > 0, results.groups > 0, chain.ranked_groups > 1), words, "")
