-- makes: id_map, negatives
-- What a file published in format 1 lacks, so that it can be read before the next run.
CREATE TEMP TABLE id_map (old_id VARCHAR, new_id VARCHAR, source VARCHAR);
CREATE TEMP TABLE negatives (head_id VARCHAR, relation VARCHAR, tail_id VARCHAR);
