"""Coreference resolution of English pronouns and descriptions, in one pass over a document."""

import re
from collections.abc import Callable, Iterator, Mapping
from heapq import nlargest

from factmill.linking.discovery.antecedents import Antecedent, Occurrence, PersonRanker
from factmill.linking.discovery.descriptions import (
    DESCRIPTION,
    ends_noun_phrase,
    find_context_nouns,
    get_type_nouns,
    is_anaphoric,
)
from factmill.linking.discovery.lexicon import compile_pattern, get_words
from factmill.linking.discovery.speakers import SpeakerIndex
from factmill.linking.discovery.syntax import (
    FUNCTION_WORDS,
    WORD,
    ParsedText,
    Role,
    build_mask,
    is_verb,
)
from factmill.linking.linker import LinkedSpan
from factmill.linking.profiles import Profile
from factmill.values import is_value

GENDERS = {
    word: gender
    for gender in ("female", "male")
    for word in get_words(f"{gender}_pronouns", f"{gender}_titles", f"{gender}_nouns")
}
TITLES = get_words("male_titles", "female_titles", "neutral_titles")
PRONOUN = compile_pattern(
    r"(?<![\w/-])<male_pronouns|female_pronouns|neuter_pronouns|first_person_pronouns>"
    r"(?![/-]\w|\.\w|\. \w\.)"
)
GENDER_CUE = compile_pattern(r"(<male_titles|female_titles|male_nouns|female_nouns>)[\s.,]{1,3}\Z")
# A person without a name: "a spokesman", "her mother".
PERSON_NOUN = compile_pattern(r"<male_nouns|female_nouns|person_nouns>(?!-)")
# Before a noun that describes a person who is already mentioned: "Ada was the daughter".
PREDICATIVE = compile_pattern(r"(?:\b(?:is|was|as|became)|,) (?:[\w'\u2019-]+ ){0,3}\Z")
UNLINKED_NAME = re.compile(r"[A-Za-z]+ [A-Za-z]{2,}")
EXPLETIVE_IT = compile_pattern(
    r"(?:\s<auxiliaries|raising_verbs>|['\u2019]s)(?:(?:\s\w+){0,3}?\s<complementizers>"
    r"|(?:\s\w+){0,2}?\s<expletive_adjectives>\s(?:to|for)\b)|\s<expletive_verbs>"
)
# Between a subject and an object of the same verb: "Ada [had spoken to] her".
SINGLE_CLAUSE = compile_pattern(r"(?: <auxiliaries|adverbs>)* \w+(?: <prepositions>)? ")
# Before a sentence's subject: "[In 1990, ]it was sold".
MAIN_CLAUSE_PREFIX = compile_pattern(
    r"\W*(?:(?:<prepositions>|\w+ed) (?:[^,;:]{1,60},|\d+) |<adverbs|coordinators>,? )?"
)
ROMAN_NUMERAL_PREFIX = compile_pattern(r"(?:<numbered_nouns> |\()\Z")

MAX_RECENT_ANTECEDENTS = 40  # The topic is always one of them.
MAX_DESCRIPTION_DISTANCE = 3  # In sentences, for any entity but the topic.
MIN_SALIENCE_RATIO = 1.5  # Of a description's best candidate to its second best.


class CoreferenceResolver:
    """`genders` maps first names in lower case to "female" or "male"."""

    def __init__(self, genders: Mapping[str, str]) -> None:
        self.genders, self.ranker = genders, PersonRanker()

    def resolve_anaphors(
        self,
        text: str,
        mentions: list[LinkedSpan],
        starts: list[int],
        get_profile: Callable[[LinkedSpan], Profile],
    ) -> list[LinkedSpan]:
        """Return the pronouns and descriptions that refer to the entities of `mentions`, in text
        order. `starts` are the sentence offsets."""
        return _DocumentPass(self, text, mentions, starts, get_profile).resolve_anaphors()


