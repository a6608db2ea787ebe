"""The nouns by which an English text may refer to an entity: "the company", "the drug"."""

import re
from collections.abc import Iterable

from factmill.linking.discovery.lexicon import LEXICON, compile_pattern, get_words
from factmill.linking.discovery.syntax import FUNCTION_WORDS, ParsedText, is_verb

DESCRIPTION = compile_pattern(r"<definite_determiners> (?P<noun>[a-z]{3,})(?![\w-])")
NEXT_WORD = re.compile(r"[^\S\n]*([^\W_]+)")
# "Mirel is a 1999 Danish film by ...": the noun is the last word before the next function word.
DEFINITION = compile_pattern(
    r"[\s\"\u201d]*(?:\([^()]{0,150}\)\s*)?(?:,[^,.]{0,80},\s*)?(?:is|was|,) <articles> "
    r"(?:(?!<prepositions|subordinators>)[\w'\u2013-]+ ){0,9}?([a-z]{3,})"
    r"(?= ?[,.;(]| (?:<prepositions|relative_pronouns|subordinators>|and|\w{2,}ed|\w{3,}ing)\b)"
)
# "the novel Emma" and "the city of Rome", but not "the largest city of Italy".
PREMODIFIER = compile_pattern(
    r"<articles|possessive_pronouns> (?:(?!<prepositions|ranking_words>|\w+est )\w+ ){0,2}?"
    r"(?:(<naming_nouns>) of|(?!<prepositions|coordinators>)([a-z]{3,})) \Z"
)
# Before a name, this makes the description new information: "the capital is Hanoi".
COPULA = re.compile(r"(?:,| is| was) ")


def get_type_nouns(type_tokens: frozenset[str], surface_form: str) -> set[str]:
    """Return the nouns implied by `type_tokens` and by the head word of `surface_form`."""
    nouns = set(type_tokens)
    if len(words := surface_form.lower().split()) > 1:
        nouns.add(words[0] if words[1] == "of" else words[-1])
    hyponyms = LEXICON["descriptions"]["hyponyms"]
    return _add_synonyms(nouns).union(*(hyponyms.get(token, ()) for token in type_tokens))


def find_context_nouns(parsed: ParsedText, start: int, end: int) -> set[str]:
    """Return the nouns that describe a mention: "the [novel] Emma", "Emma is a [novel]"."""
    matches = [parsed.search_before(PREMODIFIER, start)]
    # In "the owner of Acme is a bank", the definition is not Acme's.
    is_defined = parsed.find_governor(start) != "of" or matches[0]
    # In "In Rome, the firm opened a shop", the comma starts no apposition.
    if is_defined and parsed.find_main_clause(start) != end + len(", "):
        matches.append(DEFINITION.match(parsed.lower_text, end))
    nouns = (noun for match in matches if match for noun in match.groups() if noun)
    return _add_synonyms(noun for noun in nouns if noun not in FUNCTION_WORDS and not is_verb(noun))


def is_anaphoric(parsed: ParsedText, description: re.Match[str]) -> bool:
    """Whether a match of DESCRIPTION is a whole noun phrase that no name follows."""
    copula = COPULA.match(parsed.lower_text, description.end())
    if copula and parsed.starts_name(copula.end()):
        return False
    return ends_noun_phrase(parsed, description.end(), before_verb=True)


def ends_noun_phrase(parsed: ParsedText, end: int, *, before_verb: bool) -> bool:
    """Whether no noun follows `end`, as one does in "the film industry" and "her brother"."""
    if not (following := NEXT_WORD.match(parsed.lower_text, end)):
        return True
    word = following[1]
    is_restrictive = word in get_words("restrictive_words", "vague_nouns")
    if is_restrictive or parsed.starts_name(following.start(1)):
        return False
    return word in FUNCTION_WORDS or (before_verb and (is_verb(word) or word.endswith("ly")))


def _add_synonyms(nouns: Iterable[str]) -> set[str]:
    unique = set(nouns)
    groups = (group for group in LEXICON["descriptions"]["synonyms"] if unique.intersection(group))
    return unique.union(*groups) - get_words("vague_nouns")
