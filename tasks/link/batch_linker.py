"""Converts a batch of texts to mentions and passages. It needs no store, so a worker can run it."""

from typing import Any, cast

import pyarrow as pa

from factmill.execution.job import Job
from factmill.execution.shards import Lookups, Tables
from factmill.sql.store import compute_digest, to_table
from factmill.tasks.link.kb_view import KbView
from factmill.tasks.link.mentions import LinkScope, MentionFinder, list_linked_spans

TABLES = (
    *("names_found", "shared_names", "entity_traits", "stale_entities"),
    *("placements", "new_passages", "linked"),
)


class BatchLinker:
    def __init__(
        self,
        job: Job,
        scope: LinkScope,
        schemas: dict[str, pa.Schema],
        lookup: Lookups,
        *,
        preload: bool,
    ) -> None:
        self.finder = MentionFinder(job, scope, KbView(job.settings, lookup, preload=preload))
        self.schemas = schemas

    def __call__(self, batch: pa.Table) -> Tables:
        names, choices, passages, placements, linked = [], [], {}, [], []
        rows, trait_rows = batch.to_pylist(), []
        for row, mentions in zip(rows, self.finder.find_mentions(rows), strict=True):
            spans, sentences, text_choices, traits = mentions
            content_id, text = row["content_id"], row["text"]
            trait_rows += [(content_id, entity_id, *fields) for entity_id, fields in traits.items()]
            for item in spans:
                surface_form = text[item.start : item.end] if item.start >= 0 else item.name
                names.append((content_id, *item[:6], surface_form, *item[6:]))
            choices += [
                (content_id, key, sorted(linked_ids)) for key, linked_ids in text_choices.items()
            ]
            for window in self.finder.splitter.iter_windows(
                text, list_linked_spans(spans), sentences
            ):
                layout = window[3:]
                # A passage of prose is keyed by its text and mentions alone.
                passage_id = compute_digest(
                    window.text, list(map(tuple, window.mentions)), *filter(None, layout)
                )
                passages[passage_id] = (passage_id, *window[1:])
                placements.append((content_id, passage_id, window.start))
            given = {item["entity_id"] for item in row["given"] or ()}
            unknown = sorted(given - {item.entity_id for item in spans if item.source == "given"})
            linked.append((content_id, row["title"], unknown or None, row["date"]))
        entity_rows = [(entity_id,) for entity_id in {name[3] for name in names} if entity_id]
        tables = [names, choices, trait_rows, entity_rows, placements, [*passages.values()], linked]
        return {
            name: to_table(cast(list[Any], table_rows), self.schemas[name])
            for name, table_rows in zip(TABLES, tables, strict=True)
        }
