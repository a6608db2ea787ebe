"""Readers for public relation extraction corpora."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate, groupby
from pathlib import Path
from typing import Any

from factmill.formats.json_lines import read_json_lines
from factmill.formats.records import FormatError, InvalidRecord, Span
from factmill.formats.text import read_lines, unquote_cell, validate_text

NO_RELATION = {"NA", "no_relation", "Other"}
# GIDS names this relation differently in its rows and in its relation table.
GIDS_DEGREE = "/people/person/education./education/education/degree"
RELATION_RENAMES = {GIDS_DEGREE: f"{GIDS_DEGREE}s"}
VARIANT_ID = re.compile(
    r"(?:tmVar:)?[a-z]?\|(?:SUB|DEL|INS|INDEL|DELINS|DUP|FS|Allele)\||tmVar:|HGVS:|RS#:",
    re.IGNORECASE,
)
VARIANT_DETAIL = re.compile(r"(?:VariantGroup|Corresponding\w+|OriginalGene):")
PARSE_ERRORS = (KeyError, IndexError, TypeError, ValueError, AttributeError)


@dataclass
class LabelledDocument:
    line: int
    id: str | None
    text: str
    mentions: list[Span] = field(default_factory=list)
    entities: dict[str, tuple[str, str]] = field(default_factory=dict)  # Each id's name and type.
    triples: list[tuple[str, str, str]] = field(default_factory=list)
    sentence_starts: list[int] | None = None
    pair: tuple[str, str] | None = None  # Set when only this pair was labelled.


def read_tab_separated(path: Path) -> Iterator[LabelledDocument | InvalidRecord]:
    """Read NYT10 or GIDS rows: two ids, two names, a relation, and the text up to ###END###."""
    for number, line in _iter_nonblank_lines(path):
        cells = [*map(unquote_cell, line.strip().split("\t" if "\t" in line else None, 5))]
        if len(cells) < 6 or not (text := cells[5].partition("###END###")[0].rstrip()):
            reason = "it needs two ids, two names, a relation and text"
            yield InvalidRecord(number, None, line, reason)
            continue
        head_id, tail_id, head, tail, relation, _ = cells
        names = {head_id: head, tail_id: tail}
        mentions = _find_names(text, names)
        if len({span.entity_id for span in mentions}) < len(names):
            reason = "a name is not in its text; only its label is used"
            yield InvalidRecord(number, None, line, reason)
        for start, end, _ in mentions:
            text = text[:start] + text[start:end].replace("_", " ") + text[end:]
        entities = {key: (name.replace("_", " "), "") for key, name in names.items()}
        document = LabelledDocument(number, None, text, mentions, entities)
        yield _label_pair(document, head_id, tail_id, [relation])


def read_pubtator(path: Path) -> Iterator[LabelledDocument | InvalidRecord]:
    lines = _iter_nonblank_lines(path)
    for pmid, group in groupby(lines, key=lambda item: re.split(r"[|\t]", item[1])[0]):
        numbers, block = zip(*group, strict=True)
        try:
            yield _parse_pubtator_block(numbers[0], pmid, block)
        except PARSE_ERRORS as error:
            yield InvalidRecord(numbers[0], pmid, "", f"it is not a PubTator document ({error})")


def read_docred(path: Path) -> Iterator[LabelledDocument | InvalidRecord]:
    """A record's `line` is its 1-based index in the file's list."""
    records = read_json(path)
    if not isinstance(records, list):
        raise FormatError("it is not a JSON list of DocRED documents")
    for number, record in enumerate(records, start=1):
        try:
            yield _parse_docred_record(number, record)
        except (*PARSE_ERRORS, FormatError) as error:
            yield InvalidRecord(number, None, "", f"it is not a DocRED document ({error!r})")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise FormatError(f"it is not valid JSON ({error})") from None


def _iter_nonblank_lines(path: Path) -> Iterator[tuple[int, str]]:
    return (item for item in enumerate(read_lines(path), start=1) if item[1].strip())


def _find_names(text: str, names: dict[str, str]) -> list[Span]:
    """Match whole words if possible, else substrings. The longer name takes precedence."""
    mentions: list[Span] = []
    for entity_id, name in sorted(names.items(), key=lambda item: -len(item[1])):
        body = re.escape(name).replace("_", "[_ ]")
        for pattern in (rf"(?<!\w){body}(?!\w)", f"(?i){body}"):
            spans = [match.span() for match in re.finditer(pattern, text) if name]
            free = [(a, b) for a, b in spans if all(b <= s.start or s.end <= a for s in mentions)]
            if selected := free or spans:
                mentions += [Span(*span, entity_id) for span in selected]
                break
    return sorted(mentions)


