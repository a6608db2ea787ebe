import json
import random

import pytest

from factmill import InputError, Workspace
from factmill.settings.presets import PRESETS
from factmill.tasks.pipeline import forget
from factmill.text_models import bag_training
from factmill.text_models.tokenization import ParsedSentence
from tests.flows.edits import Editor
from tests.helpers import (
    SCORE_STAGES,
    append_text,
    assert_tables_equal,
    build_once,
    copy_workspace,
    query_rows,
    query_store,
    run_stages,
    train_model,
    write_file,
)
from tests.text_models.synthetic import create_synthetic_workspace

pytestmark = pytest.mark.usefixtures("reused_stores", "short_type_training")


@pytest.fixture(scope="module")
def tiny_parser(tmp_path_factory):
    """A real spaCy parser with random weights."""
    import spacy
    from spacy.training import Example

    nlp = spacy.blank("en")
    nlp.add_pipe("parser", config={"min_action_freq": 1})
    tree = {"heads": [1, 1, 1], "deps": ["nsubj", "ROOT", "dobj"]}
    nlp.initialize(lambda: [Example.from_dict(nlp.make_doc("She wrote it"), tree)])
    nlp.to_disk(directory := tmp_path_factory.mktemp("parser"))
    return directory


@pytest.fixture(scope="module")
def synthetic_directory(tmp_path_factory):
    """It is ingested, linked and aligned."""
    return build_once(
        tmp_path_factory, "synthetic", lambda path: run_stages(create_synthetic_workspace(path))
    )


@pytest.fixture
def synthetic(synthetic_directory, tmp_path):
    return copy_workspace(Workspace(synthetic_directory), tmp_path / "synthetic")


def write_model_settings(workspace, **values):
    lines = [f"{key} = {json.dumps(value, default=str)}" for key, value in values.items()]
    write_file(workspace.path / "factmill.toml", "\n".join(["[model]", *lines]))


def read_model_metadata(workspace):
    (path,) = workspace.path.glob(".factmill/models/*/model.json")
    return json.loads(path.read_text())


def read_scores(workspace):
    return {name: query_store(workspace, f"FROM {name}") for name in ("text_scores", "scores")}


@pytest.mark.parametrize("name", [name for name in PRESETS if "reader" in PRESETS[name]])
def test_a_preset_learns_writes_the_same_tables_and_updates_equal_a_rebuild(
    name, synthetic, trained, tiny_encoder, tiny_parser
):
    extra = {
        "bert-side": {"encoder": tiny_encoder, "phrase_encoder": tiny_encoder},
        "reside": {"parser": tiny_parser, "phrase_encoder": tiny_encoder},
    }
    write_model_settings(synthetic, epochs=4, batch_size=16, **extra.get(name, {}))
    summary = synthetic.run(model=name)
    assert summary.validation_ap > 0.5  # One candidate in twelve is true.
    columns = "SELECT table_name, column_name, data_type FROM duckdb_columns() WHERE NOT internal"
    assert sorted(query_rows(synthetic, columns)) == sorted(query_rows(trained, columns))
    assert not query_rows(synthetic, "FROM facts ANTI JOIN evidence USING (fact_id)")

    Editor(synthetic.path, random.Random(name)).apply_random_edits(25)
    assert 0 < run_stages(synthetic, SCORE_STAGES) < summary.counts["n_encoded"]
    updated = read_scores(synthetic)
    run_stages(synthetic, [forget, *SCORE_STAGES])
    assert_tables_equal(updated, read_scores(synthetic))


