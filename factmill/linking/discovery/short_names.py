"""A new name that is a shorter or a fuller form of another name in the same document."""

from collections import defaultdict
from collections.abc import Callable, Collection

from factmill.linking.linker import LinkedSpan
from factmill.linking.profiles import Profile

Words = tuple[str, ...]
MAX_NAMES_PER_WORD = 200  # A word in more of a document's names than this is not discriminative.


def join_short_names(
    text: str,
    mentions: list[LinkedSpan],
    get_profile: Callable[[str], Profile],
    new_ids: Collection[str],
) -> list[LinkedSpan]:
    """Relink "Times" after "New York Times", and "Ada Lovelace" to "Ada Augusta Lovelace".

    A surname alone joins a person in `new_ids`, even if the KB has another with that surname.
    """
    names: dict[str, Words] = {}  # Each entity's longest name, in the order of first mention.
    for mention in mentions:
        if mention.entity_id and text[mention.start].isupper():
            words = tuple(text[mention.start : mention.end].split())
            names[mention.entity_id] = max(names.get(mention.entity_id, ()), words, key=len)
    order = {key: index for index, key in enumerate(names)}
    ids_by_word: dict[str, list[str]] = defaultdict(list)
    for key, words in names.items():
        for word in {words[0], words[-1]}:
            ids_by_word[word].append(key)

    def can_merge(key: str, other: str) -> bool:
        words, full = names[key], names[other]
        profile, other_profile = get_profile(key), get_profile(other)
        if profile.is_person and other_profile.is_person:
            if len(words) == 1:
                return len(full) > 1 and (key in new_ids or other in new_ids)
            is_target = other not in new_ids or len(full) > len(words)
            return key in new_ids and is_target and _is_same_person(words, full)
        return (
            key in new_ids
            and order[other] < order[key]
            and len(words) < len(full)
            and words in (full[: len(words)], full[-len(words) :])
            and profile.type_tokens <= other_profile.type_tokens
            and not (other_profile.is_place or other_profile.has_common_name)
        )

    targets = {}
    for key, words in names.items():
        candidates = set(ids_by_word[words[0]][:MAX_NAMES_PER_WORD])
        candidates.update(ids_by_word[words[-1]][:MAX_NAMES_PER_WORD])
        if len(compatible := [other for other in candidates - {key} if can_merge(key, other)]) == 1:
            targets[key] = compatible[0]
    return [
        mention._replace(
            entity_id=targets.get(target, target), source="short_name", candidates=None
        )
        if (target := targets.get(mention.entity_id or ""))
        else mention
        for mention in mentions
    ]


def _is_same_person(one: Words, other: Words) -> bool:
    """Whether the names differ only in middle names that one of them omits."""
    short, full = sorted((one, other), key=len)
    remaining = iter(full)
    return (
        1 < len(short) < len(full)
        and (short[0], short[-1]) == (full[0], full[-1])
        and all(word in remaining for word in short)
    )
