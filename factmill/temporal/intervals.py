"""The date expressions of a sentence: ranges, open intervals and points in time."""

from collections.abc import Iterator
from typing import NamedTuple

from factmill.temporal.lexicon import TimeLexicon
from factmill.temporal.tokens import Token
from factmill.values import Value

DASHES = frozenset("-\u2010\u2011\u2012\u2013\u2014")
MAX_FILLER_TOKENS = 7  # As in "until his death in 1798".
MAX_SINCE_FILLER_TOKENS = 4


class DateExpression(NamedTuple):
    """`first` and `last` are inclusive token indexes. If `is_point`, `valid_from` is the date."""

    first: int
    last: int
    valid_from: Value | None
    valid_to: Value | None = None
    is_point: bool = False


def list_date_expressions(tokens: list[Token], lexicon: TimeLexicon) -> Iterator[DateExpression]:
    indexes = [index for index, token in enumerate(tokens) if token.kind == "date"]
    range_end_index = -1
    for index, next_index in zip(indexes, [*indexes[1:], None], strict=False):
        if index <= range_end_index:
            continue
        value, first_index = tokens[index].value, _find_preposition(tokens, index)
        preposition = tokens[first_index].kind if first_index < index else ""
        next_words = [token.text for token in tokens[index + 1 : index + 3]]
        if next_index and preposition != "until" and _is_range(tokens, index, next_index, lexicon):
            range_end_index = next_index
            yield DateExpression(first_index, next_index, value, tokens[next_index].value)
        elif preposition == "until":
            yield DateExpression(first_index, index, None, value)
        elif preposition or (next_words[1:] in (["present"], [")"]) and next_words[0] in DASHES):
            yield DateExpression(first_index, index, value)
        elif not (index and tokens[index - 1].text in lexicon.words["bounds"]):
            yield DateExpression(index, index, value, is_point=True)


def _find_preposition(tokens: list[Token], date_index: int) -> int:
    """Return the index of the "since" or "until" that governs a date, or else `date_index`."""
    for index in reversed(range(max(date_index - MAX_FILLER_TOKENS - 1, 0), date_index)):
        token, filler = tokens[index], tokens[index + 1 : date_index]
        if token.kind == "until" and (token.text != "through" or not filler):
            return index
        # In "resigned from the board in 1990" and "from Paris in 1990", the date is a point.
        is_object = token.text != "since" and any(t.text in ("in", "on", "") for t in filler)
        # It is also a point in "since leaving B in 1990" and "since A bought it in 1990".
        is_object |= any(t.kind in ("end", "argument") for t in filler[:1])
        if token.kind == "since" and len(filler) <= MAX_SINCE_FILLER_TOKENS and not is_object:
            return index
        is_before_comma = token.text == "," and index == date_index - 2
        if token.kind == "date" or (token.kind == "boundary" and not is_before_comma):
            break
    return date_index


def _is_range(tokens: list[Token], index: int, next_index: int, lexicon: TimeLexicon) -> bool:
    gap = [token.text for token in tokens[index + 1 : next_index] if token.text != ","]
    start, end = (str(tokens[i].value.lexical) for i in (index, next_index))  # type: ignore[union-attr]
    if not gap or (start[0] != "-" and end < start[: len(end)]):
        return False
    if gap[0] in DASHES:
        return len(gap) == 1
    if gap[0] == "and":
        return len(gap) <= 3 and tokens[index - 1].text in lexicon.words["ranges_with_and"]
    has_from = tokens[_find_preposition(tokens, index)].kind == "since"
    is_short = len(gap) <= (MAX_FILLER_TOKENS if has_from or gap[0] != "to" else 1)
    return gap[0] in lexicon.words["range_separators"] and is_short
