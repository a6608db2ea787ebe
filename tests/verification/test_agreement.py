"""Each relation's agreement with the KB."""

from factmill.verification.agreement import Statement, estimate_agreement

NARROW, BROAD, UNLISTED = range(3)


def test_only_a_relation_that_the_kb_could_confirm_is_lowered():
    held_counts = {NARROW: 16, BROAD: 2, UNLISTED: 0}
    statements = [
        Statement(relation, (f"person {index}", f"city {index}"), 0.9, index < held_count)
        for relation, held_count in held_counts.items()
        for index in range(20)
    ]
    kb_arguments = {
        (statement.relation, side, entity_id)
        for statement in statements
        for side, entity_id in enumerate(statement.entity_ids)
        if statement.relation != UNLISTED
    }
    narrow, broad, unlisted = estimate_agreement(statements, kb_arguments, 3)
    assert broad < -0.5 < unlisted == 0 < narrow


def test_a_kb_with_no_triples_changes_nothing():
    assert estimate_agreement([Statement(0, ("a", "b"), 0.9, False)], set(), 2) == [0, 0]
