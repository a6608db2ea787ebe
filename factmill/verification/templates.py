"""Relation templates, such as "{head} was born in {tail}", and their derivation from a name."""

import re
from collections.abc import Iterable

SLOT = re.compile(r"\{(head|tail)\}")
WORD_BREAK = re.compile(r"[_\s]+|(?<=[a-z])(?=[A-Z])")
FORMER = re.compile(r"(?i)\b(?:former(?:ly)?\b|ex-|no longer\b|used to be\b)")
PLACEHOLDERS = ("Arvel", "Tormin")  # Names that a verifier knows nothing about.
MAX_PHRASE_WORDS = 10
PREPOSITIONS = {"of", "in", "by", "at", "to", "for", "from", "with", "on", "into", "near", "after"}
AUXILIARIES = {"is", "was", "are", "were", "has", "have", "had", "can", "may"}
IRREGULAR_PAST = {"wrote", "won", "led", "made", "built", "bought", "sold", "met", "became", "ran"}
# Before a preposition, these need "is" or "was". Other past forms are taken as active: "died in".
PASSIVE_PARTICIPLES = {
    *["born", "based", "located", "educated", "married", "founded", "formed", "headquartered"],
    *["buried", "named", "known", "used", "related", "associated", "listed", "set", "made"],
    *["published", "produced", "released", "employed", "affiliated", "expressed", "found"],
    *["written", "situated", "established", "indicated", "linked", "nominated", "involved"],
}
NOUNS_IN_S = re.compile(r".*(?:ss|us|is|ics|series|species|quarters|sports|children|sons|kids)")


def fill_template(template: str, head: str, tail: str) -> str:
    """
    >>> fill_template("{head} met {tail}", "{tail}", "Ada")
    '{tail} met Ada.'
    """
    names = {"head": head, "tail": tail}
    return SLOT.sub(lambda slot: names[slot[1]], template).rstrip(".") + "."


def match_tense(template: str, premise: str) -> str:
    """An ended fact is still a fact, but "the former capital" does not entail "is the capital".

    >>> match_tense("{head} is the capital of {tail}", "Lagos, the former capital of Nigeria")
    '{head} was the capital of {tail}'
    """
    return template.replace(" is ", " was ", 1) if FORMER.search(premise) else template


def reverse_template(template: str) -> str:
    return SLOT.sub(lambda slot: "{tail}" if slot[1] == "head" else "{head}", template)


def convert_to_phrases(names: Iterable[str]) -> list[str]:
    """Return the names that are words or can be read as words.

    >>> convert_to_phrases(["P19", "born_in", "http://dbpedia.org/ontology/birthPlace", "CID"])
    ['born in', 'birth place']
    """
    ends = (re.split("[/#:]", name)[-1] if " " not in name else name for name in names)
    worded = (end for end in ends if not re.fullmatch(r"[A-Za-z_]*\d+|[A-Z]{0,4}", end))
    bare = (re.sub(r" ?\(.*?\)|[{}]", "", end) for end in worded)
    phrases = (" ".join(WORD_BREAK.split(end)).lower().strip() for end in bare)
    return list(dict.fromkeys(filter(None, phrases)))


def derive_template(phrase: str) -> str:
    """Return the template in the direction that KBs usually mean.

    >>> for phrase in ("born in", "died in", "owned by", "member of", "wrote", "place of birth"):
    ...     print(derive_template(phrase))
    {head} was born in {tail}
    {head} died in {tail}
    {head} was owned by {tail}
    {head} is a member of {tail}
    {head} wrote {tail}
    The place of birth of {head} is {tail}
    """
    words = phrase.split()
    first, last = words[0], words[-1]
    is_past = first.endswith("ed") or first in IRREGULAR_PAST
    is_present = first.endswith("s") and not NOUNS_IN_S.fullmatch(first)
    if first in AUXILIARIES:
        return f"{{head}} {phrase} {{tail}}"
    if last in PREPOSITIONS and (last == "by" or first in PASSIVE_PARTICIPLES):
        return f"{{head}} was {phrase} {{tail}}"
    if (is_past or is_present) and (len(words) == 1 or PREPOSITIONS & set(words)):
        return f"{{head}} {' '.join(words[: _find_preposition(words) + 1])} {{tail}}"
    if last in PREPOSITIONS:
        article = "" if first.endswith("ing") or first in ("part", "a", "the") else "a "
        return f"{{head}} is {article}{phrase} {{tail}}"
    if first in ("member", "part") and "of" in words:
        return f"{{head}} is a {first} of the {' '.join(words[2:])} {{tail}}"
    return f"The {phrase} of {{head}} is {{tail}}"


def _find_preposition(words: list[str]) -> int:
    return max((index for index, word in enumerate(words) if word in PREPOSITIONS), default=0)


def list_templates(name: str, aliases: Iterable[str], description: str | None) -> list[str]:
    """Return the templates of a relation's name and aliases, or else of its description."""
    phrases = convert_to_phrases([name, *aliases])
    phrases = phrases or convert_to_phrases([re.split(r"[.;,]", description or "")[0]])
    usable = (phrase for phrase in phrases if len(phrase.split()) <= MAX_PHRASE_WORDS)
    return list(dict.fromkeys(map(derive_template, usable)))
