"""Applies a KB change: updates the name index and invalidates the affected texts."""

from collections.abc import Callable, Iterable, Iterator
from itertools import batched
from typing import Any

from factmill.linking.disambiguation import has_dominance_changed
from factmill.linking.discovery.similar import extract_stems
from factmill.linking.keys import KeyBuilder
from factmill.linking.names import Alias, Matcher
from factmill.linking.normalization import Memo
from factmill.linking.recognised.candidates import bucket_count
from factmill.linking.recognised.derived_names import derive_names
from factmill.linking.recognised.lexicon import Lexicon, build_name_key, load_lexicon
from factmill.sql.session import read_sql
from factmill.sql.store import BATCH_ROWS, Store
from factmill.storage.discovery import MentionDetectionConfig
from factmill.tasks.link.kb_view import BLOCKED_PREFIX, MAX_CACHED_ROWS

RENAMED_ENTITIES = "(FROM changed_profiles WHERE retyped AND name IS NOT NULL)"
DISCOVERY_STAMP = "link discovery index"


def apply_kb_changes(store: Store, language: str, discovery: MentionDetectionConfig) -> None:
    """Add to `stale_contents` the texts whose links may have changed."""
    if store.count_rows("linked"):
        store.run("link/invalidate_by_kb")
        _invalidate_by_degree(store, discovery)
        _invalidate_by_name(store, language, discovery)
    store.run("link/keep_kb")
    _index_prefixes(store, KeyBuilder(language))
    if store.has_fingerprint(DISCOVERY_STAMP):
        _index_for_discovery(store, language, "added_aliases", RENAMED_ENTITIES)


def create_discovery_index(store: Store, language: str) -> None:
    """Fill the tables that only a tagger or a recogniser needs. KB changes then update them."""
    if store.update_fingerprint(DISCOVERY_STAMP, "created"):
        store.execute("DELETE FROM aliases_by_stem; DELETE FROM derived_names")
        _index_for_discovery(store, language, "linked_aliases", "profiles")


def _invalidate_by_degree(store: Store, discovery: MentionDetectionConfig) -> None:
    def changes_link(counts: list[list[int]]) -> bool:
        changes_bucket = any(bucket_count(old) != bucket_count(new) for old, new in counts)
        return has_dominance_changed(counts) or (changes_bucket and bool(discovery.recogniser))

    candidate_sets = store.query("FROM candidate_degrees").fetchall()
    store.insert("reranked", [(ids,) for ids, counts in candidate_sets if changes_link(counts)])
    store.execute(
        "INSERT INTO stale_contents "
        "SELECT content_id FROM shared_names SEMI JOIN reranked USING (candidates)"
    )


def _invalidate_by_name(store: Store, language: str, discovery: MentionDetectionConfig) -> None:
    if store.count_rows("searched_aliases") > MAX_CACHED_ROWS:
        store.execute("INSERT INTO stale_contents SELECT content_id FROM linked")
    elif changed := store.query("FROM searched_aliases").fetchall():
        if discovery.recogniser:
            changed += _list_derived_forms(store, load_lexicon(language))
        is_affected = _build_text_filter(
            changed, language, similar_names=bool(discovery.common_types)
        )
        batches = store.query(read_sql("link/linked_texts")).to_arrow_reader(batch_size=200)
        rows = (row for batch in batches for row in batch.to_pylist())
        store.insert(
            "stale_contents", [(row["content_id"],) for row in rows if is_affected(row["text"])]
        )


def _build_text_filter(
    aliases: list[Alias], language: str, *, similar_names: bool
) -> Callable[[str], bool]:
    has_match = Matcher(aliases, plurals=True, language=language).has_match
    if not similar_names:
        return has_match
    # A new name may be a variant of any alias with which it shares a stem.
    alias_stems = {stem for alias in aliases for stem in extract_stems(alias[1])}
    shared_stems: Memo[str] = Memo(lambda word: "".join(alias_stems & extract_stems(word)))
    return lambda text: any(map(shared_stems.__getitem__, text.split())) or has_match(text)


def _list_derived_forms(store: Store, lexicon: Lexicon) -> list[Alias]:
    """Return a word or phrase of every name that may lead to a changed entity by derivation."""
    forms = set()
    for entity_id, name, types in _iter_rows(
        store, f"SELECT entity_id, name, types FROM {RENAMED_ENTITIES}"
    ):
        for form, derivation in derive_names(name, types, lexicon).items():
            forms.add((entity_id, form.split()[-1] if derivation == "full_name" else form))
            if derivation == "country":
                country = lexicon.country_by_name[build_name_key(form)]
                forms |= {(entity_id, other) for other in country.names + country.demonyms}
    return [(entity_id, form, "alias") for entity_id, form in sorted(forms)]


def _index_prefixes(store: Store, keys: KeyBuilder) -> None:
    rows = (
        (prefix, entity_id, alias, role)
        for entity_id, alias, role in _iter_rows(store, "FROM added_aliases")
        for prefix in ([BLOCKED_PREFIX] if role == "blocked" else keys.list_alias_prefixes(alias))
    )
    _insert_in_batches(store, "aliases_by_start", rows)


def _index_for_discovery(store: Store, language: str, aliases: str, entities: str) -> None:
    """`aliases` and `entities` are FROM clauses."""
    stem_rows = (
        (stem, *alias)
        for alias in _iter_rows(store, f"FROM {aliases} WHERE role <> 'blocked'")
        for stem in extract_stems(alias[1])
    )
    _insert_in_batches(store, "aliases_by_stem", stem_rows)
    lexicon = load_lexicon(language)
    query = f"SELECT entity_id, name, types FROM {entities} WHERE NOT is_value(entity_id)"
    name_rows = (
        (build_name_key(form), entity_id, derivation)
        for entity_id, name, types in _iter_rows(store, query)
        for form, derivation in derive_names(name, types, lexicon).items()
    )
    _insert_in_batches(store, "derived_names", name_rows)


def _iter_rows(store: Store, query: str) -> Iterator[tuple[Any, ...]]:
    """The result is held as an Arrow table, so the store may be written during the iteration."""
    for batch in store.query(query).to_arrow_table().to_batches(BATCH_ROWS):
        yield from zip(*batch.to_pydict().values(), strict=True)


def _insert_in_batches(store: Store, table: str, rows: Iterable[tuple[str, ...]]) -> None:
    for batch in batched(rows, BATCH_ROWS, strict=False):
        store.insert(table, batch)
