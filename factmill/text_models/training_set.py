"""The training examples of a model."""

from factmill.curation.overlay import load_reviews
from factmill.execution.job import Job
from factmill.scoring.entity_types import assign_roles
from factmill.sql.session import read_sql
from factmill.sql.store import Store
from factmill.storage.registry import ModelMetadata, Registry
from factmill.text_models.passage_inputs import build_passages
from factmill.verification.active_learning import TrainingPassage
from factmill.verification.premises import PassageText

MAX_SENTENCES = 100  # In a bag.
BATCH_SIZE = 256


class TrainingSet:
    """The pairs that fit a model's relations, labelled by the KB and by people's verdicts."""

    def __init__(self, job: Job, store: Store, metadata: ModelMetadata) -> None:
        self.store, self.metadata, self.language = store, metadata, job.settings.passages.language
        load_reviews(store, job.layout)
        assign_roles(store, metadata, Registry(job.layout).get_directory(metadata.model_id))
        # For the derived tables. `training_pairs` holds the training and validation splits.
        self.parameters = {
            "signatures": "model_signatures",
            "relations": metadata.relations,
            "max_passages": metadata.model_settings.max_passages,
            "max_bags": metadata.model_settings.max_bags,
            "pairs": "training_pairs",
            "max_sentences": MAX_SENTENCES,
            "with_phrases": True,
        }

    def load_passages(self, *, with_new_entities: bool = False) -> list[TrainingPassage]:
        """Whole passages, with their pairs of the training split. Only the teacher or a person can
        label a pair that has a new entity."""
        metadata = self.metadata
        passages: list[TrainingPassage] = []
        self.store.build_table(
            "training_passages", with_new_entities=with_new_entities, **self.parameters
        )
        for batch in self.store.iter_batches("training_passages", BATCH_SIZE):
            texts = (PassageText(row, self.language) for row in batch.to_pylist())
            for_reader = build_passages(batch, metadata.relations, metadata.types)
            passages += map(TrainingPassage, for_reader, texts, strict=True)
        return passages

    def mine_aliases(self) -> list[tuple[str, str]]:
        """Each relation with the phrases that mark it in the training split."""
        return self.store.query(read_sql("train/mined_aliases"), **self.parameters).fetchall()
