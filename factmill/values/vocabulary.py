"""A language's words for months, eras, units and large numbers, from Unicode's CLDR."""

import re
from collections.abc import Iterable
from functools import cache, partial
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

from factmill.values.units import UNITS

if TYPE_CHECKING:
    from babel import Locale

# Together, these amounts cover the plural categories of most languages.
PLURAL_SAMPLES = (1, 2, 5, 1.5)
SCALES = (3, 4, 6, 8, 9, 12)
# Multipliers that CLDR lacks: those of financial reports, and of the Indian numbering system.
ENGLISH_SCALES = {
    **dict.fromkeys(["lakh", "lakhs"], 5),
    **dict.fromkeys(["mn", "mln"], 6),
    **dict.fromkeys(["crore", "crores"], 7),
    **dict.fromkeys(["bn", "bln"], 9),
    "thousand crore": 10,
    **dict.fromkeys(["trn", "lakh crore", "lakh crores"], 12),
}
GERMAN_SCALES = {"tsd": 3, "tsd.": 3, "mio": 6, "mio.": 6, "mrd": 9, "mrd.": 9}
EXTRA_SCALES = {"en": ENGLISH_SCALES, "de": GERMAN_SCALES}
ENGLISH_ERAS = {"BC": True, "B.C.": True, "BCE": True, "AD": False, "A.D.": False, "CE": False}


class Vocabulary(NamedTuple):
    """English symbols and month names are part of every language's."""

    is_english: bool
    months: dict[str, int]  # In lower case, without a full stop.
    plain_months: set[str]  # Those that are written in full and in lower case.
    eras: dict[str, bool]  # Whether each is BC.
    date_layouts: list[str]  # As CLDR's patterns, such as "d 'de' MMMM 'de' y".
    day_first: bool
    decimal_mark: str
    groups_with_spaces: bool
    scales: dict[str, int]  # Each case-folded word's power of ten.
    units: dict[str, str]  # Each spelling's symbol.


@cache
def load_vocabulary(language: str) -> Vocabulary:
    """Load the words of `language`, or of English if CLDR lacks it."""
    from babel import Locale, UnknownLocaleError
    from babel.numbers import get_decimal_symbol, get_group_symbol

    english = [Locale("en"), Locale("en", "GB")]
    try:
        locale = Locale.parse(language.replace("-", "_"))
    except ValueError, UnknownLocaleError:
        locale = english[0]
    is_english = locale.language == "en"
    locales = english if is_english else [locale]
    skeletons = map(locale.datetime_skeletons.get, ["yMMMM", "MMMMd", "y"])
    layouts = [locale.date_formats["long"], *skeletons]
    eras = {
        name.replace("\u202f", " "): era == 0
        for era, name in locale.eras["abbreviated"].items()
        if era in (0, 1)
    }
    months = _load_months([*english, locale], ["abbreviated", "wide"])
    full_months = _load_months([locale], ["wide"])
    return Vocabulary(
        is_english=is_english,
        months={name.lower(): month for name, month in months.items()},
        plain_months={name for name in full_months if name == name.lower()},
        eras=ENGLISH_ERAS | eras,
        date_layouts=[layout.pattern for layout in layouts if layout and layout.pattern != "y"],
        day_first=locale.date_formats["short"].pattern.startswith("d"),
        decimal_mark="," if get_decimal_symbol(locale) == "," else ".",
        groups_with_spaces=get_group_symbol(locale).isspace(),
        scales=_load_scales(locale) | EXTRA_SCALES.get(locale.language, {}),
        units=_load_units(locales),
    )


def _load_months(locales: Iterable[Locale], widths: list[str]) -> dict[str, int]:
    return {
        name.rstrip("."): month
        for locale in locales
        for context in ("format", "stand-alone")
        for width in widths
        for month, name in locale.months[context][width].items()
        if not name.rstrip(".").isdigit()
    }


def _load_scales(locale: Locale) -> dict[str, int]:
    from babel.numbers import format_compact_decimal

    format_number = partial(format_compact_decimal, format_type="long", fraction_digits=1)
    scales = {}
    for power, n in product(SCALES, PLURAL_SAMPLES):
        text = format_number(n * 10**power, locale=locale)
        if match := re.fullmatch(r"\d(?:[.,]5)?\s*(\D+)", text):
            scales[" ".join(match[1].casefold().split())] = power
    return scales


def _load_units(locales: list[Locale]) -> dict[str, str]:
    """Map spellings to symbols. CLDR's short Latin-script names are ambiguous, and skipped."""
    from babel.units import format_unit

    spellings = {}
    for symbol, unit in UNITS.items():
        for locale, n in product(locales if unit.cldr else [], PLURAL_SAMPLES):
            for length in ("long", "short"):
                formatted = format_unit(n, unit.cldr, length, locale=locale)
                match = re.fullmatch(r"[\d.,]+\s*(\D+)", formatted)
                if match and (length == "long" or not re.search("[A-Za-z]", match[1])):
                    spellings[" ".join(match[1].split())] = symbol
    builtin = {text: symbol for symbol, unit in UNITS.items() for text in (symbol, *unit.spellings)}
    return spellings | builtin
