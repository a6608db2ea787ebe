"""The prior's features, the rules, and the pooling of passages."""

import math
import random
from itertools import permutations, product
from statistics import mean

import pyarrow as pa
import pytest

from factmill import Workspace
from factmill.curation.overlay import load_reviews
from factmill.evaluation.ranking import select_gold_slice
from factmill.layout import Layout
from factmill.models.calibration.calibration import Estimate
from factmill.models.calibration.features import GRAPH_FEATURES, MARGIN_FEATURES, POSITION_FEATURES
from factmill.models.calibration.propensity import CoverageWeights, Propensity
from factmill.scoring import blending
from factmill.scoring.entity_types import assign_roles
from factmill.scoring.rules import load_rules, mine_rules
from factmill.sql.store import Store
from factmill.storage.registry import ModelMetadata, Registry
from tests.helpers import (
    accept_triples,
    copy_workspace,
    format_json_lines,
    query_rows,
    run_stages,
    train_model,
    write_file,
)
from tests.sql.literal import build_table, create_session

FEATURES = [*POSITION_FEATURES, *GRAPH_FEATURES, *MARGIN_FEATURES, "repeats"]
COVERAGE_INPUTS = ["coverage", "in_training_corpus", "is_listed", "relation_index"]
RELATIONS = ["in", "has", "country", "twin"]
METADATA = ModelMetadata(
    "m", {}, [{"relation": name, "head_types": [], "tail_types": []} for name in RELATIONS]
)
PARAMETERS = blending._get_parameters(METADATA, with_test=True)
EVERY_TRIPLE = """
    INSERT INTO text_scores
    SELECT 'm', passage_id, head_id, relation, tail_id, 0, 0, 0, NULL, NULL, NULL
    FROM instances, relations
"""


@pytest.fixture(scope="module")
def towns_directory(tmp_path_factory):
    """Twelve towns, each in a county in a land, and twinned with another. They are aligned."""
    root, triples, texts = tmp_path_factory.mktemp("towns"), [], []
    for index in range(12):
        town, county, land, other = (f"{stem}{index}" for stem in ("Town", "Shire", "Land", "Twin"))
        triples += [(town, "in", county), (county, "has", town), (county, "country", land)]
        triples += [(town, "country", land), (town, "twin", other)]
        texts.append({"id": index, "text": f"{town} is in {county}, {land}. It likes {other}."})
    names = sorted({name for head, _, tail in triples for name in (head, tail)})
    write_file(root / "kb/entities.csv", "id,name\n" + "".join(f"{n},{n}\n" for n in names))
    write_file(root / "kb/relations.csv", "id,symmetric\ntwin,true\n")
    write_file(
        root / "kb/triples.csv", "\n".join(map(",".join, [("head", "relation", "tail"), *triples]))
    )
    write_file(root / "corpus/b.jsonl", format_json_lines(*texts))
    run_stages(Workspace(root))
    return root


@pytest.fixture
def towns(towns_directory, tmp_path):
    return copy_workspace(Workspace(towns_directory), tmp_path / "towns")


def write_quick_settings(workspace, encoder):
    """For a test that needs a model, but not a good one."""
    write_file(
        workspace.path / "factmill.toml",
        "[passages]\nmax_characters = 400\n[linking]\nnew_entities = false\n"
        f"[model]\nencoder = '{encoder}'\nepochs = 1\nteacher = ''\nint8 = false\n",
    )


def compute_candidate_features(store, directory):
    assign_roles(store, METADATA, directory)
    load_rules(store, directory)
    store.build_table("candidates", fitting=False, **CoverageWeights()._asdict(), **PARAMETERS)
    result = store.fetch_records("FROM candidates")
    return {(row["head_id"], row["relation"], row["tail_id"]): row for row in result}


