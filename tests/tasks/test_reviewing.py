import csv
import json
import re

import duckdb
import pandas as pd
import pytest
import rdflib

from factmill import InputError
from factmill.cli.main import main
from factmill.execution.stage import Stage
from factmill.tasks import pipeline
from tests.helpers import (
    INGEST_STAGES,
    ROOT,
    accept_triples,
    append_text,
    copy_workspace,
    create_small_workspace,
    format_json_lines,
    query_rows,
    query_store,
    run_stages,
    write_file,
)

pytestmark = pytest.mark.usefixtures("reused_stores")

BRIN = ("sergey-brin", "founded", "google")
SPECIAL_CHARACTER_IDS = ["a <b> é/1", "http://example.org/x#1"]


def list_triples(frame, columns=("head_id", "relation", "tail_id")):
    return [tuple(row) for row in frame[list(columns)].to_numpy()]


def export_rows(workspace, **options):
    workspace.export(path := workspace.path / "out.jsonl", **options)
    result = map(json.loads, path.read_text().splitlines())
    return [(row["change"], row["head"], row["relation"], row["tail"]) for row in result]


def test_explain(trained):
    append_text(trained.path / "kb/entities.csv", "nobody,No Body,person\n")
    append_text(trained.path / "factmill.toml", "[facts]\nmin_score = 0.05\n")
    trained.run()
    explanation = str(trained.explain("Sergey Brin", "founded", "Google"))
    assert "[Sergey Brin] started {Google}" in explanation
    assert re.search(r"person\n.*company\nScore .*text .*prior", explanation)
    losses = {
        ("No Body", "founded", "Google"): "no mention",
        ("Marie Curie", "founded", "Google"): "never together",
        ("Google", "founded", "Sergey Brin"): "types do not fit",
    }
    assert {triple: trained.explain(*triple).lost_at for triple in losses} == losses
    append_text(trained.path / "factmill.toml", "max_evidence = 1\n")
    write_file(path := trained.path / "factmill.toml", path.read_text().replace("0.05", "0.999"))
    trained.run()
    assert trained.explain(*BRIN).lost_at == "low score"


def test_try_scores_a_text_and_writes_nothing(trained, capsys):
    def read_files():
        return {path: path.stat().st_mtime_ns for path in trained.path.rglob("*")}

    before = read_files()
    assert main(["try", "-w", str(trained.path), "--format=json", "Tim Cook founded Intel."]) == 0
    output, log = capsys.readouterr()
    assert json.loads(output)[0]["evidence"] == "[Tim Cook] founded {Intel}."
    assert "Linked: Tim Cook, Intel" in log
    assert trained.try_text("Nothing here.").empty
    assert read_files() == before


def test_a_verdict_shows_at_once_and_as_the_next_run_publishes_it(trained):
    married = trained.sql("FROM facts WHERE relation = 'married_to' AND NOT in_kb").iloc[0]
    trained.reject(married.tail_id, "married_to", married.head_id)
    trained.accept(*BRIN)
    trained.accept("Marie Curie", "wrote", "Google")
    queries = [
        "SELECT fact_id, head, status, in_kb FROM facts WHERE status <> 'proposed' ORDER BY 1",
        # A fact that scores under 0.5 is dated only by the run after its acceptance.
        "SELECT * EXCLUDE (valid_from, valid_to, ended) FROM triples ORDER BY ALL",
        "FROM reviews ORDER BY line",
        "FROM precision ORDER BY relation",
    ]
    overlaid = [trained.sql(query) for query in queries]
    assert (len(overlaid[0]), married.fact_id in set(overlaid[0].fact_id)) == (3, True)
    trained.run()
    for query, frame in zip(queries, overlaid, strict=True):
        pd.testing.assert_frame_equal(trained.sql(query), frame)


def test_a_verdict_given_in_mid_run_is_published(trained, monkeypatch):
    def reject_fact(job):
        trained.reject(*BRIN)

    monkeypatch.setattr(pipeline, "APPLY", [*pipeline.APPLY, Stage(reject_fact, "late")])
    write_file(trained.path / "corpus/new.txt", "An idle run would skip the stages.")
    trained.run()
    assert query_rows(trained, "SELECT head_id FROM facts WHERE status = 'rejected'") == [BRIN[:1]]


def test_a_sheet_is_read_back_whole_or_not_at_all(trained):
    append_text(trained.path / "kb/entities.csv", "=x,=HYPERLINK(1),person\n")
    write_file(trained.path / "corpus/=a.txt", "=HYPERLINK(1) founded Intel.")
    trained.run()
    trained.export(path := trained.path / "sheet.csv", proposed=True)
    cells = [cell for row in csv.reader(path.read_text("utf-8-sig").splitlines()) for cell in row]
    assert {"'=x", "'=a.txt"} <= set(cells)
    assert not [cell for cell in cells if cell.startswith("=")]

    sheet, saved = pd.read_csv(path, dtype=str), trained.path / "sheet.xlsx"
    sheet.loc[:2, "verdict"] = ["Yes", "reject", "maybe"]
    sheet.to_excel(saved)
    with pytest.raises(InputError, match="line 4: the verdict 'maybe'"):
        trained.import_reviews(saved)
    sheet.loc[2, "verdict"] = None
    sheet.to_excel(saved)
    assert [trained.import_reviews(saved) for _ in range(2)] == [2, 0]
    assert list(trained.sql("FROM reviews ORDER BY line").fact_id) == list(sheet.fact_id[:2])


