"""Recognises columns that identify people, such as email addresses and customer ids.

Found groups and watched columns print a column's values in every output, so neither may use such a column,
however often its values repeat.
"""

import re
from collections.abc import Sequence

import numpy as np

from reportgen.reading.values.spelling import folded_words
from reportgen.sample import Categories, Column, Dates

# A column with fewer values than these is a list of categories, such as "customer": new or returning.
_FEWEST_IDS, _FEWEST_PEOPLE, _FEWEST_CODES = 3, 8, 21
_FEWEST_EMAILS = 5  # rows; a rarer value gets no band or group of its own
_VALUES_SAMPLED = 1_000

_PERSON = (
    r"(cust(omer)?|client|user|member|patient|person|applicant|borrower|employee|subscriber|student|donor"
    r"|contact|lead|visitor|guest|buyer|owner|(card|policy|account)? ?holder|household|account|acct)"
)
_ID = r"(id|uu?id|guid|key|no|nr|ref|identifier)"
# The patterns below are matched against the whole name, in lower case and with spaces between its words.
_ID_OF_PERSON = re.compile(
    rf"(.* )?({_PERSON} ?({_ID}|num(ber)?|code|name)|(card|loan|policy|order|passport) ?({_ID}|num(ber)?))"
    rf"|id (of )?{_PERSON}|id|uu?id|guid|ssn|iban"
)
_PERSON_OR_NAME = re.compile(
    rf"{_PERSON}|name|login|(.* )?((first|last|full|given|family|middle|sur|fore|nick) ?name|address)( \d)?"
)
_PHONE_NAME = re.compile(r"(.* )?((tele|cell)?phone|mobile|cell|tel|fax|msisdn)( ?(no|nr|num(ber)?|\d))?")
_ID_OF_ANYTHING = re.compile(rf"(.* )?{_ID}|id .*")
_ID_OF_CATEGORY = re.compile(
    r"\b(store|shop|branch|site|region|area|district|country|state|city|zip|post|product|item|sku|brand|model"
    r"|category|segment|channel|campaign|offer|plan|tariff|type|group|team|department|week|month|day)"
)

_EMAIL = re.compile(r"[^@\s]@[^@\s]+\.\w")
_LONG_NUMBER = re.compile(
    r"(?=(\D*\d){7})[+(][\d ().\-/]+"  # +44 20 7946 0000 or (555) 010-0000
    r"|0(?=(\D*\d){8})[\d \-]+"  # 020 7946 0000
    r"|(\d[ .-])?\d{3}[ .-]\d{2,3}[ .-]\d{4}"  # 555-010-0000, or a social security number
    r"|(\d{4}[ -]){3}\d{3,4}"  # a payment card
    r"|(\d{1,3}\.){3}\d{1,3}"  # an IP address
    r"|[a-z]{2}\d\d( ?[a-z\d]){11,30}"  # an IBAN
    r"|(?=.*\d)[\da-f-]{16,}",  # a UUID or a hash
    re.IGNORECASE,
)
_SERIAL_CODE = re.compile(r"[^\W\d]+[ _#-]?\d{4,}")  # C00017


def identifies_people(name: str, column: Column) -> bool:
    """Return whether the column's name or its values show that each value stands for one person.

    >>> identifies_people("to", Categories(np.array([0, 1, 0]), ("ann@example.com", "bob@example.com")))
    True
    """
    if isinstance(column, Dates):
        return False
    words = " ".join(re.findall(r"[^\W_]+", folded_words(name)))
    if isinstance(column, Categories):
        texts = [text for code, text in enumerate(column.values) if code != column.empty]
        return len(texts) >= _fewest_values(words) or _holds_emails(column) or _look_personal(texts, words)
    fewest = _fewest_values(words)
    if fewest == np.inf and not _PHONE_NAME.fullmatch(words):
        return False
    numbers = np.unique(column.values[~np.isnan(column.values)])
    if not len(numbers) or (numbers != np.floor(numbers)).any():
        return False
    return bool(np.median(numbers) >= 1e6 if _PHONE_NAME.fullmatch(words) else len(numbers) >= fewest)


def _fewest_values(words: str) -> float:
    """Return how many different values make a column of this name an identifier."""
    if _ID_OF_PERSON.fullmatch(words):
        return _FEWEST_IDS
    if _PERSON_OR_NAME.fullmatch(words):
        return _FEWEST_PEOPLE
    if _ID_OF_ANYTHING.fullmatch(words) and not _ID_OF_CATEGORY.search(words):
        return _FEWEST_CODES
    return np.inf


def has_email(text: str) -> bool:
    """Return whether the text holds an email address."""
    return "@" in text and _EMAIL.search(text) is not None


def _holds_emails(column: Categories) -> bool:
    """Return whether more rows hold an email address than a slip of the keyboard explains."""
    emails = [code for code, text in enumerate(column.values) if has_email(text)]
    rows = int(np.isin(column.codes, emails).sum()) if emails else 0
    return rows >= min(_FEWEST_EMAILS, len(column.codes) / 20)


def _look_personal(texts: Sequence[str], words: str) -> bool:
    """Return whether most of the texts are phone numbers, account numbers or codes such as C00017."""
    sampled = texts[:: len(texts) // _VALUES_SAMPLED + 1]

    def most_match(pattern: re.Pattern[str] | str) -> bool:
        return 2 * sum(bool(re.fullmatch(pattern, text)) for text in sampled) > len(sampled)

    if most_match(_LONG_NUMBER) or (_PHONE_NAME.fullmatch(words) and most_match(r"(\W*\d){4}.*")):
        return True
    return len(texts) >= _FEWEST_CODES and not _ID_OF_CATEGORY.search(words) and most_match(_SERIAL_CODE)
