import re

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from factmill.formats.records import Span
from factmill.linking.passages import Splitter, _load_pipeline
from factmill.settings.linking import PassageSettings
from factmill.text_models.passage_inputs import build_passages

SPLITTER = Splitter(PassageSettings(max_characters=200, max_mentions=8))


def find_spans(text, pattern=r"E\d+"):
    return [Span(*match.span(), match[0]) for match in re.finditer(pattern, text)]


def test_no_sentence_ends_inside_a_name():
    text = "Yahoo! Japan hired Dr. Ito. He left.\n\nA heading\n\nMore"
    starts = SPLITTER.find_sentence_starts(text, find_spans(text, "Yahoo! Japan"))
    assert [text[index:].split()[0] for index in starts] == ["Yahoo!", "He", "A", "More"]


@given(st.lists(st.sampled_from(["E1 met E2.", "It rained.", "So did E3!", "\n\n"]), max_size=12))
def test_a_model_reads_the_sentences_that_name_an_entity(sentences):
    text = " ".join(["Quiet.", "E4 saw E5.", *sentences])
    (window,) = Splitter(PassageSettings()).iter_windows(text, find_spans(text))
    mentions = [m._asdict() | {"start_char": m.start, "end_char": m.end} for m in window.mentions]
    entities = [
        {"id": f"E{n}", "types": [], "head_relations": [], "tail_relations": []} for n in range(6)
    ]
    row = {"passage_id": "", "text": window.text, "mentions": mentions, "entities": entities}
    (read,) = build_passages(pa.Table.from_pylist([row]), [], [])
    assert read.text.split() == text.replace("It rained.", "").split()[1:]
    assert [read.text[m.start : m.end] for m in read.mentions] == re.findall(r"E\d", text)


def test_a_text_with_one_entity_has_no_passage():
    assert not list(SPLITTER.iter_windows("E1 and E1.", find_spans("E1 and E1.")))


def test_a_pair_at_the_end_of_a_very_long_text_is_kept():
    text = "Nothing to see here. " * 50_000 + "." * 200_000 + " E1 bought E2."
    (window, *_) = Splitter(PassageSettings()).iter_windows(text, find_spans(text))
    assert window.text.endswith("E1 bought E2.")


def test_a_list_of_names_makes_a_bounded_number_of_pairs():
    text = " ".join(f"E{n}" for n in range(500))
    windows = list(Splitter(PassageSettings()).iter_windows(text, find_spans(text)))
    assert sum(len(window.mentions) ** 2 for window in windows) < 35_000
    assert len({m.entity_id for window in windows for m in window.mentions}) == 500


@given(
    st.lists(st.sampled_from(["E", "E", "word", "café", "ends.", "\n\n", " ", "!"]), max_size=300)
)
def test_windows_are_bounded_and_contain_adjacent_mentions(words):
    text = " ".join(f"E{index}" if word == "E" else word for index, word in enumerate(words))
    result = find_spans(text)
    windows = list(SPLITTER.iter_windows(text, result))
    for window in windows:
        assert window.text == text[window.start : window.start + len(window.text)]
        assert len(window.text) <= 200
        assert len(window.mentions) <= 8
        for mention in window.mentions:
            assert window.text[mention.start : mention.end] == mention.entity_id
            assert mention.sentence_start <= mention.start < mention.end <= mention.sentence_end
    together = [{mention.entity_id for mention in window.mentions} for window in windows]
    for one, other in zip(result, result[1:], strict=False):  # noqa: RUF007
        if other.start - one.end < 30:
            assert any({one.entity_id, other.entity_id} <= ids for ids in together)


@given(st.lists(st.sampled_from([*"a.!?\"')_$-", " ", " ", "Dr.", "U.S.", "3.5", "word", "\t"])))
def test_tokenising_only_around_stops_gives_spacys_sentences(parts):
    text = "It " + "".join(parts[:18])
    tokenizer, sentencizer, _ = _load_pipeline("en")
    preload = sentencizer(tokenizer(text)).sents
    starts = {one.start_char + len(one[0]) * one[0].is_space for one in preload} - {len(text)}
    assert SPLITTER.find_sentence_starts(text, []) == sorted(starts)


@pytest.mark.parametrize(
    "ending",
    [
        ".[4]",
        ".[4][12]",
        ". [4, 7]",
        '."[a]',
        ".[citation needed]",
        ".[^1]",
        "?[2-4]",
        ".¹²",
        ".12,13",
    ],
)
def test_a_sentence_ends_after_its_footnote_marks(ending):
    text = f"She mended boats{ending} He sailed with Dr.[3] Ito for 2.5 Years."
    assert SPLITTER.find_sentence_starts(text, []) == [0, text.index("He")]
