"""The interface between the pipeline and a text model."""

from abc import ABC, abstractmethod

from factmill.execution.code_fingerprint import get_code_fingerprint
from factmill.execution.job import Job
from factmill.scoring.entity_types import assign_roles
from factmill.scoring.relations import add_untrained_relations
from factmill.settings.model import ModelSettings
from factmill.sql.store import Store
from factmill.storage.registry import ModelMetadata, Registry
from factmill.text_models.training_set import TrainingSet


class TextModel(ABC):
    """A model that is bound to one store. The constructor loads no weights."""

    scoring_module = ""  # The module whose code computes text scores. By default, the class's own.

    def __init__(self, job: Job, store: Store, metadata: ModelMetadata) -> None:
        self.job, self.store = job, store
        self.directory = Registry(job.layout).get_directory(metadata.model_id)
        self.metadata = add_untrained_relations(store, metadata, self.directory)

    @abstractmethod
    def train(self, examples: TrainingSet, trials: int) -> ModelMetadata:
        """Write the weights into `directory`. Return the metadata, with any tuned settings."""

    def update_scores(self) -> int:
        """Bring this model's rows of `text_scores` up to date. Returns the passages encoded."""
        store, model_id = self.store, self.metadata.model_id
        code = get_code_fingerprint(self.job.layout, self.scoring_module or self.__module__)
        with store.transaction():
            if store.update_fingerprint(f"text scores {model_id}", code):
                store.run("score/forget", model_id=model_id)
        assign_roles(store, self.metadata, self.directory)
        return self.score_pending_passages()

    @abstractmethod
    def score_pending_passages(self) -> int:
        """Delete stale scores and score the pending input. `roles` must be this model's."""

    @abstractmethod
    def score_sampled_pairs(self, size: int) -> None:
        """Fill `drawn_scores` from `size` texts of each judged pair that has at least two."""

    @staticmethod
    def estimate_run_seconds(job: Job, store: Store) -> float | None:
        """Estimate the seconds of training and scoring on this machine, or return None."""
        return None


def get_model_class(settings: ModelSettings) -> type[TextModel]:
    if settings.reads_passages:
        from factmill.text_models.passage_model import PassageModel

        return PassageModel
    from factmill.text_models.bag_model import BagModel

    return BagModel


def create_text_model(job: Job, store: Store, metadata: ModelMetadata) -> TextModel:
    return get_model_class(metadata.model_settings)(job, store, metadata)
