"""Applies people's merges, splits and rejections to the mentions of a text."""

from collections import defaultdict
from functools import cached_property

from factmill.curation.decision_map import LinkRow
from factmill.curation.entity_index import split_name
from factmill.execution.shards import Lookups
from factmill.ids import is_provisional
from factmill.linking.linker import LinkedSpan


class DecisionApplier:
    """Reads `content_decisions` through `lookup`, so it also works on a cluster's worker."""

    def __init__(self, lookup: Lookups) -> None:
        self.lookup = lookup

    def apply_decisions(
        self, mentions: list[LinkedSpan], content_id: str, text: str
    ) -> list[LinkedSpan]:
        """Return the name mentions of one text, with `entity_id` as people have decided it.

        Call it after linking and before coreference. The mentions' offsets index `text`. A mention
        of a new entity, or one that a decision changed, keeps the linker's id in `found_id`.
        """
        default_rows, content_rows = self._rows.get(None, {}), self._rows.get(content_id, {})
        rows_by_index = _match_by_name(mentions, content_rows, text)
        return [
            _apply_row(
                mention,
                content_rows.get(entity_id := mention.entity_id or "")
                or rows_by_index.get(index)
                or default_rows.get(entity_id),
            )
            for index, mention in enumerate(mentions)
        ]

    @cached_property
    def _rows(self) -> dict[str | None, dict[str, LinkRow]]:
        """By content id and entity id."""
        rows: dict[str | None, dict[str, LinkRow]] = defaultdict(dict)
        for row in self.lookup("content_decisions", None).to_pylist():
            rows[row["content_id"]][row["entity_id"]] = LinkRow(**row)
        return rows


def _match_by_name(
    mentions: list[LinkedSpan], rows: dict[str, LinkRow], text: str
) -> dict[int, LinkRow]:
    """Find, by index, the mentions of each split entity whose id the linker no longer gives."""
    rows_by_index = {}
    for row in rows.values():
        if not row.names or any(mention.entity_id == row.entity_id for mention in mentions):
            continue
        indexes = {
            index
            for index, mention in enumerate(mentions)
            if any(_is_same_name(mention, text, name) for name in row.names)
        }
        entity_ids = {mentions[index].entity_id for index in indexes} - {None}
        for index, mention in enumerate(mentions):
            if index in indexes or mention.entity_id in entity_ids:
                rows_by_index[index] = row
    return rows_by_index


def _is_same_name(mention: LinkedSpan, text: str, name: str) -> bool:
    """A span may have grown or shrunk, but one shared word does not identify a KB entity."""
    shorter, longer = sorted(map(split_name, (text[mention.start : mention.end], name)), key=len)
    is_new = is_provisional(mention.entity_id)
    return bool(shorter) and shorter <= longer and (shorter == longer or is_new or len(shorter) > 1)


def _apply_row(mention: LinkedSpan, row: LinkRow | None) -> LinkedSpan:
    if row is None:
        is_new = is_provisional(mention.entity_id)
        return mention._replace(found_id=mention.entity_id) if is_new else mention
    mention = mention._replace(entity_id=row.new_id, found_id=row.entity_id)
    if row.name and not mention.name:
        return mention._replace(name=row.name, type=row.type, confidence=1.0)
    return mention
