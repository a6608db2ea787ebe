import re
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from factmill.linking.discovery.coreference import CoreferenceResolver
from factmill.linking.linker import LinkedSpan
from factmill.linking.passages import Splitter
from factmill.linking.profiles import Profile
from factmill.settings.linking import PassageSettings
from factmill.tasks.link.mentions import is_title_only_word

KB = {
    "ada": ("Ada Lovelace", "person"),
    "will": ("William King", "person"),
    "charles": ("Charles Babbage", "mathematician"),
    "kim": ("Kim Voss", "person"),
    "lee": ("Lee Marrow", "person"),
    "acme": ("Acme", "company"),
    "norvane": ("Norvane", "company"),
    "mirel": ("Mirel", "misc"),
    "drug": ("zorafen", "chemical"),
    "rome": ("Rome", "city"),
    "germany": ("Germany", "country"),
}
# Each surface form's mention, without offsets.
MENTIONS = {name.lower(): LinkedSpan(0, 0, key, "name") for key, (name, _) in KB.items()} | {
    "german": LinkedSpan(0, 0, "germany", "demonym"),
    "orla quist": LinkedSpan(0, 0, "new:orla", "tagger", label="PER", name="Orla Quist"),
    "tom ford": LinkedSpan(0, 0, "new:brand", "tagger", label="ORG", name="Tom Ford"),
}
NAME = re.compile(rf"\b(?:{'|'.join(MENTIONS)})\b", re.IGNORECASE)
# A model's list of first names also holds some common words.
GENDERS = {"ada": "female", "she": "female"} | dict.fromkeys(
    ["william", "charles", "tom", "he"], "male"
)
SPLITTER = Splitter(PassageSettings())


def get_profile(mention):
    name, entity_type = KB.get(mention.entity_id, (mention.name or "", ""))
    return Profile.from_types([entity_type], [], name)


def resolve_mentions(text):
    names = [
        MENTIONS[match[0].lower()]._replace(start=match.start(), end=match.end())
        for match in NAME.finditer(text)
    ]
    starts = SPLITTER.find_sentence_starts(text, [])
    return names, CoreferenceResolver(GENDERS).resolve_anaphors(text, names, starts, get_profile)


def format_links(text):
    return " ".join(f"{text[m.start : m.end]}={m.entity_id}" for m in resolve_mentions(text)[1])


