from tests.sql.literal import build_table, fetch_rows, run_sql_file


def test_agreement_leaves_out_facts_that_the_kb_is_unlikely_to_know():
    inputs = [("a", True, 0.9), ("b", False, 0.9), ("c", False, 0.1), ("d", True, None)]
    alike = {"relation": "r", "score": 0.8, "held_out": True, "supported": True}
    tables = {
        "facts": [row | alike for row in build_table("fact_id in_kb coverage", *inputs)],
        "verdicts": build_table("fact_id verdict", ("c", "accepted")),
        "relations": build_table("relation", "r"),
    }
    session = run_sql_file("reviews/precision", tables, target=0.9, likely_score=0.5)
    actual = fetch_rows(session, "SELECT n_held_out, agreement, n_reviewed FROM precision")
    assert actual == [(3, 2 / 3, 1)] * 2
