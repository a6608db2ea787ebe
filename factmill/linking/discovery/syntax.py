"""Grammatical roles in English text, inferred from the adjacent words without a parser."""

import re
import string
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from itertools import pairwise

from factmill.linking.discovery.lexicon import compile_pattern, get_words

# Unlike str.lower, this keeps every offset.
ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
FUNCTION_WORDS = get_words(
    *["articles", "definite_determiners", "other_determiners", "prepositions", "coordinators"],
    *["subordinators", "auxiliaries", "adverbs", "relative_pronouns", "nominative_pronouns"],
    *["possessive_pronouns", "object_pronouns"],
)
VERBS = get_words("verbs", "auxiliaries", "speech_verbs", "addressing_verbs", "question_verbs")
CLAUSE_OPENERS = get_words("coordinators", "subordinators", "adverbs", "speech_verbs")
WORD = re.compile(r"[^\W_]+(?:['\u2019.-][^\W_]+)*")
POSSESSIVE_SUFFIX = re.compile(r"['\u2019]s\b|(?<=s)['\u2019](?= \w)")
PARENTHESES = re.compile(r"\([^()]{1,300}\)")
APPOSITION = compile_pattern(
    r",\s+(?:<articles|relative_pronouns|apposition_openers>|[\w-]+ of\b)[^,;]{1,200}"
)
FRONTED_PHRASE = compile_pattern(
    r"\W*(?:<prepositions|subordinators|adverbs>|\w+(?:ly|ing|ed)\b(?=,| <prepositions>))"
)
PREDICATE = compile_pattern(
    r"[\"\u201d]?(?:\s*\([^()]{0,300}\))?(?:(?P<comma>,)|\s+(?:(?:<adverbs>|\w+ly)\s+)?"
    r"(?P<word>\w+)(?:\s+(?P<following>\w+))?)"
)
WHO = re.compile(r",? who\b")
CONJUNCTION = re.compile(r",? (?:and|or) ")
CONJUNCTION_BEFORE = re.compile(rf"{CONJUNCTION.pattern}\Z")
CONTEXT_CHARACTERS = 80
MAX_MODIFIERS = 4


class Role(Enum):
    SUBJECT = auto()
    POSSESSOR = auto()
    OBJECT = auto()  # Also any role that is not recognised.
    OBLIQUE = auto()  # The object of a preposition.
    EMBEDDED = auto()  # In an apposition, a relative clause or parentheses.


