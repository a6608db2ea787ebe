import re
from itertools import combinations, zip_longest

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from factmill.formats.records import Span
from factmill.linking.layout import build_layout_premise, find_block_boundaries
from factmill.linking.passages import Splitter
from factmill.settings.linking import PassageSettings
from tests.sql.literal import fetch_rows, run_sql_file

TABLE = """| Name | Place of birth | Lives in |
|---|---|---|
| Runa | Pellmouth | Darrowby |
| Jonas | Westerholm | Skelby |
"""
INFOBOX = "# Edda\n\n| Born | 1931; Brevik |\n| Spouse(s) | Lucan |\n\nShe sang in Oslo."
NOVELS = "It rained. Ilse wrote these novels:\n\n- Orchard\n- Winter\n\nOslo is in Norway."
SECTIONS = "# Ilse\n\n## Novels\n\n1. Orchard\n\n# Runa\n\n* Born in: Brevik"


def find_span(text, name):
    return re.search(name, text).span()


@pytest.mark.parametrize(
    ("text", "first", "second", "expected"),
    [
        (TABLE, "Runa", "Pellmouth", "The place of birth of Runa is Pellmouth."),
        (TABLE.replace("\n", "\r\n"), "Jonas", "Skelby", "Jonas lives in Skelby."),
        (TABLE, "Runa", "Westerholm", ""),
        (TABLE, "Runa", "Jonas", ""),
        (
            "Year | Name | Founded by\n1990 | Acme | Runa",
            "Acme",
            "Runa",
            "Acme was founded by Runa.",
        ),
        (
            "+--+--+\n| Name | Role | Firm |\n+==+==+\n| Runa | founder | Acme |\n+--+--+",
            *("Runa", "Acme"),
            "The role of Runa is founder. The firm of Runa is Acme.",
        ),
        (
            "| | Runa | Jonas |\n|-|-|-|\n| Born in | Oslo | Bath |",
            "Jonas",
            "Bath",
            "Jonas was born in Bath.",
        ),
        ("| | Runa | Jonas |\n|-|-|-|\n| Born in | Oslo | Bath |", "Runa", "Bath", ""),
        (INFOBOX, "Edda", "Brevik", "Edda was born in Brevik."),
        (INFOBOX, "Edda", "Lucan", "The spouse of Edda is Lucan."),
        (INFOBOX, "Brevik", "Lucan", ""),
        (INFOBOX, "Lucan", "Oslo", ""),
        (INFOBOX, "Edda", "Oslo", None),
        ("| Edda |\n| Life |\n| Spouse | Lucan |", "Edda", "Lucan", "The spouse of Edda is Lucan."),
        ("| Name | Edda |\n| Spouse | Lucan |", "Edda", "Lucan", "The spouse of Edda is Lucan."),
        ("| Name | Edda |\n|-|-|\n| Born | Oslo |", "Edda", "Oslo", "Edda was born in Oslo."),
        (
            "Children of Edda\n| Name | Birthplace |\n|-|-|\n| Runa | Oslo |",
            *("Edda", "Oslo"),
            "",
        ),
        (
            "# Acme\n| Name | Role |\n|-|-|\n| Runa | founder |",
            *("Acme", "Runa"),
            "Acme. The role of Runa is founder.",
        ),
        (
            "| Founder | Company |\n|-|-|\n| Runa | Acme |",
            *("Runa", "Acme"),
            "The company of the founder Runa is Acme.",
        ),
        ("# Ilse\n## Further reading\n- Winter", "Ilse", "Winter", ""),
        (NOVELS, "Ilse", "Winter", "Ilse wrote these novels: Winter."),
        (NOVELS.replace(" ", "\u00a0"), "Ilse", "Winter", "Ilse wrote these novels: Winter."),
        (NOVELS, "Orchard", "Winter", ""),
        (NOVELS, "Oslo", "Norway", None),
        (SECTIONS, "Ilse", "Orchard", "The novels of Ilse is Orchard."),
        (SECTIONS, "Runa", "Brevik", "Runa was born in Brevik."),
        (SECTIONS, "Ilse", "Brevik", ""),
        (
            "- Ilse wrote:\n  - Orchard\n- Runa wrote:\n  - Winter",
            "Runa",
            "Winter",
            "Runa wrote: Winter.",
        ),
        ("- Ilse wrote:\n  - Orchard\n- Runa wrote:\n  - Winter", "Ilse", "Winter", ""),
        (
            "False claims:\n- Ilse wrote Winter",
            "Ilse",
            "Winter",
            "False claims: Ilse wrote Winter.",
        ),
        ("News\n\n- Ilse wrote Winter.", "Ilse", "Winter", None),
        (
            "Ilse, who had lived in the town for the better part of a year\n- in Oslo - left.",
            "Ilse",
            "Oslo",
            None,
        ),
    ],
)
def test_premise(text, first, second, expected):
    spans = find_span(text, first), find_span(text, second)
    assert build_layout_premise(text, "", *spans) == expected
    assert build_layout_premise(text, "", *reversed(spans)) == expected


