"""The turns of a transcript, whose lines start with a speaker's label."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from factmill.linking.discovery.lexicon import compile_pattern, get_words
from factmill.linking.discovery.syntax import FUNCTION_WORDS, WORD, ParsedText, is_verb
from factmill.linking.linker import LinkedSpan

# "[00:01:02] **Dr. Ada Voss** (Acme):", "Ada Voss, founder:", "Ada Voss said:".
LABEL = compile_pattern(
    r"(?:[ \t*>-]|[\[(]?\d\d?(?::\d\d){1,2}[\])]?){0,8}"
    r"(?:(?:<male_titles|female_titles|neutral_titles>\.? )?"
    r"(?P<name>[^\W\d_][\w'\u2019.-]{0,30}(?: [\w'\u2019.-]{1,30}){0,4}?))\**"
    r"(?: <speech_verbs>|,[^:\n.!?]{1,60})?(?: ?[(\[][^()\[\]\n]{1,60}[)\]])?:\**\s+"
)
FIRST_PERSON = compile_pattern("<first_person_pronouns>")
PARAGRAPH_END = re.compile(r"\n[^\S\n]*\n|\Z")
MAX_CASELESS_LABEL_WORDS = 3


class Turn(NamedTuple):
    start: int  # Of the label.
    speech_start: int
    end: int
    speaker: LinkedSpan | None


def find_turns(parsed: ParsedText, people: Sequence[LinkedSpan]) -> list[Turn]:
    """Return the turns in text order. `people` are the text's mentions of people."""
    text = parsed.lower_text
    line_starts = {0, *(newline.end() for newline in re.finditer("\n", text))}
    people_by_end = {person.end: person for person in people}
    short_labels = _index_short_labels(text, people)
    labels: list[tuple[re.Match[str], LinkedSpan | None]] = []
    for start in sorted(line_starts.union(parsed.sentence_starts)):
        if not (label := LABEL.match(text, start)) or (labels and start < labels[-1][0].end()):
            continue
        speaker = people_by_end.get(label.end("name"))
        if speaker is None or not start <= speaker.start <= label.start("name"):
            speaker = short_labels.get(label["name"].replace(".", ""))
        if speaker or _is_anonymous_label(parsed, label, start in line_starts):
            labels.append((label, speaker))
    # Unless some speaker has two turns, a label may be a heading: "Ada Voss: a life".
    keys = [speaker.entity_id if speaker else label["name"] for label, speaker in labels]
    is_dialogue = len(set(keys)) < len(keys)
    turns = []
    for index, (label, speaker) in enumerate(labels):
        end = labels[index + 1][0].start() if index + 1 < len(labels) else len(text)
        if not is_dialogue and (paragraph_end := PARAGRAPH_END.search(text, label.end(), end)):
            end = paragraph_end.start()
        if is_dialogue or FIRST_PERSON.search(text, label.end(), end):
            turns.append(Turn(label.start(), label.end(), end, speaker))
    return turns


def _index_short_labels(text: str, people: Sequence[LinkedSpan]) -> dict[str, LinkedSpan | None]:
    """Map first names, surnames and initials to a person, or to None if two people share one."""
    index: dict[str, LinkedSpan | None] = {}
    for person in people:
        if len(words := WORD.findall(text, person.start, person.end)) > 1:
            for key in {words[0], words[-1], "".join(word[0] for word in words)}:
                other = index.setdefault(key, person)
                if other and other.entity_id != person.entity_id:
                    index[key] = None
    return index


def _is_anonymous_label(parsed: ParsedText, label: re.Match[str], starts_line: bool) -> bool:
    """Whether `label` is an unlinked speaker's. False for "One more thing:"."""
    words = parsed.text[label.start("name") : label.end("name")].split()
    if words[0].lower() in get_words("speaker_roles") and len(words) <= 2:
        return True
    if any(word in FUNCTION_WORDS or is_verb(word) for word in label["name"].split()):
        return False
    if parsed.is_caseless(label.start("name")):
        return starts_line and len(words) <= MAX_CASELESS_LABEL_WORDS
    return (starts_line or len(words) > 1) and not words[-1][0].islower()
