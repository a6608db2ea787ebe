"""A PDF's text layer."""

import io
import logging
import math
from pathlib import Path
from typing import Any

from factmill.formats.documents.markup import dehyphenate_lines, format_superscript
from factmill.formats.documents.running_lines import Line, remove_running_lines
from factmill.formats.files import read_bytes, translate_parse_errors
from factmill.formats.records import FormatError
from factmill.formats.text import escape_surrogates

# A superscript's maximum size and minimum rise, as fractions of the preceding font size.
MAX_SUPERSCRIPT_SIZE, MIN_RISE = 0.9, 0.15
MIN_LINE_DISTANCE = 50  # In points. Runs further apart than this are never on one line.


def read_pdf(path: Path) -> tuple[str | None, str]:
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    content = io.BytesIO(read_bytes(path))
    with translate_parse_errors("a PDF"):
        document = PdfReader(content)
        pages = remove_running_lines([_PageText().read_lines(page) for page in document.pages])
        # With one line break between pages, a name or a hyphenated word continues on the next.
        page_texts = ("\n".join(line.text for line in lines).strip() for lines in pages)
        text = "\n".join(filter(None, page_texts))
        title = document.metadata.title if document.metadata else None
    if not text.strip():
        raise FormatError("it has no text layer; pass it through OCR first")
    return _sanitize_text(str(title or "")) or None, dehyphenate_lines(_sanitize_text(text))


class _PageText:
    """Tracks the font size and height of each text run, to detect superscripts."""

    def __init__(self) -> None:
        self.lines = [Line("", 0.0)]
        self.rise = self.shown_rise = self.size = self.height = 0.0

    def read_lines(self, page: Any) -> list[Line]:
        page.extract_text(
            visitor_operand_before=self._visit_operator, visitor_text=self._visit_text
        )
        return self.lines

    def _visit_operator(self, operator: bytes, operands: list[Any], *_: object) -> None:
        if operator == b"Ts":
            self.rise = float(operands[0])
        elif operator in (b"Tj", b"TJ"):
            self.shown_rise = self.rise

    def _visit_text(
        self, text: str, page_matrix: Any, text_matrix: Any, _font: object, font_size: float
    ) -> None:
        """Append a text run, which `page_matrix` and `text_matrix` position."""
        if text.strip():
            size = abs(font_size * text_matrix[3] * page_matrix[3])
            text_y = text_matrix[5] + self.shown_rise * text_matrix[3]
            height = text_y * page_matrix[3] + page_matrix[5]
            is_higher = MIN_RISE * self.size < height - self.height < self.size
            if is_higher and size <= MAX_SUPERSCRIPT_SIZE * self.size:
                text = format_superscript(text, self.lines[-1].text[-1:])
            else:
                self.size, self.height = size, height
        baseline = _compute_baseline(page_matrix, text_matrix)
        for index, part in enumerate(text.split("\n")):
            last = self.lines[-1]
            # A footer may be drawn directly after the header, with no line break.
            is_distant = part.strip() and abs(baseline - last.height) > MIN_LINE_DISTANCE
            if index or (is_distant and last.text.strip()):
                self.lines.append(Line(part, baseline))
            else:
                line_height = last.height if last.text.strip() else baseline
                self.lines[-1] = Line(last.text + part, line_height)


def _compute_baseline(page: Any, line: Any) -> float:
    """Return a run's rotation-invariant height, from the `page` and `line` matrices."""
    x, y = (line[4] * page[i] + line[5] * page[i + 2] + page[i + 4] for i in (0, 1))
    up_x, up_y = (line[2] * page[i] + line[3] * page[i + 2] for i in (0, 1))
    return float((x * up_x + y * up_y) / (math.hypot(up_x, up_y) or 1))


def _sanitize_text(text: str) -> str:
    """Fonts with a faulty character map yield NULs and lone surrogates."""
    return escape_surrogates(text.replace("\0", ""))
