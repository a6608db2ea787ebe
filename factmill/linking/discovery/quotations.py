"""The spans of direct speech between quotation marks."""

import re
from typing import NamedTuple

# An apostrophe inside a word is no quotation mark.
DELIMITER = re.compile(
    r"(?P<double>[\"\u201c\u201d])|(?P<single>(?<!\w)['\u2018\u2019]|['\u2019](?!\w))"
    r"|\n[^\S\n]*\n\s*|\n(?=[\"\u201c])|\Z"
)


class Quotation(NamedTuple):
    start: int  # Of the opening mark.
    end: int  # After the closing mark, or the paragraph's end if there is none.
    is_closed: bool


def find_quotations(text: str) -> list[Quotation]:
    """Return the quotations sorted by start, so an outer one precedes those nested in it."""
    quotations = []
    open_offsets: dict[str, int] = {}  # By the type of mark.
    for delimiter in DELIMITER.finditer(text):
        start, end = delimiter.span()
        if not (mark_type := delimiter.lastgroup):
            # An unclosed single mark is usually an elision, as in "the '90s".
            if "double" in open_offsets:
                quotations.append(Quotation(open_offsets["double"], start, is_closed=False))
            open_offsets.clear()
        elif _is_opening_mark(text, start):
            open_offsets[mark_type] = start
        elif mark_type in open_offsets:
            quotations.append(Quotation(open_offsets.pop(mark_type), end, is_closed=True))
    return sorted(quotations)


def _is_opening_mark(text: str, offset: int) -> bool:
    if text[offset] not in "\"'":
        return text[offset] in "\u201c\u2018"
    previous = text[offset - 1] if offset else " "
    precedes_text = bool(text[offset + 1 : offset + 2].strip())
    return precedes_text and (previous.isspace() or previous in "([:\"'\u201c")
