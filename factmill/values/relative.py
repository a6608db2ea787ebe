"""Dates that an English text gives relative to its own date, such as "last year"."""

import calendar
import datetime
import re
from functools import lru_cache

from factmill.values.finding import ValueSpan
from factmill.values.patterns import ENGLISH_NUMBER, build_alternation
from factmill.values.value import MONTHS, Value

WEEKDAYS = [day.name.title() for day in calendar.Day]
MONTH, WEEKDAY = build_alternation(MONTHS), build_alternation(WEEKDAYS)
DAY = r"\d\d?(?:st|nd|rd|th)?"
PLAUSIBLE_YEARS = range(1000, 9000)  # Others are placeholders, such as 9999-12-31.
EXPRESSION = re.compile(
    rf"""\b(?:
        (?P<offset>(?i:
            (?:last|this|next)\s(?:year|month|week)(?!\sof\b)
            | (?:\d\d?|an?|{ENGLISH_NUMBER.replace(" ", r"\ ")})\s(?:year|month|week|day)s?\sago
            | yesterday | today | tomorrow
        ))
        | (?:(?P<direction>[Ll]ast|[Nn]ext)\s)?
          (?P<name>{WEEKDAY} | {DAY}\s{MONTH} | {MONTH}(?:\s{DAY})?)
          (?![\s,]{{0,3}}(?:of\s)?(?:\d|{MONTH}))(?!\s[A-Z])
    )\b""",
    re.VERBOSE,
)
# After these, "last year" and "next Monday" count from something other than the document's date.
DETERMINER = re.compile(r"\b(?:the|his|her|its|their|every|each|that|an?)\s\Z", re.IGNORECASE)
PREPOSITION = re.compile(r"\b(?:on|in|since|until|from|late|early|said)\s\Z", re.IGNORECASE)
# In a narrative, a bare weekday or month belongs to the year that was last named.
NARRATIVE_CHARACTERS = 300
YEAR = re.compile(r"\b(?:1\d|20)\d\d\b")
FUTURE_CLAUSE = re.compile(
    r"\b(?:(?:will|is to|are to)\b[^.;]*|(?:is|are|has|have|remains)\b[^.;,]*\buntil\s)\Z"
)


def find_relative_dates(
    text: str, document_date: datetime.date | None, language: str = "en"
) -> list[ValueSpan]:
    """Return the spans in order, resolved against `document_date`. Without it, return none.

    >>> spans = find_relative_dates("It sank last year.", datetime.date(2012, 3, 20))
    >>> spans[0].value.lexical
    '2011'
    """
    if not (document_date and document_date.year in PLAUSIBLE_YEARS and language.startswith("en")):
        return []
    spans = []
    for match in EXPRESSION.finditer(text):
        prefix = text[max(match.start() - NARRATIVE_CHARACTERS, 0) : match.start()]
        if DETERMINER.search(prefix):
            continue
        if match["offset"]:
            value = _resolve_expression(match["offset"], document_date, is_future=False)
        else:
            value = _resolve_name(match, prefix, document_date)
        if value:
            spans.append(ValueSpan(*match.span(), value))
    return spans


def _resolve_name(match: re.Match[str], prefix: str, document_date: datetime.date) -> Value | None:
    """Resolve a weekday, a month or a day of the year to its nearest occurrence."""
    name, direction = match["name"], (match["direction"] or "").lower()
    years = set(YEAR.findall(prefix.rpartition(". ")[2] if name in WEEKDAYS else prefix))
    if not direction and (years - {str(document_date.year)} or not PREPOSITION.search(prefix)):
        return None
    is_future = direction == "next" or (not direction and bool(FUTURE_CLAUSE.search(prefix)))
    step = datetime.timedelta(1 if is_future else -1)
    if name in WEEKDAYS and not direction:
        document_date -= step  # "On Tuesday" may be the document's own day.
    elif direction and name == MONTHS[document_date.month - 1]:
        document_date += 31 * step  # "Last March" is never the document's own month.
    return _resolve_expression(name, document_date, is_future=is_future)


@lru_cache(10_000)
def _resolve_expression(expression: str, base: datetime.date, *, is_future: bool) -> Value | None:
    from dateparser.date import DateDataParser

    settings = {
        "RELATIVE_BASE": datetime.datetime.combine(base, datetime.time.min),
        "PREFER_DATES_FROM": "future" if is_future else "past",
    }
    parsed = DateDataParser(["en"], settings=settings).get_date_data(expression)
    if not (date := parsed.date_obj):
        return None
    # There is no value for a week, so it is widened to its month.
    part_count = {"year": 1, "month": 2, "week": 2}.get(parsed.period or "", 3)
    return Value.from_date(*(date.year, date.month, date.day)[:part_count])
