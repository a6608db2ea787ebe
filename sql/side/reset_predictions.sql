-- makes: guessed_types

-- guessed_types: one row per passage and untyped entity in it that training did not see, with the
-- types that this passage alone suggests.
CREATE OR REPLACE TABLE guessed_types (
    passage_id VARCHAR, entity_id VARCHAR, name VARCHAR, guesses STRUCT(type VARCHAR, confidence DOUBLE)[]
);
