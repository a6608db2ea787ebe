"""What the models would ask of a GPU, counted without one: passes, tokens, operators and waits.

    python benchmarks/operator_counts.py

They run on torch's `meta` device, which has shapes and no values. It has no autocast, so the
operator calls do not include casts.
"""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import synthetic_models as synthetic
import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode

from factmill.models.extractor.plan import build_reader_spec
from factmill.models.extractor.scoring import score_passages
from factmill.models.recognition.recogniser import TokenRecogniser
from factmill.models.training.loop import take_step
from factmill.models.verifier.entailment import EntailmentVerifier

META, aten = torch.device("meta"), torch.ops.aten


class OperatorCounter(TorchDispatchMode):
    """An operator that reads a value from the device is a synchronisation, and gets zeros."""

    def __init__(self) -> None:
        super().__init__()
        self.counts: Counter[str] = Counter()

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs, first = kwargs or {}, args[0] if args else None
        if func.has_kernel_for_dispatch_key(torch.DispatchKey.CompositeImplicitAutograd):
            with self:  # In inference mode, operators such as `to` and `item` arrive undecomposed.
                return func.decompose(*args, **kwargs)
        is_on_device = isinstance(first, Tensor) and first.is_meta
        if is_on_device and (result := _fake_host_read(func, args, kwargs)) is not None:
            self.counts["synchronisations"] += 1
            return result
        result = func(*args, **kwargs)
        output = result[0] if isinstance(result, tuple) else result
        if isinstance(output, Tensor) and output.is_meta and not func.is_view:
            self.counts["operator calls"] += 1
            is_upload = func is aten._to_copy.default and not is_on_device
            self.counts["synchronisations"] += is_upload and not kwargs.get("non_blocking")
        if func is aten.embedding.default and len(first) == len(synthetic.TOKENS):
            self.counts.update({"passes": 1, "padded tokens": args[1].numel()})
        return result


def _fake_host_read(func: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    tensor = args[0]
    if func is aten._local_scalar_dense.default:
        return 0
    if func is aten.nonzero.default:
        return tensor.new_zeros(1, tensor.dim(), dtype=torch.long)
    if func is aten._to_copy.default and kwargs.get("device") == torch.device("cpu"):
        return torch.zeros(tensor.shape, dtype=tensor.dtype)
    return None


def report_counts(label: str, function: Callable[[], object]) -> None:
    with OperatorCounter() as counter:
        function()
    names = ["passes", "padded tokens", "operator calls", "synchronisations"]
    print(f"{label:40}", ", ".join(f"{counter.counts[name]:,} {name}" for name in names))


def main() -> None:
    passages = list(map(synthetic.build_passage, range(10_000)))
    reader = synthetic.build_reader(synthetic.READERS["default"]).move_to_device(
        META, training=True
    )
    spec = build_reader_spec(reader, passages, epochs=1, learning_rate=1e-5, seed=0, english=False)
    with patch("torch.optim.adam._device_dtype_check_for_fused"):
        take_step(reader, spec, spec.epochs[0][0])
        report_counts("A training step", lambda: take_step(reader, spec, spec.epochs[0][1]))
    report_counts("Scoring 512 passages", lambda: score_passages(reader, passages[:512]))
    questions = list(map(synthetic.build_question, range(1024)))
    texts, tagger = [text.title() for text, _ in questions], synthetic.build_tagger().to(META)
    report_counts("Tagging 1,024 sentences", lambda: tagger.predict_spans(texts))
    with TemporaryDirectory() as directory:
        checkpoint = synthetic.save_verifier(synthetic.VERIFIERS["xsmall"], Path(directory, "a"))
        verifier = EntailmentVerifier(checkpoint, META)
        recogniser = TokenRecogniser(synthetic.save_recogniser(Path(directory, "b")), META)
    report_counts("Verifying 1,024 questions, 12 layers", lambda: verifier(questions))
    report_counts("Recognising 1,024 sentences", lambda: recogniser(texts))


if __name__ == "__main__":
    main()
