"""A pretrained sequence or token classifier that is used unchanged: the verifier, the recogniser.

On a CPU, each of `INT8_CHECKPOINTS` runs in 8 bits. That copy is made once for each user,
in the Hugging Face assets cache, and loads without transformers.
"""

import json
import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer
from torch import Tensor, nn

from factmill.models import device as devices
from factmill.models.batching import (
    apply_in_fixed_batches,
    get_token_budget,
    group_indexes,
    round_up_length,
)
from factmill.models.deberta import patch_deberta_attention
from factmill.models.extractor.tokens import read_tokenizer
from factmill.models.quantising import (
    export_int8,
    hash_export_code,
    open_session,
    prepare_cached_export,
)
from factmill.models.reuse import mark_reusable
from factmill.models.revisions import FP16_CHECKPOINTS, INT8_CHECKPOINTS, get_revision
from factmill.models.verifier import deberta_graph

logger = logging.getLogger(__name__)

Task = Literal["SequenceClassification", "TokenClassification"]
Logits = NDArray[np.float32]

TASK_INPUTS = {"SequenceClassification": "sentence pairs", "TokenClassification": "tokens"}
MAX_TOKENS = 256
GRAPH_FILE, LABELS_FILE = "classifier.int8.onnx", "labels.json"
WIDTH_STEP = 16


class Classifier:
    """The logits of an input are invariant to the other inputs of the call."""

    def __init__(self, name: str, task: Task, device: torch.device, *, int8: bool = True) -> None:
        self.device, self.max_tokens = device, MAX_TOKENS
        self._session = None
        is_int8 = int8 and device.type == "cpu" and name in INT8_CHECKPOINTS
        export = partial(_export_classifier, name, task)
        if is_int8 and (directory := prepare_cached_export(name, _hash_export_code(), export)):
            self._session = open_session(directory / GRAPH_FILE)
            self.tokenizer = read_tokenizer(directory)
            self.labels: list[str] = json.loads((directory / LABELS_FILE).read_bytes())
        else:
            model, self.tokenizer, self.labels = _load_checkpoint(name, task)
            patch_deberta_attention(model)
            model.to(device, _choose_dtype(name, device))
            self._has_segments = getattr(model.config, "type_vocab_size", 0) > 1
            self._forward = partial(_run_model, model)
            self.max_tokens = min(MAX_TOKENS, model.config.max_position_embeddings - 2)
        self.tokenizer.no_padding()
        self.tokenizer.encode_special_tokens = True  # "[SEP]" in a document is text.

    def compute_logits(self, encodings: Sequence[Encoding]) -> list[Logits]:
        """For each encoding: [labels], or [tokens, labels] from a token classifier."""
        if self._session:
            with ThreadPoolExecutor(torch.get_num_threads()) as pool:
                return list(pool.map(self._run_int8, encodings))
        groups = group_indexes(
            min(round_up_length(len(encoding), WIDTH_STEP), self.max_tokens)
            for encoding in encodings
        )
        # Every batch is queued before the first result is copied to the host.
        outputs = [
            self._run_group([encodings[index] for index in indexes], width)
            for width, indexes in groups.items()
        ]
        logits: dict[int, Logits] = {}
        for indexes, output in zip(groups.values(), outputs, strict=True):
            logits.update(zip(indexes, output.cpu().numpy(), strict=True))
        return [logits[index] for index in range(len(encodings))]

    def _run_int8(self, encoding: Encoding) -> Logits:
        assert self._session
        logits: Logits = self._session.run(None, {"token_ids": np.array([encoding.ids])})[0][0]
        return logits

    @torch.inference_mode()
    def _run_group(self, encodings: list[Encoding], width: int) -> Tensor:
        attention_mask = np.arange(width) < np.array(list(map(len, encodings)))[:, None]
        inputs = [attention_mask]
        for field in ["ids", "type_ids"] if self._has_segments else ["ids"]:
            values = chain.from_iterable(getattr(encoding, field) for encoding in encodings)
            inputs.append(np.zeros(attention_mask.shape, np.int64))
            inputs[-1][attention_mask] = np.fromiter(values, np.int64)
        tensors = (devices.copy_to_device(torch.from_numpy(rows), self.device) for rows in inputs)
        # A CPU runs one row at a time. On a GPU, each width's last batch is partly padding.
        token_budget = 0 if self.device.type == "cpu" else get_token_budget(self.device) // 2
        return apply_in_fixed_batches(self._forward, token_budget, *tensors)


load_classifier = mark_reusable(Classifier)


def _run_model(
    model: Any, attention_mask: Tensor, token_ids: Tensor, segment_ids: Tensor | None = None
) -> Tensor:
    segments = {} if segment_ids is None else {"token_type_ids": segment_ids}
    logits: Tensor = model(input_ids=token_ids, attention_mask=attention_mask, **segments).logits
    return logits.float()


def _choose_dtype(name: str, device: torch.device) -> torch.dtype:
    """fp16 rounds an eighth as much as bf16, but an unknown checkpoint may overflow in it."""
    dtype = torch.float32 if device.type == "cpu" else devices.get_precision(device)
    return torch.float16 if dtype == torch.bfloat16 and name in FP16_CHECKPOINTS else dtype


def _load_checkpoint(name: str, task: Task) -> tuple[Any, Tokenizer, list[str]]:
    import transformers

    from factmill.models.checkpoints import use_hub_cache_fallback

    options = {"revision": get_revision(name)}
    with use_hub_cache_fallback(name):
        architectures = transformers.AutoConfig.from_pretrained(name, **options).architectures
        if not any(task in architecture for architecture in architectures or []):
            raise ValueError(f"it was not trained to classify {TASK_INPUTS[task]}")
        model_class = getattr(transformers, f"AutoModelFor{task}")
        model = model_class.from_pretrained(name, dtype=torch.float32, **options).eval()
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, **options).backend_tokenizer
    return model, tokenizer, [label for _, label in sorted(model.config.id2label.items())]


def _export_classifier(name: str, task: Task, directory: Path) -> bool:
    logger.info("Making an 8-bit copy of %s. This is done once.", name)
    model, tokenizer, labels = _load_checkpoint(name, task)
    tokenizer.save(str(directory / "tokenizer.json"))
    (directory / LABELS_FILE).write_text(json.dumps(labels), "utf-8")
    network, sample = _build_graph(model, tokenizer), {"token_ids": torch.full((1, 24), 4)}
    return export_int8(network, sample, directory / GRAPH_FILE, ["MatMul"], external_weights=True)


def _hash_export_code() -> str:
    sources = (deberta_graph, _export_classifier, _build_graph, _UnpaddedGraph)
    return hash_export_code(sources, MAX_TOKENS)


def _build_graph(model: Any, tokenizer: Tokenizer) -> nn.Module:
    if model.config.model_type == "deberta-v2":
        return deberta_graph.DebertaGraph(model, tokenizer, MAX_TOKENS)
    model.set_attn_implementation("eager")
    return _UnpaddedGraph(model)


class _UnpaddedGraph(nn.Module):
    def __init__(self, model: Callable[..., Any]) -> None:
        super().__init__()
        self.model = model

    def forward(self, token_ids: Tensor) -> Tensor:
        logits: Tensor = self.model(input_ids=token_ids).logits
        return logits
