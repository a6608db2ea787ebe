"""Variants of a KB name that differ in their words or word order."""

import re

from factmill.linking.languages import load_word_lists

WORDS = load_word_lists("entities")
UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "Ä": "Ae", "Ö": "Oe", "Ü": "Ue"})
QUALIFIED = re.compile(r"(.{3,}) \([^()]{4,}\)")
INVERTED = re.compile(r"([^,]{2,}), ([^,]{2,})")
MIDDLE_INITIALS = re.compile(r"(\w\w+) (?:[^\W\d]\. ?)+(\w\w+)")
_MAY_VARY = re.compile(r"[,.('_\u2019äöüÄÖÜ]")
_LAST_WORDS = WORDS["legal_forms"] | WORDS["eponymous_nouns"] | {"company"}


def list_variants(name: str) -> list[str]:
    """
    >>> list_variants("Carcinoma, Renal Cell"), list_variants("Mercury_(planet)")
    (['Renal Cell Carcinoma', 'Carcinoma Renal Cell'], ['Mercury'])
    """
    if not _MAY_VARY.search(name) and name.rpartition(" ")[2].lower() not in _LAST_WORDS:
        return []
    name = " ".join(name.replace("_", " ").replace("\u2019", "'").split())
    forms = [name.translate(UMLAUTS), name.replace("'s ", " "), strip_legal_form(name)]
    if match := QUALIFIED.fullmatch(name):
        forms.append(match[1])
    elif (match := INVERTED.fullmatch(name)) and forms[-1] == name:
        forms += [f"{match[2]} {match[1]}", f"{match[1]} {match[2]}"]
    elif match := MIDDLE_INITIALS.fullmatch(name):
        forms.append(f"{match[1]} {match[2]}")
    eponym, _, last = name.partition(" ")
    if last.lower() in WORDS["eponymous_nouns"] and "'" not in eponym:
        forms.append(f"{eponym}'s {last}")
    return [variant for variant in dict.fromkeys(forms) if variant != name]


def strip_legal_form(name: str) -> str:
    """
    >>> strip_legal_form("Kestrel Foods GmbH & Co. KG")
    'Kestrel Foods'
    """
    words = name.split()
    word_count = len(words)
    while len(words) > 1 and words[-1].lower().replace(".", "").rstrip(",") in WORDS["legal_forms"]:
        words = words[:-2] if len(words) > 2 and words[-2] in ("&", "and") else words[:-1]
    stripped = " ".join(words).rstrip(",")
    is_valid = len(words) < word_count and len(stripped) > 1 and stripped.lower() != "the"
    return stripped if is_valid else name
