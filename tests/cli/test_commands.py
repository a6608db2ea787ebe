import csv
import io
import json
import re
import subprocess
import sys

import pytest

from factmill.cli.main import main
from tests.helpers import (
    ROOT,
    append_text,
    build_serverless_environment,
    format_json_lines,
    query_rows,
    run_subprocess,
    write_file,
)

NOTEBOOK_PROGRAM = """
import asyncio, pathlib, sys
from factmill import Workspace
from factmill.cli.main import main

async def run_cell(function):
    return function()

exit_status = asyncio.run(run_cell(lambda: main(["run"])))
print("next cell", file=sys.stderr)
pathlib.Path("kb/triples.csv").write_text(sys.argv[1])
summary = asyncio.run(run_cell(lambda: Workspace().run(train=False, rebuild=True)))
print(exit_status, summary.counts["n_triples"])
"""


@pytest.fixture
def factmill(capsys):
    def run_command(*arguments):
        status = main(list(map(str, arguments)))
        return status, *capsys.readouterr()

    return run_command


@pytest.mark.longest
def test_the_demo_finds_missing_facts_and_none_in_neutral_or_negated_text(tmp_path):
    """With the real default encoder, a Prefect server of its own, and a thread for each core."""
    from factmill import Workspace

    # The other worker shares the cores, so an idle thread must not spin.
    environment = build_serverless_environment(OMP_WAIT_POLICY="PASSIVE")
    environment.pop("OMP_NUM_THREADS", None)
    result = run_subprocess("demo", tmp_path / "demo", env=environment)
    assert result.returncode == 0, result.stderr
    assert "Best new facts" in result.stdout
    assert "Traceback" not in result.stderr
    assert "Warning" not in result.stderr
    assert "leaked" not in result.stderr
    with (ROOT / "tests/example_missing.csv").open(encoding="utf-8") as file:
        missing = {tuple(row) for row in csv.reader(file)}
    missing |= {(tail, name, head) for head, name, tail in missing if name == "married_to"}
    with (ROOT / "tests/example_missing_open.csv").open(encoding="utf-8") as file:
        missing_by_name = {tuple(row) for row in csv.reader(file)}
    query = (
        "SELECT head_id, tail_id, head, relation, tail FROM facts WHERE NOT in_kb AND score >= 0.5"
    )
    likely = query_rows(Workspace(tmp_path / "demo"), query)
    true_facts = [row for row in likely if (row[0], row[3], row[1]) in missing]
    true_open_facts = [row for row in likely if row[2:] in missing_by_name]
    assert len(true_facts) >= 35
    assert len(likely) - len(true_facts) - len(true_open_facts) <= 4
    assert any(head.startswith("provisional:") for head, *_ in true_open_facts)
    assert any(tail.startswith("value:date:") for _, tail, *_ in true_open_facts)

    demo = Workspace(tmp_path / "demo")
    names = "zed,Zed Quill,person\nacme,Acme Rope,company\nida,Ida Voss,person\n"
    append_text(demo.path / "kb/entities.csv", names)
    texts = [f"Zed Quill read about Acme Rope on day {index}." for index in range(1000)]
    # Training does not insert "declined to".
    texts += ["Ida Voss founded Acme Rope.", "Ida Voss declined to marry Zed Quill."]
    records = ({"id": f"n{index}", "text": text} for index, text in enumerate(texts))
    write_file(demo.path / "corpus/more.jsonl", format_json_lines(*records))
    demo.run()
    query = "SELECT head_id, relation, score FROM facts WHERE head_id IN ('ida', 'zed')"
    scores = {(head, relation): score for head, relation, score in query_rows(demo, query)}
    stated_score = scores.pop(("ida", "founded"))
    assert max(scores.values(), default=0) < 0.3 < 0.5 < stated_score


