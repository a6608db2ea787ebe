import pytest

from factmill.formats.documents.blocks import render_html
from factmill.formats.records import FormatError
from tests.formats.documents.test_document_kinds import build_docx
from tests.formats.documents.test_documents import write_and_read
from tests.helpers import format_json_lines

PROSE = "Ada was a soprano who sang in the leading opera houses for thirty years."
TABLE = "<table><tr><th>Name</th><th>Born in</th></tr><tr><td>Ada</td><td>Bath</td></tr></table>"
TABLE_TEXT = "| Name | Born in |\n| --- | --- |\n| Ada | Bath |"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (TABLE, TABLE_TEXT),
        (
            "<table><tr><th colspan=2>Ada<tr><th>Born<td>1815<br><a>Bath</a>"
            "<tr><th>Children<td><ul><li>Anne<li>Ralph</ul></table>",
            "| Ada |\n| Born | 1815; Bath |\n| Children | Anne; Ralph |",
        ),
        (
            "<table><caption>Staff</caption><tr><th rowspan=2>Name<th colspan=2>Birth"
            "<tr><th>year<th>place<tr><td>Ada<td>1815<td rowspan=2>Bath<tr><td>A|B<td></table>",
            "| Staff |\n| Name | Birth year | Birth place |\n| --- | --- | --- |\n"
            "| Ada | 1815 | Bath |\n| A\\|B |  | Bath |",
        ),
        (
            "<ol><li>One<ul><li>Two</ul><li><p>Three</p><p>Four</ol>",
            "- One\n  - Two\n- Three\n  Four",
        ),
        (
            "<dl><dt>Born</dt><dd>Bath</dd><dt>Child</dt><dd>Anne</dd><dd>Ralph</dd></dl>",
            "| Born | Bath |\n| Child | Anne |\n| Child | Ralph |",
        ),
        ("<table><tr><td><h2>News</h2><p>One.<td><p>Two.</table>", "News\n\nOne.\n\nTwo."),
        (
            "<h1>Ada</h1><h2>Life</h2><p>Long.<h2>Works</h2><ul><li>Notes</ul><h2>End</h2>",
            "# Ada\n\nLife\n\nLong.\n\n## Works\n\n- Notes\n\nEnd",
        ),
        ("<p>Born <span style='display: none'>(1815)</span>here<script>x</script>", "Born here"),
    ],
    ids=["table", "infobox", "spans", "list", "definitions", "page layout", "headings", "hidden"],
)
def test_html_is_rendered_in_plain_text_notation(source, expected):
    assert render_html(source) == expected


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.md", "People:\n\nName | Born in\n-|-\n**Ada** | [Bath](b)\n\n* Notes"),
        ("a.md", f"People:\n\n{TABLE}\n\n1. Notes"),
        ("a.html", f"<p>People:</p><figure>{TABLE}</figure><ul><li>Notes</li></ul>"),
        ("a.jsonl", format_json_lines({"text": f"People:{TABLE}<ul><li>Notes</li></ul>"})),
        ("a.eml", f"From: a@example.org\nContent-Type: text/html\n\nPeople:{TABLE}<ul><li>Notes"),
    ],
    ids=["markdown", "html in markdown", "html", "record", "mail"],
)
def test_every_reader_uses_the_same_notation(tmp_path, name, content):
    assert write_and_read(tmp_path, content, name)[0].text == f"People:\n\n{TABLE_TEXT}\n\n- Notes"


def test_record_with_list_keeps_text_that_resembles_tags(tmp_path):
    content = format_json_lines({"text": "List<String>\n\na <b and c> d<ul><li>p < 0.05</li></ul>"})
    assert (
        write_and_read(tmp_path, content)[0].text == "List<String>\n\na <b and c> d\n\n- p < 0.05"
    )


def test_tag_mentioned_in_markdown_hides_nothing(tmp_path):
    source = "Use <title> or <script> here.\n\nAda left."
    assert write_and_read(tmp_path, source, "a.md")[0].text == "Use or here.\n\nAda left."


def test_malformed_markdown_table_keeps_its_rows(tmp_path):
    source = "| Name | Born in |\n|-|\n| Ada | Bath |\n| Will | Oslo |"
    assert write_and_read(tmp_path, source, "a.md")[0].text == source


def test_word_cell_with_several_paragraphs_stays_one_cell(tmp_path):
    paragraph = "<p><r><t>{}</t></r></p>".format
    cells = f"<tc>{paragraph('Born')}</tc><tc>{paragraph(1815)}{paragraph('Bath')}</tc>"
    body = f"<tbl><tr>{cells}</tr></tbl>"
    assert write_and_read(tmp_path, build_docx(body), "a.docx")[0].text == "| Born | 1815; Bath |"


@pytest.mark.parametrize("container", ["main", "article"])
def test_page_keeps_introduced_links_and_drops_navigation(tmp_path, container):
    links = "<ul><li><a href='/a'>{}</a></li><li><a href='/b'>{}</a></li></ul>".format
    page = (
        f"<html><body><nav><p>Go to:</p>{links('Home', 'Shop')}</nav><{container}>"
        "<header><h1>Ada</h1></header><aside class='infobox'><table><tr><th>Born</th>"
        f"<td><a href='/bath'>Bath</a></td></tr></table></aside><p>{PROSE}</p>"
        f"<h2>Works</h2>{links('Notes', 'Sketch')}<h2>See also</h2>{links('Rome', 'Oslo')}"
        f"</{container}><footer>{TABLE}</footer></body></html>"
    )
    text = write_and_read(tmp_path, page, "a.html")[0].text
    assert text.removesuffix("\n\nSee also") == (
        f"# Ada\n\n| Born | Bath |\n\n{PROSE}\n\n## Works\n\n- Notes\n- Sketch"
    )


def test_unbounded_expansion_is_refused():
    cell = f"<td colspan=50 rowspan=9999>{'x' * 200}"
    with pytest.raises(FormatError, match="merged cells expand"):
        render_html(f"<table><tr><th>{cell * 20}" + "<tr><td>" * 200)
    with pytest.raises(FormatError, match="nested too deeply"):
        render_html("<div>" * 5000 + "text")
