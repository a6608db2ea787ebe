"""A value and its id. `values_agree` in sql/values/macros.sql defines when two values agree."""

import calendar
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import MAXYEAR
from decimal import Decimal

PREFIX = "value:"
KINDS = ("date", "number", "quantity")
XSD = "http://www.w3.org/2001/XMLSchema#"
EDTF = "http://id.loc.gov/datatypes/edtf/EDTF"
DATE_DATATYPES = {
    "day": f"{XSD}date",
    "month": f"{XSD}gYearMonth",
    "year": f"{XSD}gYear",
    "day of the year": f"{XSD}gMonthDay",
    "decade": EDTF,
    "century": EDTF,
}
MONTHS = [month.name.title() for month in calendar.Month]  # English in every locale.
MAX_EXPONENT = 60
MIN_ROUND_DECADE = 1900  # The 1800s are a century, and the 2000s a decade.

DATE_ID = re.compile(r"(-?\d{4}|-)(?:-(\d\d))?(?:-(\d\d))?", re.ASCII)
PERIOD_ID = re.compile(r"\d{3}X|-?\d\dXX", re.ASCII)
AMOUNT_ID = re.compile(r"(-?\d+(?:\.\d+)?)(?: (\S+))?", re.ASCII)


@dataclass(frozen=True, slots=True)
class Value:
    """A date, number or quantity. The `from_` constructors raise ValueError for invalid input.

    `lexical` is a decimal, or a date as in ISO 8601: 1867-11-07, 1867-11, 1867, 186X, 18XX or
    --11-07. There the year before 1 is 0, so 44 BC is -0043.

    >>> Value.from_date(1867, 11).id, Value.from_amount("42.0", "km").id
    ('value:date:1867-11', 'value:quantity:42 km')
    """

    kind: str
    lexical: str
    unit: str = ""

    @classmethod
    def from_date(cls, year: int | None, month: int | None = None, day: int | None = None) -> Value:
        if (year is None and day is None) or abs(year or 0) > MAXYEAR:
            raise ValueError(f"the year {year} is out of range")
        if month is not None or day is not None:
            # The calendar repeats every 400 years, and 2000 has a 29 February.
            days = calendar.monthrange(2000 + (year or 0) % 400, month or 0)[1]
            if day is not None and not 1 <= day <= days:
                raise ValueError(f"the day {day} is out of range for month {month}")
        start = "-" if year is None else f"{'-' * (year < 0)}{abs(year):04}"
        return cls("date", start + "".join(f"-{part:02}" for part in (month, day) if part))

    @classmethod
    def from_decade(cls, year: int) -> Value:
        if not 0 <= year <= MAXYEAR:
            raise ValueError(f"the decade of year {year} is out of range")
        return cls("date", f"{year // 10:03}X")

    @classmethod
    def from_century(cls, number: int, *, bc: bool = False) -> Value:
        """The 19th century is taken as the years 1800 to 1899."""
        if not 1 <= number <= MAXYEAR // 100 + 1:
            raise ValueError(f"the century {number} is out of range")
        return cls("date", f"{'-' * bc}{number - 1:02}XX")

    @classmethod
    def from_amount(cls, number: Decimal | str | int, unit: str = "") -> Value:
        """Return a quantity if `unit` is a symbol, or a number if it is empty."""
        try:
            exact = Decimal(number)
        except ArithmeticError:
            raise ValueError(f"{number!r} is not a number") from None
        if not exact.is_finite() or abs(exact.adjusted()) > MAX_EXPONENT:
            raise ValueError(f"the number {number} is out of range")
        return cls("quantity" if unit else "number", f"{exact.normalize() + 0:f}", unit)

    @classmethod
    def from_id(cls, value_id: str) -> Value:
        kind, _, body = value_id.removeprefix(PREFIX).partition(":")
        value = None
        if kind == "date" and PERIOD_ID.fullmatch(body):
            value = cls(kind, body)
        elif kind == "date" and (match := DATE_ID.fullmatch(body)):
            parts = (None if part in (None, "-") else int(part) for part in match.groups())
            value = cls.from_date(*parts)
        elif match := AMOUNT_ID.fullmatch(body):
            value = cls.from_amount(match[1], match[2] or "")
        if value is None or value.id != value_id:
            raise ValueError(f"{value_id!r} is not the id of a date, a number or a quantity")
        return value

    @classmethod
    def from_lexical_date(cls, lexical: str) -> Value:
        return cls.from_id(f"{PREFIX}date:{lexical}")

    @property
    def id(self) -> str:
        return f"{PREFIX}{self.kind}:{self.lexical} {self.unit}".rstrip()

    @property
    def precision(self) -> str | None:
        """A key of DATE_DATATYPES for a date, and None for any other value."""
        if self.kind != "date":
            return None
        if self.lexical.startswith("--"):
            return "day of the year"
        if self.lexical.endswith("X"):
            return "century" if self.lexical.endswith("XX") else "decade"
        return ("year", "month", "day")[self.lexical[1:].count("-")]

    @property
    def datatype(self) -> str:
        """The IRI of the datatype of `lexical`. XSD has none for a decade or a century."""
        if self.precision:
            return DATE_DATATYPES[self.precision]
        return XSD + ("decimal" if "." in self.lexical else "integer")

    @property
    def name(self) -> str:
        """The English display name, which `parse_value` parses back."""
        if self.kind != "date":
            return f"{Decimal(self.lexical):,f} {self.unit}".rstrip()
        if self.precision == "decade":
            start = int(self.lexical[:3]) * 10
            return f"{start}s" if start % 100 or start >= MIN_ROUND_DECADE else f"{start}s (decade)"
        if self.precision == "century":
            number = abs(int(self.lexical[:-2])) + 1
            suffix = {1: "st", 2: "nd", 3: "rd"}.get(number % 10 * (number // 10 != 1), "th")
            return f"{number}{suffix} century{' BC' * self.lexical.startswith('-')}"
        year, month, day = next(DATE_ID.finditer(self.lexical)).groups()
        parts = [day and str(int(day)), month and MONTHS[int(month) - 1], _format_year(year)]
        return " ".join(filter(None, parts))

    def convert_to_kind(self, kind: str) -> Value:
        """Convert between an integer and a year. Any other value is returned unchanged."""
        with suppress(ValueError):
            if kind == "date" and self.kind == "number" and self.lexical != "0":
                return Value.from_date(int(self.lexical) + self.lexical.startswith("-"))
            if kind != "date" and self.precision == "year" and int(self.lexical) > 0:
                return Value.from_amount(self.lexical)
        return self


def is_value(entity_id: str) -> bool:
    return entity_id.startswith(PREFIX)


def _format_year(year: str) -> str:
    if year == "-":
        return ""
    number = int(year)
    return f"{1 - number} BC" if number < 1 else f"AD {number}" if number < 1000 else year
