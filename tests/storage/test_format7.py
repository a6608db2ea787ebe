"""A workspace of format 7, with verdicts, decisions and a model, opens and updates intact."""

import pytest

from tests.helpers import query_rows
from tests.storage.released import CHANGES, extract_workspace, get_triples, get_written_back

ACCEPTED = [
    ("Charles Dickens", "born_in", "Portsmouth"),
    ("J. R. R. Tolkien", "born_in", "Bloemfontein"),
    ("John Harlow", "born_in", "Chicago"),
    ("Marta Kowalczyk", "born_in", "Lima"),
    ("Sergey Brin", "founded", "Google"),
]
REJECTED = ("tim-cook", "founded", "intel")
FIRST_MENTIONS = (
    "SELECT text, entity_id FROM mentions WHERE doc_id LIKE 'people.csv:%' AND start_char = 0 "
    "ORDER BY doc_id"
)


@pytest.fixture
def released(tmp_path):
    return extract_workspace("format7.tar.xz", tmp_path)


def get_accepted_names(workspace):
    query = "SELECT head, relation, tail FROM facts WHERE status = 'accepted' ORDER BY ALL"
    return list(workspace.sql(query).itertuples(index=False, name=None))


def test_it_is_read_and_reviewed_before_any_new_run(released):
    assert get_accepted_names(released) == ACCEPTED
    assert list(released.sql("FROM decisions ORDER BY decided_at").decision) == [
        "merge",
        "split",
        "reject",
    ]
    assert list(released.models().state) == ["live"]
    assert released.status().ok
    assert released.explain("Marta Kowalczyk", "born_in", "Lima").evidence
    released.accept(*REJECTED)
    assert REJECTED in get_triples(released, "accepted")


def test_a_run_keeps_its_verdicts_decisions_history_and_model(released, server):
    history, models = query_rows(released, CHANGES), released.models()
    journals = [released.path / name for name in ("reviews.jsonl", "identities.jsonl")]
    contents = [path.read_bytes() for path in journals]

    summary = released.run()
    assert (summary.model_id, summary.counts["n_skipped"]) == (models.model_id[0], 0)
    assert get_accepted_names(released) == ACCEPTED
    assert query_rows(released, "FROM facts WHERE status = 'accepted' AND NOT supported") == []
    assert released.sql("FROM reviews WHERE verdict = 'rejected'").head_id.item() == REJECTED[0]
    assert [path.read_bytes() for path in journals] == contents
    assert query_rows(released, CHANGES)[: len(history)] == history
    assert released.models().equals(models)
    assert get_written_back(released) == get_triples(released, "accepted")

    _, harlow, namesake, tolkin = query_rows(released, FIRST_MENTIONS)
    assert harlow[0] == namesake[0] == "John Harlow"
    assert harlow[1] != namesake[1]
    assert tolkin == ("Ronald Tolkin", "j-r-r-tolkien")
