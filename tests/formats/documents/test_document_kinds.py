import gzip
import io
import json
from datetime import date
from email.message import EmailMessage
from zipfile import ZipFile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from factmill.formats.documents.markup import remove_markup
from factmill.formats.records import FormatError, Span
from factmill.formats.text import use_code_page
from factmill.settings.linking import PassageSettings
from tests.formats.documents.test_documents import write_and_read
from tests.helpers import format_json_lines
from tests.linking.helpers import link_names


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("<h4>Aim</h4>Crohn&#39;s &amp; B<sub>12</sub>", "Aim\n\nCrohn's & B12"),
        ("<jats:p>In <jats:italic>E. coli</jats:italic></jats:p>", "In E. coli"),
        (
            'warfarin<sup><a href="#r">3,4</a></sup> and<br/>Ca<sup>2+</sup>',
            "warfarin³,⁴ and\nCa2+",
        ),
        ("With <sup>131</sup>I<!-- x --><script>a<b</script>", "With 131I"),
        ("clopi-\r\ndogrel, Rolls-\nRoyce, small-\ncell", "clopidogrel, Rolls-Royce, small-cell"),
        ("p &lt; 0.05, &lt;i&gt;", "p < 0.05, <i>"),
    ],
)
def test_markup_is_removed_from_record(tmp_path, source, text):
    (document,) = write_and_read(tmp_path, format_json_lines({"text": source}))
    assert (document.text, document.extracted) == (text, True)


@pytest.mark.parametrize(
    "text", [" p < 0.05 and n > 3\n\n\n", "a <b and c> d", "AT&T; R&D; ?a=1&copy=2", "List<String>"]
)
def test_text_resembling_markup_is_unchanged(tmp_path, text):
    (document,) = write_and_read(tmp_path, format_json_lines({"text": text}))
    assert (document.text, document.extracted) == (text, False)


@given(st.text("ab <>=&;/-.1", max_size=30))
def test_escaped_text_round_trips(text):
    escaped = text.replace("&", "&amp;").replace("<", "&lt;")
    assert remove_markup(f"<p>[{escaped}]</p>") == f"[{text}]"


def test_explicit_offsets_disable_markup_removal(tmp_path):
    text = "<i>Ada</i> &amp; Will"
    records = [{"mentions": [{"start": 3, "end": 6, "id": "a"}]}, {"sentence_starts": [0]}]
    first, second = write_and_read(
        tmp_path, format_json_lines(*({"text": text} | record for record in records))
    )
    assert (first.text, first.mentions, second.text) == (text, [Span(3, 6, "a")], text)


RECORDS = [{"ID": "a", "text": "One."}, {"id": "b", "text": "Two."}]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(RECORDS, indent=2),
        json.dumps({"n": 2, "docs": RECORDS}),
        format_json_lines(*RECORDS),
    ],
)
def test_json_layouts_give_the_same_documents(tmp_path, content):
    documents = write_and_read(tmp_path, content, "d.json")
    assert [(document.id, document.text) for document in documents] == [
        ("a", "One."),
        ("b", "Two."),
    ]


def test_an_array_may_be_named_as_json_lines(tmp_path):
    assert [
        document.id for document in write_and_read(tmp_path, json.dumps(RECORDS), "d.jsonl")
    ] == [
        "a",
        "b",
    ]


def test_truncated_json_array_is_rejected(tmp_path):
    with pytest.raises(FormatError, match="not valid JSON"):
        write_and_read(tmp_path, json.dumps(RECORDS)[:-9], "d.json")


def test_a_headerless_table_keeps_its_text_out_of_the_message(tmp_path):
    with pytest.raises(FormatError, match="no column is named text") as caught:
        write_and_read(tmp_path, "1,Velde is unwell\n2,Quist is well\n", "d.csv")
    assert "velde" not in str(caught.value).lower()


