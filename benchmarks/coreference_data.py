"""GAP and GUM as documents with given names and labelled anaphors."""

import csv
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from factmill.linking.discovery.syntax import FUNCTION_WORDS
from factmill.linking.linker import LinkedSpan
from factmill.linking.passages import Splitter
from factmill.settings.linking import PassageSettings

GUM_GENRES = ("bio", "news", "voyage")
GUM_LABELS = {"person": "PER", "organization": "ORG", "place": "LOC"}
GUM_BRACKET = re.compile(r"\((?P<id>\d+)-(?P<type>\w+)[^()]*(?P<closed>\))?|(?P<closing>\d+)\)")
CAPITALISED_WORDS = re.compile(
    rf"\b(?!(?i:{'|'.join(sorted(FUNCTION_WORDS))})\b)[A-Z][\w-]+(?: [A-Z][\w-]+)*"
)

type Span = tuple[int, int]


@dataclass
class Document:
    text: str = ""
    names: list[LinkedSpan] = field(default_factory=list)
    sentence_starts: list[int] = field(default_factory=list)
    # GUM: every mention's entity. GAP: the pronoun's, which is None if it is neither name's.
    labels: dict[Span, str | None] = field(default_factory=dict)


@dataclass
class Token:
    start: int
    end: int
    number: str
    tag: str
    head_number: str
    relation: str


def read_gap(directory: Path, split: str, genders: Mapping[str, str]) -> Iterator[Document]:
    """The two labelled names have the ids A and B."""
    splitter = Splitter(PassageSettings())
    with (directory / f"gap-{split}.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            names = [
                LinkedSpan(start, start + len(row[key]), key, "given", label="PER", name=row[key])
                for key in "AB"
                for start in [int(row[f"{key}-offset"])]
            ]
            names = sorted([*names, *find_other_people(row["Text"], names, genders)])
            start = int(row["Pronoun-offset"])
            answer = next((key for key in "AB" if row[f"{key}-coref"] == "TRUE"), None)
            labels = {(start, start + len(row["Pronoun"])): answer}
            yield Document(
                row["Text"], names, splitter.find_sentence_starts(row["Text"], names), labels
            )


def find_other_people(
    text: str, given_names: list[LinkedSpan], genders: Mapping[str, str]
) -> Iterator[LinkedSpan]:
    """Capitalised words that contain or are part of a known name, or look like a full name."""
    people = list(given_names)
    for match in CAPITALISED_WORDS.finditer(text):
        if any(name.start < match.end() and match.start() < name.end for name in given_names):
            continue
        words = set(match[0].split())
        matches = [
            p
            for p in people
            if words <= (name_words := set(str(p.name).split())) or name_words <= words
        ]
        if len(matches) == 1:
            yield matches[0]._replace(start=match.start(), end=match.end())
        elif not matches and is_full_name(match, genders):
            people.append(LinkedSpan(*match.span(), match[0], "given", label="PER", name=match[0]))
            yield people[-1]


def is_full_name(match: re.Match[str], genders: Mapping[str, str]) -> bool:
    words = match[0].lower().split()
    follows_article = match.string[: match.start()].lower().endswith((" the ", " a ", " in "))
    return len(words) == 2 and words[0] in genders and not follows_article


def read_gum(directory: Path, split: str) -> Iterator[Document]:
    """A hash of the id halves the documents: GUM's own test split has only two of each genre."""
    for path in sorted(directory.glob("en_gum-ud-*.conllu")):
        for block in path.read_text("utf-8").split("# newdoc id = ")[1:]:
            document_id = block.partition("\n")[0]
            document_split = "test" if zlib.crc32(document_id.encode()) % 2 else "development"
            if document_id.split("_")[1] in GUM_GENRES and document_split == split:
                yield parse_gum_document(block)


def parse_gum_document(block: str) -> Document:
    document, names = Document(), []
    for sentence in block.strip().split("\n\n"):
        if document.text:
            document.text += "\n\n" if "# newpar" in sentence else " "
        offset = len(document.text)
        document.sentence_starts.append(offset)
        document.text += sentence.partition("# text = ")[2].partition("\n")[0]
        tokens: list[Token] = []
        open_mentions = defaultdict(list)
        for row in (line.split("\t") for line in sentence.splitlines()):
            if len(row) != 10 or not row[0].isdigit():
                continue
            # The parts of a contraction may be spelled differently in the text.
            start = document.text.find(row[1], offset)
            start, offset = (offset, offset) if start < 0 else (start, start + len(row[1]))
            tokens.append(Token(start, offset, row[0], row[4], row[6], row[7]))
            for bracket in GUM_BRACKET.finditer(row[9].partition("Entity=")[2].partition("|")[0]):
                entity_id = bracket["id"] or bracket["closing"]
                if bracket["id"]:
                    open_mentions[entity_id].append((len(tokens) - 1, bracket["type"]))
                if (bracket["closed"] or bracket["closing"]) and open_mentions[entity_id]:
                    first_index, entity_type = open_mentions[entity_id].pop()
                    document.labels[tokens[first_index].start, offset] = entity_id
                    if entity_type != "time" and (span := find_name(tokens[first_index:])):
                        label = GUM_LABELS.get(entity_type, "MISC")
                        name = document.text[slice(*span)]
                        names.append(LinkedSpan(*span, entity_id, "given", label=label, name=name))
    for name in sorted(names, key=lambda name: (name.start, -name.end)):
        if not document.names or document.names[-1].end <= name.start:
            document.names.append(name)
    return document


def find_name(tokens: list[Token]) -> Span | None:
    """The proper nouns around a mention's syntactic head, if that is a singular proper noun."""
    numbers = {token.number for token in tokens}
    first = last = next(i for i, token in enumerate(tokens) if token.head_number not in numbers)
    if tokens[first].tag != "NNP" or any(token.relation == "conj" for token in tokens[first + 1 :]):
        return None
    while first and tokens[first - 1].tag == "NNP" and tokens[first - 1].relation != "nmod:desc":
        first -= 1
    while last + 1 < len(tokens) and tokens[last + 1].relation == "flat":
        last += 1
    return tokens[first].start, tokens[last].end
