"""Numbers that a format stores with a numeric type, so that no locale applies to them."""

from decimal import Decimal

from factmill.values.value import Value

MAX_EXACT_INTEGER = 2**53


class JsonNumber(str):
    """A JSON number with a fraction or an exponent, as written, so that the id 1.10 is not 1.1."""

    __slots__ = ()


def encode_number(number: object) -> str | None:
    """Return a spelling of `number` that `parse_column` parses equally in every language.

    None if `number` is not a finite float, Decimal or JsonNumber. An integer keeps its digits,
    since it may be a year.
    """
    if not isinstance(number, float | Decimal | JsonNumber):
        return None
    try:
        value = Value.from_amount(str(number))
    except ValueError:
        return None
    is_integer = "." not in value.lexical and abs(int(value.lexical)) <= MAX_EXACT_INTEGER
    return value.lexical if is_integer else value.id
