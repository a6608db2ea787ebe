from email.message import EmailMessage

import pytest

from tests.formats.documents.test_documents import write_and_read


@pytest.mark.parametrize(
    ("name", "separator"),
    [
        ("a.mbox", "From "),
        ("a.mbox", "From"),
        ("a.mbox", "From - Mon Jan 01 10:00:00 2024"),
        ("a.mbox", "From 123@xxx Mon Jan 01 10:00:00 +0000 2024"),
        ("a.mbox", "From ada at example.org  Mon Jan  1 10:00:00 2024"),
        ("a.txt", "From ada at example.org  Mon Jan  1 10:00:00 2024"),
    ],
)
def test_mailbox_separators(tmp_path, name, separator):
    body = "From Monday at 10:00 on\nwe meet.\n\nFrom the chair\nNote: none."
    content = "".join(f"{separator}\nFrom: ada\nSubject: S{i}\n\n{body}\n\n" for i in range(2))
    assert [
        (document.id, document.text) for document in write_and_read(tmp_path, content, name)
    ] == [
        (f"{name}:1", f"S0\n\n{body}"),
        (f"{name}:11", f"S1\n\n{body}"),
    ]


def test_note_that_resembles_a_separator_is_plain_text(tmp_path):
    text = "From 9:00 to 10:00\nAgenda: budget"
    assert [document.text for document in write_and_read(tmp_path, text, "a.txt")] == [text]


def test_text_after_an_inline_image_is_read(tmp_path):
    message = EmailMessage()
    message.set_content("Before.")
    message.add_attachment(b"image", "image", "png", disposition="inline", filename="a.png")
    message.add_attachment("After.", disposition="inline")
    message.add_attachment("A log.", disposition="inline", filename="log.txt")
    assert write_and_read(tmp_path, message.as_bytes(), "a.eml")[0].text == "Before.\n\nAfter."


@pytest.mark.parametrize(("plain_text", "expected"), [(" \n", "Rich."), ("Plain.", "Plain.")])
def test_html_alternative_is_read_only_beside_blank_text(tmp_path, plain_text, expected):
    message = EmailMessage()
    message.set_content(plain_text)
    message.add_alternative("<html><head><title>T</title></head><p>Rich.</p>", subtype="html")
    message.get_payload()[1].add_related(b"image", "image", "png")
    assert write_and_read(tmp_path, message.as_bytes(), "a.eml")[0].text == expected
