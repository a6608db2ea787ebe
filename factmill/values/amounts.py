"""Patterns and parsers for the numbers and quantities of a language."""

import re
from decimal import Decimal

from factmill.values.patterns import (
    END,
    ENGLISH_NUMBER,
    ENGLISH_NUMBERS,
    GAP,
    build_alternation,
    normalize_whitespace,
)
from factmill.values.units import CURRENCIES
from factmill.values.value import Value
from factmill.values.vocabulary import Vocabulary

YEARS = range(1000, 2100)  # Four bare digits in this range are taken as a year.
# Abbreviations that are multipliers only beside a currency, in lower case.
MONEY_SCALES = {
    "k": 3,
    **dict.fromkeys(["lac", "lacs"], 5),
    **dict.fromkeys(["m", "mm", "mn", "mil", "mio"], 6),
    **dict.fromkeys(["cr", "crs"], 7),
    **dict.fromkeys(["b", "bn", "bil"], 9),
    **dict.fromkeys(["t", "tn"], 12),
}
# In running text, these are words, initials or labels more often than units.
AMBIGUOUS_UNITS = {"in", "second", "s", "t", "K", "W", "Da"}


class AmountParser:
    """With `in_cell`, accepts more spellings than are safe in running text."""

    def __init__(self, vocabulary: Vocabulary, decimal_mark: str, *, in_cell: bool) -> None:
        self.vocabulary, self.decimal_mark = vocabulary, decimal_mark
        spaces = " " if in_cell or vocabulary.groups_with_spaces else ""
        group = rf"[{'.' if decimal_mark == ',' else ','}'\u2019\u00a0\u2009\u202f{spaces}]"
        integer_part = (
            rf"[1-9]\d{{0,2}}(?:,\d\d){{0,4}}(?:{group}\d{{3}}){{1,7}}(?!\d)|0|[1-9]\d{{0,23}}"
        )
        mark = re.escape(decimal_mark)
        fraction = rf"{mark}\d{{1,24}}"
        digits = rf"(?:{integer_part})(?:{fraction})?" + (f"|{fraction}" if in_cell else "")
        spelled = rf"|(?P<spelled>(?i:{ENGLISH_NUMBER}))" if vocabulary.is_english else ""
        currencies = {text for text, symbol in vocabulary.units.items() if symbol in CURRENCIES}
        self.currencies = [text for text in currencies if not text.islower()]  # Valid as prefixes.
        units = vocabulary.units.keys() - (set() if in_cell else AMBIGUOUS_UNITS)
        scale_word = build_alternation(vocabulary.scales)
        scale = rf"(?:{GAP}(?P<scale>(?i:{scale_word})){END})?" if vocabulary.scales else ""
        currency_unit = build_alternation(units & currencies)
        # The T of "$5 T-shirt" and the B of "$80 B&B" are not multipliers.
        money_scale = (
            rf"(?:(?:[^\S\n](?!\w[-&.'\u2019]\w))?(?P<money_scale>(?i:{build_alternation(MONEY_SCALES)}))"
            rf"(?(currency){END}|(?={GAP}{currency_unit}{END})))?"
        )
        self.pattern = re.compile(
            rf"(?P<sign>[-+\u2212])?(?:(?P<currency>{build_alternation(self.currencies)}){GAP})?"
            rf"(?:(?P<digits>{digits})(?P<exponent>[eE][-+]?\d\d?)?(?![.,:]?\d){spelled})"
            rf"(?P<hundred> hundred)?{scale}{money_scale}"
            rf"(?(currency)|(?:(?:{GAP}| ?- ?)(?P<unit>{build_alternation(units)})(?!/\w))?){END}"
        )

    def parse_match(self, match: re.Match[str]) -> Value | None:
        parts = match.groupdict()
        if spelled := parts.get("spelled"):
            words = re.findall(r"\w+", spelled.casefold())
            number = Decimal(sum(ENGLISH_NUMBERS.get(word, 0) for word in words))
        else:
            integer_part, _, fraction = parts["digits"].partition(self.decimal_mark)
            integer_part = "".join(filter(str.isdigit, integer_part))
            number = Decimal(f"{integer_part}.{fraction}{parts['exponent'] or ''}")
        power = self.get_power(match) + 2 * bool(parts["hundred"])
        unit_text = normalize_whitespace(parts["currency"] or parts["unit"] or "")
        unit = self.vocabulary.units.get(unit_text, "")
        if self._is_year(match, unit):
            return Value.from_date(int(parts["digits"]))
        sign = 1 if parts["sign"] in (None, "+") else -1
        try:
            return Value.from_amount(number.scaleb(power) * sign, unit)
        except ValueError:
            return None

    def get_power(self, match: re.Match[str]) -> int:
        """Return the power of ten of the multipliers in `match`, such as 6 for "million"."""
        scale, money_scale = (
            normalize_whitespace(match.groupdict().get(name) or "").casefold()
            for name in ("scale", "money_scale")
        )
        return self.vocabulary.scales.get(scale, 0) + MONEY_SCALES.get(money_scale, 0)

    def _is_year(self, match: re.Match[str], unit: str) -> bool:
        digits = match["digits"] or ""
        if not (digits.isdigit() and int(digits) in YEARS):
            return False
        # Many languages follow a year with the word for it.
        has_year_suffix = unit == "year" and not self.vocabulary.is_english
        return match[0] == digits or (has_year_suffix and not digits.endswith("00"))
