"""Writing rows to standard output."""

import csv
import json
import math
import sys
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from decimal import Decimal

from factmill.terminal import SanitizingWriter, escape_controls, escape_csv_cell, format_table

Rows = Iterable[Sequence[object]]


def print_escaped(line: str) -> None:
    print(escape_controls(line))


def write_table(header: Sequence[str], rows: Rows) -> None:
    print(format_table(header, rows))


def write_csv(header: Sequence[str], rows: Rows) -> None:
    writer = csv.writer(SanitizingWriter(sys.stdout), lineterminator="\n")
    writer.writerow(map(escape_csv_cell, header))
    writer.writerows(map(escape_csv_cell, row) for row in rows)


def write_json(header: Sequence[str], rows: Rows) -> None:
    # Duplicate column names, as after a join, get a numeric suffix.
    keys = [
        f"{name}_{duplicate_count}" if (duplicate_count := header[:index].count(name)) else name
        for index, name in enumerate(header)
    ]
    sys.stdout.write("[")
    for row_index, row in enumerate(rows):
        record = dict(zip(keys, map(_convert_to_json_value, row), strict=True))
        sys.stdout.write(("," if row_index else "") + "\n" + json.dumps(record, default=str))
    sys.stdout.write("\n]\n")


def _convert_to_json_value(value: object) -> object:
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, list | tuple):
        return [_convert_to_json_value(item) for item in value]
    if isinstance(value, dict):
        return {str(key): _convert_to_json_value(item) for key, item in value.items()}
    return value.isoformat() if isinstance(value, date) else value


WRITERS: dict[str, Callable[[Sequence[str], Rows], None]] = {
    "table": write_table,
    "csv": write_csv,
    "json": write_json,
}
