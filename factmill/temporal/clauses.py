"""Clause boundaries and complements around a pair of mentions, inferred without a parser."""

from collections.abc import Iterable, Sequence
from itertools import takewhile

from factmill.temporal.intervals import DateExpression, list_date_expressions
from factmill.temporal.lexicon import TimeLexicon
from factmill.temporal.tokens import Token
from factmill.temporal.wording import RelationWording

ENTITY_KINDS = ("argument", "peer", "entity")
CHANGE_KINDS = ("start", "end", "succession", "transfer")
NEUTRAL_PUNCTUATION = frozenset(".,!?'\"-")
MODIFIER_WINDOW = 5  # The maximum distance in tokens from "former" to the word that it modifies.


class Sentence:
    """`mention_starts` are the offsets of the pair's mentions in `text`. `first` and `second` are
    their token indexes. They are equal if the sentence has one of them, and 0 if it has neither."""

    def __init__(
        self,
        text: str,
        tokens: list[Token],
        mention_starts: Sequence[int],
        wording: RelationWording,
        lexicon: TimeLexicon,
    ) -> None:
        self.text, self.tokens, self.wording = text, tokens, wording
        self.lexicon, self.words = lexicon, lexicon.words
        indexes = [i for i, t in enumerate(tokens) for s in mention_starts if t.start <= s < t.end]
        self.first, self.second = min(indexes, default=0), max(indexes, default=0)
        self.dates = list(list_date_expressions(tokens, lexicon))

    def has_digits(self, date: DateExpression) -> bool:
        """True for "in 1990", and false for "last year"."""
        return any(map(str.isdigit, self.get_span_text(date.last, date.last)))

    def has_no_other_object(self, verb: Token, complement: list[Token]) -> bool:
        """True for "resigned in disgrace" and "left the company", but not for "left <peer>"."""
        if all(map(self.is_neutral, complement)):
            return True
        first = complement[0]
        is_adverbial = first.text in self.words["adverbials"] or first.text.endswith("ly")
        is_relevant = verb.kind == "end" or verb.is_cue
        has_peer = "peer" in list_entity_kinds(complement)
        return is_relevant and (is_adverbial or first.kind == "date") and not has_peer

    def has_unrelated_object(self, index: int, complement: list[Token]) -> bool:
        """True for "gave up her bonus as chair", but not for "gave up her post as chair"."""
        verb = self.tokens[index]
        is_passive = index and self.tokens[index - 1].text in self.words["copulas"] | {"been"}
        if verb.text not in self.words["light_verbs"] or is_passive:
            return False
        phrase = takewhile(lambda t: t.text not in self.words["prepositions"], complement)
        nouns = [t for t in phrase if t.kind != "date" and t.text not in (".", ",")]
        if not nouns or nouns[0].kind == "argument":
            return verb.text == "left" and any(token.text == "out" for token in nouns)
        head = nouns[-1]
        is_related = any(token.is_cue or token.kind in CHANGE_KINDS for token in nouns)
        is_tenure = head.text in self.words["tenures"] or head.text.endswith("ly")
        return not (is_related or is_tenure or self.is_neutral(head) or head.kind == "peer")

    def get_complement(self, verb_index: int) -> list[Token]:
        """Return the tokens after the verb, up to the next clause or verb."""
        for index, token in enumerate(self.tokens[verb_index + 1 :], verb_index + 1):
            is_noun = self.tokens[index - 1].text in self.words["noun_markers"]
            is_next_verb = token.kind in CHANGE_KINDS and not is_noun
            is_next_verb |= token.kind == "past" and not token.is_cue
            if is_next_verb or self.is_boundary(index) or self.is_infinitive_start(index):
                return self.tokens[verb_index + 1 : index]
        return self.tokens[verb_index + 1 :]

    def is_infinitive_start(self, index: int) -> bool:
        """True for the "to" of "left in 1996 to join", after which another fact follows."""
        kinds = [token.kind for token in self.tokens[index - 1 : index + 2]]
        return self.tokens[index].text == "to" and kinds[0] == "date" and kinds[2:] == ["word"]

    def is_boundary(self, index: int) -> bool:
        return self.tokens[index].kind == "boundary" and not self.is_inside_phrase(index)

    def is_inside_phrase(self, index: int) -> bool:
        """True for the "and" or comma of "Ann and Tom", "chair and owner" and "Ann, in 1990"."""
        previous, following = self.tokens[index - 1], self.tokens[index + 1 :]
        if self.tokens[index].text == ",":
            is_apposition = previous.is_cue and index + 1 in (self.first, self.second)
            skipped = self.words["date_prepositions"] | {"."}
            return is_apposition or [t.kind for t in following if t.text not in skipped] == ["date"]
        if self.tokens[index].text != "and" or not following:
            return False
        if previous.kind == following[0].kind == "argument":
            return True
        is_conjunct = following[0].kind in ("word", *ENTITY_KINDS) and previous.kind != "date"
        return is_conjunct and not any(map(self.is_verb, following[:4]))

    def get_modified_tokens(self, modifier_index: int) -> list[Token]:
        """Return the tokens that the modifier may apply to, without hyphens."""
        window = range(modifier_index + 1, len(self.tokens))[:MODIFIER_WINDOW]
        indexes = takewhile(lambda index: not self.is_boundary(index), window)
        return [self.tokens[index] for index in indexes if self.tokens[index].text != "-"]

    def is_before_cue(self, index: int, max_distance: int = 3) -> bool:
        return any(token.is_cue for token in self.get_modified_tokens(index)[:max_distance])

    def is_attached(self, date: DateExpression) -> bool:
        """Whether `date` is in the clause that relates the pair."""
        if date.first > self.second:
            gap = self.tokens[self.second + 1 : date.first]
            is_apposition = all(
                self.is_neutral(t) or t.kind in ENTITY_KINDS or t.text == "(" for t in gap
            )
            is_same_clause = is_apposition or not self.has_boundary(self.second + 1, date.first)
            return is_same_clause and all(token.kind != "date" for token in gap)
        if date.first > self.first:
            start = date.last + 1  # The comma after a clause-initial date is no boundary.
            has_comma = start < self.second and self.tokens[start].text == ","
            start += has_comma and self.is_clause_initial(date)
            return not self.has_boundary(start, self.second)
        gap = self.tokens[date.last + 1 : self.second]
        has_conjunction = any(token.kind == "boundary" and token.text != "," for token in gap)
        has_other_clause = has_conjunction and sum(map(self.is_verb, gap)) > 1
        has_other_date = any(token.kind == "date" for token in gap)
        return self.is_clause_initial(date) and not (has_other_clause or has_other_date)

    def has_boundary(self, start: int, end: int, *, verbs: bool = True) -> bool:
        """Whether a clause ends in tokens[start:end]. With `verbs`, an unrelated verb after the
        pair ends it too."""
        indexes = range(start, end)
        has_verb = verbs and start > self.second and any(map(self.is_unrelated_verb, indexes))
        return has_verb or any(map(self.is_boundary, indexes))

    def is_unrelated_verb(self, index: int) -> bool:
        """False for a cue, and for the auxiliary of "have been married" or "were the owners"."""
        token = self.tokens[index]
        if token.is_cue or token.text in self.words["continuations"]:
            return False
        if token.text not in self.words["auxiliaries"]:
            return self.is_verb(token)
        following = [t for t in self.tokens[index + 1 : index + 3] if t.text != "been"][:1]
        return not (self.is_before_cue(index) or any(map(self.is_verb, following)))

    def is_list_continuation(self, previous: DateExpression, date: DateExpression) -> bool:
        connectors = self.words["list_connectors"] | {",", ";"}
        return all(t.text in connectors for t in self.tokens[previous.last + 1 : date.first])

    def is_lifespan(self, date: DateExpression) -> bool:
        """Whether `date` is a range in parentheses, before the second mention and any cue."""
        prefix = self.tokens[: date.first]
        depth = sum((token.text == "(") - (token.text == ")") for token in prefix)
        has_cue = any(token.is_cue for token in prefix)
        return depth > 0 and date.first < self.second and not (date.is_point or has_cue)

    def is_clause_initial(self, date: DateExpression) -> bool:
        return all(
            t.text in self.words["date_prefixes"] for t in self.get_clause_prefix(date.first)
        )

    def get_clause_prefix(self, index: int) -> list[Token]:
        boundaries = [i for i in range(index) if self.tokens[i].kind == "boundary"]
        return self.tokens[max(boundaries, default=-1) + 1 : index]

    def has_peer_subject(self, verb_index: int) -> bool:
        """Whether the clause names entities before the verb, but neither of the pair."""
        kinds = list_entity_kinds(self.get_clause_prefix(verb_index))
        return bool(kinds) and "argument" not in kinds

    def is_verb(self, token: Token) -> bool:
        is_auxiliary = token.text in self.words["auxiliaries"]
        return token.kind in ("past", *CHANGE_KINDS) and not is_auxiliary

    def is_neutral(self, token: Token) -> bool:
        word_sets = (self.words["neutral"], self.words["continuations"], NEUTRAL_PUNCTUATION)
        is_listed = any(token.text in words for words in word_sets)
        return is_listed or token.is_cue or token.kind in ("date", "argument")

    def measure_distance(self, date: DateExpression) -> int:
        """Return the number of tokens from `date` to the second mention."""
        return min(abs(date.first - self.second), abs(date.last - self.second))

    def get_span_text(self, first: int, last: int) -> str:
        return " ".join(self.text[self.tokens[first].start : self.tokens[last].end].split())

    def format_date(self, date: DateExpression) -> str:
        """Return `date` as an adverbial phrase for a hypothesis."""
        if date.valid_from and date.valid_to:
            return f"from {date.valid_from.name} to {date.valid_to.name}"
        if not date.is_point:
            preposition = "since" if date.valid_from else "until"
            return f"{preposition} {self.get_span_text(date.last, date.last)}"
        if date.first and self.tokens[date.first - 1].text in self.words["date_prepositions"]:
            phrase = self.get_span_text(date.first - 1, date.last)
            return phrase[0].lower() + phrase[1:]
        phrase = self.get_span_text(date.first, date.last)
        return f"in {phrase}" if self.has_digits(date) else phrase


def list_entity_kinds(tokens: Iterable[Token]) -> list[str]:
    return [token.kind for token in tokens if token.kind in ENTITY_KINDS]
