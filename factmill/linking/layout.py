"""What a text's tables and lists imply: name boundaries, premises, and a window's context."""

import re
from bisect import bisect_right
from functools import lru_cache

from factmill.linking.blocks import Block, Entry, Range, Structure, parse_structure
from factmill.linking.layout_wording import WORDS, format_statement, join_sentences

MAX_FRAGMENT_LENGTH = 300  # Of an introduction, a cell or an item, in a premise or a context.
MAX_LABEL_WORDS = 5
MAX_CONTEXT_ANCESTORS = 6
SENTENCE_END = re.compile(r"(?<=[a-z)\d]{3}[.!?])\s+")
VALUE_SEPARATOR = re.compile(r"; (?!\()(?![^()]{0,100}\))")  # Not in or before parentheses.
LABELLED_ITEM = re.compile(r"([^\W\d][^:.]{0,39}):\s+(\S.*)", re.DOTALL)

type Offsets = tuple[int, int]

# The pairs of one passage are queried consecutively.
_parse_passage = lru_cache(maxsize=16)(parse_structure)


def find_block_boundaries(text: str) -> list[int]:
    """Return the sorted start and end offsets of cells, items and headings. No name spans one."""
    structure = parse_structure(text)
    cells = (cell for entry in structure.entries for cell in entry.cells)
    headings = (heading.content for heading in structure.headings)
    return sorted({offset for bounds in (*cells, *headings) for offset in bounds})


def build_layout_premise(
    text: str, context: str, first_span: Offsets, second_span: Offsets
) -> str | None:
    """Return what the layout states about two mentions. Their spans index `text`, in any order.

    Return "" if the layout does not relate them, and None if they are in ordinary prose.
    """
    source = context + text
    structure = _parse_passage(source)
    first, second = sorted(
        Range(span[0] + len(context), span[1] + len(context)) for span in (first_span, second_span)
    )
    first_entry, second_entry = (structure.find_entry(span.start) for span in (first, second))
    if first_entry is None and second_entry is None:
        return None
    builder = _PremiseBuilder(source)
    if first_entry and first_entry is second_entry:
        return builder.describe_pair(first_entry, first, second)
    return (
        (second_entry and builder.describe_dependent(second_entry, second, first))
        or (first_entry and builder.describe_dependent(first_entry, first, second))
        or ""
    )


def build_context(text: str, structure: Structure, start: int, end: int) -> list[tuple[int, str]]:
    """Return the lines before `start` that the rows and items of text[start:end] depend on.

    Each comes with its offset in `text`. Concatenated in front of the window, they make it parse as
    it does in the document.
    """
    index = bisect_right(structure.entries, start, key=lambda entry: entry.line.end)
    if index == len(structure.entries) or (entry := structure.entries[index]).line.start >= end:
        return []
    lines = []
    for line in (heading.line for heading in entry.block.headings):
        if line.start < start:
            heading_text = _clip_fragment(text, line.start, min(line.end, start))
            lines.append((line.start, heading_text + "\n\n" * (line.end <= start)))
    if (introduction := entry.block.introduction) and introduction.start < start:
        clipped_end = min(introduction.end, start)
        clipped_start = max(introduction.start, clipped_end - MAX_FRAGMENT_LENGTH)
        separator = "\n\n" * (introduction.end <= start)
        lines.append((clipped_start, text[clipped_start:clipped_end] + separator))
    for line in _find_governing_lines(entry):
        if line.end <= start:
            lines.append((line.start, _clip_line(text, line, entry.is_row) + "\n"))
    if (line_start := entry.line.start) < start:
        lines.append((line_start, _clip_line(text, Range(line_start, start), entry.is_row)))
    return lines


def build_evidence_header(text: str, entry: Entry) -> str | None:
    """Return the header, title or introduction to show above `entry` in an excerpt."""
    block = entry.block
    lines = [
        _clip_line(text, line, entry.is_row)
        for line in _find_governing_lines(entry)
        if line != block.delimiter
    ]
    if not entry.is_row and (labels := _get_block_labels(block)):
        start, end = labels[-1]
        label = _normalize_fragment(text[max(start, end - MAX_FRAGMENT_LENGTH) : end])
        lines.insert(0, _get_last_sentence(label))
    return "\n".join(lines) or None


def _find_governing_lines(entry: Entry) -> list[Range]:
    """Return the lines of `entry`'s ancestors and of its table's header, in text order."""
    block = entry.block
    lines = [ancestor.line for ancestor in entry.get_ancestors()[-MAX_CONTEXT_ANCESTORS:]]
    if block.header and block.header.line.start < entry.line.start:
        lines += filter(None, [block.header.line, block.delimiter])
    return sorted(lines)


