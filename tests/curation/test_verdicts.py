import csv
import json
import resource
import shutil
import signal

import pytest

from factmill import InputError
from factmill.cli.main import main
from factmill.curation.overlay import list_judgement_problems
from tests.curation.rule_workspace import DICKENS_FACT, RuleWorkspace
from tests.helpers import append_text, format_json_lines, write_file

WILL_FACT = ("will", "born_in", "paris")
STATUS = "SELECT status FROM facts WHERE head_id = ? AND relation = ? AND tail_id = ?"


def build_verdict(triple, given, **more):
    return dict(zip(["head_id", "relation", "tail_id"], triple, strict=True), verdict=given, **more)


def fill_sheet(path, verdicts, *more_rows):
    header, *body = csv.reader(path.read_text("utf-8-sig").splitlines())
    for row in body:
        row[header.index("verdict")] = verdicts.get(row[1], "")
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *body, *more_rows])


@pytest.fixture(scope="module")
def judged_run(rule_workspace_directory, tmp_path_factory):
    """The path of a workspace with two published verdicts, and the id of that run."""
    workspace = RuleWorkspace(
        shutil.copytree(rule_workspace_directory, tmp_path_factory.mktemp("judged") / "workspace")
    )
    workspace.reject(*WILL_FACT)
    workspace.accept(*DICKENS_FACT)
    return workspace.path, workspace.run().run_id


@pytest.mark.parametrize("accident", ["moved", "dead link", "cut", "garbled"])
def test_lost_verdicts_are_refused_and_revoke_nothing(judged_run, tmp_path, accident):
    shared_directory, run_id = judged_run
    workspace = RuleWorkspace(shutil.copytree(shared_directory, tmp_path / "workspace"))
    path = workspace.path / "reviews.jsonl"
    whole = path.read_text()
    path.unlink()
    if accident == "dead link":
        path.symlink_to(workspace.path / "share/reviews.jsonl")
    elif accident != "moved":
        write_file(path, whole.splitlines()[0] if accident == "cut" else whole[:-40])
    for action in (
        workspace.run,
        lambda: workspace.export(since=run_id),
        lambda: workspace.accept(*WILL_FACT),
    ):
        with pytest.raises(InputError, match=r"reviews\.jsonl .*Nothing was changed"):
            action()
    assert not workspace.status().ok
    if accident == "cut":
        assert workspace.fetch_rows(STATUS, *DICKENS_FACT) == [("accepted",)]
        workspace.run(allow_deletions=True)
        assert workspace.list_exported(since=run_id) == [("remove", *DICKENS_FACT)]
    else:
        path.unlink(missing_ok=True)
        write_file(path, whole.replace('"reason": ""', '"reason": "edited"'))
        assert workspace.list_exported(since=run_id) == []
    assert workspace.status().ok


def test_verdicts_and_history_follow_redirects_and_are_listed_without_them(workspace):
    workspace.accept(*DICKENS_FACT)
    workspace.reject(*WILL_FACT)
    first = workspace.run().run_id
    workspace.export(sheet := workspace.path / "sheet.csv")
    workspace.replace_text("kb/entities.csv", "dickens,", "Q5686,")
    workspace.replace_text("kb/entities.csv", "paris,", "Q90,")
    workspace.replace_text("kb/triples.csv", "born_in", "P19")
    workspace.relation = "P19"
    redirects = "old_id,new_id\ndickens,Q5686\nparis,Q90\nborn_in,P19\n"
    write_file(workspace.path / "kb/redirects.csv", redirects)
    assert not workspace.run().changes
    renamed = ("Q5686", "P19", "portsmouth")
    assert workspace.fetch_rows(STATUS, "will", "P19", "Q90") == [("rejected",)]
    assert (workspace.list_exported(), workspace.list_exported(since=first)) == (
        [("add", *renamed)],
        [],
    )
    history = "SELECT change FROM fact_changes WHERE head_id = 'Q5686' ORDER BY run_id"
    assert workspace.fetch_rows(history) == [("added",), ("accepted",)]
    fill_sheet(sheet, {"dickens": "no"})
    assert workspace.import_reviews(sheet) == 1
    assert workspace.list_exported(since=first) == [("remove", *renamed)]
    assert workspace.accept(*DICKENS_FACT)[:3] == renamed

    workspace.replace_text("kb/entities.csv", "Q5686,", "boz,")
    assert 'matches nothing: no entity has the id "Q5686"' in str(workspace.run())
    assert workspace.list_exported() == workspace.list_exported(since=first) == []
    with workspace.build_job().open_store() as store:
        (problem,) = list_judgement_problems(workspace.build_job().layout, store)
    assert problem.startswith("reviews.jsonl, line 4: the verdict on Q5686 P19 portsmouth")


def test_the_later_verdict_wins_wherever_a_merge_put_it(workspace):
    path = workspace.path / "reviews.jsonl"
    newer = build_verdict(DICKENS_FACT, "accepted", reviewed_at="2999-01-01T10:00:00+00:00")
    write_file(
        path,
        format_json_lines(
            newer, build_verdict(DICKENS_FACT, "rejected", reviewed_at="2999-01-01T11:00:00+02:00")
        ),
    )
    assert workspace.fetch_rows(STATUS, *DICKENS_FACT) == [("accepted",)]
    workspace.reject(*DICKENS_FACT)  # Although this machine's clock is behind.
    assert workspace.fetch_rows(STATUS, *DICKENS_FACT) == [("rejected",)]
    append_text(path, format_json_lines(build_verdict(DICKENS_FACT, "accepted")))
    assert workspace.fetch_rows(STATUS, *DICKENS_FACT) == [("accepted",)]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-32", "utf-8-sig"])
