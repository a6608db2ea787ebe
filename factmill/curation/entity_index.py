"""Lookups in the store's entities and aliases, for the ids that verdicts and decisions name."""

import json
import re
import unicodedata
from collections.abc import Iterable
from typing import Any

from factmill.sql.session import Session, read_sql


class EntityIndex:
    """The KB's redirects and names for `ids` and for their redirect targets."""

    def __init__(self, store: Session, ids: Iterable[str]) -> None:
        query, id_list = read_sql("identities/look_up"), list(ids)
        rows = store.query(query, ids=json.dumps(id_list)).fetchall() if id_list else []
        self._redirects: dict[str, str] = {old_id: new_id for old_id, new_id, _ in rows}
        self._names = {new_id: names for _, new_id, names in rows if names is not None}

    def redirect_id(self, entity_id: str) -> str:
        return self._redirects.get(entity_id, entity_id)

    def is_in_kb(self, entity_id: str) -> bool:
        return entity_id in self._names

    def has_name(self, entity_id: str, name: str) -> bool:
        """Whether one of the KB entity's names or aliases has all the words of `name`."""
        words = split_name(name)
        return any(words <= split_name(alias) for alias in self._names.get(entity_id, ()))


def split_name(name: str) -> set[str]:
    """Return the words of `name`, without case and accents."""
    letters = unicodedata.normalize("NFKD", name.casefold())
    return set(re.findall(r"\w+", "".join(c for c in letters if not unicodedata.combining(c))))


def find_namesakes(store: Session, entities: list[dict[str, Any]]) -> dict[str, list[str]]:
    """Return the KB entities that have gained the name and type of each of `entities`, by its id.

    An item has `id`, `name`, `type`, and `namesakes`: the ids known to be other entities.
    """
    if not entities:
        return {}
    rows = store.query(read_sql("identities/by_name"), entities=json.dumps(entities))
    return dict(rows.fetchall())


def find_by_name(store: Session, entities: list[dict[str, Any]]) -> dict[str, str]:
    """As `find_namesakes`, for the items that have exactly one."""
    return {key: ids[0] for key, ids in find_namesakes(store, entities).items() if len(ids) == 1}
