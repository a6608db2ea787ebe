"""Networks with 8-bit weights, run by ONNX Runtime: the fastest way to load and run on a CPU."""

import ast
import hashlib
import inspect
import logging
import warnings
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import onnxruntime
import torch
from torch import Tensor, nn

from factmill.models.revisions import get_revision
from factmill.models.stored import translate_load_errors

logger = logging.getLogger(__name__)
onnxruntime.disable_telemetry_events()


def export_int8(
    network: nn.Module,
    sample: dict[str, Tensor],
    path: Path,
    operators: list[str],
    is_accurate: Callable[[], bool] = lambda: True,
    *,
    external_weights: bool = False,
) -> bool:
    """Write `network` to `path` with 8-bit weights for `operators`, and return whether it was kept.

    `network` is on the CPU in fp32, and each input is one row of any length. `is_accurate` is
    called once `path` exists, and the file is deleted if it returns False. With `external_weights`,
    the weights go in a second file beside `path`, which a session memory-maps.
    """
    from onnxruntime.quantization import quantize_dynamic

    cause = None
    logging.disable(logging.WARNING)  # The quantiser gives advice through the root logger.
    try:
        with (
            TemporaryDirectory(dir=path.parent) as directory,
            warnings.catch_warnings(action="ignore"),
        ):
            # The newer exporter takes 5 times as long, and its graph runs 30% slower.
            torch.onnx.export(
                network.eval(),
                tuple(sample.values()),
                fp32_path := Path(directory, "fp32.onnx"),
                dynamo=False,
                opset_version=20,
                input_names=list(sample),
                dynamic_axes={name: {1: "length"} for name in sample},
            )
            # Full-range weights would overflow on processors without VNNI.
            quantize_dynamic(
                fp32_path,
                path,
                operators,
                per_channel=True,
                reduce_range=True,
                use_external_data_format=external_weights,
            )
    except (RuntimeError, TypeError, ValueError) as error:
        cause = str(error).partition("\n")[0]
    finally:
        logging.disable(logging.NOTSET)
    if cause is None and is_accurate():
        return True
    logger.info("This encoder will not run in 8 bits. (%s)", cause or "The error is too large.")
    path.unlink(missing_ok=True)
    return False


def hash_export_code(sources: Iterable[Any], constants: object) -> str:
    """Return a hash of `constants` and of the code of `sources` and `export_int8`, without its
    comments and docstrings."""
    tree = ast.parse("".join(map(inspect.getsource, [*sources, export_int8])), optimize=2)
    return hashlib.sha256(f"{constants} {ast.unparse(tree)}".encode()).hexdigest()[:12]


def prepare_cached_export(name: str, version: str, export: Callable[[Path], bool]) -> Path | None:
    """Return the directory in the user's cache that `export` fills once for a pinned checkpoint.

    `version` identifies the graph. If `export` returns False, nothing is cached or returned.
    """
    from huggingface_hub import cached_assets_path

    parent = cached_assets_path("factmill", name)
    directory = parent / f"{get_revision(name)}-{version}"
    if not directory.exists():
        with TemporaryDirectory(dir=parent) as temporary_directory:
            (output_directory := Path(temporary_directory, "copy")).mkdir()
            if not export(output_directory):
                return None
            with suppress(OSError):  # Another process made the same copy meanwhile.
                output_directory.rename(directory)
    return directory


def open_session(path: Path) -> onnxruntime.InferenceSession:
    """It runs on one thread, so that the number of threads cannot move a result."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    with translate_load_errors(path):
        return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
