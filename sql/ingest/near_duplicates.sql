-- reads: new_sketches
-- changes: sketches, changed_bands, similar_contents
-- Locality-sensitive hashing. Each text in a band's bucket is compared with the bucket's first, so
-- the work is linear, and a bucket's rows depend only on its members, not on their order of arrival.
INSERT INTO sketches FROM new_sketches;
INSERT INTO changed_bands SELECT unnest(bands) FROM new_sketches;

DELETE FROM similar_contents WHERE band IN (FROM changed_bands);

INSERT INTO similar_contents
WITH members AS MATERIALIZED (
    FROM (SELECT content_id, unnest(bands) AS band FROM sketches) SEMI JOIN changed_bands USING (band)
),
shared_bands AS (SELECT band FROM members GROUP BY band HAVING count(*) > 1),
candidates AS (
    SELECT band, min(content_id) OVER (PARTITION BY band) AS first_id, content_id
    FROM members SEMI JOIN shared_bands USING (band)
    QUALIFY first_id <> content_id
),
differences AS (
    SELECT pair.*, xor(unnest(one.bands), unnest(two.bands)) AS bits
    FROM (SELECT DISTINCT first_id, content_id FROM candidates) AS pair
    JOIN sketches AS one ON one.content_id = pair.first_id
    JOIN sketches AS two ON two.content_id = pair.content_id
),
-- The share of equal 16-bit values estimates the Jaccard similarity.
confirmed AS (
    SELECT first_id, content_id
    FROM differences, (VALUES (0), (16), (32), (48)) AS lanes(shift)
    GROUP BY ALL
    HAVING avg((((bits >> shift::UBIGINT) & 65535) = 0)::INTEGER) >= $min_similarity
)
FROM candidates SEMI JOIN confirmed USING (first_id, content_id);
