"""Verifiers by name, and their answers cached by content."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa

from factmill.execution.job import Job
from factmill.execution.shards import Lookups
from factmill.models.revisions import get_revision
from factmill.settings import Settings
from factmill.sql.store import compute_digest
from factmill.verification.config import VerificationConfig
from factmill.verification.premises import Question

TABLE = "verifier_answers"
SCHEMA = pa.schema({"question_key": pa.string(), "logit": pa.float32()})
ENDPOINT = "endpoint"  # As a verifier's name: the server in the settings.


def choose_verifier(settings: Settings, config: VerificationConfig) -> str:
    """Return the name of the verifier that a model uses under today's settings, or ""."""
    if not (config.verifier and settings.model.verify):
        return ""
    return ENDPOINT if settings.endpoint.url else config.verifier


class CachedVerifier:
    """The model is loaded at the first question that `lookup` has no answer for."""

    def __init__(self, job: Job, name: str, lookup: Lookups) -> None:
        self.job, self.name, self.lookup = job, name, lookup
        self._new_answers: dict[str, float] = {}

    def __call__(self, questions: Sequence[Question]) -> list[float]:
        keys = [compute_digest(self._identity, question) for question in questions]
        stored = self.lookup(TABLE, set(keys)).to_pydict()
        answers = dict(zip(*stored.values(), strict=True)) | self._new_answers
        missing = {
            k: question for k, question in zip(keys, questions, strict=True) if k not in answers
        }
        logits = self._ask(list(missing.values())) if missing else []
        for key, logit in zip(missing, logits, strict=True):
            answers[key] = self._new_answers[key] = float(np.float32(logit))
        return [answers[key] for key in keys]

    def pop_new_answers(self) -> pa.Table:
        """Return the rows that the table `verifier_answers` lacks, also after a failed call."""
        answers, self._new_answers = self._new_answers, {}
        return pa.table([list(answers), list(answers.values())], schema=SCHEMA)

    def load_model(self) -> None:
        """Raise InputError now if the model cannot be loaded."""
        _ = self._ask

    @cached_property
    def _identity(self) -> tuple[object, ...]:
        if self.name == ENDPOINT:
            from factmill.models.verifier.chat import PROMPT

            return self.job.settings.endpoint.url, self.job.settings.endpoint.model, PROMPT
        return self.name, get_revision(self.name), self.job.settings.model.int8

    @cached_property
    def _ask(self) -> Callable[[Sequence[Question]], Iterable[float]]:
        settings = self.job.settings
        if self.name == ENDPOINT:
            from factmill.models.verifier.endpoint import EndpointVerifier

            endpoint = settings.endpoint
            arguments = (endpoint.url, endpoint.model, endpoint.read_api_key())
            return EndpointVerifier(
                *arguments, endpoint.max_requests, self.job.request_counts
            ).iter_logits
        from factmill.models.device import choose_device
        from factmill.models.verifier.entailment import EntailmentVerifier

        checkpoint, device = self.job.locate_encoder(self.name), choose_device(settings.device)
        return EntailmentVerifier(checkpoint, device, int8=settings.model.int8)
