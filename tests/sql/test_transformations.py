from tests.sql.literal import build_table, fetch_rows, run_sql_file

TRIPLE = "head_id relation tail_id"


def test_a_signature_holds_the_types_outside_the_test_slice():
    entities = build_table("entity_id types", ("a", ["person"]), ("b", ["city"]), ("c", ["ship"]))
    labels = build_table(
        f"{TRIPLE} split", ("a", "born_in", "b", "train"), ("a", "born_in", "c", "test")
    )
    session = run_sql_file(
        "side/signatures", {"entities": entities, "labels": labels, "triples": labels}
    )
    assert fetch_rows(session, "FROM signatures") == [("born_in", ["person"], ["city"])]


def test_an_untyped_entity_fits_every_role():
    tables = {
        "mentioned": build_table("entity_id types", ("a", ["person"]), ("b", ["city"]), ("c", [])),
        "learned": build_table("head_types tail_types", (["person"], ["city"])),
    }
    session = run_sql_file("side/roles", tables, signatures="learned")
    assert fetch_rows(session, "SELECT * EXCLUDE type_set FROM roles") == [
        ("a", [0], []),
        ("b", [], [0]),
        ("c", [0], [0]),
    ]


def test_verdicts_overrule_the_kb_and_every_fitting_pair_is_a_bag():
    pairs = ["ab", "ba", "ac", "ca", "bc", "ad"]
    roles = [(entity, [0], [0]) for entity in "abc"] + [("d", [0], [])]
    tables = {
        "instances": build_table("head_id tail_id", *pairs),
        "roles": build_table("entity_id head_relations tail_relations", *roles),
        "relations": build_table("relation is_symmetric", ("spouse", True)),
        "labels": build_table(TRIPLE, ("a", "spouse", "b"), ("b", "spouse", "a")),
        "verdicts": build_table(
            f"{TRIPLE} verdict", ("a", "spouse", "b", "rejected"), ("a", "spouse", "c", "accepted")
        ),
    }
    session = run_sql_file("train/labelled_bags", tables, relations=["spouse"])
    assert fetch_rows(
        session, "SELECT head_id || tail_id, labels, verified FROM labelled_bags"
    ) == [
        ("ab", [], ["spouse"]),
        ("ac", ["spouse"], ["spouse"]),
        ("ba", [], ["spouse"]),
        ("bc", [], []),
        ("ca", ["spouse"], ["spouse"]),
    ]


def test_only_a_bag_that_changed_is_read_again():
    scored = "model_id head_id tail_id"
    tables = {
        "sentence_pairs": build_table("head_id tail_id bag_hash", ("a", "b", 1), ("a", "c", 9)),
        "scored_bags": build_table(f"{scored} bag_hash", ("m", "a", "b", 1), ("m", "a", "c", 2)),
        "text_scores": build_table(scored, "mab", "mac", "nac"),
    }
    session = run_sql_file("score/pending_bags", tables, model_id="m")
    assert fetch_rows(session, "FROM pending_pairs") == [("a", "c", 9)]
    assert fetch_rows(session, "FROM text_scores") == [("m", "a", "b"), ("n", "a", "c")]
