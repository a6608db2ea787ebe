"""Ingest and linking do only what a change asks for, and end with the tables of a first run."""

import os
import random
import shutil

import pytest

from factmill.formats import json_lines as json_format
from factmill.operations.scaffold import create_example_workspace
from factmill.sql.reuse import reuse_stores
from factmill.storage.discovery import MentionDetectionConfig
from factmill.tasks.ingest import file_state, staging
from factmill.tasks.ingest.corpus import ingest_corpus
from factmill.tasks.ingest.kb import ingest_kb
from factmill.tasks.link import batch_linker
from factmill.tasks.link.stage import link
from tests.curation.rule_workspace import RuleWorkspace
from tests.flows.edits import Editor
from tests.helpers import append_text, format_json_lines, write_file

TABLES = [
    *["records", "unreadable", "contents", "documents", "skipped_input", "entities", "profiles"],
    *["linked", "names_found", "shared_names", "placements", "passages", "passage_entities"],
    *["aliases_by_start", "aliases_by_stem"],
]


@pytest.fixture
def workspace(tmp_path):
    return RuleWorkspace.create(tmp_path / "workspace")


@reuse_stores()
def ingest_and_link(workspace):
    job = workspace.build_job()
    ingest_kb(job)
    ingest_corpus(job)
    link(job, MentionDetectionConfig(values=True, pronouns=True), job.layout.models)
    with job.open_store() as store:
        return {name: store.query(f"FROM {name} ORDER BY ALL").fetchall() for name in TABLES}


def link_from_scratch(workspace, path):
    shutil.rmtree(path, ignore_errors=True)
    shutil.copytree(workspace.path, path, ignore=shutil.ignore_patterns("work.duckdb"))
    return ingest_and_link(RuleWorkspace(path))


class GrowingEditor(Editor):
    def edit_append_records(self):
        ids = [self.rng.choice([None, "twin", self.generate_name()]) for _ in range(3)]
        texts = [
            f"{self.generate_sentence()}It was in {self.rng.randrange(1900, 1903)}." for _ in ids
        ]
        records = ({"id": key, "text": text} for key, text in zip(ids, texts, strict=True))
        append_text(self.choose_file("*.jsonl"), "\n" + format_json_lines(*records))

    def edit_append_more_records(self):
        self.edit_append_records()

    def edit_share_name(self):
        name = self.rng.choice(["London", "Paris", "Apple"])
        key = self.generate_name()
        append_text(self.kb / "entities.csv", f"{key},{name},city\n")
        triples = (f"{key},near,{self.choose_entity()[0]}\n" for _ in range(self.rng.randrange(9)))
        append_text(self.kb / "triples.csv", "".join(triples))


@pytest.mark.parametrize("seed", range(int(os.environ.get("FACTMILL_TEST_SEEDS", "1"))))
def test_updates_give_the_tables_of_a_first_run(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(file_state, "MIN_STABLE_AGE_SECONDS", 0.05)
    create_example_workspace(root := tmp_path / "kept")
    (root / ".factmill").mkdir()
    workspace, editor = RuleWorkspace(root), GrowingEditor(root, random.Random(seed))
    editor.edit_share_name()
    assert ingest_and_link(workspace)["shared_names"]
    for edit_count in (2, 12):
        editor.edit_append_records()
        editor.apply_random_edits(edit_count)
        assert ingest_and_link(workspace) == link_from_scratch(workspace, tmp_path / "fresh")


@pytest.fixture
def read(monkeypatch):
    """The line of each record that is read."""
    lines, add = [], staging.StagingLoader._add_record

    def record_call(self, name, record):
        lines.append(record.line)
        add(self, name, record)

    monkeypatch.setattr(staging.StagingLoader, "_add_record", record_call)
    return lines


@pytest.mark.parametrize(
    ("start", "lines"),
    [
        ('\ufeff{"text": "Paris"}\r\n\r\nbroken\r{"text": "London"}\r\n', [6, 7]),
        ('{"text": "Paris"}', [1, 2, 3]),  # Its last line may have grown.
    ],
)
def test_only_the_end_of_a_grown_file_is_read(workspace, tmp_path, monkeypatch, read, start, lines):
    monkeypatch.setattr(json_format, "BLOCK_BYTES", 3)
    write_file(path := workspace.path / "corpus/grows.jsonl", start)
    ingest_corpus(workspace.build_job())
    read.clear()
    append_text(path, '\n{"text": "Ada Lovelace saw Paris."}\nalso broken\n')
    ingest_corpus(workspace.build_job())
    assert read == lines
    assert ingest_and_link(workspace) == link_from_scratch(workspace, tmp_path / "fresh")


def test_a_file_is_rehashed_only_after_a_write(workspace, monkeypatch):
    hashed = []
    monkeypatch.setattr(
        staging, "compute_hashes", lambda *a: hashed.append(a[0]) or file_state.compute_hashes(*a)
    )

    def count_hashed(rest):
        monkeypatch.setattr(file_state, "MIN_STABLE_AGE_SECONDS", rest)
        hashed.clear()
        ingest_corpus(workspace.build_job())
        return len(hashed)

    assert [count_hashed(rest) for rest in (1000, 1000, 0, 0)] == [3, 3, 3, 0]
    before = (path := workspace.path / "corpus/w.txt").stat()
    workspace.replace_text("corpus/w.txt", "Paris", "Parma")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert count_hashed(0) == 1
    assert "William King saw Parma." in [row[1] for row in ingest_and_link(workspace)["contents"]]


def test_a_triple_relinks_only_the_texts_that_it_may_disambiguate(workspace, monkeypatch):
    others = [f"e{n}" for n in range(8)]
    append_text(
        workspace.path / "kb/entities.csv", "".join(f"{key},Name {key},\n" for key in others)
    )
    append_text(workspace.path / "kb/entities.csv", "texas,Paris,city\n")
    write_file(workspace.path / "corpus/x.txt", "Paris is far from Portsmouth.")
    ingest_and_link(workspace)
    texts, link = [], batch_linker.BatchLinker.__call__

    def record_call(self, page):
        texts.extend(page["text"].to_pylist())
        return link(self, page)

    monkeypatch.setattr(batch_linker.BatchLinker, "__call__", record_call)

    def after(*tails):
        texts.clear()
        append_text(
            workspace.path / "kb/triples.csv", "".join(f"texas,near,{key}\n" for key in tails)
        )
        result = ingest_and_link(workspace)["names_found"]
        return len(texts), sum(row[3] == "texas" for row in result)

    assert after("e0") == (0, 0)
    assert after("portsmouth") == (1, 1)
    assert after(*others[1:]) == (2, 2)  # Now it is far the better known.
