"""Extracts statements and qualifiers from `pending_dating_tasks`, locally or on a worker."""

from collections.abc import Iterator, Mapping
from typing import Any

import pyarrow as pa

from factmill.execution.job import Job
from factmill.execution.shards import Lookups, Tables
from factmill.sql.store import to_table
from factmill.temporal.lexicon import load_time_lexicon
from factmill.temporal.qualifiers import Qualifier, read_qualifier
from factmill.temporal.statements import FactInPassage, StatementReader
from factmill.temporal.wording import RelationWording
from factmill.verification.cache import TABLE, CachedVerifier
from factmill.verification.premises import PassageText

TABLES = ("dated_passages", "time_statements", "qualifier_statements")


class BatchReader:
    """`wordings` and `qualifiers` are keyed by relation. `verifier_name` may be empty."""

    def __init__(
        self,
        job: Job,
        wordings: Mapping[str, RelationWording],
        qualifiers: Mapping[str, list[Qualifier]],
        verifier_name: str,
        schemas: Mapping[str, pa.Schema],
        lookup: Lookups,
    ) -> None:
        self.language, self.schemas = job.settings.passages.language, schemas
        self.wordings, self.qualifiers = wordings, qualifiers
        self.cache = CachedVerifier(job, verifier_name, lookup)
        self.verifier = self.cache if verifier_name else None
        lexicon = load_time_lexicon(self.language)
        self.reader = StatementReader(lexicon, self.verifier) if lexicon else None

    def __call__(self, batch: pa.Table) -> Tables:
        rows = batch.to_pylist()
        facts = list(self._build_facts(rows))
        keys = [row["task_key"] for row in rows]
        statements = self.reader.read_statements(facts) if self.reader else []
        new_rows: list[list[Any]] = [
            [(key,) for key in keys],
            [(key, *item) for key, items in zip(keys, statements, strict=False) for item in items],
            [
                (row["task_key"], *item[:3], *fact.get_bounds(item.scope), item.logit)
                for row, fact in zip(rows, facts, strict=True)
                for qualifier in self.qualifiers.get(row["relation"], [])
                if fact.supporting_pair
                and (item := read_qualifier(fact, qualifier, self.verifier, self.language))
            ],
        ]
        tables = {
            name: to_table(table_rows, self.schemas[name])
            for name, table_rows in zip(TABLES, new_rows, strict=True)
        }
        return tables | {TABLE: self.cache.pop_new_answers()}

    def _build_facts(self, rows: list[dict[str, Any]]) -> Iterator[FactInPassage]:
        passages: dict[str, PassageText] = {}
        for row in rows:
            if row["passage_id"] not in passages:
                passages[row["passage_id"]] = PassageText(row, self.language)
            yield FactInPassage(
                passages[row["passage_id"]],
                (row["head_id"], row["tail_id"]),
                None if row["head_at"] is None else (row["head_at"], row["tail_at"]),
                self.wordings[row["relation"]],
                row["first_date"],
            )
