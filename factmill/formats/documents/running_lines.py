"""Removing the running headers, footers and page numbers of paged text."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

MAX_MARGIN_ROWS = 3  # Rows at each edge of a page that may be running lines.
MAX_PAGE_GAP = 2  # Left and right pages may alternate their headers.
MIN_PAGE_COUNT = 3  # A line repeats on this many pages, or else on half of them.
HEIGHT_TOLERANCE = 3.0  # In points.
NUMBER = re.compile(r"(?<![0-9])[0-9]{1,6}(?![0-9])")
ROMAN_NUMERAL = re.compile(r"\W*[ivxl]{1,7}\W*")


class Line(NamedTuple):
    text: str
    height: float  # Above the bottom of the page.


# For each normalized text, the heights at which each page has it.
type Occurrences = dict[str, dict[int, list[float]]]


def remove_running_lines(pages: list[list[Line]]) -> list[list[Line]]:
    """Remove margin lines that recur at one height on nearby pages, ignoring page numbers."""
    margins = [_find_margin_rows(lines) for lines in pages]
    occurrences: Occurrences = defaultdict(lambda: defaultdict(list))
    for page_index, edges in enumerate(margins):
        for line in {line for rows in edges for row in rows for line in row}:
            for key in _generate_keys(line.text, page_index):
                occurrences[key][page_index].append(line.height)
    min_count = max(2, min(MIN_PAGE_COUNT, (len(pages) + 1) // 2))
    result = []
    for page_index, (lines, edges) in enumerate(zip(pages, margins, strict=True)):
        running: set[Line] = set()
        for rows in edges:
            for row in rows:
                repeated = [
                    line for line in row if _is_repeated(line, page_index, occurrences, min_count)
                ]
                if not repeated:
                    break  # The body starts here.
                running.update(repeated)
        result.append([line for line in lines if line not in running])
    # Identical short pages are content.
    return result if any(line.text.strip() for lines in result for line in lines) else pages


def _find_margin_rows(lines: list[Line]) -> tuple[list[list[Line]], list[list[Line]]]:
    """Return the top rows and the bottom rows of `lines`, each from the page's edge inward."""
    by_height = defaultdict(list)
    for line in lines:
        if line.text.strip():
            by_height[round(line.height)].append(line)
    rows = [by_height[height] for height in sorted(by_height)]
    return rows[::-1][:MAX_MARGIN_ROWS], rows[:MAX_MARGIN_ROWS]


def _generate_keys(text: str, page_index: int) -> Iterator[str]:
    """Yield `text`, and `text` with each number in turn replaced by its page offset."""
    text = " ".join(text.split())
    yield "\0roman numeral" if ROMAN_NUMERAL.fullmatch(text) else text
    for match in NUMBER.finditer(text, 0, 300):
        yield f"{text[: match.start()]}\0{int(match[0]) - page_index}\0{text[match.end() :]}"


def _is_repeated(line: Line, page_index: int, occurrences: Occurrences, min_count: int) -> bool:
    for key in _generate_keys(line.text, page_index):
        heights_by_page = occurrences[key]
        nearby_heights = (
            height
            for other in range(page_index - MAX_PAGE_GAP, page_index + MAX_PAGE_GAP + 1)
            if other != page_index
            for height in heights_by_page.get(other, ())
        )
        is_aligned = any(abs(height - line.height) <= HEIGHT_TOLERANCE for height in nearby_heights)
        if is_aligned and len(heights_by_page) >= min_count:
            return True
    return False
