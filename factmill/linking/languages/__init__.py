"""The word lists and fitted weights of each language, in <language>/<name>.toml."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any


@cache
def load_language_file(name: str, language: str = "en") -> dict[str, Any]:
    """Return an empty table if `language` has no such file."""
    path = files("factmill.linking") / "languages" / language / f"{name}.toml"
    return tomllib.loads(path.read_text("utf-8")) if path.is_file() else {}


def load_word_lists(name: str) -> dict[str, frozenset[str]]:
    """Return the arrays in the `[words]` table of an English file."""
    return {key: frozenset(words) for key, words in load_language_file(name)["words"].items()}
