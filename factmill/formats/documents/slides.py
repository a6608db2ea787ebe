"""A PowerPoint presentation: each slide's title, text, tables and notes."""

from collections.abc import Iterator
from html import escape
from itertools import groupby
from pathlib import Path
from typing import Any

from factmill.formats.documents.blocks import (
    TextBlock,
    extract_blocks,
    parse_html,
    render_document,
    render_html,
)
from factmill.formats.documents.office import open_package
from factmill.formats.files import translate_parse_errors
from factmill.formats.records import FormatError

# Placeholder types, as python-pptx names them.
HEADING_LEVELS = {"CENTER_TITLE": 1, "TITLE": 2, "VERTICAL_TITLE": 2}
BULLETED_PLACEHOLDERS = {"BODY", "OBJECT", "VERTICAL_BODY", "VERTICAL_OBJECT"}
RUNNING_PLACEHOLDERS = {"FOOTER", "HEADER", "DATE", "SLIDE_NUMBER"}


def read_presentation(path: Path) -> tuple[str | None, str]:
    from pptx import Presentation

    blocks: list[TextBlock] = []
    with translate_parse_errors("a PowerPoint file"):
        for slide in Presentation(open_package(path)).slides:
            shapes = sorted(
                slide.shapes, key=lambda shape: _get_placeholder_type(shape) not in HEADING_LEVELS
            )
            blocks += [block for shape in shapes for block in _read_shape(shape)]
            if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame) is not None:
                blocks += _read_paragraphs(notes, has_bullets=False)
    if not blocks:
        raise FormatError("it has no text")
    return render_document(blocks)


def _get_placeholder_type(shape: Any) -> str:
    return str(shape.placeholder_format.type.name) if shape.is_placeholder else ""


def _read_shape(shape: Any) -> Iterator[TextBlock]:
    placeholder_type = _get_placeholder_type(shape)
    if hasattr(shape, "shapes"):
        for member in shape.shapes:
            yield from _read_shape(member)
    elif getattr(shape, "has_table", False):
        yield from extract_blocks(parse_html(_convert_table(shape.table)))
    elif not shape.has_text_frame or placeholder_type in RUNNING_PLACEHOLDERS:
        return
    elif level := HEADING_LEVELS.get(placeholder_type):
        yield from extract_blocks(parse_html(f"<h{level}>{_convert_frame(shape.text_frame)}"))
    else:
        yield from _read_paragraphs(shape.text_frame, placeholder_type in BULLETED_PLACEHOLDERS)


def _read_paragraphs(frame: Any, has_bullets: bool) -> Iterator[TextBlock]:
    """`has_bullets` is the default for paragraphs that do not set a bullet themselves."""

    def is_item(paragraph: Any) -> bool:
        bullet = paragraph._p.xpath("a:pPr/a:buChar | a:pPr/a:buAutoNum | a:pPr/a:buBlip")
        return bool(bullet) or (has_bullets and not paragraph._p.xpath("a:pPr/a:buNone"))

    paragraphs = [paragraph for paragraph in frame.paragraphs if paragraph.text.strip()]
    for is_list, group in groupby(paragraphs, key=is_item):
        texts = [(member.level, render_html(_convert_paragraph(member))) for member in group]
        if is_list:
            items = (f"{'  ' * level}- {' '.join(text.split())}" for level, text in texts)
            yield TextBlock("\n".join(items), is_structured=True)
        else:
            yield from (TextBlock(text) for _, text in texts)


def _convert_paragraph(paragraph: Any) -> str:
    parts = []
    for run in paragraph._p.content_children:
        text = escape(run.text).replace("\v", "<br>")
        style = run.find("{*}rPr[@baseline]")
        is_superscript = style is not None and not style.get("baseline").startswith(("-", "0"))
        parts.append(f"<sup>{text}</sup>" if is_superscript else text)
    return "".join(parts)


def _convert_frame(frame: Any) -> str:
    return "<br>".join(map(_convert_paragraph, frame.paragraphs))


def _convert_table(table: Any) -> str:
    parts = ["<table>"]
    for index, row in enumerate(table.rows):
        tag = "th" if index == 0 and table.first_row else "td"
        cells = (
            f'<{tag} colspan="{cell.span_width}" rowspan="{cell.span_height}">'
            f"{_convert_frame(cell.text_frame)}</{tag}>"
            for cell in row.cells
            if not cell.is_spanned
        )
        parts += ["<tr>", *cells, "</tr>"]
    return "".join(parts)
