from datetime import date

import pytest

from factmill.formats.records import FormatError
from tests.formats.documents.test_documents import write_and_read

ARTICLE = """<article xmlns:xlink="http://www.w3.org/1999/xlink"><front><article-meta>
<article-id pub-id-type="pmc">17</article-id>
<title-group><article-title>Hearing &amp; <italic>velotrexin</italic></article-title></title-group>
<contrib-group><contrib><name><surname>Velde</surname></name></contrib></contrib-group>
<pub-date><year>2020</year></pub-date>
<pub-date><day>05</day><month>3</month><year>2021</year></pub-date>
<abstract><p>Vitamin B<sub>12</sub>
  helped.</p></abstract></article-meta></front>
<body><sec><label>1</label><title>Case</title>
<p>Take warfarin<xref ref-type="bibr">12</xref> [<xref ref-type="bibr">3</xref>]:
<list><list-item><label>a</label><p>daily</p></list-item></list></p>
<table-wrap><caption><p>Reactions</p></caption><table><thead><tr><td>Drug</td><td>Effect</td></tr>
</thead><tbody><tr><td rowspan="2">A</td><td>B<break/>C</td></tr><tr><td>D</td></tr></tbody></table>
</table-wrap></sec></body><back><ref-list><ref>Marpazole</ref></ref-list></back>
<sub-article><body><p>A peer review.</p></body></sub-article></article>"""
ARTICLE_TEXT = (
    "# Hearing & velotrexin\n\nVitamin B12 helped.\n\n## Case\n\nTake warfarin¹² [3]:\n\n"
    "- daily\n\nReactions\n\n| Drug | Effect |\n| --- | --- |\n| A | B; C |\n| A | D |"
)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.nxml", ARTICLE),
        ("a.xml", f"<pmc-articleset>{ARTICLE}</pmc-articleset>"),
        ("a.xml", f'<OAI-PMH xmlns="urn:example"><metadata>{ARTICLE}</metadata></OAI-PMH>'),
        ("a.xml", '<!DOCTYPE article SYSTEM "jats.dtd">' + ARTICLE.replace("[<", "&lsqb;<")),
    ],
    ids=["article", "set", "namespace", "entities"],
)
def test_jats_article(tmp_path, name, content):
    (document,) = write_and_read(tmp_path, content, name)
    assert document[1:4] == ("PMC17", "Hearing & velotrexin", ARTICLE_TEXT)
    assert document.date == date(2021, 3, 5)


def test_jats_articles_without_identifiers_are_numbered(tmp_path):
    article = "<article><front/><body><p>Text.</p></body></article>"
    documents = write_and_read(tmp_path, f"<set>{article * 2}</set>", "a.xml")
    assert [document.id for document in documents] == ["a.xml:1", "a.xml:2"]
    with pytest.raises(FormatError, match="only PubMed's and JATS"):
        write_and_read(tmp_path, "<article><para>DocBook</para></article>", "a.xml")


RIS = """Provider: A publisher

TY  - JOUR
TI  - Hearing complaints
AU  - Velde, N.
DA  - 2019/03/05/
DO  - https://doi.org/10.1000/xyz
AB  - Velotrexin caused
tinnitus.
AB  - It passed.
ZZ  - unknown
and wrapped
ER  -

TY  - JOUR
T1  - Pain
PY  - 2021///
N2  - In <i>E. coli</i>.
ER  -
"""


@pytest.mark.parametrize("name", ["a.ris", "a.txt"])
@pytest.mark.parametrize("line_ending", ["\n", "\r\n", "\r"])
def test_ris_records(tmp_path, name, line_ending):
    documents = write_and_read(tmp_path, RIS.replace("\n", line_ending), name)
    assert [(document.id, document.text, document.date) for document in documents] == [
        (
            "10.1000/xyz",
            "Hearing complaints\n\nVelotrexin caused tinnitus. It passed.",
            date(2019, 3, 5),
        ),
        (f"{name}:15", "Pain\n\nIn E. coli.", None),
    ]


@pytest.mark.parametrize("tag", ["AB\u00a0\u00a0-\u00a0", "AB  \u2013 "])
def test_ris_tag_with_typographic_separator(tmp_path, tag):
    content = f"TY  - JOUR\nAU  - Velde\n{tag}Abstract.\nER  -"
    assert write_and_read(tmp_path, content, "a.ris")[0].text == "Abstract."


def test_truncated_ris_record_is_reported(tmp_path):
    document, unreadable = write_and_read(tmp_path, RIS[:-12], "a.ris")
    assert (document.id, unreadable.line, unreadable.key) == ("10.1000/xyz", 15, None)
    with pytest.raises(FormatError, match="not in RIS format"):
        write_and_read(tmp_path, "Notes", "a.ris")
