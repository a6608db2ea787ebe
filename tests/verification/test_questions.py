"""Templates, premises, budgets and the teacher's labels, with a verifier that follows a rule."""

import doctest
import re

import numpy as np
import pyarrow as pa
import pytest

from factmill.linking.recognised import candidates, entity_classes, lexicon
from factmill.models.extractor.inputs import Example
from factmill.text_models.passage_inputs import build_passages
from factmill.verification import templates
from factmill.verification.active_learning import TrainingPassage
from factmill.verification.config import VerificationConfig
from factmill.verification.premises import PassageText
from factmill.verification.scoring import PassageScorer, PassageScores, Relation
from factmill.verification.teaching import Teacher
from factmill.verification.template_choice import choose_templates

BORN_IN = Relation("born_in", "{head} was born in {tail}", ["born in"], is_trained=True)
UNREAD = PassageScores(*np.zeros((3, 0), np.int64), *np.zeros((3, 0)))


def build_row(marked_text):
    """[text] is a head and {text} a tail. "[She=Ada]" gives the entity's name."""
    text, mentions, entities = "", [], {}
    for number, sentence in enumerate(re.split(r"(?<=\.) ", marked_text)):
        start, own = len(text), []
        for part in re.split(r"([\[{].*?[\]}])", sentence):
            surface_form, _, name = part.strip("[]{}").partition("=")
            if part[:1] in ("[", "{"):
                name, is_head = name or surface_form, part[0] == "["
                own.append((len(text), len(text) + len(surface_form), name))
                roles = {"head_relations": [0] * is_head, "tail_relations": [0] * (not is_head)}
                entities[name] = {"id": name, "name": name, "types": [], **roles}
            text += surface_form
        keys = ["start_char", "end_char", "entity_id", "sentence", "sentence_start", "sentence_end"]
        mentions += [dict(zip(keys, (*m, number, start, len(text)), strict=True)) for m in own]
        text += " "
    row = {"passage_id": text, "text": text, "context": "", "mentions": mentions}
    return row | {"entities": list(entities.values())}


def build_text(marked_text):
    return PassageText(build_row(marked_text), "en")


def build_training_passage(marked_text, is_labelled):
    row = build_row(marked_text)
    (passage,) = build_passages(pa.Table.from_pylist([row]), ["born_in"], [])
    passage.examples = [Example(0, 1, [0] * is_labelled, 1)]
    return TrainingPassage(passage, PassageText(row, "en"))


def verify_verbatim(questions):
    return [7.0 if claim[:-1] in premise else -7.0 for premise, claim in questions]


@pytest.mark.parametrize("module", [templates, candidates, entity_classes, lexicon])
def test_doctests_hold(module):
    failed, attempted = doctest.testmod(module)
    assert (failed, bool(attempted)) == (0, True)


@pytest.mark.parametrize(
    ("marked_text", "indexes", "expected"),
    [
        (
            "[Ada] sang. [She=Ada] was born in {Rome}.",
            (1, 2),
            ("Ada was born in Rome.", "Ada was born in Rome."),
        ),
        (
            "[Her=Ada] mother was born in {Rome}.",
            (0, 1),
            ("Ada's mother was born in Rome.", "Ada was born in Rome."),
        ),
        (
            "[Ada] is a {Chilean=Republic of Chile} poet.",
            (0, 1),
            ("Ada is a Chilean poet.", "Ada was born in Chile."),
        ),
        (
            "[Ada] (1901) sang. It rained. Born in {Rome}, then.",
            (0, 1),
            ("Ada sang. Born in Rome, then.", "Ada was born in Rome."),
        ),
    ],
)
def test_a_question_names_what_its_mentions_stand_for(marked_text, indexes, expected):
    assert build_text(marked_text).build_question(BORN_IN.template, *indexes) == expected


def test_a_premise_is_bounded_in_a_long_sentence():
    filler = "word " * 500
    premise, _ = build_text(f"{filler}[Ada] {filler}{{Rome}} {filler}").build_question(
        "{head}", 0, 1
    )
    assert len(premise) < 550
    assert re.search("Ada.*Rome", premise)


def test_only_the_best_candidates_are_verified_and_scores_ignore_other_passages():
    questions = []

    def verify(batch):
        questions.extend(batch)
        return verify_verbatim(batch)

    scorer = PassageScorer(VerificationConfig("rule"), [BORN_IN], verify, budget=3)
    crowded = build_text("[Ada] was born in {Rome} and saw {Oslo}, {Bern}, {Riga} and {Lima}.")
    (alone,) = scorer.score_passages([crowded], [UNREAD])
    assert len(questions) == 3
    assert alone.tail_mention[alone.logit.argmax()] == 1
    _, beside = scorer.score_passages([build_text("[Bo] left {Rome}."), crowded], [UNREAD] * 2)
    assert beside.logit.tolist() == alone.logit.tolist()


