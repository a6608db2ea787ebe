"""Finding values in running text, starting from digits and number words."""

import re
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from factmill.values.amounts import YEARS, AmountParser
from factmill.values.dates import DateParser
from factmill.values.patterns import (
    DASH,
    END,
    ENGLISH_NUMBERS,
    ENGLISH_ORDINALS,
    GAP,
    JOINING,
    START,
    build_alternation,
)
from factmill.values.value import Value
from factmill.values.vocabulary import load_vocabulary

MAX_PREFIX_LENGTH = 20  # Of a month, an era or a currency before the digits.
# Digits after these are part of a name, a code, a time or a citation: IL-2, 1.2.3, 12:30, [4].
INSIDE_TOKEN = re.compile(rf"(?<={JOINING})|(?<=\d[.,:/])|(?<=[\[#])|(?<=\s\.)")
HYPHENATED = re.compile(r"(?<=[^\W\d]-)")
ORDINAL_PREFIX = re.compile(rf"{START}(?i:{build_alternation(ENGLISH_ORDINALS)})[\s-]{{1,3}}\Z")
SIGN = re.compile(r"(?<![^\s(=])(?<!\d\s)[-\u2212]")
MAX_AMOUNT_LENGTH = 120
RANGE_SEPARATOR = re.compile(rf"{GAP}{DASH}{GAP}| to ")
SHORT_END_YEAR = re.compile(rf"{GAP}(?:{DASH}|/){GAP}(\d\d)(?![-.,/]?\d){END}")


class ValueSpan(NamedTuple):
    """Offsets in code points, end exclusive."""

    start: int
    end: int
    value: Value


def find_values(text: str, language: str = "en", date_order: str = "") -> list[ValueSpan]:
    """Return ordered, disjoint spans. With no `date_order`, 01/02/2024 is parsed as its year.

    >>> [span.value.name for span in find_values("Born November 7 , 1867, she ran 1,200 km.")]
    ['7 November 1867', '1,200 km']
    """
    return _get_finder(language).find_spans(text, date_order)


class _Finder:
    def __init__(self, language: str) -> None:
        vocabulary = load_vocabulary(language)
        self.dates = DateParser(vocabulary)
        self.amounts = AmountParser(vocabulary, vocabulary.decimal_mark, in_cell=False)
        # A word that is followed by "century" is found from there, as a month is from its digits.
        names = [*ENGLISH_NUMBERS, "century"] if vocabulary.is_english else []
        spelled = build_alternation([*names, *map(str.title, names)])
        self.anchor = re.compile(rf"\d+|\b(?=[cCeEfFnNoOsStT]){spelled}\b" if names else r"\d+")
        leading = build_alternation([*vocabulary.eras, *self.amounts.currencies])
        self.prefix_pattern = re.compile(
            rf"{START}(?:(?i:{build_alternation(vocabulary.months)})"
            r"(?: ?[.,]|\s(?:of|de|del)|[-/])?"
            rf"|{leading})\s{{0,3}}\Z"
        )

    def find_spans(self, text: str, date_order: str) -> list[ValueSpan]:
        spans: list[ValueSpan] = []
        consumed_end = 0
        for anchor in self.anchor.finditer(text):
            is_new = anchor.start() >= consumed_end
            if is_new and (span := self._parse_at_anchor(text, anchor, consumed_end, date_order)):
                spans += self._expand_range(text, span)
                consumed_end = spans[-1].end
        return spans

    def _parse_at_anchor(
        self, text: str, anchor: re.Match[str], consumed_end: int, date_order: str
    ) -> ValueSpan | None:
        start = anchor.start()
        window = (text, max(consumed_end, start - MAX_PREFIX_LENGTH), start)
        if anchor[0].lower() == "century":
            ordinal = ORDINAL_PREFIX.search(*window)
            return self._parse_date(text, ordinal.start(), date_order) if ordinal else None
        if not anchor[0].isdigit():
            span = None if HYPHENATED.match(text, start) else self._parse_amount(text, start)
            # "One" is mostly a pronoun.
            return None if span and span.value == Value("number", "1") else span
        prefix_match = self.prefix_pattern.search(*window)
        if prefix_match and (span := self._parse_longest(text, prefix_match.start(), date_order)):
            return span
        if INSIDE_TOKEN.match(text, start) and not (
            text[start - 1] == "/" and int(anchor[0][:5]) in YEARS
        ):
            return None
        span = self._parse_longest(text, start, date_order)
        if span and span.value.kind != "date":
            if HYPHENATED.match(text, start):
                return None
            if start > consumed_end and SIGN.match(text, start - 1):
                return self._parse_amount(text, start - 1)
        return span

    def _parse_longest(self, text: str, start: int, date_order: str) -> ValueSpan | None:
        spans = (self._parse_date(text, start, date_order), self._parse_amount(text, start))
        return max(filter(None, spans), key=lambda span: span.end, default=None)

    def _parse_date(self, text: str, start: int, date_order: str) -> ValueSpan | None:
        for match in filter(_has_likely_year, self.dates.match_patterns(text, start)):
            if dates := self.dates.parse_candidates(match, date_order):
                date = dates[0] if len(dates) == 1 else Value.from_date(int(match["year"]))
                return ValueSpan(start, match.end(), date)
        return None

    def _parse_amount(self, text: str, start: int) -> ValueSpan | None:
        match = self.amounts.pattern.match(text, start)
        value = match and self.amounts.parse_match(match)
        return ValueSpan(start, match.end(), value) if match and value else None

    def _expand_range(self, text: str, span: ValueSpan) -> list[ValueSpan]:
        """The bounds of "$5-10 million" share the currency and the multiplier."""
        separator = RANGE_SEPARATOR.match(text, span.end)
        lower_match = separator and self.amounts.pattern.match(text, span.start)
        if not (separator and lower_match) or span.value.kind == "date":
            return [span, *_parse_short_end_year(text, span)]
        if lower_match["unit"] or self.amounts.get_power(lower_match):
            return [span]
        start = separator.end()
        prefix = (lower_match["currency"] or "") if text[start : start + 1].isdigit() else ""
        upper_match = self.amounts.pattern.match(prefix + text[start : start + MAX_AMOUNT_LENGTH])
        if not (upper_match and (upper := self.amounts.parse_match(upper_match))):
            return [span]
        lower = Decimal(span.value.lexical).scaleb(power := self.amounts.get_power(upper_match))
        shares_unit = span.value.unit in ("", upper.unit)
        if not (power and shares_unit and 0 < lower < Decimal(upper.lexical)):
            return [span]
        return [
            span._replace(value=Value.from_amount(lower, upper.unit)),
            ValueSpan(start, start + upper_match.end() - len(prefix), upper),
        ]


_get_finder = cache(_Finder)


def _has_likely_year(match: re.Match[str]) -> bool:
    """False if the year of a date `match` is likely a count, as in "In May 300 people came"."""
    parts = match.groupdict()
    if not parts.get("year") or parts.get("era") or parts.get("era_first"):
        return True
    year = int(parts["year"])
    return year in YEARS or (year < YEARS.start and bool(parts.get("day")) and "," not in match[0])


def _parse_short_end_year(text: str, span: ValueSpan) -> list[ValueSpan]:
    """Parse the abbreviated end year after `span`: the 91 of 1990-91."""
    if span.value.precision == "year" and span.end - span.start == 4:
        match, first = SHORT_END_YEAR.match(text, span.end), int(span.value.lexical)
        if match and (last := first // 100 * 100 + int(match[1])) > first >= YEARS.start:
            return [ValueSpan(*match.span(1), Value.from_date(last))]
    return []
