import io

import pytest
from pptx import Presentation

from factmill.formats.records import FormatError
from tests.formats.documents.test_document_kinds import build_docx
from tests.formats.documents.test_documents import write_and_read


@pytest.mark.parametrize(
    "wrapper",
    [
        '<fldSimple w:instr="DOCPROPERTY Company">{}</fldSimple>',
        "<dir><bdo>{}</bdo></dir>",
        "<r><ruby><rt><r><t>reading</t></r></rt><rubyBase>{}</rubyBase></ruby></r>",
    ],
)
def test_word_text_in_a_wrapper_is_read(tmp_path, wrapper):
    body = f"<p>{wrapper.format('<r><t>Acme</t></r>')}<r><cr/><t>paid.</t></r></p>"
    assert write_and_read(tmp_path, build_docx(body), "a.docx")[0].text == "Acme\npaid."


def test_presentation(tmp_path):
    presentation = Presentation()
    cover, slide = (presentation.slides.add_slide(presentation.slide_layouts[i]) for i in (0, 1))
    cover.shapes.title.text, slide.shapes.title.text = "Acme", "Founders"
    frame = slide.placeholders[1].text_frame
    frame.text = "Nora\vVelde\nTromsby"
    frame.paragraphs[1].level = 1
    citation = frame.paragraphs[1].add_run()
    citation.text = "12"
    citation.font._element.set("baseline", "30000")
    table = slide.shapes.add_table(3, 2, 0, 0, 900, 900).table
    for cell, text in zip(table.iter_cells(), ["Name", "City", "A", "Oslo", "B", ""], strict=True):
        cell.text = text
    table.cell(1, 1).merge(table.cell(2, 1))
    slide.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "a <b> c"
    slide.shapes.add_connector(1, 0, 0, 9, 9)
    slide.notes_slide.notes_text_frame.text = "A note."
    presentation.save(content := io.BytesIO())
    (document,) = write_and_read(tmp_path, content.getvalue(), "a.pptx")
    assert (document.title, document.text) == (
        "Acme",
        "# Acme\n\n## Founders\n\n- Nora Velde\n  - Tromsby¹²\n\n"
        "| Name | City |\n| --- | --- |\n| A | Oslo |\n| B | Oslo |\n\na <b> c\n\nA note.",
    )
    with pytest.raises(FormatError, match="cannot be read as a PowerPoint file"):
        write_and_read(tmp_path, content.getvalue()[:500], "a.pptx")
