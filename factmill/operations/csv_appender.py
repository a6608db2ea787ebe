"""Appending rows to a workspace's CSV files. Existing rows are unchanged."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from factmill.atomic import write_text
from factmill.errors import InputError


class CsvAppender:
    """Collects distinct rows. Nothing is written until `save_rows`."""

    def __init__(self, path: Path, header: Sequence[str]) -> None:
        self.path = path
        error = InputError(
            f"import can add to {path} only if it is UTF-8 with the header {','.join(header)}. "
            "Import into a new workspace."
        )
        try:
            self.text = path.read_bytes().decode() if path.exists() else ""
            lines = io.StringIO(self.text.removeprefix("\ufeff"), newline="")
            self.header, *rows = list(csv.reader(lines)) or [list(header)]
        except UnicodeDecodeError, csv.Error:
            raise error from None
        if self.header[: len(header)] != list(header):  # It may have further columns.
            raise error
        self.rows = dict.fromkeys(tuple(row) for row in rows if row)
        self.existing_count = len(self.rows)

    def add(self, rows: Iterable[Sequence[str]]) -> None:
        """Add `rows`, padding short ones with empty cells."""
        for row in rows:
            self.rows[(*map(str.strip, row), *[""] * (len(self.header) - len(row)))] = None

    def save_rows(self) -> int:
        """Write the file, and return the number of new rows."""
        if new_rows := list(self.rows)[self.existing_count :]:
            newline = "\r\n" if self.text.endswith("\r\n") else "\n"
            text = io.StringIO()
            text.write((self.text.rstrip("\ufeff\r\n") or ",".join(self.header)) + newline)
            csv.writer(text, lineterminator=newline).writerows(new_rows)
            write_text(self.path, text.getvalue())
        return len(new_rows)