class _DocumentPass:
    def __init__(
        self,
        resolver: CoreferenceResolver,
        text: str,
        mentions: list[LinkedSpan],
        sentence_starts: list[int],
        get_profile: Callable[[LinkedSpan], Profile],
    ) -> None:
        self.genders, self.ranker, self.get_profile = resolver.genders, resolver.ranker, get_profile
        self.mention_mask = build_mask(len(text), ((m.start, m.end) for m in mentions))
        names = [m for m in mentions if m.source != "demonym" and not is_value(m.entity_id or "")]
        self.parsed = ParsedText(text, sentence_starts, ((name.start, name.end) for name in names))
        self.names = sorted([*names, *self._find_unlinked_names()], key=lambda name: name.start)
        self.antecedents: dict[str, Antecedent] = {}
        for name in self.names:
            if (key := self._get_key(name)) not in self.antecedents:
                self.antecedents[key] = self._create_antecedent(name)
            sentence_index = self.parsed.get_sentence_index(name.start)
            self.antecedents[key].name_offsets[sentence_index] = name.start
        people = [name for name in self.names if self.antecedents[self._get_key(name)].is_person]
        self.people_by_start = {person.start: person for person in people}
        self.person_ends = {person.end for person in people}
        self.speakers = SpeakerIndex(self.parsed, people)
        self.recent_antecedents: dict[Antecedent, None] = {}  # An ordered set, the latest last.
        # Each sentence's main subject, by sentence index. None if it is no known entity.
        self.subjects: dict[int, Antecedent | None] = {}
        self.has_topic = False
        self.resolved: list[LinkedSpan] = []

    def resolve_anaphors(self) -> list[LinkedSpan]:
        events: list[tuple[int, LinkedSpan | re.Match[str]]] = [(n.start, n) for n in self.names]
        for pattern in (PRONOUN, DESCRIPTION, PERSON_NOUN):
            matches = pattern.finditer(self.parsed.lower_text)
            events += ((m.start(), m) for m in matches if self.mention_mask.find(1, *m.span()) < 0)
        first_person_pronouns = []
        for _, event in sorted(events, key=lambda pair: pair[0]):
            if isinstance(event, LinkedSpan):
                self._record_name(event)
            elif event.re is DESCRIPTION:
                self._resolve_description(event)
            elif event.re is PERSON_NOUN:
                self._record_unnamed_person(event)
            elif event[0] in get_words("first_person_pronouns"):
                first_person_pronouns.append(event)
            elif not self._is_acronym(event):
                self._resolve_third_person(event)
        # Last, because the speaker may be a later pronoun: "I left," she said.
        for pronoun in first_person_pronouns:
            if not (self._is_acronym(pronoun) or self._is_roman_numeral(pronoun)):
                self._add_mention(self.speakers.find_speaker(pronoun.start()), pronoun)
        return sorted(self.resolved, key=lambda mention: mention.start)

    def _find_unlinked_names(self) -> Iterator[LinkedSpan]:
        """Yield the unlinked full names that start a sentence. They compete for pronouns."""
        for start in self.parsed.sentence_starts:
            name = UNLINKED_NAME.match(self.parsed.text, start)
            if (
                name
                and (name[0].istitle() or self.parsed.is_caseless(start))
                and (words := name[0].lower().split())[0] in self.genders
                and not any(word in FUNCTION_WORDS or is_verb(word) for word in words)
                and self.mention_mask.find(1, *name.span()) < 0
            ):
                yield LinkedSpan(*name.span(), None, "", label="PER")

    def _get_key(self, name: LinkedSpan) -> str:
        return name.entity_id or self.parsed.lower_text[name.start : name.end]

    def _create_antecedent(self, name: LinkedSpan) -> Antecedent:
        surface_form, profile = self.parsed.text[name.start : name.end], self.get_profile(name)
        words = max(WORD.findall(surface_form.lower()), WORD.findall(profile.name.lower()), key=len)
        untitled = [word for word in words if word not in TITLES]
        gender = GENDERS.get(words[0]) if words[1:] and words[0] in TITLES else None
        if not gender and len(words) > 1 and untitled:
            gender = self.genders.get(untitled[0])
        if profile.is_person or profile.is_thing:
            is_person = profile.is_person
        elif name.label in ("PER", "ORG", "LOC", "MISC"):
            is_person = name.label == "PER"
        else:  # Without an informative type, a known first name indicates a person.
            is_proper = (
                self.parsed.is_caseless(name.start) or not surface_form.split()[-1].islower()
            )
            is_person = bool(gender) and len(words) <= 4 and is_proper
        nouns = set() if is_person else get_type_nouns(profile.type_tokens, surface_form)
        occurrence = Occurrence(name.start, name.end, 0, Role.OBJECT, is_quoted=False)
        first_name_gender = self.genders.get(words[0]) if len(words) == 1 else None
        return Antecedent(name, is_person, gender, occurrence, first_name_gender, nouns)

    def _create_occurrence(self, start: int, end: int, role: Role | None = None) -> Occurrence:
        """`role` is given for a pronoun."""
        return Occurrence(
            start,
            end,
            self.parsed.get_sentence_index(start),
            role or self.parsed.classify_role(start, end),
            self.speakers.is_quoted(start),
            is_pronoun=role is not None,
            precedes_who=self.parsed.precedes_who(end),
            follows_and=self.parsed.lower_text.endswith(" and ", 0, start),
            is_conjunct=self.parsed.is_conjunct(start, end),
        )

    def _record_name(self, name: LinkedSpan) -> None:
        if name.start in self.people_by_start and self.speakers.is_label(name.start):
            return
        antecedent = self.antecedents[self._get_key(name)]
        if not antecedent.is_person:
            antecedent.nouns |= find_context_nouns(self.parsed, name.start, name.end)
        elif cue := self.parsed.search_before(GENDER_CUE, name.start):
            antecedent.gender = GENDERS[cue[1]]
        self._record_occurrence(antecedent, self._create_occurrence(name.start, name.end))

    def _record_unnamed_person(self, noun: re.Match[str]) -> None:
        start, end = noun.span()
        has_name = self.parsed.starts_name(end + 1) or self.parsed.starts_name(end + 2)
        if (has_name and noun.string[end] != ".") or self.parsed.search_before(PREDICATIVE, start):
            return
        occurrence = self._create_occurrence(start, end)
        mention = LinkedSpan(start, end, None, "")
        antecedent = Antecedent(mention, True, GENDERS.get(noun[0]), occurrence, is_named=False)
        self._record_occurrence(antecedent, occurrence)

    def _record_occurrence(self, antecedent: Antecedent | None, occurrence: Occurrence) -> None:
        is_main_subject = (
            occurrence.role is Role.SUBJECT
            and occurrence.sentence_index not in self.subjects
            and not self.parsed.is_embedded(occurrence.start)
        )
        if is_main_subject:
            self.subjects[occurrence.sentence_index] = antecedent
        if antecedent is None:
            return
        if is_main_subject:
            antecedent.last_subject_sentence = occurrence.sentence_index
        is_prominent = is_main_subject or occurrence.start == 0
        if is_prominent and antecedent.is_named and not self.has_topic:
            antecedent.is_topic = self.has_topic = True
        antecedent.add_occurrence(occurrence)
        recent = self.recent_antecedents
        recent.pop(antecedent, None)
        recent[antecedent] = None
        if len(recent) > MAX_RECENT_ANTECEDENTS:
            del recent[next(oldest for oldest in recent if not oldest.is_topic)]

    def _add_mention(self, antecedent: LinkedSpan | None, anaphor: re.Match[str]) -> None:
        if antecedent and antecedent.entity_id:
            source = "description" if anaphor.re is DESCRIPTION else "pronoun"
            start, end = anaphor.span()
            mention = antecedent._replace(start=start, end=end, candidates=None, source=source)
            self.resolved.append(mention)

    def _is_acronym(self, pronoun: re.Match[str]) -> bool:
        """True for "IT" and "ME" in a sentence of mixed case."""
        surface_form = self.parsed.text[pronoun.start() : pronoun.end()]
        is_upper_case = len(surface_form) > 1 and surface_form.isupper()
        return is_upper_case and not self.parsed.is_caseless(pronoun.start())

    def _is_roman_numeral(self, pronoun: re.Match[str]) -> bool:
        """True for the "I" of "Elizabeth I" and "World War I"."""
        start = pronoun.start()
        return pronoun[0] == "i" and bool(
            start - 1 in self.person_ends or self.parsed.search_before(ROMAN_NUMERAL_PREFIX, start)
        )

    def _resolve_third_person(self, pronoun: re.Match[str]) -> None:
        occurrence = self._create_occurrence(*pronoun.span(), self._classify_pronoun(pronoun))
        if pronoun[0] in get_words("neuter_pronouns"):
            antecedent = self._choose_neuter_antecedent(occurrence)
        elif antecedent := self._choose_person(occurrence, GENDERS[pronoun[0]]):
            antecedent.gender = GENDERS[pronoun[0]]
            if occurrence.role is Role.SUBJECT:
                start, end = pronoun.span()
                mention = antecedent.mention._replace(start=start, end=end, source="pronoun")
                self.speakers.add_person(mention)
        self._record_occurrence(antecedent, occurrence)
        self._add_mention(antecedent.mention if antecedent else None, pronoun)

    def _classify_pronoun(self, pronoun: re.Match[str]) -> Role:
        word = pronoun[0]
        if word in get_words("nominative_pronouns"):
            is_neuter = word in get_words("neuter_pronouns")  # "It" may also be an object.
            return self.parsed.classify_role(*pronoun.span()) if is_neuter else Role.SUBJECT
        is_object = word in get_words("object_pronouns") and (
            word not in get_words("possessive_pronouns")
            or ends_noun_phrase(self.parsed, pronoun.end(), before_verb=False)
        )
        return Role.OBJECT if is_object else Role.POSSESSOR

    def _choose_person(self, pronoun: Occurrence, gender: str) -> Antecedent | None:
        speaker = self.speakers.find_speaker(pronoun.start)
        excluded = self.antecedents.get(self._get_key(speaker)) if speaker else None
        candidates = [
            candidate
            for candidate in reversed(self.recent_antecedents)
            if candidate.is_person
            and candidate.gender in (gender, None)
            and candidate is not excluded
            and not self._is_coargument(candidate.last, pronoun)
        ]
        is_first = not candidates or candidates[0].last.sentence_index < pronoun.sentence_index
        postcedent = self._find_postcedent(pronoun) if is_first else None
        if postcedent and postcedent.gender in (gender, None):
            return postcedent
        if is_first and pronoun.role is Role.SUBJECT:
            candidates = self._filter_subordinate_subjects(candidates, pronoun.sentence_index - 1)
        return self.ranker.choose_antecedent(pronoun, gender, candidates)

    def _filter_subordinate_subjects(
        self, candidates: list[Antecedent], sentence_index: int
    ) -> list[Antecedent]:
        """Drop the subjects of the sentence's subordinate clauses if its main subject is among
        `candidates`. After "Bob lived in Rome, where Tom taught", "He" is Bob."""
        if (main_subject := self.subjects.get(sentence_index)) not in candidates:
            return candidates
        return [
            candidate
            for candidate in candidates
            if candidate is main_subject
            or (offset := candidate.name_offsets.get(sentence_index)) is None
            or self.parsed.find_governor(offset) not in get_words("subordinators")
        ]

    def _find_postcedent(self, pronoun: Occurrence) -> Antecedent | None:
        """Return the subject after a fronted phrase: "During his trip, [Bob] met Ada"."""
        name = self.people_by_start.get(self.parsed.find_main_clause(pronoun.start) or -1)
        if not name or pronoun.role is Role.OBJECT:
            return None
        is_subject = self.parsed.classify_role(name.start, name.end) is Role.SUBJECT
        return self.antecedents[self._get_key(name)] if is_subject else None

    def _is_coargument(self, subject: Occurrence, pronoun: Occurrence) -> bool:
        """Whether both are arguments of one verb, as in "Ada met her", and so cannot corefer."""
        return (
            (subject.role, pronoun.role) == (Role.SUBJECT, Role.OBJECT)
            and subject.sentence_index == pronoun.sentence_index
            and bool(SINGLE_CLAUSE.fullmatch(self.parsed.lower_text, subject.end, pronoun.start))
        )

    def _choose_neuter_antecedent(self, pronoun: Occurrence) -> Antecedent | None:
        """Return the subject of the pronoun's sentence, or else of the previous one."""
        text, index = self.parsed.lower_text, pronoun.sentence_index
        is_expletive = EXPLETIVE_IT.match(text, pronoun.end)
        if is_expletive or pronoun.role not in (Role.SUBJECT, Role.POSSESSOR):
            return None
        if index not in self.subjects:
            sentence_start = self.parsed.sentence_starts[index]
            if not MAIN_CLAUSE_PREFIX.fullmatch(text, sentence_start, pronoun.start):
                return None
            index -= 1
        subject = self.subjects.get(index)
        if subject is None or subject.is_person or subject.last.is_quoted != pronoun.is_quoted:
            return None
        return subject

    def _resolve_description(self, description: re.Match[str]) -> None:
        index = self.parsed.get_sentence_index(description.start())
        saliences = {
            candidate: candidate.get_salience(index)
            for candidate in self.recent_antecedents
            if description["noun"] in candidate.nouns and not candidate.is_only_embedded
            if candidate.is_topic
            or index - candidate.last.sentence_index <= MAX_DESCRIPTION_DISTANCE
        }
        best, second = nlargest(2, [*saliences.values(), 0.0, 0.0])
        antecedent = max(saliences, key=saliences.__getitem__, default=None)
        if best < MIN_SALIENCE_RATIO * second or not is_anaphoric(self.parsed, description):
            antecedent = None
        self._record_occurrence(antecedent, self._create_occurrence(*description.span()))
        self._add_mention(antecedent.mention if antecedent else None, description)