def _get_block_labels(block: Block) -> list[Range]:
    """Return the block's headings and introduction, outermost first."""
    return [*(heading.content for heading in block.headings), *filter(None, [block.introduction])]


def _get_labels(entry: Entry) -> list[Range]:
    """Return the headings, introduction and ancestors of `entry`, outermost first."""
    return _get_block_labels(entry.block) + [parent.cells[0] for parent in entry.get_ancestors()]


def _clip_fragment(text: str, start: int, end: int) -> str:
    return text[start : min(end, start + MAX_FRAGMENT_LENGTH)]


def _clip_line(text: str, line: Range, is_row: bool) -> str:
    """A row keeps all its pipes, so that its cells keep their column indexes."""
    if not is_row:
        return _clip_fragment(text, *line)
    return "|".join(cell[:MAX_FRAGMENT_LENGTH] for cell in line.get_text(text).split("|"))


def _normalize_fragment(fragment: str) -> str:
    return " ".join(fragment.replace("\\|", "|").split())


def _get_last_sentence(paragraph: str) -> str:
    return SENTENCE_END.split(paragraph[-MAX_FRAGMENT_LENGTH:])[-1]


def _is_label(fragment: str) -> bool:
    return len(fragment.split()) <= MAX_LABEL_WORDS and not fragment.endswith((".", ":"))


def _find_column(entry: Entry, span: Range) -> int:
    return max(bisect_right(entry.cells, span.start, key=lambda cell: cell.start) - 1, 0)