def test_runs_inside_an_event_loop_print_no_warning_and_no_traceback(small_migrated):
    """As in a notebook. One process starts two servers: for bad input, and for good input."""
    triples = (path := small_migrated.path / "kb/triples.csv").read_text()
    write_file(path, "head,relation\nada,born_in\n")
    result = subprocess.run(
        [sys.executable, "-P", "-c", NOTEBOOK_PROGRAM, triples],
        capture_output=True,
        text=True,
        cwd=small_migrated.path,
        env=build_serverless_environment(),
        check=False,
    )
    assert (result.returncode, result.stdout) == (0, "2 2\n"), result.stderr
    bad_input_log, good_input_log = result.stderr.split("next cell\n")
    assert bad_input_log.startswith("factmill: triples.csv, line 1: no column is named tail.")
    assert bad_input_log.count("\n") == 1
    assert not re.search("Warning|Error", good_input_log)


def test_init_and_demo_overwrite_nothing(factmill, tmp_path):
    assert factmill("init", tmp_path / "w")[0] == 0
    status, _, error = factmill("run", "-w", tmp_path / "w")
    assert (status, "holds no entities" in error) == (2, True)
    write_file(tmp_path / "w/kb/triples.csv", "mine")
    assert factmill("init", tmp_path / "w")[0] == 0
    assert factmill("demo", tmp_path / "w")[0] == 2
    assert (tmp_path / "w/kb/triples.csv").read_text() == "mine"


def test_non_workspace_directory_is_not_modified(factmill, tmp_path):
    status, _, error = factmill("run", "-w", tmp_path)
    assert (status, "is not a workspace" in error) == (2, True)
    assert not list(tmp_path.iterdir())


def test_sql_formats_keep_text_as_text(factmill, trained):
    query = "SELECT '=1+1' a, '-1' a, '001' b, chr(27) || '[2J' c, -2.5::DOUBLE d, NULL e, true f"

    def run_sql(output_format):
        return factmill("sql", "-w", trained.path, "--format", output_format, query)[1]

    assert list(csv.reader(io.StringIO(run_sql("csv"))))[1] == [
        *["'=1+1", "-1", "001", "\\x1b[2J", "-2.5", "", "true"]
    ]
    assert json.loads(run_sql("json")) == [
        {"a": "=1+1", "a_1": "-1", "b": "001", "c": "\x1b[2J", "d": -2.5, "e": None, "f": True}
    ]
    assert "\\x1b[2J" in run_sql("table")


@pytest.mark.parametrize("query", ["SELECT nonsense", "DELETE FROM facts", "", "SELEKT"])
def test_invalid_query_exits_with_status_2(factmill, trained, query):
    status, output, error = factmill("sql", "-w", trained.path, query)
    assert (status, output) == (2, "")
    assert error.startswith("factmill: ")


def test_status_exit_code_follows_max_age(factmill, trained, small):
    assert factmill("status", "-w", trained.path, "--max-age", "26h")[0] == 0
    status, output, _ = factmill("status", "-w", trained.path, "--max-age", "0s", "--json")
    report = json.loads(output)
    assert (status, report["ok"], report["last_good_run"]["status"]) == (1, False, "completed")
    assert factmill("status", "-w", small.path, "--max-age", "26h")[0] == 1
    assert factmill("-w", small.path, "status")[0] == 0


def test_models_and_verdicts(factmill, trained):
    listing = json.loads(factmill("models", "-w", trained.path, "--format", "json")[1])
    assert [model["state"] for model in listing] == ["live"]
    assert factmill("models", "rollback", "-w", trained.path)[0] == 2
    assert factmill("reject", "-w", trained.path, "Tim Cook", "founded", "Apple")[0] == 0
    review = json.loads((trained.path / "reviews.jsonl").read_text())
    assert (review["head_id"], review["verdict"]) == ("tim-cook", "rejected")


@pytest.mark.parametrize("arguments", [["sql", "FROM runs"], ["status"], ["models"]])
def test_read_commands_import_no_slow_libraries(trained, arguments):
    code = (
        "import sys; from factmill.cli.main import main; assert not main(sys.argv[1:])\n"
        "sys.exit(str({'prefect', 'torch', 'pandas', 'pydantic'} & sys.modules.keys() or 'none'))"
    )
    command_line = [sys.executable, "-P", "-c", code, *arguments, "-w", trained.path]
    assert (
        subprocess.run(command_line, capture_output=True, text=True, check=False).stderr == "none\n"
    )
