"""Escaping and formatting user text for terminals and spreadsheets."""

import logging
import re
from collections.abc import Iterable, Sequence
from typing import TextIO

CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
UNSAFE_CONTROL = re.compile(rf"(?![\t\n]|\r\n){CONTROL.pattern}")
# A cell that a spreadsheet evaluates as a formula. A plain number, such as -1, is exempt.
FORMULA = re.compile(r"(?![+-]?\d+(\.\d+)?\Z)\s*[=+\-@]|[\t\r]")


def escape_csv_cell(value: object) -> object:
    """Escape a cell that a spreadsheet would run as a formula. `unescape_csv_cell` reverses it."""
    if isinstance(value, str) and FORMULA.match(value.lstrip("'")):
        return "'" + value
    return str(value).lower() if isinstance(value, bool) else value


def unescape_csv_cell(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell.lstrip("'")) else cell


class SanitizingWriter:
    """Writes to `out`, escaping control characters other than tabs and line endings."""

    def __init__(self, out: TextIO) -> None:
        self.out = out

    def write(self, text: str) -> int:
        return self.out.write(UNSAFE_CONTROL.sub(lambda match: escape_controls(match[0]), text))


def escape_controls(text: str) -> str:
    """Escape the control characters in `text`, so that a terminal does not interpret them."""
    return CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def log_warnings(warnings: Iterable[str]) -> None:
    """Log `warnings`, which may quote user text, with control characters escaped."""
    for warning in warnings:
        logging.getLogger(__name__).warning(escape_controls(warning))


def format_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = [[_format_cell(value) for value in row] for row in [header, *rows]]
    # One long cell should not push every other row's columns off the screen.
    widths = [min(max(map(len, column)), 60) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join("  ".join(map(str.ljust, row, widths, strict=False)).rstrip() for row in cells)


def _format_cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:z.3f}" if abs(value) >= 0.001 or not value else f"{value:.3g}"
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else escape_controls(str(value))
