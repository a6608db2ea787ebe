"""Reading a corpus file's documents, with the reader for its suffix."""

from collections.abc import Callable, Iterator
from pathlib import Path

from factmill.formats.documents import mail, office, papers, prose, rows, slides, web_pages
from factmill.formats.documents.pdf import read_pdf
from factmill.formats.files import split_file_name
from factmill.formats.records import Deletion, Document, InvalidRecord
from factmill.formats.text import read_text
from factmill.settings.inputs import ColumnSettings

type CorpusRecord = Document | Deletion | InvalidRecord


def _read_text_file(path: Path, name: str) -> Iterator[CorpusRecord]:
    """PubMed, EndNote and Mailman save their formats as .txt, so the content decides."""
    text = read_text(path, prose.MAX_TEXT_BYTES)
    if papers.MEDLINE_START.match(text):
        return papers.parse_medline(text)
    if papers.RIS_START.match(text):
        return papers.parse_ris(text, name)
    if mail.ARCHIVE_START.match(text):
        return mail.read_mailbox(path, name)
    return iter([Document(None, name, None, text)])


# Each of these returns the title and the text of the file's only document.
SINGLE_DOCUMENT_READERS: dict[str, Callable[[Path], tuple[str | None, str]]] = {
    **dict.fromkeys([".md", ".markdown"], prose.read_markdown),
    **dict.fromkeys([".html", ".htm", ".xhtml"], web_pages.read_html),
    ".pdf": read_pdf,
    ".docx": office.read_word,
    ".pptx": slides.read_presentation,
}
MULTI_DOCUMENT_READERS: dict[str, Callable[[Path, str], Iterator[CorpusRecord]]] = {
    ".txt": _read_text_file,
    **dict.fromkeys([".nbib", ".medline"], papers.read_medline),
    ".ris": papers.read_ris,
    **dict.fromkeys([".xml", ".nxml"], papers.read_xml),
    ".eml": mail.read_message,
    ".mbox": mail.read_mailbox,
}
SUFFIXES = [*MULTI_DOCUMENT_READERS, *SINGLE_DOCUMENT_READERS, *rows.READERS]


def read_documents(path: Path, name: str, columns: ColumnSettings) -> Iterator[CorpusRecord]:
    """`name` is the file's path relative to the corpus, and the default document id."""
    suffix = split_file_name(path)[1]
    if suffix in SINGLE_DOCUMENT_READERS:
        title, text = SINGLE_DOCUMENT_READERS[suffix](path)
        yield Document(None, name, title, prose.validate_document_text(text), extracted=True)
    elif suffix in MULTI_DOCUMENT_READERS:
        for record in MULTI_DOCUMENT_READERS[suffix](path, name):
            if isinstance(record, Document):
                prose.validate_document_text(record.text)
            yield record
    else:
        yield from rows.read_rows(path, name, columns)
