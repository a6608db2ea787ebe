"""The entity linker on a real store. The recogniser's spans are marked in the text: [Ada|PER]."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from factmill.execution.job import Job
from factmill.layout import Layout
from factmill.linking.linker import DROPPED, Linker
from factmill.linking.recognised.entity_classes import GENERIC_TYPES
from factmill.linking.recognised.linker import EntityLinker
from factmill.linking.recognised.spans import NameSpan
from factmill.settings import Settings
from factmill.storage.discovery import LinkerConfig, build_link_weights
from factmill.tasks.link.kb_changes import create_discovery_index
from factmill.tasks.link.kb_view import KbView
from factmill.tasks.pipeline import PREPARE
from tests.helpers import write_file

ENTITIES = """id,name,type,description
chile,Chile,country|sovereign state,
usa,United States of America,country|sovereign state,
spanish,Spanish,language,
spain,Spain,country|sovereign state,
friday,Friday,film,
asia-band,Asia,musical group,
asia,Asia,continent,
tarn,Tarnwick,city,
ada,Ada Voss,human,
walter,Walter Grimsdale,human,
norvane,Norvane Motors,company,automobile maker in Chile
club,FC Tarnwick,football club,
labour-cl,Labour Front,political party,party in Chile
labour-es,Labour Front,political party,party in Spain
board,National Fisheries Board,agency,agency in Chile
painter,painter,profession,
orlen,Orlen,city,city in Ohio
thaw,The Thaw,film,1984 film
"""


@pytest.fixture(scope="module")
def link_text(tmp_path_factory):
    root = tmp_path_factory.mktemp("linker")
    write_file(root / "kb/entities.csv", ENTITIES)
    write_file(root / "kb/triples.csv", "head,relation,tail\n")
    write_file(root / "corpus/a.txt", "Nothing.")
    Layout(root).private.mkdir()
    job = Job(Layout(root), Settings())
    for stage in PREPARE:
        stage(job)
    weights = build_link_weights(name_shift=2)
    config = LinkerConfig(weights, new_entity_types=GENERIC_TYPES, links_common_nouns=False)
    with job.open_store() as store:
        create_discovery_index(store, "en")
        kb = KbView(job.settings, store.lookup, preload=True)
        matcher = kb.get_matcher(["any text"])
        linker = EntityLinker(config, matcher, kb.find_derived_names, None, lambda *_: None)

        def link(marked_text):
            text, spans = "", []
            for plain, name, label in re.findall(r"([^\[]*)(?:\[([^|]+)\|(\w+)\])?", marked_text):
                text += plain + name
                if name:
                    spans.append(NameSpan(len(text) - len(name), len(text), {label: 1.0}, 1, label))
            return text, linker.link(text, spans, Linker(matcher).link_mentions(text))

        yield link


def describe_mentions(text, mentions):
    return [(text[m.start : m.end], m.name or m.entity_id) for m in mentions if m.entity_id]


@pytest.mark.parametrize(
    ("marked_text", "expected"),
    [
        ("On Friday a painter left.", []),
        ("She toured [Asia|LOC].", [("Asia", "asia")]),
        ("The band [Asia|ORG] played.", [("Asia", "asia-band")]),
        ("A [Spanish|MISC] firm and a [U.S.|LOC] one.", [("Spanish", "spain"), ("U.S.", "usa")]),
        ("A [Peruvian-born|MISC] cook.", [("Peruvian", "Peru")]),
        ("We met [Reid Tarnwick|PER].", [("Reid Tarnwick", "Reid Tarnwick")]),
        ("We met [Ada K. Voss|PER].", [("Ada K. Voss", "ada")]),
        ("[Dr. Ada Voss|PER] came. Then Voss left.", [("Ada Voss", "ada"), ("Voss", "ada")]),
        ("[Walter Grimsdale|PER] Jr. came.", [("Walter Grimsdale Jr.", "Walter Grimsdale Jr.")]),
        ("[Trevor|PER] [Manuel|PER] spoke.", [("Trevor Manuel", "Trevor Manuel")]),
        ("[Dmitri Halvane: Well|PER], no.", [("Dmitri Halvane", "Dmitri Halvane")]),
        (
            "[Margaret|PER] “[Peggy|PER]” [Stroud|PER] came.",
            [("Margaret “Peggy” Stroud", "Peggy Stroud")],
        ),
        ("[Zevik|PER] (born [Carl Roe|PER]) sang.", [("Zevik", "Zevik"), ("Carl Roe", "Zevik")]),
        ("[Bo Ek|PER] (also spelled [Bo Eck|PER]).", [("Bo Ek", "Bo Ek"), ("Bo Eck", "Bo Ek")]),
        ("[Bo Ek|PER], better known as [Ada Voss|PER].", [("Bo Ek", "ada"), ("Ada Voss", "ada")]),
        ("[Bo Ek|PER] (born [Tarnwick|LOC], 1950).", [("Bo Ek", "Bo Ek"), ("Tarnwick", "tarn")]),
        ("[Orlen|LOC], [Ohio|LOC] grew.", [("Orlen", "orlen"), ("Ohio", "Ohio")]),
        ("[Orlen|LOC], [Utah|LOC] grew.", [("Orlen", "Orlen"), ("Utah", "Utah")]),
        (
            "[Orlen|LOC], [Utah|LOC] and [Iowa|LOC] grew.",
            [("Orlen", "orlen"), ("Utah", "Utah"), ("Iowa", "Iowa")],
        ),
        ("He made [The Thaw|MISC] in 1984.", [("The Thaw", "thaw")]),
        (
            "[Ida Mae Roe|PER] sang. [Ida Mae|PER] left.",
            [("Ida Mae Roe", "Ida Mae Roe"), ("Ida Mae", "Ida Mae Roe")],
        ),
        ("He wrote in [Spanish|MISC].", [("Spanish", "spanish")]),
        ("He lived in [Spanish|MISC] towns.", [("Spanish", "spain")]),
        ("A [Spanish|MISC]-language paper.", [("Spanish", "spanish")]),
        (
            "Rain in [Tarnwick|LOC] is a 1990 drama film.",
            [("Rain in Tarnwick", "Rain in Tarnwick")],
        ),
        ("It is a film about [Tarnwick|LOC].", [("Tarnwick", "tarn")]),
        ("She sang “Back to [Asia|LOC]” twice.", [("Back to Asia", "Back to Asia")]),
        ("The band [Asia|LOC] played.", [("Asia", "asia-band")]),
        ("In [Chile|LOC], [Labour Front|ORG]", [("Chile", "chile"), ("Labour Front", "labour-cl")]),
        ("In [Spain|LOC], [Labour Front|ORG]", [("Spain", "spain"), ("Labour Front", "labour-es")]),
        (
            "The [Harbour Pilots Union|ORG] met. The [HPU|ORG] voted.",
            [("Harbour Pilots Union", "Harbour Pilots Union"), ("HPU", "Harbour Pilots Union")],
        ),
    ],
)
def test_names_are_linked_or_become_new_entities(link_text, marked_text, expected):
    assert describe_mentions(*link_text(marked_text)) == expected


@pytest.mark.parametrize(
    ("marked_text", "entity_count"),
    [
        ("[Ida Mae Roe|PER] sang. [Ida M. Roe|PER] left, and [I. M. Roe|PER] wrote.", 1),
        ("[Ida Mae Roe|PER] sang. Then I. [M. Roe|PER] left.", 1),
        ("[Ida Mae Roe|PER] met [Ida K. Roe|PER].", 2),
        ("[Inés Núñez Roe|PER] sang. [Ines Nunez|PER] left.", 1),
        ("[Osric II|PER] reigned. [Osric|PER] died.", 1),
        ("[Quill Works|ORG] (formerly [Inkwell Partners|ORG]) grew.", 1),
        ("[Quill Works|ORG] (formerly [Inkwell|ORG] property) grew.", 2),
        ("[Bo Ek|PER] (formerly [Inkwell|ORG]) spoke.", 2),
        ("[Night Ferry|MISC], also known as [Dark Water|ORG], flopped.", 1),
        ("[Bo Ek|PER], known as [Inkwell|ORG]'s founder, spoke.", 2),
        ("The [League for Inter-city Rail|ORG] ([LIR|ORG]) met.", 1),
        ("[QWX|ORG] ([Quill Works Export|ORG]) grew.", 1),
        ("[Quill Works|ORG] ([NYSE|ORG]) fell.", 2),
        ("[Osrin|PER] or [Osrinas|PER] was a bishop.", 1),
        ("He said [Osrin|PER] or [Malk|PER] was a bishop.", 2),
        ("[Bo Ek|PER] (Pinyin: [Bu Yek|PER]; born 1950) is a poet.", 1),
        ("[Bo Ek|PER] (coach: [Carl Roe|PER]) is a sprinter.", 2),
        ("[Bo Ek|PER] ([Carl Roe|PER]) is a detective.", 2),
    ],
)
def test_the_names_of_one_entity_are_joined(link_text, marked_text, entity_count):
    assert len({entity for _, entity in describe_mentions(*link_text(marked_text))}) == entity_count


def test_a_derived_name_needs_support_from_the_document(link_text):
    assert describe_mentions(*link_text("The [NFB|ORG] met.")) == [("NFB", "NFB")]
    mentions = describe_mentions(*link_text("In [Chile|LOC], [Norvane|ORG] builds vans."))
    assert mentions[1] == ("Norvane", "norvane")


def test_a_definition_overrules_the_recognised_class(link_text):
    _, (mention,) = link_text("[Tomas Brindle|PER] (stylised) is a 2009 comedy film set at sea.")
    assert mention.type == "misc"


def test_an_ambiguous_link_has_a_lower_confidence(link_text):
    (ambiguous,), (certain,) = (link_text(t)[1] for t in ("[Labour Front|ORG]", "[Ada Voss|PER]"))
    assert ambiguous.candidates == ["labour-cl", "labour-es"]
    assert ambiguous.confidence < 0.5 < 0.9 < certain.confidence


def test_a_work_of_another_year_has_a_lower_confidence(link_text):
    (same,), (other,) = (
        link_text(f"[The Thaw|MISC] opened in {year}.")[1] for year in (1984, 2011)
    )
    assert other.entity_id != "thaw" or other.confidence < same.confidence - 0.1


def test_dropped_spans_have_a_reason(link_text):
    text, mentions = link_text("On Friday a painter met [Reid Tarnwick|PER].")
    assert {text[m.start : m.end]: m.label for m in mentions if m.source == DROPPED} == {
        "Friday": "a day or a month",
        "painter": "a common noun, which no relation takes",
        "Tarnwick": "inside a longer name",
    }


WORDS = st.sampled_from(
    [*["Ada", "Voss", "Ada Voss", "Tarnwick", "Chile", "Spanish", "US-Chile", "Dr.", "Jr.", "NFB"]]
)
PARTS = st.one_of(
    WORDS,
    st.sampled_from(["of", ",", ".", "(", "\n\n", "“", "-based"]),
    st.builds("[{} {}|{}]".format, WORDS, WORDS, st.sampled_from(list(GENERIC_TYPES))),
    st.builds("[{}|{}]".format, WORDS, st.sampled_from(list(GENERIC_TYPES))),
)


@given(st.lists(PARTS, max_size=12).map(" ".join))
def test_mentions_are_ordered_and_never_overlap(link_text, marked_text):
    text, mentions = link_text(marked_text)
    offsets = [offset for m in mentions if m.source != DROPPED for offset in m[:2]]
    assert offsets == sorted(offsets)
    assert all(0 <= m.start < m.end <= len(text) for m in mentions if m.source != DROPPED)
