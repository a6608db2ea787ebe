-- reads: excerpts, facts, phrases
-- makes: to_match, evidence_phrases
-- changes: phrases

-- evidence_phrases: one row per phrase in the evidence of a fact that scores at least 0.1.
CREATE OR REPLACE VIEW evidence_phrases AS
SELECT fact_id, rank, relation, phrase
FROM excerpts JOIN facts USING (fact_id)
WHERE phrase IS NOT NULL AND facts.score >= 0.1;

DELETE FROM phrases WHERE phrase NOT IN (SELECT phrase FROM evidence_phrases);

-- to_match: one row per such phrase that has not been encoded.
CREATE OR REPLACE TEMP TABLE to_match AS
SELECT DISTINCT phrase FROM evidence_phrases ANTI JOIN phrases USING (phrase) ORDER BY phrase;
