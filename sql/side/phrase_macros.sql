-- A phrase is up to six words, in lower case. `one` and `two` are mentions, in the text's order.
CREATE OR REPLACE TEMP MACRO words_of(text) AS regexp_extract_all(lower(text), '[\pL\pM\pN]+');

CREATE OR REPLACE TEMP MACRO phrase_of(words) AS
    CASE WHEN len(words) BETWEEN 1 AND 6 THEN array_to_string(words, ' ') END;

CREATE OR REPLACE TEMP MACRO phrase_between(text, one, two) AS
    CASE WHEN one.sentence = two.sentence AND two.start_char - one.end_char BETWEEN 1 AND 80
        THEN phrase_of(words_of(text[one.end_char + 1 : two.start_char]))
    END;

-- The three words on each side of a mention, within its sentence.
CREATE OR REPLACE TEMP MACRO phrases_around(text, m) AS [
    phrase_of(words_of(text[greatest(m.sentence_start, m.start_char - 60) + 1 : m.start_char])[-3:]),
    phrase_of(words_of(text[m.end_char + 1 : least(m.sentence_end, m.end_char + 60)])[:3])
];
