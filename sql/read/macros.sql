-- The store has these macros in its file, and facts.duckdb does not.
CREATE OR REPLACE TEMP MACRO is_provisional(id) AS starts_with(id, 'provisional:');
CREATE OR REPLACE TEMP MACRO is_value(id) AS starts_with(id, 'value:');
