import pytest
import torch

from factmill.execution.job import Job
from factmill.layout import Layout
from factmill.models import device
from factmill.settings import Settings
from factmill.settings.presets import LARGE_VERIFIER, VERIFIER

LARGE = {"name": "large", "verifier": LARGE_VERIFIER}


@pytest.mark.parametrize(
    ("kind", "given", "changes"),
    [
        ("cuda", {}, LARGE),
        ("cuda", {"model": {"seed": 3, "phrase_encoder": "own"}}, LARGE),
        ("cuda", {"model": {"verifier": VERIFIER}}, {"name": "large"}),
        ("cuda", {"model": {"teacher": "own"}}, {"name": "large"}),
        ("cuda", {"model": {"name": "default"}}, {}),
        ("cuda", {"model": {"name": "pcnn"}}, {}),
        ("cuda", {"model": {"encoder": "own"}}, {}),
        ("cuda", {"model": {"learning_rate": 0.001}}, {}),
        ("cuda", {"passages": {"language": "de"}}, {}),
        ("mps", {}, {}),
        ("cpu", {}, {}),
    ],
)
def test_a_cuda_card_trains_the_large_model_unless_one_is_chosen(
    tmp_path, monkeypatch, kind, given, changes
):
    monkeypatch.setattr(device, "choose_device", lambda _: torch.device(kind))
    job = Job(Layout(tmp_path), Settings.model_validate(given)).adapt_to_device()
    expected = Settings.model_validate(given | {"model": given.get("model", {}) | changes})
    assert job.settings.model_dump() == expected.model_dump()


def test_the_large_verifier_has_a_larger_budget_unless_one_is_set():
    unset, explicit = Settings().model, Settings(model={"verifier_budget": 10}).model
    assert unset.get_verifier_budget(VERIFIER) == 10
    assert unset.get_verifier_budget(LARGE_VERIFIER) == 20
    assert explicit.get_verifier_budget(LARGE_VERIFIER) == 10
