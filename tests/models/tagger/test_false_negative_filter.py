import random

import pytest
from wordfreq import top_n_list

from factmill.models.extractor.pretrained import load_pretrained_encoder
from factmill.models.tagger.false_negative_filter import MIN_COUNT, find_probable_names
from factmill.models.tagger.plan import AnnotatedText, NameAnnotation, build_tagger_spec
from factmill.models.tagger.tagger import Tagger, TaggerConfig
from factmill.models.tagger.training import LAYERS
from factmill.settings.presets import MINILM

STEMS = ["ato", "bex", "cari", "dol", "fenta", "lora", "mida", "nor", "pra", "sul", "tri", "vera"]
ENDINGS = ["zepam", "olol", "mycin", "pril", "statin", "azole", "dipine", "caine", "oxetine", "mab"]
DRUGS = [stem + ending for stem in STEMS for ending in ENDINGS]
EVERYDAY = top_n_list("en", 600)


@pytest.fixture(scope="module")
def tagger():
    return Tagger(*load_pretrained_encoder(MINILM, LAYERS), TaggerConfig(["drug"], ["drug"])).eval()


def build_corpus(listed):
    """Each word recurs. Its context plays no part."""
    texts = [
        AnnotatedText(w, [NameAnnotation(0, len(w), "drug")] * (w in listed))
        for w in DRUGS + EVERYDAY
    ]
    return texts * MIN_COUNT


@pytest.mark.parametrize("seed", range(3))
def test_unlisted_names_are_distinguished_from_common_words(tagger, seed):
    listed = random.Random(seed).sample(DRUGS, len(DRUGS) // 2)
    lacked, actual = set(DRUGS) - set(listed), find_probable_names(tagger, build_corpus(listed))
    assert len(actual & lacked) > 0.7 * len(lacked)
    assert len(actual - lacked) < 0.1 * len(actual)


@pytest.mark.parametrize("listed", [DRUGS, DRUGS[:1]])
def test_complete_or_nearly_empty_kb_flags_no_word(tagger, listed):
    assert find_probable_names(tagger, build_corpus(listed)) == set()


@pytest.mark.parametrize("seed", range(3))
def test_indistinguishable_names_flag_no_word(tagger, seed):
    listed = random.Random(seed).sample(DRUGS + EVERYDAY, 240)
    assert find_probable_names(tagger, build_corpus(listed)) == set()


def test_probable_name_is_not_a_negative_example(tagger):
    text = "Take atopril or bexolol daily."
    plan = build_tagger_spec(
        tagger, [AnnotatedText(text, [NameAnnotation(5, 12, "drug")])], {"bexolol", "atopril"}, 0
    )
    (example,) = plan.epochs[0][0]
    spans = zip(example.chunk.starts, example.chunk.ends, example.weights, strict=True)
    assert {text[start:end] for start, end, weight in spans if not weight} == {"bexolol"}