THIRD_PERSON_CASES = [
    ("Ada Lovelace met William King. She liked his work.", "She=ada his=will"),
    ("William King met Charles Babbage. He thanked him.", "He=will him=charles"),
    ("Charles Babbage sang. He left.", "He=charles"),
    ("Kim Voss sang. She left, and he stayed.", "She=kim"),
    ("Kim Voss met his wife Lee Marrow. She sang.", "his=kim She=lee"),
    ("William King sang. Tom Unknown danced. He left.", ""),
    ("She sang. Ada Lovelace saw her in Rome.", ""),
    ("Ada Lovelace sang. " + "The rain fell. " * 300 + "She left Rome.", "She=ada"),
    ("Acme is in Rome. It makes rope. Its owner left.", "It=acme Its=acme"),
    ("Acme is in Rome. It is likely that rope sells.", ""),
    ("Ada Lovelace saw Rome. It rained.", ""),
    ("Acme is in Rome. The firm sold rope to the city.", "The firm=acme the city=rome"),
    ("Acme is in Rome. The company town is near the city of Ostia.", ""),
    ("She worked for Acme and for Norvane. The company grew.", ""),
    ("Mirel is a 1999 Danish film by Kim Voss. The movie won.", "The movie=mirel"),
    ("Rome is old. In Spain the city is Mirel.", ""),
    ("We gave zorafen. The drug caused fever.", "The drug=drug"),
    ("During her trip, Ada Lovelace met William King.", "her=ada"),
    ("William King sang. A man in the hall said that he was bored.", ""),
    ("Orla Quist sang. She left.", "She=new:orla"),
    ("Tom Ford makes suits. He left. The company grew.", ""),
    ("Tom Ford makes suits. It grew.", "It=new:brand"),
    ("Acme said it would sell its plant.", "it=acme its=acme"),
    ("Acme makes rope. Founded in 1900, it employs ten people.", "it=acme"),
    ("Acme shares fell. It was a shock.", ""),
    ("Rome is the largest city of Germany. The city grew.", "The city=rome"),
    ("In Rome, the firm opened a shop. The firm grew.", ""),
]
APPOSITION_CASES = [
    ("Acme, a subsidiary of Norvane, sells rope. It was sold.", "It=acme"),
    ("Acme, a subsidiary of Norvane, sells rope. The company grew.", "The company=acme"),
    ("Acme, a subsidiary of Norvane, sells rope. The subsidiary grew.", "The subsidiary=acme"),
    ("Acme, which Norvane owns, sells rope. It grew.", "It=acme"),
    ("Acme (formerly Norvane) sells rope. The firm grew.", "The firm=acme"),
    ("A subsidiary of Norvane, Acme sells rope. It grew.", "It=acme"),
    ("Zorbo, a subsidiary of Norvane, sells rope. It grew. The company moved.", ""),
    ("Zorbo, which Norvane owns, sells rope. It grew.", ""),
    ("Kim Voss, a friend of Ada Lovelace, sang. She left.", "She=kim"),
    ("In Rome, the firm Acme sells rope. It grew.", "It=acme"),
]
SUBORDINATE_CLAUSE_CASES = [
    (
        "William King was a clerk in Rome, where Charles Babbage ran his shop. He left.",
        "his=charles He=will",
    ),
    (
        "William King stayed in Rome until Charles Babbage sold his house. He then moved.",
        "his=charles He=will",
    ),
    (
        "Kim Voss took charge of the firm when Ada Lovelace resigned. She doubled its sales.",
        "She=kim",
    ),
    ("Ada Lovelace stayed in Rome while Charles Babbage travelled. He wrote often.", "He=charles"),
    ("Acme grew after Charles Babbage joined. He left.", "He=charles"),
]
DEMONYM_CASES = [
    ("German firm Acme sells rope. It grew.", "It=acme"),
    ("German is spoken there. It is old. The country grew.", ""),
]
QUOTATION_CASES = [
    ("Kim Voss met William King. “I was born in Rome,” Kim Voss told him.", "I=kim him=will"),
    ('"I founded my firm," said Kim Voss.', "I=kim my=kim"),
    ("'I'm Acme's founder,' Kim Voss said. 'It pays me.'", "I=kim me=kim"),
    ('Kim Voss told Lee Marrow: "I founded Acme."', "I=kim"),
    ('Ada Lovelace met William King. "I founded Acme," she said.', "I=ada she=ada"),
    ('"Acme is small," said its founder, Kim Voss, "but I like rope."', "I=kim"),
    ('"I left," Kim Voss, a friend of Lee Marrow, said.', "I=kim"),
    ('"I left," Kim Voss of Acme said.', "I=kim"),
    ('"I left," according to Kim Voss.', "I=kim"),
    ('Kim Voss met Lee Marrow, who said: "I left."', "I=lee"),
    ('Kim Voss met Lee Marrow and said, "I left."', "I=kim"),
    ('Kim Voss said: "I came.\n\n"I saw.\n\n"I left."', "I=kim I=kim I=kim"),
    ('"I left," Kim Voss said. Lee Marrow said: "I stayed."', "I=kim I=lee"),
    ('"Why did I leave?" Kim Voss asked.', "I=kim"),
    ("Kim Voss said: \"Lee Marrow told me, 'I left.' I stayed.\"", "me=kim I=lee I=kim"),
    ('Charles Babbage sang. "He sings well," William King said.', "He=charles"),
    ('Kim Voss said: "I was born before World War I."', "I=kim"),
    ('"I left," a spokesman for Kim Voss said.', ""),
    ('"I left," said a spokesman for Kim Voss.', ""),
    ('"I left," said Kim Voss\'s lawyer.', ""),
    ('"I left," Kim Voss\'s lawyer said.', ""),
    ('"I left," the driver told Kim Voss.', ""),
    ('Kim Voss was told: "I left."', ""),
    ('"Why?" Kim Voss asked. "I was bored."', ""),
    ('"Go," Kim Voss said.\n\n"I will not."', ""),
    ('Kim Voss said that the driver shouted "I quit".', ""),
    ('Kim Voss said "no". I left.', ""),
    ("Kim Voss sang. I left.", ""),
]
TRANSCRIPT_CASES = [
    ("Kim Voss: Well, I founded Acme.", "I=kim"),
    ("Lee Marrow: I wonder.\nKim Voss: Well, I founded my firm.", "I=lee I=kim my=kim"),
    ("Lee Marrow: Can I ask? Kim Voss: I founded Acme.", "I=lee I=kim"),
    ("Kim Voss: I sang.\nInterviewer: I danced.\nZed Unknown: I left.", "I=kim"),
    ("Kim Voss joins us.\nQ: May I?\nVOSS: I sang.\nQ: And?\nKV: I left.", "I=kim I=kim"),
    ("Q: Why?\n\nKim Voss: I sang.\n\nThen I left.\n\nQ: I see.", "I=kim I=kim"),
    ("[00:01:02] Kim Voss (Acme): I sang.\nLee Marrow, host: I danced.", "I=kim I=lee"),
    ("Kim Voss: Well. One more thing here: I left.", "I=kim"),
    ('Kim Voss: My boss said "I quit".', "My=kim"),
    ("Charles Babbage sang.\nWilliam King: He is my friend.", "He=charles my=will"),
    ("Kim Voss: a life\n\nI read this book.", ""),
    ("Ada Lovelace: She wrote a program.\nWilliam King: He was an earl.", "She=ada He=will"),
    ("Letter to Kim Voss: I left.", ""),
]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *THIRD_PERSON_CASES,
        *APPOSITION_CASES,
        *SUBORDINATE_CLAUSE_CASES,
        *DEMONYM_CASES,
        *QUOTATION_CASES,
        *TRANSCRIPT_CASES,
    ],
    ids=lambda value: value[:70],
)
def test_anaphors_resolve_in_any_casing(text, expected):
    assert format_links(text) == expected
    assert format_links(text.upper()).lower() == expected.lower()
    assert format_links(text.lower()) == expected.lower()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Rome is old. In Spain the city is Toledo.", ""),
        ("Acme sells rope. IT grew fast.", ""),
        ('Kim Voss said: "I studied ME with I. M. Pei, i.e. at home."', "I=kim"),
        ('Kim Voss wrote "I Walk Alone" in Rome.', ""),
        ("\u0130zmir is far. Kim Voss sang. She left.", "She=kim"),
    ],
)
def test_capitalisation_disambiguates_in_mixed_case(text, expected):
    assert format_links(text) == expected


