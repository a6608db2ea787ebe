"""Attribution of a quotation, or of a transcript's turn, to its speaker."""

import re
from array import array
from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterable
from operator import attrgetter

from factmill.linking.discovery.lexicon import compile_pattern, get_words
from factmill.linking.discovery.quotations import Quotation, find_quotations
from factmill.linking.discovery.syntax import POSSESSIVE_SUFFIX, WORD, ParsedText, Role
from factmill.linking.discovery.transcripts import Turn, find_turns
from factmill.linking.linker import LinkedSpan

SPEECH_VERB = compile_pattern(
    "<speech_verbs|addressing_verbs|question_verbs|speech_participles>|according to"
)
# Between a subject and its verb: "Ada[, a friend of Bob, has also] said".
SUBJECT_GAP = compile_pattern(
    r"(?: (?:of|from|at) [^,.;:\"\u201c]{1,40}?(?<!s)| ?\([^()]{1,80}\))?"
    r"(?:,[^;:\"\u201c\u201d]{1,120},|,? who)?(?:\s+(?:<adverbs>|\w+ly|ha[sd]))*\s+"
)
# Before a verb that shares the sentence's subject: "Ada smiled [and] said".
COORDINATION = compile_pattern(r"<coordinators>\s+(?:<adverbs>\s+)?\Z")
# Between a verb and its inverted subject: "said [the firm's founder,] Ada".
INVERSION_GAP = compile_pattern(
    r"(?:,?\s+(?!<prepositions|coordinators|subordinators|auxiliaries>)[\w'\u2019.-]+){0,6},?\s+"
)
# After a verb, this shows that it introduces what follows.
COMPLEMENT = re.compile(r"[^.\"\u201c]{0,40}:|\s+that\b")
PARAGRAPH_BREAK = re.compile(r"\n[^\S\n]*\n|\n\Z")
MAX_CLAUSE_CHARACTERS = 200
CLAUSE = re.compile(rf"[^\"\u201c\n]{{0,{MAX_CLAUSE_CHARACTERS}}}")
MAX_CONTINUATIONS = 20  # The maximum number of paragraphs searched for a quotation's speaker.

get_start = attrgetter("start")


