import pytest

from factmill import InputError
from factmill.execution.job import Job
from factmill.layout import Layout
from factmill.settings import Settings
from factmill.sql.store import Store
from factmill.storage.registry import Registry
from factmill.text_models.training_set import TrainingSet
from tests.helpers import (
    accept_triples,
    append_text,
    assert_tables_equal,
    query_rows,
    read_tables,
    write_file,
)


def list_model_states(workspace):
    return list(workspace.models().state)


def load_training_set(workspace):
    layout = Layout(workspace.path)
    with Store(layout.database) as store:
        metadata = Registry(layout).get_live_model()
        training_set = TrainingSet(Job(layout, Settings()), store, metadata)
        passages = [item.for_reader for item in training_set.load_passages()]
        held_out = store.query(
            "SELECT head_id, tail_id FROM bags WHERE split <> 'train'"
        ).fetchall()
    pairs = {
        (p.entities[e.head].id, p.entities[e.tail].id): [
            metadata.relations[index] for index in e.labels
        ]
        for p in passages
        for e in p.examples
    }
    return pairs, set(held_out)


def test_only_kb_triples_of_the_training_split_are_labels(trained):
    pairs, held_out = load_training_set(trained)
    assert held_out
    assert not held_out & pairs.keys()
    known = set(query_rows(trained, "SELECT head_id, relation, tail_id FROM triples"))
    known |= {(tail, name, head) for head, name, tail in known if name == "married_to"}
    # The KB has the day, and the text only the year.
    known.add(("uruguay", "independent_on", "value:date:1825"))
    assert {(h, r, t) for (h, t), labels in pairs.items() for r in labels} == {
        (h, r, t) for h, r, t in known if (h, t) in pairs
    }


def test_verdicts_become_labels_except_in_the_test_slice(trained):
    before, held_out = load_training_set(trained)
    pairs = [tuple(row) for row in trained.facts()[["head_id", "relation", "tail_id"]].to_numpy()]
    accept_triples(trained, pairs[:40])
    (head, tail), (relation,) = next(item for item in before.items() if item[1])
    trained.reject(head, relation, tail)
    after, _ = load_training_set(trained)
    assert after[head, tail] == []
    assert all(r in after[h, t] for h, r, t in pairs[:40] if (h, t) not in held_out)
    assert after.keys() == before.keys()


def test_a_worse_candidate_is_not_promoted_but_can_be_by_hand(trained, short_type_training):
    before = read_tables(trained)
    settings = trained.path / "factmill.toml"
    # It will learn only the commonest relation.
    ((max_count,),) = query_rows(trained, "SELECT max(n_train) FROM relation_coverage")
    original_settings = settings.read_text()
    write_file(
        settings, original_settings.replace("epochs = 4", f"epochs = 1\nmin_examples = {max_count}")
    )
    assert trained.run().model_id.startswith("1-")
    assert "is not promoted" in trained.train().notes[0]
    assert list_model_states(trained) == ["live", "candidate"]
    assert_tables_equal({"facts": read_tables(trained)["facts"]}, {"facts": before["facts"]})

    candidate = trained.models().model_id[1]
    trained.promote(candidate)
    assert query_rows(trained, "SELECT DISTINCT model_id FROM facts") == [(candidate,)]
    assert query_rows(trained, "SELECT state FROM models") == [("retired",), ("live",)]
    write_file(settings, original_settings)
    trained.rollback()
    assert_tables_equal(read_tables(trained), before)
    with pytest.raises(InputError, match="none to roll back to"):
        trained.rollback()
    with pytest.raises(InputError, match="no model"):
        trained.promote("../elsewhere")


def test_training_is_seeded_and_an_equal_candidate_is_promoted(trained):
    query = "SELECT fact_id, score FROM facts"
    before = query_rows(trained, query)
    assert "is live" in trained.train().notes[0]
    assert list_model_states(trained) == ["retired", "live"]
    assert_tables_equal({"facts": query_rows(trained, query)}, {"facts": before})


def test_a_new_relation_is_reported_as_needing_training(trained):
    founders = query_rows(
        trained, "SELECT head_id, tail_id FROM triples WHERE relation = 'founded'"
    )
    append_text(trained.path / "kb/triples.csv", "".join(f"{t},led_by,{h}\n" for h, t in founders))
    assert "need training (type `factmill train`): led_by." in str(trained.run())
    assert not query_rows(trained, "FROM facts WHERE relation = 'led_by'")


def test_a_stored_model_needs_no_encoder_and_a_missing_one_is_explained(trained):
    write_file(trained.path / "factmill.toml", "[model]\nencoder = './gone'\n")
    assert trained.run(rebuild=True).best
    with pytest.raises(InputError, match="gone, which does not exist"):
        trained.train()
    assert list_model_states(trained) == ["live"]
