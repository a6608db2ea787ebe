"""Types for entities that have none, from features of their names and contexts."""

import json
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, chain
from pathlib import Path
from typing import Self

import torch
from safetensors.torch import load_model, save_model
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from factmill.models.extractor.inputs import encode_multi_hot
from factmill.models.reuse import mark_reusable
from factmill.models.stored import translate_load_errors
from factmill.models.training.loop import TrainingSpec, fit_network

WEIGHTS_FILE, VOCABULARY_FILE = "typer.safetensors", "typer.json"
MAX_FEATURES = 30_000
MAX_TYPES = 128
STEP_COUNT, BATCH_SIZE = 300, 256


class EntityTypeClassifier(nn.Module):
    """A logistic regression for each type, so an entity can get several."""

    def __init__(self, features: list[str], types: list[str]) -> None:
        super().__init__()
        self.index, self.types = {feature: index for index, feature in enumerate(features)}, types
        self.weights = nn.EmbeddingBag.from_pretrained(
            torch.zeros(len(features) + 1, len(types)), freeze=False, mode="sum"
        )
        self.bias = nn.Parameter(torch.zeros(len(types)))

    def forward(self, entities: Sequence[list[str]]) -> Tensor:
        rows = [[self.index[f] for f in features if f in self.index] for features in entities]
        members = torch.tensor(list(chain.from_iterable(rows)), dtype=torch.long)
        starts = torch.tensor([0, *accumulate(map(len, rows[:-1]))])
        sizes = torch.tensor([max(len(features), 1) for features in entities])
        logits: Tensor = self.weights(members, starts) / sizes[:, None].sqrt() + self.bias
        return logits

    @torch.inference_mode()
    def predict_types(self, entities: Sequence[list[str]]) -> list[tuple[int, str, float]]:
        """Entity, type and confidence, for each type that is more likely than not."""
        confidence = self(entities).sigmoid()
        predictions = (confidence > 0.5).nonzero().tolist()
        return [
            (row, self.types[index], float(confidence[row, index])) for row, index in predictions
        ]

    @classmethod
    def train_from_features(
        cls, entities: Sequence[list[str]], types: Sequence[list[str]], seed: int
    ) -> Self:
        common = Counter(chain.from_iterable(entities)).most_common(MAX_FEATURES)
        type_names = [
            name for name, _ in Counter(chain.from_iterable(types)).most_common(MAX_TYPES)
        ]
        classifier = cls([feature for feature, count in common if count > 1], type_names)
        rows = [[type_names.index(name) for name in names if name in type_names] for names in types]
        labels = torch.from_numpy(encode_multi_hot(rows, len(type_names))).float()
        classifier.bias.data = labels.mean(0).logit(eps=0.01)

        def compute_loss(indexes: Tensor) -> Tensor:
            logits = classifier([entities[index] for index in indexes.tolist()])
            penalty = 0.02 * classifier.weights.weight.square().sum() / len(entities)
            cost = binary_cross_entropy_with_logits(logits, labels[indexes], reduction="sum")
            return cost / BATCH_SIZE + penalty

        generator = torch.Generator().manual_seed(seed)
        spec = TrainingSpec(
            epochs=[
                list(torch.randint(len(entities), (STEP_COUNT, BATCH_SIZE), generator=generator))
            ],
            loss=compute_loss,
            optimisers=[torch.optim.Adam(classifier.parameters(), lr=0.1, fused=True)],
            seed=seed,
            rate=lambda step, total: 1 - step / total,
        )
        fit_network(classifier, spec, checkpoint=None, title="Training the entity type classifier")
        return classifier

    def save_to_directory(self, directory: Path) -> None:
        (directory / VOCABULARY_FILE).write_text(
            json.dumps([list(self.index), self.types]), "utf-8"
        )
        save_model(self, str(directory / WEIGHTS_FILE))

    @classmethod
    @mark_reusable
    def from_directory(cls, directory: Path) -> Self | None:
        if not (directory / WEIGHTS_FILE).exists():
            return None
        with translate_load_errors(directory / VOCABULARY_FILE):
            classifier = cls(*json.loads((directory / VOCABULARY_FILE).read_text("utf-8")))
        with translate_load_errors(directory / WEIGHTS_FILE):
            load_model(classifier, directory / WEIGHTS_FILE)
        return classifier
