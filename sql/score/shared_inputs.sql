-- reads: redirects, relations
-- One row: a hash of the inputs, besides the model, on which all scores depend.
SELECT
    (SELECT bit_xor(hash(hash(old_id, new_id))) FROM redirects),
    (SELECT bit_xor(hash(hash(relation, is_symmetric))) FROM relations WHERE list_contains($learned, relation));
