import random

import pytest

from factmill.tasks.ingest.corpus import ingest_corpus
from tests.curation.rule_workspace import RuleWorkspace
from tests.formats.documents.test_documents import write_and_read
from tests.helpers import format_json_lines, write_file

REPORT = (
    "The harbour authority has ordered six cranes from Norvane, it said on Monday. Nora Velde "
    "founded Norvane in 1998 and still runs it. The first crane is due to arrive in the spring."
)


def ingest_clusters(workspace, records):
    write_file(workspace.path / "corpus/news.jsonl", format_json_lines(*records))
    ingest_corpus(job := workspace.build_job(allow_deletions=True))
    query = "FROM document_clusters WHERE doc_id NOT LIKE '%.txt' ORDER BY ALL"
    with job.open_store() as store:
        return store.query(query).fetchall()


def test_reprints_share_a_cluster_and_independent_reports_do_not(tmp_path):
    texts = {
        "agency": REPORT,
        "copy": REPORT,
        "dateline": f"OSLO (Wire) - {REPORT.upper().replace(',', '')}",
        "footer": f"{REPORT}\n\nSign up for our morning newsletter.",
        "independent": "Cranes are in demand. Nora Velde founded Norvane in 1998.",
        "punctuation": "...",
        "symbols": "+++",
    }
    records = [{"id": key, "text": text, "source": key.title()} for key, text in texts.items()]
    rows = ingest_clusters(RuleWorkspace.create(tmp_path), records)
    assert [source for _, _, source in rows] == [key.title() for key in texts]
    cluster_ids = [cluster_id for _, cluster_id, _ in rows]
    assert [cluster_ids.index(cluster_id) for cluster_id in cluster_ids] == [0, 0, 0, 0, 4, 5, 6]


def test_updates_give_the_clusters_of_a_rebuild(tmp_path):
    rng = random.Random(0)
    words = [f"w{index}" for index in range(600)]
    # Overlapping slices form chains, which a deletion breaks and an addition joins.
    records = [
        {"id": str(start), "text": " ".join(words[start : start + 60])}
        for start in range(0, 500, 5)
    ]
    workspace = RuleWorkspace.create(tmp_path / "updated")
    for step in range(4):
        sample = rng.sample(records, 60)
        rows = ingest_clusters(workspace, sample)
        assert 1 < len({cluster_id for _, cluster_id, _ in rows}) < 30
        assert rows == ingest_clusters(RuleWorkspace.create(tmp_path / str(step)), sample[::-1])


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (" The  Post ", "The Post"),
        ({"name": "Post"}, "Post"),
        (7, "7"),
        (["a"], None),
        ("x" * 201, None),
    ],
)
def test_source_never_makes_a_record_unreadable(tmp_path, value, expected):
    assert (
        write_and_read(tmp_path, format_json_lines({"text": "Text.", "source": value}))[0].source
        == expected
    )


def test_text_column_named_source_is_not_a_source(tmp_path):
    (document,) = write_and_read(tmp_path, "id,source\n1,Text.\n", "a.csv", text="source")
    assert (document.text, document.source) == ("Text.", None)
