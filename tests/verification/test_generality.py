"""Each template's generality, by the real teacher."""

import torch

from factmill.models.verifier.entailment import EntailmentVerifier
from factmill.settings.presets import TEACHER
from factmill.verification.generality import MAX_PREMISE_TEMPLATES, measure_generality

TEMPLATES = {
    "made_by": "{head} was made by {tail}",
    "painted_by": "{head} was painted by {tail}",
    "built_by": "{head} was built by {tail}",
    "buried_in": "{head} is buried in {tail}",
}


def test_a_template_that_others_entail_is_more_general():
    teacher = EntailmentVerifier(TEACHER, torch.device("cpu"))
    generality = measure_generality(TEMPLATES, list(TEMPLATES), teacher)
    assert generality["made_by"] > 0.6 > generality["painted_by"]
    assert generality["buried_in"] < 0.1
    assert measure_generality({"only": "{head} met {tail}"}, ["only"], teacher) == {"only": 0}


def test_the_questions_for_one_relation_are_bounded():
    questions = []

    def entail_all(batch):
        questions.extend(batch)
        return [9.0] * len(batch)

    templates = {str(index): f"{{head}} has link {index} to {{tail}}" for index in range(500)}
    measure_generality(templates, ["7"], entail_all)
    assert 0 < len(questions) <= 2 * MAX_PREMISE_TEMPLATES
