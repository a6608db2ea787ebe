"""The question for one pair of mentions: a short premise, and a hypothesis from a template."""

import re
from collections import defaultdict
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from factmill.ids import is_provisional
from factmill.linking.discovery.lexicon import compile_pattern, get_words
from factmill.linking.layout import build_layout_premise, find_block_boundaries
from factmill.linking.passages import PassageMention
from factmill.linking.recognised.lexicon import build_name_key, load_lexicon
from factmill.verification.templates import fill_template, match_tense

type Question = tuple[str, str]

# Characters of a sentence that are kept before the first mention, after the second, and at each end
# of a long stretch between them.
BEFORE, AFTER, BETWEEN = 140, 90, 130
PRONOUNS = get_words("male_pronouns", "female_pronouns", "neuter_pronouns", "first_person_pronouns")
POSSESSIVE_PRONOUNS = get_words("possessive_pronouns") - get_words("object_pronouns")
DESCRIPTION = re.compile(r"(?:[Tt]he|[Tt]his) [a-z]+")
COORDINATION = re.compile(r"(?:,| and|, and| or| &) (?:the )?")
PARENTHESIS = re.compile(r" \([^()]*\)")
# After "her", one of these shows that it is an object and not a possessive.
AFTER_OBJECT = compile_pattern(r"\s*(?:[^\w\s]|\Z|<prepositions|articles|coordinators>)")


class PassageText:
    """A row of `passages`, with its `entities` as in `passage_roles`."""

    def __init__(self, row: dict[str, Any], language: str) -> None:
        self.text: str = row["text"]
        self.context: str = row["context"] or ""
        self.mentions = [PassageMention(*mention.values()) for mention in row["mentions"]]
        self.entities = {entity["id"]: entity for entity in row["entities"]}
        self.entity_indexes = np.unique(
            [mention.entity_id for mention in self.mentions], return_inverse=True
        )[1]
        pairs = pairwise(self.mentions)
        is_break = (not COORDINATION.fullmatch(self.text, a.end, b.start) for a, b in pairs)
        # One for each mention. The items of one list share theirs.
        self.list_numbers = list(accumulate(is_break, initial=0))
        self.has_layout = bool(find_block_boundaries(self.context + self.text))
        self._lexicon = load_lexicon(language)
        self._names: dict[str, list[str]] = defaultdict(list)
        for mention in self.mentions:
            if not (self.is_reference(mention) or self.is_demonym(mention)):
                self._names[mention.entity_id].append(self.get_surface_form(mention))

    def get_surface_form(self, mention: PassageMention) -> str:
        return " ".join(self.text[mention.start : mention.end].split())

    def is_reference(self, mention: PassageMention) -> bool:
        surface_form = self.get_surface_form(mention)
        is_pronoun = surface_form.lower() in PRONOUNS
        is_own_name = surface_form == self.entities[mention.entity_id]["name"]
        return not is_own_name and (is_pronoun or bool(DESCRIPTION.fullmatch(surface_form)))

    def is_demonym(self, mention: PassageMention) -> bool:
        surface_form = self.get_surface_form(mention)
        is_own_name = surface_form == self.entities[mention.entity_id]["name"]
        return not is_own_name and build_name_key(surface_form) in self._lexicon.country_by_demonym

    def count_new_name_words(self, mention: PassageMention) -> int:
        """Return 0 for an entity of the KB."""
        name = self.entities[mention.entity_id]["name"]
        return len(name.split()) if is_provisional(mention.entity_id) else 0

    def get_name(self, mention: PassageMention) -> str:
        """Return what the hypothesis calls the mention's entity."""
        surface_form = self.get_surface_form(mention)
        if self.is_demonym(mention):
            return self._lexicon.country_by_demonym[build_name_key(surface_form)].names[0]
        if not self.is_reference(mention):
            return surface_form
        names = self._names[mention.entity_id]
        return names[0] if names else str(self.entities[mention.entity_id]["name"])

    def build_layout_premise(self, one: PassageMention, other: PassageMention) -> str | None:
        if not self.has_layout:
            return None
        return build_layout_premise(self.text, self.context, one[:2], other[:2])

    def build_question(self, template: str, head_index: int, tail_index: int) -> Question:
        head, tail = self.mentions[head_index], self.mentions[tail_index]
        premise = self.build_layout_premise(head, tail) or self._build_premise(
            *sorted([head, tail])
        )
        template = match_tense(template, premise)
        hypothesis = fill_template(template, self.get_name(head), self.get_name(tail))
        return " ".join(premise.split()), hypothesis

    def _build_premise(self, first: PassageMention, second: PassageMention) -> str:
        """The mentions' sentences, with a name in place of a pronoun or a description."""
        before = self._truncate_left_context(first.sentence_start, first.start, BEFORE)
        after = self._truncate_right_context(second.end, second.sentence_end, AFTER)
        if first.sentence == second.sentence and second.start - first.end <= 2 * BETWEEN:
            between = self.text[first.end : second.start]
        else:
            end = min(first.sentence_end, second.start)
            start = max(second.sentence_start, first.end)
            opening = PARENTHESIS.sub("", self.text[first.end : end])
            closing = self._truncate_left_context(start, second.start, BETWEEN)
            between = f"{_truncate_end(opening, BETWEEN)} {closing}"
        return "".join(
            [before, self.render_mention(first), between, self.render_mention(second), after]
        )

    def render_mention(self, mention: PassageMention) -> str:
        surface_form = self.get_surface_form(mention)
        if not self.is_reference(mention):
            return surface_form
        is_possessive = surface_form.lower() in POSSESSIVE_PRONOUNS or (
            surface_form.lower() == "her" and not AFTER_OBJECT.match(self.text, mention.end)
        )
        return self.get_name(mention) + "'s" * is_possessive

    def _truncate_left_context(self, start: int, end: int, length: int) -> str:
        if end - start <= length:
            return self.text[start:end]
        return "... " + self.text[end - length : end].partition(" ")[2]

    def _truncate_right_context(self, start: int, end: int, length: int) -> str:
        return _truncate_end(self.text[start:end], length)


def _truncate_end(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length].rpartition(" ")[0] + " ..."