MEDLINE = """
PMID- 11
DP  - 2021 Mar 5
TI  - Boats &amp; bleeding.
AB  - Vitamin B12 was followed by gastric
      bleeding (p < 0.05).
FAU - Velde, Nora

PMID- 12
DP  - 2022 Jan
TI  - A letter.
"""
PUBMED_XML = """<?xml version="1.0"?>
<!DOCTYPE PubmedArticleSet PUBLIC "-//NLM//DTD PubMedArticle//EN" "pubmed.dtd">
<PubmedArticleSet>
<PubmedArticle><MedlineCitation><PMID Version="1">11</PMID><Article>
  <Journal><JournalIssue><PubDate><Year>2021</Year><Month>03</Month><Day>05</Day></PubDate>
  </JournalIssue></Journal><ArticleTitle>Boats &amp; <i>bleeding</i>.</ArticleTitle>
  <Abstract><AbstractText Label="AIM">Vitamin B<sub>12</sub> was followed by gastric
    bleeding (p &lt; 0.05).</AbstractText></Abstract></Article>
  <CommentsCorrectionsList><CommentsCorrections><PMID>99</PMID></CommentsCorrections>
  </CommentsCorrectionsList></MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID>12</PMID><Article><ArticleTitle>A letter.</ArticleTitle>
</Article></MedlineCitation></PubmedArticle>
</PubmedArticleSet>
"""


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("set.txt", MEDLINE),
        ("set.nbib", MEDLINE.replace("\n", "\r\n")),
        ("set.xml.gz", gzip.compress(PUBMED_XML.encode())),
    ],
    ids=["txt", "nbib", "xml"],
)
def test_each_paper_is_a_document(tmp_path, name, content):
    text = "Boats & bleeding.\n\nVitamin B12 was followed by gastric bleeding (p < 0.05)."
    assert [
        (document.id, document.title, document.text, document.date)
        for document in write_and_read(tmp_path, content, name)
    ] == [
        ("11", "Boats & bleeding.", text, date(2021, 3, 5)),
        ("12", "A letter.", "A letter.", None),
    ]


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("a.xml", PUBMED_XML[:-60], "cannot be read as XML"),
        ("a.xml", "<urlset/>", "only PubMed's"),
        ("a.nbib", "Notes", "not in MEDLINE format"),
        ("a.docx", "Notes", "cannot be read as a Word file"),
        ("a.eml", "Just notes", "not an e-mail"),
    ],
    ids=["cut", "xml", "nbib", "docx", "eml"],
)
def test_content_that_mismatches_its_suffix_is_rejected(tmp_path, name, content, reason):
    with pytest.raises(FormatError, match=reason):
        write_and_read(tmp_path, content, name)


def test_a_damaged_pdf_keeps_its_text_out_of_the_message(tmp_path):
    with pytest.raises(FormatError, match="cannot be read as a PDF") as raised:
        write_and_read(tmp_path, build_pdf("\x1b (A secret.) Tj"), "a.pdf")
    assert "secret" not in str(raised.value)


def build_docx(body):
    schema = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    with ZipFile(content := io.BytesIO(), "w") as archive:
        document = f'<document xmlns="{schema}" xmlns:w="{schema}"><body>{body}</body></document>'
        archive.writestr("word/document.xml", document)
    return content.getvalue()


def test_docx_text_superscripts_and_tables(tmp_path):
    cells = "".join(f"<tc><p><r><t>{cell}</t></r></p></tc>" for cell in ("Tromsby", "1900"))
    body = (
        "<p><r><t>Nora Vel</t></r><del><r><delText>x</delText></r></del><ins><r><t>de</t></r></ins>"
        '<r><rPr><vertAlign w:val="superscript"/></rPr><t>12</t></r><r><t> &lt;b&gt;</t></r></p>'
        f"<tbl><tr>{cells}</tr></tbl>"
    )
    assert (
        write_and_read(tmp_path, build_docx(body), "a.docx")[0].text
        == "Nora Velde¹² <b>\n\n| Tromsby | 1900 |"
    )


def build_message(body, **options):
    mail = EmailMessage()
    mail["Subject"], mail["Date"] = "Jiří", "Tue, 5 Mar 2024 10:00:00 +0100"
    mail.set_content(body, charset="cp1250", cte="quoted-printable", **options)
    mail.add_attachment("Not this.", filename="a.txt")
    return mail.as_bytes()