def score_entailed_tails(marked_text):
    config = VerificationConfig("rule", is_kb_consistent=False)
    scorer = PassageScorer(config, [BORN_IN], lambda questions: [7.0] * len(questions), budget=3)
    (scores,) = scorer.score_passages([build_text(marked_text)], [UNREAD])
    return scores.logit.max()


def test_another_entailed_tail_lowers_a_score_unless_both_are_in_one_list():
    alone = score_entailed_tails("[Ada] was born in {Rome}.")
    assert score_entailed_tails("[Ada] was born in {Rome} and {Oslo}.") == pytest.approx(alone)
    assert score_entailed_tails("[Ada] was born in {Rome} near {Oslo}.") < alone - 0.5


def test_a_relation_with_many_labels_is_left_to_the_reader():
    config = VerificationConfig("rule", reader_weights={"born_in": 0.9})
    scorer = PassageScorer(config, [BORN_IN], pytest.fail, budget=3)
    read = PassageScores(*np.array([[0], [1], [0]]), *np.array([[2.5], [2.5], [np.nan]]))
    (scores,) = scorer.score_passages([build_text("[Ada] was born in {Rome}.")], [read])
    assert scores.logit.tolist() == [2.5]


def label_passages(stated_are_labelled):
    passages = [
        build_training_passage(f"[P{index}] {verb} {{C{index}}}.", is_labelled)
        for index in range(20)
        for verb, is_labelled in [("was born in", stated_are_labelled), ("visited", index < 5)]
    ]
    teacher = Teacher(verify_verbatim, VerificationConfig("rule"), [BORN_IN], seed=0)
    labelled, config = teacher.label_passages(passages, {"born_in": 0.2})
    return {passage.text.strip(): passage.examples[0] for passage in labelled}, config


def test_the_teacher_replaces_the_labels_of_an_inconsistent_kb():
    examples, config = label_passages(stated_are_labelled=False)
    assert (config.is_kb_consistent, config.reader_weights) == (False, {})
    accidental, stated = examples["P0 visited C0."], examples["P0 was born in C0."]
    assert accidental.labels == stated.labels == []
    assert accidental.soft_labels[0] < 0.2 < 0.8 < stated.soft_labels[0]
    assert config.lexical_weights["born_in"]["< between visit"] < 0


def test_the_labels_of_a_consistent_kb_are_kept():
    examples, config = label_passages(stated_are_labelled=True)
    assert (config.is_kb_consistent, config.reader_weights) == (True, {"born_in": 0.2})
    assert examples["P0 was born in C0."].labels == examples["P0 visited C0."].labels == [0]


def test_aligned_examples_determine_the_direction_of_a_derived_template():
    passages = [
        build_training_passage(f"The mentor of {{T{index}}} is [H{index}].", is_labelled=False)
        for index in range(4)
    ]
    for item in passages:
        item.for_reader.examples = [Example(1, 0, [0], 1)]
    row = {"relation": "r", "name": "mentor", "aliases": [], "is_symmetric": False}
    row |= {"description": None, "template": None}
    chosen = choose_templates([row], [("", "")], passages, verify_verbatim)
    assert chosen == {"r": "The mentor of {tail} is {head}"}


def test_a_symmetric_triple_is_asked_once_and_does_not_compete_with_itself():
    row, questions = build_row("[Ada] married [Bo]."), []
    for entity in row["entities"]:
        entity["tail_relations"] = [0]

    def verify(batch):
        questions.extend(batch)
        return [7.0] * len(batch)

    def score_rows(is_symmetric):
        relation = Relation("wed", "{head} married {tail}", [], True, is_symmetric=is_symmetric)
        scorer = PassageScorer(VerificationConfig("rule"), [relation], verify, budget=3)
        return scorer.score_passages([PassageText(row, "en")], [UNREAD])[0].logit

    (symmetric_logit,) = score_rows(is_symmetric=True)
    assert len(questions) == 1
    assert symmetric_logit > max(score_rows(is_symmetric=False)) + 0.4


def test_a_reader_with_few_labels_does_not_veto_a_verified_statement():
    config = VerificationConfig("rule", reader_weights={"born_in": 0.35})
    scorer = PassageScorer(config, [BORN_IN], verify_verbatim, budget=3)
    texts = [build_text("[Ada] was born in {Rome}."), build_text("[Ada] was not born in {Rome}.")]
    stated, denied = scorer.score_passages(texts, [UNREAD] * 2)
    assert stated.logit.max() > 1 > -2 > denied.logit.max(initial=-5)