def _label_pair(
    record: LabelledDocument, head_id: str, tail_id: str, relations: list[str]
) -> LabelledDocument:
    """Set the labelled pair and triples of `record`, whose text counts as one sentence."""
    record.pair, record.sentence_starts = (head_id, tail_id), [0]
    positives = (RELATION_RENAMES.get(name, name) for name in relations if name not in NO_RELATION)
    record.triples = [(head_id, name, tail_id) for name in positives]
    return record


def _join_tokens(tokens: list[str]) -> tuple[str, list[int]]:
    """Return the text and each token's start offset, followed by an end sentinel."""
    return validate_text(" ".join(tokens)), [0, *accumulate(len(token) + 1 for token in tokens)]


def _make_span(text: str, start: int, end: int, entity_id: str) -> Span:
    if not 0 <= start < end <= len(text):
        raise ValueError(f"the mention of {entity_id!r} has offsets outside the text")
    return Span(start, end, entity_id)


def _parse_opennre_record(line: int, raw_record: dict[str, Any]) -> LabelledDocument:
    try:
        text, starts = (
            _join_tokens(raw_record["token"])
            if "token" in raw_record
            else (validate_text(raw_record["text"]), [])
        )
        record, ids = LabelledDocument(line, None, text), []
        for entity in (raw_record["h"], raw_record["t"]):
            start, end = entity["pos"]
            if starts:
                start, end = starts[start], starts[end] - 1
            name = validate_text(str(entity.get("name") or text[start:end]))
            ids.append(validate_text(str(entity.get("id") or name)))
            record.entities[ids[-1]] = (name, str(entity.get("type") or ""))
            record.mentions.append(_make_span(text, start, end, ids[-1]))
        relations = raw_record.get("anno_relation_list") or [raw_record["relation"]]
        return _label_pair(record, ids[0], ids[1], [validate_text(name) for name in relations])
    except PARSE_ERRORS as error:
        reason = f"it needs text or token, h and t with pos, and relation ({error!r})"
        raise FormatError(reason) from None


def _parse_pubtator_block(line: int, pmid: str, block: tuple[str, ...]) -> LabelledDocument:
    parts = [row.split("|", 2)[2] for row in block if re.match(r"[^|\t]+\|[ta]\|", row)]
    if not parts:
        raise ValueError("there is no line of the form id|t|title")
    record = LabelledDocument(line, pmid, " ".join(parts))
    for cells in (row.rstrip().split("\t") for row in block[len(parts) :]):
        if not cells[1].isdigit():
            record.triples.append((cells[2], cells[1], cells[3]))
            continue
        for entity_id in _parse_pubtator_ids(cells[5]) if len(cells) > 5 else []:
            if entity_id not in ("-1", "-", ""):
                span = _make_span(record.text, int(cells[1]), int(cells[2]), entity_id)
                if record.text[span.start : span.end].split() != cells[3].split():
                    raise ValueError(f"the offsets of {cells[3]!r} do not match the text")
                record.mentions.append(span)
                record.entities.setdefault(entity_id, (cells[3], cells[4]))
    return record


def _parse_pubtator_ids(cell: str) -> list[str]:
    """Split the ids of a composite mention. A variant id, as p|SUB|V|600|E, is kept whole."""
    parts = [part.strip() for part in cell.split(";")]
    if any(VARIANT_ID.match(part) for part in parts):
        # PubTator 3 adds fields that describe the variant, such as the gene that it lies in.
        return [part for part in parts if not VARIANT_DETAIL.match(part)]
    return re.split(r"[|,;]", cell)


def _parse_docred_record(number: int, raw_record: dict[str, Any]) -> LabelledDocument:
    """DocRED has no ids, so clusters with the same type and longest name are one entity."""
    text, starts = _join_tokens([token for sentence in raw_record["sents"] for token in sentence])
    first_token_indexes = [0, *accumulate(map(len, raw_record["sents"][:-1]))]
    record, ids = LabelledDocument(number, validate_text(raw_record["title"]), text), []
    record.sentence_starts = [min(starts[index], len(text)) for index in first_token_indexes]
    for cluster in raw_record["vertexSet"]:
        name = max((validate_text(mention["name"]) for mention in cluster), key=len)
        entity_type = cluster[0]["type"]
        ids.append(f"{entity_type}-{hashlib.sha256(name.encode()).hexdigest()[:12]}")
        record.entities[ids[-1]] = (name, entity_type)
        for mention in cluster:
            first_index = first_token_indexes[mention["sent_id"]]
            start, end = (starts[first_index + index] for index in mention["pos"])
            record.mentions.append(_make_span(text, start, end - 1, ids[-1]))
    labels = raw_record.get("labels", [])
    record.triples = [(ids[label["h"]], label["r"], ids[label["t"]]) for label in labels]
    return record


CORPORA: dict[str, Callable[[Path], Iterator[LabelledDocument | InvalidRecord]]] = {
    "gids": read_tab_separated,
    "nyt10": read_tab_separated,
    "opennre": partial(read_json_lines, parse=_parse_opennre_record),
    "pubtator": read_pubtator,
    "docred": read_docred,
}