def test_boundaries_separate_cells_items_and_headings():
    text = "# Nora\nVelde\n\n| A \\| B | C |\n\n- Nora\n  Velde\n- Rome"
    boundaries = find_block_boundaries(text)
    parts = [text[start:end] for start, end in zip(boundaries[::2], boundaries[1::2], strict=True)]
    assert parts == ["Nora", "A \\| B", "C", "Nora\n  Velde", "Rome"]
    assert find_block_boundaries("Either a | b, or\nNora Velde - who left.") == []


def test_rows_and_items_are_sentences():
    text = "Staff\n| A. Ltd. Yes | B |\n| C | D |\n\n1. One\n2. Two. Three\nEnd"
    starts = Splitter(PassageSettings()).find_sentence_starts(text, [])
    sentences = [text[a:b].strip() for a, b in zip(starts, [*starts[1:], None], strict=True)]
    assert sentences == [
        "Staff",
        "| A. Ltd. Yes | B |",
        "| C | D |",
        "1. One",
        "2. Two.",
        "Three",
        "End",
    ]


def split_windows(text, max_characters=200):
    spans = [Span(*match.span(), match[0]) for match in re.finditer(r"E\d+", text)]
    return list(Splitter(PassageSettings(max_characters=max_characters)).iter_windows(text, spans))


@pytest.mark.parametrize(
    ("header", "line_format", "expected_format"),
    [
        ("| Name | Lives in |\n|-|-|\n", "| E{} | E{} |\n", "{} lives in {}."),
        ("Marriages:\n\n", "- E{} and E{}\n", "Marriages: {} and {}."),
    ],
)
def test_every_window_of_a_long_block_has_its_context(header, line_format, expected_format):
    text = header + "".join(line_format.format(index, index + 1) for index in range(0, 400, 2))
    windows = split_windows(text)
    premises = {
        build_layout_premise(window.text, window.context, first[:2], second[:2])
        for window in windows
        for first, second in combinations(window.mentions, 2)
    }
    assert len(windows) > 10
    assert premises == {""} | {
        expected_format.format(f"E{i}", f"E{i + 1}") for i in range(0, 400, 2)
    }


def test_every_window_of_a_long_list_has_the_mention_that_introduces_it():
    text = "It rained. E0 wrote:\n" + "".join(f"- E{index}\n" for index in range(1, 300))
    premises = {
        build_layout_premise(window.text, window.context, window.mentions[0][:2], mention[:2])
        for window in split_windows(text)
        for mention in window.mentions[1:]
    }
    assert premises == {f"E0 wrote: E{index}." for index in range(1, 300)}


FRAGMENTS = [
    "| ",
    " | ",
    "|",
    "\n",
    "\n",
    "\n\n",
    "- ",
    "  ",
    "# ",
    "|-|-|",
    "1. ",
    ": ",
    ". ",
    "E",
    "word",
]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(FRAGMENTS), min_size=20, max_size=200))
def test_any_text_has_ordered_boundaries_and_symmetric_premises(fragments):
    text = "".join(f"E{i} " if part == "E" else part for i, part in enumerate(fragments))
    boundaries = find_block_boundaries(text)
    assert boundaries == sorted(set(boundaries))
    assert all(0 <= boundary <= len(text) for boundary in boundaries)
    for window in split_windows(text):
        for mention, shift in zip_longest(window.mentions, window.prefix_shifts or [], fillvalue=0):
            assert window.text[mention.start : mention.end] == mention.entity_id
            assert text.startswith(mention.entity_id + " ", window.start + mention.start + shift)
        for first, second in combinations([mention[:2] for mention in window.mentions[:6]], 2):
            premise = build_layout_premise(window.text, window.context, first, second)
            assert premise == build_layout_premise(window.text, window.context, second, first)


@pytest.mark.parametrize(
    ("head_index", "expected"),
    [
        (-2, "| Name | Lives in |\n| E58 | E59 |"),
        (0, "# E100 … \n| Name | Lives in |\n| E58 | E59 |"),
    ],
)
@pytest.mark.parametrize("row_count", [23, 147])
def test_evidence_shows_the_header_with_the_row(head_index, expected, row_count):
    rows = "".join(
        f"| E{index} | E{index + 1} |\n" for index in range(1000, 1000 + 2 * row_count, 2)
    )
    rows = rows.rsplit("\n", 2)[0] + "\n| E58 | E59 |"
    text = f"\n\n# E100\n\n| Name | Lives in |\n|-|-|\n{rows}"
    window = split_windows(text, max_characters=3000)[-1]
    mentions = [m._asdict() | {"start_char": m.start, "end_char": m.end} for m in window.mentions]
    support = {"fact_id": "f", "passage_id": "p", "doc_id": "d", "passage_start": window.start}
    support |= {"head_at": head_index % len(mentions), "tail_at": len(mentions) - 1, "logit": 1.0}
    tables = {
        "support": [support],
        "passages": [window._asdict() | {"passage_id": "p", "mentions": mentions}],
    }
    session = run_sql_file("facts/evidence", tables, max_evidence=3, context_length=300)
    query = (
        "SELECT text, text[head_start + 1 : head_end], text[tail_start + 1 : tail_end], "
        "head_doc_start, tail_doc_start FROM excerpts"
    )
    head = window.mentions[head_index].entity_id
    assert fetch_rows(session, query) == [
        (expected, head, "E59", text.index(head), text.index("E59"))
    ]
