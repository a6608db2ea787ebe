import csv
import gzip
import io

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from factmill.formats.kb.tables import read_kb_table
from factmill.formats.records import FormatError, HeaderError, InvalidRecord, Row
from factmill.formats.tables import read_fields

CLEAN = 'id,name,type\nNA,"Zürich, the city",city\n001,Besançon,city\n1.10,Orléans,\n'
CELLS = [["NA", "Zürich, the city", "city"], ["001", "Besançon", "city"], ["1.10", "Orléans", ""]]


def write_and_read(tmp_path, data, name="entities"):
    path = tmp_path / f"{name}.csv"
    path.write_bytes(data if isinstance(data, bytes) else data.encode())
    return list(read_kb_table(path, name))


@pytest.mark.parametrize(
    "data",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.rstrip("\n"),
        CLEAN.replace(",", ";").replace("; the", ", the"),
        CLEAN.replace(",", "\t").replace("\t the", ", the"),
        "sep=,\n" + CLEAN,
        "Cities, 2026\n\n" + CLEAN,
        CLEAN.replace("id,name,type", " ID , Name,TYPE "),
        CLEAN.replace("\n", "\n\n,,\n"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN + "id,name,type\n",
        'type,note,name,id\ncity,x,"Zürich, the city",NA\ncity,,Besançon,001\n,,Orléans,1.10\n',
    ],
)
def test_csv_variants_give_the_same_rows(tmp_path, data):
    assert [row.cells for row in write_and_read(tmp_path, data)] == CELLS


@pytest.mark.parametrize("suffix", ["parquet", "jsonl", "xlsx", "tsv", "csv.gz", "jsonl.gz"])
def test_other_formats_give_the_same_rows(tmp_path, suffix):
    frame, path = (
        pd.DataFrame(CELLS, columns=["Entity ID", "Name", "type"]),
        tmp_path / f"e.{suffix}",
    )
    if "jsonl" in suffix:
        frame.to_json(path, orient="records", lines=True)
    elif "sv" in suffix:
        frame.to_csv(path, sep="\t" if suffix == "tsv" else ",")
    else:
        (frame.to_parquet if suffix == "parquet" else frame.to_excel)(path)
    assert [row.cells for row in read_kb_table(path, "entities")] == CELLS


def test_typed_cells_become_text(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes"])
    sheet = workbook.create_sheet()
    for row in [["A title"], [], [None, "ID", "Name"], [None, 7, 1984], [], [None, 1.5, "=1"]]:
        sheet.append(row)
    sheet["C6"].data_type = "s"
    workbook.save(tmp_path / "e.xlsx")
    records = read_kb_table(tmp_path / "e.xlsx", "entities")
    assert [row[:2] for row in records] == [(4, ["7", "1984", ""]), (6, ["1.5", "=1", ""])]
    frame = pd.DataFrame({"id": [7.0, None], "name": ["x", None], "types": [["a", "b"], None]})
    frame.to_parquet(tmp_path / "e.parquet")
    assert [row.cells for row in read_kb_table(tmp_path / "e.parquet", "entities")] == [
        ["7", "x", "a|b"]
    ]


@pytest.mark.parametrize("suffix", ["parquet", "xlsx", "csv.gz", "csv.bz2"])
def test_a_damaged_file_is_refused(tmp_path, suffix):
    (path := tmp_path / f"e.{suffix}").write_bytes(gzip.compress(CLEAN.encode())[:-12])
    with pytest.raises(FormatError, match=r"cannot be (read as|decompressed)"):
        list(read_kb_table(path, "entities"))


def test_a_missing_column_is_named_with_its_file_and_line(tmp_path):
    with pytest.raises(HeaderError, match=r"no column is named name.*word") as raised:
        write_and_read(tmp_path, "A title\nid,word\n1,x\n")
    assert raised.value.line == 2


def test_two_columns_of_one_name_are_refused(tmp_path):
    with pytest.raises(HeaderError, match="two columns named name"):
        write_and_read(tmp_path, "id,name,Name\n1,x,y\n")


@pytest.mark.parametrize(
    ("line", "key", "reason"),
    [
        ("2,Washington, D.C.\n", "2", "more cells"),
        ("2\n", "2", "no name"),
        ("2,b\0\n", "2", "NUL"),
        (",x\n", None, "no id"),
        ('2,"Weird Al" Yankovic\n', None, "quotation marks"),
    ],
)
def test_invalid_row_does_not_affect_others(tmp_path, line, key, reason):
    first, invalid, last = write_and_read(tmp_path, f"id,name\n1,a\n{line}3,c\n")
    assert (first, last) == (Row(2, ["1", "a", ""], "entities"), Row(4, ["3", "c", ""], "entities"))
    assert (invalid.line, invalid.key) == (3, key)
    assert reason in invalid.reason


def test_unclosed_quote_reports_its_line_range(tmp_path):
    (invalid,) = write_and_read(tmp_path, 'id,name\n1,"a\n2,b\n3,c\n')
    assert "lines 2 to 4 were not read" in invalid.reason


def test_boolean_cells_are_parsed(tmp_path):
    records = write_and_read(
        tmp_path, "id,Symmetric,Single valued\na,YES,0\nb,,x\nc,maybe,\n", "relations"
    )
    assert [row.cells[3:5] for row in records[:2]] == [["true", "false"], ["false", "true"]]
    assert isinstance(records[2], InvalidRecord)


def test_a_binary_file_is_refused(tmp_path):
    with pytest.raises(FormatError):
        write_and_read(tmp_path, bytes(range(256)) * 20)


CELL = st.text("abcé中 ,;|\"'=01", min_size=1, max_size=8).map(str.strip).filter(bool)


@given(table=st.lists(st.lists(CELL, min_size=2, max_size=2)), separator=st.sampled_from(",;\t|"))
def test_csv_writer_output_round_trips(tmp_path_factory, table, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([["id", "alias"], *table])
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(text.getvalue().encode("utf-8-sig"))
    records = read_fields(path, ["id", "alias"], ["id", "alias"])
    assert [list(record.values.values()) for record in records] == table
