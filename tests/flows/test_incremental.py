"""Any sequence of updates gives the tables of a rebuild. FACTMILL_TEST_SEEDS asks for more."""

import os
import random
import shutil
import subprocess
import sys

import pytest

from tests.flows.edits import Editor
from tests.helpers import assert_tables_equal, copy_workspace, query_rows, read_tables

LATEST = "SELECT DISTINCT ON (fact_id) * FROM fact_changes ORDER BY fact_id, run_id DESC"


@pytest.mark.parametrize("seed", range(int(os.environ.get("FACTMILL_TEST_SEEDS", "1"))))
def test_updates_equal_a_rebuild(trained, tmp_path, seed):
    """Each seed applies every kind of edit once, over four updates."""
    editor = Editor(trained.path, random.Random(seed))
    editor.rng.shuffle(edits := editor.list_edits())
    for step, batch in enumerate([edits[:1], edits[1:8], edits[8:11], edits[11:]]):
        for edit in batch:
            print(edit.__name__)
            edit()
        if damaged := step >= 2:
            editor.truncate_record()
        trained.run()
        other = copy_workspace(trained, tmp_path / "other")
        if not damaged:
            # Stricter than a rebuild: nothing but the model is left of the earlier runs.
            (other.path / ".factmill/work.duckdb").unlink()
            shutil.rmtree(other.path / "history")
        other.run(rebuild=True)
        assert_tables_equal(read_tables(trained), read_tables(other))

        logged = dict(
            query_rows(trained, f"SELECT fact_id, score FROM ({LATEST}) WHERE score NOTNULL")
        )
        assert logged == pytest.approx(
            dict(query_rows(trained, "SELECT fact_id, score FROM facts")), abs=0.05
        )


def test_a_run_with_nothing_new_loads_no_model(trained, server):
    before = read_tables(trained)
    code = (
        "import sys, factmill; summary = factmill.Workspace(sys.argv[1]).run()\n"
        "print(summary.changes, {'torch', 'spacy', 'transformers'} & sys.modules.keys())"
    )
    line = [sys.executable, "-P", "-c", code, trained.path]
    assert subprocess.check_output(line, text=True) == "{} set()\n"
    assert read_tables(trained) == before
    assert query_rows(trained, "SELECT status FROM runs") == [("completed",)] * 2
