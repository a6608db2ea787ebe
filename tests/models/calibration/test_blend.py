import doctest
import json
import math
from collections import defaultdict

import pytest
import torch

from factmill.models.calibration import blend as blend_module
from factmill.models.calibration.blend import Blend
from factmill.models.calibration.calibration import Estimate, update_verdict_shift
from factmill.models.calibration.completeness import LabelledRanking, estimate_completeness
from factmill.models.calibration.features import GRAPH_FEATURES, MARGIN_FEATURES, POSITION_FEATURES
from factmill.models.calibration.fitting import MIN_MARGIN, POOR_READER_PROBABILITY, fit_blend
from factmill.models.calibration.metrics import compute_average_precision
from factmill.models.extractor.objective import LABEL_WEIGHT
from tests.helpers import ROOT

FEATURES = [*POSITION_FEATURES, *GRAPH_FEATURES, *MARGIN_FEATURES, "repeats"]


def generate_rows(completeness, n=12_000, share_new=0.0):
    """Candidates, of which 30% are true, with a noisy text score and a noisy count."""
    torch.manual_seed(0)
    true, known = torch.rand(n) < 0.3, torch.rand(n) >= share_new
    rows = defaultdict(lambda: torch.zeros(n), {
        # The reader weighs labels more, which raises its logits.
        "text": 3 * true - 2 + 1.5 * torch.randn(n) + math.log(LABEL_WEIGHT),
        "together": 2 * true + torch.randn(n),
        "label": true & known & (torch.rand(n) < completeness),
        "coverage": known,
        "relation_index": torch.ones(n),
        "entities_real": torch.ones(n),
        "is_listed": torch.ones(n),
        "in_training_corpus": torch.full((n,), share_new < 1),
    })  # fmt: skip
    return {name: rows[name].double() for name in [*rows, *FEATURES, "pair_known", "implied"]}, true


def add_reader_logits(rows):
    return rows | {"reader": rows["text"]}


def fit_test_blend(rows, verdict_shift=Estimate(), label_weights=(1.0,)):  # noqa: B008
    held_out = torch.arange(len(rows["label"])) % 9 == 0
    return fit_blend(add_reader_logits(rows), held_out, list(label_weights), verdict_shift)


def score_missing(blend, rows):
    return blend(add_reader_logits(rows)).missing


def compute_quality(scores, hits):
    return compute_average_precision(scores.numpy(), hits.numpy(), int(hits.sum()))


def assert_calibrated(scores, hits):
    likely = scores >= 0.5
    assert likely.sum() > 100
    assert scores[likely].mean().item() == pytest.approx(hits[likely].numpy().mean(), abs=0.10)


@pytest.mark.parametrize("completeness", [0.4, 0.6, 0.85])
def test_a_score_is_the_probability_that_a_missing_triple_is_true(completeness):
    rows, true = generate_rows(completeness)
    blend = fit_test_blend(rows)
    assert blend.propensity.completeness == pytest.approx(completeness, abs=0.05)
    lacked = rows["label"] == 0
    scores, hits = score_missing(blend, rows)[lacked], true[lacked]
    assert_calibrated(scores, hits)
    assert compute_quality(scores, hits) > compute_quality(rows["text"][lacked], hits) + 0.08


@pytest.mark.parametrize("share_new_in_training", [0.0, 0.6])
def test_facts_in_new_passages_get_no_discount_whenever_those_came(share_new_in_training):
    blend = fit_test_blend(generate_rows(0.7, share_new=share_new_in_training)[0])
    assert blend.propensity.completeness == pytest.approx(0.7, abs=0.05)
    rows, true = generate_rows(0.7, share_new=1)
    scores = score_missing(blend, rows)
    assert_calibrated(scores, true)
    assert scores.mean().item() == pytest.approx(0.3, abs=0.03)


@pytest.mark.parametrize("share_new", [0.6, 0.85])
def test_scores_hold_where_most_passages_look_new_and_only_some_are(share_new):
    rows, _ = generate_rows(0.7, 30_000)
    looks_new = torch.rand(30_000) < 0.7
    is_new = looks_new & (torch.rand(30_000) < share_new)
    blend = fit_test_blend(
        rows | {"coverage": (~looks_new).double(), "label": rows["label"] * ~is_new}
    )
    assert blend.propensity.completeness == pytest.approx(0.7, abs=0.05)
    rows, true = generate_rows(0.7, share_new=1)
    scores = score_missing(blend, rows)
    for low, high in [(0.05, 0.3), (0.3, 0.7), (0.7, 1)]:
        band = (scores > low) & (scores <= high)
        assert scores[band].mean().item() == pytest.approx(true[band].numpy().mean(), abs=0.05)


def test_old_passages_that_only_look_new_are_discounted_and_later_ones_are_not():
    rows, true = generate_rows(0.7, 30_000)
    looks_new = torch.rand(30_000) < 0.5
    rows |= {"coverage": (~looks_new).double()}
    blend, selected = fit_test_blend(rows), looks_new & (rows["label"] == 0)
    assert_calibrated(score_missing(blend, rows)[selected], true[selected])
    later_rows, later_true = generate_rows(0.7, share_new=1)
    assert_calibrated(score_missing(blend, later_rows), later_true)


def test_noisy_labels_of_a_kb_from_elsewhere_leave_a_calibrated_text_score_alone():
    rows, _ = generate_rows(0.7)
    text = 2 * torch.randn(12_000).double() - 1
    true, is_listed = torch.rand(12_000) < text.sigmoid(), torch.rand(12_000) < 0.2
    labels = is_listed & (torch.rand(12_000) < torch.where(true, 0.4, 0.1))
    rows |= {"text": text, "label": labels.double(), "is_listed": is_listed.double()}
    scores = score_missing(fit_test_blend(rows, label_weights=[0.0]), rows)
    assert (scores - text.sigmoid())[~is_listed].abs().max() < 0.06
    assert_calibrated(scores[is_listed & ~labels], true[is_listed & ~labels])


