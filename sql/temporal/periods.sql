-- reads: chosen_facts, fact_statements, dating_tasks, kb_periods, labels, relations, time_rules
-- makes: timed_triples, direct_periods, stated_periods

-- timed_triples: one row per chosen fact, and per KB triple that a statement ends or that competes
-- with a chosen fact. `owners` are the entities for which the relation is single-valued.
-- if rows: chosen_facts
-- if rows: fact_statements
CREATE OR REPLACE TEMP TABLE timed_triples AS
WITH single_valued AS (
    SELECT relation, unnest(if(is_symmetric, [head_id, tail_id], [head_id])) AS head_id
    FROM chosen_facts JOIN relations USING (relation) WHERE relations.single_valued
),
triples AS (
    SELECT head_id, relation, tail_id FROM chosen_facts
    UNION SELECT head_id, relation, tail_id FROM fact_statements WHERE ended
    UNION
    SELECT head_of(head_id, tail_id, is_symmetric), relation, tail_of(head_id, tail_id, is_symmetric)
    FROM labels SEMI JOIN single_valued USING (head_id, relation) JOIN relations USING (relation)
),
in_kb AS (
    SELECT head_id, relation, tail_id, NOT coalesce(bool_and(ended), false) AS current_in_kb
    FROM labels SEMI JOIN triples USING (head_id, relation, tail_id)
    LEFT JOIN kb_periods USING (head_id, relation, tail_id)
    GROUP BY ALL
)
SELECT
    fact_id_of(head_id, relation, tail_id) AS fact_id, head_id, relation, tail_id, current_in_kb, can_end,
    coalesce(status = 'accepted' OR (status = 'proposed' AND score >= $min_score), false) AS is_likely,
    CASE WHEN NOT relations.single_valued THEN [] WHEN is_symmetric THEN [head_id, tail_id] ELSE [head_id] END AS owners
FROM triples
LEFT JOIN in_kb USING (head_id, relation, tail_id)
LEFT JOIN chosen_facts USING (head_id, relation, tail_id)
LEFT JOIN relations USING (relation)
LEFT JOIN time_rules USING (relation);

-- direct_periods: one row per triple and period, from that triple's statements and KB dates.
-- Starts and ends are sorted by time, and a start that follows an end opens a new period. An undated
-- end sorts at its document's date, or else last. Among a period's starts or ends, the KB's year
-- is chosen, or else the year with the most documents.
-- if rows: fact_statements
-- if rows: kb_periods
CREATE OR REPLACE TEMP TABLE direct_periods AS
WITH source_periods AS (
    SELECT fact_id, valid_from, valid_to, ended, doc_id, first_date AS reported
    FROM fact_statements WHERE kind = 'period'
    UNION ALL
    SELECT fact_id, valid_from, valid_to, ended, NULL, NULL
    FROM timed_triples JOIN kb_periods USING (head_id, relation, tail_id)
),
events AS (
    SELECT fact_id, false AS is_end, valid_from AS value, earliest_day(valid_from) AS day, doc_id, reported
    FROM source_periods WHERE valid_from IS NOT NULL
    UNION ALL
    SELECT fact_id, true, valid_to, coalesce(latest_day(valid_to), reported, 'infinity'), doc_id, reported
    FROM source_periods WHERE ended
),
ranked AS (
    SELECT
        *,
        count(DISTINCT doc_id) OVER same_year AS document_count,
        bool_or(doc_id IS NULL) OVER same_year AS is_from_kb,
        NOT is_end AND lag(is_end) OVER (PARTITION BY fact_id ORDER BY day, is_end) AS starts_period
    FROM events
    WINDOW same_year AS (PARTITION BY fact_id, is_end, value[:4])
),
numbered AS (
    SELECT *, 1 + count(*) FILTER (starts_period) OVER (PARTITION BY fact_id ORDER BY day, is_end) AS period
    FROM ranked
)
SELECT
    fact_id, period,
    first(value ORDER BY is_from_kb DESC, document_count DESC, year(day), length(value) DESC, value)
        FILTER (NOT is_end) AS valid_from,
    first(value ORDER BY is_from_kb DESC, document_count DESC, year(day) DESC, length(value) DESC, value DESC)
        FILTER (is_end AND value IS NOT NULL) AS valid_to,
    bool_or(is_end) AS ended,
    min(reported) FILTER (is_end) AS first_end_reported,
    max(reported) FILTER (is_end) AS end_reported
