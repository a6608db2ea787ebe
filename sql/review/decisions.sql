-- reads: decisions
-- One row per active decision on a new entity, paginated. Latest first.
SELECT
    *,
    count(*) OVER (PARTITION BY entity_id) AS n_decisions,
    decided_at = max(decided_at) OVER (PARTITION BY entity_id) AS is_last,
    count(*) OVER () AS total
FROM decisions
ORDER BY decided_at DESC, entity_id
LIMIT $limit OFFSET $offset;
