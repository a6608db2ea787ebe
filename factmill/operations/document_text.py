"""A document's whole text. The published tables hold only excerpts of most texts."""

from factmill.errors import InputError
from factmill.formats.documents import read_documents
from factmill.formats.records import Document, FormatError
from factmill.formats.text import use_code_page
from factmill.layout import Layout
from factmill.settings import load_settings


def read_document_text(layout: Layout, name: str, doc_id: str) -> str:
    """Read `doc_id` from the corpus file `name`, which may have changed since the last run."""
    settings = load_settings(layout.settings)
    corpus = layout.resolve_path(settings.corpus)
    path = corpus if corpus.is_file() else corpus / name
    try:
        with use_code_page(settings.passages.code_page):
            for record in read_documents(path, name, settings.columns):
                if isinstance(record, Document) and record.id == doc_id:
                    return record.text
    except (FormatError, OSError) as error:
        raise InputError(f"The text is in {path}, which cannot be read now: {error}") from None
    raise InputError(f"{path} no longer holds the document {doc_id!r}.")