def test_prior_features_do_not_leak_the_pairs_label(towns, tmp_path):
    with Store(Layout(towns.path).database) as store:
        store.execute(EVERY_TRIPLE)
        mine_rules(store, tmp_path, **PARAMETERS)
        before = compute_candidate_features(store, tmp_path)
        assert before["Town0", "in", "Shire0"]["implied"] > 0.6
        assert not before["Town0", "twin", "Twin0"]["pair_known"]
        pairs = [["Town0", "Shire0"], ["Town1", "Land1"], ["Town2", "Twin2"]]
        for pair in pairs:
            store.execute(
                "DELETE FROM labels WHERE head_id IN $pair AND tail_id IN $pair", pair=pair
            )
            after = compute_candidate_features(store, tmp_path)
            own = [key for key in after if {key[0], key[2]} == set(pair)]
            assert len(own) == 7
            for key, name in product(own, [*FEATURES, "coverage"]):
                assert after[key][name] == pytest.approx(before[key][name]), (key, name)
            assert not any(
                after[key][name] for key in own for name in ("label", "pair_known", "implied")
            )
            before = after


@pytest.mark.parametrize("seed", range(5))
def test_cooccurrence_features_match_a_naive_count(seed):
    rng = random.Random(seed)
    starts = {entity: rng.sample(range(0, 400, 5), rng.randint(1, 9)) for entity in "abcd"}
    mentions = build_table(
        "entity_id start_char end_char sentence",
        *(
            (entity, index, index + 4, index // 80)
            for entity, own in starts.items()
            for index in own
        ),
    )
    types = {"a": ["drug"], "b": ["drug"], "c": ["drug"], "d": ["illness"]}
    given = {
        "passages": build_table("passage_id text mentions", ("p", "", mentions)),
        "pooled": build_table("passage_id", "p"),
        "passage_entity_types": build_table(
            "passage_id entity_id types confidence", *(("p", *row, 1.0) for row in types.items())
        ),
        "stored_passages": build_table("text_hash", [0]),
        "stored_entities": build_table(
            "entity_id n_passages types confidence guesses", ("a", *[1] * 4)
        ),
        "stored_pairs": build_table("one_id other_id n_passages", ("a", "b", 1)),
    }
    session = create_session(given)
    session.run("side/frozen")
    session.run("score/layout")

    def compute_overlap(one, two):
        own, other = ({index // 80 for index in starts[entity]} for entity in (one, two))
        return len(own & other) / len(own | other)

    def compute_closeness(one, two):
        gaps = (min(max(abs(index - to) - 4, 0) for to in starts[two]) for index in starts[one])
        return mean(10 / (10 + gap) for gap in gaps)

    for one, two in permutations(starts, 2):
        (row,) = session.fetch_records(
            "FROM pair_distances WHERE head_id = $a AND tail_id = $b", a=one, b=two
        )
        assert row["overlap"] == pytest.approx(compute_overlap(one, two))
        assert row["closeness"] == pytest.approx(
            min(compute_closeness(one, two), compute_closeness(two, one))
        )
    companions = dict(session.query("SELECT entity_id, companions FROM entity_salience").fetchall())
    assert companions["a"] == pytest.approx(
        math.log1p(sum(compute_overlap("a", x) ** 2 for x in "bc"))
    )
    assert companions["d"] == 0


def test_rules_are_mined_and_published(towns, tiny_encoder):
    write_quick_settings(towns, tiny_encoder)
    towns.run()
    result = query_rows(
        towns, "SELECT * EXCLUDE (n_hits, n_pairs, confidence) FROM rules WHERE n_hits = n_pairs"
    )
    assert ("has", "inverse", "in", True, None, None) in result
    assert ("country", "two-step", "in", False, "country", False) in result
    assert not [rule for rule in result if rule[0] == "twin"]


def test_a_missing_label_counts_only_in_covered_passages(towns, tmp_path):
    """And only there can a true fact that the KB lacks count against a model."""
    with Store(Layout(towns.path).database) as store:
        store.execute(EVERY_TRIPLE)
        store.execute("DELETE FROM labels WHERE regexp_matches(head_id, '[a-z][0-5]$')")
        for (head, _, _), row in compute_candidate_features(store, tmp_path).items():
            is_new = int("".join(filter(str.isdigit, head))) < 6
            assert row["coverage"] < 0.05 if is_new else row["coverage"] > 0.95
        select_gold_slice(store, "train")
        judged = store.query("SELECT regexp_extract(head_id, '\\d+')::INTEGER FROM judged_pairs")
        assert {number for (number,) in judged.fetchall()} == set(range(6, 12))


def test_a_new_entity_has_no_coverage_even_in_a_known_passage(towns, tmp_path):
    with Store(Layout(towns.path).database) as store:
        store.execute(EVERY_TRIPLE)
        store.execute("CREATE OR REPLACE TEMP MACRO is_provisional(id) AS starts_with(id, 'Twin')")
        described = compute_candidate_features(store, tmp_path)
        pair = [described[head, "in", "Shire0"] for head in ("Twin0", "Town0")]
        columns = blending._convert_to_tensors(pa.Table.from_pylist(pair).select(COVERAGE_INPUTS))
        new, listed = Propensity([1.0]).compute_coverage(columns).tolist()
        assert new == 0 < 0.95 < listed


def compute_pooled_score(store, logits):
    """As in the product, a logit under the floor is not stored."""
    store.execute(
        "CREATE OR REPLACE TABLE relations AS SELECT 'r' AS relation, false AS is_symmetric;"
        "CREATE OR REPLACE TABLE pairs AS SELECT 'a' head_id, 'b' tail_id, $n AS n_passages;"
        "DELETE FROM text_scores",
        n=len(logits),
    )
    kept = [
        ("m", str(index), "a", "r", "b", 0, 1, x, None, None, None)
        for index, x in enumerate(logits)
        if x > -5
    ]
    store.insert("text_scores", kept)
    store.build_table("pooled", **PARAMETERS)
    return store.fetch_value("SELECT text FROM pooled")


@pytest.mark.parametrize("n", [1, 3, 1000, 100_000])
def test_the_pooled_score_does_not_grow_with_the_passage_count(tmp_path, n):
    logits = [-3.9 + math.sin(index) for index in range(n)]
    with Store(tmp_path / "store.duckdb") as store:
        typical = math.log(sum(map(math.exp, logits)) / n)
        assert compute_pooled_score(store, logits) == pytest.approx(typical, abs=1e-4)


def test_more_evidence_against_a_fact_never_raises_its_text_score(tmp_path):
    rng = random.Random(0)
    with Store(tmp_path / "store.duckdb") as store:
        for _ in range(10):
            stating = [rng.uniform(-1, 4) for _ in range(rng.randint(1, 3))]
            n_against = rng.randint(1, 30)
            scores = [
                compute_pooled_score(store, stating + [x] * n_against) for x in (-2, -4.9, -5.1, -9)
            ]
            assert (
                compute_pooled_score(store, stating)
                > scores[0]
                >= scores[1]
                >= scores[2]
                == scores[3]
            )


def test_only_verdicts_after_training_calibrate_the_live_model(
    trained, tiny_encoder, short_type_training
):
    def compute_shift():
        layout = Layout(trained.path)
        with Store(layout.database) as store:
            load_reviews(store, layout)
            return blending._compute_verdict_shift(store, Registry(layout))

    assert compute_shift() == Estimate()
    accept_triples(trained, trained.facts()[["head_id", "relation", "tail_id"]].to_numpy()[:30])
    shift = compute_shift()
    assert shift.weight > 0
    assert shift.logit > 0
    write_quick_settings(trained, tiny_encoder)
    train_model(trained)
    assert compute_shift() == pytest.approx(shift, abs=1e-5)


def test_the_evaluation_blend_excludes_the_test_slice(trained):
    layout = Layout(trained.path)
    registry = Registry(layout)
    metadata, calibrations = registry.get_live_model(), []
    directory = registry.get_directory(metadata.model_id)
    with Store(layout.database) as store:
        load_reviews(store, layout)
        assign_roles(store, metadata, directory)
        for _ in range(2):
            blending.fit_blend(store, metadata, registry)
            calibrations.append(
                {path.name: path.read_text() for path in directory.glob("calibration*")}
            )
            store.query("DELETE FROM labels WHERE split = 'test'")
    with_labels, without = calibrations
    assert with_labels[blending.EVALUATION_FILE] == without[blending.EVALUATION_FILE]
    assert with_labels[blending.FILE] != without[blending.FILE]