def test_mimlcnn_takes_its_options_and_aliases_from_every_source(synthetic):
    write_file(synthetic.path / "vectors.txt", "3 2\nborn 1 0\nfounded 0 1\nunseen 1 1\n")
    ppdb = "[VBD] ||| founded ||| {} ||| PPDB2.0Score=4 ||| 0-0 ||| {}\n"
    lines = ppdb.format("originated", "Equivalence") + ppdb.format("sank", "Exclusion")
    write_file(synthetic.path / "ppdb.txt", lines + "Born in\tnative of\n")
    options = {"pooling": "mean", "loss": "squared", "paper_filters": True, "prior": True}
    files = {"word_vectors": "vectors.txt", "paraphrases": "ppdb.txt"}
    write_model_settings(synthetic, name="mimlcnn", epochs=2, **options, **files)
    assert synthetic.run().best
    (path,) = synthetic.path.glob(".factmill/models/*/vocabulary.json")
    vocabulary = json.loads(path.read_text())
    assert (vocabulary["size"], "unseen" in vocabulary["words"]) == (2, True)
    aliases = set(query_rows(synthetic, "FROM relation_aliases"))
    assert {row for row in aliases if row[2] == "paraphrase"} == {
        ("founded", "originated", "paraphrase"),
        ("born_in", "native of", "paraphrase"),
    }
    assert {("founded", "founded", "kb"), ("capital_of", "is the capital of", "mined")} <= aliases


def test_bert_side_can_be_fine_tuned_with_a_balanced_loss(synthetic, tiny_encoder):
    from safetensors.torch import load_file

    encoders = {"encoder": tiny_encoder, "phrase_encoder": tiny_encoder}
    write_model_settings(
        synthetic, name="bert-side", epochs=1, fine_tune=True, loss="balanced", **encoders
    )
    path = train_model(synthetic) / "network.safetensors"
    assert query_store(synthetic, "FROM text_scores")
    key = "encoder.layer.0.output.dense.weight"
    (tuned,) = (value for name, value in load_file(path).items() if name.endswith(key))
    assert (tuned - load_file(tiny_encoder / "model.safetensors")[key]).abs().max() > 1e-4


def test_tuning_keeps_the_settings_of_the_best_trial(synthetic, tiny_encoder, monkeypatch):
    metrics, real_fit, layers = [0.1, 0.3, 0.2, 0.0], bag_training.fit_network, []

    def record_fit(network, plan, checkpoint):
        layers.append(network.settings.dense + network.settings.dropout)
        assert 0 < real_fit(network, plan, checkpoint=checkpoint) <= 1
        return metrics[len(layers) - 1]

    monkeypatch.setattr(bag_training, "fit_network", record_fit)
    encoders = {"encoder": tiny_encoder, "phrase_encoder": tiny_encoder}
    write_model_settings(synthetic, epochs=1, **encoders)
    with pytest.raises(InputError, match="--model bert-side"):
        synthetic.train(tune=2)
    synthetic.train(model="bert-side", tune=3)
    stored = read_model_metadata(synthetic)["settings"]
    assert layers[0] == [768, 48, 0.58, 0.37]
    assert layers[0] != layers[1] == layers[3] == stored["dense"] + stored["dropout"]


def test_reside_says_that_it_needs_a_pipeline(synthetic, tiny_encoder):
    with pytest.raises(InputError, match="reside needs a trained spaCy pipeline"):
        synthetic.run(model="reside")
    write_model_settings(
        synthetic, parser="no_such_pipeline", phrase_encoder=tiny_encoder, epochs=1
    )
    with pytest.raises(InputError, match="'no_such_pipeline' is not installed"):
        synthetic.run(model="reside")


def test_an_entity_with_no_type_gets_one_inferred(trained):
    append_text(trained.path / "kb/entities.csv", "g,Grenoble,\ns,John Stendhal,\n")
    write_file(
        trained.path / "corpus/new.txt", "The novelist John Stendhal was born in Grenoble in 1783."
    )
    trained.run()
    query = "SELECT entity_id, type, confidence > 0.5 FROM entity_types WHERE source = 'inferred'"
    assert query_rows(trained, query) == [("g", "city", True), ("s", "person", True)]


def test_the_phrase_along_the_dependency_path():
    parsed = ParsedSentence(
        ["ada", ",", "a", "poet", "was", "born", "in", "old", "rome"],
        [],
        [5, 0, 3, 0, 5, 5, 5, 8, 6],
    )
    assert parsed.find_path_phrase((0, 0), (8, 8)) == "born in"
    assert parsed.find_path_phrase((0, 0), (3, 3)) is None
