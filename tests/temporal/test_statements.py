"""The rules and the real verifier, on single passages."""

import datetime
import random
from pathlib import Path

import pytest

from factmill.settings.presets import VERIFIER
from factmill.temporal.qualifiers import Qualifier, read_qualifier
from factmill.temporal.statements import StatementReader
from factmill.temporal.wording import build_wording
from factmill.values.relative import find_relative_dates
from tests.temporal.marked_text import DOCUMENT_DATE, LEXICON, build_fact, format_statements

LINES = Path(__file__).with_name("sentences.txt").read_text("utf-8").splitlines()
CASES = [line.split(" | ") for line in LINES if not line.startswith(("#", "price"))]
PRICE_CASES = [line.split(" | ") for line in LINES if line.startswith("price")]


@pytest.fixture(scope="module")
def verifier():
    from factmill.models.device import choose_device
    from factmill.models.verifier.entailment import EntailmentVerifier

    return EntailmentVerifier(VERIFIER, choose_device("cpu"))


def read_cases(verifier):
    facts = [build_fact(text, relation) for relation, _, text in CASES]
    return StatementReader(LEXICON, verifier).read_statements(facts)


def test_each_wording_gives_its_periods(verifier):
    results = zip(CASES, read_cases(verifier), strict=True)
    actual = {text: format_statements(statements) for (*_, text), statements in results}
    assert actual == {text: expected for _, expected, text in CASES}


def test_the_rules_alone_give_no_wrong_date_and_most_correct_ones():
    results = list(zip(CASES, read_cases(None), strict=True))
    for (_, expected, text), statements in results:
        for statement in statements:
            assert not statement.valid_from or f"{statement.valid_from}.." in expected, text
            assert not statement.valid_to or f"..{statement.valid_to}" in expected, text
            assert statement.kind == "current" or expected != "-", text
    correct_count = sum(format_statements(statements) == case[1] for case, statements in results)
    assert correct_count >= 0.8 * len(CASES)


def test_shuffled_words_give_statements_inside_the_passage():
    rng, reader = random.Random(0), StatementReader(LEXICON, None)
    words = [word for *_, text in CASES for word in text.split() if not set(word) & set("[]{}<>")]
    for _ in range(1500):
        parts = [*rng.sample(words, rng.randrange(9)), "[Ann Roe]", "{Tom Fay}", "<Bob Lee>", "to"]
        rng.shuffle(parts)
        fact = build_fact(" ".join(parts), rng.choice(["married", "chief", "acquired"]))
        for statement in reader.read_statements([fact])[0]:
            assert 0 <= statement.start < statement.end <= len(fact.passage.text)


@pytest.mark.parametrize(
    ("template", "can_end"),
    [
        ("{head} was married to {tail}", True),
        ("{head} worked for {tail}", True),
        ("{head} runs {tail}", True),
        ("The capital of {head} is {tail}", True),
        ("{head} was born in {tail}", False),
        ("{head} wrote {tail}", False),
        ("{head} was written by {tail}", False),
        ("{tail} is a child of {head}", False),
    ],
)
def test_an_event_cannot_end(template, can_end):
    assert build_wording(template, [], LEXICON).can_end == can_end


def test_a_qualifier_gets_the_value_that_belongs_to_the_fact(verifier):
    price = Qualifier("price", "quantity", "{head} acquired {tail} for {value}")
    for _, expected, text in PRICE_CASES:
        value = read_qualifier(build_fact(text, "acquired"), price, verifier, "en")
        expected_id = None if expected == "-" else f"value:quantity:{expected} USD"
        assert (value and value.value_id) == expected_id, text
    city = Qualifier("city", "city", "{head} married {tail} in {value}")
    fact = build_fact("[Ann Roe], a native of <Paris>, wed {Tom Fay} in <Rome>.", "married")
    assert read_qualifier(fact, city, verifier, "en").value_id == "Rome"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It sank last year.", ["2014"]),
        ("It sank on Tuesday, and was raised yesterday.", ["2015-09-08", "2015-09-09"]),
        ("It sank on Thursday.", ["2015-09-10"]),
        ("It sank last Thursday.", ["2015-09-03"]),
        ("It will sail on Monday.", ["2015-09-14"]),
        ("It sank twenty-one years ago.", ["1994"]),
        ("It sank last September.", ["2014-09"]),
        ("It sank in November.", ["2014-11"]),
        ("It is in dock until November.", ["2015-11"]),
        ("It sank on 5 March.", ["2015-03-05"]),
        ("It was launched in 1911. It sank in April.", []),
        ("It sank on Monday, 15 April 1912.", []),
        ("It sank in the last year of the war.", []),
        ("He played for Sheffield Wednesday.", []),
    ],
)
def test_relative_dates_count_from_the_document(text, expected):
    assert [span.value.lexical for span in find_relative_dates(text, DOCUMENT_DATE)] == expected
    assert find_relative_dates(text, None) == []


@pytest.mark.parametrize("date", [datetime.date.min, datetime.date.max])
def test_a_placeholder_date_resolves_nothing(date):
    assert find_relative_dates("It sank last Monday, on Friday or next year.", date) == []
