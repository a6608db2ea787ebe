import pytest
import torch

from factmill.errors import InputError
from factmill.models import device as devices

FIRST, SECOND = torch.device("cuda:0"), torch.device("cuda:1")
choose = devices.choose_device.__wrapped__


@pytest.fixture
def cards(monkeypatch):
    """Stand-ins for GPUs: what each does to the result of the real trial."""
    behaviours, trial = {}, devices._run_trial_step
    monkeypatch.setattr(devices, "_list_gpus", lambda: list(behaviours))
    monkeypatch.setattr(
        devices, "_run_trial_step", lambda on: behaviours.get(on, torch.clone)(trial(devices.CPU))
    )
    return behaviours


def raise_unsupported_gpu(result):
    raise torch.AcceleratorError("CUDA error: no kernel image is available\nMore advice")


def test_auto_skips_a_failing_or_incorrect_gpu(cards, caplog):
    cards[FIRST], cards[SECOND] = raise_unsupported_gpu, torch.clone
    assert choose("auto") == SECOND
    assert "no kernel image" in caplog.text
    cards[SECOND] = torch.zeros_like
    assert choose("auto") == devices.CPU
    cards[torch.device("mps:0")] = torch.clone
    assert choose("auto").type == "mps"


def test_explicit_gpu_must_exist_and_work(cards):
    cards[FIRST] = raise_unsupported_gpu
    for setting, cause in [("cuda:0", "kernel image"), ("cuda:1", "no such"), ("mps", "no such")]:
        with pytest.raises(InputError, match=cause):
            choose(setting)


def test_device_probe_preserves_rng_state():
    before = torch.get_rng_state()
    assert devices._find_fault(devices.CPU) is None
    assert torch.equal(torch.get_rng_state(), before)


@pytest.mark.parametrize(
    ("capability", "precision"),
    [((6, 1), torch.float32), ((7, 5), torch.float16), ((9, 0), torch.bfloat16)],
)
def test_dtype_matches_gpu_capability(monkeypatch, capability, precision):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: capability)
    assert devices.get_precision(FIRST) == precision
