-- reads: matching_facts
-- One row per relation: the counts, by status, of the facts that pass the other filters.
SELECT
    relation,
    count(*) FILTER ((NOT in_kb AND status = 'proposed') OR end_proposed) AS proposed,
    count(*) FILTER (status = 'accepted') AS accepted,
    count(*) FILTER (status = 'rejected') AS rejected,
    count(*) FILTER (in_kb) AS in_kb
FROM matching_facts('', $entity, $name, $document, $run, $min_score)
GROUP BY relation;
