-- reads: kept_stated_periods, kept_periods, kept_time_evidence, kept_qualifiers
-- makes: draft.stated_periods, draft.fact_periods, draft.time_evidence, draft.fact_qualifiers
-- The published tables of periods and qualifiers. docs/time.md describes them.
CREATE TABLE draft.stated_periods AS FROM kept_stated_periods ORDER BY fact_id, period;
CREATE TABLE draft.fact_periods AS FROM kept_periods ORDER BY fact_id, period;
CREATE TABLE draft.time_evidence AS FROM kept_time_evidence ORDER BY ALL;
CREATE TABLE draft.fact_qualifiers AS FROM kept_qualifiers ORDER BY fact_id, qualifier, score DESC, value_id;
