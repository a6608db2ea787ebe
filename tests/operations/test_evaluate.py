import pytest

from factmill import InputError, Workspace
from factmill.cli.main import main
from factmill.tasks.pipeline import train
from tests.helpers import query_rows, run_stages, write_file


def assert_formats_show(workspace, evaluations, capsys):
    """The data frames and the command format `evaluations`, which are computed only once."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Workspace, "evaluations", lambda *_, **__: evaluations)
        rows, true_counts = workspace.evaluate(), list(workspace.models().n_test)
        assert set(rows.split) == {"test (slice of the KB)"}
        assert list(rows.n_true) == true_counts
        assert workspace.evaluate(by_relation=True).n_true.sum() == sum(true_counts)
        assert main(["evaluate", "-w", str(workspace.path), "--model", "all"]) == 0
    assert "macro_f1" in capsys.readouterr().out


def test_both_kinds_of_model_are_measured_on_a_slice_and_on_an_imported_split(
    trained, capsys, reused_stores, short_type_training
):
    with pytest.raises(InputError, match="no model 'pcnn'"):
        trained.evaluate("pcnn")
    fact_count = len(query_rows(trained, "FROM facts"))
    settings = (path := trained.path / "factmill.toml").read_text()
    write_file(path, settings.partition("[model]")[0] + "[model]\nname = 'pcnn'\nepochs = 1\n")
    run_stages(trained, [train])
    write_file(path, settings)
    sliced = trained.evaluations("all")
    assert [evaluation.name for evaluation in sliced] == ["default", "pcnn"]
    assert_formats_show(trained, sliced, capsys)
    assert trained.run().counts["n_encoded"] == 0
    assert len(query_rows(trained, "FROM facts")) == fact_count

    split = trained.path / "splits/test"
    write_file(split / "corpus/a.txt", "Gordon Moore founded Intel.")
    write_file(split / "corpus/b.txt", "Intel was founded by Gordon Moore.")
    write_file(split / "triples.csv", "head,relation,tail\n" + "gordon-moore,founded,intel\n" * 2)
    imported = trained.evaluations("all")
    assert [(evaluation.n_true, len(evaluation.curve)) for evaluation in imported] == [(1, 1)] * 2
