-- reads: local_roles, passage_entities
-- makes: sentence_pairs

-- sentence_pairs: one row per ordered pair that shares a sentence and fits some relation, with a
-- hash of all that a model sees of it.
CREATE OR REPLACE TEMP TABLE sentence_pairs AS
WITH located_mentions AS (FROM passage_entities JOIN local_roles USING (passage_id, entity_id))
SELECT
    head.entity_id AS head_id, tail.entity_id AS tail_id,
    bit_xor(hash(hash(passage_id, head.role_hash, tail.role_hash))) AS bag_hash
FROM located_mentions AS head JOIN located_mentions AS tail USING (passage_id)
WHERE head.entity_id <> tail.entity_id AND list_has_any(head.sentences, tail.sentences)
    AND list_has_any(head.head_relations, tail.tail_relations)
GROUP BY ALL;