FROM numbered
GROUP BY fact_id, period;

-- stated_periods: direct_periods, after a later value of a single-valued relation has ended an earlier.
-- A value is later if its last known day is after the other's. An undated KB triple is ended only
-- by a value with a start date that is reported as current, or within two years of that start.
-- `earliest` and `latest` bound the days on which the triple may have held.
-- if rows: direct_periods
-- if rows: timed_triples WHERE can_end AND len(owners) > 0
CREATE OR REPLACE TEMP TABLE stated_periods AS
WITH last_periods AS (
    SELECT *, earliest_day(valid_from) AS start_day FROM direct_periods
    QUALIFY period = max(period) OVER (PARTITION BY fact_id)
),
reports AS (
    SELECT
        fact_id, min(first_date) AS first_reported, bool_or(kind = 'current') AS is_current,
        min(first_date) FILTER (kind = 'current') AS first_current,
        max(last_date) FILTER (kind = 'current') AS last_current
    FROM dating_tasks LEFT JOIN (SELECT task_key, kind FROM fact_statements) USING (task_key)
    WHERE head_at IS NOT NULL
    GROUP BY fact_id
),
owned_triples AS (
    SELECT
        *, unnest(owners) AS owner, greatest(start_day, last_current) AS last_held,
        start_day IS NOT NULL AND ended IS NOT TRUE
            AND (is_current OR first_reported <= start_day + INTERVAL 2 YEAR) AS is_incumbent
    FROM timed_triples LEFT JOIN last_periods USING (fact_id) LEFT JOIN reports USING (fact_id)
    WHERE can_end AND (is_likely OR current_in_kb IS NOT NULL)
),
successions AS (
    SELECT DISTINCT ON (old.fact_id)
        old.fact_id, new.fact_id AS ended_by, new.first_reported AS succession_reported,
        if(new.start_day <= coalesce(old.last_held, old.first_reported), NULL, new.valid_from) AS succession_date,
        if(succession_date IS NULL, new.last_held, new.start_day) AS succession_day,
        if(new.first_current > old.last_held, new.first_current, new.last_held) AS known_ended
    FROM owned_triples AS old JOIN owned_triples AS new USING (owner, relation)
    WHERE old.ended IS NOT TRUE AND new.is_likely AND old.fact_id <> new.fact_id
        AND NOT (is_value(old.tail_id) AND values_agree(old.tail_id, new.tail_id))
        AND coalesce(
            new.last_held > coalesce(old.last_held, old.first_reported),
            old.current_in_kb AND new.is_incumbent
        )
    ORDER BY old.fact_id, succession_day, new.fact_id
),
closed AS (
    SELECT
        fact_id, coalesce(period, 1) AS period, valid_from,
        coalesce(valid_to, succession_date) AS closed_at,
        coalesce(ended OR ended_by IS NOT NULL, false) AS is_closed, ended_by,
        coalesce(end_reported, succession_reported) AS closing_reported,
        earliest_day(valid_from) AS start_day,
        if(is_closed, coalesce(
            latest_day(closed_at), coalesce(first_end_reported, known_ended) - 1, latest_day(valid_from), '-infinity'
        ), 'infinity') AS latest
    FROM direct_periods FULL JOIN (
        SELECT successions.*, coalesce(period, 1) AS period FROM successions LEFT JOIN last_periods USING (fact_id)
    ) USING (fact_id, period)
),
-- A value with no known start did not hold before the values that have ended.
predecessors AS (
    SELECT new.fact_id, max(coalesce(earliest_day(closed_at), latest + 1)) AS predecessor_end
    FROM owned_triples AS new JOIN owned_triples AS old USING (owner, relation) JOIN closed ON closed.fact_id = old.fact_id
    LEFT JOIN (SELECT fact_id AS new_id, max(latest) AS new_latest FROM closed GROUP BY ALL) ON new_id = new.fact_id
    WHERE new.start_day IS NULL AND isfinite(latest) AND latest < coalesce(new_latest, 'infinity')
        AND old.fact_id <> new.fact_id
    GROUP BY ALL
)
SELECT
    fact_id, coalesce(period, 1)::INTEGER AS period, valid_from, closed_at AS valid_to,
    coalesce(is_closed, false) AS ended, ended_by, closing_reported AS end_reported,
    coalesce(start_day, predecessor_end, '-infinity') AS earliest, coalesce(latest, 'infinity') AS latest
FROM closed FULL JOIN predecessors USING (fact_id);
