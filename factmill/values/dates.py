"""Patterns and parsers for the dates of a language."""

import re
from collections.abc import Iterator
from contextlib import suppress

from factmill.values.patterns import (
    DASH,
    END,
    ENGLISH_ORDINALS,
    GAP,
    SPACE,
    build_alternation,
    normalize_whitespace,
)
from factmill.values.value import MIN_ROUND_DECADE, Value
from factmill.values.vocabulary import Vocabulary

ISO_DATE = r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)"
# The order of the day and the month is ambiguous.
NUMERIC_DATE = r"(?P<first>\d\d?)(?P<mark>[-/.]) ?(?P<second>\d\d?)(?P=mark) ?(?P<year>\d{4})"
TIME_OF_DAY = r"(?:T\d\d:\d\d[\d:.]{0,13}(?:Z|[+-]\d\d:?\d\d)?)?"
ORDINAL_SUFFIX = r"(?:st|nd|rd|th|er|º|\.)?"
# A range of days, as in "4-5 June 1942", is parsed as its month.
DAY = rf"(?P<day>\d\d?)(?!\d){ORDINAL_SUFFIX}"
DAYS = rf"{DAY}(?P<last_day>{GAP}{DASH}{GAP}\d\d?(?!\d){ORDINAL_SUFFIX})?"


class DateParser:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        era = build_alternation(vocabulary.eras)
        month = rf"(?P<month_name>(?i:{build_alternation(vocabulary.months)}))"
        with_era = rf"(?=\d{{1,4}}{GAP}{era}{END})"
        year = (
            rf"(?:(?P<era_first>{era}){GAP})?(?P<year>(?(era_first)\d{{1,4}}|"
            rf"(?:\d{{3,4}}|{with_era}\d\d?)))(?![.,]?\d)(?:{GAP}(?P<era>{era}){END})?"
        )
        separator = rf"(?:{SPACE}of{SPACE}|{GAP},{GAP}|[-/]|{GAP})"
        # A full stop after a month's full name ends the sentence.
        period = r"(?:(?<![^\W\d]{5})(?<!May)(?<!June)(?<!July) ?\.)?"
        patterns = [
            ISO_DATE + TIME_OF_DAY,
            NUMERIC_DATE,
            rf"{DAYS}{separator}{month}{period}{separator}{year}",
            rf"{month}{period}{GAP}{DAYS}{separator}{year}",
            rf"(?P<year>\d{{4}})[- ]{month}[- ]{DAY}",
            rf"{month}{period}(?:{SPACE}of{SPACE}|[-/]|{GAP},?{GAP}){year}",
            rf"{DAY}(?:{SPACE}of)?{GAP}{month}",
            rf"{month}{period}{SPACE}(?P<day>\d\d?)(?:st|nd|rd|th)?(?![.,:]\d)",
            rf"(?={era}|\d+{GAP}{era}){year}",
        ]
        if vocabulary.is_english:
            ordinal_word = build_alternation(ENGLISH_ORDINALS)
            ordinal = rf"(?P<century>\d\d?(?= ?(?:st|nd|rd|th))|(?i:{ordinal_word}))"
            patterns += [
                r"(?P<decade>\d{2,3}0)(?: ?['\u2019])?s(?P<only_decade> \(decade\))?",
                rf"{ordinal}(?: ?(?:st|nd|rd|th))?{GAP}{DASH}?{GAP}[Cc]entury"
                rf"(?:{GAP}(?P<era>{era}))?",
            ]
        else:
            patterns += [_convert_layout(layout, month, year) for layout in vocabulary.date_layouts]
        self.patterns = [re.compile(pattern + END) for pattern in patterns]

    def match_patterns(self, text: str, start: int) -> list[re.Match[str]]:
        """Return the matches that begin at `start`, longest first."""
        matches = [match for pattern in self.patterns if (match := pattern.match(text, start))]
        return sorted(matches, key=re.Match.end, reverse=True)

    def parse_candidates(self, match: re.Match[str], date_order: str) -> list[Value]:
        """Return the valid dates for `match`. If there are two, the day-first one is first."""
        dates = []
        for parts in self._expand_orders(match.groupdict(), date_order):
            with suppress(ValueError, KeyError):
                dates.append(self._build_date(parts))
        return list(dict.fromkeys(dates))

    def _expand_orders(self, parts: dict[str, str], date_order: str) -> Iterator[dict[str, str]]:
        if "first" not in parts:
            yield parts
            return
        prefers_day_first = parts["mark"] == "." or self.vocabulary.day_first
        if not date_order and prefers_day_first and int(parts["second"]) <= 12:
            date_order = "dmy"
        if date_order != "mdy":
            yield parts | {"day": parts["first"], "month": parts["second"]}
        if date_order != "dmy":
            yield parts | {"day": parts["second"], "month": parts["first"]}

    def _build_date(self, parts: dict[str, str]) -> Value:
        era = parts.get("era") or parts.get("era_first")
        bc = bool(era and self.vocabulary.eras[normalize_whitespace(era)])
        if century := parts.get("century"):
            number = ENGLISH_ORDINALS.get(normalize_whitespace(century).lower(), century)
            return Value.from_century(int(number), bc=bc)
        if decade := parts.get("decade"):
            start = int(decade)
            if start % 100 or start >= MIN_ROUND_DECADE or parts["only_decade"]:
                return Value.from_decade(start)
            return Value.from_century(start // 100 + 1)
        year, month, day = (int(n) if n else None for n in map(parts.get, ("year", "month", "day")))
        if name := parts.get("month_name"):
            month = self.vocabulary.months[normalize_whitespace(name).lower()]
            if year is None and name.islower() and name not in self.vocabulary.plain_months:
                raise ValueError(f"{name!r} is in lower case, so it is not a month")
        if year == 0:
            raise ValueError("there is no year 0")
        date = Value.from_date(1 - year if bc and year else year, month, day)
        return Value("date", date.lexical[:-3]) if parts.get("last_day") else date


def _convert_layout(layout: str, month: str, year: str) -> str:
    from babel.dates import tokenize_pattern

    fields = {"d": DAY, "y": year}
    pattern = ""
    for kind, token in (tokens := tokenize_pattern(layout)):
        if not isinstance(token, str):
            letter, width = token
            month_pattern = month if width > 2 else r"(?P<month>\d\d?)"
            pattern += fields.get(letter, month_pattern if letter in "ML" else "")
        elif (kind, token) == tokens[-1] and token[0].isspace() and len(tokens) > 2:
            # A last word, such as the Russian abbreviation for "year", is often left out.
            pattern += rf"(?:{GAP}{re.escape(token.strip())})?"
        else:
            words = [r"[.,]?" if w in ".," else re.escape(w) for w in token.split()]
            pattern += GAP.join(["", *words]) + GAP * ((kind, token) != tokens[-1])
    return pattern
