"""The temporal properties of a relation's template, and the hypotheses built from it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from factmill.temporal.lexicon import TimeLexicon
from factmill.values.patterns import build_alternation
from factmill.verification.cues import list_cues, stem_word
from factmill.verification.templates import IRREGULAR_PAST

COPULA = re.compile(r"\b(?:is|was)\b")
FIRST_WORD_AFTER_SLOT = re.compile(r"(?<=\} )(?=\w)")
# A template's verb in the past: "{head} founded {tail}", "{head} was written by {tail}".
MAIN_VERB = re.compile(r"\} (?:was |were )?(\w+)")
PARTICIPLE = re.compile(r"\w+ed|\w+en|set|sung")


class RelationWording(NamedTuple):
    template: str
    cue_stems: frozenset[str]
    can_end: bool  # False for an event, such as a birth, and for a permanent relation.
    needs_cue: bool = False  # Whether a sentence must contain one of `cue_stems` to date it.

    @property
    def past_template(self) -> str:
        return re.sub(r"\bhas\b", "had", COPULA.sub("was", self.template, count=1), count=1)

    @property
    def ended_template(self) -> str:
        template, count = COPULA.subn("is no longer", self.template, count=1)
        return template if count else FIRST_WORD_AFTER_SLOT.sub("no longer ", template, count=1)


def build_wording(
    template: str, names: Sequence[str], lexicon: TimeLexicon | None
) -> RelationWording:
    template = template.rstrip(". ")
    if not lexicon:
        return RelationWording(template, frozenset(), can_end=True)

    def has_word(list_name: str) -> bool:
        pattern = build_alternation(lexicon.words[list_name])
        return bool(re.search(rf"\b{pattern}\b", template.lower()))

    verb = match[1] if (match := MAIN_VERB.search(template)) else ""
    is_event = (verb in IRREGULAR_PAST or PARTICIPLE.fullmatch(verb)) and not has_word("durative")
    stems = frozenset(map(stem_word, list_cues(template, names)))
    if needs_cue := has_word("attributes"):
        stems = frozenset(map(stem_word, lexicon.words["attributes"]))
    return RelationWording(template, stems, not (is_event or has_word("permanent")), needs_cue)
