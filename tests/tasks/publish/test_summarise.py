from factmill.tasks.publish.summarise import BEST_FACTS_QUERY
from tests.sql.literal import build_table, create_session


def test_the_best_facts_include_each_relation_that_has_a_likely_one():
    scores = {"common": [99 - index for index in range(12)], "rare": [70, 60], "doubtful": [40]}
    facts = [
        (f"{relation}{percent}", percent / 100, "a", relation, "b", False, "proposed")
        for relation, own in scores.items()
        for percent in own
    ]
    facts.append(("held", 1.0, "a", "rare", "b", True, "proposed"))
    session = create_session(
        {
            "facts": build_table("fact_id score head relation tail in_kb status", *facts),
            "relations": build_table("relation name", *((name, name) for name in scores)),
        }
    )
    shown = [
        (row["name"], round(100 * row["score"]))
        for row in session.fetch_records(BEST_FACTS_QUERY, likely_score=0.5)
    ]
    assert shown == [*(("common", 99 - index) for index in range(9)), ("rare", 70)]