def test_thresholds_conflicts_and_automatic_acceptance(trained):
    append_text(trained.path / "factmill.toml", "[facts]\ntarget_precision = 0.6\n")
    born = trained.facts().query("relation == 'born_in'")
    verdicts = [
        {"head_id": head, "relation": relation, "tail_id": tail, "verdict": "accepted"}
        for head, relation, tail in list_triples(born[-6:])
    ]
    write_file(trained.path / "reviews.jsonl", format_json_lines(*verdicts))
    assert "Reviewed precision: 1.00 (0.61 to 1.00, n = 6)" in str(trained.run())
    precision = trained.sql("FROM precision").set_index("relation")
    assert precision.threshold["born_in"] == born.score.min()
    assert precision.note["wrote"] == "too few examples"
    assert not query_rows(trained, "FROM facts WHERE automatic")

    append_text(trained.path / "factmill.toml", "auto_accept = true\n")
    trained.run()
    automatic = trained.sql("FROM facts WHERE automatic")
    known = set(trained.sql("FROM triples WHERE relation = 'born_in' AND origin = 'kb'").head_id)
    assert set(automatic.relation) == {"born_in"}
    assert automatic.head_id.is_unique
    assert known.isdisjoint(automatic.head_id)
    assert list(born.conflict) == [head in known for head in born.head_id]


def test_export_since_removes_only_revoked_acceptances(trained):
    one, two, three, four = list_triples(trained.facts()[:4])
    assert export_rows(trained) == []
    accept_triples(trained, [one, two])
    run_id = trained.run().run_id
    assert export_rows(trained, since=run_id) == []
    append_text(trained.path / "kb/triples.csv", ",".join(two) + "\n")
    trained.run()
    trained.accept(*three)
    for triple in (one, two, four):
        trained.reject(*triple)
    assert export_rows(trained, since=run_id) == [("remove", *one), ("add", *three)]
    assert export_rows(trained) == [("add", *three)]
    with pytest.raises(InputError, match="No run '7'"):
        trained.export(since="7")
    with pytest.raises(InputError, match="own files"):
        trained.export(trained.path / "kb/triples.csv")


@pytest.fixture(scope="module")
def accepted_workspace(tmp_path_factory):
    """A workspace with one accepted fact, between `SPECIAL_CHARACTER_IDS`."""
    workspace = create_small_workspace(tmp_path_factory.mktemp("accepted"))
    append_text(
        workspace.path / "kb/entities.csv",
        "".join(f"{key},N{index},\n" for index, key in enumerate(SPECIAL_CHARACTER_IDS)),
    )
    workspace.run(train=False)
    workspace.accept(SPECIAL_CHARACTER_IDS[0], "born_in", SPECIAL_CHARACTER_IDS[1])
    return workspace


@pytest.mark.parametrize("suffix", ["nt", "csv", "parquet", "jsonl"])
def test_exported_triples_load_back_as_a_kb(accepted_workspace, tmp_path, suffix):
    workspace = copy_workspace(accepted_workspace, tmp_path / "copy")
    workspace.export(path := workspace.path / f"out.{suffix}")
    if suffix == "nt":
        objects = rdflib.Graph().parse(path).objects(None, rdflib.URIRef("urn:factmill:born_in"))
        assert list(map(str, objects)) == [SPECIAL_CHARACTER_IDS[1]]
    write_file(workspace.path / "factmill.toml", f"kb = '{path.name}'")
    run_stages(workspace, INGEST_STAGES)
    assert query_store(workspace, "SELECT head_id, relation, tail_id FROM triples") == [
        (SPECIAL_CHARACTER_IDS[0], "born_in", SPECIAL_CHARACTER_IDS[1])
    ]


def test_write_back_to_the_kbs_own_duckdb_table(small):
    path, user_rows = small.path / "mine.duckdb", [("ada", "born_in", "london", None, None)]

    def run_and_read():
        assert "written back" not in str(small.run(train=False))
        with duckdb.connect(path) as connection:
            return connection.execute("SELECT *, rowid FROM triples").fetchall()

    with duckdb.connect(path) as connection:
        connection.execute(
            "CREATE TABLE entities AS FROM read_csv(?)", [f"{small.path}/kb/entities.csv"]
        )
        connection.execute(
            "CREATE TABLE triples "
            "(Subject TEXT, predicate TEXT, object TEXT, score FLOAT, source TEXT);"
            "INSERT INTO triples VALUES (?, ?, ?, ?, ?)",
            user_rows[0],
        )
    settings = "kb = 'mine.duckdb'\n[write_back]\ndatabase = 'mine.duckdb'\ntable = 'triples'"
    write_file(small.path / "factmill.toml", settings)
    run_and_read()
    small.accept("will", "born_in", "paris")
    small.accept("ada", "born_in", "london")
    with duckdb.connect(path):
        assert "the next run tries again" in str(small.run(train=False))
    written = run_and_read()
    assert [row[:5] for row in written] == [
        *user_rows,
        ("will", "born_in", "paris", 0, "factmill:"),
    ]
    assert run_and_read() == written
    assert query_rows(small, "SELECT origin FROM triples") == [("kb",), ("accepted",)]
    small.reject("will", "born_in", "paris")
    small.reject("ada", "born_in", "london")
    assert [row[:5] for row in run_and_read()] == user_rows


def test_every_recipe_finds_something(trained):
    # tests/temporal/test_workspace.py runs the recipes about time.
    page = (ROOT / "docs/recipes.md").read_text().partition("## Who holds it now")[0]
    recipes = re.findall(r"```sql\n(.*?)```", page, re.DOTALL)
    assert len(recipes) == 5
    for recipe in recipes:
        assert query_rows(trained, recipe), recipe
