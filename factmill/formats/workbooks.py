"""Reading .xlsx rows, with memory proportional to the cell count and not to the sheet's area."""

import io
import re
import warnings
import zipfile
from pathlib import Path
from typing import Any

from factmill.formats.files import MAX_BYTES, read_bytes, translate_parse_errors
from factmill.formats.records import FormatError

CELL = re.compile(rb'<(?:\w+:)?c\s[^<>]*?\br="([A-Z]{1,3})(\d{1,7})"')
# calamine is fast, but allocates a sheet's whole bounding box. openpyxl reads the sheets whose
# area exceeds both MAX_AREA_PER_CELL per non-empty cell and MIN_SPARSE_AREA.
MAX_AREA_PER_CELL = 10
MIN_SPARSE_AREA = 200_000


class Workbook:
    def __init__(self, path: Path) -> None:
        from python_calamine import CalamineWorkbook

        self.content = read_bytes(path)
        with translate_parse_errors("a spreadsheet"):
            self.book = CalamineWorkbook.from_filelike(io.BytesIO(self.content))
            self.sheet_names: list[str] = list(self.book.sheet_names)
            self.is_sparse = _has_sparse_sheet(self.content)

    def read_rows(self, sheet: str) -> dict[int, list[Any]]:
        """Return the non-empty rows of `sheet` by row number. An empty cell is ''."""
        with translate_parse_errors("a spreadsheet"):
            if self.is_sparse:
                return self._read_sparse_rows(sheet)
            cells = self.book.get_sheet_by_name(sheet, load_merged_cells=False)
            rows = enumerate(cells.to_python(skip_empty_area=False), start=1)
            return {line: row for line, row in rows if row.count("") < len(row)}

    def _read_sparse_rows(self, sheet: str) -> dict[int, list[Any]]:
        from openpyxl import load_workbook

        with warnings.catch_warnings(action="ignore"):  # About styles and extensions.
            cells = load_workbook(io.BytesIO(self.content), read_only=True, data_only=True)[sheet]
            cells.reset_dimensions()
            return {
                line: ["" if cell is None else cell for cell in row]
                for line, row in enumerate(cells.iter_rows(values_only=True), start=1)
                if row.count(None) < len(row)
            }


def _has_sparse_sheet(content: bytes) -> bool:
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return False
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_BYTES:
            raise FormatError(f"decompressed, it exceeds {MAX_BYTES // 2**20:,} MiB; split it")
        return any(_is_sparse(archive.read(n)) for n in archive.namelist() if "worksheets/" in n)


def _is_sparse(sheet: bytes) -> bool:
    cell_count, last_line, letters = 0, 0, set()
    for cell in CELL.finditer(sheet):
        cell_count += 1
        last_line = max(last_line, int(cell[2]))
        letters.add(cell[1])
    widths = (sum((c - 64) * 26**power for power, c in enumerate(name[::-1])) for name in letters)
    return last_line * max(widths, default=0) > max(MIN_SPARSE_AREA, MAX_AREA_PER_CELL * cell_count)
