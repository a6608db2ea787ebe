"""The verifier that runs on this machine: a pretrained natural language inference model."""

from collections.abc import Sequence

import numpy as np
import torch

from factmill.errors import InputError
from factmill.models.classifier import load_classifier


class EntailmentVerifier:
    def __init__(self, name: str, device: torch.device, *, int8: bool = True) -> None:
        self.classifier = load_classifier(name, "SequenceClassification", device, int8=int8)
        labels = [label.lower() for label in self.classifier.labels]
        if "entailment" not in labels:
            raise InputError(f"{name!r} has no label 'entailment'. Use an NLI model.")
        self.is_entailment = np.array(labels) == "entailment"
        self.classifier.tokenizer.enable_truncation(self.classifier.max_tokens)

    def __call__(self, questions: Sequence[tuple[str, str]]) -> list[float]:
        """Return the log odds that each premise entails its hypothesis."""
        encodings = self.classifier.tokenizer.encode_batch_fast(list(questions))
        rows = np.reshape(self.classifier.compute_logits(encodings), (-1, len(self.is_entailment)))
        others = np.logaddexp.reduce(rows[:, ~self.is_entailment], axis=1)
        logits: list[float] = (rows[:, self.is_entailment][:, 0] - others).tolist()
        return logits
