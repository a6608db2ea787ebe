"""A surname or a first name alone, for a person whom the document has named in full."""

import re
from collections.abc import Callable, Iterator

from factmill.linking.languages import load_word_lists
from factmill.linking.names import Linked, Match, find_words
from factmill.linking.profiles import Profile
from factmill.linking.word_frequency import Vocabulary, is_sentence_start

WORDS = load_word_lists("entities")
NOT_FIRST_NAMES, NOT_SURNAMES = WORDS["not_first_names"], WORDS["not_surnames"]
# A capitalised word on either side makes it someone else's name: "Tomas Marrow", "Marrow Street".
WORD_BEFORE = re.compile(r"([^\W\d_]+)[ -]\Z")
WORD_AFTER = re.compile(r"[ -]([^\W\d_]+)")
INITIALS_BEFORE = re.compile(r"(?<![\w.])(?:[A-Z]\. ?){1,3}\Z")


def find_short_names(
    text: str, linked: Linked, get_profile: Callable[[str], Profile], vocabulary: Vocabulary
) -> Iterator[Match]:
    """Yield each surname or first name that occurs alone after the full name in `linked`.

    An entity with no type has a surname if its name is two capitalised words.
    """
    # By word and entity id: the full name's end offset, its initial, and the name part.
    name_parts: dict[str, dict[str, tuple[int, str, str]]] = {}
    for start, end, entity_id in linked:
        if not text[start].isupper() or not 2 <= len(words := text[start:end].split()) <= 5:
            continue
        profile, parts = get_profile(entity_id), {}
        if profile.is_person and words[0] not in NOT_FIRST_NAMES:
            parts[words[0]] = "first_name"
        if profile.is_person or (not profile.type_tokens and len(words) == 2):
            parts[words[-1]] = "surname"
        for word, part in parts.items():
            is_name = word[0].isupper() and word[-1].islower() and word not in NOT_SURNAMES
            if is_name and len(word) > 2:
                name_parts.setdefault(word, {}).setdefault(entity_id, (end, text[start], part))
    for word, start, end in find_words(list(name_parts), text):
        initials = INITIALS_BEFORE.search(text, max(start - 9, 0), start)
        part_by_entity = {
            entity_id: part
            for entity_id, (name_end, initial, part) in name_parts[word].items()
            if name_end <= start and (not initials or part != "surname" or initial in initials[0])
        }
        if not part_by_entity or not is_whole_name(text, start, end):
            continue
        # "Will it last?", "in May 1990".
        if vocabulary.is_function_word(word) and (
            is_sentence_start(text, start) or text[end + 1 : end + 2].isdigit()
        ):
            continue
        candidates = [(entity_id, word, "alias") for entity_id in part_by_entity]
        yield Match(start, end, candidates, max(part_by_entity.values()))


def is_whole_name(text: str, start: int, end: int) -> bool:
    """Whether text[start:end] is not part of a longer capitalised name."""
    before = WORD_BEFORE.search(text[max(start - 30, 0) : start])
    after = WORD_AFTER.match(text, end)
    if before and before[1][0].isupper() and before[1] not in NOT_FIRST_NAMES:
        return False
    return not (after and after[1][0].isupper())
