"""How a model proposes and verifies. It is stored in the model's directory."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from factmill.atomic import write_text
from factmill.models.stored import translate_load_errors
from factmill.verification.arguments import ArgumentModel

FILE = "verification.json"
# A relation whose reader has this weight is left to it: it is neither taught nor verified.
SUFFICIENT_READER_WEIGHT = 0.75

# Each of these is a logistic regression. docs/scoring.md describes the features and the fit.
DEFAULT_WEIGHTS = {
    "position": {
        "bias": -4.2,
        "other_sentence": -0.4,
        "previous_subject": 0.6,
        "related_by_layout": 1.5,
        "distance": -0.2,
        "mentions_between": -0.4,
        "coordinated": -1.6,
        "first_is_subject": 1.0,
        "has_topic": 0.1,
        "head_is_first": 0.3,
        "head_is_demonym": -0.4,
        "tail_modifies_head": 0.2,
        "tail_after_comma": -0.8,
        "type_fit": 0.3,
        "preference": 0.5,
        "nearer_cue": 2.7,
        "farther_cue": 1.0,
        "layout_cue": 3.0,
    },
    "teacher": {"bias": -0.2, "position": 0.4, "verifier": 0.5},
    "proposal": {
        "bias": 0.45,
        "position": 0.35,
        "reader": 0.5,
        "preference": 0.1,
        "tail_after_comma": -0.6,
        "relation_count": -0.75,
        "agreement": 1.6,
        "generality": -0.5,
        "new_head": 0.35,
        "one_word_new_head": -0.55,
    },
    "verified": {
        "bias": 0.43,
        "proposal": 0.3,
        "student": 0.45,
        "entailment": 0.3,
        "rejection": 0.1,
        "preference": 0.15,
        "agreement": 1.25,
        "generality": -0.25,
        "new_head": 0.25,
        "one_word_new_head": -0.25,
        "farther_cue": 1.0,
        "tail_after_comma": -0.4,
        "relation_count": -0.4,
        "rival_tail": -0.65,
    },
    # Replaces "verified" in proportion to the label weight. The reader then has its own share too.
    "verified_with_labels": {"bias": -0.4, "position": 0.2, "student": 0.15, "verifier": 0.5},
}


@dataclass(frozen=True)
class VerificationConfig:
    """With its defaults, the reader scores alone."""

    verifier: str = ""
    templates: dict[str, str] = field(default_factory=dict)  # By relation, like the next five.
    related_cues: dict[str, dict[str, float]] = field(default_factory=dict)  # Words' strengths.
    # What the teacher's answers add to the position ranking's logit, for each sparse feature.
    lexical_weights: dict[str, dict[str, float]] = field(default_factory=dict)
    # The share of a passage's logit that is the reader's own. It grows with the usable labels.
    reader_weights: dict[str, float] = field(default_factory=dict)
    agreement: dict[str, float] = field(default_factory=dict)  # From `estimate_agreement`.
    generality: dict[str, float] = field(default_factory=dict)  # From `measure_generality`.
    # Whether the KB's aligned triples are mostly stated, and hold much of what is stated.
    is_kb_consistent: bool = True
    arguments: ArgumentModel = field(default_factory=ArgumentModel)
    weights: dict[str, dict[str, float]] = field(default_factory=DEFAULT_WEIGHTS.copy)

    @property
    def needs_verifier(self) -> bool:
        return min(self.reader_weights.values(), default=0) < SUFFICIENT_READER_WEIGHT

    def get_label_weight(self, relation: str) -> float:
        """Return how far the reader and the prior count, which both learn from the KB's labels."""
        weight = self.reader_weights.get(relation, 0)
        is_reader_alone = not self.verifier or weight >= SUFFICIENT_READER_WEIGHT
        return 1.0 if is_reader_alone else weight

    @classmethod
    def from_directory(cls, model_directory: Path) -> VerificationConfig:
        if not (path := model_directory / FILE).exists():
            return cls()
        with translate_load_errors(path):
            stored = json.loads(path.read_bytes())
            return cls(**stored | {"arguments": ArgumentModel(**stored["arguments"])})

    def save_to_directory(self, model_directory: Path) -> None:
        write_text(model_directory / FILE, json.dumps(asdict(self)))