def test_a_relation_that_was_added_after_training_keeps_its_text_score():
    rows, _ = generate_rows(0.7, 2000)
    scores = score_missing(
        fit_test_blend(rows), rows | {"relation_index": rows["relation_index"] + 5}
    )
    assert (scores - rows["text"].sigmoid()).abs().max() < 0.06


def test_a_relation_that_the_kb_barely_has_gets_no_discount():
    rows, true = generate_rows(0.7)
    second = torch.arange(len(true)) % 4 == 0
    rows |= {"relation_index": 1.0 + second, "label": rows["label"] * ~second}
    assert_calibrated(
        score_missing(fit_test_blend(rows, label_weights=[1.0, 1.0]), rows)[second], true[second]
    )


def test_prior_cannot_promote_an_unstated_triple():
    rows, _ = generate_rows(0.5, 2000)
    blend = fit_test_blend(rows | {"text": rows["text"] + 3})
    blend = Blend.from_json(json.loads(json.dumps(blend.to_json())))
    doubtful = rows | {"text": torch.full_like(rows["text"], -3), "together": rows["together"] + 50}
    for coverage in (0, 1):
        scores = score_missing(
            blend, doubtful | {"coverage": torch.full_like(rows["text"], coverage)}
        )
        assert scores.max() < 0.2


def test_calibration_is_robust_to_unlabelled_top_candidates():
    rows, true = generate_rows(0.93, 600)
    rows["text"] = torch.where(true, 2 * rows["text"] - 1, rows["text"] - 2)
    rows["together"] += 2 * true
    held_out = torch.arange(len(true)) % 5 == 0
    rows["label"][(rows["text"] * held_out).topk(5).indices] = 0
    scores = score_missing(fit_blend(add_reader_logits(rows), held_out, [1.0], Estimate()), rows)
    assert (scores[true & (rows["label"] == 0)] >= 0.5).double().mean() > 0.85


def test_prior_stays_bounded_despite_reader_errors():
    rows, _ = generate_rows(0.6, 1000)
    text = rows["text"] + 6
    text[((torch.arange(1000) % 9 == 0) & (rows["label"] > 0)).nonzero()[:6]] = -5
    assert fit_test_blend(rows | {"text": text}).margin == MIN_MARGIN


def test_prior_applies_when_all_reader_scores_are_low():
    rows, true = generate_rows(0.6)
    lacked = rows["label"] == 0
    timid = rows | {"text": rows["text"] - 4}
    usual, low = (
        compute_quality(score_missing(fit_test_blend(r), r)[lacked], true[lacked])
        for r in (rows, timid)
    )
    assert low == pytest.approx(usual, abs=0.01)


@pytest.mark.parametrize(("within_pairs", "low", "high"), [(1.0, 0, 0.3), (0.6, 0.8, 1)])
def test_a_rule_proposes_a_second_relation_only_if_known_pairs_have_gaps(within_pairs, low, high):
    rows, true = generate_rows(0.6)
    known = torch.rand(len(true)) < 0.5
    labels = torch.where(known, true & (torch.rand(len(true)) < within_pairs), rows["label"])
    fires = known & (true | (torch.rand(len(true)) < 0.05))
    rows |= {"label": labels, "pair_known": known, "implied": fires * labels[fires].mean()}
    assert low < score_missing(fit_test_blend(rows), rows)[fires & (labels == 0)].median() < high


def test_a_small_poor_ranking_does_not_drag_the_completeness_to_its_lower_bound():
    def build_ranking(share, size, kind):
        labels = (torch.arange(1, size + 1) * share).floor().diff(prepend=torch.zeros(1))
        return LabelledRanking(-torch.arange(size), labels, kind)

    rankings = [
        build_ranking(0.6, 1500, "too low"),
        build_ranking(0.85, 1500, "too high"),
        build_ranking(0.35, 150, "about"),
    ]
    assert estimate_completeness(rankings, POOR_READER_PROBABILITY) == pytest.approx(0.69, abs=0.04)


def test_verdicts_move_the_scores_toward_the_share_accepted():
    rows, _ = generate_rows(0.7, 2000)
    new = generate_rows(0.7, 2000, share_new=1)[0]

    def compute_shift(accepted_count):
        accepted = (torch.arange(400) < accepted_count).float()
        return update_verdict_shift(Estimate(), torch.full((400,), 0.5), accepted)

    assert compute_shift(200).logit == 0
    generous, harsh = (fit_test_blend(rows, compute_shift(count)) for count in (320, 80))
    for some in (rows, new):
        high, low = (score_missing(blend, some).logit().mean() for blend in (generous, harsh))
        assert high > low + 0.5


@pytest.mark.parametrize("n", [0, 1, 3, 12])
def test_few_candidates_give_finite_scores(n):
    rows, _ = generate_rows(0.7, 12)
    blend = fit_test_blend({name: column[:n] for name, column in rows.items()})
    assert score_missing(blend, rows).isfinite().all()
    assert 0 < blend.propensity.completeness < 1


def test_the_example_holds_and_the_manual_names_every_feature():
    assert doctest.testmod(blend_module) == (0, 3)
    manual = (ROOT / "docs/scoring.md").read_text("utf-8")
    assert [n for n in FEATURES if f"`{n}`" not in manual and f"`{n[5:]}`" not in manual] == []