class SpeakerIndex:
    """`people` are the mentions of people by name. Resolved pronouns are added later."""

    def __init__(self, parsed: ParsedText, people: Iterable[LinkedSpan]) -> None:
        self.parsed, self.people = parsed, sorted(people, key=get_start)
        self.turns = find_turns(parsed, self.people)
        self.quotations = find_quotations(parsed.text)
        # For each character, the index of the innermost quotation, or -1.
        self._quotation_indices = array("i", [-1]) * len(parsed.text)
        for index, (start, end, _) in enumerate(self.quotations):
            self._quotation_indices[start:end] = array("i", [index]) * (end - start)

    def add_person(self, mention: LinkedSpan) -> None:
        insort(self.people, mention, key=get_start)

    def is_quoted(self, offset: int) -> bool:
        return self._quotation_indices[offset] >= 0

    def is_label(self, offset: int) -> bool:
        turn = self._get_turn(offset)
        return turn is not None and offset < turn.speech_start

    def find_speaker(self, offset: int) -> LinkedSpan | None:
        """Return a mention of the speaker of the word at `offset`."""
        if (index := self._quotation_indices[offset]) >= 0:
            return self._attribute_quotation(index)
        turn = self._get_turn(offset)
        return turn.speaker if turn and offset >= turn.speech_start else None

    def _get_turn(self, offset: int) -> Turn | None:
        index = bisect_right(self.turns, offset, key=get_start) - 1
        return self.turns[index] if index >= 0 and offset < self.turns[index].end else None

    def _attribute_quotation(self, last_index: int) -> LinkedSpan | None:
        for index in range(last_index, max(last_index - MAX_CONTINUATIONS, -1), -1):
            quotation = self.quotations[index]
            if self._is_title(quotation):
                return None
            if (turn := self._get_turn(quotation.start)) and turn.speech_start == quotation.start:
                return turn.speaker
            if verb := self._find_verb_after(quotation) or self._find_verb_before(quotation):
                return self._find_subject(verb)
            if not (index and self._is_continuation(self.quotations[index - 1], quotation)):
                return None
        return None

    def _is_title(self, quotation: Quotation) -> bool:
        """Whether `quotation` is a title in title case, as in: Ada wrote "I Walk Alone"."""
        end = min(quotation.end, quotation.start + MAX_CLAUSE_CHARACTERS)
        words = WORD.findall(self.parsed.text, quotation.start, end)[1:]
        long_words = [word for word in words if len(word) > 3]
        if not long_words or not all(map(str.istitle, long_words)):
            return False
        content = self.parsed.text[quotation.start : end].rstrip("\"'\u201d\u2019")
        return not (content[-1] in ".,!?" and any(map(str.islower, words)))

    def _is_continuation(self, previous: Quotation, quotation: Quotation) -> bool:
        """Each paragraph of a long quotation has an opening mark, and only the last is closed."""
        is_adjacent = self.parsed.text[previous.end : quotation.start].isspace()
        return is_adjacent and not previous.is_closed

    def _find_verb_after(self, quotation: Quotation) -> re.Match[str] | None:
        text, final_mark = self.parsed.lower_text, self.parsed.text[quotation.end - 2]
        if not quotation.is_closed or final_mark == ".":
            return None
        clause = CLAUSE.match(text, quotation.end)
        verb = clause and SPEECH_VERB.search(text, *clause.span())
        if not verb or (final_mark != "," and COMPLEMENT.match(text, verb.end())):
            return None
        # The splitter ends a sentence at a quotation's question mark.
        first_word = WORD.search(text, quotation.end)
        if not first_word or self.parsed.get_sentence_start(verb.start()) > first_word.start():
            return None
        return verb if text[quotation.end] != "." else None

    def _find_verb_before(self, quotation: Quotation) -> re.Match[str] | None:
        """Return the last speech verb in the sentence that precedes the opening mark."""
        text, end = self.parsed.lower_text, quotation.start
        start = max(end - MAX_CLAUSE_CHARACTERS, 0)
        if not (prefix := text[start:end].rstrip()):
            return None
        is_new_sentence = prefix.rstrip("\"'\u201d\u2019").endswith((".", "!", "?"))
        is_new_paragraph = PARAGRAPH_BREAK.search(text, start + len(prefix), end)
        if is_new_paragraph and not prefix.endswith((":", ",")):
            return None
        start = max(start, self.parsed.get_sentence_start(start + len(prefix) - 1))
        outer_index = self._quotation_indices[end - 1]
        verbs = [
            verb
            for verb in SPEECH_VERB.finditer(text, start, end)
            if self._quotation_indices[verb.start()] == outer_index
        ]
        # What follows a question may be the addressee's reply.
        if not verbs or (is_new_sentence and verbs[-1][0] in get_words("question_verbs")):
            return None
        return verbs[-1]

    def _find_subject(self, verb: re.Match[str]) -> LinkedSpan | None:
        parsed, text = self.parsed, self.parsed.lower_text
        start = max(parsed.get_sentence_start(verb.start()), verb.start() - MAX_CLAUSE_CHARACTERS)
        index = bisect_left(self.people, verb.start(), key=get_start)
        subjects = [
            person
            for person in self.people[bisect_left(self.people, start, key=get_start) : index]
            if self._quotation_indices[person.start] == self._quotation_indices[verb.start()]
        ]
        for person in reversed(subjects):
            gap = SUBJECT_GAP.fullmatch(text, person.end, verb.start())
            if gap and (self._is_subject(person) or gap[0].split()[-1:] == ["who"]):
                return person
        is_coordinated = parsed.search_before(COORDINATION, verb.start())
        if is_coordinated or verb[0] in get_words("speech_participles"):
            return next(filter(self._is_subject, subjects), None)
        return self._find_inverted_subject(verb, index)

    def _find_inverted_subject(self, verb: re.Match[str], index: int) -> LinkedSpan | None:
        """`index` is the position in `self.people` of the first person after `verb`."""
        text = self.parsed.lower_text
        if index == len(self.people) or verb[0] in get_words("addressing_verbs"):
            return None
        # In "A spokesman said Ada was ill", the verb has a subject already.
        if text[max(verb.start() - 2, 0) : verb.start()].rstrip().isalpha():
            return None
        person = self.people[index]
        is_adjacent = INVERSION_GAP.fullmatch(text, verb.end(), person.start)
        is_same_sentence = self.parsed.get_sentence_start(person.start) <= verb.start()
        is_possessor = POSSESSIVE_SUFFIX.match(text, person.end)
        return person if is_adjacent and is_same_sentence and not is_possessor else None

    def _is_subject(self, person: LinkedSpan) -> bool:
        if person.source == "pronoun":
            return True
        return self.parsed.classify_role(person.start, person.end) is Role.SUBJECT
