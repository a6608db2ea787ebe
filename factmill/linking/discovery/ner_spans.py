"""Name spans that a tagger or a recogniser predicts, and their trimming."""

import re
from typing import NamedTuple

from factmill.linking.normalization import is_inside_word
from factmill.linking.people import NOT_FIRST_NAMES, NOT_SURNAMES
from factmill.linking.word_frequency import Vocabulary, is_sentence_start

BRACKETS = {"(": ")", "[": "]", "{": "}"}
# Marks that no name starts or ends with. A full stop may end one, as in "Inc.".
EDGE = r"\s,;:!?\"'/\u2013\u2014\u2018\u2019\u201c\u201d-"
TRIMMED = re.compile(rf"[.{EDGE}]*(.*?)(?:\s?['\u2019]s)?[{EDGE}]*", re.DOTALL)
ABBREVIATED = re.compile(r"(?:\b[^\W\d]|\b(?:Inc|Ltd|Co|Corp|Jr|Sr|Bros))\.\Z")
PARAGRAPH_BREAK = re.compile(r"\n\s*\n")


class PredictedSpan(NamedTuple):
    start: int
    end: int
    type: str  # One of the KB's, or empty.
    confidence: float


def trim_span(
    text: str, prediction: PredictedSpan, vocabulary: Vocabulary, *, is_recognised: bool = False
) -> PredictedSpan | None:
    """Return None if no name is left. `is_recognised` keeps a sentence-initial common word."""
    span, start, end = None, prediction.start, prediction.end
    while span != (start, end):
        span = (start, end)
        start, end = _trim_outer_token(text, *span, vocabulary)
    name = text[start:end]
    if (
        sum(character.isalpha() for character in name) < 2
        or name in NOT_SURNAMES | NOT_FIRST_NAMES
        or (not name.isupper() and vocabulary.is_function_word(name))
        or PARAGRAPH_BREAK.search(name)
        or is_inside_word(text, start)
        or is_inside_word(text, end)
    ):
        return None
    # The capital in "Furniture came later" is not evidence of a name.
    may_be_word = name.isalpha() and name.istitle() and vocabulary.is_frequent(name)
    if may_be_word and not is_recognised and is_sentence_start(text, start):
        return None
    return prediction._replace(start=start, end=end)


def _trim_outer_token(text: str, start: int, end: int, vocabulary: Vocabulary) -> tuple[int, int]:
    if match := TRIMMED.fullmatch(text, start, end):
        start, end = match.span(1)
    name = text[start:end]
    if name.endswith(".") and not ABBREVIATED.search(name):
        return start, end - 1
    for opening, closing in BRACKETS.items():
        if name.count(opening) > name.count(closing):
            return (start + 1, end) if name[0] == opening else (start, start + name.rfind(opening))
        if name.count(closing) > name.count(opening):
            return (start + 1, end) if name[0] == closing else (start, start + name.rfind(closing))
        if name[:1] + name[-1:] == opening + closing and name.count(opening) == 1:
            return start + 1, end - 1
    if len(words := name.split()) > 1:
        first, last = words[0], words[-1]
        is_article = first == "The" and is_sentence_start(text, start)
        if is_article or (first.islower() and vocabulary.is_function_word(first)):
            return start + len(first), end
        if last.islower() and vocabulary.is_function_word(last):
            return start, end - len(last)
    return start, end
