from factmill.layout import Layout
from factmill.operations.document_text import read_document_text
from tests.helpers import write_file


def test_a_text_is_shown_in_the_code_page_that_it_was_read_in(tmp_path):
    text = "Иван Петров родился в Москве холодной зимой."
    write_file(tmp_path / "factmill.toml", "corpus = 'a.txt'\n[passages]\nlanguage = 'ru'")
    (tmp_path / "a.txt").write_text(text, "cp1251")
    assert read_document_text(Layout(tmp_path), "a.txt", "a.txt") == text
