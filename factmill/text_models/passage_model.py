"""The default model, which reads whole passages."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import cache, partial

from factmill.execution.job import Job
from factmill.execution.shards import Lookups, map_batches
from factmill.progress import create_progress_bar
from factmill.scoring.relations import list_relations
from factmill.sql.store import Store, compute_digest
from factmill.storage.registry import ModelMetadata
from factmill.text_models.base import TextModel
from factmill.text_models.batch_scorer import BatchScorer
from factmill.text_models.distillation import can_teach
from factmill.text_models.training_set import TrainingSet
from factmill.verification.cache import ENDPOINT, TABLE, choose_verifier
from factmill.verification.config import VerificationConfig
from factmill.verification.teaching import QUESTION_BUDGET

BATCH_SIZE = 512  # Passages between commits, which bounds the work that a kill loses.
VERIFIED_BATCH_SIZE = 64
CHARACTERS_PER_TOKEN = 4.4
# A question to the teacher, and one to the verifier, cost as much as training on so many tokens.
TEACHER_TOKENS, VERIFIER_TOKENS = 45, 100


class PassageModel(TextModel):
    """torch is imported only where there is work for it."""

    scoring_module = BatchScorer.__module__

    def train(self, examples: TrainingSet, trials: int) -> ModelMetadata:
        from factmill.text_models.passage_training import train_reader

        train_reader(self, examples)
        return self.metadata

    def score_pending_passages(self) -> int:
        job, store, metadata = self.job, self.store, self.metadata
        config = VerificationConfig.from_directory(self.directory)
        relations = list_relations(store, metadata, config)
        verifier_name = choose_verifier(job.settings, config)
        verifier_settings = (
            verifier_name,
            job.settings.model.int8,
            job.settings.endpoint.url,
            job.settings.endpoint.model,
            job.settings.model.get_verifier_budget(verifier_name),
        )
        inputs = (
            compute_digest(verifier_settings, relations, metadata.signatures)
            if config.verifier
            else ""
        )
        with store.transaction():
            store.run("score/pending", model_id=metadata.model_id, shared_inputs=inputs)
        if not (total := store.count_rows("to_score")):
            return 0
        if verifier_name == ENDPOINT:  # One process keeps the count of requests.
            job = replace(job, cluster=None)
        initialize: Callable[[Lookups], BatchScorer]
        initialize = partial(BatchScorer, job, metadata, self.directory, relations, verifier_name)
        batch_size = VERIFIED_BATCH_SIZE if verifier_name else BATCH_SIZE
        with ExitStack() as stack:
            if not job.cluster:
                scorer = (initialize := cache(initialize))(store.lookup)
                # An endpoint's answers were paid for, even in a batch that fails.
                stack.callback(lambda: store.append(TABLE, scorer.verifier.pop_new_answers()))
            bar = stack.enter_context(create_progress_bar("Scoring", total, "passages"))
            batches = store.iter_batches("to_score", batch_size)
            for tables in map_batches(job, initialize, batches, store.lookup, [TABLE]):
                with store.transaction():
                    for name, rows in tables.items():
                        store.append(name, rows)
                bar.update(len(tables["scored"]))
        return total

    def score_sampled_pairs(self, size: int) -> None:
        self.store.run("evaluate/draw_passages", model_id=self.metadata.model_id, size=size)

    @staticmethod
    def estimate_run_seconds(job: Job, store: Store) -> float:
        """Extrapolated from a timing of the encoder's architecture on this machine."""
        from factmill.models.device import choose_device
        from factmill.models.extractor.plan import choose_epochs
        from factmill.models.extractor.timing import measure_token_seconds

        model_settings, n_passages = job.settings.model, store.count_rows("passages")
        tokens = int(
            store.fetch_value("SELECT sum(length(text)) FROM passages") / CHARACTERS_PER_TOKEN
        )
        training_tokens = tokens * min(model_settings.max_passages, n_passages) // n_passages
        query = "SELECT greatest(count(*), 1) FROM coverage WHERE n_train >= $n"
        epochs = model_settings.epochs or choose_epochs(
            training_tokens, store.fetch_value(query, n=model_settings.min_examples)
        )
        encoder, device = (
            job.locate_encoder(model_settings.encoder),
            choose_device(job.settings.device),
        )
        training, scoring = measure_token_seconds(encoder, model_settings.layers, device)
        questions = model_settings.get_verifier_budget(model_settings.verifier) * n_passages
        question_tokens = TEACHER_TOKENS * min(2 * questions, QUESTION_BUDGET)
        question_tokens = (
            question_tokens + VERIFIER_TOKENS * questions * model_settings.verify
        ) * can_teach(job.settings)
        return (epochs * training_tokens + question_tokens) * training + tokens * scoring
