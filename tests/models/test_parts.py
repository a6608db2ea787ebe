import math
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from factmill import InputError
from factmill.models.calibration.metrics import compute_average_precision
from factmill.models.device import choose_device
from factmill.models.pooling import compute_segment_argmax, compute_segment_logmeanexp
from factmill.models.training.losses import compute_pu_loss
from factmill.models.training.muon import Muon


def test_muon_matches_the_torch_implementation():
    torch.manual_seed(0)
    ours, theirs = (torch.zeros(24, 40, requires_grad=True) for _ in range(2))
    reference = torch.optim.Muon([theirs], 0.1, weight_decay=0, adjust_lr_fn="match_rms_adamw")
    optimisers = [Muon([ours], 0.1), reference]
    for gradient in torch.randn(5, 24, 40):
        ours.grad, theirs.grad = gradient, gradient.clone()
        for optimiser in optimisers:
            optimiser.step()
    assert (ours - theirs).norm() < 0.05 * theirs.norm()


def test_average_precision_matches_reference_values():
    scores, hits = np.array([0.9, 0.1, 0.5, 0.5]), np.array([True, True, True, False])
    assert compute_average_precision(scores, hits, 4) == pytest.approx((1 + 2 / 3 + 3 / 4) / 4)
    assert compute_average_precision(scores[:0], hits[:0], 4) == 0


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(-50, 50)), min_size=1))
def test_pooling_equals_a_naive_reference(rows):
    groups = torch.tensor([group for group, _ in rows])
    values = torch.tensor([[float(value)] for _, value in rows])
    pooled, best = (
        compute_segment_logmeanexp(values, groups, 4),
        compute_segment_argmax(values, groups, 4),
    )
    for group in set(groups.tolist()):
        own = [value for owner, value in rows if owner == group]
        expected = math.log(sum(map(math.exp, own)) / len(own))
        assert pooled[group].item() == pytest.approx(expected, abs=1e-4)
        assert best[group].item() == rows.index((group, max(own)))


def test_confident_unlabelled_pair_has_a_small_gradient():
    logits = torch.tensor([0.0, 8.0, 8.0, 0.0, 0.0], requires_grad=True)
    silence = math.log(0.1)
    evidence = torch.tensor([silence, silence, -math.inf, 0, 3])
    compute_pu_loss(logits, torch.zeros(5).bool(), evidence).sum().backward()
    assert logits.grad[0] > 0.3 > 0.01 > logits.grad[1] > 0
    assert logits.grad[2] > 0.99  # Unless a person has rejected it.
    assert logits.grad[3] == 0  # Where nothing is known, nothing is learned.
    assert logits.grad[4] < -0.4  # A teacher's hint can make it a positive.


def test_missing_gpu_raises_a_clear_error():
    with pytest.raises(InputError, match="cuda:99"):
        choose_device("cuda:99")


def test_model_code_imports_no_prefect_duckdb_or_spacy_and_scoring_code_no_transformers():
    def build_imports(*names):
        return "".join(f"import factmill.models.{name}\n" for name in names)

    program = (
        "import sys; sys.modules.update(prefect=None, duckdb=None, spacy=None)\n"
        + build_imports("side.phrases", "extractor.scoring", "tagger.tagger")
        + "assert 'transformers' not in sys.modules\n"
        + build_imports("bags.files", "bags.plan", "side.type_classifier")
        + build_imports("extractor.plan", "calibration.blend")
    )
    assert subprocess.run([sys.executable, "-P", "-c", program], check=False).returncode == 0
