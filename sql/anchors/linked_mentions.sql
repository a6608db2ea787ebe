-- reads: contents, names_found
-- One row per anchor of $anchors that currently has a linked or a rejected mention.
--
-- Where the anchor's offsets still hold, that mention contains its span or covers more than half of
-- it. In an edited text, it is the nearest one with the same spelling.
WITH anchors AS (
    SELECT unnest(item) FROM unnest(from_json($anchors, '[{
        "key": "VARCHAR", "content_id": "VARCHAR", "is_unedited": "BOOLEAN",
        "start": "BIGINT", "end": "BIGINT", "text": "VARCHAR"
    }]')) AS given (item)
),
checked AS (
    SELECT anchors.*, is_unedited OR (anchors.text <> '' AND contents.text[start + 1 : "end"] = anchors.text) AS has_offsets
    FROM anchors JOIN contents USING (content_id)
)
SELECT DISTINCT ON (key)
    key, entity_id, coalesce(found_id, entity_id) AS found_id,
    coalesce(name, '') AS name, coalesce(label, type, '') AS type
FROM checked JOIN names_found AS mentions USING (content_id)
WHERE coalesce(found_id, entity_id) IS NOT NULL AND NOT is_value(coalesce(found_id, entity_id)) AND if(
    has_offsets,
    2 * (least("end", end_char) - greatest(start, start_char)) > "end" - start,
    name_key(mentions.text) = name_key(checked.text)
)
ORDER BY key, abs(start_char - start) + abs(end_char - "end"), entity_id;
