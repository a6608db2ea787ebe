"""Splits a linked text into sentences, and into the passages that a model reads."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate, islice
from typing import Any, NamedTuple

from factmill.errors import InputError
from factmill.formats.records import Span
from factmill.linking.blocks import Structure, parse_structure
from factmill.linking.layout import build_context, build_evidence_header
from factmill.settings.linking import PassageSettings

# spaCy's tokenizer takes quadratic time over a long run without a space.
LONG_RUN = re.compile(r"(?<!\S)\S{80,}")
# Marks of footnotes after a stop: .[4], .[2, 3][note 1], .[citation needed], or raised digits.
FOOTNOTES = re.compile(
    r"(?:(?<=[.!?])|(?<=[.!?][\"'\u201d\u2019)]))"
    r"(?:(?: ?\[\^?(?:\d[\d\s,;\u2013-]{0,30}|[a-z]|(?:note|nb|n) \d+|[a-z ]+ needed)\])+"
    r"|[\u00b2\u00b3\u00b9\u2070\u2074-\u2079][\u00b2\u00b3\u00b9\u2070\u2074-\u207b,\u2013-]*"
    r"|(?<=[a-z)]{2}\.)\d{1,3}(?:[,\u2013-]\d{1,3})*(?= [A-Z]))(?=\s|\Z)"
)
NON_SPACE = re.compile(r"\S")
BREAK = re.compile(r"(?:\n[^\S\n]*\n|[\u3002\uff01\uff1f]+)\s*")
MAX_PREFIX_MENTIONS = 6  # A window may exceed passages.max_mentions by this many.
MAX_UNSPLIT_ROW_LENGTH = 600  # A longer table row is split into sentences like prose.


class PassageMention(NamedTuple):
    """A mention and its sentence, in the offsets of a passage."""

    start: int
    end: int
    entity_id: str
    sentence: int
    sentence_start: int
    sentence_end: int

    def shift_offsets(self, shift: int, sentence_shift: int = 0) -> PassageMention:
        bounds = self.sentence_start + shift, self.sentence_end + shift
        sentence = self.sentence + sentence_shift
        return PassageMention(
            self.start + shift, self.end + shift, self.entity_id, sentence, *bounds
        )


class Window(NamedTuple):
    """The fields from `context` on are described in the migration that adds them to `passages`."""

    start: int
    text: str
    mentions: list[PassageMention]
    context: str = ""
    evidence_headers: list[str | None] | None = None
    prefix_length: int = 0
    prefix_shifts: list[int] | None = None


@cache
def _load_pipeline(language: str) -> tuple[Any, Any, re.Pattern[str]]:
    import spacy

    try:
        nlp = spacy.blank(language)
    except ImportError as error:
        raise InputError(
            f"spaCy cannot split passages.language = {language!r}. Use one of "
            f'its language codes, or "xx" for any language. ({str(error).splitlines()[0]})'
        ) from None
    sentencizer: Any = nlp.add_pipe("sentencizer")
    stop = f"[{re.escape(''.join(sentencizer.punct_chars))}]"
    # A sentence can start only in a word with a stop in it, or in the next word with a letter
    # or a digit. Tokenising just those takes a fraction of the time.
    boundary_pattern = re.compile(rf"(?<!\S)(?:\S*{stop}\S*[\W_]*)+\S*")
    return nlp.tokenizer, sentencizer, boundary_pattern


class Splitter:
    def __init__(self, settings: PassageSettings) -> None:
        self.settings = settings

    def find_sentence_starts(
        self, text: str, spans: list[Span], given: list[int] | None = None
    ) -> list[int]:
        """Return the `given` or detected sentence offsets, except those inside `spans`."""
        starts = (
            _align_with_structure(self._split_sentences(text), text) if given is None else given
        )
        span_starts = [span.start for span in spans]
        max_ends = [0, *accumulate((span.end for span in spans), max)]
        valid = (i for i in starts if max_ends[bisect_left(span_starts, i)] <= i < len(text))
        return sorted({0, *valid})

    def _split_sentences(self, text: str) -> set[int]:
        tokenizer, sentencizer, boundary_pattern = _load_pipeline(self.settings.language)
        starts = {match.end() for match in BREAK.finditer(text)}
        masked = LONG_RUN.sub(_mask_match, FOOTNOTES.sub(_mask_match, text))
        fragments = list(boundary_pattern.finditer(masked))
        offsets = [0, *accumulate(len(fragment[0]) + 1 for fragment in fragments)]
        sentences = sentencizer(tokenizer(" ".join(fragment[0] for fragment in fragments))).sents
        for sentence in islice(sentences, 1, None):
            start = sentence.start_char + len(sentence[0]) * sentence[0].is_space
            index = bisect_right(offsets, start) - 1
            starts.add(fragments[index].start() + start - offsets[index])
        return starts

    def iter_windows(
        self, text: str, spans: list[Span], starts: list[int] | None = None
    ) -> Iterator[Window]:
        """Yield `text` whole or in overlapping windows. A window needs two distinct entities."""
        if not _has_pair(spans):
            return
        sentences = self.find_sentence_starts(text, spans, starts)
        span_starts = [span.start for span in spans]
        structure = parse_structure(text)
        for start, end in self._iter_ranges(text, sentences, spans, span_starts):
            first = bisect_left(span_starts, start)
            inside = [s for s in spans[first : first + self.settings.max_mentions] if s.end <= end]
            if inside:
                window = _build_window(text, start, end, inside, sentences)
                if _has_pair((window := _add_layout(window, text, structure, spans)).mentions):
                    yield window

    def _iter_ranges(
        self, text: str, sentences: list[int], spans: list[Span], span_starts: list[int]
    ) -> Iterator[tuple[int, int]]:
        start = 0
        while True:
            limit = start + self.settings.max_characters
            excess = self._find_first_excess(spans, bisect_left(span_starts, start))
            if excess < len(spans):
                limit = max(min(limit, span_starts[excess]), start + 1)
            if limit >= len(text):
                yield start, len(text)
                return
            end = _find_cut_offset(text, sentences, (start + limit) // 2, limit)
            yield start, end
            quarter = (end - start) // 4
            start = _find_cut_offset(text, sentences, start + quarter, end - quarter)

    def _find_first_excess(self, spans: list[Span], first: int) -> int:
        """Return the index of the first span that does not fit a window starting at `first`."""
        entity_ids, end = set(), first + self.settings.max_mentions
        for index, span in enumerate(spans[first:end], start=first):
            entity_ids.add(span.entity_id)
            if len(entity_ids) > self.settings.max_entities:
                return index
        return end


def _align_with_structure(starts: set[int], text: str) -> set[int]:
    """Each row, item and heading starts a sentence, and so does the text after it."""
    structure = parse_structure(text)
    for entry in structure.entries:
        is_unsplit = entry.is_row and entry.line.end - entry.line.start <= MAX_UNSPLIT_ROW_LENGTH
        # The full stop of "1." does not end a sentence.
        end = entry.line.end if is_unsplit else entry.cells[0].start + 1
        starts.difference_update(range(entry.line.start, end))
    lines = [entry.line for entry in structure.entries]
    for line in lines + [heading.line for heading in structure.headings]:
        starts.update(match.start() for offset in line if (match := NON_SPACE.search(text, offset)))
    return starts


def _add_layout(window: Window, text: str, structure: Structure, spans: list[Span]) -> Window:
    entries = [structure.find_entry(window.start + mention.start) for mention in window.mentions]
    if not any(entries):
        return window
    lines = build_context(text, structure, window.start, window.start + len(window.text))
    window = window._replace(context="".join(line for _, line in lines))
    window = _prefix_named_context(window, lines, text, spans)
    headers: list[str | None] = [None] * len(window.prefix_shifts or [])
    headers += [build_evidence_header(text, entry) if entry else None for entry in entries]
    return window._replace(evidence_headers=headers if any(headers) else None)


def _prefix_named_context(
    window: Window, lines: list[tuple[int, str]], text: str, spans: list[Span]
) -> Window:
    """If the context's `lines` have mentions, move it into the text, so that those form pairs."""
    prefix_mentions: list[tuple[PassageMention, int]] = []  # Each with its offset in the document.
    length = 0
    for index, (line_start, line) in enumerate(lines):
        shift, sentence = length - line_start, (index, length, length + len(line.rstrip()))
        first, last = (
            bisect_left(spans, offset, key=lambda span: span.start)
            for offset in (line_start, line_start + len(line))
        )
        for start, end, entity_id in spans[first:last]:
            # A clipped line may lack the mention.
            is_present = line[start - line_start : end - line_start] == text[start:end]
            if is_present and end <= window.start:
                mention = PassageMention(start + shift, end + shift, entity_id, *sentence)
                prefix_mentions.append((mention, start))
        length += len(line)
    if not (prefix_mentions := prefix_mentions[-MAX_PREFIX_MENTIONS:]):
        return window
    shifted = [mention.shift_offsets(length, len(lines)) for mention in window.mentions]
    start = window.start - length
    return Window(
        start,
        window.context + window.text,
        [mention for mention, _ in prefix_mentions] + shifted,
        prefix_length=length,
        prefix_shifts=[offset - start - mention.start for mention, offset in prefix_mentions],
    )


