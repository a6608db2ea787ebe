import random

import numpy as np
import pytest
from scipy.special import expit

from factmill.models.extractor.pretrained import load_pretrained_encoder
from factmill.models.tagger.calibration import (
    MAX_LABEL_FREQUENCY,
    ValidationResult,
    calibrate_config,
    fit_confidence,
)
from factmill.models.tagger.first_names import infer_first_name_genders
from factmill.models.tagger.plan import AnnotatedText, NameAnnotation, substitute_frequent_names
from factmill.models.tagger.tagger import TaggerConfig
from factmill.settings.presets import MINILM


@pytest.mark.parametrize("share", [0.3, 0.95])
def test_confidence_is_calibrated_whatever_share_of_the_names_the_kb_lists(share):
    draw = np.random.default_rng(0)
    logits = draw.normal(1, 4, 20_000)
    listed = draw.random(len(logits)) < share * expit(0.7 * logits - 1)
    slope, intercept, actual = fit_confidence(list(zip(expit(logits), listed, strict=True)))
    assert slope == pytest.approx(0.7, abs=0.1)
    assert intercept == pytest.approx(-1, abs=0.15)
    assert actual == pytest.approx(min(share, MAX_LABEL_FREQUENCY), abs=0.03)


@pytest.mark.parametrize(("foresight", "later"), [(0, 1), (0.5, 0.6), (1, 0.2)])
def test_a_name_that_the_kb_lacks_loses_odds_as_far_as_the_kb_would_list_it(foresight, later):
    trial = ValidationResult(name_count=100, recall=0.7, slope=1, intercept=0, label_frequency=0.8)
    learned = calibrate_config(TaggerConfig([], []), trial, foresight)
    odds = np.exp(learned.intercept)
    assert (odds, odds * learned.passed_over) == pytest.approx((later, 0.2), abs=0.001)


@pytest.mark.parametrize("seed", range(5))
def test_frequent_name_is_substituted_by_names_of_its_type(seed):
    drugs, ills = ["aspirin"] * 200 + ["tin", "acetic acid"], ["gout", "a cold"] * 101
    texts = [
        AnnotatedText(
            f"So {drug} cures {ill}.",
            [
                NameAnnotation(3, index, "drug"),
                NameAnnotation(index + 7, index + 7 + len(ill), "ill"),
            ],
        )
        for drug, ill in zip(drugs, ills, strict=True)
        for index in [3 + len(drug)]
    ]
    varied = substitute_frequent_names(texts, random.Random(seed))
    surface_forms = [[text[name.start : name.end] for name in names] for text, names in varied]
    assert [text for text, _ in varied] == [
        f"So {drug} cures {ill}." for drug, ill in surface_forms
    ]
    assert [set(column) for column in zip(*surface_forms, strict=True)] == [set(drugs), set(ills)]
    assert [drug for drug, _ in surface_forms[-2:]] == drugs[-2:]
    assert sum(drug == "aspirin" for drug, _ in surface_forms) < 110


def test_only_a_trained_encoder_tells_the_gender_of_first_names(tiny_encoder):
    genders = infer_first_name_genders(*load_pretrained_encoder(MINILM, 1))
    names = dict.fromkeys(["isabel", "astrid", "olga", "ruth", "nadia", "lucy"], "female")
    names |= dict.fromkeys(["fernando", "ivan", "hans", "albert", "omar", "eric"], "male")
    known = {name: genders[name] for name in [*names, "standard", "royal"] if name in genders}
    assert known.items() <= names.items()  # A name may be unknown, but is never wrong.
    assert len(known) >= 8
    assert infer_first_name_genders(*load_pretrained_encoder(str(tiny_encoder))) == {}