class ParsedText:
    """`name_spans` are the (start, end) offsets of the names in `text`."""

    def __init__(
        self, text: str, sentence_starts: list[int], name_spans: Iterable[tuple[int, int]]
    ) -> None:
        self.text, self.lower_text = text, text.translate(ASCII_LOWER)
        self.sentence_starts = sorted({0, *sentence_starts})
        self.name_starts: dict[int, int] = {end: start for start, end in name_spans}  # By end.
        self.name_ends = {start: end for end, start in self.name_starts.items()}  # By start.
        bounds = list(pairwise([*self.sentence_starts, len(text)]))
        self._is_caseless = [text[a:b].isupper() or text[a:b].islower() for a, b in bounds]
        embedded = (span for sentence in bounds for span in self._find_embedded_spans(*sentence))
        self._embedded_mask = build_mask(len(text), embedded)

    def get_sentence_index(self, offset: int) -> int:
        return bisect_right(self.sentence_starts, offset) - 1

    def get_sentence_start(self, offset: int) -> int:
        return self.sentence_starts[self.get_sentence_index(offset)]

    def is_caseless(self, offset: int) -> bool:
        """Whether the sentence at `offset` is all upper case or all lower case."""
        return self._is_caseless[self.get_sentence_index(offset)]

    def is_embedded(self, offset: int) -> bool:
        return bool(self._embedded_mask[offset])

    def starts_name(self, offset: int) -> bool:
        """Whether a mention, or any capitalised word, starts at `offset`."""
        is_capitalised = self.text[offset : offset + 1].isupper() and not self.is_caseless(offset)
        return offset in self.name_ends or is_capitalised

    def search_before(self, pattern: re.Pattern[str], offset: int) -> re.Match[str] | None:
        """Search the lower-case text just before `offset`. `pattern` must end in `\\Z`."""
        return pattern.search(self.lower_text, max(offset - CONTEXT_CHARACTERS, 0), offset)

    def precedes_who(self, end: int) -> bool:
        return bool(WHO.match(self.lower_text, end))

    def is_conjunct(self, start: int, end: int) -> bool:
        """Whether the name at these offsets is coordinated with another name."""
        before = self.search_before(CONJUNCTION_BEFORE, start)
        after = CONJUNCTION.match(self.lower_text, end)
        return bool(
            (before and before.start() in self.name_starts)
            or (after and after.end() in self.name_ends)
        )

    def find_main_clause(self, offset: int) -> int | None:
        """Return the main clause's start if `offset` is in a fronted phrase: "In Rome, [Bob]"."""
        start = self.get_sentence_start(offset)
        window_end = offset + CONTEXT_CHARACTERS
        comma = self.lower_text.find(", ", max(start, offset - CONTEXT_CHARACTERS), window_end)
        is_near_start = offset - start < CONTEXT_CHARACTERS
        is_fronted = is_near_start and FRONTED_PHRASE.match(self.lower_text, start)
        if is_fronted and comma > offset and self.get_sentence_start(comma) == start:
            return comma + len(", ")
        return None

    def classify_role(self, start: int, end: int) -> Role:
        """Return the grammatical role of the noun phrase text[start:end]."""
        if self.is_embedded(start):
            return Role.EMBEDDED
        if POSSESSIVE_SUFFIX.match(self.lower_text, end):
            return Role.POSSESSOR
        governor = self.find_governor(start)
        if governor in get_words("prepositions") and governor != "as":
            return Role.OBLIQUE
        starts_clause = not governor or governor in CLAUSE_OPENERS
        if (starts_clause or governor == "as") and self._precedes_verb(end, not governor):
            return Role.SUBJECT
        return Role.OBLIQUE if governor == "as" else Role.OBJECT

    def find_governor(self, start: int) -> str:
        """Return the verb or function word before the noun phrase whose head is at `start`, or ""
        if the phrase follows punctuation or starts a sentence."""
        window_start = max(self.get_sentence_start(start), start - CONTEXT_CHARACTERS)
        words = list(WORD.finditer(self.lower_text, window_start, start))
        has_determiner = False
        for index, word in enumerate(reversed(words)):
            if self.lower_text[word.end() : start].strip(' \n\t."\u201c'):
                return ""
            start = word.start()
            if word[0] in get_words("articles", "possessive_pronouns") and not has_determiner:
                has_determiner = True
            elif has_determiner or index >= MAX_MODIFIERS or not self._is_modifier(word):
                return word[0]
        return ""

    def _is_modifier(self, word: re.Match[str]) -> bool:
        if word[0] in FUNCTION_WORDS or is_verb(word[0]):
            return False
        # In "Acme sells Mirel", the word between the names is a verb.
        is_lower_case = word[0].isalpha() and self.text[word.start()].islower()
        return not (is_lower_case and word[0].endswith("s"))

    def _precedes_verb(self, end: int, allows_comma: bool) -> bool:
        if not (predicate := PREDICATE.match(self.lower_text, end)):
            return False
        if predicate["comma"]:
            return allows_comma
        word, following = predicate["word"], predicate["following"] or ""
        if is_verb(word):
            return True
        if word in FUNCTION_WORDS:
            return allows_comma and word in get_words("prepositions")  # "Ada of Acme said".
        # "Acme sells rope" has a verb, but "Acme shares fell" has a plural noun.
        return word.endswith("s") and not is_verb(following)

    def _find_embedded_spans(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        yield from (match.span() for match in PARENTHESES.finditer(self.lower_text, start + 1, end))
        # In "In Rome, the firm Acme grew", the first comma starts the main clause.
        is_fronted = start not in self.name_ends and FRONTED_PHRASE.match(self.lower_text, start)
        first_comma = self.lower_text.find(",", start, end)
        for match in APPOSITION.finditer(self.lower_text, start, end):
            if match.start() == first_comma:
                is_apposition = not is_fronted
            else:
                is_apposition = match.start() in self.name_starts
            if is_apposition:
                yield match.span()


def build_mask(length: int, spans: Iterable[tuple[int, int]]) -> bytearray:
    """Return 1 at each offset inside `spans`, and 0 elsewhere."""
    mask = bytearray(length)
    for start, end in spans:
        mask[start:end] = b"\1" * (end - start)
    return mask


def is_verb(word: str) -> bool:
    return word in VERBS or (len(word) > 3 and word.endswith("ed"))