@pytest.mark.parametrize("ending", [b"\n", b"\r\n", b"\r"])
def test_mail_and_mailbox_are_decoded(tmp_path, ending):
    plain, rich = (
        build_message("> In Třebíč\nFrom me"),
        build_message("<p>In Třebíč<br>From me", subtype="html"),
    )
    separator = b"From someone@example.org Tue Mar  5 10:00:00 2024\n"
    documents = write_and_read(tmp_path, plain, "a.eml")
    documents += write_and_read(
        tmp_path, (separator + plain + b"\n" + separator + rich).replace(b"\n", ending), "a.mbox"
    )
    assert len({document.id for document in documents}) == 3
    expected = ("Jiří", "Jiří\n\nIn Třebíč\nFrom me", date(2024, 3, 5))
    assert {(document.title, document.text, document.date) for document in documents} == {expected}


def test_html_in_markdown(tmp_path):
    source = (
        "<details open>\n<p>Nora <b>Velde</b></p>\n</details>\n\nHome<br>Tromsby<sup>2</sup> `<i>`"
    )
    assert write_and_read(tmp_path, source, "a.md")[0].text == "Nora Velde\n\nHome\nTromsby² <i>"


def build_pdf(*streams):
    from pypdf import PdfWriter
    from pypdf.generic import ContentStream, DictionaryObject, NameObject

    def build_dictionary(**entries):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})

    writer = PdfWriter()
    font = build_dictionary(Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    for stream in streams:
        page = writer.add_blank_page(595, 842)
        page[NameObject("/Resources")] = build_dictionary(Font=build_dictionary(F=font))
        contents = ContentStream(None, writer)
        contents.set_data(f"BT /F 10 Tf 60 780 Td {stream} ET".encode())
        page.replace_contents(contents)
    writer.write(content := io.BytesIO())
    return content.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.html", "<p>warfarin<sup><a href='#r'>12</a></sup> and B<sub>12</sub></p>"),
        ("a.html", "<p>war-\nfarin<sup>1&ndash;3</sup> and B<sub>12</sub></p>"),
        (
            "a.pdf",
            "(warfarin) Tj /F 7 Tf 4 Ts (12) Tj /F 10 Tf 0 Ts ( and B) Tj /F 7 Tf -2 Ts (12) Tj",
        ),
        ("a.pdf", "(warfarin) Tj /F 7 Tf 35.6 3.6 Td (3,4) Tj /F 10 Tf 10 -3.6 Td ( and B12) Tj"),
    ],
)
def test_superscript_does_not_prevent_linking(tmp_path, name, content):
    (document,) = write_and_read(tmp_path, build_pdf(content) if name == "a.pdf" else content, name)
    assert link_names({"w": ["warfarin"], "b": ["B12"]}, document.text) == [
        ("warfarin", "w"),
        ("B12", "b"),
    ]


TEXTS = [
    ("cs", "cp1250", "Jiří Dvořák se narodil v Třebíči."),
    ("pl", "cp1250", "Łukasz mieszka w Łodzi."),
    ("ru", "cp1251", "Анна Соколова родилась в Москве."),
    ("ja", "shift_jis", "山田太郎は東京で生まれた。"),
    ("ko", "euc_kr", "그는 서울에서 태어났다."),
    ("el", "cp1253", "Γεννήθηκε στην Αθήνα."),
]


@pytest.mark.parametrize(("language", "encoding", "text"), TEXTS)
def test_code_pages(tmp_path, language, encoding, text):
    for settings in (PassageSettings(language=language), PassageSettings(encoding=encoding)):
        with use_code_page(settings.code_page):
            for file_encoding in (encoding, "utf-8", "utf-16"):
                assert write_and_read(tmp_path, text.encode(file_encoding), "a.txt")[0].text == text
                assert (
                    write_and_read(tmp_path, f"id,text\n1,{text}\n".encode(file_encoding), "a.csv")[
                        0
                    ].text
                    == text
                )


@pytest.mark.parametrize(("language", "encoding", "text"), TEXTS)
def test_a_page_declares_its_code_page(tmp_path, language, encoding, text):
    label = encoding.replace("cp", "windows-")
    page = (
        f'<html lang="{language}"><head><meta charset="{label}"></head><body><p>{text}</p></body>'
    )
    for file_encoding in (encoding, "utf-8"):
        assert write_and_read(tmp_path, page.encode(file_encoding), "a.html")[0].text == text


def test_an_unknown_code_page_is_refused():
    with pytest.raises(ValidationError, match="must name a code page"):
        PassageSettings(encoding="klingon")
