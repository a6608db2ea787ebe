"""Scores a batch of passages with the default model. It needs no store, so a worker can run it."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from factmill.execution.job import Job
from factmill.execution.shards import Lookups, Tables
from factmill.storage.registry import ModelMetadata
from factmill.text_models.passage_inputs import build_passages
from factmill.verification.cache import TABLE, CachedVerifier
from factmill.verification.config import VerificationConfig
from factmill.verification.premises import PassageText
from factmill.verification.scoring import PassageScorer, PassageScores, Relation


class BatchScorer:
    def __init__(
        self,
        job: Job,
        metadata: ModelMetadata,
        model_directory: Path,
        relations: list[Relation],
        verifier_name: str,
        lookup: Lookups,
    ) -> None:
        from factmill.models.device import choose_device
        from factmill.models.extractor.reader import Reader

        self.metadata, settings = metadata, job.settings
        self.language = settings.passages.language
        sizes = {"n_types": len(metadata.types), "n_relations": len(metadata.trained_relations)}
        self.reader = Reader.load_for_scoring(
            model_directory, choose_device(settings.device), **sizes
        )
        self.verifier = CachedVerifier(job, verifier_name, lookup)
        self.scorer = PassageScorer(
            VerificationConfig.from_directory(model_directory),
            relations,
            self.verifier if verifier_name else None,
            settings.model.get_verifier_budget(verifier_name),
        )

    def __call__(self, batch: pa.Table) -> Tables:
        by_passage = self._read_passages(batch)
        if self.scorer.ranker.cues.has_template.any():
            texts = [PassageText(row, self.language) for row in batch.to_pylist()]
            by_passage = self.scorer.score_passages(texts, by_passage)
        indexes = np.repeat(np.arange(len(batch)), [len(result.logit) for result in by_passage])
        scores = PassageScores(*map(np.concatenate, zip(*by_passage, strict=True)))
        mentions = batch["mentions"].combine_chunks()
        entity_ids = mentions.flatten().field("entity_id")
        offsets = np.cumsum([0, *mentions.value_lengths().to_pylist()])[indexes]
        model_id = self.metadata.model_id
        columns = {
            "model_id": pa.repeat(model_id, len(indexes)),
            "passage_id": batch["passage_id"].take(indexes),
            "head_id": entity_ids.take(offsets + scores.head_mention),
            "relation": pa.array(self.metadata.relations).take(scores.relation),
            "tail_id": entity_ids.take(offsets + scores.tail_mention),
            "head_mention": scores.head_mention,
            "tail_mention": scores.tail_mention,
            "logit": scores.logit,
            "bag_logit": pa.nulls(len(indexes), pa.float32()),
            "reader_logit": pa.array(scores.reader_logit, from_pandas=True),
            "verifier_logit": pa.array(scores.verifier_logit, from_pandas=True),
        }
        passage_keys = batch.select(["passage_id", "types_hash"])
        passage_keys = passage_keys.add_column(
            0, "model_id", pa.repeat(model_id, len(passage_keys))
        )
        answers = self.verifier.pop_new_answers()
        return {"text_scores": pa.table(columns), "scored": passage_keys, TABLE: answers}

    def _read_passages(self, batch: pa.Table) -> list[PassageScores]:
        from factmill.models.extractor.scoring import score_passages

        passages = build_passages(batch, self.metadata.trained_relations, self.metadata.types)
        indexes, *columns, logits = score_passages(self.reader, passages)
        order = np.argsort(indexes, kind="stable")
        bounds = np.searchsorted(indexes[order], np.arange(1, len(batch)))
        logits = logits.astype(np.float64)
        columns += [logits, logits, np.full(len(logits), np.nan)]
        return [PassageScores._make(c[rows] for c in columns) for rows in np.split(order, bounds)]