def _mask_match(match: re.Match[str]) -> str:
    return " " * len(match[0])


def _has_pair(spans: Sequence[Span | PassageMention]) -> bool:
    return len({span.entity_id for span in spans}) > 1


def _find_cut_offset(text: str, sentences: list[int], after: int, limit: int) -> int:
    """Return the last sentence start in (after, limit], or else word start, or else `limit`."""
    if (sentence := sentences[bisect_right(sentences, limit) - 1]) > after:
        return sentence
    return text.rfind(" ", after, limit) + 1 or limit


def _build_window(
    text: str, start: int, end: int, spans: list[Span], sentences: list[int]
) -> Window:
    # Trimmed, so that a copy with other white space around it is the same passage.
    start = min(end - len(text[start:end].lstrip()), spans[0].start)
    end = max(start + len(text[start:end].rstrip()), *(span.end for span in spans))
    inner = sentences[bisect_right(sentences, start) : bisect_left(sentences, end)]
    bounds = [start, *inner, end]
    mentions = []
    for span in spans:
        index = bisect_right(bounds, span.start) - 1
        sentence = text[bounds[index] : bounds[index + 1]].rstrip()
        sentence_end = max(bounds[index] + len(sentence), span.end)
        mention = PassageMention(*span, index, bounds[index], sentence_end)
        mentions.append(mention.shift_offsets(-start))
    return Window(start, text[start:end], mentions)
