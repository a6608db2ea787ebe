"""Lookup keys: the concatenated word stems of a name or of a text span."""

from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from factmill.linking.inflection import Inflection
from factmill.linking.normalization import Memo, get_token_pattern
from factmill.linking.variants import list_variants

# A long text is searched in chunks, whose overlap exceeds the length of any name.
CHUNK_LENGTH, CHUNK_OVERLAP = 200_000, 2000
PREFIX_LENGTH = 12  # A stored name is indexed by a key prefix of this length.


class StemmedChunk(NamedTuple):
    start_range: range  # The start offsets of the names that this chunk reports.
    stems: str
    bounds: list[int]  # The offset in `stems` of each word, and the length of `stems`.
    offsets: list[int]  # In the text. Word n runs from offsets[2n + 1] to offsets[2n + 2].


class KeyBuilder:
    def __init__(self, language: str) -> None:
        self._stem = Memo(Inflection(language).stem_word).__getitem__
        self._key = Memo(self.build_key).__getitem__

    def build_key(self, name: str) -> str:
        return "".join(map(self._stem, get_token_pattern().findall(name)))

    def build_text_key(self, text: str) -> str:
        """Equivalent to `build_key`, but faster if `text` repeats words."""
        return "".join(map(self._key, text.split()))

    def iter_alias_keys(self, alias: str) -> Iterator[tuple[str, str]]:
        """Yield `alias` and each of its variants, with its key."""
        return (
            (name, key) for name in (alias, *list_variants(alias)) if (key := self.build_key(name))
        )

    def iter_chunks(self, text: str) -> Iterator[StemmedChunk]:
        for start in range(0, len(text), CHUNK_LENGTH):
            origin = max(start - CHUNK_OVERLAP, 0)
            parts = get_token_pattern().split(text[origin : start + CHUNK_LENGTH + CHUNK_OVERLAP])
            stems = list(map(self._stem, parts[1::2]))
            bounds = list(accumulate(map(len, stems), initial=0))
            offsets = list(accumulate(map(len, parts), initial=origin))
            yield StemmedChunk(range(start, start + CHUNK_LENGTH), "".join(stems), bounds, offsets)

    def list_alias_prefixes(self, alias: str) -> set[str]:
        return {key[:PREFIX_LENGTH] for _, key in self.iter_alias_keys(alias)}

    def list_text_prefixes(self, text: str) -> set[str]:
        """The result includes a key prefix of every alias that occurs in `text`.

        >>> sorted(KeyBuilder("en").list_text_prefixes("In New York harbour"))
        ['harbor', 'in', 'innew', 'innewyork', 'innewyorkhar', 'new', 'newyork', 'newyorkharbo', \
'york', 'yorkharbor']
        """
        prefixes = set()
        for _, stems, bounds, _ in self.iter_chunks(text):
            for index, first in enumerate(bounds):
                for after in range(index + 1, len(bounds)):
                    if bounds[after] - first >= PREFIX_LENGTH:
                        prefixes.add(stems[first : first + PREFIX_LENGTH])
                        break
                    prefixes.add(stems[first : bounds[after]])
        return prefixes
