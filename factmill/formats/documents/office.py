"""Word documents, and the package format that they share with PowerPoint."""

import io
import re
from pathlib import Path
from zipfile import ZipFile

from factmill.formats.documents.blocks import extract_blocks, parse_html, render_document
from factmill.formats.documents.prose import MAX_TEXT_BYTES
from factmill.formats.files import read_bytes, translate_parse_errors
from factmill.formats.records import FormatError

FOOTNOTE_BACKLINK = re.compile(r' ?<a href="#(?:foot|end)note-ref-[^>]*>\u2191</a>')
XML_SUFFIXES = (".xml", ".rels")
# Fields, bidirectional text, and the base text of a ruby annotation.
RUN_WRAPPER_TAGS = ("fldSimple", "dir", "bdo", "ruby", "rubyBase")
RUN_WRAPPER = re.compile(rf"[<:](?:{'|'.join(RUN_WRAPPER_TAGS)}|cr)[\s/>]".encode())
WORD_STYLE_MAP = """
p[style-name='Title'] => h1:fresh
p[style-name='List Bullet'] => ul > li:fresh
p[style-name='List Number'] => ol > li:fresh
"""


def read_word(path: Path) -> tuple[str | None, str]:
    """Return the title and the body, with tables and footnotes and tracked changes accepted."""
    import mammoth

    with translate_parse_errors("a Word file"):
        page = mammoth.convert_to_html(
            _unwrap_runs(open_package(path)), convert_image=lambda _: [], style_map=WORD_STYLE_MAP
        ).value
    blocks = extract_blocks(parse_html(FOOTNOTE_BACKLINK.sub("", page)))
    if not blocks:
        raise FormatError("it has no text")
    return render_document(blocks)


def _unwrap_runs(content: io.BytesIO) -> io.BytesIO:
    """Strip RUN_WRAPPER_TAGS, since mammoth skips unknown elements with their text."""
    from lxml import etree

    parser = etree.XMLParser(resolve_entities=False, no_network=True)
    with ZipFile(content) as source, ZipFile(output := io.BytesIO(), "w") as target:
        # Images and embedded files are not read, so they are not copied.
        for name in (name for name in source.namelist() if name.endswith(XML_SUFFIXES)):
            if RUN_WRAPPER.search(part := source.read(name)):
                root = etree.fromstring(part, parser)
                etree.strip_tags(root, *(f"{{*}}{tag}" for tag in RUN_WRAPPER_TAGS))
                for line_break in root.iter("{*}cr"):
                    line_break.tag = line_break.tag.removesuffix("cr") + "br"
                part = etree.tostring(root)
            target.writestr(name, part)
    return output


def open_package(path: Path) -> io.BytesIO:
    """Read the ZIP package at `path`. Raises FormatError if its XML exceeds MAX_TEXT_BYTES."""
    content = io.BytesIO(read_bytes(path))
    parts = [part for part in ZipFile(content).infolist() if part.filename.endswith(XML_SUFFIXES)]
    if sum(part.file_size for part in parts) > MAX_TEXT_BYTES:
        raise FormatError(f"its XML is larger than {MAX_TEXT_BYTES // 2**20} MiB; split it")
    return content
