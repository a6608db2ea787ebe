-- The first and the last day that a date's lexical form may mean.
CREATE OR REPLACE TEMP MACRO earliest_day(lexical) AS
    list_transform(['value:date:' || lexical], lambda id: value_date_start(id))[1];
CREATE OR REPLACE TEMP MACRO latest_day(lexical) AS
    list_transform(['value:date:' || lexical], lambda id: value_date_end(id))[1];

-- Whether a person has yet to decide on the end of a triple that the KB holds as current.
CREATE OR REPLACE TEMP MACRO is_end_proposed(current_in_kb, ended, dates_reviewed, status) AS
    coalesce(current_in_kb AND ended AND NOT dates_reviewed AND status <> 'rejected', false);
