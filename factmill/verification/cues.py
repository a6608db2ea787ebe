"""Cue words: those of a relation's template, name and aliases, and words of similar meaning."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

import numpy as np
import Stemmer
from numpy.typing import NDArray

from factmill.verification.templates import AUXILIARIES, PREPOSITIONS, SLOT, convert_to_phrases

STOP_WORDS = AUXILIARIES | PREPOSITIONS | {"the", "a", "an", "or", "and", "its", "as", "their"}
ALIAS_STRENGTH = 0.8
# Over this range of cosines, a related word's strength grows from 0 to ALIAS_STRENGTH.
RELATED_COSINE_RANGE = (0.28, 0.55)
RELATED_WORD_COUNT = 40
stem_word = lru_cache(200_000)(Stemmer.Stemmer("english").stemWord)


def list_cues(template: str, names: Sequence[str]) -> dict[str, float]:
    """Return each content word of the template and of the relation's names, with its strength."""
    by_name = re.findall(r"[^\W\d_]+", " ".join(convert_to_phrases(names)))
    by_template = re.findall(r"[^\W\d_]+", SLOT.sub(" ", template).lower())
    cues = dict.fromkeys(by_name, ALIAS_STRENGTH) | dict.fromkeys(by_template, 1.0)
    return {word: strength for word, strength in cues.items() if word not in STOP_WORDS}


def list_related_cues(
    template: str,
    names: Sequence[str],
    find_nearest: Callable[[Sequence[str], int], dict[str, float]],
) -> dict[str, float]:
    """Return words such as "brother" for "sibling", with their strengths. Without them the teacher
    is never asked about a relation that the documents word differently from its name."""
    cues = list_cues(template, names)
    # The words of the template and of the main name count twice, so that no alias dominates.
    query = [*cues, *list_cues(template, names[:1])]
    return {
        word: round(float(np.interp(cosine, RELATED_COSINE_RANGE, (0, ALIAS_STRENGTH))), 2)
        for word, cosine in find_nearest(query, RELATED_WORD_COUNT).items()
        if cosine > RELATED_COSINE_RANGE[0] and word not in cues.keys() | STOP_WORDS
    }


class CueIndex:
    """`cues` has an entry for each relation: None where it has no template."""

    def __init__(self, cues: Sequence[Mapping[str, float] | None]) -> None:
        self.relation_count = len(cues)
        self.has_template = np.array([strengths is not None for strengths in cues], dtype=np.bool_)
        self._absent = np.zeros(len(cues))
        self._strengths: dict[str, NDArray[np.float64]] = {}
        for relation, strengths in enumerate(cues):
            for word, strength in (strengths or {}).items():
                row = self._strengths.setdefault(stem_word(word), self._absent.copy())
                row[relation] = max(row[relation], strength)

    def measure_words(self, words: Sequence[str]) -> NDArray[np.float64]:
        """[words, relations]"""
        rows = [self._strengths.get(stem_word(word.lower()), self._absent) for word in words]
        return np.array(rows).reshape(len(words), self.relation_count)
