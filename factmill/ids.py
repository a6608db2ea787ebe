"""The prefixes of entity ids that factmill assigns. A value's id is in values/value.py."""

PROVISIONAL_PREFIX = "provisional:"  # The SQL macro `is_provisional` tests the same prefix.
LOCAL_PREFIX = "local:"  # Of an accepted entity's id.


def is_provisional(entity_id: str | None) -> bool:
    return (entity_id or "").startswith(PROVISIONAL_PREFIX)


def is_new_entity(entity_id: str) -> bool:
    """Whether the id is provisional or local, so that the user's KB does not have it."""
    return entity_id.startswith((PROVISIONAL_PREFIX, LOCAL_PREFIX))
