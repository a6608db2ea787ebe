import gzip
import io
from datetime import date

import pandas as pd
import pytest

from factmill.formats.dates import read_date
from factmill.formats.documents import prose, read_documents
from factmill.formats.records import Document, FormatError, Span
from factmill.settings.inputs import ColumnSettings

VALID_LINE = '{"id": "g", "text": "fine"}\n'


def write_and_read(tmp_path, data, name="d.jsonl", **columns):
    path = tmp_path / name
    path.write_bytes(data if isinstance(data, bytes) else data.encode())
    return list(read_documents(path, name, ColumnSettings(**columns)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_ids_stay_text_and_offsets_count_code_points(tmp_path, encoding):
    lines = (
        '{"id": 1.10, "text": "😀 Zoë\u2028", '
        '"mentions": [{"start": 2.0, "end": "5", "id": 7}]}\r\n'
        '\r\n{"Text": "x", "Title": "T"}\r\n'
    )
    assert write_and_read(tmp_path, lines.encode(encoding)) == [
        Document(1, "1.10", None, "😀 Zoë\u2028", [Span(2, 5, "7")]),
        Document(3, "d.jsonl:3", "T", "x", None),
    ]


def test_a_text_file_keeps_its_line_endings(tmp_path):
    (document,) = write_and_read(tmp_path, "\ufeffZoë\r\nBrühl", "a.txt")
    assert (document.id, document.text) == ("a.txt", "Zoë\r\nBrühl")


def test_an_emoji_is_kept_and_another_code_page_is_refused(tmp_path):
    text = "Zoë was born in Zürich. Vuve 👩\u200d💻 ✅"
    assert write_and_read(tmp_path, text, "a.txt")[0].text == text
    with pytest.raises(FormatError, match="save it as UTF-8"):
        write_and_read(tmp_path, "Лев Толстой жил в Ясной Поляне".encode("cp1251"), "a.txt")


@pytest.mark.parametrize(
    ("line", "key", "reason"),
    [
        (b'{"id": "x", "text": "cut', "x", "not valid JSON"),
        (b"[1]", None, "not a JSON object"),
        (b"[" * 100_000, None, "not valid JSON"),
        (b'{"id": "x", "body": "b"}', "x", 'no "text"'),
        (b'{"id": "x", "text": ["b"]}', "x", "must be text"),
        (b'{"id": "x", "text": "a\\u0000"}', "x", "NUL"),
        (b'{"id": "x", "text": "\\ud800"}', "x", "surrogate"),
        (b'{"id": "x", "text": "caf\xe9"}', "x", "not UTF-8"),
        (b'{"id": "x", "text": "a", "mentions": [{"start": 0, "end": 2, "id": "e"}]}', "x", "<= 1"),
        (b'{"id": "x", "text": "a", "mentions": [{"start": 0, "end": 1}]}', "x", "each mention"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_invalid_record_does_not_affect_others(tmp_path, line, key, reason):
    invalid, valid = write_and_read(tmp_path, line + b"\n" + VALID_LINE.encode())
    assert (invalid.line, invalid.key, valid.id) == (1, key, "g")
    assert reason in invalid.reason


def test_truncated_last_record_has_no_key(tmp_path):
    assert write_and_read(tmp_path, VALID_LINE + '{"id": "x", "text": "cut')[1].key is None


def test_a_document_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(prose, "MAX_CHARACTERS", 10)
    with pytest.raises(FormatError, match="longer than 10"):
        write_and_read(tmp_path, "eleven char", "a.txt")


@pytest.mark.parametrize("name", ["d.csv", "d.parquet", "d.jsonl.gz"])
def test_columns_are_settings_and_text_is_kept_as_it_is(tmp_path, name):
    text = ' Said "Zoë",\r\nwho left. ' + "x" * 200_000
    frame = pd.DataFrame({"PMID": ["007"], "Body Text": [text], "date": ["5 March 2024"]})
    data = {
        "d.csv": frame.to_csv(sep=";"),
        "d.parquet": frame.to_parquet(),
        "d.jsonl.gz": gzip.compress(frame.to_json(orient="records", lines=True).encode()),
    }
    (document,) = write_and_read(tmp_path, data[name], name, id="pmid", text="Body text")
    assert (document.id, document.text, document.date) == ("007", text, date(2024, 3, 5))


@pytest.mark.parametrize(
    "text",
    [
        *["2024-03-25", "2024-03-25T23:00:00-05:00", "20240325", "2024/3/25", "25/03/2024"],
        *["3/25/2024", "25.03.2024", "March 25, 2024", "Mon, 25 Mar 2024 10:00 GMT", "25-Mar-24"],
        *["45376", "45376.75"],
    ],
)
def test_date_formats_are_parsed(text):
    assert read_date(text, "") == date(2024, 3, 25)


def test_an_ambiguous_date_is_reported_and_not_guessed(tmp_path):
    line = '{"id": "a", "text": "t", "date": "01/02/2024"}\n'
    note, document = write_and_read(tmp_path, line)
    assert "2024-02-01 or 2024-01-02; set columns.date_order" in note.reason
    assert document.date is None
    assert write_and_read(tmp_path, line, date_order="dmy")[0].date == date(2024, 2, 1)
    assert read_date("2024/01/02", "dmy") == read_date("2.1.2024", "") == date(2024, 1, 2)
    for text in ("soon", "5 March", "95000"):
        with pytest.raises(FormatError):
            read_date(text, "")


def test_markdown_is_rendered_as_text(tmp_path):
    source = (
        "---\ntag: Rome\n---\n# On *Ada*\n**Ada** [King](rome)\nwrote &amp; left.\n\n"
        "```\ncode\n```\n|a|b|\n|-|-|\n|c|d|\n"
    )
    (document,) = write_and_read(tmp_path, source, "a.md")
    assert (document.title, document.text) == (
        "On Ada",
        "# On Ada\n\nAda King wrote & left.\n\n| a | b |\n| --- | --- |\n| c | d |",
    )


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_html_main_text_is_extracted(tmp_path, encoding):
    story = "<p>Zoë <b>Brühl</b> founded the firm &amp; ran it for many years, as people say.</p>"
    page = (
        f'<html><head><meta charset="{encoding}"><title>News</title><script>Rome</script></head>'
        f'<body><nav><a href="/">Paris</a></nav><article>{story}</article><footer>Oslo</footer>'
    )
    for source in (page, story):
        (document,) = write_and_read(tmp_path, source.encode(encoding), "a.html")
        assert document.text == "Zoë Brühl founded the firm & ran it for many years, as people say."


def render_pdf(*lines):
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure, content = Figure(), io.BytesIO()
    for index, line in enumerate(lines):
        figure.text(0.1, 0.9 - index / 20, line)
    with rc_context({"pdf.fonttype": 42}):
        figure.savefig(content, format="pdf")
    return content.getvalue()


def test_pdf_text_layer_is_extracted(tmp_path):
    (document,) = write_and_read(
        tmp_path, render_pdf("Ada Love-", "lace was born", "in London."), "a.pdf"
    )
    assert document.text.split() == ["Ada", "Lovelace", "was", "born", "in", "London."]
    with pytest.raises(FormatError, match="no text layer"):
        write_and_read(tmp_path, render_pdf(), "a.pdf")
    with pytest.raises(FormatError, match="cannot be read as a PDF"):
        write_and_read(tmp_path, render_pdf("cut")[:300], "a.pdf")
