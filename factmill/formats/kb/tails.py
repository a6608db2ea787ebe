"""Encodes a triple's tail from its text, its cell's type and its source's conventions."""

import re

from factmill.formats.kb.literals import parse_typed_literal
from factmill.formats.kb.vocabularies import UNKNOWN_VALUE, WIKIBASE_ENTITY
from factmill.values.typed import JsonNumber, encode_number
from factmill.values.value import XSD

ITEM_ID = re.compile(r"(?:wd:)?Q\d+")
PADDED_DATE = re.compile(r"[+-]?\d{4}-\d\d-\d\dT00:00:00Z")
XSD_NUMBER = re.compile(r"[+-]?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?")


def encode_tail(head: str, text: str, raw_value: object) -> list[str]:
    """The record's cells from the tail on: `text`, and its language-neutral form if it is a number.

    Empty for a Wikibase's "unknown value". A Wikibase's query service pads a year to 1 January,
    and writes numbers as XSD does.
    """
    # The common case. A blank node's label starts with "t" or "_", and a value has punctuation.
    if type(raw_value) is str and text.isalnum() and text[0] != "t":
        return [text]
    is_query_result = WIKIBASE_ENTITY.fullmatch(head)
    if is_query_result or ITEM_ID.fullmatch(head):
        if UNKNOWN_VALUE.fullmatch(text) and (is_query_result or "/" in text):
            return []
        if PADDED_DATE.fullmatch(text) and (
            date := parse_typed_literal(text, f"{XSD}dateTime", padded=True)
        ):
            return [date.id]
    if is_query_result and XSD_NUMBER.fullmatch(text) and "." in text:
        raw_value = JsonNumber(text)
    number = encode_number(raw_value)
    return [text, number] if number and number != text else [text]