def test_a_verdict_is_added_in_the_encoding_that_the_file_has(workspace, encoding):
    (workspace.path / "reviews.jsonl").write_text(
        json.dumps(build_verdict(WILL_FACT, "accepted")), encoding
    )
    workspace.accept(*DICKENS_FACT)
    assert set(workspace.list_exported()) == {("add", *DICKENS_FACT), ("add", *WILL_FACT)}


def test_verdict_is_appended_after_a_truncated_line(workspace):
    write_file(
        workspace.path / "reviews.jsonl", json.dumps(build_verdict(WILL_FACT, "accepted"))[:30]
    )
    workspace.accept(*DICKENS_FACT)
    assert workspace.list_exported() == [("add", *DICKENS_FACT)]
    (problem,) = list_judgement_problems(workspace.build_job().layout, None)
    assert problem.startswith("reviews.jsonl, line 1: it is not valid JSON")


def test_a_sheet_with_a_total_row_is_kept_until_it_is_recorded(workspace):
    workspace.export(sheet := workspace.path / "sheet.csv", proposed=True)
    fill_sheet(sheet, {"dickens": "yes"}, ["Total", *[""] * 5, "1.8", *[""] * 4, "1"], ["2 facts"])
    filled = sheet.read_bytes()
    with pytest.raises(InputError, match="holds verdicts"):
        workspace.export(sheet, proposed=True)
    assert sheet.read_bytes() == filled
    assert workspace.import_reviews(sheet) == 1
    workspace.export(sheet, proposed=True)
    fill_sheet(sheet, {}, ["add", *WILL_FACT, *[""] * 7, "1"])
    with pytest.raises(InputError, match="no fact has the id ''"):
        workspace.import_reviews(sheet)


def test_a_full_disk_records_none_of_a_sheet(workspace):
    workspace.reject(*DICKENS_FACT)
    workspace.export(sheet := workspace.path / "sheet.csv", proposed=True)
    fill_sheet(sheet, {"will": "yes", "dickens": "yes"})
    before = (workspace.path / "reviews.jsonl").read_bytes()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) + 100, limits[1]))
    try:
        with pytest.raises(OSError, match="No space"):
            workspace.import_reviews(sheet)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert (workspace.path / "reviews.jsonl").read_bytes() == before


def test_accept_confirms_by_name_and_warns_of_types(workspace, capsys):
    assert main(["accept", "-w", str(workspace.path), "london", "spouse", "paris"]) == 0
    output, log = capsys.readouterr()
    assert output == "London spouse Paris is accepted (london spouse paris).\n"
    assert "London is of the type city, and the head of spouse is one of: person" in log
    assert main(["accept", "-w", str(workspace.path), *DICKENS_FACT]) == 0
    assert not capsys.readouterr().err


def test_a_known_negative_is_never_proposed_accepted_or_exported(workspace):
    workspace.accept(*DICKENS_FACT)
    run_id = workspace.run().run_id
    triples = "head,relation,tail,negated\nada,born_in,london,\n"
    write_file(
        workspace.path / "kb/triples.csv",
        f"{triples}{','.join(DICKENS_FACT)},true\n{','.join(WILL_FACT)},true\n",
    )
    assert "the KB says that it is false" in str(workspace.run())
    assert workspace.fetch_rows("FROM facts WHERE NOT in_kb") == []
    assert workspace.list_exported(since=run_id, proposed=True) == []
    assert workspace.explain(*WILL_FACT).lost_at == "known false"
    with pytest.raises(InputError, match="is false"):
        workspace.accept(*WILL_FACT)


def test_explain_reports_an_ambiguous_name(workspace):
    append_text(workspace.path / "kb/entities.csv", "nh,Portsmouth,city\n")
    workspace.run()
    actual = workspace.explain(*DICKENS_FACT)
    assert (actual.lost_at, "called Portsmouth" in actual.reason) == ("shared name", True)
    assert workspace.explain("dickens", "born_in", "paris").lost_at == "never together"


def test_zero_precision_has_a_non_negative_bound(workspace):
    with workspace.build_job().open_store() as store:
        lows = store.fetch_value("SELECT list(wilson(0, n, -1)) FROM range(1, 200) AS t (n)")
    assert {f"{low:.2f}" for low in lows} == {"0.00"}


def test_truncated_history_file_is_named_in_the_error(workspace):
    path = next(workspace.path.glob("history/changes/*.parquet"))
    shutil.copy(path, workspace.path / "whole")
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(InputError, match=f"{path.name} is damaged"):
        workspace.run()
    shutil.copy(workspace.path / "whole", path)
    assert not workspace.run().changes


def test_deleted_text_leaves_every_file_and_modes_are_kept(workspace):
    write_file(workspace.path / "corpus/s.txt", "Ada Lovelace zyzzyva Paris.")
    workspace.run()
    kept = [workspace.path / name for name in ("facts.duckdb", "history/runs.jsonl", "out.jsonl")]
    kept.append(workspace.path / ".factmill/work.duckdb")
    workspace.list_exported()
    for path in kept:
        path.chmod(0o600)
    assert b"zyzzyva" in kept[-1].read_bytes()
    (workspace.path / "corpus/s.txt").unlink()
    workspace.run()
    workspace.list_exported()
    assert not [
        p for p in workspace.path.rglob("*.*") if p.is_file() and b"zyzzyva" in p.read_bytes()
    ]
    assert {path.stat().st_mode & 0o777 for path in kept} == {0o600}
    assert not workspace.run().changes
