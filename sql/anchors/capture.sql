-- reads: relations, evidence, mentions, document_contents, review_lines, judged
-- One row per verdict of $items, in their order, with its anchors, excerpts, replaces and coexists.
-- `source` is the triple whose evidence was shown, and `position` is the verdict's rank in time.
WITH items AS (
    SELECT item_index, unnest(item) FROM unnest(from_json($items, '[{
        "ids": ["VARCHAR"], "source": ["VARCHAR"], "verdict": "VARCHAR", "position": "BIGINT"
    }]')) WITH ORDINALITY AS given (item, item_index)
),
oriented_items AS (
    SELECT
        items.*,
        oriented(ids, judged_relation.is_symmetric) AS judged_ids, oriented(source, source_relation.is_symmetric) AS source_ids
    FROM items
    LEFT JOIN relations AS judged_relation ON judged_relation.relation = ids[2]
    LEFT JOIN relations AS source_relation ON source_relation.relation = source[2]
),
displayed_rows AS (
    SELECT
        item_index, ids, rank, doc_id,
        ids[1] = source_ids[3] OR ids[3] = source_ids[1] AS is_swapped,
        greatest(least(head_doc_start, tail_doc_start) - least(head_start, tail_start), 0) AS start,
        greatest(head_doc_end, tail_doc_end) + length(text) - greatest(head_end, tail_end) AS "end",
        if(is_swapped, [tail_doc_start, tail_doc_end], [head_doc_start, head_doc_end]) AS head_span,
        if(is_swapped, [head_doc_start, head_doc_end], [tail_doc_start, tail_doc_end]) AS tail_span
    FROM oriented_items JOIN evidence ON fact_id = fact_id_of(source_ids[1], source_ids[2], source_ids[3])
    WHERE verdict <> 'proposed'
),
-- In each document of the evidence, the entity's name that is nearest to its mention there.
evidence_mentions AS (
    SELECT DISTINCT ON (item_index, role, doc_id)
        item_index, role, doc_id, start_char, end_char,
        if(source IN ('pronoun', 'description'), '', text) AS name
    FROM (
        SELECT
            item_index, doc_id, rank, unnest(['head', 'tail']) AS role, unnest([ids[1], ids[3]]) AS entity_id,
            unnest([head_span[1], tail_span[1]]) AS evidence_start
        FROM displayed_rows
    )
    JOIN mentions USING (doc_id, entity_id)
    WHERE NOT is_value(entity_id)
    ORDER BY item_index, role, doc_id, name = '', rank, abs(start_char - evidence_start)
),
-- An entity that the user's KB lacks is defined by its mentions, so without evidence they are sampled.
sampled_mentions AS (
    SELECT item_index, role, doc_id, min(start_char) AS start_char, arg_min(end_char, start_char), arg_min(text, start_char)
    FROM (
        FROM (
            SELECT item_index, unnest(['head', 'tail']) AS role, unnest([ids[1], ids[3]]) AS entity_id
            FROM items WHERE verdict <> 'proposed'
        )
        ANTI JOIN evidence_mentions USING (item_index, role)
        WHERE is_provisional(entity_id) OR starts_with(entity_id, 'local:')
    )
    JOIN mentions USING (entity_id)
    WHERE source NOT IN ('pronoun', 'description')
    GROUP BY item_index, role, doc_id
    QUALIFY row_number() OVER (PARTITION BY item_index, role ORDER BY doc_id) <= $max_sampled
),
anchor_lists AS (
    SELECT
        item_index,
        list({
            doc_id: doc_id, content_id: coalesce(content_id, ''), start: start_char, "end": end_char, text: name, role: role
        } ORDER BY role, doc_id) AS anchors
    FROM (FROM evidence_mentions UNION ALL FROM sampled_mentions) LEFT JOIN document_contents USING (doc_id)
    GROUP BY item_index
),
excerpt_lists AS (
    SELECT
        item_index,
        list({
            doc_id: doc_id, content_id: coalesce(content_id, ''), start: start, "end": "end",
            head_start: head_span[1], head_end: head_span[2], tail_start: tail_span[1], tail_end: tail_span[2]
        } ORDER BY rank) AS excerpts
    FROM displayed_rows LEFT JOIN document_contents USING (doc_id)
    GROUP BY item_index
),
superseded_lines AS (
    SELECT item_index, list(key ORDER BY earlier.position) AS replaces
    FROM oriented_items JOIN review_lines AS earlier ON fact_id = fact_id_of(judged_ids[1], judged_ids[2], judged_ids[3])
    WHERE earlier.position < oriented_items.position AND earlier.verdict <> 'proposed'
        AND (earlier.verdict <> oriented_items.verdict OR key IN (SELECT key FROM judged WHERE problem IS NOT NULL))
    GROUP BY item_index
),
other_values AS (
    SELECT item_index, list(key ORDER BY earlier.position) AS coexists
    FROM (FROM items WHERE verdict = 'accepted') AS items
    JOIN judged AS earlier ON relation = ids[2]
    WHERE single_valued AND earlier.position < items.position AND earlier.verdict = 'accepted' AND problem IS NULL
        AND if(is_symmetric, list_has_any([head_id, tail_id], [ids[1], ids[3]]), head_id = ids[1])
    GROUP BY item_index
)
SELECT
    coalesce(anchors, []) AS anchors, coalesce(excerpts, []) AS excerpts,
    coalesce(replaces, []) AS replaces, coalesce(coexists, []) AS coexists
FROM items
LEFT JOIN anchor_lists USING (item_index)
LEFT JOIN excerpt_lists USING (item_index)
LEFT JOIN superseded_lines USING (item_index)
LEFT JOIN other_values USING (item_index)
ORDER BY item_index;
