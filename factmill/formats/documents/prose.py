"""Markdown, and the size limits of a document."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from factmill.formats.documents.blocks import extract_blocks, parse_html, render_document
from factmill.formats.records import FormatError
from factmill.formats.text import read_text, validate_text

MAX_CHARACTERS = 20_000_000
MAX_TEXT_BYTES = 4 * MAX_CHARACTERS  # A character takes at most 4 bytes.
RAW_TEXT_TAG = re.compile(
    r"</?(?:script|style|title|textarea|template|iframe|xmp|plaintext|noembed|noframes"
    r"|head|body|html)\b",
    re.IGNORECASE,
)
FRONT_MATTER = re.compile(r"\A---\s*[\r\n].*?[\r\n]---\s*[\r\n]", re.DOTALL)


def read_markdown(path: Path) -> tuple[str | None, str]:
    """Return the title and the text, without markup, code blocks or front matter."""
    from markdown_it import MarkdownIt

    markdown = MarkdownIt().enable(["table", "strikethrough"])
    for token_type in ("fence", "code_block"):
        markdown.add_render_rule(token_type, lambda *_: "<hr>")
    markdown.add_render_rule("html_inline", _render_inline_tag)
    markdown.add_render_rule("softbreak", _render_soft_break)
    source = FRONT_MATTER.sub("", read_text(path, MAX_TEXT_BYTES))
    return render_document(extract_blocks(parse_html(markdown.render(source))))


def _render_inline_tag(_renderer: object, tokens: Sequence[Any], index: int, *_: object) -> str:
    """A sentence may mention a tag such as <title>, which would hide the rest of the document."""
    tag: str = tokens[index].content
    return "" if RAW_TEXT_TAG.match(tag) else tag


def _render_soft_break(_renderer: object, tokens: Sequence[Any], index: int, *_: object) -> str:
    """Rows and bullets that are not valid Markdown stay on their own lines."""
    next_text = tokens[index + 1].content if index + 1 < len(tokens) else ""
    return "<br>" if next_text.startswith(("|", "\u2022")) or " | " in next_text else "\n"


def validate_document_text(text: str) -> str:
    """Return `text`. Raises FormatError if it is too long or corrupt."""
    if len(text) > MAX_CHARACTERS:
        raise FormatError(f"it is longer than {MAX_CHARACTERS:,} characters; split it")
    return validate_text(text)
