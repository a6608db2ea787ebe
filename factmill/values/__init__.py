"""Dates, numbers and quantities: as the tails of triples, and as mentions in text."""

from factmill.values.cells import parse_value
from factmill.values.finding import ValueSpan, find_values
from factmill.values.macros import define_value_macros
from factmill.values.value import KINDS, Value, is_value

__all__ = [
    "KINDS",
    "Value",
    "ValueSpan",
    "define_value_macros",
    "find_values",
    "is_value",
    "parse_value",
]
