"""Bibliographic formats, in which each paper is a document: MEDLINE, RIS, PubMed XML and JATS."""

import re
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any

from factmill.formats.dates import read_date_parts
from factmill.formats.documents.jats import convert_to_html, read_article
from factmill.formats.documents.markup import remove_markup
from factmill.formats.files import open_bytes, translate_parse_errors
from factmill.formats.records import Deletion, Document, FormatError, InvalidRecord
from factmill.formats.text import read_text, split_records

MEDLINE_START = re.compile(r"\s*PMID- ?\d+\s*[\r\n][A-Z]{2,4} *-")
MEDLINE_RECORD = re.compile(r"^(?=PMID- ?\d)", re.MULTILINE)
# Some providers put a few lines about themselves before the first record.
RIS_START = re.compile(r"\s*(?:[^\r\n]{1,200}[\r\n]+){0,5}?TY  - \w+\s*[\r\n][A-Z][A-Z\d]  -")
RIS_RECORD = re.compile(r"^\ufeff?(?=TY  -)", re.MULTILINE)
# A word processor or a web page may change the spaces and the hyphen after a tag.
RIS_TAG_SEPARATOR = re.compile(r"(?<![^\r\n])([A-Z][A-Z\d])[ \u00a0]{2}[-\u2013\u2014][ \u00a0]?")
RIS_TAGS = ["TY", "TI", "T1", "AB", "N2", "DA", "Y1", "PY", "DO"]
CITATION_TAGS = ("PubmedArticle", "PubmedBookArticle")
DELETION_TAGS = ("DeleteCitation", "DeleteDocument")
SET_TAGS = ("PubmedArticleSet", "PubmedBookArticleSet", "BookDocumentSet")


def read_medline(path: Path, _name: str) -> Iterator[Document]:
    if not MEDLINE_START.match(text := read_text(path)):
        raise FormatError('it is not in MEDLINE format, whose records start with "PMID- "')
    return parse_medline(text)


def parse_medline(text: str) -> Iterator[Document]:
    from Bio import Medline

    for line, record in split_records(text, MEDLINE_RECORD):
        with translate_parse_errors("MEDLINE"):
            fields = Medline.read(row + "\n" for row in record.split("\n") if row.strip())
        title, abstract = fields.get("TI") or fields.get("BTI", ""), fields.get("AB", "")
        published = read_date_parts(*fields.get("DP", "").split())
        yield _build_document(line, fields["PMID"], title, [abstract], published)


def read_ris(path: Path, name: str) -> Iterator[Document | InvalidRecord]:
    return parse_ris(read_text(path), name)


def parse_ris(text: str, name: str) -> Iterator[Document | InvalidRecord]:
    """A record's id is its DOI, or else the file's `name` and its line."""
    import rispy

    text = RIS_TAG_SEPARATOR.sub(r"\1  - ", text)
    records = [item for item in split_records(text, RIS_RECORD) if item[1].startswith("TY  -")]
    if not records and text.strip():
        raise FormatError('it is not in RIS format, whose records start with "TY  - "')
    mapping = {tag: tag for tag in RIS_TAGS}
    for line, record in records:
        with translate_parse_errors("RIS"):
            # Each list has one element per line, so wrapped and repeated fields are read whole.
            entries = rispy.loads(
                record, mapping=mapping, list_tags=RIS_TAGS[1:], skip_unknown_tags=True
            )
        if not entries:
            reason = 'it does not end with "ER  -", so it may be truncated'
            yield InvalidRecord(line, None, record, reason)
            continue
        fields = {tag: " ".join(entries[0].get(tag, [])).strip() for tag in RIS_TAGS[1:]}
        dates = (read_date_parts(*re.split("[/-]", fields[tag])[:3]) for tag in ("DA", "Y1", "PY"))
        doi = re.search(r"\b10\.\d+/\S+", fields["DO"])
        doc_id = doi[0] if doi else f"{name}:{line}"
        title, abstract = fields["TI"] or fields["T1"], fields["AB"] or fields["N2"]
        yield _build_document(line, doc_id, title, [abstract], next(filter(None, dates), None))


def read_xml(path: Path, name: str) -> Iterator[Document | Deletion]:
    """Stream PubMed XML or JATS. No DTD or external entity is loaded."""
    from lxml import etree

    tags, is_recognized = (*CITATION_TAGS, *DELETION_TAGS, "{*}article"), False
    with open_bytes(path) as file, translate_parse_errors("XML"):
        events = etree.iterparse(file, tag=tags, resolve_entities=False, no_network=True)
        for index, (_, element) in enumerate(events, start=1):
            if element.tag in CITATION_TAGS:
                yield _read_citation(element)
            elif element.tag in DELETION_TAGS:
                for pmid in element.iterfind("PMID"):
                    yield Deletion(pmid.sourceline, (pmid.text or "").strip(), _get_version(pmid))
            elif element.find("{*}front") is not None:
                is_root = element.getparent() is None
                yield read_article(element, name if is_root else f"{name}:{index}")
            else:
                continue
            is_recognized = True
            element.clear()
        if not is_recognized and events.root.tag not in SET_TAGS:
            raise FormatError("of XML files only PubMed's and JATS are read, and this is neither")


def _read_citation(citation: Any) -> Document:
    pmid = citation.find("*/PMID")
    if pmid is None or not (pmid.text or "").strip():
        raise FormatError(f"the paper on line {citation.sourceline} has no PMID")
    titles = citation.findall(".//ArticleTitle") or citation.findall(".//BookTitle")
    title, *abstract = (
        re.sub(r"\s+", " ", "".join(map(convert_to_html, elements)))
        for elements in (titles, *zip(citation.iterfind(".//Abstract/AbstractText")))
    )
    published = read_date_parts(*(part.text or "" for part in citation.iterfind(".//PubDate/*")))
    document = _build_document(citation.sourceline, pmid.text, title, abstract, published)
    return document._replace(version=_get_version(pmid))


def _get_version(pmid: Any) -> int:
    return int(pmid.get("Version", "1"))


def _build_document(
    line: int, doc_id: str, title: str, abstract: list[str], published: date | None
) -> Document:
    title, *paragraphs = (remove_markup(part).strip() for part in (title, *abstract))
    text = "\n\n".join(filter(None, [title, *paragraphs]))
    return Document(line, doc_id.strip(), title or None, text, date=published, extracted=True)
