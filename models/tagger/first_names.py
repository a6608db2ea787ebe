"""The usual gender of first names, inferred from an encoder's word embeddings."""

from heapq import nlargest
from typing import Any

import torch

SEEDS = {
    "female": ["she", "her", "mary", "anna", "elizabeth", "susan", "maria", "sarah", "helen"],
    "male": ["he", "his", "john", "peter", "william", "david", "carlos", "james", "thomas"],
}
VALIDATION_NAMES = {
    "female": ["emma", "laura", "julia", "margaret", "alice"],
    "male": ["george", "robert", "henry", "paul", "richard"],
}
MARGIN = 0.2  # As a share of the distance from the midpoint to the validation names' mean.
NAME_COUNT = 3000  # The words nearest to the known names are taken for first names.


def infer_first_name_genders(transformer: Any, tokenizer: Any) -> dict[str, str]:
    """Return names beyond MARGIN. It is empty if the encoder misclassifies VALIDATION_NAMES."""
    ids: dict[str, int] = {}
    for token, token_id in sorted(tokenizer.get_vocab().items(), reverse=True):
        if (word := token.lstrip("\u0120\u2581")).isalpha():
            ids[word.lower()] = token_id
    groups = [[*map(ids.get, words)] for words in (*SEEDS.values(), *VALIDATION_NAMES.values())]
    if any(None in group for group in groups):
        return {}
    vectors = torch.nn.functional.normalize(transformer.get_input_embeddings().weight.detach())
    female, male, female_checks, male_checks = (vectors[group] for group in groups)
    direction = female.mean(0) - male.mean(0)
    high, low = female_checks @ direction, male_checks @ direction
    if high.min() <= low.max():
        return {}
    projections = (2 * vectors @ direction - high.mean() - low.mean()) / (high.mean() - low.mean())
    gender_scores = projections.tolist()
    centre = torch.cat([female, male, female_checks, male_checks]).mean(0)
    similarities = ((vectors - vectors.mean(0)) @ (centre - vectors.mean(0))).tolist()
    names = nlargest(NAME_COUNT, ids.items(), key=lambda item: similarities[item[1]])
    return {
        word: "female" if gender_scores[index] > 0 else "male"
        for word, index in sorted(names)
        if abs(gender_scores[index]) > MARGIN
    }
