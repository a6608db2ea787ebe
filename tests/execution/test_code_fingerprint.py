import pytest

from factmill.execution import code_fingerprint
from factmill.execution.code_fingerprint import (
    find_dependencies,
    get_code_fingerprint,
    summarize_source,
)
from factmill.layout import Layout

SOURCES = {".py": "def f(x):\n    return x + 1\n", ".sql": "SELECT a, '-- b' FROM t"}


@pytest.mark.parametrize(
    ("suffix", "edited", "is_same"),
    [
        (".py", '"""Doc."""\ndef f(\n    x,\n):\n    """Doc."""\n    return (x+1)  # Why.', True),
        (".py", "def f(x):\n    return x + 2\n", False),
        (".sql", "-- It's a query.\nSELECT\n    a,'-- b' -- Why.\nFROM t\n", True),
        (".sql", "SELECT a, '-- c' FROM t", False),
        (".sql", "SELECT a, '--  b' FROM t", False),
    ],
)
def test_comments_and_formatting_do_not_affect_the_hash(suffix, edited, is_same):
    original = summarize_source(SOURCES[suffix], suffix)
    assert (summarize_source(edited, suffix) == original) == is_same


def test_dependencies_include_imports_sql_files_and_word_lists():
    linking = find_dependencies("factmill.tasks.link.stage")
    expected = {"factmill.linking.names", "link/finish", "linking/languages/en/names"}
    assert linking >= expected
    assert not linking & {"facts/facts", "factmill.cli.main"}
    assert not find_dependencies("factmill.tasks.ingest.corpus") & expected


def test_the_score_stage_depends_on_the_code_of_the_reader_and_the_verifier():
    expected = {"factmill.models.extractor.scoring", "factmill.verification.scoring"}
    assert find_dependencies("factmill.tasks.score.stage") >= expected
    assert not find_dependencies("factmill.tasks.ingest.corpus") & expected


def test_sources_are_parsed_again_only_when_their_bytes_change(tmp_path, monkeypatch):
    layout, module = Layout(tmp_path), "factmill.errors"
    layout.private.mkdir()
    fingerprint = get_code_fingerprint(layout, module)
    monkeypatch.setattr(code_fingerprint, "compute_code_fingerprint", lambda _: "parsed")
    assert get_code_fingerprint(layout, module) == fingerprint
    monkeypatch.setattr(code_fingerprint, "_hash_sources", lambda: "edited")
    assert get_code_fingerprint(layout, module) == "parsed"
