"""A subject, a label and a value from a table or list, as an English sentence."""

import re
from collections.abc import Iterable

from factmill.linking.languages import load_word_lists

WORDS = load_word_lists("layout")
PLURAL_SUFFIX = re.compile(r"\(s\)")


def format_statement(subject: str, label: str, value: str) -> str:
    """
    >>> format_statement("Ada", "Lives in", "Bath"), format_statement("Ada", "Spouse", "Will")
    ('Ada lives in Bath.', 'The spouse of Ada is Will.')
    """
    label = PLURAL_SUFFIX.sub("", label).strip(" :")
    if not label:
        return join_sentences([f"{subject}:", value])
    words = [word if word.isupper() else word.lower() for word in label.split()]
    label, verb = " ".join(words), words[0]
    is_participle = verb in WORDS["irregular_participles"] or (
        verb.endswith("ed") and len(verb) > 4
    )
    if words[-1] in WORDS["prepositions"]:
        is_finite = verb in WORDS["intransitive_verbs"] or (
            verb.endswith("s") and not is_participle
        )
        auxiliary = "" if is_finite else "was " if is_participle else "is "
        return join_sentences([f"{subject} {auxiliary}{label} {value}"])
    if label in ("born", "died"):
        return join_sentences([f"{subject} {'was born' if label == 'born' else label} in {value}"])
    if len(words) == 1 and is_participle:
        return join_sentences([f"{subject} {label}: {value}"])
    return join_sentences([f"The {label} of {subject} is {value}"])


def join_sentences(fragments: Iterable[str]) -> str:
    """Join the non-empty `fragments`, adding a full stop to each that lacks final punctuation."""
    stripped = (fragment.strip().rstrip(",;") for fragment in fragments)
    return " ".join(text if text[-1] in ".:!?" else f"{text}." for text in stripped if text)
