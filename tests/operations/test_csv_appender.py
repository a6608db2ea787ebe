import pytest

from factmill import InputError
from factmill.operations.csv_appender import CsvAppender


@pytest.mark.parametrize("prefix", ["", "\ufeff"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_existing_bytes_are_preserved(tmp_path, prefix, newline):
    existing = f'{prefix}id,name,note{newline}a,"Ada{newline}King",{newline}'
    (path := tmp_path / "entities.csv").write_bytes(existing.encode())
    appender = CsvAppender(path, ["id", "name"])
    appender.add([("a", f"Ada{newline}King"), ("b", "Bob")])
    assert appender.save_rows() == 1
    assert path.read_bytes().decode() == f"{existing}b,Bob,{newline}"


@pytest.mark.parametrize("content", [b"name,id\n", b"id,name\na,\xe9\nb," + "😀".encode()])
def test_another_header_or_encoding_is_refused(tmp_path, content):
    (path := tmp_path / "entities.csv").write_bytes(content)
    with pytest.raises(InputError, match="only if it is UTF-8 with the header id,name"):
        CsvAppender(path, ["id", "name"])
