"""The linker's view of the KB: preloaded, or fetched for each batch of texts."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from functools import lru_cache

import pyarrow as pa

from factmill.execution.shards import Lookups
from factmill.linking.discovery.similar import MAX_ALIASES_PER_STEM
from factmill.linking.keys import KeyBuilder
from factmill.linking.names import Alias, Matcher
from factmill.linking.profiles import EMPTY_PROFILE, Profile
from factmill.linking.recognised.candidates import Candidate
from factmill.settings import Settings

TABLES = ("aliases_by_start", "aliases_by_stem", "derived_names", "profiles")
MAX_CACHED_ROWS = 500_000  # Per table, between batches.
MAX_DERIVED = 200  # Entities under one derived name.
BLOCKED_PREFIX = ""  # The key prefix under which blocked aliases are stored.


class RowCache:
    """A table's rows by key. Fetching one key costs about as much as fetching thousands."""

    def __init__(self, lookup: Lookups, table: str) -> None:
        self.lookup, self.table = lookup, table
        self._slices: dict[str, tuple[pa.Table, int, int]] = {}
        self._row_count, self._is_preloaded = 0, False

    def fetch_rows(self, keys: Iterable[str] | None) -> None:
        """If `keys` is None, fetch the whole table. A key without rows gets an empty slice."""
        missing = None if keys is None else set(keys).difference(self._slices)
        if self._is_preloaded or missing == set():
            return
        rows, offset = self.lookup(self.table, missing), 0
        self._slices |= dict.fromkeys(missing or (), (rows, 0, 0))
        for key, row_count in Counter(rows.column(0).to_pylist()).items():
            self._slices[key] = (rows, offset, row_count)
            offset += row_count
        self._row_count += max(len(rows), len(missing or ()))
        self._is_preloaded = missing is None

    def count_rows(self, key: str) -> int:
        if key not in self._slices:
            self.fetch_rows([key])
        return self._slices[key][2] if key in self._slices else 0

    def get_rows(self, key: str) -> pa.Table:
        """`key` must have at least one fetched row."""
        rows, offset, row_count = self._slices[key]
        return rows.slice(offset, row_count)

    def evict_rows(self) -> None:
        if self._row_count > MAX_CACHED_ROWS and not self._is_preloaded:
            self._slices, self._row_count = {}, 0


class KbView:
    """If `preload` is true, all names are indexed once. Otherwise they are looked up per batch."""

    def __init__(self, settings: Settings, lookup: Lookups, *, preload: bool = False) -> None:
        self.settings, self.lookup, self.preload = settings, lookup, preload
        self.profile: Callable[[str], Profile] = lru_cache(100_000)(self._read_profile)
        self._keys = KeyBuilder(settings.passages.language)
        self._profiles = RowCache(lookup, "profiles")
        self._aliases_by_stem = RowCache(lookup, "aliases_by_stem")
        self._derived = RowCache(lookup, "derived_names")
        self._full_matcher: Matcher | None = None

    def __contains__(self, entity_id: str | None) -> bool:
        return bool(entity_id and self._profiles.count_rows(entity_id))

    def get_matcher(self, texts: Collection[str]) -> Matcher:
        """Return a matcher that is equivalent, on `texts`, to one of all the KB's names."""
        for row_cache in (self._profiles, self._aliases_by_stem, self._derived):
            row_cache.evict_rows()
        if self.preload and texts:
            self._full_matcher = self._full_matcher or self._build_matcher(None)
            return self._full_matcher
        prefixes = {BLOCKED_PREFIX}
        for text in texts:
            prefixes |= self._keys.list_text_prefixes(text)
        return self._build_matcher(prefixes)

    def prefetch_entities(self, ids: Iterable[str]) -> None:
        """Prefetching affects only speed."""
        self._profiles.fetch_rows(ids)

    def prefetch_stems(self, stems: Collection[str]) -> None:
        self._aliases_by_stem.fetch_rows(stems)
        self.prefetch_entities(
            alias[0] for stem in stems for alias in self.find_aliases_by_stem(stem)
        )

    def find_aliases_by_stem(self, stem: str) -> list[Alias]:
        """Return the aliases that contain `stem`, or none if they exceed MAX_ALIASES_PER_STEM."""
        is_useful = 0 < self._aliases_by_stem.count_rows(stem) <= MAX_ALIASES_PER_STEM
        return _convert_to_aliases(self._aliases_by_stem.get_rows(stem)) if is_useful else []

    def find_derived_names(self, keys: Collection[str]) -> dict[str, list[Candidate]]:
        """Return the entities under each of `keys` that has at most MAX_DERIVED."""
        self._derived.fetch_rows(None if self.preload else keys)
        useful = (key for key in keys if 0 < self._derived.count_rows(key) <= MAX_DERIVED)
        rows = {key: self._derived.get_rows(key).to_pylist() for key in useful}
        self.prefetch_entities(row["entity_id"] for group in rows.values() for row in group)
        return {
            key: sorted(Candidate(row["entity_id"], row["derivation"]) for row in group)
            for key, group in rows.items()
        }

    def get_types(self, entity_id: str) -> list[str]:
        return self._profiles.get_rows(entity_id)["types"][0].as_py() if entity_id in self else []

    def _build_matcher(self, prefixes: set[str] | None) -> Matcher:
        aliases = _convert_to_aliases(self.lookup("aliases_by_start", prefixes))
        self._profiles.fetch_rows(None if prefixes is None else (alias[0] for alias in aliases))
        plurals, language = self.settings.linking.find_aliases, self.settings.passages.language
        return Matcher(aliases, plurals=plurals, language=language, profile=self.profile)

    def _read_profile(self, entity_id: str) -> Profile:
        if entity_id not in self:
            return EMPTY_PROFILE
        row = self._profiles.get_rows(entity_id).to_pylist()[0]
        return Profile.from_types(
            row["types"], row["neighbours"], row["name"], row["description"] or ""
        )


def _convert_to_aliases(rows: pa.Table) -> list[Alias]:
    columns = (rows[name].to_pylist() for name in ("entity_id", "alias", "role"))
    return list(dict.fromkeys(zip(*columns, strict=True)))
