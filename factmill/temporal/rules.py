"""The claims that one sentence may make about when a fact held. No parser is used.

A date belongs to the fact if no clause boundary separates it from the pair. A verb such as "left"
or "became" belongs to the fact if its complement names one of the pair, or names nothing else.
"""

from collections.abc import Iterator
from itertools import dropwhile, pairwise
from typing import NamedTuple

from factmill.temporal.clauses import CHANGE_KINDS, Sentence, list_entity_kinds
from factmill.temporal.intervals import DateExpression
from factmill.temporal.tokens import Token
from factmill.values import Value
from factmill.verification.cues import stem_word

NEGATION_WINDOW = 4  # The maximum distance in tokens from "not" or "will" to the verb it governs.


class Claim(NamedTuple):
    """`kind` is "interval", "point" or "ended", which the verifier checks, or "plan" or "current".

    Without a verifier, a claim is kept only if `is_certain`.
    """

    kind: str
    is_certain: bool
    valid_from: Value | None = None
    valid_to: Value | None = None
    phrase: str = ""  # The date expression for the hypothesis.

    @property
    def is_ended(self) -> bool:
        return self.kind == "ended" or self.valid_to is not None


class SentenceRules(Sentence):
    def list_claims(self) -> list[Claim]:
        if self.wording.needs_cue and not any(token.is_cue for token in self.tokens):
            return []
        if not self.wording.can_end:
            return self._list_event_claims()
        claims = [*self._list_interval_claims(), *self._list_change_claims()]
        if any(claim.valid_to and claim.is_certain for claim in claims):
            claims = [claim for claim in claims if claim.kind != "ended" or claim.valid_to]
        return list(dict.fromkeys(claims))

    def is_plan(self) -> bool:
        """Whether a word such as "will" governs the fact's predicate."""
        if any(date.valid_to and not date.valid_from for date in self.dates):
            return False  # "It will be the capital until 2030."
        has_earlier_cue = False
        for index, token in enumerate(self.tokens):
            if token.kind == "plan" and not has_earlier_cue and index + 1 < len(self.tokens):
                verb = self.tokens[index + 1]
                is_listed = verb.text in self.words["planned_verbs"] or verb.kind == "start"
                is_main_verb = self.first < index < self.second or verb.is_cue
                is_causative = verb.text in self.words["causatives"] and index + 2 == self.first
                is_linked = not self.has_boundary(index + 2, self.second, verbs=False)
                if is_linked and (is_causative or (is_main_verb and (is_listed or verb.is_cue))):
                    return True
            has_earlier_cue |= token.is_cue
        return False

    def is_current(self) -> bool:
        """Whether the sentence states that the fact holds at the time of writing."""
        span = self.tokens[self.first : self.second + 1]
        verbs = [i for i, t in enumerate(span) if t.kind in ("present", "past", *CHANGE_KINDS)]
        if verbs:  # The last verb decides. In "is led by", it follows an auxiliary.
            return any(span[i].kind == "present" and i >= verbs[-1] - 2 for i in verbs)
        following = self.tokens[self.second + 1 : self.second + 2]
        is_subject = any(t.text in ("was", "were") or t.is_cue for t in following)
        return not (is_subject or any(map(self.has_digits, self.dates)))

    def _build_claim(self, kind: str, is_certain: bool, date: DateExpression) -> Claim:
        valid_to = date.valid_to if kind == "interval" else None
        return Claim(kind, is_certain, date.valid_from, valid_to, self.format_date(date))

    def _list_event_claims(self) -> list[Claim]:
        """Return at most one claim, for the attached date that is nearest to the pair."""
        dates = [
            date
            for date in self.dates
            if date.valid_from and (date.is_point or date.valid_to) and not self.is_lifespan(date)
        ]
        # In "sold B, which it bought in 2008", the event's verb follows the pair.
        verbs = [i for i, token in enumerate(self.tokens) if token.is_cue or token.kind == "start"]
        if verbs and verbs[0] > self.second + 2 and self.tokens[self.second + 2].text == "which":
            has_pronoun = self.tokens[self.second + 3].text in self.words["subject_pronouns"]
            date = self._find_point(verbs[0])
            if date and has_pronoun and self._classify_change(verbs[0]) == "start":
                return [self._build_claim("point", False, date)]
        attached = sorted(filter(self.is_attached, dates), key=self.measure_distance)
        return [self._build_claim("point", True, date) for date in attached[:1]]

    def _list_interval_claims(self) -> Iterator[Claim]:
        intervals = [d for d in self.dates if not d.is_point and not self.is_lifespan(d)]
        chosen: list[DateExpression] = []
        for date in intervals:
            if self.is_attached(date) or (chosen and self.is_list_continuation(chosen[-1], date)):
                chosen.append(date)
        chosen = [date for date in chosen if not self._is_claimed_by_peer(date, intervals)]
        yield from (self._build_claim("interval", True, date) for date in chosen)
        yield from self._list_death_claims()
        has_start, has_end = any(d.valid_from for d in chosen), any(d.valid_to for d in chosen)
        others = [
            date
            for date in intervals
            if not ((has_start and date.valid_from) or (has_end and date.valid_to))
            and self.tokens[date.first - 1].kind not in ("peer", "entity")
        ]
        if others:
            yield self._build_claim("interval", False, min(others, key=self.measure_distance))

    def _list_death_claims(self) -> Iterator[Claim]:
        """Yield a claim for "until her death" if no date follows. A lifespan may give the date."""
        for index in range(self.second, len(self.tokens) - 2):
            words = [token.text for token in self.tokens[index : index + 3]]
            is_dated = any(date.last > index and date.valid_to for date in self.dates)
            if self.tokens[index].kind == "until" and words[2] == "death" and not is_dated:
                deaths = [date.valid_to for date in self.dates if self.is_lifespan(date)]
                is_certain = not self.has_boundary(self.second + 1, index)
                death = deaths[0] if deaths and self.first < self.dates[0].first else None
                kind = "interval" if death else "ended"
                yield Claim(kind, is_certain, None, death, " ".join(words))

    def _list_change_claims(self) -> Iterator[Claim]:
        starts: dict[bool, list[Claim]] = {True: [], False: []}  # By whether the verb has a cue.
        for index, token in enumerate(self.tokens):
            is_former = token.kind in ("former", "weak_former")
            if is_former and self._is_ending_allowed(token) and self._is_fact_modifier(index):
                has_cue = self.is_before_cue(index) or self._is_specific(token)
                yield Claim("ended", has_cue or token.text == "no longer")
            elif token.kind in CHANGE_KINDS or token.text == "retired":
                change, date = self._classify_change(index), self._find_point(index)
                complement = self.get_complement(index)
                has_cue = any(t.is_cue for t in complement)
                is_linked = index + len(complement) >= self.second
                if change == "end":
                    is_certain = has_cue or (is_linked and self._is_specific(token))
                    yield Claim("ended", is_certain, valid_to=date.valid_from if date else None)
                elif change == "start" and date:
                    # In "B, founded in 1950, is run by A", the verb is about B alone.
                    is_apposition = self.tokens[index - 1].text == "," and not is_linked
                    is_certain = token.is_cue or (index < self.second and not is_apposition)
                    claim = self._build_claim("point", is_certain, date)
                    starts[has_cue or token.is_cue].append(claim)
        # In "joined B in 1998 and became its chair in 2011", the verb with the cue decides.
        yield from starts[True]
        yield from (c._replace(is_certain=False) if starts[True] else c for c in starts[False])

    def _classify_change(self, index: int) -> str | None:
        """Return "start" or "end" if the verb at `index` starts or ends the fact."""
        token, complement = self.tokens[index], self.get_complement(index)
        if self._is_unrealised(index, complement) or self.has_unrelated_object(index, complement):
            return None
        has_argument = "argument" in list_entity_kinds(complement)
        has_peer_subject = self.has_peer_subject(index)
        if token.kind == "succession":
            if any(t.text == "by" for t in complement):  # The passive voice.
                if _find_entity_kind_after("by", complement) == "argument":
                    return "start"
                return None if has_peer_subject else "end"
            if complement and complement[0].kind == "argument":
                return "end"
            return None if has_peer_subject else "start"
        if token.kind == "transfer":
            if (target_kind := _find_entity_kind_after("to", complement)) == "argument":
                return "start"
            is_to_peer = target_kind == "peer" and index > self.second > 0
            return "end" if has_argument or is_to_peer else None
        has_implicit_object = not has_peer_subject and self.has_no_other_object(token, complement)
        if not (has_argument or has_implicit_object):
            return None
        # "Joined <peer> from B" ends the fact, and "left <peer> for B" starts it.
        has_peer = "peer" in list_entity_kinds(self.get_clause_prefix(index) + complement)
        prepositions = [a.text for a, b in pairwise(complement) if b.kind == "argument"]
        if token.kind == "start":
            return "end" if has_peer and "from" in prepositions else "start"
        if "for" in prepositions and complement[0].kind == "peer":
            return "start"
        is_infinitive = index and self.tokens[index - 1].text in ("to", "for")
        return "end" if self._is_ending_allowed(token) and not is_infinitive else None

    def _is_unrealised(self, index: int, complement: list[Token]) -> bool:
        """Whether the verb at `index` is negated, denied, planned or still in progress."""
        words = [token.text for token in self.tokens]
        prefix = self.tokens[max(index - NEGATION_WINDOW, 0) : index]
        follows_copula = any(token.text in self.words["copulas"] for token in prefix[-1:])
        is_progressive = follows_copula and words[index].split()[0].endswith("ing")
        # "Next year" is a date token only in a dated document.
        is_future = any(
            b.text in self.words["future_words"] and a.text not in self.words["determiners"]
            for a, b in pairwise([self.tokens[index], *complement])
        )
        is_denied = any(
            token.text in self.words["denials"]
            and self.words["denial_ends"].isdisjoint(words[offset:index])
            and "that" in words[offset : min(offset + NEGATION_WINDOW, index)]
            for offset, token in enumerate(self.tokens[:index])
        )
        is_governed = any(token.kind in ("negation", "plan") for token in prefix)
        return is_governed or is_progressive or is_future or is_denied

    def _find_point(self, verb_index: int) -> DateExpression | None:
        """Return the point in time in the verb's complement, or the one that opens its clause."""
        points = [date for date in self.dates if date.is_point]
        end = verb_index + len(self.get_complement(verb_index))
        if self._is_specific(self.tokens[verb_index]):  # "The divorce was finalised in 1990."
            tail = enumerate(self.tokens[end + 1 :], end + 1)
            end = next((i for i, token in tail if token.kind == "boundary"), len(self.tokens))
        if inside := [date for date in points if verb_index < date.first <= end]:
            return inside[0]
        # In "married Ann, a teacher, in 1990", the date follows an apposition.
        for date in points:
            gap = [t for t in self.tokens[end + 1 : date.first] if t.kind != "word"]
            is_closed = [t.text for t in self.tokens[date.first - 2 : date.first]] == [",", "in"]
            if is_closed and [t.text for t in gap] == [",", ","]:
                return date
        before = [date for date in points if date.last < verb_index]
        if not before or any(verb_index < date.first <= end for date in self.dates):
            return None
        gap = self.tokens[before[-1].last + 1 : verb_index]
        is_participle = self.tokens[verb_index].text in self.words["succession_participles"]
        if is_participle and [t.text for t in gap] == [","]:
            return before[-1]
        if any(t.kind == "date" or self.is_verb(t) or t.text in (";", ")") for t in gap):
            return None
        is_adjacent = not any(token.kind == "boundary" for token in gap)
        has_other_verb = any(map(self.is_verb, self.get_clause_prefix(before[-1].first)))
        is_attached = self.is_clause_initial(before[-1]) or (is_adjacent and not has_other_verb)
        return before[-1] if is_attached else None

    def _is_fact_modifier(self, index: int) -> bool:
        """Whether "former" or "once" at `index` belongs to the relation."""
        if self.tokens[index].kind == "weak_former":
            return (
                self.is_before_cue(index, max_distance=1) and self.tokens[index - 1].text != "and"
            )
        if self.is_before_cue(index) or self._is_specific(self.tokens[index]):
            return not self._has_peer_object(index)
        if any(token.is_cue for token in self.tokens[self.first : self.second]):
            return False
        return "argument" in list_entity_kinds(self.get_modified_tokens(index))

    def _has_peer_object(self, index: int) -> bool:
        """True for "the former boss of <peer>", when a later word names the fact's relation."""
        kinds = list_entity_kinds(self.get_modified_tokens(index))
        return "peer" in kinds and "argument" not in kinds

    def _is_specific(self, token: Token) -> bool:
        """Whether `token` ends this relation in particular, as "divorced" does a marriage."""
        relation_words = self.lexicon.relation_words_by_ending.get(token.text, ())
        return not self.wording.cue_stems.isdisjoint(map(stem_word, relation_words))

    def _is_ending_allowed(self, token: Token) -> bool:
        return token.text not in self.lexicon.relation_words_by_ending or self._is_specific(token)

    def _is_claimed_by_peer(self, date: DateExpression, dates: list[DateExpression]) -> bool:
        """In "for A from 1990 to 1995, B from 1995 to 1999", the first range is not B's."""
        is_followed = any(other.first > self.second and self.is_attached(other) for other in dates)
        return date.first < self.second and is_followed and bool(date.valid_from and date.valid_to)


def _find_entity_kind_after(word: str, tokens: list[Token]) -> str | None:
    kinds = list_entity_kinds(dropwhile(lambda token: token.text != word, tokens))
    return kinds[0] if kinds else None
