"""What is counted over the whole corpus is frozen with the model."""

import pytest

from factmill.layout import Layout
from factmill.sql.session import read_sql
from factmill.storage.registry import Registry
from tests.helpers import (
    append_text,
    assert_tables_equal,
    format_json_lines,
    query_rows,
    read_tables,
    write_file,
)
from tests.sql.literal import build_table, create_session, fetch_rows, run_sql_file

SCORES = "SELECT head_id, relation, tail_id, score, text_score, prior_score, coverage FROM facts"


def query_facts_excluding(workspace, *pairs):
    result = query_rows(workspace, f"{SCORES} ORDER BY ALL")
    return [row for row in result if {row[0], row[2]} not in map(set, pairs)]


def test_a_document_changes_only_facts_whose_pair_it_mentions(trained):
    """Not even those of an entity whose type is inferred, and which training has not seen."""
    append_text(trained.path / "kb/entities.csv", "g,Grenoble,\n")
    write_file(trained.path / "corpus/first.txt", "Charles Dickens was born in Grenoble in 1812.")
    trained.run()
    named = [("g", "google"), ("sergey-brin", "google")]
    before = query_facts_excluding(trained, *named)
    assert any("g" in row for row in before)
    texts = ["The novelist Grenoble founded Google{}", "Sergey Brin founded Google{}"]
    documents = [{"text": text.format("!" * n)} for text in texts for n in range(1, 9)]
    write_file(trained.path / "corpus/more.jsonl", format_json_lines(*documents))
    assert trained.run().counts["n_encoded"] == len(documents)
    after = query_facts_excluding(trained, *named)
    assert [row[:3] for row in after] == [row[:3] for row in before]
    for new, old in zip(after, before, strict=True):
        assert new[3:] == pytest.approx(old[3:], abs=1e-9)


def test_a_model_without_counts_gets_them_once(trained):
    before, registry = read_tables(trained), Registry(Layout(trained.path))
    files = list(
        registry.get_directory(registry.get_live_model().model_id).glob("corpus_*.parquet")
    )
    contents = [path.read_bytes() for path in files]
    for path in files:
        path.unlink()
    trained.run(rebuild=True)
    assert len(files) == 3
    assert [path.read_bytes() for path in files] == contents
    assert_tables_equal(read_tables(trained), before)


@pytest.mark.parametrize(("passed_over", "faint", "clear"), [(1.0, 0.5, 0.9), (1 / 9, 0.1, 0.5)])
def test_a_new_entity_is_as_its_own_document_or_training_has_it(passed_over, faint, clear):
    seen, unseen = "provisional:seen", "provisional:unseen"
    given = {
        "mentioned": build_table(
            "entity_id name types", (seen, "S", ["ship"]), (unseen, "U", ["ship"])
        ),
        "kb_entities": build_table("entity_id", ["a"]),
        "frozen_entities": build_table(
            "entity_id n_passages types confidence guesses",
            (seen, 1, ["city"], 0.5, [{"type": "x"}]),
        ),
        "passage_entities": build_table(
            "passage_id entity_id", ("p", seen), ("p", unseen), ("q", seen), ("q", unseen)
        ),
        "placements": build_table("content_id passage_id", "cp", "dq"),
        "spans": build_table(
            "content_id entity_id name type confidence",
            *[("c", key, "N", "person", 0.2) for key in (seen, unseen)],
            *[("d", key, "N", "ship", 0.9) for key in (seen, unseen)],
        ),
        "guessed_types": build_table("passage_id entity_id name", "pan"),
    }
    session = run_sql_file(
        "side/entity_types", given, has_classifier=False, unlisted_odds_ratio=passed_over
    )
    assert fetch_rows(
        session, "SELECT passage_id, entity_id, types, confidence FROM local_entity_types"
    ) == [
        ("p", seen, ["city"], pytest.approx(faint)),
        ("p", unseen, ["person"], 0.2),
        ("q", seen, ["city"], pytest.approx(clear)),
        ("q", unseen, ["ship"], 0.9),
    ]


@pytest.mark.parametrize(("unnamed", "foresight"), [("", 0), ("e", 0.5), ("efghij", 1)])
def test_only_a_kb_with_entities_to_spare_is_expected_to_list_later_names(unnamed, foresight):
    given = {
        "kb_entities": build_table("entity_id", *"abcd", *unnamed),
        "spans": build_table("entity_id", *"aabcd", ["provisional:x"]),
    }
    assert (
        create_session(given).fetch_value(read_sql("train/expected_recall"), spare=0.5) == foresight
    )