def test_source_names_the_type_of_anaphor():
    _, mentions = resolve_mentions('Acme grew. It hired. The firm won. "I left," Kim Voss said.')
    assert [mention.source for mention in mentions] == ["pronoun", "description", "pronoun"]


FRAGMENTS = [*MENTIONS, "I", "he", "her", "it", "its", "said", "told", "and", "of", "the"]
FRAGMENTS += ["company", "mother"]
FRAGMENTS += [*"\"'“”.,:(?\n\u0130", "\n\n", " ", " ", " "]


@given(st.lists(st.tuples(st.sampled_from(FRAGMENTS), st.sampled_from(["", " "])), max_size=40))
def test_anaphors_are_ordered_disjoint_and_refer_to_named_entities(fragments):
    names, mentions = resolve_mentions("".join(map("".join, fragments)))
    assert mentions == sorted(mentions)
    spans = sorted((mention.start, mention.end) for mention in [*names, *mentions])
    assert all(first[1] <= second[0] for first, second in pairwise(spans))
    named_ids = {name.entity_id for name in names if name.source != "demonym"}
    assert {mention.entity_id for mention in mentions} <= named_ids


def test_one_word_in_a_title_is_no_new_entity_unless_the_text_has_it():
    new, known = LinkedSpan(0, 6, "provisional:1", "tagger"), LinkedSpan(0, 6, "rome", "name")
    assert is_title_only_word(new, "Cubism", "He developed cubism.")
    assert not is_title_only_word(new, "Mirel", "She wrote Mirel.")
    assert not is_title_only_word(new, "Ada Voss", "She sang.")
    assert not is_title_only_word(known, "Rome", "It is old.")
