"""Recognises the names that mark a total or another summary, in several languages."""

import re

from reportgen.reading.values.spelling import fold, is_missing

_WORDS = (
    r"(sub[- ]?|grand ?)?tota(l|ls|le|les|al|ux)|sum|summe|suma|somme|soma|overall|gesamt\w*|insgesamt"
    r"|\w*ergebnis|zwischensumme|razem|итого|всего|合计|总计|合計|総計|(eind|sub)?totaal|totalt|(total)?summa"
    r"|total (général|general|geral)|totale (complessivo|generale)|suma końcowa|общий итог"
)
_TOTALS_WORD = re.compile(rf"\b({_WORDS})\b|^\W*(all|σ)\W*$")
STATISTIC = re.compile(r"(average|avg|mean|median|count|min|max|minimum|maximum)\W*")
OF_WHICH = re.compile(r"\W*(of which|thereof|davon|darunter|dont|waarvan|di cui|varav)\b")
SUBTOTAL = re.compile(r"sub|sous|zwischen|teil")


def has_totals_word(text: str) -> bool:
    return len(text) < 80 and _TOTALS_WORD.search(fold(text)) is not None


def is_totals_word(text: str) -> bool:
    return _TOTALS_WORD.fullmatch(fold(text).strip(" :*()")) is not None


def is_blank(text: str) -> bool:
    return is_missing(text) or not text.strip(" -–—*")
