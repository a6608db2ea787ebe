"""Each template's generality: how many of the other relations' templates entail it.

"X worked for Y" follows from a party membership, a record deal and a chairmanship, so the verifier
accepts it in many sentences for which the KB has a more specific relation.
"""

import random
from collections.abc import Mapping

import numpy as np

from factmill.verification.lexical import compute_sigmoid
from factmill.verification.scoring import Verifier
from factmill.verification.templates import PLACEHOLDERS, fill_template

MAX_PREMISE_TEMPLATES = 25  # A sample of this size stands for the templates of a larger schema.
ENTAILED_LOGIT = 1.5


def measure_generality(
    templates: Mapping[str, str], relations: list[str], verifier: Verifier
) -> dict[str, float]:
    """Return for each of `relations` the log of 1 plus the soft count of the other `templates` that
    entail its own, in either direction."""
    sample = random.Random(0).sample(sorted(templates), min(len(templates), MAX_PREMISE_TEMPLATES))
    generality = {}
    for relation in relations:
        questions = [
            (
                fill_template(templates[other], *PLACEHOLDERS),
                fill_template(templates[relation], *names),
            )
            for other in sample
            if other != relation
            for names in (PLACEHOLDERS, PLACEHOLDERS[::-1])
        ]
        logits = np.array(verifier(questions))
        count = compute_sigmoid(2 * (logits - ENTAILED_LOGIT)).sum()
        generality[relation] = round(float(np.log1p(count)), 2)
    return generality
