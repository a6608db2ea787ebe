"""Device selection and numeric precision."""

import ctypes
import logging
import os
from contextlib import AbstractContextManager, nullcontext
from functools import cache

import joblib
import torch
from torch import Tensor, nn

from factmill.errors import InputError
from factmill.models.pooling import compute_segment_argmax, compute_segment_logmeanexp

logger = logging.getLogger(__name__)

CPU = torch.device("cpu")
# By minimum compute capability. A T4 has 7.5.
CUDA_PRECISIONS = [((8, 0), torch.bfloat16), ((7, 0), torch.float16), ((0, 0), torch.float32)]

# The CPU's bf16 kernels are cached for each shape, in two places. Unbounded, they take gigabytes.
for _name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
    os.environ.setdefault(_name, "64")


@cache
def choose_device(setting: str) -> torch.device:
    # torch counts the host's cores, even in a container with a CPU quota.
    torch.set_num_threads(min(torch.get_num_threads(), joblib.cpu_count()))
    # cuDNN's attention builds a plan for each new shape, which takes longer than a training step.
    torch.backends.cuda.enable_cudnn_sdp(False)
    if setting == "auto":
        return next((gpu for gpu in _list_gpus() if _is_usable(gpu)), CPU)
    device = torch.device(setting)
    if device == CPU:
        return device
    if not any(
        gpu.type == device.type and gpu.index >= (device.index or 0) for gpu in _list_gpus()
    ):
        raise InputError(f'device = "{setting}", but torch sees no such GPU. Use "auto" or "cpu".')
    if fault := _find_fault(device):
        raise InputError(f'device = "{setting}", but {fault}. Use "auto" or "cpu".')
    return device


def _list_gpus() -> list[torch.device]:
    counts = {"cuda": torch.cuda.device_count(), "mps": torch.mps.device_count()}
    return [torch.device(name, index) for name, count in counts.items() for index in range(count)]


def _is_usable(device: torch.device) -> bool:
    if fault := _find_fault(device):
        logger.warning("%s is skipped, since %s.", device, fault)
    return not fault


def _find_fault(device: torch.device) -> str | None:
    """Return why `device` is unusable. torch also lists GPUs for which it lacks kernels."""
    try:
        actual = _run_trial_step(device)
    except (RuntimeError, TypeError) as error:
        return f"this torch cannot run on it ({str(error).strip().splitlines()[0]})"
    is_correct = torch.allclose(actual, _run_trial_step(CPU), rtol=0.02, atol=0.02)
    return None if is_correct else "its results differ from the CPU's"


def _run_trial_step(device: torch.device) -> Tensor:
    """A training step with the less common of the operations that the models use."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        layers = nn.ModuleList([nn.Conv1d(4, 4, 3, padding=1), nn.GRU(4, 4)]).to(device)
        rows, groups = torch.randn(4, 6).to(device), torch.arange(6, device=device) // 2
    values = layers[1](layers[0](rows).T)[0]
    pooled = compute_segment_logmeanexp(values, groups, 3)
    pooled.sum().backward()
    torch.optim.AdamW(layers.parameters(), fused=True).step()
    best = compute_segment_argmax(rows.T, groups, 3)
    return torch.cat([pooled.detach(), best.float(), layers[0](rows).detach().T]).cpu()


def get_precision(device: torch.device) -> torch.dtype:
    """16 bits where the hardware has them. Emulated, they are slower than 32."""
    if device.type == "cuda":
        capability = torch.cuda.get_device_capability(device)
        return next(dtype for minimum, dtype in CUDA_PRECISIONS if capability >= minimum)
    capabilities = torch.cpu.get_capabilities() if device.type == "cpu" else {}
    has_bf16 = capabilities.get("avx512_bf16") or capabilities.get("amx_bf16")
    return torch.bfloat16 if has_bf16 else torch.float32


def enter_autocast(device: torch.device) -> AbstractContextManager[object]:
    dtype = get_precision(device)
    return nullcontext() if dtype == torch.float32 else torch.autocast(device.type, dtype)


def set_seed(device: torch.device, value: int) -> None:
    """`torch.manual_seed` takes milliseconds, since it also queues the seed for absent devices."""
    torch.default_generator.manual_seed(value)
    if device.type == "cuda":
        torch.cuda.manual_seed_all(value)
    elif device.type == "mps":
        torch.mps.manual_seed(value)


def copy_to_device(tensor: Tensor, device: torch.device) -> Tensor:
    """CUDA copies from pinned memory, so the host does not wait for the queued kernels."""
    if device.type == "cuda":
        tensor = tensor.pin_memory()
    return tensor.to(device, non_blocking=device.type != "mps")


def release_memory() -> None:
    """Return free pages to the OS. Tensors of varying shapes fragment glibc's heap."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