class _PremiseBuilder:
    def __init__(self, text: str) -> None:
        self.text = text

    def describe_pair(self, entry: Entry, first: Range, second: Range) -> str | None:
        """Return the premise for two mentions in one row or item."""
        columns = [_find_column(entry, first), _find_column(entry, second)]
        if not entry.is_row:
            label = self._get_nearest_label(entry)
            content = self._get_text(entry.cells[0])
            is_fragment = not content.endswith(".") or label.endswith(":")
            if not label or not is_fragment or len(content) > MAX_FRAGMENT_LENGTH:
                return None
            return join_sentences([label.rstrip(":.") + ":", content])
        if columns[0] == columns[1]:
            return join_sentences([self._get_cell(entry, columns[0], first, second)])
        if entry is entry.block.header and entry.block.delimiter:
            return ""
        label = self._get_nearest_label(entry)
        return join_sentences([label, *self._describe_row(entry, columns, [first, second])])

    def describe_dependent(self, entry: Entry, span: Range, subject: Range) -> str:
        """Return the premise for `span` in `entry` and a `subject` that governs it, or else ""."""
        column = _find_column(entry, span)
        header, name = entry.block.header, self._get_text(subject)
        value = self._get_cell(entry, column, span)
        if header and entry.block.delimiter and header.line.contains_offset(subject.start):
            # A transposed table has one subject for each column.
            is_same_column = 0 < column == _find_column(header, subject)
            if is_same_column and header.line.start < entry.line.start:
                label = self._get_cell(entry, 0)
                return format_statement(self._get_cell(header, column), label, value)
        declared = self._find_declared_subject(entry.block)
        if declared and declared.end <= entry.line.start and self._contains_name(declared, name):
            labels = [self._get_text(declared)]
            return self._describe_under_labels(entry, span, name, labels, is_infobox=True)
        bounds = _get_labels(entry)
        indexes = [i for i, label in enumerate(bounds) if self._contains_name(label, name)]
        if not indexes:
            return ""
        outer_label, *inner_labels = (self._get_text(label) for label in bounds[indexes[-1] :])
        sentence_ends = SENTENCE_END.finditer(outer_label, 0, outer_label.rfind(name))
        outer_label = outer_label[max((match.end() for match in sentence_ends), default=0) :]
        is_reference = WORDS["reference_labels"] & {s.lower().rstrip(":") for s in inner_labels}
        if is_reference or len(outer_label) > MAX_FRAGMENT_LENGTH:
            return ""
        labels = [outer_label, *map(_get_last_sentence, inner_labels)]
        return self._describe_under_labels(entry, span, name, labels, self._is_infobox(entry.block))

    def _describe_under_labels(
        self, entry: Entry, span: Range, name: str, labels: list[str], is_infobox: bool
    ) -> str:
        """`labels` govern `entry`, outermost first. The first contains the subject's `name`."""
        column = _find_column(entry, span)
        value = self._get_cell(entry, column, span)
        if is_infobox and (attribute := self._get_attribute(entry, column, value)):
            return format_statement(labels[0].rstrip(":."), *attribute)
        if len(entry.cells) > 1:
            header, subject_column = entry.block.header or entry, self._find_subject_column(entry)
            subject_label = self._get_cell(header, subject_column)
            if column != subject_column and subject_label.lower() in WORDS["name_labels"]:
                return ""  # The cell is about the row's subject.
            if statements := self._describe_row(entry, [subject_column, column], [span]):
                return join_sentences([*labels, *statements])
            if labels == [name]:
                labels = [name, subject_label]
        if len(labels) > 1 and labels[0] == name and _is_label(labels[-1].rstrip(":")):
            return format_statement(name, labels[-1], value)
        return join_sentences([*labels[:-1], labels[-1].rstrip(":.") + ":", value])

    def _is_infobox(self, block: Block) -> bool:
        """False for a table whose header says that its first column holds names."""
        if not (block.header and block.delimiter):
            return True
        first, second = (self._get_cell(block.header, column).lower() for column in (0, 1))
        return first not in WORDS["name_labels"] or second in WORDS["generic_headers"]

    def _get_text(self, bounds: Range) -> str:
        return _normalize_fragment(bounds.get_text(self.text))

    def _get_cell(self, entry: Entry, column: int, *spans: Range) -> str:
        """A long cell, or one with several values, is clipped around its mentions in `spans`."""
        if column >= len(entry.cells):
            return ""
        cell = entry.cells[column]
        inner = [span for span in spans if cell.contains_offset(span.start)]
        if inner and entry.is_row and ":" not in cell.get_text(self.text):
            for separator in VALUE_SEPARATOR.finditer(self.text, *cell):
                if separator.end() <= inner[0].start:
                    cell = Range(separator.end(), cell.end)
                elif separator.start() >= inner[-1].end:
                    cell = Range(cell.start, separator.start())
                    break
        inner = inner or [Range(cell.start, cell.start)]
        margin = MAX_FRAGMENT_LENGTH // 2
        start, end = max(cell.start, inner[0].start - margin), min(cell.end, inner[-1].end + margin)
        return self._get_text(Range(start, end))

    def _contains_name(self, bounds: Range, name: str) -> bool:
        pattern = rf"(?<![a-zA-Z\d]){re.escape(name)}(?![a-zA-Z\d])"
        return bool(re.search(pattern, self._get_text(bounds)))

    def _find_declared_subject(self, block: Block) -> Range | None:
        """Return the cell that names an infobox's subject: its header, or the value of "Name"."""
        for entry in block.entries[:2]:
            cells = entry.cells
            if not entry.is_row and (match := LABELLED_ITEM.fullmatch(self.text, *cells[0])):
                cells = [Range(*match.span(1)), Range(*match.span(2))]
            if len(cells) == 2:
                label, value = (self._get_text(cell).lower() for cell in cells)
                if label in WORDS["name_labels"]:
                    return cells[1]
                if entry is block.header and block.delimiter and label and value in ("", label):
                    return cells[0]
        return None

    def _get_nearest_label(self, entry: Entry) -> str:
        labels = _get_labels(entry)
        return _get_last_sentence(self._get_text(labels[-1])) if labels else ""

    def _get_attribute(self, entry: Entry, column: int, value: str) -> tuple[str, str] | None:
        """Return the label and value of an infobox's row or of a "label: value" item."""
        if not entry.is_row:
            match = LABELLED_ITEM.fullmatch(value)
            return (match[1], match[2]) if match and _is_label(match[1]) else None
        if len(entry.cells) != 2 or column != 1:
            return None
        label = self._get_cell(entry, 0)
        return (label, value) if re.search(r"[^\W\d]", label) and _is_label(label) else None

    def _find_subject_column(self, row: Entry) -> int:
        """Return the column headed "Name", or else the first that holds no number or date."""
        columns = range(len(row.cells))
        header = row.block.header
        for column in columns:
            if header and self._get_cell(header, column).lower() in WORDS["name_labels"]:
                return column
        is_name = re.compile(r"(?!.*\b\d{4}\b).*[^\W\d]").match
        return next((column for column in columns if is_name(self._get_cell(row, column))), 0)

    def _describe_row(self, row: Entry, columns: list[int], spans: list[Range]) -> list[str]:
        """Return one statement about the row's subject for each of `columns` and each role."""
        header = row.block.header
        cells = [self._get_cell(row, column, *spans) for column in range(len(row.cells))]
        if header is None or header is row:
            return [": ".join(cells[column] for column in sorted(set(columns)))]
        labels = [self._get_cell(header, column) for column in range(len(cells))]
        subject_column = self._find_subject_column(row)
        roles = [i for i, s in enumerate(labels) if s.lower() in WORDS["role_labels"] and cells[i]]
        subject, subject_label = cells[subject_column], labels[subject_column].lower()
        if subject_label not in WORDS["name_labels"] and subject_label.isalpha():
            subject = f"the {subject_label} {subject}"
        return [
            format_statement(subject, labels[column], cells[column])
            for column in sorted({*columns, *roles} - {subject_column})
        ]
