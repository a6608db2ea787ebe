"""Converts rows of the store to the input of the passage model."""

from typing import Any

import pyarrow as pa

from factmill.ids import is_provisional
from factmill.models.extractor.inputs import Entity, Example, Mention, Passage


def build_passages(rows: pa.Table, relations: list[str], types: list[str]) -> list[Passage]:
    relation_to_index = {relation: index for index, relation in enumerate(relations)}
    type_to_index = {name: index for index, name in enumerate(types)}
    passages = []
    for row in rows.to_pylist():
        entities = [
            Entity(
                entity["id"],
                [type_to_index[name] for name in entity["types"] if name in type_to_index],
                [index for index in entity["head_relations"] if index < len(relations)],
                [index for index in entity["tail_relations"] if index < len(relations)],
                is_provisional(entity["id"]),
            )
            for entity in row["entities"]
        ]
        entity_to_index = {entity.id: index for index, entity in enumerate(entities)}
        text, mentions = _keep_mention_sentences(row["text"], row["mentions"], entity_to_index)
        examples = sorted(
            Example(
                entity_to_index[example["head"]],
                entity_to_index[example["tail"]],
                [relation_to_index[label] for label in example["labels"]],
                example["bag_size"],
                tuple(relation_to_index[name] for name in example["verified"]),
            )
            for example in row.get("examples", [])
        )
        passages.append(Passage(row["passage_id"], text, mentions, entities, examples))
    return passages


def _keep_mention_sentences(
    text: str, rows: list[dict[str, Any]], entity_to_index: dict[str, int]
) -> tuple[str, list[Mention]]:
    """Return `text` without the sentences that have no mention, and the shifted mentions."""
    output, cursor, shift, mentions = "", 0, 0, []
    for row in rows:
        if text[cursor : row["sentence_start"]].strip():
            output, cursor = output + " " * bool(output), row["sentence_start"]
            shift = len(output) - cursor
        output += text[cursor : row["sentence_end"]]
        cursor = max(cursor, row["sentence_end"])
        span = (row["start_char"] + shift, row["end_char"] + shift)
        mentions.append(Mention(*span, entity_to_index[row["entity_id"]], row["sentence"]))
    return output, mentions
