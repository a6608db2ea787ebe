"""E-mail, in which each message is a document: its subject, then its body."""

import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from email import message_from_bytes, policy
from email.message import EmailMessage
from pathlib import Path
from typing import Any

from factmill.formats.documents.blocks import render_html
from factmill.formats.files import read_bytes, translate_parse_errors
from factmill.formats.records import Document, FormatError
from factmill.formats.text import decode_bytes, escape_surrogates, split_records

# A separator line has a sender and a time (Mailman writes "a at b.org"), or nothing after "From"
# (Thunderbird), and a header follows it. Python's `mailbox` cannot read a compressed file, and
# splits wherever a line of a body starts with "From".
SEPARATOR = r"From(?: [^\r\n]{0,200}\d:\d\d[^\r\n]{0,40}|(?: \S+)? *)(?:\r\n?|\n)(?=[\w-]+:)"
MAILBOX_START = re.compile(rf"\A\s*{SEPARATOR}")
# A Mailman archive, which is named .txt. A note may also start with "From 9:00".
ARCHIVE_START = re.compile(r"\s*From \S+ at \S+ +\w{3} \w{3} +\d+ [\d:]+ \d{4}\s+From: ")
MESSAGE_START = re.compile(rf"^(?={SEPARATOR})", re.MULTILINE)
QUOTE_MARKS = re.compile(r"^(?:> ?)+", re.MULTILINE)


def read_message(path: Path, name: str) -> Iterator[Document]:
    yield _parse_message(_read_content(path), None, name)


def read_mailbox(path: Path, name: str) -> Iterator[Document]:
    # Latin-1 maps each byte to one character. Each part is decoded later, by its own charset.
    for line, record in split_records(_read_content(path).decode("latin_1"), MESSAGE_START):
        content = MAILBOX_START.sub("", record)
        yield _parse_message(content.encode("latin_1"), line, f"{name}:{line}")


def _read_content(path: Path) -> bytes:
    """Read `path`. A byte order mark means that an editor re-encoded the file."""
    content = read_bytes(path)
    has_bom = content.startswith((BOM_UTF8, BOM_UTF16_LE, BOM_UTF16_BE))
    return decode_bytes(content).encode() if has_bom else content


def _parse_message(content: bytes, line: int | None, doc_id: str) -> Document:
    with translate_parse_errors("e-mail"):
        message = message_from_bytes(content.lstrip(), policy=policy.default)
        if not message.keys():
            raise FormatError("it has no headers, so it is not an e-mail")
        subject = escape_surrogates(str(message["subject"] or "")).strip()
        sent_at = getattr(message["date"], "datetime", None)
        text = f"{subject}\n\n{_extract_body(message)}".strip()
    sent_date = sent_at and sent_at.date()
    return Document(line, doc_id, subject or None, text, date=sent_date, extracted=True)


def _extract_body(part: Any) -> str:
    """Join the inline text parts. Among alternatives, non-blank plain text is preferred."""
    if part.is_attachment():
        return ""
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        return _decode_part(part) if part.get_content_type() in ("text/plain", "text/html") else ""
    children = list(part.iter_parts())
    if part.get_content_subtype() == "alternative":
        children.sort(key=lambda child: child.get_content_type() != "text/plain")
        return next(filter(None, map(_extract_body, children)), "")
    # A later part with a file name is an attachment, even if it is shown inline.
    inline = children[:1] + [child for child in children[1:] if not child.get_filename()]
    return "\n\n".join(filter(None, map(_extract_body, inline)))


def _decode_part(part: EmailMessage) -> str:
    content = part.get_payload(decode=True)
    assert isinstance(content, bytes)
    try:
        text = content.decode(part.get_content_charset("ascii"))
    except LookupError, UnicodeError:
        text = decode_bytes(content)
    text = re.sub(r"\r\n?", "\n", text)
    if part.get_content_subtype() == "html":
        return render_html(text)
    return QUOTE_MARKS.sub("", text).strip()
