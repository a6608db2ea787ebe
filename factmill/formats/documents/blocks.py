"""An HTML tree as plain text, with pipe tables and bullet lists.

Every reader of a structured format renders through this module, and `linking/blocks.py` parses the
notation. A heading has Markdown's # prefix only if its section contains a table or a list.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from factmill.formats.documents.markup import (
    BLOCK_ELEMENTS,
    TAG,
    TAG_REPLACEMENTS,
    dehyphenate_lines,
    format_superscript,
    remove_markup,
)
from factmill.formats.files import translate_parse_errors
from factmill.formats.records import FormatError

HEADING_LEVELS = {f"h{level}": level for level in range(1, 7)}
LIST_TAGS = ("ul", "ol")
ROW_PATH = "tr|*[not(self::table)]/tr"
BLOCK_TAGS = BLOCK_ELEMENTS | {"td", "th", "main", "aside", "nav", "address", "tfoot"}
HIDDEN_TAGS = {"script", "style", "head", "template"}
HIDDEN_STYLE = re.compile(r"display\s*:\s*none")
PAGE_START = re.compile(r"\s*<(?:!doctype|\?xml|html|head)\b", re.IGNORECASE)
STRUCTURE_END_TAG = re.compile("</(?:table|ul|ol|dl)>", re.IGNORECASE)
WHITESPACE = re.compile(r"[ \t\r\n\f]+")
MAX_COLUMN_SPAN = 50
MAX_REPEATED_LENGTH = 200  # A longer cell is not repeated in each row that it spans.
MAX_EXPANSION = 20_000_000  # Characters that spans may add to one table.
MAX_DATA_CELL_LENGTH = 1000  # Without header cells, a longer cell implies a page layout table.


class TextBlock(NamedTuple):
    text: str
    heading_level: int = 0
    is_structured: bool = False  # A table or a list.


def parse_html(source: str) -> Any:
    """Return the root element of `source`, which is a page or a fragment."""
    from lxml import etree

    parser = etree.HTMLParser(huge_tree=True, remove_comments=True, encoding="utf-8")
    prefix = "<html>" if PAGE_START.match(source) else "<html><body>"
    with translate_parse_errors("HTML"):
        root = etree.fromstring((prefix + source).encode(), parser)
    if any(error.level_name == "FATAL" for error in parser.error_log):
        raise FormatError("its elements are nested too deeply")
    return root


def render_html(source: str) -> str:
    return join_blocks(extract_blocks(parse_html(source)))


def strip_markup(text: str) -> str:
    """Remove markup as `remove_markup` does, but render the tables and lists in `text`."""
    if not STRUCTURE_END_TAG.search(text):
        return remove_markup(text)
    parts, offset = [], 0
    for tag in TAG.finditer(text):
        if tag[3].lower() in TAG_REPLACEMENTS or tag[2]:
            # Outside known tags, "<" is text. So is a blank line between two words.
            parts += [_escape_text(text[offset : tag.start()]), tag[0].replace(tag[2] or "", "", 1)]
            offset = tag.end()
    return render_html("".join(parts) + _escape_text(text[offset:]))


def _escape_text(text: str) -> str:
    text = re.sub(r"<(?!!--|/?(?:script|style|colgroup|col|tfoot)\b)", "&lt;", text)
    return re.sub(r"(?<=\S)[ \t\r]*\n[ \t\r]*\n\s*(?=\S)", "<br><br>", text)


def extract_blocks(root: Any) -> list[TextBlock]:
    """Return the blocks of the content of `root`, ignoring its own tag."""
    collector = _BlockCollector()
    try:
        collector.add_content(root)
    except RecursionError:
        raise FormatError("its elements are nested too deeply") from None
    collector.flush_paragraph()
    return collector.blocks


def join_blocks(blocks: list[TextBlock]) -> str:
    parts = []
    max_level = 0  # Going backwards, the next heading of at most this level has a table or list.
    for text, level, is_structured in reversed(blocks):
        if is_structured:
            max_level = len(HEADING_LEVELS)
        elif 0 < level <= max_level:
            text, max_level = f"{'#' * level} {text}", level - 1
        parts.append(text)
    return "\n\n".join(reversed(parts))


def render_document(blocks: list[TextBlock]) -> tuple[str | None, str]:
    """Return the first top-level heading, and the text of all `blocks`."""
    title = next((block.text for block in blocks if block.heading_level == 1), None)
    return title, join_blocks(blocks)


def render_line(element: Any) -> str:
    """Render `element` on one line, with semicolons between its lines, items and rows."""
    lines = []
    for block in extract_blocks(element):
        for line in block.text.split("\n"):
            if block.is_structured:
                line = re.sub(r"^\s*- |^\|(?: --- \|)*| \|$", "", line).replace(" | ", ": ")
            if line := line.strip():
                lines.append(line)
    terminated = [line if line[-1] in ".,:;" else f"{line};" for line in lines[:-1]]
    return " ".join(terminated + lines[-1:])


def is_data_table(table: Any) -> bool:
    """False for a layout table."""
    if table.get("role") in ("presentation", "none"):
        return False
    rows = [[*row.iterchildren("td", "th")] for row in table.xpath(ROW_PATH)]
    cells = [cell for row in rows for cell in row]
    if any(cell.tag == "th" for cell in cells):
        return True
    return (
        any(len(row) > 1 for row in rows)
        and next(table.iterdescendants("table", *HEADING_LEVELS), None) is None
        and all(sum(map(len, cell.itertext())) <= MAX_DATA_CELL_LENGTH for cell in cells)
    )


def format_table(rows: list[list[str]], has_header: bool) -> str:
    """Render a pipe table. The header is the first row with several cells, or else the first."""
    lines, header_width = [], min(2, max(map(len, rows), default=0))
    for cells in rows:
        lines.append("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |")
        if has_header and len(cells) >= header_width:
            lines.append("|" + " --- |" * len(cells))
            has_header = False
    return "\n".join(lines)


class _BlockCollector:
    def __init__(self) -> None:
        self.blocks: list[TextBlock] = []
        self.runs: list[str] = []  # Of the current paragraph.

    def add_content(self, element: Any) -> None:
        self._add_text(element.text)
        for child in element:
            is_hidden = child.tag in HIDDEN_TAGS or not isinstance(child.tag, str)
            if not is_hidden and not HIDDEN_STYLE.search(child.get("style", "")):
                self._add_element(child)
            self._add_text(child.tail)

    def flush_paragraph(self) -> None:
        lines = (re.sub(" +", " ", line).strip() for line in "".join(self.runs).split("\n"))
        self.runs = []
        if text := re.sub(r"\n{3,}", "\n\n", dehyphenate_lines("\n".join(lines))).strip():
            self.blocks.append(TextBlock(text))

    def _add_text(self, text: str | None) -> None:
        if text:
            self.runs.append(WHITESPACE.sub(" ", dehyphenate_lines(text)))

    def _add_element(self, element: Any) -> None:
        if element.tag == "br":
            self.runs.append("\n")
        elif element.tag == "sup":
            previous = self.runs[-1][-1:] if self.runs else ""
            self._add_text(format_superscript("".join(element.itertext()), previous))
        elif element.tag == "pre":
            self.flush_paragraph()
            self.runs.append("".join(element.itertext()))
            self.flush_paragraph()
        elif element.tag in BLOCK_TAGS:
            self.flush_paragraph()
            self._add_block(element)
            self.flush_paragraph()
        else:
            self.add_content(element)

    def _add_block(self, element: Any) -> None:
        if level := HEADING_LEVELS.get(element.tag):
            text = " ".join(join_blocks(extract_blocks(element)).split())
            blocks = [TextBlock(text, heading_level=level)]
        elif element.tag in LIST_TAGS:
            blocks = [TextBlock("\n".join(_render_items(element)), is_structured=True)]
        elif element.tag == "dl" and element.find(".//dt") is not None:
            blocks = [TextBlock(_render_definitions(element), is_structured=True)]
        elif element.tag == "table" and is_data_table(element):
            blocks = [TextBlock(_render_table(element), is_structured=True)]
        else:
            self.add_content(element)
            return
        self.blocks += [block for block in blocks if block.text]


def _render_items(element: Any) -> Iterator[str]:
    if element.text and element.text.strip():
        yield "- " + " ".join(element.text.split())
    for item in element:
        if item.tag in LIST_TAGS:  # Editors nest a list directly in a list.
            yield from (f"  {line}" for line in _render_items(item))
        elif isinstance(item.tag, str) and item.tag not in HIDDEN_TAGS:
            marker = "- "
            for block in extract_blocks(item):
                if block.is_structured:
                    yield from (f"  {line}" for line in block.text.split("\n"))
                else:
                    yield marker + " ".join(block.text.split("\n"))
                    marker = "  "
        if item.tail and item.tail.strip():
            yield "  " + " ".join(item.tail.split())


def _render_definitions(element: Any) -> str:
    """Render a description list as a table of labels and values."""
    rows, label = [], ""
    for child in element.xpath("dt|dd|div/dt|div/dd"):
        if child.tag == "dt":
            label = render_line(child)
            rows.append([label])
        elif rows and len(rows[-1]) == 1:
            rows[-1].append(render_line(child))
        else:
            rows.append([label, render_line(child)])
    return format_table(rows, has_header=False)


def _get_span(cell: Any, attribute: str) -> int:
    value = cell.get(attribute, "").strip()
    return max(int(value), 1) if re.fullmatch("[0-9]{1,5}", value) else 1


def _render_table(table: Any) -> str:
    """The caption is a title row. Several header rows are merged, column by column."""
    rows = [[text] for caption in table.iterchildren("caption") if (text := render_line(caption))]
    header: list[str] | None = None
    has_body = False
    for cells, is_header in _expand_spans(table):
        if is_header and len(cells) > 1 and not has_body:
            if header is None:
                rows.append(header := cells)
                continue
            header += [""] * (len(cells) - len(header))
            for column, cell in enumerate(cells):
                if not header[column].endswith(cell):
                    header[column] = f"{header[column]} {cell}".strip()
        elif any(cells):
            rows.append(cells)
            has_body |= len(cells) > 1
    return format_table(rows, has_header=header is not None)


def _expand_spans(table: Any) -> Iterator[tuple[list[str], bool]]:
    """Yield each row's cell texts with spans expanded, and whether it is a header row."""
    pending: dict[int, tuple[str, int]] = {}  # By column: a spanning text and its rows remaining.
    expansion = 0
    for row in table.xpath(ROW_PATH):
        cells = [*row.iterchildren("td", "th")]
        texts = [render_line(cell) for cell in cells]
        is_header = row.getparent().tag == "thead" or (
            any(cell.tag == "th" for cell in cells)
            and all(cell.tag == "th" for cell in cells[1:])
            and (cells[0].tag == "th" or not texts[0])
        )
        columns = {column: text for column, (text, _) in pending.items()}
        is_title = len(cells) == 1 and not pending
        pending = {column: (text, n - 1) for column, (text, n) in pending.items() if n > 1}
        column = 0
        for cell, text in zip(cells, texts, strict=True):
            repeated = text if len(text) <= MAX_REPEATED_LENGTH else ""
            width = 1 if is_title else min(_get_span(cell, "colspan"), MAX_COLUMN_SPAN)
            for offset in range(width):
                while column in columns:
                    column += 1
                columns[column] = repeated if offset else text
                if (height := _get_span(cell, "rowspan")) > 1:
                    pending[column] = (repeated, height - 1)
        expanded = [columns.get(index, "") for index in range(max(columns, default=-1) + 1)]
        expansion += sum(len(text) + 3 for text in expanded) - sum(len(text) + 3 for text in texts)
        if expansion > MAX_EXPANSION:
            raise FormatError(f"a table's merged cells expand beyond {MAX_EXPANSION:,} characters")
        yield expanded, is_header
