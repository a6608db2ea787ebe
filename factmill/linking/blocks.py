"""Parsing the headings, tables and lists of a plain text, in linear time."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

LINE = re.compile(r"([^\r\n]*)(?:\r\n|\r|\n|\Z)")
HEADING = re.compile(r"(#{1,6})[ \t\u00a0]+(?=\S)")
ITEM = re.compile(
    r"([ \t]*)(?:([\u2022\u2023\u2043\u25aa\u25cf\u25e6\uf0b7])[ \t\u00a0]*"
    r"|(?:[-*+\u00b7\u2013]|\d{1,3}[.)])[ \t\u00a0]+)(?=\S)"
)
PIPE = re.compile(r"(?<!\\)\|")
DELIMITER_ROW = re.compile(r"(?=.*[|+])(?=.*[-=\u2013\u2014])[-=+|:\s\u2013\u2014]+")
STRUCTURE_HINT = re.compile(rf"\||(?:^|(?<=[\r\n]))(?:#|{ITEM.pattern})")
MAX_ROW_LENGTH = 10_000  # It bounds the context that a window cut from a row carries.
MIN_WRAPPED_LINE_LENGTH = 50  # A shorter line was ended by its author, not by line wrapping.


class Range(NamedTuple):
    """Offsets in the text, end exclusive."""

    start: int
    end: int

    def get_text(self, text: str) -> str:
        return text[self.start : self.end]

    def contains_offset(self, offset: int) -> bool:
        return self.start <= offset < self.end


class Heading(NamedTuple):
    line: Range
    content: Range
    level: int


@dataclass(eq=False)
class Block:
    """A table or a list."""

    headings: tuple[Heading, ...]  # Of the enclosing sections, outermost first.
    introduction: Range | None  # The paragraph directly above it.
    entries: list[Entry] = field(default_factory=list, repr=False)
    header: Entry | None = None  # A table's first row that has several cells.
    delimiter: Range | None = None  # The delimiter row under `header`, if there is one.


@dataclass(eq=False)
class Entry:
    """A table row or a list item. An item has one cell."""

    block: Block
    line: Range
    cells: list[Range]
    is_row: bool
    # An item's parent is the enclosing item. A row's is the last single-cell row above it, and
    # that row's parent is the table's title row.
    parent: Entry | None = None
    indent: int = 0

    def get_ancestors(self) -> list[Entry]:
        """Return the chain of parents, outermost first."""
        ancestors, entry = [], self.parent
        while entry:
            ancestors.append(entry)
            entry = entry.parent
        return ancestors[::-1]


class Structure(NamedTuple):
    """`entries` and `headings` are in text order."""

    entries: list[Entry]
    headings: list[Heading]

    def find_entry(self, offset: int) -> Entry | None:
        index = bisect_right(self.entries, offset, key=lambda entry: entry.line.start) - 1
        return self.entries[index] if index >= 0 and offset < self.entries[index].line.end else None


def parse_structure(text: str) -> Structure:
    return _Parser(text).parse_lines() if STRUCTURE_HINT.search(text) else Structure([], [])


def strip_range(text: str, start: int, end: int) -> Range:
    content = text[start:end]
    start += len(content) - len(content.lstrip())
    return Range(start, start + len(content.strip()))


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.lines = [Range(*match.span(1)) for match in LINE.finditer(text)]
        self.structure = Structure([], [])
        self.headings: tuple[Heading, ...] = ()
        self.paragraph: Range | None = None

    def parse_lines(self) -> Structure:
        index = 0
        while index < len(self.lines):
            if not self._get_line(index).strip():
                index += 1
            elif match := HEADING.match(self._get_line(index)):
                self._add_heading(self.lines[index], match)
                index += 1
            elif self._is_table_start(index):
                index = self._parse_table(index)
            elif self._is_list_start(index):
                index = self._parse_list(index)
            else:
                start, end = self.lines[index]
                if self.paragraph and self._get_line(index - 1).strip():
                    start = self.paragraph.start
                self.paragraph = Range(start, end)
                index += 1
        return self.structure

    def _get_line(self, index: int) -> str:
        return self.lines[index].get_text(self.text) if 0 <= index < len(self.lines) else ""

    def _add_heading(self, line: Range, match: re.Match[str]) -> None:
        content = strip_range(self.text, line.start + match.end(), line.end)
        heading = Heading(line, content, len(match[1]))
        self.structure.headings.append(heading)
        enclosing = (outer for outer in self.headings if outer.level < heading.level)
        self.headings = (*enclosing, heading)
        self.paragraph = None

    def _start_block(self) -> Block:
        block = Block(self.headings, self.paragraph and strip_range(self.text, *self.paragraph))
        self.paragraph = None
        return block

    def _add_entry(self, entry: Entry) -> None:
        entry.block.entries.append(entry)
        self.structure.entries.append(entry)

    def _is_table_start(self, index: int) -> bool:
        """A row without a leading pipe needs a delimiter row, or a row of equal width, below it."""
        line, next_line = self._get_line(index).strip(), self._get_line(index + 1)
        if not _is_row_candidate(self._get_line(index)):
            return bool(DELIMITER_ROW.fullmatch(line)) and _is_row_candidate(next_line)
        if line.startswith("|"):
            return line.count("|") > 1
        return bool(DELIMITER_ROW.fullmatch(next_line)) or (
            0 < line.count(" | ") == next_line.count(" | ") and not ITEM.match(line)
        )

    def _parse_table(self, index: int) -> int:
        """Return the index of the first line after the table."""
        block, section = self._start_block(), None
        while True:
            line = self._get_line(index)
            is_under_header = block.header is not None and block.header is block.entries[-1]
            if DELIMITER_ROW.fullmatch(line) and (len(block.entries) < 2 or "--" in line):
                if is_under_header:
                    block.delimiter = self.lines[index]
            elif _is_row_candidate(line):
                row = Entry(block, self.lines[index], [*self._split_row(index)], True, section)
                self._add_entry(row)
                if len(row.cells) > 1:
                    block.header = block.header or row
                else:
                    first_row = block.entries[0]
                    has_title = first_row is not row and len(first_row.cells) == 1
                    row.parent, section = first_row if has_title else None, row
            else:
                return index
            index += 1

    def _split_row(self, index: int) -> Iterator[Range]:
        start, end = strip_range(self.text, *self.lines[index])
        start += self.text[start] == "|"
        first_start = start
        for pipe in PIPE.finditer(self.text, start, end):
            yield strip_range(self.text, start, pipe.start())
            start = pipe.end()
        if start < end or start == first_start:
            yield strip_range(self.text, start, end)

    def _is_list_start(self, index: int) -> bool:
        """A wrapped line of prose may also start with a hyphen or a number."""
        if not (match := ITEM.match(self._get_line(index))):
            return False
        return (
            bool(match[2] or ITEM.match(self._get_line(index + 1)))
            or self.paragraph is None
            or not _is_wrapped(self._get_line(index - 1))
        )

    def _parse_list(self, index: int) -> int:
        """Return the index of the first line after the list."""
        block = self._start_block()
        item: Entry | None = None
        while index < len(self.lines):
            line, bounds = self._get_line(index), self.lines[index]
            if match := ITEM.match(line):
                indent, parent = len(match[1].expandtabs(4)), item
                while parent and parent.indent >= indent:
                    parent = parent.parent
                content = strip_range(self.text, bounds.start + match.end(), bounds.end)
                item = Entry(block, bounds, [content], False, parent, indent)
                self._add_entry(item)
            elif line.strip():
                if not item or not self._is_continuation(index, item):
                    break
                item.line = Range(item.line.start, bounds.end)
                item.cells = [Range(item.cells[0].start, bounds.start + len(line.rstrip()))]
            index += 1
        return index

    def _is_continuation(self, index: int, item: Entry) -> bool:
        line, previous_line = self._get_line(index), self._get_line(index - 1)
        if not previous_line.strip() or HEADING.match(line) or self._is_table_start(index):
            return False
        is_indented = len(line.expandtabs(4)) - len(line.expandtabs(4).lstrip()) > item.indent
        return is_indented or line[0].islower() or _is_wrapped(previous_line)


def _is_row_candidate(line: str) -> bool:
    return "|" in line and len(line) <= MAX_ROW_LENGTH


def _is_wrapped(line: str) -> bool:
    return len(line) >= MIN_WRAPPED_LINE_LENGTH and not line.rstrip().endswith((".", ":", "!", "?"))
