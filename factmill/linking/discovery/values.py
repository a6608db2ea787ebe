"""Mentions of the dates and amounts that some relation takes."""

from collections.abc import Collection

from factmill.linking.linker import LinkedSpan, remove_overlapping_spans
from factmill.values import find_values


def link_values(
    text: str, mentions: list[LinkedSpan], value_kinds: Collection[str], language: str
) -> list[LinkedSpan]:
    """Return the values that overlap no `mentions`. A KB number may have a unit in the text."""
    takes_amounts = "number" in value_kinds or "quantity" in value_kinds
    values = []
    for start, end, parsed in find_values(text, language) if value_kinds else []:
        value = parsed if "date" in value_kinds else parsed.convert_to_kind("number")
        is_expected = "date" in value_kinds if value.kind == "date" else takes_amounts
        if is_expected:
            values.append(
                LinkedSpan(start, end, value.id, "value", name=value.name, type=value.kind)
            )
    return remove_overlapping_spans(values, mentions, len(text))
