"""Passages from text in which the head is in [], the tail in {}, and other entities in <>."""

import datetime
import re

from factmill.temporal.lexicon import load_time_lexicon
from factmill.temporal.statements import FactInPassage
from factmill.temporal.wording import build_wording
from factmill.verification.premises import PassageText

LEXICON = load_time_lexicon("en")
DOCUMENT_DATE = datetime.date(2015, 9, 10)
RELATIONS = {
    "married": ("{head} was married to {tail}", ["married to", "wife", "husband", "spouse", "wed"]),
    "chief": ("{head} is the chief executive of {tail}", ["chief executive of"]),
    "capital": ("{head} is a capital of {tail}", ["capital of"]),
    "acquired": ("{head} acquired {tail}", ["acquired"]),
    "plays": ("{head} plays for {tail}", ["plays for"]),
    "born": ("{head} was born in {tail}", ["born in"]),
}
TYPES = dict.fromkeys(["Acme", "Globex", "Initech"], "company")
TYPES |= {"Calvoria": "country", "Rovers": "club", "United": "club"}
UNDATED = "(undated) "
MENTION = re.compile(r"([\[{<])(.*?)[\]}>]")


def build_fact(marked, relation):
    document_date = None if marked.startswith(UNDATED) else DOCUMENT_DATE
    marked = marked.removeprefix(UNDATED)
    text = MENTION.sub(r"\2", marked)
    starts = [0, *(match.end() for match in re.finditer(r"\. ", text)), len(text) + 1]
    mentions, indexes = [], {}
    for index, match in enumerate(MENTION.finditer(marked)):
        start = match.start() - 2 * index
        sentence = sum(offset <= start for offset in starts) - 1
        bounds = starts[sentence], starts[sentence + 1] - 1
        mentions.append((start, start + len(match[2]), match[2], sentence, *bounds))
        indexes.setdefault(match[1], index)
    entities = [
        {"id": name, "name": name, "types": [TYPES.get(name, "person" if " " in name else "city")]}
        for _, _, name, *_ in mentions
    ]
    row = {"text": text, "context": "", "entities": entities}
    passage = PassageText(row | {"mentions": [dict(enumerate(m)) for m in mentions]}, "en")
    pair = indexes["["], indexes["{"]
    argument_ids = mentions[pair[0]][2], mentions[pair[1]][2]
    wording = build_wording(*RELATIONS[relation], LEXICON)
    return FactInPassage(passage, argument_ids, pair, wording, document_date)


def format_statements(statements):
    """Return the notation of sentences.txt."""
    if any(statement.kind == "plan" for statement in statements):
        return "plan"
    starts = sorted({s.valid_from for s in statements if s.valid_from})
    ends = sorted({s.valid_to for s in statements if s.valid_to})
    ends = ends or ["?"] * any(s.ended for s in statements)
    count = max(len(starts), len(ends))
    periods = zip([*starts, *[""] * count], [*ends, *[""] * count], strict=False)
    return " ".join(f"{start}..{end}" for start, end in list(periods)[:count]) or "-"
